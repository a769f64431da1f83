//! An item as a Markdown note, with the properties that Obsidian shows.

use std::{fmt::Write, sync::LazyLock};

use regex::Regex;
use serde_json::json;

use crate::{
    domain::{Document, Item, Language, Point},
    present,
    text::{clock, one_line, pattern, sites},
};

pub fn write(item: &Item, document: &Document, language: Option<Language>) -> String {
    let language =
        language.unwrap_or(Language::from_tag(item.language.as_deref().unwrap_or_default()));
    let tags: Vec<String> = item
        .summary
        .tags
        .iter()
        .map(|tag| tag.replace(|c: char| !c.is_alphanumeric(), "_"))
        .collect();
    let properties = json!({
        "title": item.title, "source": item.url, "author": item.author, "published": item.details.published,
        "saved": item.saved_on, "saved_by": item.saved_by, "category": item.summary.category, "tags": tags,
    });
    // JSON is YAML, and quotes whatever needs it.
    let mut note = String::from("---\n");
    for (name, value) in
        properties.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
    {
        let _ = writeln!(note, "{name}: {value}");
    }
    let _ = writeln!(note, "---\n\n# {}\n\n{}", escape(&item.title), escape(&item.summary.text));

    let line = |point: &Point| {
        let link = |start| {
            Some(format!(
                "[{}](<{}>) ",
                clock(start),
                sites::at_second(item.url.as_ref()?, item.direct_media, start)?
            ))
        };
        let time =
            point.start.map(|start| link(start).unwrap_or(clock(start) + " ")).unwrap_or_default();
        format!("- {time}{}\n", escape(&one_line(&point.text, usize::MAX)))
    };
    let text = document.markdown.clone().unwrap_or_else(|| escape(&present::for_reading(document)));
    let sections = [
        ("heading-key-points", item.summary.key_points.iter().map(line).collect()),
        ("heading-notes", item.notes.iter().map(line).collect()),
        (if document.segments.is_empty() { "button-text" } else { "button-transcript" }, text),
    ];
    for (heading, text) in sections.iter().filter(|(_, text)| !text.trim().is_empty()) {
        let _ = write!(note, "\n## {}\n\n{}\n", language.say(heading), text.trim_end());
    }
    note
}

/// Also what Obsidian adds: tags, formulas, highlights and comments.
fn escape(text: &str) -> String {
    static MARK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)[\\`*_\[<#$~]|==|%%|&\w+;|^[>=+-]"));
    MARK.replace_all(text, r"\$0").into_owned()
}
