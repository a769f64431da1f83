//! Finds which parts of a window are speech, and in what language, from work already done.
//!
//! The decoder's first token names the language, or says that nobody speaks. Let to listen to only
//! a few seconds of the encoded window, it tells that of those seconds, for the cost of one token.

use std::ops::Range;

use anyhow::Result;

use super::{
    attention::Pass,
    decoding::softmax,
    network::{Network, Sound},
    vocabulary::Vocabulary,
};
use crate::inference::sound::{self, FRAME};

const PIECE_SECONDS: f64 = 4.5;
/// Music and noise are taken for some language too, but seldom this surely.
const SURE_OF_LANGUAGE: f32 = 0.95;

#[derive(Debug)]
pub struct Impression {
    /// In samples.
    pub span: Range<usize>,
    pub language: String,
    pub certainty: f32,
    pub no_speech: f32,
}

impl Impression {
    pub fn is_sure(&self) -> bool {
        self.certainty >= SURE_OF_LANGUAGE
    }

    pub fn may_be_speech(&self) -> bool {
        self.is_sure() || self.no_speech < 0.5
    }
}

/// The window in parts of one language each, cut at pauses.
pub fn by_language(pieces: &[Impression], samples: &[f32]) -> Vec<Range<usize>> {
    let sure: Vec<&Impression> = pieces.iter().filter(|piece| piece.is_sure()).collect();
    let middle = |piece: &Impression| piece.span.start.midpoint(piece.span.end);
    let changes = sure.array_windows().filter(|[a, b]| a.language != b.language);
    let cuts = changes.map(|[a, b]| sound::quietest(samples, middle(a)..middle(b)));
    let ends: Vec<usize> = [0].into_iter().chain(cuts).chain([samples.len()]).collect();
    ends.array_windows().map(|&[start, end]| start..end).collect()
}

/// Of the whole window, and of each piece of it.
pub fn listen(
    samples: &[f32],
    sound: &Sound,
    network: &mut Network,
    vocabulary: &Vocabulary,
) -> Result<(Impression, Vec<Impression>)> {
    let pieces = sound::pieces(samples, sound::samples(PIECE_SECONDS));
    let spans: Vec<_> = std::iter::once(0..sound.frames * FRAME).chain(pieces).collect();
    let pass = |span: &Range<usize>| {
        Pass::new(
            &sound.memories,
            span.start / FRAME..span.end.div_ceil(FRAME),
            vec![vocabulary.start],
        )
    };
    let mut passes: Vec<Pass> = spans.iter().map(pass).collect();
    let scores = network.step(&mut Vec::from_iter(&mut passes))?;
    let impression = |(span, scores)| {
        let probabilities = softmax(scores);
        let (language, certainty) = vocabulary.likeliest_language(&probabilities);
        let no_speech = probabilities[vocabulary.no_speech as usize];
        Impression { span, language: language.into(), certainty, no_speech }
    };
    let mut all: Vec<Impression> = spans.into_iter().zip(scores).map(impression).collect();
    Ok((all.remove(0), all))
}
