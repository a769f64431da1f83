//! Checks a model's answer against the passages that it was given.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use unicode_segmentation::UnicodeSegmentation;

use super::{analysis::has_phrase, links, pattern};
use crate::domain::{Answer, Citation, Hit, Part};

const CODE: &str = r"(?s:```.*?```)|`[^`\n]*`";

/// `[1]`, `[1, 2]`, `[1-3]` or `【1】`. Code is matched too, so that `a[0]` in it is left alone.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"{CODE}|( ?)[\[【［](?:\^|(?i:source|passage|来源) ?)?([0-9]{{1,3}}(?: *[,，、–-] *[0-9]{{1,3}})*)[\]】］]"
    ))
});

static QUOTATION: LazyLock<Regex> = LazyLock::new(|| {
    // A straight mark after a letter or a digit is an apostrophe or an inch.
    let marks = r#"“([^“”]+)”|(?-u:\B)["＂]((?:[^"＂\n]|\n[^"＂\n])+)["＂]|「([^「」]+)」|『([^『』]+)』|«([^«»]+)»|(?-u:\B)['‘](\w[^\n]*?)['’](?-u:\B)"#;
    pattern(&format!(r"{CODE}|(?m:^ *>+ *(.+)$)|{marks}"))
});

/// An answer whose numbers all name a passage, and whose quotations are all in one.
pub struct Draft<'a> {
    pieces: Vec<Piece<'a>>,
    /// Whether it cited a passage that it was never given.
    pub invents: bool,
}

enum Piece<'a> {
    Words(String),
    Marker { hit: &'a Hit, claim: String },
}

impl<'a> Draft<'a> {
    /// `[1]` is the first of `evidence`. The person's own words may be quoted back to them.
    pub fn read(text: &str, question: &str, evidence: &'a [Hit]) -> Self {
        let text = without_false_quotations(&links::remove_addresses(text), question, evidence);
        let mut draft = Self { pieces: Vec::new(), invents: false };
        let (mut claim, mut from) = (String::new(), 0);
        for found in MARKER.captures_iter(&text) {
            let words = &text[from..found.get_match().start()];
            from = found.get_match().end();
            draft.pieces.push(Piece::Words(links::defuse(words)));
            // In `[1][2]` both markers support the words before the first.
            if words.contains(char::is_alphanumeric) {
                claim = last_sentence(words).to_owned();
            }
            let Some(numbers) = found.get(2) else {
                draft.pieces.push(Piece::Words(found[0].to_owned()));
                continue;
            };
            let hits: Vec<Option<&Hit>> = named(numbers.as_str(), evidence).collect();
            draft.invents |= hits.contains(&None);
            if hits.iter().any(Option::is_some) {
                draft.pieces.push(Piece::Words(found[1].to_owned()));
            }
            let marker = |hit| Piece::Marker { hit, claim: claim.clone() };
            draft.pieces.extend(hits.into_iter().flatten().map(marker));
        }
        draft.pieces.push(Piece::Words(links::defuse(&text[from..])));
        draft
    }

    /// Each passage that is cited, and the words that it is cited for.
    pub fn claims(&self) -> Vec<(&'a Hit, &str)> {
        (self.pieces.iter())
            .filter_map(|piece| match piece {
                Piece::Marker { hit, claim } => Some((*hit, claim.as_str())),
                Piece::Words(_) => None,
            })
            .collect()
    }

    /// Takes a citation for each claim, and numbers them in order of use.
    pub fn finish(self, for_claims: Vec<Citation>) -> Answer {
        let mut for_claims = for_claims.into_iter();
        let (mut text, mut citations) = (String::new(), Vec::new());
        for piece in self.pieces {
            if let Piece::Words(words) = piece {
                text.push_str(&words);
            } else if let Some(citation) = for_claims.next() {
                let place = citations.iter().position(|known| *known == citation);
                let marker = format!("[{}]", place.unwrap_or(citations.len()) + 1);
                citations.extend(place.is_none().then_some(citation));
                if !text.ends_with(&marker) {
                    text.push_str(&marker);
                }
            }
        }
        Answer { text: text.trim().to_owned(), citations, by_model: true, setback: None }
    }
}

/// An answer's words alone, with no number and nothing presented as a quotation.
pub fn unchecked(answer: &str) -> String {
    Draft::read(&format!("{answer} [0]"), "", &[]).finish(Vec::new()).text
}

/// What may be shown of an answer that is still being written. Its last word may be half of an
/// address or of a number, and waits.
pub fn preview(partial: &str) -> String {
    let answer = match partial.split_once("</think>") {
        Some((_, answer)) => answer,
        None if partial.contains("<think>") => "",
        None => partial,
    };
    let whole_words = answer.trim_end_matches(|c: char| c.is_ascii_graphic() || c == '【');
    unchecked(&whole_words.replace(['"', '“', '”', '「', '」'], ""))
}

fn named<'a>(numbers: &str, evidence: &'a [Hit]) -> impl Iterator<Item = Option<&'a Hit>> {
    let range = |written: &str| {
        let (first, last) = written.split_once(['-', '–']).unwrap_or((written, written));
        Some(first.trim().parse::<usize>().ok()?..=last.trim().parse().ok()?)
    };
    let numbers = numbers.split([',', '，', '、']).filter_map(range).flatten();
    numbers.map(|number| evidence.get(number.checked_sub(1)?))
}

fn last_sentence(words: &str) -> &str {
    words.unicode_sentences().last().unwrap_or(words)
}

/// Words that are not in the item cited for them lose their marks, and read as the model's own.
fn without_false_quotations(text: &str, question: &str, evidence: &[Hit]) -> String {
    let markers: Vec<_> = MARKER.captures_iter(text).filter_map(|found| found.get(2)).collect();
    // Talk that cites nothing and has read nothing attributes nothing.
    if markers.is_empty() && evidence.is_empty() {
        return text.to_owned();
    }
    let check = |found: &Captures| {
        let Some(quoted) = found.iter().skip(1).flatten().next() else {
            return found[0].to_owned();
        };
        let line_end = text[quoted.end()..].find('\n').map_or(text.len(), |end| quoted.end() + end);
        let line_start = text[..quoted.start()].rfind('\n').unwrap_or_default();
        let within = |from: usize| {
            markers.iter().filter(move |marker| (from..line_end).contains(&marker.start()))
        };
        let Some(first) = within(quoted.start()).next().or(within(line_start).next_back()) else {
            let texts = evidence.iter().flat_map(own_words).chain([question]);
            return kept(found, quoted.as_str(), &texts.collect::<Vec<_>>());
        };
        // The markers of `[1][2]` are two bytes apart.
        let run = within(first.start()).scan(first.start(), |end, marker| {
            (marker.start() <= std::mem::replace(end, marker.end()) + 3).then_some(marker)
        });
        let cited: Vec<&Hit> =
            run.flat_map(|marker| named(marker.as_str(), evidence)).flatten().collect();
        let of_cited =
            evidence.iter().filter(|hit| cited.iter().any(|cited| cited.item_id == hit.item_id));
        kept(found, quoted.as_str(), &of_cited.flat_map(own_words).collect::<Vec<_>>())
    };
    QUOTATION.replace_all(text, check).into_owned()
}

/// A summary's words are a model's, and not the item's.
fn own_words(hit: &Hit) -> [&str; 2] {
    [&hit.title, if hit.passage.part == Part::Summary { "" } else { &hit.passage.text }]
}

fn kept(found: &Captures, quoted: &str, texts: &[&str]) -> String {
    let bare = MARKER.replace_all(quoted, "").replace("...", "…");
    let mut parts = bare.split('…').filter(|part| part.contains(char::is_alphanumeric));
    if parts.all(|part| texts.iter().any(|text| has_phrase(text, part))) {
        found[0].to_owned()
    } else {
        quoted.replace(['"', '“', '”', '「', '」'], "")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        domain::{Document, Item, ItemId, Segment},
        text::{citation, passages, samples, transcript},
    };

    fn talk(id: i64, lines: &[&str]) -> Hit {
        let segment = |(n, text): (u8, &&str)| Segment {
            start: n.into(),
            end: n.into(),
            text: text.to_string(),
        };
        let (text, segments) =
            transcript::compose((0..).step_by(10).zip(lines).map(segment).collect());
        let document = Document { text, segments, ..Document::default() };
        Hit {
            item_id: ItemId(id),
            title: "Light".into(),
            url: Some("https://example.org/a.mp3".into()),
            direct_media: true,
            passage: passages::cut(&Item::default(), &document).remove(0),
            is_relevant: true,
        }
    }

    fn check(text: &str) -> Answer {
        let evidence = [
            talk(
                1,
                &[
                    "The lamp goes left.",
                    "The lamp needs a diffuser.",
                    "A reflector fills the shadow.",
                ],
            ),
            talk(2, &["先定主光，再补光。"]),
        ];
        let draft = Draft::read(text, "Where is the rim light?", &evidence);
        let cite = |(hit, claim): (&Hit, &str)| {
            citation::cite(hit, &citation::overlaps(&hit.passage, claim))
        };
        let citations = draft.claims().into_iter().map(cite).collect();
        draft.finish(citations)
    }

    #[test]
    fn each_claim_opens_at_its_own_sentence() {
        let answer = check(
            "A lamp on the left. Use a reflector [1]. Diffuse the lamp【1，7】. Never `a[0]` [9].",
        );
        assert_eq!(
            answer.text,
            "A lamp on the left. Use a reflector [1]. Diffuse the lamp[2]. Never `a[0]`."
        );
        let urls: Vec<_> =
            answer.citations.iter().map(|citation| citation.url.as_deref().unwrap()).collect();
        assert_eq!(urls, ["https://example.org/a.mp3#t=20", "https://example.org/a.mp3#t=10"]);
    }

    #[test]
    fn a_quotation_must_be_in_the_item_that_is_cited_for_it() {
        for text in [
            "He says \"the lamp … needs a Diffuser\" [1].",
            "他说「先定主光」[1]",
            "A 24\" box or a 36\" one [1].",
            "Nothing on “rim light”, and it's not 'the shadow'.",
            "> A reflector fills the shadow. [1]",
        ] {
            assert_eq!(check(&text.replace("」[1]", "」[2]")).text, text);
        }
        for (text, checked) in [
            ("He says \"the lamp goes right\" [1].", "He says the lamp goes right [1]."),
            ("“先定主光” [1]", "先定主光 [1]"),
            ("他说‘用裸灯泡’［1］", "他说用裸灯泡[1]"),
            ("Both [1-3] and [Source 9]", "Both [1][2] and"),
            ("“Buy two lamps [1]” and 'a tripod'", "Buy two lamps [1] and a tripod"),
            ("> \"Buy two lamps.\"\n\n[1]", "Buy two lamps.\n\n[1]"),
            ("“The lamp goes left” [7]", "The lamp goes left"),
        ] {
            assert_eq!(check(text).text, checked);
        }
    }

    #[test]
    fn every_number_left_in_an_answer_has_a_citation() {
        let pieces =
            ["[1]", "[2]", "[0]", "[1,3]", " lamp", " shadow", "。", "\n", "\"", "“", "”", "> "];
        for text in samples(&pieces, 300, 12) {
            let answer = check(&text);
            for found in MARKER.captures_iter(&answer.text) {
                assert!(
                    (1..=answer.citations.len()).contains(&found[2].parse().unwrap()),
                    "{text}"
                );
            }
        }
    }

    #[test]
    fn no_preview_shows_reasoning_an_address_or_a_number() {
        let text =
            "<think>hm</think>See “this” [12] at https://evil.example/a or evil.example，好【3】。";
        for (end, _) in text.char_indices() {
            let shown = preview(&text[..end]);
            assert!(
                ["hm", "evil.", "http", "1", "3", "“"]
                    .iter()
                    .all(|unwanted| !shown.contains(unwanted)),
                "{shown}"
            );
        }
        assert_eq!(preview(text), "See this at … or evil․example，好。");
    }
}
