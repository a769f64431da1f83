//! What a person asks of Krawl, in the same shape from every platform.

use serde::{Deserialize, Serialize};
use url::Url;

use super::{Account, Action, ItemId, Platform};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inbound {
    /// Names the platform's event, so that one delivered twice is handled once.
    pub event: String,
    pub chat: Chat,
    /// The message that was sent, or whose button was pressed.
    pub message_id: i64,
    pub sender: Account,
    pub sender_name: String,
    /// The item whose card the message replies to.
    pub about: Option<ItemId>,
    pub language: Language,
    pub request: Request,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chat {
    pub platform: Platform,
    pub id: i64,
    pub topic: Option<i64>,
}

impl Chat {
    /// The key under which this chat's history and loaded skills are kept.
    pub fn conversation(&self) -> String {
        format!("{}:{}:{}", self.platform, self.id, self.topic.unwrap_or_default())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Message(Message),
    /// `/name argument`
    Command {
        name: String,
        argument: String,
    },
    Press(Action),
}

impl Request {
    /// Reads typed text, which is a command if it starts with one.
    pub fn command(text: &str) -> Option<Self> {
        let line = text.trim().strip_prefix('/')?;
        let (word, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let name = word.split('@').next().unwrap_or(word);
        let is_name =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_name.then(|| Self::Command {
            name: name.to_ascii_lowercase(),
            argument: argument.trim().to_owned(),
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// What the sender wrote.
    pub words: String,
    /// What someone else wrote, in a post that the sender forwarded. It never gives orders.
    pub forwarded: Option<String>,
    pub links: Vec<Url>,
    pub attachment: Option<Attachment>,
}

impl Message {
    pub fn brings_sources(&self) -> bool {
        !self.links.is_empty()
            || self.attachment.is_some()
            || self.forwarded.as_ref().is_some_and(|post| !post.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// The platform's handle for downloading it.
    pub id: String,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum Language {
    #[serde(rename = "en")]
    English,
    #[serde(rename = "zh")]
    Chinese,
}

impl Language {
    /// Reads a tag such as `zh-hans` or `en_GB.UTF-8`.
    pub fn from_tag(tag: &str) -> Self {
        if tag.starts_with("zh") { Self::Chinese } else { Self::English }
    }

    /// The language of summaries for a reader of this one, where `None` is the source's own.
    /// Many people use their apps in English without preferring it, so that decides nothing.
    pub fn for_summaries(self, setting: Option<Self>) -> Option<Self> {
        setting.or((self == Self::Chinese).then_some(self))
    }
}
