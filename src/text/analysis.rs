//! Turns text into the terms that are indexed and matched.
//!
//! `"The softboxes 佈光"` becomes `softbox`, `布光`. Stored passages keep their terms, so a
//! change here needs a migration that sets `items.is_cut` to false.

use std::{collections::HashSet, sync::LazyLock, time::Duration};

use jieba_rs::Jieba;
use pinyin::ToPinyin;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use super::chinese::{self, is_han};
use crate::{config::Script, domain::OnNeed};

/// Longer runs of letters are hashes and encoded data.
const MAX_WORD_BYTES: usize = 60;

static SEGMENTER: OnNeed<Jieba> = OnNeed::new();
static STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("stop_words.txt").split_whitespace().collect());

/// A word that carries meaning, as it was written and as it is matched.
pub struct Word {
    pub written: String,
    pub term: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Writing {
    Han,
    Hiragana,
    Katakana,
    Hangul,
    Spaced,
}

impl Writing {
    fn of(c: char) -> Self {
        match c {
            'ぁ'..='ゖ' => Self::Hiragana,
            'ァ'..='ヺ' | 'ー' => Self::Katakana,
            '가'..='힣' => Self::Hangul,
            _ if is_han(c) => Self::Han,
            _ => Self::Spaced,
        }
    }
}

/// Frees the Chinese dictionary.
pub fn unload_if_idle(idle: Duration) {
    SEGMENTER.unload_if_idle(idle);
}

pub fn words(text: &str) -> Vec<Word> {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut found = Vec::new();
    for (writing, run) in runs(text) {
        let written: Vec<&str> = match writing {
            Writing::Han => SEGMENTER
                .get_or_load(Jieba::new)
                .cut(&run, true)
                .iter()
                .map(|token| token.word)
                .collect(),
            // One on its own is a particle.
            Writing::Hiragana if run.chars().count() == 1 => Vec::new(),
            Writing::Hiragana | Writing::Katakana | Writing::Hangul => vec![&run],
            Writing::Spaced => run.unicode_words().collect(),
        };
        let meaningful = written
            .into_iter()
            .map(|word| word.trim_end_matches("'s"))
            .filter(|word| word.len() <= MAX_WORD_BYTES && !STOP_WORDS.contains(word));
        found.extend(meaningful.map(|word| Word {
            written: word.to_owned(),
            term: match writing {
                Writing::Spaced => stemmer.stem(&unaccented(word)).into_owned(),
                _ => word.to_owned(),
            },
        }));
    }
    found
}

/// The terms of every word, and the character pairs inside long Chinese, Japanese and Korean
/// words, because a name or a compound is seldom cut the same way in a question as in the text.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for Word { term, .. } in words(text) {
        let characters: Vec<char> = term.chars().collect();
        match (characters.first().copied().map(Writing::of), characters.len()) {
            (None | Some(Writing::Spaced), _) => {}
            // A noun of one syllable, and its particle.
            (Some(Writing::Hangul), 2) if "이가은는을를에의".contains(characters[1]) => {
                terms.push(characters[0].into())
            }
            (_, 3..) => terms.extend(characters.windows(2).map(String::from_iter)),
            _ => {}
        }
        terms.push(term);
    }
    terms
}

/// How each pair of adjacent Chinese characters sounds: 物业 and 五夜 both give `wu0ye`. Tones
/// are left out, and so are the distinctions that many accents do not make.
pub fn sounds(text: &str) -> Vec<String> {
    let syllables: Vec<Option<&str>> = text.to_pinyin().map(|sound| Some(sound?.plain())).collect();
    let push = |sound: &mut String, syllable: &str| {
        let syllable = syllable.trim_end_matches('g');
        match syllable.as_bytes() {
            [first @ (b'z' | b'c' | b's'), b'h', ..] => {
                sound.push(char::from(*first));
                sound.push_str(&syllable[2..]);
            }
            _ => sound.push_str(syllable),
        }
    };
    let pair = |pair: &[Option<&str>]| {
        let (first, second) = (pair[0]?, pair[1]?);
        let mut sound = String::new();
        push(&mut sound, first);
        sound.push('0');
        push(&mut sound, second);
        Some(sound)
    };
    syllables.windows(2).filter_map(pair).collect()
}

/// Text with one width, case and script.
pub fn folded(text: &str) -> String {
    runs(text).into_iter().map(|(_, run)| run).collect()
}

/// Whether `text` has the words of `phrase` in order, whatever their case and punctuation.
pub fn has_phrase(text: &str, phrase: &str) -> bool {
    let spaced = |text: &str| {
        let text = folded(text).replace('\'', "");
        let words = text.unicode_words().flat_map(|word| [" ", word]);
        words.chain([" "]).collect::<String>()
    };
    spaced(text).contains(&spaced(phrase))
}

pub fn term_set(text: &str) -> HashSet<String> {
    terms(text).into_iter().collect()
}

/// The length as a reader counts it: words, with each Chinese character as one.
pub fn word_count(text: &str) -> usize {
    text.unicode_words().count()
}

/// Folds width, case and script, and cuts the text where its writing changes.
fn runs(text: &str) -> Vec<(Writing, String)> {
    let folded: Vec<char> =
        text.nfkc().flat_map(char::to_lowercase).map(|c| if c == '’' { '\'' } else { c }).collect();
    folded
        .chunk_by(|a, b| Writing::of(*a) == Writing::of(*b))
        .map(|run| match (Writing::of(run[0]), String::from_iter(run)) {
            (Writing::Han, run) => (Writing::Han, chinese::convert(&run, Script::Simplified)),
            other => other,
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
        for (text, word) in [
            ("人工智能很有用", "智能"),
            ("ビデオカメラを買う", "カメ"),
            ("조명을 켜다", "조명"),
            ("빛을", "빛"),
        ] {
            assert!(term_set(text).contains(word), "{word}");
        }
    }

    #[test]
    fn a_misheard_word_sounds_the_same() {
        assert!(sounds("找五夜修，a").contains(&sounds("物業")[0]));
        assert_eq!(sounds("曾经"), sounds("陈金"));
        assert_eq!(sounds("物，业"), [""; 0]);
    }

    #[test]
    fn a_phrase_is_whole_words_in_order() {
        assert!(has_phrase("Set the Key-light, 再補光。", "key light 再补"));
        assert!(!has_phrase("the monkey lights a key", "key light"));
    }
}
