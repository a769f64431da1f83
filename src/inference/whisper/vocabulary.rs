//! Whisper's tokens: text, then the end mark and other controls.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result};
use kitoken::{Definition, Kitoken};
use serde::Deserialize;

use super::Cues;
use crate::text::chinese::{is_han, is_unspaced};

pub const GENERATION: &str = "generation_config.json";
pub const TOKENIZER: &str = "tokenizer.json";
/// The same in a form that loads ten times as fast.
const COMPACT_TOKENIZER: &str = "tokenizer.kit";
/// Whisper carries on in the style of what went before. Unprompted, its Mandarin has no marks.
const MANDARIN_OPENING: &str = "以下是普通话的句子。";
/// Each costs as much as a token of the text, in every window.
const CUE_TOKENS: usize = 64;

#[derive(Deserialize)]
struct Generation {
    decoder_start_token_id: u32,
    eos_token_id: u32,
    no_timestamps_token_id: u32,
    suppress_tokens: Vec<u32>,
    /// Empty for a model that knows only English.
    #[serde(default)]
    lang_to_id: BTreeMap<String, u32>,
    #[serde(default)]
    alignment_heads: Vec<[usize; 2]>,
}

pub struct Vocabulary {
    tokenizer: Kitoken,
    languages: BTreeMap<String, u32>,
    /// Symbols that start notes such as "[Music]".
    pub suppressed: Vec<u32>,
    pub start: u32,
    pub end: u32,
    pub no_speech: u32,
    no_times: u32,
    earlier_text: u32,
    transcribe: u32,
    pub timing_heads: Vec<[usize; 2]>,
}

pub fn write_compact(folder: &Path) -> Result<()> {
    let mut definition = Definition::from_tokenizers_file(folder.join(TOKENIZER))?;
    // Controls are known by number, so no title can spell one.
    definition.specials.clear();
    Ok(definition.to_file(folder.join(COMPACT_TOKENIZER))?)
}

impl Vocabulary {
    pub fn open(folder: &Path) -> Result<Self> {
        let generation: Generation =
            serde_json::from_slice(&std::fs::read(folder.join(GENERATION))?)
                .with_context(|| format!("{GENERATION} is not a Whisper model's"))?;
        let (languages, no_times) = (generation.lang_to_id, generation.no_timestamps_token_id);
        Ok(Self {
            tokenizer: Kitoken::from_file(folder.join(COMPACT_TOKENIZER))?,
            languages: (languages.into_iter())
                .map(|(token, id)| (token.trim_matches(['<', '|', '>']).to_owned(), id))
                .collect(),
            suppressed: generation.suppress_tokens,
            start: generation.decoder_start_token_id,
            end: generation.eos_token_id,
            // The controls have one order in every Whisper.
            transcribe: no_times - 4,
            earlier_text: no_times - 2,
            no_speech: no_times - 1,
            no_times,
            timing_heads: generation.alignment_heads,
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

    pub fn prompt(&self, language: &str, cues: &Cues) -> Result<Vec<u32>> {
        // A cue in the wrong script draws the text into that language.
        let is_mandarin = language == "zh";
        let title = Some(&cues.title).filter(|title| is_mandarin && title.contains(is_han));
        let names = cues.names.iter().filter(|name| is_mandarin || !name.contains(is_han));
        let mut prompt = Vec::new();
        for cue in names.chain(title) {
            let cue = if is_mandarin { format!("{cue}。") } else { format!(" {cue}.") };
            let tokens = self.tokenizer.encode(cue, false)?;
            if prompt.len() + tokens.len() <= CUE_TOKENS {
                prompt.extend(tokens);
            }
        }
        if is_mandarin {
            prompt.extend(self.tokenizer.encode(MANDARIN_OPENING, false)?);
        }
        if !prompt.is_empty() {
            prompt.insert(0, self.earlier_text);
        }
        prompt.push(self.start);
        prompt
            .extend(self.languages.get(language).into_iter().flat_map(|id| [*id, self.transcribe]));
        prompt.push(self.no_times);
        Ok(prompt)
    }

    /// Each word with the space before it and the marks after it, and its first token's place.
    pub fn words(&self, tokens: &[u32]) -> Result<Vec<(usize, String)>> {
        let (mut words, mut from) = (Vec::<(usize, String)>::new(), 0);
        for end in 1..=tokens.len() {
            let bytes = self.tokenizer.decode(&tokens[from..end], false)?;
            // A character may be spelt with several tokens.
            if str::from_utf8(&bytes).is_err_and(|error| error.error_len().is_none()) {
                continue;
            }
            let piece: String = bytes.utf8_chunks().map(|chunk| chunk.valid()).collect();
            let begins = |c: char| c == ' ' || (is_unspaced(c) && c.is_alphanumeric());
            match words.last_mut() {
                Some((_, word)) if !piece.starts_with(begins) => word.push_str(&piece),
                _ => words.push((from, piece)),
            }
            from = end;
        }
        Ok(words)
    }
}
