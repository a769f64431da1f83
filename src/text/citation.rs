//! Builds citations from stored passages. A model only ever supplies their numbers.

use std::collections::HashSet;

use super::{analysis, sites};
use crate::domain::{Answer, Citation, Hit, Language, Passage};

/// For each sentence, how much of `matter` it has, from 0 to 1.
pub fn overlaps(passage: &Passage, matter: &str) -> Vec<f64> {
    let wanted = analysis::term_set(matter);
    // A word that every sentence has says little about which one is meant.
    let weight = |term: &String| {
        1.0 / passage.sentence_terms().filter(|terms| terms.contains(term)).count().max(1) as f64
    };
    let whole: f64 = wanted.iter().map(weight).sum();
    let share = |(terms, text): (&[String], &str)| {
        let sounds: HashSet<String> = analysis::sounds(text).into_iter().collect();
        let credit = |term: &String| match analysis::sounds(term).as_slice() {
            _ if terms.contains(term) => weight(term),
            [sound] if sounds.contains(sound) => weight(term) * 0.7,
            _ if terms.iter().any(|other| is_misspelling(term, other)) => weight(term) * 0.7,
            _ => 0.0,
        };
        wanted.iter().map(credit).sum::<f64>() / whole.max(1e-9)
    };
    passage.sentence_terms().zip(passage.sentence_texts()).map(share).collect()
}

fn is_misspelling(term: &str, other: &str) -> bool {
    term.is_ascii()
        && term.len() >= 5
        && (other.starts_with(term) || strsim::osa_distance(term, other) <= 1)
}

/// Cites the sentence of `hit` that has the highest score, or the first of those that tie.
pub fn cite(hit: &Hit, scores: &[f64]) -> Citation {
    let passage = &hit.passage;
    let best = (passage.sentences.iter().zip(scores))
        .reduce(|best, next| if *next.1 > best.1 + 1e-9 { next } else { best })
        .map(|(sentence, _)| sentence);
    let start = best.and_then(|sentence| sentence.start);
    let timed = (hit.url.as_deref().zip(start))
        .and_then(|(url, start)| sites::at_second(url, hit.direct_media, start));
    let page = best.and_then(|sentence| sentence.page);
    let paged = hit.url.as_ref().zip(page).map(|(url, page)| format!("{url}#page={page}"));
    Citation {
        item_id: hit.item_id,
        title: hit.title.clone(),
        url: timed.or(paged).or_else(|| hit.url.clone()),
        start,
        page,
        relevant: hit.is_relevant,
        part: passage.part,
        position: passage.position,
        text: passage.text.clone(),
        quote: best
            .map(|sentence| passage.text[sentence.bytes.clone()].to_owned())
            .unwrap_or_default(),
    }
}

/// The answer when there is no model to write one: the passages themselves.
pub fn quote_all(citations: Vec<Citation>, language: Language) -> Answer {
    let passages: Vec<String> =
        citations.iter().zip(1..).map(|(citation, n)| format!("{} [{n}]", citation.text)).collect();
    let text =
        if passages.is_empty() { language.say("nothing-found") } else { passages.join("\n\n") };
    Answer { text, citations, by_model: false, setback: None }
}
