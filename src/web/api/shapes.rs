//! What the API takes and gives. These comments are its description.

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    domain::{self, BatchId, Fate, Language},
    store::EntryState,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewItem {
    /// A link, or the text that an app shares with links in it.
    pub url: Option<String>,
    /// Words to save as they are, in place of a link.
    pub text: Option<String>,
    pub note: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes a form that is read as a stream")]
pub struct Upload {
    #[schema(format = Binary)]
    file: String,
}

#[derive(Deserialize, IntoParams)]
pub struct Patience {
    /// Seconds to wait for the task to end, up to 120.
    #[serde(default)]
    pub wait: u8,
}

#[derive(Serialize, ToSchema)]
pub struct Task {
    id: i64,
    pub done: bool,
    entries: Vec<TaskEntry>,
}

#[derive(Serialize, ToSchema)]
struct TaskEntry {
    source: String,
    /// `waiting`, `saved`, `duplicate`, `no_text` for a link that is kept, or `skipped`.
    status: &'static str,
    item_id: Option<i64>,
    /// What is being done, or what went wrong.
    detail: Option<String>,
}

impl Task {
    pub fn new(id: BatchId, states: Vec<EntryState>, language: Language) -> Self {
        let entry = |EntryState { label, step, fate }: EntryState| TaskEntry {
            source: label,
            status: match fate {
                None => "waiting",
                Some(Fate::Saved(_) | Fate::Applied) => "saved",
                Some(Fate::Duplicate(_)) => "duplicate",
                Some(Fate::Kept(..)) => "no_text",
                Some(Fate::Skipped(_)) => "skipped",
            },
            item_id: fate.as_ref().and_then(Fate::item).map(|item| item.0),
            detail: fate
                .as_ref()
                .and_then(Fate::failure)
                .map(|failure| failure.reason(language))
                .or(step.map(|step| step.describe(language))),
        };
        Self {
            id: id.0,
            done: states.iter().all(|state| state.fate.is_some()),
            entries: states.into_iter().map(entry).collect(),
        }
    }
}

#[derive(Deserialize, IntoParams)]
pub struct Listing {
    pub tag: Option<String>,
    pub category: Option<String>,
    pub site: Option<String>,
    pub saved_by: Option<String>,
    pub saved_from: Option<NaiveDate>,
    pub saved_to: Option<NaiveDate>,
    #[serde(default)]
    pub offset: usize,
    /// Up to 200. Default: 50.
    pub limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub struct Items {
    pub total: usize,
    pub items: Vec<Item>,
}

#[derive(Serialize, ToSchema)]
pub struct Item {
    id: i64,
    title: String,
    url: Option<String>,
    author: Option<String>,
    /// `ready`, `no_text`, `blocked` or `failed`.
    status: &'static str,
    /// In seconds.
    duration: Option<f64>,
    summary: String,
    key_points: Vec<Timed>,
    notes: Vec<Timed>,
    tags: Vec<String>,
    category: Option<String>,
    saved_by: Option<String>,
    saved_at: DateTime<Utc>,
}

#[derive(Serialize, ToSchema)]
pub struct Timed {
    pub text: String,
    pub start: Option<f64>,
}

impl From<domain::Item> for Item {
    fn from(item: domain::Item) -> Self {
        let timed = |points: Vec<domain::Point>| {
            points.into_iter().map(|point| Timed { text: point.text, start: point.start }).collect()
        };
        let status = item.status();
        let domain::Item {
            id,
            title,
            url,
            author,
            duration,
            summary,
            notes,
            saved_by,
            saved_at,
            ..
        } = item;
        let domain::Summary { text, key_points, tags, category } = summary;
        Self {
            id: id.0,
            title,
            url,
            author,
            status,
            duration,
            summary: text,
            key_points: timed(key_points),
            notes: timed(notes),
            tags,
            category,
            saved_by,
            saved_at,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct WholeItem {
    #[serde(flatten)]
    pub item: Item,
    pub text: String,
    pub segments: Vec<Timed>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    pub title: Option<String>,
    /// All that it is to have.
    pub tags: Option<Vec<String>>,
    pub category: Option<String>,
    /// One more, which may open with a time such as 1:05.
    pub note: Option<String>,
}

#[derive(Deserialize, IntoParams)]
pub struct Query {
    pub q: String,
    /// Up to 50. Default: 5.
    pub top_k: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub struct Results {
    pub results: Vec<Passage>,
}

#[derive(Serialize, ToSchema)]
pub struct Passage {
    item_id: i64,
    title: String,
    /// Opens at `start` where the site allows it.
    url: Option<String>,
    start: Option<f64>,
    text: String,
    /// Its most relevant sentence.
    quote: String,
    /// False if it is only the closest that there is.
    relevant: bool,
}

impl From<domain::Citation> for Passage {
    fn from(
        domain::Citation { item_id, title, url, start, text, quote, relevant, .. }: domain::Citation,
    ) -> Self {
        Self { item_id: item_id.0, title, url, start, text, quote, relevant }
    }
}

#[derive(Deserialize, ToSchema)]
pub struct Question {
    pub question: String,
}

#[derive(Serialize, ToSchema)]
pub struct Answer {
    /// Markdown, in which `[1]` is the first citation.
    pub answer: String,
    pub citations: Vec<Passage>,
    /// Why the model did not write it.
    pub warning: Option<String>,
}
