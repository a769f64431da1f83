//! Files, and downloads that are read as files: which kind each is, and how it is read.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Result, bail};
use mime_guess::{Mime, mime};
use sha2::{Digest, Sha256};

use super::{Extractor, Located, Place, article, platforms, subtitles, with_transcript};
use crate::{
    config::{Config, SizeLimit},
    domain::{Cause, Document, Failure, Origin, Progress},
    text::{self, markdown},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Html,
    Markdown,
    Text,
    Subtitles,
    Recording,
    Pdf,
    /// DOCX or EPUB.
    Archive,
    Picture,
    Feed,
}

impl Kind {
    /// From the type that a server declared, or else from the name. `None` if neither says.
    pub fn of(declared: Option<&Mime>, name: &str) -> Result<Option<Self>, Failure> {
        // Servers call any file that they do not know plain text or a stream of bytes.
        let declared = declared
            .filter(|kind| {
                !["plain", "octet-stream", "download", "x-download", "force-download", "binary"]
                    .contains(&kind.subtype().as_str())
            })
            .cloned();
        let extension =
            Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if extension == "json3" {
            return Ok(Some(Self::Subtitles));
        }
        let Some(kind) = declared.or_else(|| mime_guess::from_ext(&extension).first()) else {
            return Ok(None);
        };
        Ok(Some(match (kind.type_(), kind.subtype().as_str()) {
            (_, "html" | "xhtml") => Self::Html,
            (_, "markdown" | "x-markdown") => Self::Markdown,
            (_, "vtt" | "x-subrip" | "srt" | "json") => Self::Subtitles,
            (_, "pdf" | "x-pdf") => Self::Pdf,
            (_, "epub" | "vnd.openxmlformats-officedocument.wordprocessingml.document") => {
                Self::Archive
            }
            (_, "rss" | "xml") => Self::Feed,
            (mime::IMAGE, subtype) if subtype != "svg" => Self::Picture,
            (mime::TEXT, _) => Self::Text,
            (mime::AUDIO | mime::VIDEO, _) | (_, "ogg" | "mp4") => Self::Recording,
            // The name of the script that serves a download.
            (_, "octet-stream" | "x-httpd-php") => return Ok(None),
            _ => {
                return Err(Cause::UnsupportedFormat.with(if extension.is_empty() {
                    kind.essence_str()
                } else {
                    &extension
                }));
            }
        }))
    }

    pub fn limit(self, config: &Config) -> SizeLimit {
        match self {
            Self::Recording => config.recording_limit(),
            Self::Html | Self::Feed | Self::Picture => config.page_limit(),
            Self::Markdown | Self::Text | Self::Subtitles | Self::Pdf | Self::Archive => {
                config.document_limit()
            }
        }
    }

    /// `named` is what its name or its server says, which an unmistakable opening overrules.
    pub fn of_file(path: &Path, named: Result<Option<Self>, Failure>) -> Result<Self> {
        let mut opening = Vec::new();
        File::open(path)?.take(4096).read_to_end(&mut opening)?;
        let text = text::decode(&opening);
        Ok(match named {
            _ if opening.starts_with(b"%PDF-") => Self::Pdf,
            _ if opening.starts_with(b"PK\x03\x04") => Self::Archive,
            _ if text.starts_with("WEBVTT") => Self::Subtitles,
            Ok(Some(kind)) => kind,
            Err(unsupported) => bail!(unsupported),
            Ok(None) if !is_binary(&text) => {
                if infer::text::is_html(&opening) {
                    Self::Html
                } else {
                    Self::Text
                }
            }
            Ok(None) if infer::is_image(&opening) => Self::Picture,
            Ok(None) => Self::Recording,
        })
    }
}

impl Extractor {
    pub(super) async fn fingerprint(&self, path: &Path, name: &str) -> Result<Located> {
        let unreadable = |reason: &dyn std::fmt::Display| {
            Cause::UnreadableFile.with(format!("{name}: {reason}"))
        };
        let found = std::fs::metadata(path).map_err(|error| unreadable(&error.kind()))?;
        if !found.is_file() {
            return Err(unreadable(&"not a regular file").into());
        }
        let mut file = File::open(path).map_err(|error| unreadable(&error.kind()))?;
        let kind = Kind::of_file(path, Kind::of(None, name))?;
        kind.limit(&self.config).check(found.len())?;
        let digest = tokio::task::spawn_blocking(move || {
            let (mut digest, mut block) = (Sha256::new(), vec![0; 1 << 16]);
            while let length @ 1.. = file.read(&mut block)? {
                digest.update(&block[..length]);
            }
            anyhow::Ok(digest.finalize())
        });
        let keys = vec![format!("file:{}", hex::encode(digest.await??))];
        Ok(Located {
            keys,
            place: Place::File { kind, path: path.to_owned(), name: name.to_owned() },
        })
    }

    pub(super) async fn read_file(
        &self,
        kind: Kind,
        path: &Path,
        name: &str,
        progress: &Progress,
    ) -> Result<Document> {
        let about = named(name);
        match kind {
            Kind::Recording => self.read_tagged_recording(path, about, progress).await,
            Kind::Pdf => self.read_pdf(path, name, about, progress).await,
            Kind::Picture => self.read_pictures(&[path.to_owned()], name, progress).await,
            Kind::Archive => self.read_archive(path, name).await,
            kind => {
                let (path, name) = (path.to_owned(), name.to_owned());
                let read = move || read_text(kind, &std::fs::read(path)?, &name, about);
                tokio::task::spawn_blocking(read).await?
            }
        }
    }
}

/// All that is known of a file before it is read.
pub fn named(name: &str) -> Document {
    let stem = Path::new(name).file_stem().unwrap_or_default();
    Document { title: stem.to_string_lossy().into_owned(), ..Document::default() }
}

fn read_text(kind: Kind, bytes: &[u8], name: &str, about: Document) -> Result<Document> {
    let unreadable = |reason: &str| Cause::UnreadableFile.with(format!("{name}: {reason}")).into();
    let contents = text::decode(bytes);
    if is_binary(&contents) {
        return Err(unreadable("it is not text"));
    }
    let contents = text::tidy(&contents);
    match kind {
        _ if contents.is_empty() => Err(unreadable("it is empty")),
        Kind::Html => match platforms::recognise(&contents) {
            Some(post) => Ok(post?.without_media()),
            None => {
                let page = article::parse(&contents, about)?;
                page.notice.map_or(Ok(page.document), |cause| Err(cause.with(name).into()))
            }
        },
        Kind::Feed => {
            bail!(Cause::UnsupportedFormat.with("XML; for a podcast, send its feed's link"))
        }
        Kind::Markdown => {
            let (heading, body) = markdown::to_plain(&contents);
            let title = heading.filter(|heading| !heading.trim().is_empty()).unwrap_or(about.title);
            Ok(Document { title, text: text::tidy(&body), markdown: Some(contents), ..about })
        }
        Kind::Subtitles => match subtitles::parse(&contents) {
            segments if segments.is_empty() => Err(unreadable("it has no timed lines")),
            segments => {
                let duration = segments.last().map(|last| last.end);
                Ok(with_transcript(Document { duration, ..about }, Origin::Captions, segments))
            }
        },
        _ => Ok(Document { text: contents, ..about }),
    }
}

fn is_binary(text: &str) -> bool {
    text.matches('\0').count() > text.len() / 1000
}
