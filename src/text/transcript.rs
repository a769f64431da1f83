//! Makes timed fragments into something to read and quote: punctuated, in paragraphs.

use super::{
    chinese::{self, is_unspaced},
    one_line,
};
use crate::domain::Segment;

const SENTENCE_PAUSE_SECONDS: f64 = 0.6;
const PARAGRAPH_PAUSE_SECONDS: f64 = 2.0;
/// Speech that runs this far with no punctuation gets a full stop at the end of a segment.
const LONG_SENTENCE_BYTES: usize = 150;
const SHORT_PARAGRAPH_BYTES: usize = 120;
const LONG_PARAGRAPH_BYTES: usize = 500;
/// Punctuated speech never goes this far between marks.
const UNPUNCTUATED_BYTES: usize = 300;

/// The whole text, and the segments as they are spelt in it.
pub fn compose(mut segments: Vec<Segment>) -> (String, Vec<Segment>) {
    for segment in &mut segments {
        segment.text = full_width_marks(&one_line(&segment.text, usize::MAX));
    }
    segments.retain(|segment| !segment.text.is_empty());
    // Recognisers and caption tracks can drop punctuation for a stretch and then resume.
    let is_bare = |segment: &Segment| !has_marks(&segment.text);
    let total = segments.len();
    for run in segments.chunk_by_mut(|a, b| is_bare(a) && is_bare(b)).filter(|run| is_bare(&run[0]))
    {
        let bytes: usize = run.iter().map(|segment| segment.text.len()).sum();
        if bytes > UNPUNCTUATED_BYTES || run.len() == total {
            punctuate(run);
        }
    }
    // Chinese has no spaces, so clauses with nothing between them would run together.
    for segment in segments.iter_mut().filter(|segment| segment.text.ends_with(chinese::is_han)) {
        segment.text.push('，');
    }
    if let Some(last) = segments.last_mut().filter(|last| last.text.ends_with('，')) {
        last.text.pop();
        last.text.push('。');
    }
    (paragraphs(&segments), segments)
}

/// Ends a sentence at each pause, and wherever one has grown long.
fn punctuate(run: &mut [Segment]) {
    let mut sentence_bytes = 0;
    for index in 0..run.len() {
        let pause = run.get(index + 1).map_or(f64::INFINITY, |next| next.start - run[index].end);
        let text = &mut run[index].text;
        if sentence_bytes == 0 {
            let first = text.remove(0);
            text.insert_str(0, &first.to_uppercase().to_string());
        }
        sentence_bytes += text.len();
        if pause >= SENTENCE_PAUSE_SECONDS || sentence_bytes >= LONG_SENTENCE_BYTES {
            if text.ends_with(char::is_alphanumeric) {
                text.push(if text.contains(is_unspaced) { '。' } else { '.' });
            }
            sentence_bytes = 0;
        }
    }
}

fn paragraphs(segments: &[Segment]) -> String {
    let mut text = String::new();
    let mut paragraph_from = 0;
    let mut previous_end = 0.0;
    for segment in segments {
        let paused = segment.start - previous_end >= PARAGRAPH_PAUSE_SECONDS;
        let wanted = if paused { SHORT_PARAGRAPH_BYTES } else { LONG_PARAGRAPH_BYTES };
        let length = text.len() - paragraph_from;
        if (length >= wanted && ends_sentence(&text)) || length >= 3 * LONG_PARAGRAPH_BYTES {
            text.push_str("\n\n");
            paragraph_from = text.len();
        }
        chinese::append(&mut text, &segment.text);
        previous_end = segment.end;
    }
    text
}

pub fn ends_sentence(text: &str) -> bool {
    text.trim_end_matches(['"', '”', '’', '」', ')', '）'])
        .ends_with(['.', '?', '!', '…', '。', '？', '！'])
}

fn has_marks(text: &str) -> bool {
    ends_sentence(text)
        || text.ends_with(',')
        || [". ", ", ", "? ", "! ", "，", "。", "？", "！"].iter().any(|mark| text.contains(mark))
}

/// Whisper and many captions put Western marks, or a space, between Chinese clauses.
fn full_width_marks(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        let next = characters.peek().copied();
        let after_han = result.ends_with(chinese::is_han);
        result.push(match c {
            ' ' if result.ends_with(['，', '。', '？', '！']) => continue,
            ' ' if after_han && next.is_some_and(chinese::is_han) => '，',
            ',' if after_han || next.is_some_and(chinese::is_han) => '，',
            '.' if after_han && !next.is_some_and(|next| next.is_ascii_graphic()) => '。',
            '?' if after_han => '？',
            '!' if after_han => '！',
            other => other,
        });
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_of(cues: &[(f64, f64, &str)]) -> String {
        compose(
            cues.iter()
                .map(|&(start, end, text)| Segment { start, end, text: text.into() })
                .collect(),
        )
        .0
    }

    #[test]
    fn bare_captions_get_punctuation_at_their_pauses() {
        assert_eq!(
            text_of(&[
                (0.0, 2.0, "first set the"),
                (2.0, 3.0, "key light"),
                (4.0, 6.0, "then the fill")
            ]),
            "First set the key light. Then the fill."
        );
        assert_eq!(
            text_of(&[(0.0, 2.0, "先定主光"), (2.0, 3.0, "再补光"), (4.0, 6.0, "最后加轮廓光")]),
            "先定主光，再补光。最后加轮廓光。"
        );
    }

    #[test]
    fn punctuated_captions_are_left_as_written() {
        assert_eq!(
            text_of(&[(0.0, 2.0, "Well, first set"), (3.0, 4.0, "the key"), (5.0, 6.0, "light.")]),
            "Well, first set the key light."
        );
    }

    #[test]
    fn chinese_gets_chinese_marks() {
        assert_eq!(text_of(&[(0.0, 2.0, "光圈是2.8, 对吗? 对.")]), "光圈是2.8, 对吗？对。");
    }

    #[test]
    fn a_long_talk_has_paragraphs_that_end_with_a_sentence() {
        let cues: Vec<_> = (0..90)
            .map(|n| (n as f64, n as f64 + 1.0, ["This goes on", "and stops."][n % 2]))
            .collect();
        let text = text_of(&cues);
        assert_eq!(
            text.split("\n\n").map(|paragraph| paragraph.ends_with('.')).collect::<Vec<_>>(),
            [true; 3]
        );
    }
}
