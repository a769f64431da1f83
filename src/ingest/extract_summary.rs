//! A summary made of the text's own sentences, for when there is no model.

use std::collections::{HashMap, HashSet};

use crate::{
    domain::{Document, Point, Sentence, Summary},
    text::{analysis, chinese, one_line, passages},
};

const OPENING_BYTES: usize = 200;
const KEY_POINTS: usize = 5;
const SENTENCES_PER_KEY_POINT: usize = 3;
const TAGS: usize = 4;

/// The opening, and from each stretch of the rest the sentence most about the main words.
pub fn summarise(document: &Document) -> Summary {
    let sentences = passages::sentences(document);
    let text = |sentence: &Sentence| &document.text[sentence.bytes.clone()];
    // Headings, bylines and dates are not sentences.
    let is_prose = |sentence: &&Sentence| text(sentence).ends_with(|c: char| !c.is_alphanumeric());
    let mut prose: Vec<&Sentence> = sentences.iter().filter(is_prose).collect();
    if prose.is_empty() {
        prose = sentences.iter().collect();
    }

    let mut opening = String::new();
    let mut rest = prose.as_slice();
    while let Some((first, later)) = rest.split_first().filter(|_| opening.len() < OPENING_BYTES) {
        chinese::append(&mut opening, text(first));
        rest = later;
    }

    let mut counts: HashMap<String, (usize, String)> = HashMap::new();
    for word in
        analysis::words(&document.text).into_iter().filter(|word| word.written.chars().count() > 1)
    {
        counts.entry(word.term).or_insert((0, word.written)).0 += 1;
    }
    let weight = |sentence: &Sentence| {
        let terms: HashSet<String> =
            analysis::words(text(sentence)).into_iter().map(|word| word.term).collect();
        let mentions: usize =
            terms.iter().filter_map(|term| counts.get(term)).map(|(count, _)| count.min(&20)).sum();
        // Neither a fragment nor a ramble wins by its length alone.
        mentions * 1000 / (terms.len() + 8)
    };
    let stretches = rest.chunks(rest.len().div_ceil(KEY_POINTS).max(SENTENCES_PER_KEY_POINT));
    let key_points = (stretches
        .filter_map(|stretch| stretch.iter().max_by_key(|sentence| weight(sentence))))
    .map(|sentence| Point { text: one_line(text(sentence), 240), start: sentence.start })
    .collect();

    let is_topic = |word: &str| word.len() > 3 && word.chars().all(char::is_alphabetic);
    let mut topics: Vec<_> =
        counts.values().filter(|(count, word)| *count > 1 && is_topic(word)).collect();
    // Longer words are the more particular.
    topics.sort_by_key(|(count, word)| (std::cmp::Reverse(count * word.len().min(9)), word));
    let tags = topics.into_iter().take(TAGS).map(|(_, word)| word.clone()).collect();
    Summary { text: one_line(&opening, 500), key_points, tags, category: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extract_spans_the_whole_text_and_invents_nothing() {
        let text: String =
            (0..60).map(|n| format!("Lesson {n} covers the lighting of faces. ")).collect();
        let summary = summarise(&Document { text: text.clone(), ..Document::default() });
        assert!(text.starts_with(&summary.text) && summary.tags.contains(&"lighting".to_owned()));
        let places: Vec<usize> = summary
            .key_points
            .iter()
            .map(|point| text.find(&point.text).unwrap() * 5 / text.len())
            .collect();
        assert_eq!(places, [1, 2, 3, 4, 4]);
    }
}
