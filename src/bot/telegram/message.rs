//! What a Telegram message holds. Only the fields that Krawl uses are read, so a field or an entity
//! that Telegram adds later changes nothing.

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::{
    domain::{Attachment, Language, Message},
    text::{links, tidy},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RawMessage {
    pub message_id: Option<i64>,
    pub date: i64,
    pub edit_date: Option<i64>,
    pub chat: RawChat,
    pub from: Option<User>,
    /// For an anonymous admin or a channel, whose `from` is a placeholder that they all share.
    pub sender_chat: Option<RawChat>,
    pub author_signature: Option<String>,
    pub message_thread_id: Option<i64>,
    pub is_topic_message: bool,
    pub media_group_id: Option<String>,
    pub reply_to_message: Value,
    #[serde(alias = "caption")]
    pub text: String,
    #[serde(alias = "caption_entities")]
    pub entities: Vec<Entity>,
    pub forward_origin: Option<Value>,
    pub rich_message: Value,
    /// One picture in several sizes, the largest last.
    pub photo: Option<Vec<File>>,
    pub sticker: Option<Value>,
    #[serde(alias = "audio", alias = "video", alias = "voice", alias = "video_note")]
    pub document: Option<File>,
}

#[derive(Default, Deserialize)]
pub struct RawChat {
    pub id: i64,
    #[serde(rename = "type")]
    pub kind: String,
    title: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct User {
    pub id: i64,
    pub is_bot: bool,
    first_name: Option<String>,
    last_name: Option<String>,
    username: Option<String>,
    language_code: String,
}

#[derive(Deserialize)]
pub struct Entity {
    #[serde(rename = "type")]
    kind: String,
    offset: usize,
    length: usize,
    url: Option<String>,
}

#[derive(Deserialize)]
pub struct File {
    file_id: String,
    file_name: Option<String>,
}

impl RawChat {
    pub fn private(id: i64) -> Self {
        Self { id, kind: "private".into(), title: None }
    }

    pub fn name(&self) -> String {
        tidy(self.title.as_deref().unwrap_or_default())
    }
}

impl User {
    pub fn standing_for(chat: &RawChat, signature: Option<String>) -> Self {
        Self { id: chat.id, first_name: signature.or(Some(chat.name())), ..Self::default() }
    }

    pub fn name(&self) -> String {
        let handle = self.username.as_ref().map(|name| format!("@{name}"));
        let names: Vec<&str> = [&self.first_name, &self.last_name, &handle]
            .into_iter()
            .flatten()
            .map(String::as_str)
            .collect();
        tidy(&names.join(" "))
    }

    pub fn language(&self) -> Language {
        Language::from_tag(&self.language_code)
    }
}

impl RawMessage {
    /// With only the links that the text does not show. `None` for a service message.
    pub fn contents(&self) -> Option<Message> {
        let mut text = self.text.clone();
        add_rich_text(&self.rich_message, &mut text);
        let text = tidy(&text);
        let date = chrono::DateTime::from_timestamp(self.date, 0).unwrap_or_default().date_naive();
        let picture = self.photo.iter().flatten().next_back();
        let attachment = self.document.as_ref().or(picture).map(|file| {
            let is_picture = self.document.is_none();
            let unnamed = if is_picture {
                format!("Picture {date}.jpg")
            } else {
                format!("Recording {date}")
            };
            Attachment {
                id: file.file_id.clone(),
                name: file.file_name.as_deref().map_or(unnamed, tidy),
                is_picture,
            }
        });
        if text.is_empty() && attachment.is_none() && self.sticker.is_none() {
            return None;
        }
        let links =
            self.entities.iter().filter_map(|entity| entity_link(entity, &self.text)).collect();
        let (words, forwarded) =
            if self.forward_origin.is_some() { (String::new(), Some(text)) } else { (text, None) };
        Some(Message { words, forwarded, links, attachments: attachment.into_iter().collect() })
    }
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
