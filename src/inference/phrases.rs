//! Joins timed words into segments: sentences, or parts of long ones.

use crate::{domain::Segment, text::transcript::ends_sentence};

/// A word's time is a moment within it.
const BEFORE_WORD: f64 = 0.3;
const AFTER_WORD: f64 = 0.3;

pub fn join(words: impl IntoIterator<Item = (f64, String)>) -> Vec<Segment> {
    let mut segments: Vec<Segment> = Vec::new();
    for (at, word) in words {
        match segments.last_mut() {
            Some(last) if !ends_before(last, at) => {
                last.text.push_str(&word);
                last.end = at + AFTER_WORD;
            }
            last => {
                let start = (at - BEFORE_WORD).max(last.as_ref().map_or(0.0, |last| last.start));
                last.into_iter().for_each(|last| last.end = last.end.min(start));
                segments.push(Segment { start, end: at + AFTER_WORD, text: word.trim().into() });
            }
        }
    }
    segments
}

/// The longer a segment has grown, the slighter the break that ends it.
fn ends_before(segment: &Segment, next_word: f64) -> bool {
    let (length, pause) = (segment.end - segment.start, next_word - segment.end);
    let ends_clause = segment.text.ends_with([',', ';', ':', '，', '；', '、']);
    ends_sentence(&segment.text)
        || pause > if ends_clause || length > 8.0 { 0.35 } else { 0.9 }
        || (ends_clause && length > 6.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_segment_ends_with_its_sentence_or_at_a_long_pause() {
        let words = [(1.0, " Set"), (1.4, " it."), (1.8, " Then"), (2.2, " wait"), (9.0, " here")];
        let segments = join(words.map(|(at, word)| (at, word.to_owned())));
        let read =
            segments.iter().map(|each| format!("{:.1} {:.1} {}", each.start, each.end, each.text));
        assert_eq!(Vec::from_iter(read), ["0.7 1.5 Set it.", "1.5 2.5 Then wait", "8.7 9.3 here"]);
    }
}
