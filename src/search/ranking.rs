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
const NEIGHBOUR_SHARE: f64 = 0.25;
const ITEM_SHARE: f64 = 0.1;
/// Beside a passage that is much closer in meaning, one is no answer.
const SHARE_OF_BEST: f64 = 0.55;
const NEAR_MISSES: usize = 3;
const SUBJECT_MARGIN: f64 = 0.75;
/// This far below relevance, a passage that has none of the question's words is not shown at all.
const PLAUSIBLE_MARGIN: f64 = 0.45;

/// The score from which a passage is taken for an answer. The more passages there are, the higher
/// one scores by chance. `docs/figures.md` has how often this is right.
fn relevant_from(passages: i64) -> f64 {
    (0.8 + 0.07 * (passages.max(1) as f64).ln()).min(1.3)
}

/// What is looked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    Answer,
    /// Anything on a subject. A word or two is never as close to a passage as a question is.
    Subject,
}

pub struct Ranked {
    pub score: f64,
    meaning: f64,
    pub hit: Hit,
}

/// The candidates that are worth showing, with their scores.
pub fn score(
    candidates: Vec<Candidate>,
    topic: &str,
    aim: Aim,
    bm25: &Bm25,
    space: Option<Space>,
) -> Vec<Ranked> {
    let relevant = relevant_from(bm25.size.in_scope);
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
        let margin = if aim == Aim::Subject { SUBJECT_MARGIN } else { 0.0 };
        hit.is_relevant = is_only_phrases || score >= relevant - margin || bm25.has_all(passage);
        let is_plausible = hit.is_relevant || words > 0.0 || score >= relevant - PLAUSIBLE_MARGIN;
        let penalty = if matches!(passage.part, Part::Summary | Part::Description) {
            SUMMARY_PENALTY
        } else {
            0.0
        };
        (if is_only_phrases { has_phrases } else { is_plausible }).then_some(Ranked {
            score: score - penalty,
            meaning,
            hit,
        })
    };
    let mut ranked: Vec<Ranked> = candidates.into_iter().filter_map(rank).collect();
    let best = ranked.iter().map(|each| each.meaning).fold(0.0, f64::max);
    for each in ranked.iter_mut().filter(|_| !is_only_phrases) {
        each.hit.is_relevant &=
            each.meaning >= best * SHARE_OF_BEST || bm25.has_all(&each.hit.passage);
    }
    add_context(&mut ranked);
    ranked
}

/// If there is no answer, the best few passages in the other language. One sentence of theirs may
/// be the answer, drowned by the rest and with no shared word to lift it.
pub fn near_misses<'a>(ranked: &'a mut [Ranked], topic: &str) -> Vec<&'a mut Hit> {
    if ranked.iter().any(|each| each.hit.is_relevant) {
        return Vec::new();
    }
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    let best = ranked.iter_mut().take(NEAR_MISSES).map(|each| &mut each.hit);
    best.filter(|hit| is_chinese(&hit.passage.text) != topic.contains(is_han)).collect()
}

pub fn answers_in_other_language(closeness: f64, bm25: &Bm25) -> bool {
    closeness * OTHER_LANGUAGE_WEIGHT >= relevant_from(bm25.size.in_scope)
}

/// An answer is often beside the passage that names its subject, or elsewhere in that item.
fn add_context(ranked: &mut [Ranked]) {
    let place = |hit: &Hit, step: i32| (hit.item_id, hit.passage.part, hit.passage.position + step);
    let scores: HashMap<_, f64> =
        ranked.iter().map(|each| (place(&each.hit, 0), each.score)).collect();
    let mut best: HashMap<ItemId, f64> = HashMap::new();
    for ((item, ..), score) in &scores {
        best.entry(*item).and_modify(|best| *best = best.max(*score)).or_insert(*score);
    }
    for Ranked { score, hit, .. } in ranked {
        let beside = [-1, 1]
            .iter()
            .filter_map(|step| scores.get(&place(hit, *step)))
            .fold(*score, |most, next| most.max(*next));
        *score += NEIGHBOUR_SHARE * (beside - *score) + ITEM_SHARE * (best[&hit.item_id] - *score);
    }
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
