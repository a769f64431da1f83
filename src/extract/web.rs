//! Follows a link to where it leads, and reads what is there.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, bail};
use mime_guess::Mime;
use percent_encoding::percent_decode_str;
use reqwest::{Response, header::CONTENT_TYPE};
use url::Url;

use super::{Extractor, Located, Place, article, file::Kind};
use crate::{
    domain::{Cause, Document, Failure, Progress, Stage},
    net::{self, Fetcher, Hop},
    process::Scratch,
    text::{self, sites},
};

pub struct Destination {
    fetcher: Fetcher,
    /// The link to show. What it redirects to may be signed, and expire.
    link: Url,
    /// `None` for a media site's page, which is left to yt-dlp.
    response: Option<Response>,
}

impl Extractor {
    pub(super) async fn follow(&self, link: &Url, progress: &Progress) -> Result<Located> {
        progress.begin(Stage::Fetching, link.host_str().unwrap_or_default());
        let fetcher = Fetcher::new(Arc::clone(&self.guard), self.page_time()).await?;
        let first = sites::identify(link);
        let walk = async {
            let mut next = first.url.clone();
            for _ in 0..=self.config.max_redirects {
                let identity = sites::identify(&next);
                if identity.is_media_page {
                    return Ok((identity.key, identity.url, None));
                }
                match fetcher.get(&next).await? {
                    Hop::Redirect(target) => next = target,
                    Hop::Arrived(response) => {
                        return Ok((identity.key, first.url.clone(), Some(response)));
                    }
                }
            }
            bail!(
                Cause::OverLimit
                    .with(format!("{} redirects (KRAWL_MAX_REDIRECTS)", self.config.max_redirects))
            )
        };
        let (last_key, link, response) = self.in_page_time(walk).await?;
        let mut keys = vec![first.key, last_key];
        keys.dedup();
        Ok(Located { keys, place: Place::Web(Box::new(Destination { fetcher, link, response })) })
    }

    pub(super) async fn read_web(
        &self,
        destination: Destination,
        progress: &Progress,
    ) -> Result<Document> {
        let Destination { fetcher, link, response } = destination;
        let host = link.host_str().unwrap_or_default();
        let mut shown = link.clone();
        // A password in a link is for fetching it. Neither call can fail on a web address.
        let _ = (shown.set_username(""), shown.set_password(None));
        let about = Document { url: Some(shown.into()), ..Document::default() };
        let Some(response) = response else {
            return self.read_media_page(&fetcher.gate, &link, about, progress).await;
        };

        let name = file_name(response.url());
        let declared = response
            .headers()
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok()?.parse::<Mime>().ok());
        let is_stream = response.headers().keys().any(|header| header.as_str().starts_with("icy-"));
        let kind = Kind::of(declared.as_ref(), &name)?;
        match kind {
            _ if is_stream => bail!(Cause::Live.with(host)),
            Some(Kind::Html) => {
                self.read_page(
                    &fetcher,
                    response,
                    Document { title: host.into(), ..about },
                    progress,
                )
                .await
            }
            _ => {
                let scratch = Scratch::new(&self.config).await?;
                let path = scratch.path().join("download");
                let limit = kind.unwrap_or(Kind::Recording).limit(&self.config);
                net::save_body(response, &path, limit, |done, total| {
                    progress.advance(Stage::Downloading, &name, done, total)
                })
                .await?;
                let kind = kind.map_or_else(|| Kind::of_contents(&path), Ok)?;
                kind.limit(&self.config).check(std::fs::metadata(&path)?.len())?;
                let document = self.read_file(kind, &path, &name, progress).await?;
                Ok(Document { url: about.url, direct_media: kind == Kind::Recording, ..document })
            }
        }
    }

    async fn read_page(
        &self,
        fetcher: &Fetcher,
        response: Response,
        about: Document,
        progress: &Progress,
    ) -> Result<Document> {
        let address = response.url().clone();
        let body = self.in_page_time(net::read_body(response, self.config.page_limit())).await?;
        let page = tokio::task::spawn_blocking(move || article::parse(&text::decode(&body), about))
            .await??;
        if page.is_block_notice {
            bail!(Cause::Blocked.with(address.host_str().unwrap_or_default()));
        }
        if !page.is_mainly_media {
            return Ok(page.document);
        }
        match self.read_media_page(&fetcher.gate, &address, page.document.clone(), progress).await {
            // There was no one recording that yt-dlp knows how to get, so it is an article after all.
            Err(error)
                if error.downcast_ref().is_some_and(|failure: &Failure| {
                    matches!(failure.cause, Cause::UnsupportedFormat | Cause::Collection)
                }) =>
            {
                Ok(page.document)
            }
            result => result,
        }
    }

    fn page_time(&self) -> Duration {
        Duration::from_secs(self.config.max_page_seconds)
    }

    async fn in_page_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let limit = format!("{} s (KRAWL_MAX_PAGE_SECONDS)", self.config.max_page_seconds);
        tokio::time::timeout(self.page_time(), work)
            .await
            .map_err(|_| Cause::OverLimit.with(limit))?
    }
}

fn file_name(url: &Url) -> String {
    let last = url.path().rsplit('/').find(|segment| !segment.is_empty());
    percent_decode_str(last.or(url.host_str()).unwrap_or_default())
        .decode_utf8_lossy()
        .replace('\0', "")
}
