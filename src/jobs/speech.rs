//! Transcription for a process that does none itself: each window is a job, for any that does.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use serde_json::json;
use uuid::Uuid;

use super::{Jobs, is_spent};
use crate::{
    domain::{Cause, Failure, Progress},
    inference::{Cues, Ear, Word, from_pcm, to_pcm},
    store::{Store, queue::Tries},
};

const BETWEEN_LOOKS: Duration = Duration::from_millis(200);
/// Long enough for a new worker to install its model.
const PATIENCE: Duration = Duration::from_secs(900);

type Outcome = Result<Vec<Word>, Failure>;

pub fn ear(store: Store) -> Ear {
    Arc::new(move |samples, cues| Box::pin(ask(store.clone(), samples, cues)))
}

async fn ask(store: Store, samples: Arc<[f32]>, cues: Cues) -> Result<Vec<Word>> {
    let language_so_far = || cues.language_so_far.lock().expect("not poisoned");
    let told = json!((&cues, &*language_so_far()));
    let hearing = store.ask_to_hear(&to_pcm(&samples), told, cues.seconds).await?;
    let wait = async {
        loop {
            tokio::time::sleep(BETWEEN_LOOKS).await;
            if let Some(outcome) = store.outcome_of(hearing).await? {
                return anyhow::Ok(serde_json::from_value::<Outcome>(outcome)?);
            }
        }
    };
    let waited = tokio::time::timeout(PATIENCE, wait).await;
    store.drop_hearing(hearing).await?;
    let words =
        waited.map_err(|_| Cause::SpeechServer.with("no worker takes speech jobs"))???;
    if let Some(last) = words.last() {
        *language_so_far() = Some(last.language.clone());
    }
    Ok(words)
}

impl Jobs {
    pub(super) async fn hear(&self, hearing: Uuid, tries: Tries) -> Result<()> {
        let (store, speech) = (&self.assistant.store, &self.assistant.ingest.extractor.speech);
        let Some((bytes, cues)) = store.unheard(hearing).await? else { return Ok(()) };
        let (cues, language): (Cues, Option<String>) = serde_json::from_value(cues)?;
        let cues = Cues { language_so_far: Arc::new(language.into()), ..cues };
        let hear = async {
            speech
                .recogniser(&Progress::new(drop))
                .await?
                .words(from_pcm(&bytes).into(), cues)
                .await
        };
        let outcome: Outcome = match is_spent(tries) {
            false => hear.await.map_err(Failure::from),
            true => Err(Cause::SpeechServer.with("its workers keep stopping")),
        };
        store.settle_hearing(hearing, json!(outcome)).await
    }
}
