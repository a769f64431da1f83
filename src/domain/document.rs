//! What goes into extraction, and what comes out.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use url::Url;

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Link(Url),
    /// `name` is what its sender calls the file, which may lie under a temporary path.
    File {
        path: PathBuf,
        name: String,
    },
}

impl Source {
    /// How the model refers to this source. It never sees a path.
    pub fn address(&self) -> String {
        match self {
            Self::Link(url) => url.to_string(),
            Self::File { name, .. } => format!("attachment:{name}"),
        }
    }

    /// A short name that is safe to log.
    pub fn label(&self) -> &str {
        match self {
            Self::Link(url) => url.host_str().unwrap_or_default(),
            Self::File { name, .. } => name,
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
}
