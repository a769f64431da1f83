//! A library's settings, queue and spending.

use super::{TITLE_CHARS, card};
use crate::{
    domain::{
        Action, Budget, Button, Cards, Choice, Detail, Estimate, Item, Language, Reply, RichText,
        Saving, Schedule, Settings, Style, Tally, Usage,
    },
    text::one_line,
};

const NAMED_FAILURES: usize = 10;

/// The settings, with a button for each other value of those that have few.
pub fn settings(settings: &Settings, is_group: bool, language: Language) -> Reply {
    let languages = [None, Some(Language::English), Some(Language::Chinese)];
    let details = [Detail::Brief, Detail::Standard, Detail::Detailed];
    let mut menus = vec![
        (Choice::Language(settings.language), languages.map(Choice::Language).to_vec()),
        (Choice::Summaries(settings.summaries), details.map(Choice::Summaries).into()),
        (Choice::Categories(settings.categories.clone()), Vec::new()),
        (Choice::Zone(settings.zone), Vec::new()),
    ];
    if is_group {
        menus.extend([
            (
                Choice::Saving(settings.saving),
                [Saving::All, Saving::Asked].map(Choice::Saving).into(),
            ),
            (
                Choice::Cards(settings.cards),
                [Cards::Compact, Cards::Reaction].map(Choice::Cards).into(),
            ),
        ]);
    }
    let (mut body, mut buttons) = (RichText::default(), Vec::new());
    for (current, all) in menus {
        body.line().plain(choice(&current, language));
        let others = all.into_iter().filter(|other| *other != current);
        buttons.extend(others.map(|other| Button {
            label: choice(&other, language),
            action: Action::Choose(other),
        }));
    }
    body.paragraph().plain(language.say("settings-hint"));
    Reply::Text { body, buttons }
}

/// A setting's name and value.
pub fn choice(choice: &Choice, language: Language) -> String {
    let (name, value) = match choice {
        Choice::Language(chosen) => ("language", chosen.map(|chosen| chosen.to_string())),
        Choice::Summaries(detail) => ("summaries", Some(detail.to_string())),
        Choice::Categories(names) => ("categories", (!names.is_empty()).then(|| names.join(", "))),
        Choice::Zone(zone) => ("zone", zone.map(|zone| zone.to_string())),
        Choice::Saving(saving) => ("saving", Some(saving.to_string())),
        Choice::Cards(cards) => ("cards", Some(cards.to_string())),
        Choice::Skills(names) => (
            "skills",
            names
                .as_ref()
                .map(|names| if names.is_empty() { "none".into() } else { names.join(", ") }),
        ),
        Choice::Tokens(tokens) => ("tokens", tokens.map(|tokens| tokens.to_string())),
        Choice::Minutes(minutes) => ("minutes", minutes.map(|minutes| minutes.to_string())),
    };
    let value = value.unwrap_or_else(|| "unset".into());
    language.say_with(&format!("setting-{name}"), [("value", value.into())])
}

pub fn schedule(schedule: Schedule, settings: &Settings, language: Language) -> String {
    let day = schedule.weekday.map_or("daily".into(), |day| day.to_string());
    let values = [("day", day.into()), ("time", schedule.time.format("%H:%M").to_string().into())];
    let zone = choice(&Choice::Zone(settings.zone), language);
    format!("{}\n{zone}", language.say_with("digest-schedule", values))
}

/// `failed` is newest first.
pub fn status(items: usize, waiting: i64, failed: &[Item], language: Language) -> RichText {
    let mut body = RichText::default();
    let values =
        [("items", items.into()), ("waiting", waiting.into()), ("failed", failed.len().into())];
    body.plain(language.say_with("status", values)).paragraph();
    for item in failed.iter().take(NAMED_FAILURES) {
        body.line().plain(format!("⚠️ {}. ", item.id));
        body.link(item.url.as_deref(), Style::Plain, one_line(&item.title, TITLE_CHARS));
        body.plain(card::sharer(item).map(|name| format!(" · {name}")).unwrap_or_default());
        body.line().plain(
            item.failure.as_ref().map(|failure| failure.reason(language)).unwrap_or_default(),
        );
    }
    if !failed.is_empty() {
        body.paragraph().plain(language.say("collected-retry"));
    }
    body
}

pub fn usage(today: Usage, month: Usage, budget: Budget, language: Language) -> String {
    let values =
        [("today", spent(today, language).into()), ("month", spent(month, language).into())];
    let limit = |limit: Option<u32>| limit.map_or("none".into(), |limit| limit.to_string());
    let limits =
        [("tokens", limit(budget.tokens).into()), ("minutes", limit(budget.minutes).into())];
    format!("{}\n{}", language.say_with("usage", values), language.say_with("usage-limits", limits))
}

pub fn spent(usage: Usage, language: Language) -> String {
    let minutes = usage.audio_seconds.unsigned_abs().div_ceil(60);
    language.say_with("spent", [("tokens", usage.tokens.into()), ("minutes", minutes.into())])
}

pub fn estimate(estimate: &Estimate, language: Language) -> String {
    let Estimate { entries, links, videos, tokens, minutes } = *estimate;
    let lines = [
        ("estimate", entries),
        ("estimate-links", links),
        ("estimate-tokens", tokens),
        ("estimate-videos", videos),
    ];
    let line = |(key, count): (&str, usize)| {
        language.say_with(key, [("count", count.into()), ("minutes", minutes.into())])
    };
    lines
        .into_iter()
        .filter(|(key, count)| *count > 0 || *key == "estimate")
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn tally(tally: &Tally, language: Language) -> String {
    let Tally { imported, duplicates, without_text, skipped } = *tally;
    language.say_with(
        "tally",
        [
            ("imported", imported.into()),
            ("duplicates", duplicates.into()),
            ("kept", without_text.into()),
            ("skipped", skipped.into()),
        ],
    )
}
