//! The card that stands for a saved item.

use crate::{
    domain::{Action, Button, Item, Language, Origin, Reply, RichText, Saved, Style},
    text::{clock, one_line, sites},
};

const NOTE_CHARS: usize = 300;

pub fn saved(saved: &Saved, language: Language) -> Reply {
    let mut body = RichText::default();
    if saved.duplicate {
        let date = saved.item.saved_at.format("%Y-%m-%d").to_string();
        body.push(Style::Italic, language.say_with("already-saved", [("date", date.into())]))
            .line();
    }
    describe(&mut body, &saved.item, language);
    if let Some(setback) = &saved.setback {
        body.paragraph().plain(format!(
            "⚠️ {}",
            language.say_with("saved-with-setback", [("reason", setback.reason(language).into())])
        ));
    }
    Reply::Text { body, buttons: usual_buttons(&saved.item, language) }
}

pub fn stored(item: Item, language: Language) -> Reply {
    saved(&Saved { item, duplicate: false, setback: None }, language)
}

pub fn confirm_deletion(item: &Item, language: Language) -> Reply {
    let mut body = RichText::default();
    body.plain(language.say_with("confirm-deletion", [("title", item.title.as_str().into())]));
    let buttons =
        [("button-delete", Action::Delete(item.id)), ("button-keep", Action::Keep(item.id))];
    Reply::Text {
        body,
        buttons: buttons.map(|(key, action)| Button { label: language.say(key), action }).into(),
    }
}

fn usual_buttons(item: &Item, language: Language) -> Vec<Button> {
    let text = match item.origin {
        Origin::Article | Origin::Text => Some("button-text"),
        Origin::Captions | Origin::AutomaticCaptions | Origin::Speech => Some("button-transcript"),
        Origin::Description => None,
    };
    let buttons = text
        .map(|key| (key, Action::SendText(item.id)))
        .into_iter()
        .chain([("button-delete", Action::AskToDelete(item.id))]);
    buttons.map(|(key, action)| Button { label: language.say(key), action }).collect()
}

fn describe(body: &mut RichText, item: &Item, language: Language) {
    body.link(item.url.as_deref(), Style::Bold, &item.title).line();
    body.plain(
        item.author.iter().cloned().chain([length(item, language)]).collect::<Vec<_>>().join(" · "),
    );
    body.paragraph().plain(&item.summary.text).paragraph();
    for point in &item.summary.key_points {
        body.line().plain("• ");
        if let Some(start) = point.start {
            let url =
                item.url.as_deref().and_then(|url| sites::at_second(url, item.direct_media, start));
            body.link(url.as_deref(), Style::Plain, clock(start)).plain(" ");
        }
        body.plain(&point.text);
    }
    if let Some(note) = &item.note {
        body.paragraph()
            .plain(language.say_with("note", [("note", one_line(note, NOTE_CHARS).into())]));
    }
    let hashtag = |tag: &String| format!("#{}", tag.replace([' ', '-'], "_"));
    body.paragraph()
        .plain(item.summary.tags.iter().map(hashtag).collect::<Vec<_>>().join(" "))
        .line();

    let mut footer = language.say(&format!("origin-{}", item.origin));
    if !item.summarised_by_model && item.origin != Origin::Description {
        footer = format!("{footer} · {}", language.say("summary-is-extract"));
    }
    body.push(Style::Italic, footer);
}

pub fn length(item: &Item, language: Language) -> String {
    item.duration.map_or_else(|| language.say_with("words", [("count", item.words.into())]), clock)
}
