//! Splits a long reply into messages that are each whole and within a platform's limits.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::domain::{RichText, Style};

#[derive(Clone, Copy)]
pub struct Limits {
    /// UTF-16 units of visible text.
    pub units: usize,
    /// Spans with a style.
    pub styled: usize,
    /// Bytes of the links' addresses, together.
    pub address_bytes: usize,
}

/// Cuts at a paragraph if it can, then at a line, a sentence or a word. No part is blank.
pub fn split(body: &RichText, limits: Limits) -> Vec<RichText> {
    let text = body.text();
    let mut parts = Vec::new();
    let mut from = 0;
    while from < text.len() {
        let rest = &text[from..];
        let fitting =
            &rest[..units_prefix(rest, limits.units).min(markup_prefix(body, from, limits))];
        let length = if fitting.len() == rest.len() { rest.len() } else { best_cut(fitting) };
        if !rest[..length].trim().is_empty() {
            parts.push(slice(body, from..from + rest[..length].trim_end().len(), limits));
        }
        from += length;
    }
    parts
}

fn spans(body: &RichText) -> impl Iterator<Item = (Range<usize>, &crate::domain::Span)> {
    body.0.iter().scan(0, |offset, span| {
        *offset += span.text.len();
        Some((*offset - span.text.len()..*offset, span))
    })
}

fn slice(body: &RichText, wanted: Range<usize>, limits: Limits) -> RichText {
    let mut part = RichText::default();
    for (bytes, span) in
        spans(body).filter(|(bytes, _)| bytes.start < wanted.end && bytes.end > wanted.start)
    {
        let text = &span.text
            [wanted.start.saturating_sub(bytes.start)..wanted.end.min(bytes.end) - bytes.start];
        let is_sendable = address_bytes(&span.style) <= limits.address_bytes;
        part.push(if is_sendable { span.style.clone() } else { Style::Plain }, text);
    }
    part
}

fn address_bytes(style: &Style) -> usize {
    match style {
        Style::Link(address) => address.len(),
        _ => 0,
    }
}

/// The bytes of `text` that fit in `limit` units.
fn units_prefix(text: &str, limit: usize) -> usize {
    let mut units = 0;
    let over = text.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units > limit
    });
    over.map_or(text.len(), |(offset, _)| offset)
}

/// The bytes from `from` on whose styles fit in one message. The first span always does.
fn markup_prefix(body: &RichText, from: usize, limits: Limits) -> usize {
    let (mut styled, mut addresses) = (0, 0);
    let over = spans(body).filter(|(bytes, _)| bytes.end > from).find(|(bytes, span)| {
        styled += usize::from(span.style != Style::Plain);
        addresses += address_bytes(&span.style);
        bytes.start > from && (styled > limits.styled || addresses > limits.address_bytes)
    });
    over.map_or(usize::MAX, |(bytes, _)| bytes.start - from)
}

fn best_cut(fitting: &str) -> usize {
    let after = |mark: &&str| {
        Some(fitting.rfind(mark)? + mark.len()).filter(|cut| *cut > fitting.len() / 2)
    };
    // The last character may be half of an emoji.
    let whole_characters = || {
        fitting.grapheme_indices(true).next_back().map(|(offset, _)| offset).filter(|cut| *cut > 0)
    };
    ["\n\n", "\n", "。", ". ", " "]
        .iter()
        .find_map(after)
        .or_else(whole_characters)
        .unwrap_or(fitting.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::samples;

    #[test]
    fn parts_are_within_limits_and_keep_every_character_in_its_style() {
        let limits = Limits { units: 40, styled: 3, address_bytes: 25 };
        let styles =
            [Style::Plain, Style::Bold, Style::CodeBlock, Style::Link("0123456789".into())];
        let visible = |body: &RichText| -> Vec<(char, Style)> {
            let styled =
                body.0.iter().flat_map(|span| span.text.chars().map(|c| (c, span.style.clone())));
            styled.filter(|(c, _)| !c.is_whitespace()).collect()
        };
        for text in samples(&["word", " ", "\n", "\n\n", "光", "。", "👩‍🎤", "|"], 300, 150)
        {
            let mut body = RichText::default();
            for (piece, style) in text.split('|').zip(styles.iter().cycle()) {
                body.push(style.clone(), piece);
            }
            let parts = split(&body, limits);
            assert_eq!(parts.iter().flat_map(visible).collect::<Vec<_>>(), visible(&body));
            for part in parts {
                let text = part.text();
                assert!(text.encode_utf16().count() <= 40 && !text.trim().is_empty(), "{text:?}");
                assert_eq!(text.matches('👩').count(), text.matches('🎤').count(), "{text:?}");
                assert!(part.0.iter().filter(|span| span.style != Style::Plain).count() <= 3);
            }
        }
    }
}
