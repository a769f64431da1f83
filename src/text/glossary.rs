//! Corrects misheard names in transcripts. Articles have none, and are left as written.

use std::borrow::Cow;

use anyhow::Result;
use regex::{Captures, Regex};

use super::passages;
use crate::domain::{Document, Item, Segment};

pub struct Glossary {
    /// What was heard, and what was meant.
    pub entries: Vec<(String, String)>,
    names: Option<Regex>,
}

impl Glossary {
    pub fn new(entries: Vec<(String, String)>) -> Result<Self> {
        // The right names are matched too, so that "Lee" is not corrected inside "Dr Lee".
        let mut names: Vec<&String> =
            entries.iter().flat_map(|(heard, meant)| [heard, meant]).collect();
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let edge = |c: Option<char>| {
            if c.is_some_and(|c| c.is_ascii_alphanumeric()) { r"(?-u:\b)" } else { "" }
        };
        let whole = |name: &String| {
            [edge(name.chars().next()), &regex::escape(name), edge(name.chars().next_back())]
                .concat()
        };
        let names: Vec<String> = names.into_iter().map(whole).collect();
        let names = (!names.is_empty()).then(|| Regex::new(&format!("(?i){}", names.join("|"))));
        Ok(Self { names: names.transpose()?, entries })
    }

    fn correct<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let Some(names) = &self.names else { return text.into() };
        names.replace_all(text, |found: &Captures| {
            let entry = self
                .entries
                .iter()
                .find(|(heard, _)| heard.to_lowercase() == found[0].to_lowercase());
            entry.map_or(&found[0], |(_, meant)| meant).to_owned()
        })
    }

    pub fn correct_item(&self, mut item: Item) -> Item {
        if item.duration.is_some() {
            let summary = &mut item.summary;
            let points = summary.key_points.iter_mut().map(|point| &mut point.text);
            for text in points.chain([&mut summary.text]).chain(&mut summary.tags) {
                *text = self.correct(text).into_owned();
            }
        }
        item
    }

    pub fn correct_document(&self, document: Document) -> Document {
        let Some(names) = self.names.as_ref().filter(|_| !document.segments.is_empty()) else {
            return document;
        };
        let found: Vec<_> = names.find_iter(&document.text).map(|name| name.range()).collect();
        let (mut text, mut segments, mut done) = (String::new(), Vec::new(), 0);
        for (bytes, segment) in passages::places(&document) {
            // A name that runs on into the next segment goes with the one in which it starts.
            let running = found.get(found.partition_point(|name| name.end <= bytes.end));
            let end =
                running.filter(|name| name.start < bytes.end).map_or(bytes.end, |name| name.end);
            let corrected = self.correct(&document.text[done..end.max(done)]);
            if !corrected.trim().is_empty() {
                segments.push(Segment { text: corrected.trim().to_owned(), ..*segment });
            }
            text.push_str(&corrected);
            done = end.max(done);
        }
        text.push_str(&self.correct(&document.text[done..]));
        Document { text, segments, ..document }
    }
}

/// Reads `heard = meant`, as people write it. With nothing after the sign, nothing is meant.
pub fn entry(written: &str) -> Option<(String, Option<String>)> {
    let (heard, meant) =
        ["=>", "->", "→", "=", "＝"].iter().find_map(|sign| written.split_once(sign))?;
    let clean = |name: &str| Some(super::one_line(name, 80)).filter(|name| !name.is_empty());
    Some((clean(heard)?, clean(meant)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{samples, transcript};

    fn glossary() -> Glossary {
        let entries = [("go docks", "Godox"), ("Lee", "Dr Lee"), ("五夜", "物业"), ("c++", "$1")];
        Glossary::new(entries.map(|(heard, meant)| (heard.into(), meant.into())).into()).unwrap()
    }

    #[test]
    fn only_whole_names_are_corrected_and_only_once() {
        let corrected = glossary().correct("Go Docks, Lee, Dr Lee, Leeds, 找五夜Lee, c++");
        assert_eq!(corrected, "Godox, Dr Lee, Dr Lee, Leeds, 找物业Dr Lee, $1");
    }

    #[test]
    fn segments_stay_the_pieces_of_the_text() {
        for cues in samples(&["go ", "docks ", "Lee ", "五", "夜", "|", ". "], 200, 20) {
            let segment = |(text, n): (&str, u8)| Segment {
                start: n.into(),
                end: n.into(),
                text: text.into(),
            };
            let (text, segments) =
                transcript::compose(cues.split('|').zip(0..).map(segment).collect());
            let corrected = glossary().correct_document(Document {
                text: text.clone(),
                segments,
                ..Document::default()
            });
            assert_eq!(corrected.text, glossary().correct(&text));
            assert_eq!(passages::places(&corrected).len(), corrected.segments.len(), "{cues}");
        }
    }
}
