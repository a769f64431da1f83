//! Codes, and the question that each side of a link is asked.

use super::card;
use crate::domain::{Action, CodeId, Language, Reply, RichText, Side, Style};

/// `command` is on a line of its own, where a tap copies it.
pub fn with_command(text: String, command: &str) -> RichText {
    let mut body = RichText::from(text);
    body.paragraph().push(Style::Code, command);
    body
}

pub fn confirm_link(code: CodeId, other: &Side, language: Language) -> Reply {
    let key = if other.chat.group.is_some() { "link-confirm-group" } else { "link-confirm-person" };
    let name = card::without_handle(&other.name);
    let text = language
        .say_with(key, [("name", name.into()), ("account", other.account.to_string().into())]);
    let buttons =
        [("button-link", Action::ConfirmLink(code)), ("button-cancel", Action::CancelLink(code))];
    card::with_buttons(text, buttons.map(|(key, action)| card::button(key, action, language)))
}
