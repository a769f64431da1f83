//! Replies in Telegram's HTML, and buttons in its callback data.

use html_escape::{encode_double_quoted_attribute, encode_text};
use serde_json::Value;
use teloxide::types::{InlineKeyboardButton, InlineKeyboardMarkup};

use crate::{
    bot::split::Limits,
    domain::{Action, Button, ItemId, RichText, Span, Style},
    text::chinese::is_han,
};

/// The raw message may be 32,768 bytes. Escaped text takes up to 20,480 of them, and tags 2,500.
pub const LIMITS: Limits = Limits { units: 4096, styled: 90, address_bytes: 4000 };

/// In bytes, so that a wide character counts for more. Four such labels fit across a phone.
const SHORT_LABEL: usize = 12;

pub fn html(body: &RichText) -> String {
    let render = |Span { text, style }: &Span| {
        let text = encode_text(text);
        let tag = match style {
            Style::Plain => return text.into_owned(),
            Style::Link(url) => {
                return format!("<a href=\"{}\">{text}</a>", encode_double_quoted_attribute(url));
            }
            Style::Bold => "b",
            Style::Italic => "i",
            Style::Code => "code",
            Style::CodeBlock => "pre",
            Style::Quote => "blockquote",
        };
        format!("<{tag}>{text}</{tag}>")
    };
    body.0.iter().map(render).collect()
}

pub fn keyboard(buttons: &[Button]) -> Option<InlineKeyboardMarkup> {
    // `{"ask_for":[N,"title"]}` is within the 64 bytes that callback data may have.
    let button = |Button { label, action }: &Button| {
        InlineKeyboardButton::callback(label, serde_json::json!(action).to_string())
    };
    let rows = buttons.chunks(if buttons.iter().any(|button| button.label.len() > SHORT_LABEL) {
        2
    } else {
        4
    });
    (!buttons.is_empty()).then(|| InlineKeyboardMarkup::new(rows.map(|row| row.iter().map(button))))
}

pub fn action(data: &str) -> Option<Action> {
    // A client can send any data, and an escape could hold what Postgres refuses.
    serde_json::from_str(data).ok().filter(|_| !data.contains('\\'))
}

/// The item that a message of the bot's is about, which its buttons tell.
pub fn item_of(message: &Value) -> Option<ItemId> {
    action(message["reply_markup"]["inline_keyboard"][0][0]["callback_data"].as_str()?)?.item()
}

/// A press says nothing of its language, but the message that it is on does.
pub fn has_chinese_buttons(message: &Value) -> bool {
    message["reply_markup"]["inline_keyboard"][0][0]["text"]
        .as_str()
        .is_some_and(|label| label.contains(is_han))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::samples;

    #[test]
    fn no_text_or_address_becomes_markup() {
        for text in samples(&["<b>", "</a>", "&amp;", "&", "\"", "'", ">", "光", "🎬"], 200, 10)
        {
            let text = format!("x{text}");
            let mut body = RichText::default();
            let rendered = html(body.plain(&text).push(Style::Link(text.clone()), &text));
            let page = dom_query::Document::fragment(rendered.as_str());
            assert_eq!(rendered.matches('<').count(), 2);
            assert_eq!(*page.root().text(), text.repeat(2));
            assert_eq!(*page.select("a").attr("href").unwrap(), text);
        }
    }
}
