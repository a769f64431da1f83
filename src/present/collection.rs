//! Asking about a playlist, and telling how it went.

use super::{TITLE_CHARS, card};
use crate::{
    domain::{Action, Collection, CollectionId, Failure, Item, Language, Reply, RichText, Style},
    text::one_line,
};

const NAMED_FAILURES: usize = 10;

pub fn question(collection: &Collection, language: Language) -> String {
    let key = if collection.has_more { "collection-too-long" } else { "collection-offer" };
    let title = one_line(&collection.title, TITLE_CHARS);
    language.say_with(key, [("title", title.into()), ("count", collection.entries.len().into())])
}

pub fn offer(id: CollectionId, collection: &Collection, language: Language) -> Reply {
    let buttons =
        [("button-save-all", Action::SaveAll(id)), ("button-cancel", Action::SaveNone(id))];
    card::with_buttons(
        question(collection, language),
        buttons.map(|(key, action)| card::button(key, action, language)),
    )
}

pub fn collected(title: &str, outcomes: &[Result<Item, Failure>], language: Language) -> RichText {
    let failures = outcomes
        .iter()
        .map(|outcome| outcome.as_ref().map_or_else(Some, |item| item.failure.as_ref()));
    let failures: Vec<(usize, &Failure)> =
        (1..).zip(failures).filter_map(|(place, failure)| Some((place, failure?))).collect();
    let mut body = RichText::default();
    body.push(Style::Bold, one_line(title, TITLE_CHARS)).line();
    let counts =
        [("saved", (outcomes.len() - failures.len()).into()), ("total", outcomes.len().into())];
    body.plain(language.say_with("collected", counts)).paragraph();
    for (place, failure) in failures.iter().take(NAMED_FAILURES) {
        body.line().plain(format!("⚠️ {place}. {}", failure.reason(language)));
    }
    if outcomes.iter().flatten().any(|item| item.failure.is_some()) {
        body.paragraph().plain(language.say("collected-retry"));
    }
    body
}
