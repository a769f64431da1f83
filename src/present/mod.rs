//! Every reply, written once. A platform or the terminal only renders it.

mod card;
mod collection;
mod digest;
mod library;
mod linking;
mod transcript;

pub use card::{
    confirm_deletion, deleted, edited, edits, failed, length, overheard, prompt, saved, sharer,
};
pub use collection::{collected, offer, question as collection_question};
pub use digest::{digest, tags};
pub use library::{choice, estimate, schedule, settings, spent, status, tally, usage};
pub use linking::{confirm_link, with_command};
pub use transcript::{Format, file, file_name, for_reading, paragraphs, text_file};

use crate::{
    domain::{
        Answer, Citation, Dependency, Failure, Fault, Inbound, Item, Language, Part, RichText,
        Stage, Step, Style, Suggestion,
    },
    text::{clock, draft, glossary::Glossary, links, markdown, one_line},
};

const TITLE_CHARS: usize = 80;
const EXCERPT_CHARS: usize = 200;
/// An answer in the making stays within one message.
const PREVIEW_BYTES: usize = 1900;

/// `None` while there is nothing to show yet.
pub fn step(step: &Step, language: Language) -> Option<RichText> {
    let mut body = RichText::default();
    if step.stage == Stage::Answering {
        let preview = draft::preview(&step.subject);
        body = markdown::to_rich(&preview[..preview.floor_char_boundary(PREVIEW_BYTES)]);
    } else {
        body.plain(step.describe(language));
    }
    (!body.0.is_empty()).then_some(body)
}

pub fn failure(failure: &Failure, language: Language) -> String {
    format!("⚠️ {}", failure.reason(language))
}

pub fn alert(dependency: &Dependency, fault: &Fault, language: Language) -> String {
    let heading = match dependency {
        Dependency::Site(site) => language.say_with(
            "alert-site",
            [("site", site.as_str().into()), ("count", fault.failures.into())],
        ),
        _ => language.say("alert"),
    };
    format!("⚠️ {heading}\n{}\n\n{}", fault.failure.reason(language), language.say("alert-once"))
}

pub fn refusal(inbound: &Inbound) -> String {
    let key = if inbound.chat.group.is_some() { "refusal-group" } else { "refusal" };
    inbound.language.say_with(key, [("account", inbound.place().to_string().into())])
}

pub fn not_saved(source: &str, failure: &Failure, language: Language) -> String {
    let heading =
        language.say_with("not-saved", [("source", one_line(source, TITLE_CHARS).into())]);
    format!("⚠️ {heading}\n{}", failure.reason(language))
}

/// Without its citations.
pub fn answer_text(answer: &Answer, language: Language) -> RichText {
    if answer.by_model {
        markdown::to_rich(&answer.text)
    } else {
        let mut body = RichText::default();
        body.plain(if answer.citations.is_empty() {
            answer.text.clone()
        } else {
            language.say("closest-passages")
        });
        body
    }
}

pub fn answer(answer: &Answer, language: Language) -> RichText {
    let mut body = answer_text(answer, language);
    let excerpt = |citation: &Citation| {
        // The model chose the sentence, so an address in it would be of its choosing.
        if answer.by_model {
            links::defuse(&links::remove_addresses(&citation.quote))
        } else {
            citation.text.clone()
        }
    };
    add_citations(&mut body, &answer.citations, language, excerpt);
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
    add_citations(&mut body, results, language, |citation| citation.text.clone());
    body
}

/// A passage, for posting in another chat.
pub fn suggestion(citation: &Citation, language: Language) -> Suggestion {
    let mut body = RichText::default();
    add_citation(&mut body, citation, language, &citation.quote);
    Suggestion {
        title: one_line(&citation.title, TITLE_CHARS),
        excerpt: one_line(&citation.quote, EXCERPT_CHARS),
        body,
    }
}

/// An item, for posting in another chat.
pub fn suggested_item(item: &Item) -> Suggestion {
    let (title, excerpt) =
        (one_line(&item.title, TITLE_CHARS), one_line(&item.summary.text, EXCERPT_CHARS));
    let mut body = RichText::default();
    body.link(item.url.as_deref(), Style::Bold, &title).line().plain(&excerpt);
    Suggestion { title, excerpt, body }
}

fn add_citations(
    body: &mut RichText,
    citations: &[Citation],
    language: Language,
    excerpt: impl Fn(&Citation) -> String,
) {
    for (citation, number) in citations.iter().zip(1..) {
        add_citation(
            body.paragraph().plain(format!("[{number}] ")),
            citation,
            language,
            &excerpt(citation),
        );
    }
}

fn add_citation(body: &mut RichText, citation: &Citation, language: Language, excerpt: &str) {
    let page =
        citation.page.map(|page| language.say_with("page", [("page", page.to_string().into())]));
    let time =
        citation.start.map(clock).or(page).map(|place| format!(" · {place}")).unwrap_or_default();
    let label = format!("{}{time}", one_line(&citation.title, TITLE_CHARS));
    body.link(citation.url.as_deref(), Style::Bold, label);
    if citation.part != Part::Text {
        body.plain(format!(" · {}", language.say(&format!("part-{}", citation.part))));
    }
    let excerpt = one_line(excerpt, usize::MAX);
    if !excerpt.is_empty() {
        body.line().push(Style::Quote, excerpt);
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
        body.plain(format!(" · {} · {}", card::length(item, language), item.saved_on));
        body.plain(card::sharer(item).map(|name| format!(" · {name}")).unwrap_or_default());
    }
    body
}

pub fn glossary(glossary: &Glossary, language: Language) -> String {
    let entries: Vec<String> =
        glossary.entries.iter().map(|(heard, meant)| format!("{heard} → {meant}")).collect();
    if entries.is_empty() { language.say("glossary-empty") } else { entries.join("\n") }
}

pub fn correction(heard: &str, meant: Option<&str>, count: usize, language: Language) -> String {
    let key = if meant.is_some() { "corrected" } else { "uncorrected" };
    language.say_with(
        key,
        [
            ("heard", heard.into()),
            ("meant", meant.unwrap_or_default().into()),
            ("count", count.into()),
        ],
    )
}
