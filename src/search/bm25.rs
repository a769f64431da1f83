//! Okapi BM25.

use crate::store::LibrarySize;

/// How quickly repeats of a term stop counting.
const K1: f64 = 1.2;
/// How much a passage's length counts against it.
const B: f64 = 0.75;

pub struct Bm25<'a> {
    weights: Vec<(&'a str, f64)>,
    average_length: f64,
}

impl<'a> Bm25<'a> {
    /// `frequencies` has each term of the question with the number of passages that hold it.
    pub fn new(size: LibrarySize, frequencies: &'a [(String, usize)]) -> Self {
        let total = size.passages.max(1) as f64;
        let weight = |passages: usize| {
            // The index may still count passages that were deleted.
            let passages = (passages as f64).min(total);
            (1.0 + (total - passages + 0.5) / (passages + 0.5)).ln()
        };
        Self {
            weights: frequencies
                .iter()
                .map(|(term, passages)| (term.as_str(), weight(*passages)))
                .collect(),
            average_length: size.terms.max(1) as f64 / total,
        }
    }

    pub fn score(&self, terms: &[String]) -> f64 {
        let damping = K1 * (1.0 - B + B * terms.len() as f64 / self.average_length);
        let score = |(wanted, weight): &(&str, f64)| {
            let count = terms.iter().filter(|term| term == wanted).count() as f64;
            weight * count * (K1 + 1.0) / (count + damping)
        };
        self.weights.iter().map(score).sum()
    }
}
