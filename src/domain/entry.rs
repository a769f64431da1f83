//! What an import, an upload or the API brings to be saved.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Account, Details, Failure, ItemId, Origin, Point, Segment, Settings};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub content: Content,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub folder: Option<String>,
    pub note: Option<String>,
    pub saved_at: Option<DateTime<Utc>>,
    pub saved_by: Option<String>,
    /// The item that it completes.
    pub into: Option<ItemId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Link(Url),
    Text(String),
    /// A file that is kept until it is read. Its name is the entry's title.
    Upload(uuid::Uuid),
    Archived(Box<Archived>),
    Manifest(Box<Manifest>),
    /// Something that cannot be saved, and why.
    Unusable(Failure),
}

impl From<Content> for Entry {
    fn from(content: Content) -> Self {
        Self {
            content,
            title: None,
            tags: Vec::new(),
            folder: None,
            note: None,
            saved_at: None,
            saved_by: None,
            into: None,
        }
    }
}

impl Entry {
    /// What a person knows it by.
    pub fn label(&self) -> String {
        match (&self.content, &self.title) {
            (Content::Link(url), _) => url[url::Position::BeforeHost..].to_owned(),
            (_, Some(title)) => title.clone(),
            (Content::Text(text), _) => text.chars().take(60).collect(),
            _ => String::new(),
        }
    }
}

/// An item as an export holds it. A change to these fields is a new [`Manifest::FORMAT`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, sqlx::FromRow)]
pub struct Archived {
    pub title: String,
    pub author: Option<String>,
    pub url: Option<String>,
    pub direct_media: bool,
    pub language: Option<String>,
    pub duration: Option<f64>,
    pub origin: Origin,
    /// Without the glossary's corrections.
    pub text: String,
    pub markdown: Option<String>,
    #[sqlx(json)]
    pub segments: Vec<Segment>,
    #[sqlx(json)]
    pub pages: Vec<usize>,
    #[sqlx(json)]
    pub details: Details,
    #[sqlx(json(nullable))]
    pub failure: Option<Failure>,
    pub words: i32,
    #[sqlx(json)]
    pub notes: Vec<Point>,
    pub summary: String,
    #[sqlx(json)]
    pub key_points: Vec<Point>,
    pub tags: Vec<String>,
    pub category: Option<String>,
    pub summarised_by_model: bool,
    pub tagged_by_person: bool,
    pub saved_by: Option<String>,
    pub saver: Option<Account>,
    pub saved_at: DateTime<Utc>,
    /// Whether only some of a server's members could read it.
    pub is_private: bool,
    /// The hashes by which its source is recognised.
    pub keys: Vec<String>,
}

/// What an export holds besides its items.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub settings: Settings,
    pub glossary: Vec<(String, String)>,
}

impl Manifest {
    pub const FORMAT: u32 = 1;
}

/// Who saves something, outside a chat.
#[derive(Clone, Debug, PartialEq)]
pub struct Saver {
    pub name: String,
    pub account: Option<Account>,
}

/// How an entry ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Saved(ItemId),
    Duplicate(ItemId),
    /// The link is kept, without its text.
    Kept(ItemId, Failure),
    Skipped(Failure),
    /// It was not an item.
    Applied,
}

impl Fate {
    pub fn item(&self) -> Option<ItemId> {
        match self {
            Self::Saved(item) | Self::Duplicate(item) | Self::Kept(item, _) => Some(*item),
            Self::Skipped(_) | Self::Applied => None,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Self::Kept(_, failure) | Self::Skipped(failure) = self {
            Some(failure)
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    pub imported: usize,
    pub duplicates: usize,
    pub without_text: usize,
    pub skipped: usize,
}

impl Tally {
    pub fn add(&mut self, fate: &Fate) {
        match fate {
            Fate::Saved(_) => self.imported += 1,
            Fate::Duplicate(_) => self.duplicates += 1,
            Fate::Kept(..) => self.without_text += 1,
            Fate::Skipped(_) => self.skipped += 1,
            Fate::Applied => {}
        }
    }
}

/// What an import will take, before it begins.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Estimate {
    pub entries: usize,
    /// Those that are not saved yet.
    pub links: usize,
    /// Those of them that may need transcribing.
    pub videos: usize,
    pub tokens: usize,
    pub minutes: usize,
}
