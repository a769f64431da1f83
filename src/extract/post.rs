//! What a site's own extractor, a feed or the operator's resolver finds, and getting the rest.

use anyhow::Result;
use reqwest::header::REFERER;

use super::{Extractor, file::Kind, subtitles, visit::Visit, with_transcript};
use crate::{
    domain::{Cause, Document, Gap, Origin},
    net,
    process::Scratch,
    text::tidy,
};

#[derive(Default)]
pub struct Post {
    /// Its text is the whole of a written post, or the caption of any other.
    pub about: Document,
    /// Timed transcripts, best first.
    pub transcripts: Vec<String>,
    /// Addresses of one recording or document, best first.
    pub files: Vec<String>,
    pub pictures: Vec<String>,
    pub referer: Option<&'static str>,
}

impl From<Document> for Post {
    fn from(about: Document) -> Self {
        Self { about, ..Self::default() }
    }
}

impl Post {
    /// For a page that was saved as a file, whose media is not fetched.
    pub fn without_media(mut self) -> Document {
        if !self.files.is_empty() {
            self.about.origin = Origin::Description;
        } else if !self.pictures.is_empty() {
            self.about.details.partial = Some(Gap::Pictures);
        }
        self.about
    }
}

impl Extractor {
    pub(super) async fn read_post(&self, visit: &Visit, post: Post) -> Result<Document> {
        let Post { about, transcripts, files, pictures, referer } = post;
        let headers: Vec<_> = referer.map(|referer| (REFERER, referer)).into_iter().collect();
        for transcript in &transcripts {
            let segments = subtitles::parse(&tidy(
                &visit.page(transcript, &headers).await.unwrap_or_default(),
            ));
            if subtitles::is_whole(&segments, about.duration) {
                let duration = about.duration.or(segments.last().map(|last| last.end));
                return Ok(with_transcript(
                    Document { duration, ..about },
                    Origin::Captions,
                    segments,
                ));
            }
        }

        self.config.check_duration(about.duration.unwrap_or_default())?;
        let mut files = files.iter().peekable();
        while let Some(file) = files.next() {
            let read = async {
                Box::pin(self.read_download(
                    visit,
                    visit.open(file, &headers).await?,
                    Some(about.clone()),
                ))
                .await
            };
            match read.await {
                Err(error) if files.peek().is_some() && Cause::of(&error) != Cause::OverLimit => {}
                // The post is there, so its file has only moved or expired.
                Err(error) if Cause::of(&error) == Cause::DeadLink => {
                    return Err(Cause::Extraction
                        .with("its file is not where the site says")
                        .into());
                }
                result => return result,
            }
        }

        let mut fetched = Vec::new();
        for address in pictures.iter().take(self.picture_allowance()) {
            let fetch = async {
                let scratch = Scratch::new(&self.config).await?;
                let (path, response) =
                    (scratch.path().join("picture"), visit.open(address, &headers).await?);
                let save =
                    net::save_body(response, &path, Kind::Picture.limit(&self.config), |_, _| {});
                self.config.in_page_time(save).await?;
                self.picture(&path, &about.title, &visit.progress).await
            };
            // The caption is worth keeping without it, and the card says what is missing.
            fetched.extend(fetch.await.ok());
        }
        Ok(self.with_pictures(about, fetched, pictures.len(), &visit.progress).await)
    }
}
