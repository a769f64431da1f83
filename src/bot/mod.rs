//! Chat platforms. An adapter normalises what arrives and renders what is sent, and no more.

mod access;
mod bots;
mod discord;
mod post;
mod reception;
pub mod split;
mod telegram;
mod visits;

use std::{collections::HashMap, path::Path, sync::Arc};

pub use access::Access;
use anyhow::Result;
use async_trait::async_trait;
pub use bots::Bots;
pub use reception::Reception;
pub use visits::{Freshness, Visit};

use crate::domain::{Attachment, Chat, Inbound, Interaction, Platform, Reply};

#[async_trait]
pub trait Channel: Send + Sync {
    fn platform(&self) -> Platform;

    /// Hands what arrives to `reception`. Returns only if the platform shuts the bot out.
    async fn listen(self: Arc<Self>, reception: &Reception) -> Result<()>;

    /// Where the platform posts what arrives, if it does. Every `serve` process takes those.
    fn webhook(self: Arc<Self>, _: Arc<Reception>) -> axum::Router {
        axum::Router::new()
    }

    /// Shows the sender at once that the message was taken.
    async fn acknowledge(&self, inbound: &Inbound);

    /// Sends `reply`, in place of the message `replacing` if one is given.
    ///
    /// Returns the id of the first message, or `None` if there is none or the chat takes no
    /// messages from the bot. An error means that trying later may work.
    async fn send(&self, to: &Target, reply: &Reply, replacing: Option<i64>)
    -> Result<Option<i64>>;

    async fn download(&self, attachment: &Attachment, to: &Path) -> Result<()>;

    /// An error means that the platform could not be asked.
    async fn survey(&self, inquiry: &Inquiry) -> Result<Survey>;

    /// Whether the group's messages reach the bot only if they address it.
    async fn is_deaf(&self, group: i64) -> bool;
}

/// Where a reply goes.
#[derive(Clone)]
pub struct Target {
    pub chat: Chat,
    pub message_id: Option<i64>,
    pub interaction: Option<Interaction>,
    /// Whether something has been sent for the interaction already.
    pub is_answered: bool,
}

impl From<Chat> for Target {
    fn from(chat: Chat) -> Self {
        Self { chat, message_id: None, interaction: None, is_answered: false }
    }
}

impl From<&Inbound> for Target {
    fn from(inbound: &Inbound) -> Self {
        Self {
            message_id: inbound.message_id,
            interaction: inbound.interaction.clone(),
            ..inbound.chat.into()
        }
    }
}

/// Asks what a person is to a group, and who can read its rooms.
pub struct Inquiry {
    pub group: i64,
    pub person: Option<i64>,
    /// The group's chat in which the reply will be read. With none, only `person` reads it.
    pub chat: Option<i64>,
    /// The rooms in which something was saved, and whether each was open when last asked.
    pub rooms: Vec<(i64, bool)>,
}

#[derive(Default)]
pub struct Survey {
    pub rank: Rank,
    /// The room that the chat belongs to, on a platform that has rooms.
    pub here: Option<i64>,
    /// A room that is left out no longer exists.
    pub rooms: HashMap<i64, Reach>,
}

impl Survey {
    /// For a group that the bot can no longer look into.
    fn blind(inquiry: &Inquiry) -> Self {
        Self {
            rooms: inquiry.rooms.iter().map(|(room, _)| (*room, Reach::Closed)).collect(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    #[default]
    Outsider,
    Member,
    Admin,
}

/// How a room's readers compare with the reply's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The whole group can read it.
    Open,
    /// Exactly the reply's readers can.
    Alike,
    /// All of the reply's readers can, and others.
    Readable,
    Closed,
}
