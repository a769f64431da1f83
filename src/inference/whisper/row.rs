//! One window's way from sound to words, and which of its parts must be heard again.

use std::ops::Range;

use anyhow::Result;

use super::{
    Cues, Word, alignment,
    attention::Pass,
    decoding::{Attempt, Reading},
    listening::{self, Impression},
    network::Network,
    vocabulary::Vocabulary,
};
use crate::inference::sound::{self, FRAME, Sounding};

const LIKELY_LANGUAGE: f32 = 0.8;
/// Tokens are drawn only to get out of a loop.
const LOOP_TEMPERATURES: [f32; 2] = [0.4, 0.8];
/// Whisper may pass over a sentence, or stop early. So much speech with no word is heard again.
const MISSED_SECONDS: f64 = 1.5;
/// The sound this near to a word's time is still that word.
const WORD_SECONDS: f64 = 0.4;

pub enum Outcome {
    /// And the samples whose speech they leave out.
    Words(Vec<Word>, Vec<Range<usize>>),
    /// The language changes, and each of these parts is to be heard by itself.
    Mixed(Vec<Range<usize>>),
}

pub struct Row {
    pub attempt: Attempt,
    opening: Pass,
    language: String,
    whole: Impression,
    pieces: Vec<Impression>,
    loops: usize,
}

impl Row {
    /// Encodes a window. That may already show that it is not to be decoded.
    pub fn begin(
        samples: &[f32],
        cues: &Cues,
        network: &mut Network,
        vocabulary: &Vocabulary,
    ) -> Result<Result<Self, Outcome>> {
        let sound = network.encode(samples)?;
        let (whole, pieces) = listening::listen(samples, &sound, network, vocabulary)?;
        let parts = listening::by_language(&pieces, samples);
        if parts.len() > 1 && cues.language.is_none() {
            return Ok(Err(Outcome::Mixed(parts)));
        }
        let language = cues.language.clone().unwrap_or_else(|| {
            // A recording may change language, but a window of music or names should not change it.
            let mut usual = cues.language_so_far.lock().expect("not poisoned");
            let mut sure = pieces.iter().filter(|piece| piece.is_sure());
            let found = if whole.certainty >= LIKELY_LANGUAGE { Some(&whole) } else { sure.next() };
            *usual = found.map(|found| found.language.clone()).or(usual.take());
            usual.clone().unwrap_or_else(|| whole.language.clone())
        });
        let opening =
            Pass::new(&sound.memories, 0..sound.frames, vocabulary.prompt(&language, cues)?);
        let attempt = Attempt::new(opening.clone(), 0.0);
        Ok(Ok(Self { attempt, opening, language, whole, pieces, loops: 0 }))
    }

    /// Takes the scores of its own passes from `scores`.
    pub fn advance(
        &mut self,
        scores: &mut impl Iterator<Item = Vec<f32>>,
        samples: &[f32],
        vocabulary: &Vocabulary,
    ) -> Result<Option<Outcome>> {
        let Some(reading) = self.attempt.advance(scores, vocabulary) else { return Ok(None) };
        let (confidence, looped) = (reading.confidence(), reading.looped);
        tracing::debug!(?self.whole, confidence, looped, "decoded a window");
        if self.is_invented(&reading) {
            return Ok(Some(Outcome::Words(Vec::new(), Vec::new())));
        }
        if let Some(temperature) = LOOP_TEMPERATURES.get(self.loops).filter(|_| reading.looped) {
            self.attempt = Attempt::new(self.opening.clone(), *temperature);
            self.loops += 1;
            return Ok(None);
        }
        let frames = alignment::frames_of(&reading.gazes, samples.len().div_ceil(FRAME));
        let word = |(token, text): (usize, String)| Word {
            at: sound::seconds(frames[token] * FRAME),
            text,
            language: self.language.clone(),
        };
        let words: Vec<Word> = vocabulary.words(&reading.tokens)?.into_iter().map(word).collect();
        let missed = self.missed(&words, samples);
        Ok(Some(Outcome::Words(words, missed)))
    }

    /// Given music or noise, Whisper doubts that there is speech, or cannot tell its language,
    /// and then writes something anyway, haltingly or in a loop.
    fn is_invented(&self, reading: &Reading) -> bool {
        let Impression { no_speech, certainty, .. } = self.whole;
        if self.pieces.iter().any(|piece| piece.is_sure() && piece.no_speech < 0.5) {
            return false;
        }
        let is_worse_than = |confidence| reading.looped || reading.confidence() < confidence;
        let doubted = self.pieces.iter().filter(|piece| !piece.may_be_speech()).count();
        let is_doubted = no_speech > 0.5 || 2 * doubted > self.pieces.len();
        (is_doubted && (certainty < 0.6 || is_worse_than(-0.7)))
            || ((no_speech > 0.3 || certainty < 0.6) && is_worse_than(-1.0))
    }

    fn missed(&self, words: &[Word], samples: &[f32]) -> Vec<Range<usize>> {
        let sounding = Sounding::of(samples);
        let speech_within = |gap: &Range<f64>| -> f64 {
            let spoken = self.pieces.iter().filter(|piece| piece.may_be_speech());
            let overlap = |Impression { span, .. }: &Impression| {
                sound::seconds(span.start).max(gap.start)..sound::seconds(span.end).min(gap.end)
            };
            spoken.map(|piece| sounding.within(&overlap(piece))).sum()
        };
        let starts = std::iter::once(0.0).chain(words.iter().map(|word| word.at + WORD_SECONDS));
        let ends = words.iter().map(|word| word.at - WORD_SECONDS);
        let gaps =
            starts.zip(ends.chain([sound::seconds(samples.len())])).map(|(start, end)| start..end);
        gaps.filter(|gap| speech_within(gap) >= MISSED_SECONDS)
            .map(|gap| sound::samples(gap.start)..sound::samples(gap.end).min(samples.len()))
            .collect()
    }
}
