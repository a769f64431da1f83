//! What a search of a library takes, and what it returns.

use std::ops::Range;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::{Failure, ItemId};

/// Which items to look in. Days are in the library's time zone.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Filter {
    pub item_ids: Option<Vec<ItemId>>,
    /// The first day that counts.
    pub saved_from: Option<NaiveDate>,
    /// The last day that counts.
    pub saved_to: Option<NaiveDate>,
    pub tag: Option<String>,
    pub category: Option<String>,
    pub site: Option<String>,
    pub saved_by: Option<String>,
    /// Only what the asker saved.
    #[serde(skip)]
    pub is_own: bool,
}

impl Filter {
    pub fn item(id: ItemId) -> Self {
        Self { item_ids: Some(vec![id]), ..Self::default() }
    }

    /// Each of these conditions, or `other`'s where there is none.
    pub fn or(self, other: Self) -> Self {
        Self {
            item_ids: self.item_ids.or(other.item_ids),
            saved_from: self.saved_from.or(other.saved_from),
            saved_to: self.saved_to.or(other.saved_to),
            tag: self.tag.or(other.tag),
            category: self.category.or(other.category),
            site: self.site.or(other.site),
            saved_by: self.saved_by.or(other.saved_by),
            is_own: self.is_own || other.is_own,
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// A sentence's bytes within some text, and the second at which it is said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    pub bytes: Range<usize>,
    pub start: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
}

/// Whose words a passage has: the source's, its description's, the summary's or a person's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, sqlx::Type, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "part", rename_all = "snake_case")]
pub enum Part {
    Text,
    Description,
    Summary,
    Note,
}

/// A few sentences in a row: the unit that is searched and cited.
#[derive(Clone, Debug, PartialEq, Serialize, sqlx::FromRow)]
pub struct Passage {
    pub part: Part,
    /// Its place among the passages of that part, from zero.
    pub position: i32,
    pub text: String,
    #[sqlx(json)]
    pub sentences: Vec<Sentence>,
    /// The analysed words of its item's title, then those of each sentence after a [`Self::BREAK`].
    pub terms: Vec<String>,
}

impl Passage {
    pub const BREAK: &str = ".";

    pub fn sentence_terms(&self) -> impl Iterator<Item = &[String]> {
        self.terms.split(|term| term == Self::BREAK).skip(1)
    }

    pub fn sentence_texts(&self) -> impl Iterator<Item = &str> {
        self.sentences.iter().map(|sentence| &self.text[sentence.bytes.clone()])
    }

    pub fn start(&self) -> Option<f64> {
        self.sentences.first()?.start
    }
}

/// A passage with what is needed to cite it.
#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct Hit {
    pub item_id: ItemId,
    pub title: String,
    pub url: Option<String>,
    pub direct_media: bool,
    #[sqlx(flatten)]
    pub passage: Passage,
    /// Whether it is close enough to the question to be offered as an answer with no model.
    #[sqlx(skip)]
    pub is_relevant: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Citation {
    pub item_id: ItemId,
    pub title: String,
    /// Opens at `start` where the site allows it.
    pub url: Option<String>,
    pub start: Option<f64>,
    pub page: Option<usize>,
    pub part: Part,
    #[serde(skip)]
    pub position: i32,
    /// The whole passage.
    pub text: String,
    /// The sentence of it that bears on the matter.
    pub quote: String,
    /// Whether the passage scored as an answer, and not merely as the closest there is.
    pub relevant: bool,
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
