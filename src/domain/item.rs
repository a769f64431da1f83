//! What a library holds.

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use super::{Account, Cause, Details, Failure, Gap, ItemId, Origin, ShelfId};

/// A saved source, without its text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, sqlx::FromRow)]
pub struct Item {
    pub id: ItemId,
    #[serde(skip)]
    #[sqlx(rename = "shelf_id")]
    pub shelf: ShelfId,
    /// Whether it was saved in a group.
    #[serde(skip)]
    pub is_shared: bool,
    pub title: String,
    pub author: Option<String>,
    pub url: Option<String>,
    #[serde(skip)]
    pub direct_media: bool,
    pub language: Option<String>,
    pub duration: Option<f64>,
    pub words: i32,
    pub origin: Origin,
    #[serde(flatten)]
    #[sqlx(json)]
    pub details: Details,
    /// Why its text could not be had. It then has none, and is never found by a search.
    #[serde(skip)]
    #[sqlx(json(nullable))]
    pub failure: Option<Failure>,
    #[sqlx(json)]
    pub notes: Vec<Point>,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub summary: Summary,
    pub summarised_by_model: bool,
    #[serde(skip)]
    pub tagged_by_person: bool,
    /// The name of whoever saved it, and their handle if they have one.
    pub saved_by: Option<String>,
    #[serde(skip)]
    pub saver: Option<Account>,
    pub saved_at: DateTime<Utc>,
    /// By the clock of the library that it is read in.
    #[serde(skip)]
    #[sqlx(skip)]
    pub saved_on: NaiveDate,
}

impl Item {
    /// As the command line and the API name it.
    pub fn status(&self) -> &'static str {
        match &self.failure {
            Some(failure) if failure.cause == Cause::Blocked => "blocked",
            Some(_) => "failed",
            None if self.is_unfinished() => "unfinished",
            None if self.origin == Origin::Description => "no_text",
            None => "ready",
        }
    }

    pub fn is_unfinished(&self) -> bool {
        self.details.partial == Some(Gap::Unfinished)
    }

    /// Whether a person who asks may replace its text. A very short one may be a notice that
    /// was not recognised.
    pub fn is_replaceable(&self) -> bool {
        self.is_incomplete() || self.words < 150
    }

    /// Whether a file or a text sent for it would add to what it has.
    pub fn is_incomplete(&self) -> bool {
        self.failure.is_some()
            || self.origin == Origin::Description
            || self.details.partial.is_some()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, sqlx::FromRow)]
pub struct Summary {
    #[serde(rename = "summary")]
    #[sqlx(rename = "summary")]
    pub text: String,
    #[sqlx(json)]
    pub key_points: Vec<Point>,
    pub tags: Vec<String>,
    pub category: Option<String>,
}

/// A key point or a note, and the second that it is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub text: String,
    pub start: Option<f64>,
}

/// The outcome of saving a source.
#[derive(Clone, Debug)]
pub struct Saved {
    pub item: Item,
    pub duplicate: bool,
    pub related: Vec<Related>,
    /// A later step that failed. The item is stored all the same, and the step is tried again.
    pub setback: Option<Failure>,
}

#[derive(Clone, Debug, Serialize, sqlx::FromRow)]
pub struct Related {
    pub id: ItemId,
    pub title: String,
    pub url: Option<String>,
    /// Whether it has the same words, as one talk on two sites does.
    #[sqlx(skip)]
    pub is_same: bool,
}

/// What a person can change about an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Field {
    Tags,
    Title,
    Note,
}

/// Days for which a deletion can be undone.
pub const UNDO_DAYS: i32 = 7;
