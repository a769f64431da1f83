//! What a posted message asks of the bot, by the same rules on every platform.

use std::collections::HashSet;

use crate::{
    domain::{Command, Inbound, Language, Message, Request},
    text::{chinese::is_han, intent, links, sensitive, sites},
};

/// An edit to a message older than this saves nothing: it may be from before the bot's time.
pub const EDIT_SECONDS: i64 = 24 * 3600;

/// Finds the command or the links in a message, whose `links` are so far only those that its text
/// does not show. `quoted` is the message that it replies to, and is empty for one of the bot's.
///
/// Returns `None` for a command to another bot, and for a sticker in a group.
pub fn interpret(mut inbound: Inbound, quoted: Option<Message>, bot: &str) -> Option<Inbound> {
    let Request::Message(mut message) = inbound.request else { return Some(inbound) };
    // Few apps are set to Chinese, so what people write says more.
    if links::remove(&message.words).contains(is_han) {
        inbound.language = Language::Chinese;
    }
    let (mut is_save, is_reply) = (false, quoted.is_some());
    if let Some((command, named, words)) = Command::read(&message.words) {
        let is_ours = match named {
            Some(named) => named.eq_ignore_ascii_case(bot),
            None => inbound.is_addressed || command != Command::Unknown,
        };
        if !is_ours {
            return None;
        }
        inbound.is_addressed = true;
        is_save = command == Command::Save;
        let takes_sources = is_save
            || (command == Command::Ask && (quoted.is_some() || !links::find(words).is_empty()));
        if !takes_sources && message.attachments.is_empty() {
            return Some(Inbound {
                request: Request::Command(command, words.to_owned()),
                ..inbound
            });
        }
        message.words = match command {
            // What follows /ask is a question however it is worded, and not a note.
            Command::Ask if !words.ends_with(['?', '？']) && !words.is_empty() => {
                format!("{words} ?")
            }
            _ => words.to_owned(),
        };
    }
    add_links(&mut message);
    if let Some(mut quoted) = quoted.filter(|_| inbound.is_addressed && !message.brings_sources()) {
        add_links(&mut quoted);
        (message.links, message.attachments) = (quoted.links, quoted.attachments);
        // Their words are kept only if that is all that is asked.
        if !message.brings_sources() && (is_save || message.words.is_empty()) {
            message.forwarded = quoted.forwarded.or(Some(quoted.words));
        }
    }
    inbound.request = match message {
        _ if message.brings_sources() => Request::Message(message),
        _ if is_save => Request::Command(Command::Save, String::new()),
        _ if message.words.is_empty() && inbound.chat.group.is_some() && is_reply => return None,
        _ if message.words.is_empty() && inbound.chat.group.is_some() => {
            Request::Command(Command::Help, String::new())
        }
        _ => Request::Message(message),
    };
    Some(inbound)
}

fn add_links(message: &mut Message) {
    let written = [Some(&message.words), message.forwarded.as_ref()].into_iter().flatten();
    let hidden = std::mem::take(&mut message.links);
    let mut seen = HashSet::new();
    let all = written.flat_map(|text| links::find(text)).chain(hidden);
    message.links = all.filter(|url| seen.insert(sites::identify(url).key)).collect();
    // A picture beside a link is its preview.
    message.attachments.retain(|attachment| !attachment.is_picture || message.links.is_empty());
}

/// All that is kept of a group's message that was not for the bot: links that are safe to open.
pub fn overheard(request: &Request) -> Option<Message> {
    let Request::Message(message) = request else { return None };
    let mut links = message.links.clone();
    links.retain(|link| !sensitive::is_sensitive(link) && !sensitive::is_gif(link));
    (!links.is_empty() && !intent::declines_saving(&message.words))
        .then(|| Message { links, ..Message::default() })
}
