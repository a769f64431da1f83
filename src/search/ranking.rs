//! One score from words and meaning, and the choice of results by it.

use std::collections::HashMap;

use super::{bm25::Bm25, meaning::closeness};
use crate::{
    domain::{Hit, ItemId, Part},
    store::{Candidate, Space},
    text::{analysis::has_phrase, chinese::is_han, question},
};

const WORDS_WEIGHT: f64 = 1.2;
/// A passage in another language can share no words, so its meaning has to count for more.
const OTHER_LANGUAGE_WEIGHT: f64 = 1.45;
const PHRASE_BONUS: f64 = 0.8;
/// Where the source says the same, it is the better thing to cite.
const SUMMARY_PENALTY: f64 = 0.2;
/// From this score a passage is taken for an answer. `docs/figures.md` has how often that is right.
const RELEVANT: f64 = 1.25;
/// Below this, a passage that has none of the question's words is not shown at all.
const PLAUSIBLE: f64 = 0.8;

pub struct Ranked {
    pub score: f64,
    pub hit: Hit,
}

/// The candidates that are worth showing, with their scores.
pub fn score(
    candidates: Vec<Candidate>,
    topic: &str,
    bm25: &Bm25,
    space: Option<Space>,
) -> Vec<Ranked> {
    let (phrases, is_only_phrases) = question::phrases(topic);
    let asked_in_chinese = topic.contains(is_han);
    let rank = |Candidate { cosine, mut hit }: Candidate| {
        let passage = &hit.passage;
        let words = bm25.score(passage);
        let meaning = match space.zip(cosine) {
            Some((space, cosine)) => {
                let is_foreign = is_chinese(&passage.text) != asked_in_chinese;
                closeness(space, cosine) * if is_foreign { OTHER_LANGUAGE_WEIGHT } else { 1.0 }
            }
            // What a passage with these words usually has.
            None => 0.5 + 0.8 * words,
        };
        let is_there =
            |phrase: &String| has_phrase(&passage.text, phrase) || has_phrase(&hit.title, phrase);
        let has_phrases = !phrases.is_empty() && phrases.iter().all(is_there);
        let score = meaning + WORDS_WEIGHT * words + if has_phrases { PHRASE_BONUS } else { 0.0 };
        tracing::trace!(item = %hit.item_id, passage.position, words, meaning, score, "ranked");
        hit.is_relevant = score >= RELEVANT || (is_only_phrases && has_phrases);
        let is_shown =
            if is_only_phrases { has_phrases } else { words > 0.0 || score >= PLAUSIBLE };
        let penalty = if passage.part == Part::Summary { SUMMARY_PENALTY } else { 0.0 };
        is_shown.then_some(Ranked { score: score - penalty, hit })
    };
    candidates.into_iter().filter_map(rank).collect()
}

fn is_chinese(text: &str) -> bool {
    text.matches(is_han).count() * 10 > text.chars().count()
}

/// The best `count`. Past its share, an item gives way to the relevant passages of others.
pub fn choose(mut ranked: Vec<Ranked>, count: usize, share: usize) -> Vec<Hit> {
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut taken: HashMap<ItemId, usize> = HashMap::new();
    let (mut chosen, rest): (Vec<_>, Vec<_>) =
        ranked.into_iter().partition(|Ranked { hit, .. }| {
            let taken = taken.entry(hit.item_id).or_default();
            *taken += 1;
            hit.is_relevant && *taken <= share
        });
    chosen.extend(rest);
    chosen.truncate(count);
    chosen.sort_by(|a, b| b.score.total_cmp(&a.score));
    chosen.into_iter().map(|ranked| ranked.hit).collect()
}
