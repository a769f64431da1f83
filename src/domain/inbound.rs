//! What a person asks of Krawl, in the same shape from every platform.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Account, Action, Command, ItemId, Platform};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inbound {
    /// Names the platform's event, so that one delivered twice is handled once.
    pub event: String,
    pub chat: Chat,
    /// The message that was sent, or whose button was pressed.
    pub message_id: Option<i64>,
    pub interaction: Option<Interaction>,
    /// The group itself, for its anonymous admins and for a channel's posts.
    pub sender: Account,
    pub sender_name: String,
    pub group_name: Option<String>,
    /// False for links that were merely posted in a group, and for what Krawl starts by itself.
    pub is_addressed: bool,
    pub is_edit: bool,
    /// Whether the chat is a Telegram channel, where all that is said goes to its subscribers.
    pub is_broadcast: bool,
    /// The item whose card the message replies to.
    pub about: Option<ItemId>,
    pub language: Language,
    pub request: Request,
}

/// The platform's handle for answering.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Interaction {
    Command(String),
    Press(String),
    Inline(String),
}

impl Inbound {
    /// A plain request to the bot.
    pub fn new(
        event: String,
        chat: Chat,
        sender: i64,
        sender_name: String,
        request: Request,
    ) -> Self {
        Self {
            event,
            chat,
            message_id: None,
            interaction: None,
            sender: Account { platform: chat.platform, id: sender },
            sender_name,
            group_name: None,
            is_addressed: true,
            is_edit: false,
            is_broadcast: false,
            about: None,
            language: Language::English,
            request,
        }
    }

    /// The account whose library this is for: the group's, or else the sender's.
    pub fn place(&self) -> Account {
        self.chat.group().unwrap_or(self.sender)
    }

    /// The key under which one person's requests in a conversation take turns.
    pub fn speaker(&self) -> String {
        format!("{} {}", self.chat.conversation(), self.sender.id)
    }
}

/// One of two accounts that are being linked, and where to tell it how that goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Side {
    pub account: Account,
    pub name: String,
    pub chat: Chat,
    pub language: Language,
}

impl From<&Inbound> for Side {
    fn from(inbound: &Inbound) -> Self {
        let name = inbound.group_name.as_ref().unwrap_or(&inbound.sender_name).clone();
        Self { account: inbound.place(), name, chat: inbound.chat, language: inbound.language }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chat {
    pub platform: Platform,
    /// On Discord, a channel or a thread.
    pub id: i64,
    pub topic: Option<i64>,
    /// The group or server that it is part of. `None` for a private chat.
    pub group: Option<i64>,
}

impl Chat {
    pub fn group(&self) -> Option<Account> {
        Some(Account { platform: self.platform, id: self.group? })
    }

    /// The key under which this chat's history and loaded skills are kept.
    pub fn conversation(&self) -> String {
        format!("{}:{}:{}", self.platform, self.id, self.topic.unwrap_or_default())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Message(Message),
    /// A command, and the words after it.
    Command(Command, String),
    Press(Action),
    /// Words typed after the bot's name in some other chat.
    Inline(String),
    /// The bot has been added to a group.
    Joined,
    /// A digest is due, of what has been saved since then.
    Digest(DateTime<Utc>),
}

impl Request {
    /// These are open to a guest whose other account is the one that is trusted.
    pub fn is_about_linking(&self) -> bool {
        matches!(
            self,
            Self::Command(Command::Link, _)
                | Self::Press(Action::ConfirmLink(_) | Action::CancelLink(_))
        )
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// What the sender wrote.
    pub words: String,
    /// What someone else wrote, in a post that the sender forwarded. It never gives orders.
    pub forwarded: Option<String>,
    pub links: Vec<Url>,
    pub attachments: Vec<Attachment>,
}

impl Message {
    pub fn brings_sources(&self) -> bool {
        !self.links.is_empty()
            || !self.attachments.is_empty()
            || self.forwarded.as_ref().is_some_and(|post| !post.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// The platform's handle for downloading it.
    pub id: String,
    pub name: String,
    pub is_picture: bool,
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
