//! The card that stands for a saved item.

use super::{EXCERPT_CHARS, TITLE_CHARS};
use crate::{
    domain::{
        Action, Button, Cards, Failure, Field, Item, ItemId, Language, Origin, Point, Related,
        Reply, RichText, Saved, Style, UNDO_DAYS,
    },
    text::{clock, links, one_line, sites},
};

const NOTE_CHARS: usize = 300;
const NAME_CHARS: usize = 40;
const NOTES: usize = 5;
const RELATED_CHARS: usize = 50;

pub fn saved(saved: &Saved, language: Language) -> Reply {
    if let Some(failure) = &saved.item.failure {
        return failed(&saved.item, failure, failure.cause.is_retryable(), language);
    }
    let mut body = RichText::default();
    note_repeat(&mut body, saved, language);
    describe(&mut body, saved, language);
    if let Some(setback) = &saved.setback {
        body.paragraph().plain(format!(
            "⚠️ {}",
            language.say_with("saved-with-setback", [("reason", setback.reason(language).into())])
        ));
    }
    Reply::Text { body, buttons: usual_buttons(&saved.item, language) }
}

/// What a group is told of a link that nobody asked to have saved.
pub fn overheard(saved: &Saved, cards: Cards, language: Language) -> Reply {
    let item = &saved.item;
    if item.failure.is_some() {
        return self::saved(saved, language);
    }
    if cards == Cards::Reaction {
        return Reply::Nod;
    }
    let mut body = RichText::default();
    note_repeat(&mut body, saved, language);
    body.link(item.url.as_deref(), Style::Bold, one_line(&item.title, TITLE_CHARS)).line();
    if !saved.duplicate {
        body.plain(one_line(&item.summary.text, EXCERPT_CHARS)).line();
        let footer: Vec<String> =
            shared_by(item, language).into_iter().chain([length(item, language)]).collect();
        body.push(Style::Italic, footer.join(" · "));
    }
    let buttons = [
        ("button-more", Action::ShowCard(item.id)),
        ("button-delete", Action::AskToDelete(item.id)),
    ];
    Reply::Text { body, buttons: buttons.map(|(key, action)| button(key, action, language)).into() }
}

fn note_repeat(body: &mut RichText, Saved { item, duplicate, .. }: &Saved, language: Language) {
    if *duplicate {
        let date = ("date", item.saved_on.to_string().into());
        let text = match sharer(item) {
            Some(name) => language.say_with("already-shared", [date, ("name", name.into())]),
            None => language.say_with("already-saved", [date]),
        };
        body.push(Style::Italic, text).line();
    }
}

/// Who saved an item, if that was in a group.
pub fn sharer(item: &Item) -> Option<String> {
    item.saved_by.as_deref().filter(|_| item.is_shared).map(without_handle)
}

fn shared_by(item: &Item, language: Language) -> Option<String> {
    Some(language.say_with("shared-by", [("name", sharer(item)?.into())]))
}

/// A handle would ping its holder, and a name can be made to look like one or like a link.
pub(super) fn without_handle(name: &str) -> String {
    links::defuse(&one_line(name.rsplit_once(" @").map_or(name, |(name, _)| name), NAME_CHARS))
}

/// The card of a link that has no text yet, with the cause and the remedy.
pub fn failed(item: &Item, failure: &Failure, will_retry: bool, language: Language) -> Reply {
    let mut body = RichText::default();
    body.plain(format!("⚠️ {}", language.say("no-text-yet"))).link(
        item.url.as_deref(),
        Style::Bold,
        &item.title,
    );
    body.line().plain(failure.reason(language)).paragraph();
    if will_retry {
        body.plain(language.say("will-retry")).line();
    }
    body.plain(language.say("how-to-complete")).line();
    body.push(
        Style::Italic,
        language.say_with("item-number", [("id", item.id.to_string().into())]),
    );
    let buttons =
        [("button-retry", Action::Retry(item.id)), ("button-delete", Action::AskToDelete(item.id))];
    Reply::Text { body, buttons: buttons.map(|(key, action)| button(key, action, language)).into() }
}

/// The card, and what the edit replaced, so that a slip can be put right.
pub fn edited(before: &Item, now: &Saved, language: Language) -> Reply {
    let mut body = RichText::default();
    describe(&mut body, now, language);
    let title = (before.title != now.item.title).then(|| before.title.clone());
    let is_dropped = |tag: &&String| !now.item.summary.tags.contains(tag);
    let tags = before.summary.tags.iter().filter(is_dropped).map(|tag| hashtag(tag));
    let replaced: Vec<String> = title.into_iter().chain(tags).collect();
    if !replaced.is_empty() {
        body.line().push(
            Style::Italic,
            language.say_with("replaced", [("old", replaced.join(" ").into())]),
        );
    }
    Reply::Text { body, buttons: usual_buttons(&now.item, language) }
}

pub(super) fn hashtag(tag: &str) -> String {
    format!("#{}", tag.replace([' ', '-'], "_"))
}

/// The card, with a button for each thing that can be changed.
pub fn edits(saved: &Saved, language: Language) -> Reply {
    let (mut body, id) = (RichText::default(), saved.item.id);
    describe(&mut body, saved, language);
    let fields = [Field::Tags, Field::Title, Field::Note];
    let ask =
        fields.map(|field| button(&format!("button-{field}"), Action::AskFor(id, field), language));
    Reply::Text {
        body,
        buttons: [&ask[..], &[button("button-back", Action::ShowCard(id), language)]].concat(),
    }
}

/// In a group, only a reply reaches the bot.
pub fn prompt(item: &Item, field: Field, language: Language) -> Reply {
    let mut text =
        language.say_with(&format!("prompt-{field}"), [("title", item.title.as_str().into())]);
    text.extend(item.is_shared.then(|| format!("\n{}", language.say("prompt-reply"))));
    with_buttons(text, [button("button-cancel", Action::ShowCard(item.id), language)])
}

pub fn confirm_deletion(item: &Item, language: Language) -> Reply {
    let buttons =
        [("button-delete", Action::Delete(item.id)), ("button-keep", Action::ShowCard(item.id))];
    with_buttons(
        language.say_with("confirm-deletion", [("title", item.title.as_str().into())]),
        buttons.map(|(key, action)| button(key, action, language)),
    )
}

pub fn deleted(id: ItemId, title: &str, language: Language) -> Reply {
    let text = language.say_with("deleted", [("title", title.into()), ("days", UNDO_DAYS.into())]);
    with_buttons(text, [button("button-undo", Action::Undelete(id), language)])
}

pub(super) fn button(key: &str, action: Action, language: Language) -> Button {
    Button { label: language.say(key), action }
}

pub(super) fn with_buttons(text: String, buttons: impl Into<Vec<Button>>) -> Reply {
    let mut body = RichText::default();
    body.plain(text);
    Reply::Text { body, buttons: buttons.into() }
}

fn usual_buttons(item: &Item, language: Language) -> Vec<Button> {
    let text = match item.origin {
        Origin::Description => None,
        _ if item.duration.is_some() => Some("button-transcript"),
        _ => Some("button-text"),
    };
    let buttons = text.map(|key| (key, Action::SendText(item.id))).into_iter().chain([
        ("button-edit", Action::OfferEdits(item.id)),
        ("button-delete", Action::AskToDelete(item.id)),
    ]);
    buttons.map(|(key, action)| button(key, action, language)).collect()
}

fn describe(body: &mut RichText, Saved { item, related, .. }: &Saved, language: Language) {
    body.link(item.url.as_deref(), Style::Bold, &item.title).line();
    body.plain(
        item.author
            .iter()
            .cloned()
            .chain(item.details.published.map(|day| day.to_string()))
            .chain([length(item, language)])
            .collect::<Vec<_>>()
            .join(" · "),
    );
    body.paragraph().plain(&item.summary.text).paragraph();
    let add = |body: &mut RichText, bullet: &str, point: &Point| {
        body.line().plain(bullet);
        if let Some(start) = point.start {
            let url =
                item.url.as_deref().and_then(|url| sites::at_second(url, item.direct_media, start));
            body.link(url.as_deref(), Style::Plain, clock(start)).plain(" ");
        }
        body.plain(one_line(&point.text, NOTE_CHARS));
    };
    item.summary.key_points.iter().for_each(|point| add(body, "• ", point));
    body.paragraph();
    let latest = &item.notes[item.notes.len().saturating_sub(NOTES)..];
    latest.iter().for_each(|note| add(body, &language.say("note"), note));

    let (same, others): (Vec<&Related>, _) = related.iter().partition(|related| related.is_same);
    body.paragraph();
    for (key, group) in [("same-as", same), ("related", others)] {
        for (place, related) in group.into_iter().enumerate() {
            if place == 0 {
                body.line().plain(language.say(key))
            } else {
                body.plain(" · ")
            };
            body.link(
                related.url.as_deref(),
                Style::Plain,
                one_line(&related.title, RELATED_CHARS),
            );
        }
    }

    body.paragraph()
        .plain(item.summary.tags.iter().map(|tag| hashtag(tag)).collect::<Vec<_>>().join(" "))
        .line();

    if let Some(gap) = item.details.partial {
        body.plain(format!("⚠️ {}", language.say(&format!("partial-{gap}")))).line();
    }
    let is_extract = !item.summarised_by_model && item.origin != Origin::Description;
    let footer = [
        shared_by(item, language),
        Some(language.say_with("item-number", [("id", item.id.to_string().into())])),
        (item.origin != Origin::Description || item.details.partial.is_none())
            .then(|| language.say(&format!("origin-{}", item.origin))),
        is_extract.then(|| language.say("summary-is-extract")),
    ];
    body.push(Style::Italic, footer.into_iter().flatten().collect::<Vec<_>>().join(" · "));
}

pub fn length(item: &Item, language: Language) -> String {
    if item.failure.is_some() {
        return language.say("failed");
    }
    item.duration.map_or_else(|| language.say_with("words", [("count", item.words.into())]), clock)
}
