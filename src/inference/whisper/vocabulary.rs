//! Whisper's tokens: text, then the end mark and other controls, then times.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result};
use serde::Deserialize;
use tokenizers::Tokenizer;

use crate::domain::Segment;

const SECONDS_PER_TIME_TOKEN: f64 = 0.02;
/// Whisper carries on in the style of what went before. Unprompted, its Mandarin has no marks.
const MANDARIN_OPENING: &str = "大家好，下面是普通话的内容，请听。";

/// `generation_config.json`
#[derive(Deserialize)]
struct Generation {
    decoder_start_token_id: u32,
    eos_token_id: u32,
    no_timestamps_token_id: u32,
    suppress_tokens: Vec<u32>,
    /// Empty for a model that knows only English.
    #[serde(default)]
    lang_to_id: BTreeMap<String, u32>,
}

pub struct Vocabulary {
    tokenizer: Tokenizer,
    languages: BTreeMap<String, u32>,
    /// Symbols that start notes such as "[Music]".
    pub suppressed: Vec<u32>,
    pub start: u32,
    pub end: u32,
    pub no_speech: u32,
    pub first_time: u32,
}

impl Vocabulary {
    pub fn open(folder: &Path) -> Result<Self> {
        let generation: Generation =
            serde_json::from_slice(&std::fs::read(folder.join("generation_config.json"))?)
                .context("generation_config.json is not a Whisper model's")?;
        let languages = generation.lang_to_id.into_iter();
        Ok(Self {
            tokenizer: Tokenizer::from_file(folder.join("tokenizer.json"))
                .map_err(anyhow::Error::from_boxed)?,
            languages: languages
                .map(|(token, id)| (token.trim_matches(['<', '|', '>']).to_owned(), id))
                .collect(),
            suppressed: generation.suppress_tokens,
            start: generation.decoder_start_token_id,
            end: generation.eos_token_id,
            no_speech: generation.no_timestamps_token_id - 1,
            first_time: generation.no_timestamps_token_id + 1,
        })
    }

    pub fn has_language(&self, language: &str) -> bool {
        language == "en" || self.languages.contains_key(language)
    }

    /// From the probabilities of the token after `start`: a language, and its share among them.
    pub fn likeliest_language(&self, probabilities: &[f32]) -> (&str, f32) {
        let each = self
            .languages
            .iter()
            .map(|(language, id)| (language.as_str(), probabilities[*id as usize]));
        let total: f32 = each.clone().map(|(_, probability)| probability).sum();
        each.max_by(|(_, a), (_, b)| a.total_cmp(b))
            .map_or(("en", 1.0), |(language, most)| (language, most / total))
    }

    pub fn prompt(&self, language: &str) -> Result<Vec<u32>> {
        let control = |name: &str| {
            self.tokenizer.token_to_id(name).with_context(|| format!("the tokenizer has no {name}"))
        };
        let mut prompt = Vec::new();
        if language == "zh" {
            prompt.push(control("<|startofprev|>")?);
            prompt.extend(
                self.tokenizer
                    .encode(MANDARIN_OPENING, false)
                    .map_err(anyhow::Error::from_boxed)?
                    .get_ids(),
            );
        }
        prompt.push(self.start);
        if let Some(language) = self.languages.get(language) {
            prompt.extend([*language, control("<|transcribe|>")?]);
        }
        Ok(prompt)
    }

    pub fn time_token(&self, seconds: f64) -> u32 {
        self.first_time + (seconds / SECONDS_PER_TIME_TOKEN).ceil() as u32
    }

    /// Reads `<0.0> text <2.5><2.5> text <4.0>`. Text that is left open ends with the window.
    pub fn segments(&self, tokens: &[u32], duration: f64) -> Result<Vec<Segment>> {
        let seconds = |token: u32| {
            (f64::from(token - self.first_time) * SECONDS_PER_TIME_TOKEN).min(duration)
        };
        let is_time = |token: &u32| *token >= self.first_time;
        let mut segments = Vec::new();
        let mut start = 0.0;
        for run in tokens.split_inclusive(is_time) {
            let (words, end) = match run.split_last() {
                Some((time, words)) if is_time(time) => (words, seconds(*time)),
                _ => (run, duration),
            };
            let text = self.tokenizer.decode(words, true).map_err(anyhow::Error::from_boxed)?;
            if text.contains(char::is_alphanumeric) {
                segments.push(Segment { start, end, text: text.trim().replace('\u{fffd}', "") });
            }
            start = end;
        }
        Ok(segments)
    }
}
