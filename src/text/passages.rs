//! Cuts a document into sentences, each with its time, and packs them into passages.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::{analysis, chinese};
use crate::domain::{Document, Item, Part, Passage, Point, Segment, Sentence};

/// Short passages rank better. A model is given their neighbours too.
const PASSAGE_BYTES: usize = 360;
const SENTENCE_BYTES: usize = 600;

/// In a segment longer than this, its start is too far from a sentence in the middle.
const LONG_SEGMENT_SECONDS: f64 = 12.0;

/// Everything of an item that is searched. Unless it failed, there is at least one passage.
pub fn cut(item: &Item, document: &Document) -> Vec<Passage> {
    if item.failure.is_some() {
        return Vec::new();
    }
    let heading =
        analysis::terms(&format!("{} {}", item.title, item.author.as_deref().unwrap_or_default()));
    let pack = |part, text: &str, sentences: &[Sentence]| pack(part, text, sentences, &heading);
    let mut passages = Vec::new();
    // An extract has no words that the text lacks.
    if item.summarised_by_model {
        let summary = overview(item);
        passages.extend(pack(Part::Summary, &summary.text, &summary.sentences));
    }
    passages.extend(pack(Part::Text, &document.text, &sentences(document)));
    let description =
        item.details.description.iter().map(|text| Point { text: text.clone(), start: None });
    let (text, sentences) = lines(description.chain(item.details.chapters.clone()));
    passages.extend(pack(Part::Description, &text, &sentences));
    for note in &item.notes {
        let (text, sentences) = lines([note.clone()]);
        let before = passages.iter().filter(|passage| passage.part == Part::Note).count() as i32;
        let placed = |passage: Passage| Passage { position: before + passage.position, ..passage };
        passages.extend(pack(Part::Note, &text, &sentences).into_iter().map(placed));
    }
    if passages.is_empty() {
        passages.push(passage(Part::Text, 0, "", &[], &heading));
    }
    let tags =
        item.summary.tags.iter().filter(|_| item.summarised_by_model || item.tagged_by_person);
    let labels = tags.chain(&item.summary.category).flat_map(|label| analysis::terms(label));
    passages[0].terms.splice(0..0, labels);
    passages
}

/// An item's summary and key points, as one passage.
pub fn overview(item: &Item) -> Passage {
    let summary = Point { text: item.summary.text.clone(), start: None };
    let (text, sentences) = lines([summary].into_iter().chain(item.summary.key_points.clone()));
    passage(Part::Summary, 0, &text, &sentences, &[])
}

/// Adds to `passage` the one that follows it.
pub fn extend(passage: &mut Passage, next: &Passage) {
    chinese::append(&mut passage.text, &next.text);
    let offset = passage.text.len() - next.text.len();
    passage.sentences.extend(next.sentences.iter().map(|sentence| Sentence {
        bytes: sentence.bytes.start + offset..sentence.bytes.end + offset,
        ..*sentence
    }));
    passage.terms.extend(next.terms.iter().skip_while(|term| *term != Passage::BREAK).cloned());
}

fn lines(points: impl IntoIterator<Item = Point>) -> (String, Vec<Sentence>) {
    let (mut text, mut sentences) = (String::new(), Vec::new());
    for point in points {
        let offset = text.len();
        sentences.extend(sentence_ranges(&point.text).into_iter().map(|bytes| Sentence {
            bytes: bytes.start + offset..bytes.end + offset,
            start: point.start,
            page: None,
        }));
        text.extend([&point.text, "\n"]);
    }
    (text, sentences)
}

fn pack(part: Part, text: &str, mut rest: &[Sentence], heading: &[String]) -> Vec<Passage> {
    let mut passages = Vec::new();
    while let Some(first) = rest.first() {
        let fitting =
            rest.partition_point(|next| next.bytes.end - first.bytes.start <= PASSAGE_BYTES);
        let (taken, later) = rest.split_at(fitting.max(1));
        passages.push(passage(part, passages.len() as i32, text, taken, heading));
        rest = later;
    }
    passages
}

fn passage(
    part: Part,
    position: i32,
    text: &str,
    sentences: &[Sentence],
    heading: &[String],
) -> Passage {
    let from = sentences.first().map_or(0, |first| first.bytes.start);
    let to = sentences.last().map_or(0, |last| last.bytes.end);
    let rebased = |sentence: &Sentence| Sentence {
        bytes: sentence.bytes.start - from..sentence.bytes.end - from,
        ..*sentence
    };
    let mut terms = heading.to_vec();
    for sentence in sentences {
        terms.push(Passage::BREAK.into());
        terms.extend(analysis::terms(&text[sentence.bytes.clone()]));
    }
    let (text, sentences) = (text[from..to].to_owned(), sentences.iter().map(rebased).collect());
    Passage { part, position, text, sentences, terms }
}

pub fn sentences(document: &Document) -> Vec<Sentence> {
    let places = places(document);
    let time_at = |offset: usize| {
        let (bytes, segment) =
            places.get(places.partition_point(|(bytes, _)| bytes.end <= offset))?;
        let length = segment.end - segment.start;
        let share = offset.saturating_sub(bytes.start) as f64 / bytes.len() as f64;
        Some(
            segment.start
                + if length > LONG_SEGMENT_SECONDS { (share * length).floor() } else { 0.0 },
        )
    };
    let page_at = |offset| {
        Some(document.pages.partition_point(|start| *start <= offset)).filter(|page| *page > 0)
    };
    sentence_ranges(&document.text)
        .into_iter()
        .map(|bytes| Sentence { start: time_at(bytes.start), page: page_at(bytes.start), bytes })
        .collect()
}

/// Where each segment lies in the document's text.
pub(super) fn places(document: &Document) -> Vec<(Range<usize>, &Segment)> {
    let mut cursor = 0;
    let mut places = Vec::new();
    for segment in &document.segments {
        if let Some(skipped) = document.text[cursor..].find(&segment.text) {
            let from = cursor + skipped;
            cursor = from + segment.text.len();
            places.push((from..cursor, segment));
        }
    }
    places
}

fn sentence_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (offset, sentence) in text.split_sentence_bound_indices() {
        let from = offset + sentence.len() - sentence.trim_start().len();
        let to = offset + sentence.trim_end().len();
        match ranges.last_mut() {
            _ if from >= to => {}
            Some(last) if runs_on(&text[last.clone()], &text[last.end..from], &text[from..to]) => {
                last.end = to
            }
            _ => ranges.push(from..to),
        }
    }
    ranges.into_iter().flat_map(|range| cut_to_fit(text, range)).collect()
}

/// Whether a break that Unicode's rules find is only a wrapped line, a title or an initial.
fn runs_on(before: &str, gap: &str, after: &str) -> bool {
    let last_word = before.rsplit(' ').next().unwrap_or(before);
    let is_initial =
        last_word.len() == 2 && last_word.starts_with(|c: char| c.is_ascii_uppercase());
    match gap {
        "\n" => after.starts_with(char::is_lowercase),
        " " => {
            is_initial || ["Mr.", "Mrs.", "Ms.", "Dr.", "St.", "Prof.", "vs."].contains(&last_word)
        }
        _ => false,
    }
}

/// Cuts a sentence that is too long to quote, at a comma or a space where there is one.
fn cut_to_fit(text: &str, mut range: Range<usize>) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    while range.len() > SENTENCE_BYTES {
        let window = &text[range.start..text.floor_char_boundary(range.start + SENTENCE_BYTES)];
        let after = |marks: &[&str]| {
            let ends = marks.iter().filter_map(|mark| Some(window.rfind(mark)? + mark.len()));
            ends.max().filter(|end| *end > SENTENCE_BYTES / 2)
        };
        let cut = after(&[", ", "; ", "，", "；", "、"])
            .or_else(|| after(&[" "]))
            .unwrap_or(window.len());
        pieces.push(range.start..range.start + window[..cut].trim_end().len());
        range.start = range.end - text[range.start + cut..range.end].trim_start().len();
    }
    pieces.push(range);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{samples, transcript};

    #[test]
    fn passages_are_bounded_and_lose_nothing() {
        let long = "x".repeat(700);
        let pieces =
            ["Light. ", "Dr. Who ", "布光", "。", "，", "\n", "\n\n", " ", "🎬", "e\u{301}", &long];
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        for text in samples(&pieces, 60, 80) {
            let passages =
                cut(&Item::default(), &Document { text: text.clone(), ..Document::default() });
            assert!(passages.iter().all(|passage| passage.text.len() <= SENTENCE_BYTES));
            let joined: String = passages.iter().map(|passage| squeezed(&passage.text)).collect();
            assert_eq!(joined, squeezed(&text));

            let mut whole = passages[0].clone();
            passages[1..].iter().for_each(|next| extend(&mut whole, next));
            assert!(whole.sentence_texts().eq(passages.iter().flat_map(Passage::sentence_texts)));
            assert_eq!(whole.sentence_terms().count(), whole.sentences.len());
        }
    }

    #[test]
    fn a_sentence_has_the_time_of_its_first_word() {
        let segment = |start, end, text: &str| Segment { start, end, text: text.into() };
        let (text, segments) = transcript::compose(vec![
            segment(0.0, 3.0, "Ask Dr. Lee. Then set"),
            segment(3.0, 5.0, "the key light."),
            segment(9.0, 11.0, "Ask Dr. Lee."),
        ]);
        let starts = sentences(&Document { text, segments, ..Document::default() })
            .into_iter()
            .map(|s| s.start);
        assert_eq!(starts.collect::<Vec<_>>(), [Some(0.0), Some(0.0), Some(9.0)]);
    }
}
