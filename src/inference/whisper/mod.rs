//! Whisper: thirty seconds of sound in, timed words out.

mod alignment;
mod attention;
mod batch;
mod decoding;
mod graphs;
mod listening;
mod mel;
mod network;
mod row;
mod vocabulary;

use std::{
    ops::Range,
    path::Path,
    sync::{Arc, Mutex, mpsc},
};

use anyhow::{Context, Result, bail};
use batch::{Batch, Request};
use futures::future::try_join_all;
use network::Network;
use row::Outcome;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use vocabulary::Vocabulary;

use super::{
    onnx::{Precision, Runtime},
    published::{self, Published},
    sound::{self, SAMPLE_RATE},
    windows,
};
use crate::{
    config::{Config, Role},
    domain::{Cause, Progress},
    process,
};

pub const WINDOWS: windows::Shape =
    windows::Shape { samples: 30 * SAMPLE_RATE, keeps_pauses: false };
/// Windows are finished out of order, so more than a batch must be waiting to keep it full.
pub const AT_ONCE: usize = batch::SIZE + 4;

/// How often the same sound may be decoded.
const MAX_TRIES: u8 = 3;

/// What is known about a recording before it is heard.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cues {
    pub title: String,
    /// Spellings to prefer.
    pub names: Vec<String>,
    pub language: Option<String>,
    /// Its length. A shorter recording goes ahead of it.
    pub seconds: u32,
    /// Shared by its windows.
    #[serde(skip)]
    pub language_so_far: Arc<Mutex<Option<String>>>,
}

#[derive(Serialize, Deserialize)]
pub struct Word {
    /// A second of the window within the word.
    pub at: f64,
    /// With the space before it, if its script has spaces.
    pub text: String,
    pub language: String,
}

/// Dropping it ends the thread that has the model.
pub struct Whisper(mpsc::Sender<Request>);

impl Whisper {
    pub async fn load(config: &Config, progress: &Progress) -> Result<Self> {
        let runtime = Runtime::get(config, progress).await?;
        let name = config.speech_model.as_deref().unwrap_or(runtime.usual_whisper());
        let is_size = !name.contains('/') && !published::is_folder(name);
        let model = Published {
            name: &if is_size { format!("openai/whisper-{name}") } else { name.to_owned() },
            setting: "KRAWL_SPEECH_MODEL",
            descriptions: &["config.json", vocabulary::GENERATION, vocabulary::TOKENIZER],
            convert,
            precision: if runtime.has_gpu { Precision::Full } else { Precision::Coarse },
            version: 2,
        };
        let folder = model.prepare(config, progress).await?;
        let (language, gives_way) = (config.speech_language.clone(), config.role != Role::Command);
        let ((requests, inbox), (opened, outcome)) = (mpsc::channel(), oneshot::channel());
        std::thread::Builder::new().name("whisper".into()).spawn(move || {
            // The runtime's threads are started from this one, and so give way too.
            if gives_way {
                process::give_way();
            }
            match open(&runtime, &folder, language) {
                Ok(batch) => {
                    let _ = opened.send(Ok(()));
                    batch.serve(&inbox);
                }
                Err(error) => drop(opened.send(Err(error))),
            }
        })?;
        outcome.await?.map(|()| Self(requests))
    }

    pub async fn hear(&self, samples: Arc<[f32]>, cues: &Cues) -> Result<Vec<Word>> {
        self.hear_all(samples, cues, 1).await
    }

    async fn hear_all(&self, samples: Arc<[f32]>, cues: &Cues, tries: u8) -> Result<Vec<Word>> {
        let (reply, outcome) = oneshot::channel();
        // If the thread has gone, so has the reply.
        let _ = self.0.send(Request { samples: Arc::clone(&samples), cues: cues.clone(), reply });
        let (mut words, parts, tries) =
            match outcome.await.context("the speech model has stopped")?? {
                Outcome::Mixed(parts) => (Vec::new(), parts, tries),
                Outcome::Words(words, _) if tries >= MAX_TRIES => return Ok(words),
                Outcome::Words(words, missed) => (words, missed, tries + 1),
            };
        let hear_part = async |part: Range<usize>| {
            let words = Box::pin(self.hear_all(samples[part.clone()].into(), cues, tries)).await?;
            let offset = sound::seconds(part.start);
            anyhow::Ok(words.into_iter().map(move |word| Word { at: offset + word.at, ..word }))
        };
        words.extend(try_join_all(parts.into_iter().map(hear_part)).await?.into_iter().flatten());
        words.sort_by(|a, b| a.at.total_cmp(&b.at));
        Ok(words)
    }
}

fn convert(weights: &Path, folder: &Path, precision: Precision) -> Result<()> {
    graphs::write(weights, folder, precision)?;
    vocabulary::write_compact(folder)
}

fn open(runtime: &Runtime, folder: &Path, language: Option<String>) -> Result<Batch> {
    let vocabulary = Vocabulary::open(folder)?;
    if let Some(unknown) = language.filter(|language| !vocabulary.has_language(language)) {
        let detail =
            format!("the speech model knows no language `{unknown}` (KRAWL_SPEECH_LANGUAGE)");
        bail!(Cause::Settings.with(detail));
    }
    Ok(Batch::new(Network::open(runtime, folder, &vocabulary.timing_heads)?, vocabulary))
}
