//! Turns a link or a file into a [`Document`].
//!
//! It takes two steps, so that a source which turns out to be known is not downloaded:
//! [`Extractor::locate`] finds out what a source is, and [`Extractor::read`] gets its text.

mod apart;
mod archive;
mod article;
pub mod feed;
mod file;
mod html;
mod pdf;
mod pictures;
pub mod platforms;
mod post;
mod probe;
mod recording;
mod resolver;
pub mod subtitles;
mod visit;
mod web;
pub mod ytdlp;

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::Result;
pub use apart::read_archive_on_stdin;
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
pub use ytdlp::keep_current as keep_ytdlp_current;

use crate::{
    config::Config,
    domain::{Cause, Details, Document, LibraryId, Origin, Point, Progress, Segment, Source},
    inference::Speech,
    llm::Model,
    net::{self, Fetcher, Guard, Hop, Pace},
    text::{self, one_line, passages, tidy, transcript},
};

/// The memory of a program that reads one document or picture.
const READER_MB: u64 = 1000;
const PROGRAMS_AT_ONCE: usize = 6;

pub struct Extractor {
    config: Arc<Config>,
    guard: Arc<Guard>,
    pace: Pace,
    pub speech: Speech,
    seats: recording::Seats,
    /// For yt-dlp and the readers of documents, which each take much memory.
    programs: Semaphore,
    model: Option<Arc<Model>>,
}

pub struct Located {
    /// Every identity that the source turned out to have.
    pub keys: Vec<String>,
    place: Place,
}

impl Located {
    /// A source whose text is at hand.
    pub fn ready(keys: Vec<String>, document: Document) -> Self {
        Self { keys, place: Place::Ready(Box::new(document)) }
    }

    /// The link that would be read.
    pub fn link(&self) -> Option<&url::Url> {
        match &self.place {
            Place::Web(destination) => Some(&destination.link),
            _ => None,
        }
    }
}

enum Place {
    File { kind: file::Kind, path: PathBuf, name: String },
    Album { paths: Vec<PathBuf>, name: String },
    Web(Box<web::Destination>),
    Ready(Box<Document>),
}

impl Extractor {
    pub fn new(config: Arc<Config>, model: Option<Arc<Model>>) -> Self {
        Self {
            model,
            pace: Pace::new(Duration::from_secs_f64(config.site_pause_seconds), 3),
            guard: Arc::new(Guard::new(config.fetch_allow.clone())),
            speech: Speech::new(Arc::clone(&config)),
            seats: recording::Seats::default(),
            programs: Semaphore::new(PROGRAMS_AT_ONCE),
            config,
        }
    }

    pub async fn extract(
        &self,
        source: &Source,
        library: LibraryId,
        progress: &Progress,
    ) -> Result<Document> {
        self.read(self.locate(source, progress).await?, library, progress).await
    }

    /// A picture from a saved item's page, and its type. Browsers load nothing from other hosts.
    pub async fn cover(&self, mut url: url::Url) -> Result<(&'static str, Vec<u8>)> {
        let fetcher = Fetcher::new(Arc::clone(&self.guard), Duration::from_secs(10)).await?;
        for _ in 0..self.config.max_redirects {
            match fetcher.get(&url, &Default::default()).await? {
                Hop::Redirect(next) => url = next,
                Hop::Arrived(response) => {
                    let bytes = net::read_body(response, self.config.page_limit()).await?;
                    let kind = infer::get(&bytes)
                        .filter(|kind| kind.matcher_type() == infer::MatcherType::Image);
                    return Ok((kind.ok_or(Cause::NotFound.with(""))?.mime_type(), bytes));
                }
            }
        }
        Err(Cause::NotFound.with("").into())
    }

    /// Follows a link's redirects, or hashes a file.
    pub async fn locate(&self, source: &Source, progress: &Progress) -> Result<Located> {
        match source {
            Source::Link(url) => self.follow(url, progress).await,
            Source::File { path, name } => self.fingerprint(path, name).await,
            Source::Album { paths, name } => {
                let mut key = String::from("album");
                for path in paths {
                    key.extend(self.fingerprint(path, name).await?.keys);
                }
                Ok(Located {
                    keys: vec![key],
                    place: Place::Album { paths: paths.clone(), name: name.clone() },
                })
            }
            Source::Text(text) => {
                let words = tidy(text);
                let post = Document {
                    title: headline(&words),
                    origin: Origin::Post,
                    text: words,
                    ..Document::default()
                };
                Ok(Located::ready(vec![text_key(text)], post))
            }
            Source::Document(document) => {
                let link = document.url.as_ref().and_then(|url| url.parse().ok());
                let key = link.map_or_else(
                    || text_key(&document.text),
                    |link| text::sites::identify(&link).key,
                );
                Ok(Located::ready(vec![key], Document::clone(document)))
            }
        }
    }

    /// `library` is the one that it is read for, which may have the use of the operator's cookies.
    pub async fn read(
        &self,
        located: Located,
        library: LibraryId,
        progress: &Progress,
    ) -> Result<Document> {
        // The larger futures here and below are boxed. Nested whole, they overflow a thread's stack.
        let document = match located.place {
            Place::File { kind, path, name } => {
                Box::pin(self.read_file(kind, &path, &name, progress)).await?
            }
            Place::Album { paths, name } => self.read_pictures(&paths, &name, progress).await?,
            Place::Web(destination) => {
                Box::pin(self.read_web(*destination, library, progress)).await?
            }
            Place::Ready(document) => *document,
        };
        Ok(cleaned(document))
    }
}

fn text_key(text: &str) -> String {
    format!("text:{}", hex::encode(Sha256::digest(text)))
}

/// Sites' data can hold anything, at any length.
fn cleaned(document: Document) -> Document {
    Document {
        title: one_line(&document.title, 300),
        author: document
            .author
            .map(|author| one_line(&author, 100))
            .filter(|author| !author.is_empty()),
        language: document
            .language
            .map(|tag| one_line(&text::primary_subtag(&tag), 8))
            .or_else(|| text::language_of(&document.text)),
        details: cleaned_details(document.details),
        ..document
    }
}

fn cleaned_details(details: Details) -> Details {
    let chapter = |chapter: Point| Point { text: one_line(&chapter.text, 100), ..chapter };
    Details {
        cover: details
            .cover
            .and_then(|cover| url::Url::parse(&cover).ok())
            .filter(|cover| cover.scheme().starts_with("http"))
            .map(String::from),
        description: details
            .description
            .map(|text| tidy(&text[..text.floor_char_boundary(3000)]))
            .filter(|text| !text.is_empty()),
        chapters: details.chapters.into_iter().take(200).map(chapter).collect(),
        ..details
    }
}

/// A title for words that have none: their first sentence.
fn headline(text: &str) -> String {
    let opening =
        Document { text: text.lines().next().unwrap_or_default().into(), ..Document::default() };
    let first = passages::sentences(&opening).into_iter().next();
    first.map(|sentence| one_line(&opening.text[sentence.bytes], 60)).unwrap_or_default()
}

/// `about` with a transcript for its text. If there are no words, it keeps the text that it has.
/// Otherwise that is its description.
fn with_transcript(about: Document, origin: Origin, segments: Vec<Segment>) -> Document {
    match transcript::compose(segments) {
        (text, _) if text.is_empty() => Document { origin: Origin::Description, ..about },
        (text, segments) => {
            let details = Details {
                description: Some(about.text).filter(|text| *text != about.title),
                ..about.details
            };
            Document { origin, text, segments, details, markdown: None, ..about }
        }
    }
}
