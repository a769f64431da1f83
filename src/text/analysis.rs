//! Turns text into the terms that are indexed and matched.
//!
//! `"The softboxes 佈光"` becomes `softbox`, `布光`. Stored passages keep their terms, so a
//! change here needs a migration that has them analysed again.

use std::{collections::HashSet, sync::LazyLock};

use jieba_rs::Jieba;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use super::chinese::{self, is_han};
use crate::config::Script;

/// Longer runs of letters are hashes and encoded data.
const MAX_WORD_BYTES: usize = 60;

static SEGMENTER: LazyLock<Jieba> = LazyLock::new(Jieba::new);
static STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("stop_words.txt").split_whitespace().collect());

/// A word that carries meaning, as it was written and as it is matched.
pub struct Word {
    pub written: String,
    pub term: String,
}

pub fn words(text: &str) -> Vec<Word> {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut found = Vec::new();
    for (is_chinese, run) in runs(text) {
        let written: Vec<&str> = if is_chinese {
            SEGMENTER.cut(&run, true).iter().map(|token| token.word).collect()
        } else {
            run.unicode_words().collect()
        };
        let meaningful = written
            .into_iter()
            .map(|word| word.trim_end_matches("'s"))
            .filter(|word| word.len() <= MAX_WORD_BYTES && !STOP_WORDS.contains(word));
        found.extend(meaningful.map(|word| Word {
            written: word.to_owned(),
            term: if is_chinese {
                word.to_owned()
            } else {
                stemmer.stem(&unaccented(word)).into_owned()
            },
        }));
    }
    found
}

/// The terms of every word, and the character pairs inside long Chinese words, because a
/// name or a compound is seldom cut the same way in a question as in the text.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for Word { term, .. } in words(text) {
        let characters: Vec<char> = term.chars().collect();
        if characters.len() > 2 && is_han(characters[0]) {
            terms.extend(characters.windows(2).map(String::from_iter));
        }
        terms.push(term);
    }
    terms
}

pub fn term_set(text: &str) -> HashSet<String> {
    terms(text).into_iter().collect()
}

/// The length as a reader counts it: words, with each Chinese character as one.
pub fn word_count(text: &str) -> usize {
    text.unicode_words().count()
}

/// Folds width, case and script, and cuts the text where it changes to or from Chinese.
fn runs(text: &str) -> Vec<(bool, String)> {
    let folded: Vec<char> =
        text.nfkc().flat_map(char::to_lowercase).map(|c| if c == '’' { '\'' } else { c }).collect();
    folded
        .chunk_by(|a, b| is_han(*a) == is_han(*b))
        .map(|run| match (is_han(run[0]), String::from_iter(run)) {
            (true, run) => (true, chinese::convert(&run, Script::Simplified)),
            (false, run) => (false, run),
        })
        .collect()
}

fn unaccented(word: &str) -> String {
    word.nfd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_word_meet() {
        assert_eq!(terms("What are the café’s ＳＯＦＴＢＯＸＥＳ?"), ["cafe", "softbox"]);
        assert_eq!(terms("這是攝影的燈光"), terms("这是摄影的灯光"));
    }

    #[test]
    fn a_word_is_found_inside_a_compound() {
        assert!(term_set("人工智能很有用").contains("智能"));
    }
}
