//! What was saved lately, by whom and on what themes.

use chrono::NaiveDate;

use super::{TITLE_CHARS, card};
use crate::{
    domain::{Item, Language, RichText, Style},
    text::{one_line, ranked},
};

const LISTED_ITEMS: usize = 40;
const LISTED_PEOPLE: usize = 10;
const LISTED_TAGS: usize = 60;

pub fn digest(items: &[Item], since: NaiveDate, language: Language) -> RichText {
    let mut body = RichText::default();
    let values = [("count", items.len().into()), ("date", since.to_string().into())];
    body.push(Style::Bold, language.say_with("digest-heading", values));
    let people = ranked(items.iter().filter_map(card::sharer));
    let people = people.iter().take(LISTED_PEOPLE).map(|(name, count)| format!("{name} ({count})"));
    body.line().plain(people.collect::<Vec<_>>().join(" · "));

    let tags = ranked(items.iter().flat_map(|item| item.summary.tags.clone()));
    // With no category, an item goes under the tag that it shares with the most others.
    let theme = |item: &Item| {
        let shared = tags.iter().find(|(tag, count)| *count > 1 && item.summary.tags.contains(tag));
        item.summary.category.clone().or(shared.map(|(tag, _)| tag.clone()))
    };
    let listed = &items[..LISTED_ITEMS.min(items.len())];
    let themes = ranked(listed.iter().filter_map(theme));
    for heading in themes.iter().map(|(name, _)| Some(name)).chain([None]) {
        let members = listed.iter().filter(|item| theme(item).as_ref() == heading);
        for (item, place) in members.zip(0..) {
            if place == 0 {
                let other = (!themes.is_empty()).then(|| language.say("digest-other"));
                body.paragraph().push(Style::Bold, heading.cloned().or(other).unwrap_or_default());
            }
            body.line().plain("• ");
            body.link(item.url.as_deref(), Style::Plain, one_line(&item.title, TITLE_CHARS));
            body.plain(card::sharer(item).map(|name| format!(" · {name}")).unwrap_or_default());
        }
    }
    if items.len() > listed.len() {
        let count = items.len() - listed.len();
        body.paragraph().plain(language.say_with("and-more", [("count", count.into())]));
    }
    body
}

pub fn tags(counts: &[(String, i64)], language: Language) -> String {
    if counts.is_empty() {
        return language.say("tags-empty");
    }
    let tags = counts.iter().take(LISTED_TAGS);
    let tags: Vec<String> =
        tags.map(|(tag, count)| format!("{} ({count})", card::hashtag(tag))).collect();
    let values = [("tag", card::hashtag(&counts[0].0).into())];
    format!("{}\n\n{}", tags.join("  "), language.say_with("tags-hint", values))
}
