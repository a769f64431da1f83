//! Builds citations from stored passages. A model only ever supplies their numbers.

use std::{collections::HashSet, sync::LazyLock};

use regex::{Captures, Regex};

use super::{analysis::term_set, links, sites};
use crate::domain::{Answer, Citation, Hit, Language};

/// `[1]`, `[1, 2]` or `【1】`. Code is matched too, so that `a[0]` in it is left alone.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)```.*?```|`[^`\n]*`|( ?)[\[【]\^?([0-9]{1,3}(?: *[,，、] *[0-9]{1,3})*)[\]】]")
        .expect("a valid pattern")
});

/// Cites the sentence of `hit` that has most in common with `matter`.
pub fn cite(hit: &Hit, matter: &str) -> Citation {
    let wanted = term_set(matter);
    let passage = &hit.passage;
    let sentences: Vec<HashSet<String>> = passage
        .sentences
        .iter()
        .map(|sentence| term_set(&passage.text[sentence.bytes.clone()]))
        .collect();
    // A word that every sentence has says nothing about which one is meant.
    let weight =
        |term: &String| 1.0 / sentences.iter().filter(|terms| terms.contains(term)).count() as f64;
    let score = |terms: &HashSet<String>| terms.intersection(&wanted).map(weight).sum::<f64>();
    let best = (passage.sentences.iter().zip(sentences.iter().map(score)))
        .reduce(|best, next| if next.1 > best.1 + 1e-9 { next } else { best })
        .map(|(sentence, _)| sentence);

    let start = best.and_then(|sentence| sentence.start);
    let timed = hit
        .url
        .as_deref()
        .zip(start)
        .and_then(|(url, start)| sites::at_second(url, hit.direct_media, start));
    Citation {
        item_id: hit.item_id,
        title: hit.title.clone(),
        url: timed.or_else(|| hit.url.clone()),
        start,
        text: passage.text.clone(),
        quote: best
            .map(|sentence| passage.text[sentence.bytes.clone()].to_owned())
            .unwrap_or_default(),
    }
}

/// Checks a model's answer against the passages that it was given, where `[1]` is the first.
/// Numbers that name no passage are dropped, and the rest are renumbered in order of use.
pub fn check(draft: &str, question: &str, evidence: &[Hit]) -> Answer {
    let draft = links::remove_addresses(draft);
    let mut citations: Vec<Citation> = Vec::new();
    let mut claim = "";
    let mut claim_from = 0;
    let text = MARKER.replace_all(&draft, |found: &Captures| {
        let (whole, Some(numbers)) = (found.get_match(), found.get(2)) else {
            return found[0].to_owned();
        };
        // In `[1][2]` both markers support the words before the first.
        if whole.start() > claim_from {
            claim = &draft[claim_from..whole.start()];
        }
        claim_from = whole.end();
        let mut markers = String::new();
        for number in numbers.as_str().split(|c: char| !c.is_ascii_digit()) {
            let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
            let Some(hit) = index.and_then(|index| evidence.get(index)) else { continue };
            let supports_claim =
                term_set(claim).iter().any(|term| hit.passage.terms.contains(term));
            let citation = cite(hit, if supports_claim { claim } else { question });
            let place =
                citations.iter().position(|known| *known == citation).unwrap_or_else(|| {
                    citations.push(citation);
                    citations.len() - 1
                });
            markers.push_str(&format!("[{}]", place + 1));
        }
        if markers.is_empty() { markers } else { format!("{}{markers}", &found[1]) }
    });
    Answer { text: text.trim().to_owned(), citations, by_model: true, setback: None }
}

/// The answer when there is no model to write one: the passages themselves.
pub fn quote_all(question: &str, evidence: &[Hit], language: Language) -> Answer {
    let citations: Vec<Citation> = evidence.iter().map(|hit| cite(hit, question)).collect();
    let passages: Vec<String> =
        citations.iter().zip(1..).map(|(citation, n)| format!("{} [{n}]", citation.text)).collect();
    let text =
        if passages.is_empty() { language.say("nothing-found") } else { passages.join("\n\n") };
    Answer { text, citations, by_model: false, setback: None }
}

/// An answer's words alone. Its numbers would mean other passages in a later turn.
pub fn without_markers(answer: &str) -> String {
    check(answer, "", &[]).text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        domain::{Document, ItemId, Segment},
        text::{passages::passages, samples, transcript},
    };

    fn talk() -> Hit {
        let lines =
            ["The lamp goes left.", "The lamp needs a diffuser.", "A reflector fills the shadow."];
        let segments = (0..).zip(lines).map(|(n, text)| Segment {
            start: f64::from(n) * 10.0,
            end: f64::from(n) * 10.0 + 5.0,
            text: text.into(),
        });
        let (text, segments) = transcript::compose(segments.collect());
        let passage = passages(&Document { text, segments, ..Document::default() }).remove(0);
        let url = Some("https://example.org/a.mp3".into());
        Hit { id: 1, item_id: ItemId(1), title: "Light".into(), url, direct_media: true, passage }
    }

    #[test]
    fn each_claim_opens_at_its_own_sentence() {
        let answer = check(
            "Use a reflector [1]. Diffuse the lamp【1，7】. Never `a[0]` [9].",
            "",
            &[talk()],
        );
        assert_eq!(answer.text, "Use a reflector [1]. Diffuse the lamp[2]. Never `a[0]`.");
        let urls: Vec<_> =
            answer.citations.iter().map(|citation| citation.url.as_deref().unwrap()).collect();
        assert_eq!(urls, ["https://example.org/a.mp3#t=20", "https://example.org/a.mp3#t=10"]);
    }

    #[test]
    fn every_number_left_in_an_answer_has_a_citation() {
        let evidence = [talk()];
        for draft in
            samples(&["[1]", "[2]", "[0]", "[1,3]", " lamp", " shadow", "。", "\n"], 200, 12)
        {
            let answer = check(&draft, "", &evidence);
            for found in MARKER.captures_iter(&answer.text) {
                assert!(
                    (1..=answer.citations.len()).contains(&found[2].parse().unwrap()),
                    "{draft}"
                );
            }
        }
    }
}
