//! Turns a link or a file into a [`Document`].
//!
//! It takes two steps, so that a source which turns out to be known is not downloaded:
//! [`Extractor::locate`] finds out what a source is, and [`Extractor::read`] gets its text.

mod article;
mod file;
mod recording;
mod subtitles;
mod web;
mod ytdlp;

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;

use crate::{
    config::Config,
    domain::{Document, Origin, Progress, Segment, Source},
    inference::Speech,
    net::Guard,
    text::{self, one_line, transcript},
};

pub struct Extractor {
    config: Arc<Config>,
    guard: Arc<Guard>,
    speech: Speech,
}

pub struct Located {
    /// Every identity that the source turned out to have.
    pub keys: Vec<String>,
    place: Place,
}

enum Place {
    File { kind: file::Kind, path: PathBuf, name: String },
    Web(Box<web::Destination>),
}

impl Extractor {
    pub fn new(config: Arc<Config>) -> Self {
        Self {
            guard: Arc::new(Guard::new(config.fetch_allow.clone())),
            speech: Speech::new(Arc::clone(&config)),
            config,
        }
    }

    pub async fn extract(&self, source: &Source, progress: &Progress) -> Result<Document> {
        self.read(self.locate(source, progress).await?, progress).await
    }

    /// Follows a link's redirects, or hashes a file.
    pub async fn locate(&self, source: &Source, progress: &Progress) -> Result<Located> {
        match source {
            Source::Link(url) => self.follow(url, progress).await,
            Source::File { path, name } => self.fingerprint(path, name).await,
        }
    }

    pub async fn read(&self, located: Located, progress: &Progress) -> Result<Document> {
        let document = match located.place {
            Place::File { kind, path, name } => {
                self.read_file(kind, &path, &name, progress).await?
            }
            Place::Web(destination) => self.read_web(*destination, progress).await?,
        };
        Ok(Document {
            title: one_line(&document.title, 300),
            author: document
                .author
                .map(|author| one_line(&author, 100))
                .filter(|author| !author.is_empty()),
            language: document
                .language
                .map(|tag| one_line(&text::primary_subtag(&tag), 8))
                .or_else(|| text::language_of(&document.text)),
            ..document
        })
    }
}

/// `about` with a transcript for its text. If there are no words, it keeps the text that it has.
fn with_transcript(about: Document, origin: Origin, segments: Vec<Segment>) -> Document {
    match transcript::compose(segments) {
        (text, _) if text.is_empty() => Document { origin: Origin::Description, ..about },
        (text, segments) => Document { origin, text, segments, ..about },
    }
}
