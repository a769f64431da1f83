//! The slash commands, the same on every platform.

use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

/// In the order of the menu. Each has a `command-NAME` text.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Command {
    Ask,
    Search,
    Save,
    Recent,
    Digest,
    Tags,
    New,
    Tag,
    Rename,
    Note,
    Delete,
    Undo,
    Retry,
    Glossary,
    Status,
    Usage,
    Settings,
    Skills,
    Web,
    Export,
    Link,
    Unlink,
    Erase,
    Invite,
    Approve,
    Revoke,
    People,
    Help,
    Start,
    #[strum(disabled)]
    Unknown,
}

impl Command {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::iter()
    }

    /// Whether words may follow it. If so, an `argument-NAME` text says which.
    pub fn takes_words(self) -> bool {
        use Command::*;
        !matches!(
            self,
            Recent
                | Tags
                | New
                | Status
                | Usage
                | Skills
                | Web
                | Export
                | Unlink
                | People
                | Help
                | Unknown
        )
    }

    /// Reads typed text that starts with a command: the command, the bot that it names, and the rest.
    pub fn read(text: &str) -> Option<(Self, Option<&str>, &str)> {
        let line = text.trim().strip_prefix('/')?;
        let (word, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let (name, bot) =
            word.split_once('@').map_or((word, None), |(name, bot)| (name, Some(bot)));
        let is_name =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_name.then(|| (name.parse().unwrap_or(Self::Unknown), bot, argument.trim()))
    }
}
