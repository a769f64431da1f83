//! Highlights in text, and styled text as HTML.

use maud::{Markup, html};
use regex::Regex;

use crate::{
    domain::{RichText, Style},
    text::analysis,
};

#[derive(Default)]
pub struct Marks(Option<Regex>);

impl Marks {
    /// Each word of a search, in any of its forms.
    pub fn of_words(search: &str) -> Self {
        let pattern = |word: analysis::Word| match word.written.is_ascii() {
            true => format!(
                r"(?-u:\b)(?:{}|{})[a-z]*",
                regex::escape(&word.written),
                regex::escape(&word.term)
            ),
            false => regex::escape(&word.written),
        };
        Self::any(analysis::words(search).into_iter().map(pattern).collect::<Vec<_>>().join("|"))
    }

    pub fn of_phrase(phrase: &str) -> Self {
        Self::any(phrase.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s+"))
    }

    fn any(pattern: String) -> Self {
        Self(Regex::new(&format!("(?i){pattern}")).ok().filter(|_| !pattern.is_empty()))
    }

    pub fn count(&self, text: &str) -> usize {
        self.0.iter().flat_map(|marks| marks.find_iter(text)).count()
    }

    /// From a little before the first match.
    pub fn excerpt(&self, text: &str) -> Markup {
        let first =
            self.0.as_ref().and_then(|marks| marks.find(text)).map_or(0, |found| found.start());
        let from = text.floor_char_boundary(first.saturating_sub(50));
        let from = if from == 0 {
            0
        } else {
            text[from..first].find(' ').map_or(from, |space| from + space + 1)
        };
        html! { @if from > 0 { "…" } (self.apply(&text[from..])) }
    }

    pub fn apply(&self, text: &str) -> Markup {
        let mut copied = 0;
        html! {
            @for found in self.0.iter().flat_map(|marks| marks.find_iter(text)) {
                (text[std::mem::replace(&mut copied, found.end())..found.start()]) mark { (found.as_str()) }
            }
            (text[copied..])
        }
    }
}

/// `plain` renders the spans that have no style.
pub fn rich(text: &RichText, plain: impl Fn(&str) -> Markup) -> Markup {
    html! {
        @for span in &text.0 {
            @match span.style {
                Style::Bold => strong { (plain(&span.text)) },
                Style::Italic => em { (plain(&span.text)) },
                Style::Code | Style::CodeBlock => code { (span.text) },
                _ => (plain(&span.text)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::samples;

    #[test]
    fn marking_changes_no_text_and_makes_no_other_markup() {
        for text in
            samples(&["<b>", "&amp;", "light", "Lighting", "布光", "(", "\\", " ", "\""], 300, 9)
        {
            for marks in [Marks::of_words("lights 布光 <b>"), Marks::of_phrase(&text)] {
                let marked = marks.apply(&format!("x {text}")).into_string();
                assert!(!marked.replace("<mark>", "").replace("</mark>", "").contains('<'));
                assert_eq!(
                    *dom_query::Document::fragment(marked.as_str()).root().text(),
                    format!("x {text}")
                );
            }
        }
        assert_eq!(
            Marks::of_words("lights").apply("Lighting, delight").into_string(),
            "<mark>Lighting</mark>, delight"
        );
    }
}
