//! Chooses one window's tokens, and notices when they go round in a loop.
//!
//! It is a beam search that is only as wide as the doubt: a rival reading is followed from where
//! it is nearly as likely, until it falls behind or comes back to the same words.

use std::sync::Arc;

use rten_simd::SimdOp;
use rten_vecmath::{MaxNum, Softmax};

use super::{attention::Pass, vocabulary::Vocabulary};

/// The positions that the decoder has.
const MAX_POSITION: usize = 448;
const WIDTH: usize = 4;
/// A reading that is a tenth as likely as the best is given up. This is the logarithm.
const MARGIN: f32 = 2.3;
/// Readings that end in so many of the same tokens would go on alike.
const MEETING: usize = 3;
/// Text that has gone round this many times, over this many tokens, is a loop and not a refrain.
const LOOP_ROUNDS: usize = 4;
const LOOP_TOKENS: usize = 32;

/// One way to read the window so far.
#[derive(Clone, Default)]
pub struct Reading {
    pass: Pass,
    pub tokens: Vec<u32>,
    /// For each token, how hard each frame was listened to.
    pub gazes: Vec<Arc<[f32]>>,
    log_probability: f32,
    pub looped: bool,
}

impl Reading {
    /// The mean log-probability of the tokens.
    pub fn confidence(&self) -> f32 {
        self.log_probability / (self.tokens.len() + 1) as f32
    }

    /// Whether one has just said what the other says now. They may have spent more or fewer tokens.
    fn has_met(&self, other: &Self) -> bool {
        let trails = |a: &Self, b: &Self| {
            b.tokens.windows(MEETING).rev().take(MEETING).any(|said| a.tokens.ends_with(said))
        };
        trails(self, other) || trails(other, self)
    }

    fn push(&mut self, Choice { token, log_probability, .. }: Choice) {
        self.tokens.push(token);
        self.gazes.push(std::mem::take(&mut self.pass.gaze).into());
        self.pass.tokens.push(token);
        self.log_probability = log_probability;
    }
}

#[derive(Clone, Copy)]
struct Choice {
    reading: usize,
    token: u32,
    /// Of the whole reading with it.
    log_probability: f32,
}

pub struct Attempt {
    /// The likeliest first.
    readings: Vec<Reading>,
    /// Above zero, there is one reading, and its tokens are drawn.
    temperature: f32,
    random: fastrand::Rng,
}

impl Attempt {
    pub fn new(pass: Pass, temperature: f32) -> Self {
        let readings = vec![Reading { pass, ..Reading::default() }];
        // Seeded, so that a recording always gives the same text.
        Self { readings, temperature, random: fastrand::Rng::with_seed(0) }
    }

    pub fn passes(&mut self) -> impl Iterator<Item = &mut Pass> {
        self.readings.iter_mut().map(|reading| &mut reading.pass)
    }

    /// Takes the scores of each of its passes. Returns the text once it has ended.
    pub fn advance(
        &mut self,
        scores: impl Iterator<Item = Vec<f32>>,
        vocabulary: &Vocabulary,
    ) -> Option<Reading> {
        let mut choices = self.choices(scores, vocabulary);
        let best = choices.first().filter(|best| best.token == vocabulary.end);
        if best.is_some() || choices.is_empty() {
            return Some(self.readings.swap_remove(best.map_or(0, |best| best.reading)));
        }
        choices.retain(|choice| choice.token != vocabulary.end);
        let mut earlier = std::mem::take(&mut self.readings);
        for (place, choice) in choices.iter().enumerate() {
            let mut reading =
                match choices[place + 1..].iter().any(|later| later.reading == choice.reading) {
                    true => earlier[choice.reading].clone(),
                    false => std::mem::take(&mut earlier[choice.reading]),
                };
            reading.push(*choice);
            if !self.readings.iter().any(|better| better.has_met(&reading)) {
                self.readings.push(reading);
            }
        }

        let best = &mut self.readings[0];
        if let Some(repeated) = repeated_tail(&best.tokens) {
            let kept = best.tokens.len() - repeated;
            best.log_probability *= kept as f32 / best.tokens.len() as f32;
            best.tokens.truncate(kept);
            best.gazes.truncate(kept);
            best.looped = true;
        }
        (best.looped || best.pass.position == MAX_POSITION).then(|| std::mem::take(best))
    }

    /// The best first.
    fn choices(
        &mut self,
        scores: impl Iterator<Item = Vec<f32>>,
        vocabulary: &Vocabulary,
    ) -> Vec<Choice> {
        let mut choices = Vec::new();
        for ((reading, so_far), mut scores) in self.readings.iter().enumerate().zip(scores) {
            scores.truncate(vocabulary.end as usize + usize::from(!so_far.tokens.is_empty()));
            for token in &vocabulary.suppressed {
                scores.get_mut(*token as usize).into_iter().for_each(|score| *score = f32::MIN);
            }
            let probabilities = softmax(scores);
            let least = MaxNum::new(&probabilities).dispatch() * (-MARGIN).exp();
            let likely = (0..).zip(probabilities).filter(|(_, each)| *each >= least);
            choices.extend(likely.map(|(token, probability)| Choice {
                reading,
                token,
                log_probability: so_far.log_probability + probability.ln(),
            }));
        }
        // With Gumbel noise added, each is first as often as its probability says.
        let mut noise =
            || -(-self.random.f32().max(f32::MIN_POSITIVE).ln()).ln() * self.temperature;
        let mut ranked: Vec<(f32, Choice)> =
            choices.into_iter().map(|choice| (choice.log_probability + noise(), choice)).collect();
        ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        ranked.truncate(if self.temperature > 0.0 { 1 } else { WIDTH });
        let near = ranked.iter().filter(|(rank, _)| *rank >= ranked[0].0 - MARGIN);
        near.map(|(_, choice)| *choice).collect()
    }
}

pub fn softmax(mut scores: Vec<f32>) -> Vec<f32> {
    Softmax::new_mut(&mut scores).dispatch();
    scores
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
