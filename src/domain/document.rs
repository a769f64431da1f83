//! What goes into extraction, and what comes out.

use std::path::PathBuf;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use url::Url;

use super::Point;

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Link(Url),
    /// `name` is what its sender calls the file, which may lie under a temporary path.
    File {
        path: PathBuf,
        name: String,
    },
    /// Pictures that were sent together, and are read as one source.
    Album {
        paths: Vec<PathBuf>,
        name: String,
    },
    /// Words that were sent as they are, such as a forwarded post.
    Text(String),
    /// What a skill's tool has read.
    Document(Box<Document>),
}

impl Source {
    /// How the model refers to this source. It never sees a path.
    pub fn address(&self) -> String {
        match self {
            Self::Link(url) => url.to_string(),
            Self::File { name, .. } | Self::Album { name, .. } => format!("attachment:{name}"),
            Self::Text(_) | Self::Document(_) => "attachment:text".into(),
        }
    }

    /// A short name that is safe to log.
    pub fn label(&self) -> &str {
        match self {
            Self::Link(url) => url.host_str().unwrap_or_default(),
            Self::File { name, .. } | Self::Album { name, .. } => name,
            Self::Text(_) | Self::Document(_) => "text",
        }
    }
}

/// Words spoken between two times, in seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub start: f64,
    pub end: f64,
    pub text: String,
}

/// Where a document's text came from.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    sqlx::Type,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "origin", rename_all = "snake_case")]
pub enum Origin {
    Article,
    #[default]
    Text,
    Captions,
    AutomaticCaptions,
    Speech,
    /// What someone wrote in a post or a message.
    Post,
    /// What the language model read in pictures or scanned pages.
    Pictures,
    Resolver,
    /// From a skill's script.
    Skill,
    /// The source has no speech or text; at most its description was kept.
    Description,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Document {
    pub title: String,
    pub author: Option<String>,
    pub url: Option<String>,
    /// Whether `url` is the recording itself, and not a page about it.
    #[serde(skip)]
    pub direct_media: bool,
    pub language: Option<String>,
    pub duration: Option<f64>,
    pub origin: Origin,
    /// Plain text, with a blank line between paragraphs.
    pub text: String,
    /// For timed media, the pieces of `text` in order.
    pub segments: Vec<Segment>,
    /// For a PDF, the byte of `text` at which each page starts.
    #[serde(skip)]
    pub pages: Vec<usize>,
    /// The text with its headings, lists, tables and code, for reading.
    pub markdown: Option<String>,
    #[serde(flatten)]
    pub details: Details,
    /// Keys of the source that only its contents revealed.
    #[serde(skip)]
    pub aliases: Vec<String>,
    /// The address at which anyone would have got the same.
    #[serde(skip)]
    pub public_link: Option<Url>,
}

impl Document {
    /// Whether it may be the recording of this duration.
    pub fn lasts(&self, duration: Option<f64>) -> bool {
        self.duration.zip(duration).is_some_and(|(a, b)| (a - b).abs() < 1.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub published: Option<NaiveDate>,
    pub cover: Option<String>,
    /// What its author wrote about a recording.
    pub description: Option<String>,
    pub chapters: Vec<Point>,
    pub partial: Option<Gap>,
}

/// What a text lacks of its source.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Gap {
    /// The site gives the rest only to those who pay or log in.
    Preview,
    CutOff,
    /// Its transcription is going on, or was stopped and can be taken up again.
    Unfinished,
    /// A page's text was kept, but not what its player plays.
    Recording,
    /// Some or all of its pictures were not read.
    Pictures,
}

/// A link that stands for many sources. It travels as an error, as it is no document.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("a collection of {} entries", entries.len())]
pub struct Collection {
    pub title: String,
    pub entries: Vec<Url>,
    /// Whether it has more entries than the limit let in.
    pub has_more: bool,
}
