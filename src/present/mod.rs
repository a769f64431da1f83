//! Every reply, written once. A platform or the terminal only renders it.

mod card;
mod transcript;

pub use card::{confirm_deletion, saved, stored};
pub use transcript::{text_file, timed_text};

use crate::{
    domain::{Answer, Citation, Failure, Item, Language, RichText, Style},
    text::{clock, markdown, one_line},
};

const TITLE_CHARS: usize = 80;

pub fn failure(failure: &Failure, language: Language) -> String {
    format!("⚠️ {}", failure.reason(language))
}

pub fn not_saved(source: &str, failure: &Failure, language: Language) -> String {
    let heading =
        language.say_with("not-saved", [("source", one_line(source, TITLE_CHARS).into())]);
    format!("⚠️ {heading}\n{}", failure.reason(language))
}

pub fn answer(answer: &Answer, language: Language) -> RichText {
    let mut body = if answer.by_model {
        markdown::to_rich(&answer.text)
    } else {
        let mut body = RichText::default();
        body.plain(if answer.citations.is_empty() {
            answer.text.clone()
        } else {
            language.say("closest-passages")
        });
        body
    };
    let excerpt = |citation: &Citation| {
        if answer.by_model { citation.quote.clone() } else { citation.text.clone() }
    };
    add_citations(&mut body, &answer.citations, excerpt);
    if let Some(setback) = &answer.setback {
        body.paragraph().plain(failure(setback, language));
    }
    body
}

pub fn search_results(results: &[Citation], language: Language) -> RichText {
    let mut body = RichText::default();
    if results.is_empty() {
        body.plain(language.say("nothing-found"));
    }
    add_citations(&mut body, results, |citation| citation.text.clone());
    body
}

fn add_citations(
    body: &mut RichText,
    citations: &[Citation],
    excerpt: impl Fn(&Citation) -> String,
) {
    for (citation, number) in citations.iter().zip(1..) {
        let time = citation.start.map(|start| format!(" · {}", clock(start))).unwrap_or_default();
        let label = format!("{}{time}", one_line(&citation.title, TITLE_CHARS));
        body.paragraph().plain(format!("[{number}] ")).link(
            citation.url.as_deref(),
            Style::Bold,
            label,
        );
        let excerpt = one_line(&excerpt(citation), usize::MAX);
        if !excerpt.is_empty() {
            body.line().push(Style::Quote, excerpt);
        }
    }
}

pub fn list(items: &[Item], language: Language) -> RichText {
    let mut body = RichText::default();
    if items.is_empty() {
        body.plain(language.say("library-empty"));
    }
    for item in items {
        body.line().plain(format!("{}. ", item.id));
        body.link(item.url.as_deref(), Style::Plain, one_line(&item.title, TITLE_CHARS));
        body.plain(format!(
            " · {} · {}",
            card::length(item, language),
            item.saved_at.format("%Y-%m-%d")
        ));
    }
    body
}
