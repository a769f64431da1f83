//! Chooses tokens one by one, holding Whisper to well-formed times.

use anyhow::Result;

use super::{network::Decoder, vocabulary::Vocabulary};

/// With the prompt, still within the 448 positions that the decoder has.
const MAX_TOKENS: usize = 400;
/// Text that has gone round this many times, over this many tokens, is a loop and not a refrain.
const LOOP_ROUNDS: usize = 4;
const LOOP_TOKENS: usize = 32;

#[derive(Default)]
pub struct Attempt {
    pub tokens: Vec<u32>,
    /// The mean log-probability of the tokens.
    pub confidence: f32,
    pub looped: bool,
}

impl Attempt {
    /// Given music or noise, Whisper doubts that there is speech, or cannot tell its language,
    /// and then writes something anyway, haltingly or in a loop.
    pub fn is_invented(&self, no_speech: f32, language_certainty: f32) -> bool {
        let is_worse_than = |confidence| self.looped || self.confidence < confidence;
        (no_speech > 0.5 && is_worse_than(-0.7))
            || ((no_speech > 0.3 || language_certainty < 0.6) && is_worse_than(-1.0))
    }
}

pub fn decode(
    mut decoder: Decoder,
    vocabulary: &Vocabulary,
    prompt: &[u32],
    duration: f64,
    temperature: f32,
) -> Result<Attempt> {
    // Seeded, so that a recording always gives the same text.
    let mut random = fastrand::Rng::with_seed(0);
    let mut attempt = Attempt::default();
    let mut words = Vec::new();
    let mut total_confidence = 0.0;
    let mut scores = decoder.feed(prompt)?;
    while attempt.tokens.len() < MAX_TOKENS {
        forbid_ill_formed(&mut scores, &attempt.tokens, vocabulary, duration);
        let probabilities = softmax(&scores, 1.0);
        // The chance of a time is spread over many tokens, so it is their sum that competes.
        let (text, times) = probabilities.split_at(vocabulary.first_time as usize);
        let from = if times.iter().sum::<f32>() > text.iter().copied().fold(0.0, f32::max) {
            text.len()
        } else {
            0
        };
        let token = from + pick(&scores[from..], temperature, &mut random);
        total_confidence += (probabilities[token] / probabilities[from..].iter().sum::<f32>()).ln();
        let token = token as u32;
        if token == vocabulary.end {
            break;
        }
        attempt.tokens.push(token);
        if token < vocabulary.end {
            words.push(token);
            if let Some(repeated) = repeated_tail(&words) {
                let first_repeat = attempt
                    .tokens
                    .iter()
                    .enumerate()
                    .filter(|(_, token)| **token < vocabulary.end)
                    .nth_back(repeated - 1);
                attempt.confidence = total_confidence / attempt.tokens.len() as f32;
                attempt.tokens.truncate(first_repeat.map_or(0, |(place, _)| place));
                return Ok(Attempt { looped: true, ..attempt });
            }
        }
        scores = decoder.feed(&[token])?;
    }
    Ok(Attempt { confidence: total_confidence / (attempt.tokens.len() + 1) as f32, ..attempt })
}

/// Times open and close each stretch of text, never go back, and stay within the sound.
fn forbid_ill_formed(scores: &mut [f32], so_far: &[u32], vocabulary: &Vocabulary, duration: f64) {
    let Vocabulary { end, first_time, .. } = *vocabulary;
    let size = scores.len() as u32;
    let mut forbid = |from: u32, to: u32| {
        scores[from.min(size) as usize..to.min(size) as usize].fill(f32::NEG_INFINITY)
    };
    forbid(end + 1, first_time);
    forbid(vocabulary.time_token(duration) + 1, size);
    for token in &vocabulary.suppressed {
        forbid(*token, token + 1);
    }
    let is_time = |token: &u32| *token >= first_time;
    match so_far {
        [] => forbid(0, first_time),
        [.., text, closing] if is_time(closing) && !is_time(text) => {
            forbid(0, end);
            forbid(first_time, *closing);
        }
        [.., opening] if is_time(opening) => forbid(first_time, size),
        _ => forbid(
            first_time,
            so_far.iter().rfind(|token| is_time(token)).map_or(first_time, |opening| opening + 1),
        ),
    }
}

fn pick(scores: &[f32], temperature: f32, random: &mut fastrand::Rng) -> usize {
    let best = scores
        .iter()
        .enumerate()
        .max_by(|(_, a), (_, b)| a.total_cmp(b))
        .map_or(0, |(token, _)| token);
    if temperature == 0.0 {
        return best;
    }
    let mut left = random.f32();
    let drawn = softmax(scores, temperature).into_iter().position(|probability| {
        left -= probability;
        left < 0.0
    });
    drawn.unwrap_or(best)
}

pub fn softmax(scores: &[f32], temperature: f32) -> Vec<f32> {
    let most = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    // Nearly every token is too unlikely to be worth an exponential.
    let weight =
        |score: &f32| if most - score > 20.0 { 0.0 } else { ((score - most) / temperature).exp() };
    let mut weights: Vec<f32> = scores.iter().map(weight).collect();
    let total: f32 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    weights
}

/// If the tokens end in a loop, how many of them are its second and later rounds.
fn repeated_tail(tokens: &[u32]) -> Option<usize> {
    (1..=tokens.len() / LOOP_ROUNDS).find_map(|period| {
        let pairs = tokens.iter().rev().zip(tokens.iter().rev().skip(period));
        let repeated = pairs.take_while(|(later, earlier)| later == earlier).count();
        (repeated + period >= LOOP_TOKENS.max(period * LOOP_ROUNDS)).then_some(repeated)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_told_from_a_refrain() {
        assert_eq!(repeated_tail(&[&[9, 8][..], &[1, 2, 3, 4].repeat(8)].concat()), Some(28));
        assert_eq!(repeated_tail(&[1, 2, 3, 4].repeat(3)), None);
        assert_eq!(repeated_tail(&(0..100).collect::<Vec<_>>()), None);
    }
}
