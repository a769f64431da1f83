//! Whisper: thirty seconds of sound in, timed text out.

mod decoding;

mod mel;
mod network;
mod vocabulary;

use std::path::Path;

use anyhow::Result;
use decoding::Attempt;
use mel::Spectrogram;
use network::Network;
use vocabulary::Vocabulary;

use super::{
    onnx::Runtime,
    published::{self, Published},
    speech::Heard,
    windows,
};
use crate::{
    config::Config,
    domain::{Cause, Progress},
};

const DEFAULT_MODEL: &str = "small";

/// The samples that the model hears at once.
pub const WINDOW: usize = 30 * windows::SAMPLE_RATE;

/// A recording may change language, but a window of music or names should not change it.
const SURE_OF_LANGUAGE: f32 = 0.8;
/// Greedy decoding first; sampling only to get out of a loop.
const TEMPERATURES: [f32; 3] = [0.0, 0.3, 0.6];

pub struct Whisper {
    spectrogram: Spectrogram,
    network: Network,
    vocabulary: Vocabulary,
    language: Option<String>,
}

impl Whisper {
    pub async fn load(config: &Config, progress: &Progress) -> Result<Self> {
        let runtime = Runtime::get(config, progress).await?;
        let name = config.speech_model.as_deref().unwrap_or(DEFAULT_MODEL);
        let is_size = !name.contains('/') && !published::is_folder(name);
        let model = Published {
            name: &if is_size { format!("openai/whisper-{name}") } else { name.to_owned() },
            setting: "KRAWL_SPEECH_MODEL",
            descriptions: &["config.json", "generation_config.json", "tokenizer.json"],
            convert: network::convert,
            version: 1,
        };
        let folder = model.prepare(config, progress).await?;
        let language = config.speech_language.clone();
        tokio::task::spawn_blocking(move || Self::open(&runtime, &folder, language)).await?
    }

    fn open(runtime: &Runtime, folder: &Path, language: Option<String>) -> Result<Self> {
        let (network, vocabulary) = (Network::open(runtime, folder)?, Vocabulary::open(folder)?);
        if let Some(unknown) =
            language.as_ref().filter(|language| !vocabulary.has_language(language))
        {
            return Err(Cause::Settings
                .with(format!(
                    "the speech model knows no language `{unknown}` (KRAWL_SPEECH_LANGUAGE)"
                ))
                .into());
        }
        Ok(Self {
            spectrogram: Spectrogram::new(network.shape.num_mel_bins),
            network,
            vocabulary,
            language,
        })
    }

    pub fn hear(&mut self, window: &[f32], language_so_far: Option<&str>) -> Result<Heard> {
        let sound = self.network.encode(self.spectrogram.of(window)?)?;
        let first =
            decoding::softmax(&self.network.decoder(&sound)?.feed(&[self.vocabulary.start])?, 1.0);
        let no_speech = first[self.vocabulary.no_speech as usize];
        let (likeliest, certainty) = self.vocabulary.likeliest_language(&first);
        let language = (self.language.as_deref())
            .or(language_so_far.filter(|_| certainty < SURE_OF_LANGUAGE))
            .unwrap_or(likeliest);

        let prompt = self.vocabulary.prompt(language)?;
        let duration = windows::seconds(window.len());
        let mut attempt = Attempt::default();
        for temperature in TEMPERATURES {
            attempt = decoding::decode(
                self.network.decoder(&sound)?,
                &self.vocabulary,
                &prompt,
                duration,
                temperature,
            )?;
            tracing::debug!(
                no_speech,
                language,
                certainty,
                attempt.confidence,
                attempt.looped,
                tokens = attempt.tokens.len(),
                "window"
            );
            if attempt.is_invented(no_speech, certainty) {
                return Ok(Heard::default());
            }
            if !attempt.looped {
                break;
            }
        }
        Ok(Heard {
            segments: self.vocabulary.segments(&attempt.tokens, duration)?,
            language: Some(language.to_owned()),
        })
    }
}
