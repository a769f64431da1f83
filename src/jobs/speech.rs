//! Transcription for a process that does none itself: each window is a job, for any that does.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use serde_json::json;
use uuid::Uuid;

use super::{Jobs, is_spent};
use crate::{
    domain::{Cause, Failure, Progress},
    inference::{Cues, Ear, Word},
    store::{Store, queue::Tries},
};

const BETWEEN_LOOKS: Duration = Duration::from_millis(200);
/// Long enough for a new worker to install its model.
const PATIENCE: Duration = Duration::from_secs(900);
/// Samples travel as 16-bit integers.
const FULL_SCALE: f32 = i16::MAX as f32;

type Outcome = Result<Vec<Word>, Failure>;

pub fn ear(store: Store) -> Ear {
    Arc::new(move |samples, cues| Box::pin(ask(store.clone(), samples, cues)))
}

async fn ask(store: Store, samples: Arc<[f32]>, cues: Cues) -> Result<Vec<Word>> {
    let bytes: Vec<u8> =
        samples.iter().flat_map(|sample| ((sample * FULL_SCALE) as i16).to_le_bytes()).collect();
    let hearing = store.ask_to_hear(&bytes, json!(cues), cues.seconds).await?;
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
    Ok(waited.map_err(|_| Cause::SpeechServer.with("no worker takes speech jobs"))???)
}

impl Jobs {
    pub(super) async fn hear(&self, hearing: Uuid, tries: Tries) -> Result<()> {
        let (store, speech) = (&self.assistant.store, &self.assistant.ingest.extractor.speech);
        let Some((bytes, cues)) = store.unheard(hearing).await? else { return Ok(()) };
        let samples = bytes
            .as_chunks()
            .0
            .iter()
            .map(|pair| f32::from(i16::from_le_bytes(*pair)) / FULL_SCALE);
        let samples: Arc<[f32]> = samples.collect();
        let hear = async {
            speech
                .recogniser(&Progress::new(drop))
                .await?
                .words(samples, serde_json::from_value(cues)?)
                .await
        };
        let outcome: Outcome = match is_spent(tries) {
            false => hear.await.map_err(Failure::from),
            true => Err(Cause::SpeechServer.with("its workers keep stopping")),
        };
        store.settle_hearing(hearing, json!(outcome)).await
    }
}
