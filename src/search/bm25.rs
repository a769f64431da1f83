//! How well a passage's words match a question's: Okapi BM25, on a scale that ends near 1.

use crate::{domain::Passage, store::LibrarySize, text::analysis};

/// How quickly repeats of a term stop counting.
const K1: f64 = 1.2;
/// How much a text's length counts against it.
const B: f64 = 0.75;
/// Without these, a word that a small library has would count for far less than one it lacks.
const IMAGINED_PASSAGES: f64 = 100.0;
const SENTENCES_PER_PASSAGE: f64 = 3.5;
/// Words that share a sentence, or stand side by side, say more than scattered ones.
const SENTENCE_SHARE: f64 = 0.6;
const PAIR_BONUS: f64 = 0.15;

/// A term of the question.
#[derive(Default)]
pub struct Want {
    pub term: String,
    /// How many passages have it.
    pub passages: usize,
    pub stand_ins: Vec<StandIn>,
}

/// Terms that together count for part of a wanted one: its sound, or another spelling.
pub struct StandIn {
    pub terms: Vec<String>,
    pub passages: usize,
    pub share: f64,
}

pub struct Bm25 {
    wants: Vec<Want>,
    pub size: LibrarySize,
    average_length: f64,
    by_sound: bool,
}

impl Bm25 {
    /// `wants` are in the question's order.
    pub fn new(size: LibrarySize, wants: Vec<Want>) -> Self {
        Self {
            by_sound: wants.iter().any(|want| !want.term.is_ascii() && !want.stand_ins.is_empty()),
            wants,
            size,
            average_length: size.terms.max(1) as f64 / size.passages.max(1) as f64,
        }
    }

    pub fn rarity(&self, passages: usize) -> f64 {
        // The index may still count passages that were deleted.
        let total = self.size.passages as f64;
        ((total + IMAGINED_PASSAGES) / ((passages as f64).min(total) + 0.5)).ln()
    }

    /// A term that the library lacks is as rare as what it stands for.
    fn weight(&self, want: &Want) -> f64 {
        let fallback = want.stand_ins.iter().map(|other| other.passages).min();
        self.rarity(fallback.filter(|_| want.passages == 0).unwrap_or(want.passages))
    }

    pub fn score(&self, passage: &Passage) -> f64 {
        let sounds: Vec<Vec<String>> = (passage.sentence_texts())
            .map(|sentence| if self.by_sound { analysis::sounds(sentence) } else { Vec::new() })
            .collect();
        let whole = self.sum(&passage.terms, &sounds, self.average_length);
        let best_sentence = (passage.sentence_terms().zip(sounds.chunks(1)))
            .map(|(terms, sounds)| {
                self.sum(terms, sounds, self.average_length / SENTENCES_PER_PASSAGE)
            })
            .fold(0.0, f64::max);
        let is_adjacent = |pair: &&[Want]| {
            passage
                .terms
                .windows(2)
                .any(|terms| terms[0] == pair[0].term && terms[1] == pair[1].term)
        };
        let pairs = self.wants.windows(2).filter(is_adjacent);
        let pairs: f64 =
            pairs.map(|pair| self.weight(&pair[0]).midpoint(self.weight(&pair[1]))).sum();
        // A title or a tag is in no sentence.
        let mixed =
            (whole * (1.0 - SENTENCE_SHARE) + best_sentence * SENTENCE_SHARE).max(whole * 0.7);
        (mixed + pairs * PAIR_BONUS)
            / self.wants.iter().map(|want| self.weight(want)).sum::<f64>().max(1e-9)
    }

    /// Whether the passage has every term, in one spelling or another.
    pub fn has_all(&self, passage: &Passage) -> bool {
        let has = |term: &String| passage.terms.contains(term);
        let is_met = |want: &Want| {
            has(&want.term) || want.stand_ins.iter().any(|other| other.terms.iter().all(has))
        };
        !self.wants.is_empty() && self.wants.iter().all(is_met)
    }

    fn sum(&self, terms: &[String], sounds: &[Vec<String>], average_length: f64) -> f64 {
        let damping = K1 * (1.0 - B + B * terms.len() as f64 / average_length);
        let score = |want: &Want| {
            let count = terms.iter().filter(|term| **term == want.term).count() as f64;
            if count > 0.0 {
                return self.weight(want) * count * (K1 + 1.0) / (count + damping);
            }
            let has = |term: &String| {
                terms.contains(term) || sounds.iter().any(|sounds| sounds.contains(term))
            };
            let present = want.stand_ins.iter().filter(|other| other.terms.iter().all(has));
            let worth = present
                .map(|other| other.share * self.rarity(other.passages).min(self.weight(want)));
            worth.fold(0.0, f64::max) * (K1 + 1.0) / (1.0 + damping)
        };
        self.wants.iter().map(score).sum()
    }
}
