//! What a library holds, and what a search of it returns.

use std::ops::Range;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Failure, ItemId, Origin};

/// A saved source, without its text.
#[derive(Clone, Debug, Serialize, sqlx::FromRow)]
pub struct Item {
    pub id: ItemId,
    pub title: String,
    pub author: Option<String>,
    pub url: Option<String>,
    #[serde(skip)]
    pub direct_media: bool,
    pub language: Option<String>,
    pub duration: Option<f64>,
    pub words: i32,
    pub origin: Origin,
    pub note: Option<String>,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub summary: Summary,
    pub summarised_by_model: bool,
    pub saved_at: DateTime<Utc>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, sqlx::FromRow)]
pub struct Summary {
    #[serde(rename = "summary")]
    #[sqlx(rename = "summary")]
    pub text: String,
    #[sqlx(json)]
    pub key_points: Vec<KeyPoint>,
    pub tags: Vec<String>,
    pub category: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyPoint {
    pub text: String,
    pub start: Option<f64>,
}

/// The outcome of saving a source.
#[derive(Clone, Debug)]
pub struct Saved {
    pub item: Item,
    pub duplicate: bool,
    /// A later step that failed. The item is stored all the same, and the step is tried again.
    pub setback: Option<Failure>,
}

/// A sentence's bytes within some text, and the second at which it is said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    pub bytes: Range<usize>,
    pub start: Option<f64>,
}

/// A few sentences in a row: the unit that is searched and cited.
#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct Passage {
    pub text: String,
    #[sqlx(json)]
    pub sentences: Vec<Sentence>,
    /// The analysed words of the passage and of its item's title.
    pub terms: Vec<String>,
}

/// A passage with what is needed to cite it.
#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct Hit {
    pub id: i64,
    pub item_id: ItemId,
    pub title: String,
    pub url: Option<String>,
    pub direct_media: bool,
    #[sqlx(flatten)]
    pub passage: Passage,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Citation {
    pub item_id: ItemId,
    pub title: String,
    /// Opens at `start` where the site allows it.
    pub url: Option<String>,
    pub start: Option<f64>,
    /// The whole passage.
    pub text: String,
    /// The sentence of it that bears on the matter.
    pub quote: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Answer {
    /// Markdown, in which `[1]` is the first citation.
    #[serde(rename = "answer")]
    pub text: String,
    pub citations: Vec<Citation>,
    /// If not, the citations are the answer.
    pub by_model: bool,
    /// Why the model that is configured did not write this answer.
    #[serde(skip)]
    pub setback: Option<Failure>,
}
