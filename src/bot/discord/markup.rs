//! Replies in Discord's Markdown, and buttons in its components.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::json;
use serenity::all::{
    ActionRowComponent, ButtonKind, ButtonStyle, CreateActionRow, CreateButton, Message,
};

use crate::{
    bot::split::{Limits, split},
    domain::{Action, Button, ItemId, RichText, Span, Style},
    text::pattern,
};

pub const CONTENT_UNITS: usize = 2000;
pub const EMBED_UNITS: usize = 4096;
const BUTTONS_IN_A_ROW: usize = 5;

/// The messages for `body`. Discord's limits count the markup too.
pub fn parts(body: &RichText, limit: usize) -> Vec<String> {
    fn within(body: &RichText, limit: usize, units: usize) -> Vec<String> {
        let render = |part: RichText| match markdown(&part) {
            text if text.encode_utf16().count() <= limit => vec![text],
            _ => within(&part, limit, units * 2 / 3),
        };
        split(body, Limits { units, styled: units, address_bytes: units })
            .into_iter()
            .flat_map(render)
            .collect()
    }
    within(body, limit, limit)
}

fn markdown(body: &RichText) -> String {
    let render = |Span { text, style }: &Span| {
        // Marks must touch the words that they enclose.
        let words = text.trim();
        let (before, after) = text.split_once(words).unwrap_or_default();
        // Nothing can be escaped in code, so backticks are held apart by an invisible space.
        let code = |text: &str| text.replace('`', "\u{200b}`\u{200b}");
        let marked = match style {
            _ if words.is_empty() => return text.clone(),
            Style::Plain => return escape(text),
            Style::CodeBlock => return format!("```\n{}\n```", code(text.trim_end_matches('\n'))),
            Style::Bold => format!("**{}**", escape(words)),
            Style::Italic => format!("*{}*", escape(words)),
            Style::Code if words.contains('`') => format!("``{}``", code(words)),
            Style::Code => format!("`{words}`"),
            Style::Quote => format!("> {}", escape(words).replace('\n', "\n> ")),
            // A label shows its backslashes before brackets.
            Style::Link(url) => {
                let label = escape(&words.replace('[', "［").replace(']', "］").replace('\n', " "));
                format!(
                    "[{label}]({})",
                    url.replace('(', "%28").replace(')', "%29").replace('\\', "%5C")
                )
            }
        };
        format!("{before}{marked}{after}")
    };
    body.0.iter().map(render).collect()
}

/// Marks that style, link or mention, and those that open a heading, a quote or a list.
fn escape(text: &str) -> String {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)(^ *|^ *[0-9]+)?([\\*_~`|\[\]<@]|://)|(^ *)([-#>])|(^ *[0-9]+)(\. )")
    });
    let escape = |found: &Captures| {
        let [before, mark] = [[1, 3, 5], [2, 4, 6]].map(|groups| {
            groups.iter().find_map(|group| found.get(*group)).map_or("", |part| part.as_str())
        });
        format!("{before}\\{mark}")
    };
    MARK.replace_all(text, escape).into_owned()
}

pub fn components(buttons: &[Button]) -> Vec<CreateActionRow> {
    let button = |Button { label, action }: &Button| {
        CreateButton::new(json!(action).to_string()).label(label).style(ButtonStyle::Secondary)
    };
    buttons
        .chunks(BUTTONS_IN_A_ROW)
        .map(|row| CreateActionRow::Buttons(row.iter().map(button).collect()))
        .collect()
}

pub fn action(custom_id: &str) -> Option<Action> {
    serde_json::from_str(custom_id).ok()
}

/// The item that a message of the bot's is about, which its buttons tell.
pub fn item_of(message: &Message) -> Option<ItemId> {
    let ActionRowComponent::Button(button) = message.components.first()?.components.first()? else {
        return None;
    };
    let ButtonKind::NonLink { custom_id, .. } = &button.data else { return None };
    action(custom_id)?.item()
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;
    use crate::text::samples;

    #[test]
    fn no_text_becomes_markup() {
        let pieces = [
            "*",
            "_",
            "~~",
            "`",
            "\\",
            "[a](b)",
            "<@1>",
            "\n# ",
            "\n- ",
            "\n> ",
            "\n1. ",
            "x",
            "光",
            "https://a.b",
        ];
        for text in samples(&pieces, 500, 10) {
            let text = format!("x{text}x");
            let (rendered, mut read) = (markdown(&text.clone().into()), String::new());
            for event in Parser::new_ext(&rendered, Options::ENABLE_STRIKETHROUGH) {
                match event {
                    Event::Text(words) => read.push_str(&words),
                    Event::SoftBreak => read.push('\n'),
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    markup => panic!("{markup:?} in {rendered:?}"),
                }
            }
            assert_eq!(read.replace(' ', ""), text.replace(' ', ""));
        }
    }

    #[test]
    fn parts_fit_with_their_markup_and_lose_no_words() {
        let styles = [
            Style::Plain,
            Style::Bold,
            Style::CodeBlock,
            Style::Link(format!("https://a.b/{}", "()".repeat(9))),
        ];
        for text in samples(&["w", "*", "`", " ", "\n", "🎬", "|"], 300, 200) {
            let mut body = RichText::default();
            for (piece, style) in text.split('|').zip(styles.iter().cycle()) {
                body.push(style.clone(), piece);
            }
            let parts = parts(&body, 100);
            assert!(parts.iter().all(|part| part.encode_utf16().count() <= 100), "{parts:?}");
            assert_eq!(parts.concat().matches('w').count(), text.matches('w').count());
        }
    }
}
