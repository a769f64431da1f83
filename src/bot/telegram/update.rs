//! Telegram's updates as [`Inbound`] messages. Only the fields that Krawl uses are read, so a
//! field or an entity that Telegram adds later changes nothing.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::markup;
use crate::{
    domain::{Account, Attachment, Chat, Inbound, Language, Message, Platform, Request},
    text::{chinese::is_han, links, sites, tidy},
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawMessage {
    message_id: i64,
    date: i64,
    chat: RawChat,
    from: Option<User>,
    message_thread_id: Option<i64>,
    is_topic_message: bool,
    #[serde(alias = "caption")]
    text: String,
    #[serde(alias = "caption_entities")]
    entities: Vec<Entity>,
    forward_origin: Option<Value>,
    reply_to_message: Value,
    rich_message: Value,
    /// One picture in several sizes, the largest last.
    photo: Option<Vec<File>>,
    sticker: Option<Value>,
    #[serde(alias = "audio", alias = "video", alias = "voice", alias = "video_note")]
    document: Option<File>,
}

#[derive(Default, Deserialize)]
struct RawChat {
    id: i64,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct User {
    id: u64,
    first_name: Option<String>,
    last_name: Option<String>,
    username: Option<String>,
    language_code: Option<String>,
}

#[derive(Deserialize)]
struct Entity {
    #[serde(rename = "type")]
    kind: String,
    offset: usize,
    length: usize,
    url: Option<String>,
}

#[derive(Deserialize)]
struct File {
    file_id: String,
    file_name: Option<String>,
}

/// The updates that are for the bot, with each comment joined to the forward that follows it.
pub fn normalise(bot: u64, updates: &[Value]) -> Vec<Inbound> {
    let mut taken: Vec<Inbound> = Vec::new();
    let mut previous_date = 0;
    for update in updates {
        let Some((date, mut inbound)) = read(bot, update) else { continue };
        if let Some(Inbound { request: Request::Message(comment), chat, language, .. }) =
            taken.last()
            && let Request::Message(forward) = &mut inbound.request
            && (*chat == inbound.chat && (date - previous_date).abs() <= 1)
            && (comment.forwarded.is_none() && !comment.brings_sources())
            && (forward.forwarded.is_some() && forward.brings_sources())
        {
            forward.words.clone_from(&comment.words);
            inbound.language = *language;
            taken.pop();
        }
        previous_date = date;
        taken.push(inbound);
    }
    taken
}

pub fn may_be_comment(update: &Value) -> bool {
    matches!(read(0, update), Some((_, Inbound { request: Request::Message(message), .. })) if !message.brings_sources())
}

fn read(bot: u64, update: &Value) -> Option<(i64, Inbound)> {
    let (raw, sender, request) = match update.get("callback_query") {
        Some(press) => {
            let action = markup::action(press["data"].as_str()?)?;
            (
                RawMessage::deserialize(&press["message"]).ok()?,
                User::deserialize(&press["from"]).ok()?,
                Request::Press(action),
            )
        }
        None => {
            let mut raw = RawMessage::deserialize(update.get("message")?).ok()?;
            let request = request(&raw)?;
            let sender = raw.from.take()?;
            (raw, sender, request)
        }
    };
    // Telegram has no Chinese interface of its own, so what people write says more than their app.
    let writes_chinese = match &request {
        Request::Message(message) => links::remove(&message.words).contains(is_han),
        Request::Command { argument, .. } => argument.contains(is_han),
        Request::Press(_) => markup::has_chinese_buttons(&update["callback_query"]["message"]),
    };
    let handle = sender.username.map(|name| format!("@{name}"));
    let names: Vec<String> =
        [sender.first_name, sender.last_name, handle].into_iter().flatten().collect();
    let inbound = Inbound {
        event: format!("telegram:{bot}:{}", update["update_id"]),
        chat: Chat {
            platform: Platform::Telegram,
            id: raw.chat.id,
            topic: raw.message_thread_id.filter(|_| raw.is_topic_message),
        },
        message_id: raw.message_id,
        sender: Account { platform: Platform::Telegram, id: sender.id },
        sender_name: tidy(&names.join(" ")),
        about: markup::item_of(&raw.reply_to_message),
        language: if writes_chinese {
            Language::Chinese
        } else {
            Language::from_tag(&sender.language_code.unwrap_or_default())
        },
        request,
    };
    // A personal library must never be read out in a group.
    (raw.chat.kind == "private").then_some((raw.date, inbound))
}

/// `None` for service messages, such as "pinned a message".
fn request(raw: &RawMessage) -> Option<Request> {
    let mut text = raw.text.clone();
    add_rich_text(&raw.rich_message, &mut text);
    let text = tidy(&text);
    if text.is_empty() && raw.document.is_none() && raw.photo.is_none() && raw.sticker.is_none() {
        return None;
    }
    let is_forward = raw.forward_origin.is_some();
    if let Some(command) = Request::command(&text).filter(|_| !is_forward && raw.document.is_none())
    {
        return Some(command);
    }

    let mut seen = HashSet::new();
    let mut links = links::find(&text);
    links.extend(raw.entities.iter().filter_map(|entity| entity_link(entity, &raw.text)));
    links.retain(|url| seen.insert(sites::identify(url).key));
    // A picture beside a link is its preview.
    let picture = raw.photo.iter().flatten().next_back().filter(|_| links.is_empty());
    let attachment = raw.document.as_ref().or(picture).map(|file| {
        let date = chrono::DateTime::from_timestamp(raw.date, 0).unwrap_or_default().date_naive();
        let unnamed = if raw.document.is_some() {
            format!("Recording {date}")
        } else {
            format!("Picture {date}.jpg")
        };
        let name = file.file_name.as_deref().map_or(unnamed, tidy);
        Attachment { id: file.file_id.clone(), name }
    });
    let (words, forwarded) = if is_forward { (String::new(), Some(text)) } else { (text, None) };
    Some(Request::Message(Message { words, forwarded, links, attachment }))
}

/// A link that the text alone does not show: hidden behind words, or written with no scheme.
fn entity_link(entity: &Entity, text: &str) -> Option<Url> {
    match entity.kind.as_str() {
        "text_link" => entity
            .url
            .as_ref()?
            .parse()
            .ok()
            .filter(|url: &Url| ["http", "https"].contains(&url.scheme())),
        "url" => {
            let units: Vec<u16> =
                text.encode_utf16().skip(entity.offset).take(entity.length).collect();
            let written = String::from_utf16(&units).ok()?;
            // Telegram takes `main.rs` for a link too, so a bare host counts only on its own.
            let is_meant = written.contains('/') || written == text.trim();
            links::find(&format!("https://{written}")).pop().filter(|_| {
                is_meant && !written.contains("://") && links::find(&written).is_empty()
            })
        }
        _ => None,
    }
}

/// A rich message is a tree of blocks, with its words under `text` and its links under `url`.
fn add_rich_text(node: &Value, text: &mut String) {
    match node {
        Value::String(words) => text.extend([words, " "]),
        Value::Array(children) => children.iter().for_each(|child| add_rich_text(child, text)),
        Value::Object(fields) => (fields.iter())
            .filter(|(name, child)| !child.is_string() || ["text", "url"].contains(&name.as_str()))
            .for_each(|(_, child)| add_rich_text(child, text)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn messages(fields: &[Value]) -> Vec<Message> {
        let update = |fields: &Value| {
            let mut message = json!({"message_id": 1, "date": 5, "chat": {"id": 1, "type": "private"}, "from": {"id": 1}});
            message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            json!({"update_id": 1, "message": message})
        };
        let message = |inbound: Inbound| match inbound.request {
            Request::Message(message) => message,
            other => panic!("{other:?}"),
        };
        normalise(1, &fields.iter().map(update).collect::<Vec<_>>())
            .into_iter()
            .map(message)
            .collect()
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
            assert_eq!(
                message
                    .links
                    .iter()
                    .map(|url| url.as_str().trim_end_matches('/'))
                    .collect::<Vec<_>>(),
                ["https://example.org/a"]
            );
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
    fn groups_and_service_messages_are_dropped() {
        assert_eq!(
            messages(&[
                json!({"text": "hi", "chat": {"id": -1, "type": "group"}}),
                json!({"pinned_message": {}})
            ]),
            []
        );
    }
}
