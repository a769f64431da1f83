//! Telegram's updates as [`Inbound`] messages.

use serde::Deserialize;
use serde_json::Value;

use super::{
    Me, markup,
    message::{RawChat, RawMessage, User},
};
use crate::{
    bot::post,
    domain::{Account, Chat, Command, Inbound, Interaction, Language, Message, Platform, Request},
    text::{chinese::is_han, links, tidy},
};

pub const KINDS: [&str; 7] = [
    "message",
    "edited_message",
    "channel_post",
    "edited_channel_post",
    "callback_query",
    "inline_query",
    "my_chat_member",
];

/// An update that may yet be joined to its neighbour.
struct Part {
    inbound: Inbound,
    quoted: Option<Message>,
    date: i64,
    album: Option<String>,
}

/// With each album as one message, and each comment joined to the forward that follows it.
pub fn normalise(me: &Me, updates: &[Value]) -> Vec<Inbound> {
    let mut parts: Vec<Part> = Vec::new();
    for mut part in updates.iter().filter_map(|update| read(me, update)) {
        let is_neighbour = |earlier: &Part| {
            (earlier.inbound.chat, earlier.inbound.sender)
                == (part.inbound.chat, part.inbound.sender)
        };
        if let Some(place) = parts.iter().rposition(is_neighbour)
            && part.absorb(&parts[place])
        {
            parts.remove(place);
        }
        parts.push(part);
    }
    parts
        .into_iter()
        .filter_map(|part| post::interpret(part.inbound, part.quoted, &me.username))
        .collect()
}

/// Whether the next update may belong to this one.
pub fn may_continue(me: &Me, update: &Value) -> bool {
    read(me, update).is_some_and(|part| {
        part.album.is_some() || (part.inbound.is_addressed && part.comment().is_some())
    })
}

pub fn is_addressed(me: &Me, update: &Value) -> bool {
    read(me, update).is_some_and(|part| part.inbound.is_addressed)
}

/// The chat in which it is a new message.
pub fn chat(update: &Value) -> Option<i64> {
    ["message", "channel_post"].iter().find_map(|kind| update[kind]["chat"]["id"].as_i64())
}

/// A group's id before and after it became a supergroup. Both chats are told.
pub fn migration(update: &Value) -> Option<(Account, Account)> {
    let message = &update["message"];
    let id = |name: &str| message[name].as_i64();
    let (old, new) = match (
        id("migrate_from_chat_id"),
        id("migrate_to_chat_id"),
        message["chat"]["id"].as_i64()?,
    ) {
        (Some(old), _, new) | (_, Some(new), old) => (old, new),
        _ => return None,
    };
    Some((account(old), account(new)))
}

impl Part {
    fn comment(&self) -> Option<&str> {
        let Request::Message(message) = &self.inbound.request else { return None };
        let is_words = message.forwarded.is_none()
            && !message.brings_sources()
            && links::find(&message.words).is_empty();
        let is_command =
            Command::read(&message.words).is_some_and(|(command, ..)| command != Command::Save);
        (is_words && !is_command && !self.inbound.is_edit).then_some(&message.words)
    }

    /// Returns whether `earlier` belonged to this.
    fn absorb(&mut self, earlier: &Self) -> bool {
        let (Request::Message(message), Request::Message(before)) =
            (&mut self.inbound.request, &earlier.inbound.request)
        else {
            return false;
        };
        if self.album.is_some() && self.album == earlier.album && !self.inbound.is_edit {
            let join = |first: &str, second: &str| format!("{first}\n{second}").trim().to_owned();
            message.words = join(&before.words, &message.words);
            message.forwarded = (message.forwarded.as_ref())
                .map(|post| join(before.forwarded.as_deref().unwrap_or_default(), post));
            message.links.splice(..0, before.links.clone());
            message.attachments.splice(..0, before.attachments.clone());
            // It keeps its last part's event, or a part that came late would be taken for a repeat.
            self.inbound.message_id = earlier.inbound.message_id;
        } else if let Some(comment) = earlier.comment()
            && message.forwarded.is_some()
            && message.brings_sources()
            && (self.date - earlier.date).abs() <= 1
        {
            message.words = comment.to_owned();
        } else {
            return false;
        }
        self.inbound.is_addressed |= earlier.inbound.is_addressed;
        true
    }
}

fn read(me: &Me, update: &Value) -> Option<Part> {
    let (kind, body) = KINDS.iter().find_map(|kind| Some((*kind, update.get(kind)?)))?;
    let event = format!("telegram:{}:{}", me.id, update["update_id"]);
    let text = |name: &str| body[name].as_str().map(str::to_owned);
    let user = || User::deserialize(&body["from"]).ok();
    let inbound = match kind {
        "callback_query" => {
            let on = RawMessage::deserialize(&body["message"]).ok()?;
            let mut inbound =
                from_user(event, &on, user()?, Request::Press(markup::action(&text("data")?)?));
            if markup::has_chinese_buttons(&body["message"]) {
                inbound.language = Language::Chinese;
            }
            Inbound { interaction: Some(Interaction::Press(text("id")?)), ..inbound }
        }
        "inline_query" => {
            let (user, words) = (user()?, tidy(&text("query")?));
            let own_chat = RawMessage { chat: RawChat::private(user.id), ..RawMessage::default() };
            let language = if words.contains(is_han) { Language::Chinese } else { user.language() };
            let inbound = from_user(event, &own_chat, user, Request::Inline(words));
            Inbound { interaction: Some(Interaction::Inline(text("id")?)), language, ..inbound }
        }
        "my_chat_member" => {
            let is_in =
                |member: &str| super::members::rank(&body[member]) > crate::bot::Rank::Outsider;
            let inbound =
                from_user(event, &RawMessage::deserialize(body).ok()?, user()?, Request::Joined);
            (inbound.chat.group.is_some() && !is_in("old_chat_member") && is_in("new_chat_member"))
                .then_some(inbound)?
        }
        _ => return read_message(me, event, RawMessage::deserialize(body).ok()?),
    };
    Some(Part { inbound, quoted: None, date: 0, album: None })
}

fn read_message(me: &Me, event: String, mut raw: RawMessage) -> Option<Part> {
    let mut message = raw.contents()?;
    let sender = match (raw.sender_chat.take(), raw.from.take()) {
        (Some(chat), _) => User::standing_for(&chat, raw.author_signature.take()),
        (None, Some(user)) if !user.is_bot => user,
        (None, Some(_)) => return None,
        (None, None) => User::standing_for(&raw.chat, raw.author_signature.take()),
    };
    if raw.edit_date.is_some_and(|edited| edited - raw.date > post::EDIT_SECONDS) {
        return None;
    }
    let mention = me.mention();
    let is_mentioned = mention.is_match(&message.words);
    message.words = mention.replace_all(&message.words, "$1").trim().to_owned();

    // In a topic, a message that replies to nothing replies to the topic's creation, which is empty.
    let replied = RawMessage::deserialize(&raw.reply_to_message).ok();
    let (author, quoted) = replied.map_or((None, None), |replied| {
        (replied.from.as_ref().map(|user| user.id), replied.contents())
    });
    let about = markup::item_of(&raw.reply_to_message);
    let is_to_bot = about.is_some() || (author == Some(me.id) && quoted.is_some());
    let inbound = from_user(event, &raw, sender, Request::Message(message));
    let inbound = Inbound {
        is_addressed: inbound.chat.group.is_none() || is_mentioned || is_to_bot,
        is_edit: raw.edit_date.is_some(),
        about,
        ..inbound
    };
    Some(Part {
        inbound,
        quoted: if is_to_bot { Some(Message::default()) } else { quoted },
        date: raw.date,
        album: raw.media_group_id,
    })
}

fn from_user(event: String, raw: &RawMessage, user: User, request: Request) -> Inbound {
    let group = Some(raw.chat.id).filter(|_| raw.chat.kind != "private");
    let topic = raw.message_thread_id.filter(|_| raw.is_topic_message);
    let chat = Chat { platform: Platform::Telegram, id: raw.chat.id, topic, group };
    Inbound {
        message_id: raw.message_id,
        group_name: group.map(|_| raw.chat.name()),
        is_broadcast: raw.chat.kind == "channel",
        language: user.language(),
        ..Inbound::new(event, chat, user.id, user.name(), request)
    }
}

fn account(id: i64) -> Account {
    Account { platform: Platform::Telegram, id }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn heard(fields: &[Value]) -> Vec<Inbound> {
        let update = |fields: &Value| {
            let mut message = json!({"message_id": 1, "date": 5, "chat": {"id": 1, "type": "private"}, "from": {"id": 1}});
            message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            json!({"update_id": 1, "message": message})
        };
        let me = Me { id: 42, username: "krawl_bot".into(), ..Me::default() };
        normalise(&me, &fields.iter().map(update).collect::<Vec<_>>())
    }

    fn messages(fields: &[Value]) -> Vec<Message> {
        let message = |inbound: Inbound| match inbound.request {
            Request::Message(message) => message,
            other => panic!("{other:?}"),
        };
        heard(fields).into_iter().map(message).collect()
    }

    #[test]
    fn links_are_found_wherever_telegram_puts_them() {
        let hidden = json!([{"type": "date_time", "offset": 0, "length": 2}, {"type": "text_link", "offset": 3, "length": 2, "url": "https://example.org/a"}]);
        let bare = json!([{"type": "url", "offset": 3, "length": 7}, {"type": "url", "offset": 11, "length": 13}]);
        let found = messages(&[
            json!({"text": "🎬 原文", "entities": hidden}),
            json!({"caption": "🎬 原文 https://example.org/a/", "caption_entities": hidden, "photo": []}),
            json!({"text": "🎬 main.rs example.org/a", "entities": bare}),
            json!({"rich_message": {"blocks": [{"type": "paragraph", "text": {"type": "url", "text": "here", "url": "https://example.org/a"}}]}}),
        ]);
        assert_eq!(found.len(), 4);
        for message in found {
            let links: Vec<_> =
                message.links.iter().map(|url| url.as_str().trim_end_matches('/')).collect();
            assert_eq!(links, ["https://example.org/a"]);
        }
    }

    #[test]
    fn a_comment_joins_its_forward_whose_words_stay_apart() {
        let forward = json!({"text": "/help? https://example.org/", "forward_origin": {"type": "hidden_user"}});
        let [message] = messages(&[json!({"text": "for episode 3"}), forward]).try_into().unwrap();
        assert_eq!(
            (message.words.as_str(), message.forwarded.as_deref()),
            ("for episode 3", Some("/help? https://example.org/"))
        );
    }

    #[test]
    fn a_group_addresses_the_bot_by_name_reply_or_command() {
        let is_addressed = |mut fields: Value| {
            fields["chat"] = json!({"id": -1, "type": "supergroup"});
            heard(&[fields]).first().is_some_and(|inbound| inbound.is_addressed)
        };
        for text in ["问一下@Krawl_Bot主光呢", "/recent", "/recent@krawl_bot"] {
            assert!(is_addressed(json!({"text": text})), "{text}");
        }
        for text in ["hi", "@krawl_bot2 hi", "me@krawl_bot", "/recent@other_bot", "/roll 2d6"] {
            assert!(!is_addressed(json!({"text": text})), "{text}");
        }
        assert!(is_addressed(
            json!({"text": "why", "reply_to_message": {"from": {"id": 42}, "text": "So."}})
        ));
        assert!(!is_addressed(
            json!({"text": "why", "reply_to_message": {"from": {"id": 42}, "forum_topic_created": {}}})
        ));
        assert!(!is_addressed(json!({"text": "@krawl_bot /erase 1", "forward_origin": {}})));
        assert!(!is_addressed(json!({"pinned_message": {}})));
    }
}
