//! Follows a link to where it leads, and tries each way of reading what is there.

use std::sync::Arc;

use anyhow::{Result, bail};
use mime_guess::Mime;
use percent_encoding::percent_decode_str;
use reqwest::{Response, header::CONTENT_TYPE};
use url::Url;

use super::{
    Extractor, Located, Place, article, feed,
    file::{self, Kind},
    platforms, resolver,
    visit::Visit,
};
use crate::{
    domain::{Cause, Document, Gap, LibraryId, Progress, Stage},
    net::{self, Cookies},
    process::Scratch,
    text::{self, analysis::word_count, sites},
};

/// A page with this many words beside a player that does not work is still an article.
const WORDS_WORTH_KEEPING: usize = 40;

pub struct Destination {
    visit: Visit,
    /// The link to show. What it redirects to may be signed, and expire.
    pub link: Url,
    /// `None` for a site that has an extractor, of Krawl's or of yt-dlp's.
    arrival: Option<Result<Response>>,
}

fn has_extractor(url: &Url) -> bool {
    let identity = sites::identify(url);
    identity.is_media_page || platforms::reads(&identity)
}

impl Extractor {
    pub(super) async fn follow(&self, link: &Url, progress: &Progress) -> Result<Located> {
        progress.begin(Stage::Fetching, link.host_str().unwrap_or_default());
        self.pace.wait(net::site_of(link)).await;
        let visit =
            Visit::new(Arc::clone(&self.config), Arc::clone(&self.guard), progress.clone()).await?;
        let first = sites::identify(link);
        let mut keys = vec![first.key];
        let (link, arrival) = match visit.walk(&first.url, &[], has_extractor).await {
            Ok((last, response)) => {
                let last = sites::identify(&last);
                keys.push(last.key);
                keys.dedup();
                response.map_or((last.url, None), |response| (first.url, Some(Ok(response))))
            }
            Err(error) => (first.url, Some(Err(error))),
        };
        Ok(Located { keys, place: Place::Web(Box::new(Destination { visit, link, arrival })) })
    }

    /// Anonymously, then with the operator's cookies, then through the operator's resolver.
    pub(super) async fn read_web(
        &self,
        destination: Destination,
        library: LibraryId,
        progress: &Progress,
    ) -> Result<Document> {
        let Destination { mut visit, link, arrival } = destination;
        let has_extractor = arrival.is_none();
        visit.progress = progress.clone();
        let is_anonymous = link.username().is_empty() && link.password().is_none();
        let public_link = is_anonymous.then(|| link.clone());
        let result = Box::pin(self.read_site(&visit, &link, arrival)).await;
        let mut result = result.map(|document| Document { public_link, ..document });
        if let Some(file) = self.config.cookies_file.as_ref().filter(|_| is_hindered(&result))
            && self.config.cookie_libraries.contains(&library)
            && let Some(cookies) = Cookies::for_site(&text::decode(&std::fs::read(file)?), &link)
        {
            visit.cookies = Some(cookies);
            let arrival =
                if has_extractor { None } else { Some(visit.open(link.as_str(), &[]).await) };
            result = better(result, Box::pin(self.read_site(&visit, &link, arrival)).await);
            visit.cookies = None;
        }
        if is_hindered(&result) && resolver::is_set(&self.config) {
            let resolved = async {
                Box::pin(self.read_post(&visit, resolver::ask(&self.config, &link).await?)).await
            };
            let resolved = resolved
                .await
                .inspect_err(|error| tracing::warn!("the resolver did not help: {error:#}"));
            result = better(result, resolved);
        }
        result.map(|document| Document {
            url: document.url.or_else(|| Some(sites::shown(&link))),
            ..document
        })
    }

    async fn read_site(
        &self,
        visit: &Visit,
        link: &Url,
        arrival: Option<Result<Response>>,
    ) -> Result<Document> {
        if let Some(response) = arrival {
            return self.read_response(visit, link, response?).await;
        }
        let identity = sites::identify(link);
        let by_ytdlp = Box::pin(self.read_media_page(visit, link, Document::default()));
        if !platforms::reads(&identity) {
            return by_ytdlp.await;
        }
        let own = async {
            Box::pin(self.read_post(visit, platforms::read(visit, &identity).await?)).await
        }
        .await;
        if is_hindered(&own) && identity.is_media_page { better(own, by_ytdlp.await) } else { own }
    }

    async fn read_response(
        &self,
        visit: &Visit,
        link: &Url,
        response: Response,
    ) -> Result<Document> {
        let host = response.url().host_str().unwrap_or_default().to_owned();
        if sites::has_only_posts(response.url()) {
            let is_wall = ["login", "captcha", "verify", "/sec_"]
                .iter()
                .any(|sign| response.url().path().contains(sign));
            bail!(if is_wall {
                Cause::Blocked.with(host)
            } else {
                Cause::DeadLink.with(format!("it leads to no post on {host}"))
            });
        }
        if response.headers().keys().any(|header| header.as_str().starts_with("icy-")) {
            bail!(Cause::Live.with(host));
        }
        match kind_of(&response)? {
            Some(Kind::Html) => self.read_page(visit, response).await,
            Some(Kind::Feed) => {
                let post = feed::read(&visit.body(response).await?, link, self.config.max_entries)?;
                Box::pin(self.read_post(visit, post)).await
            }
            _ => Box::pin(self.read_download(visit, response, None)).await,
        }
    }

    /// `about` is the post that the file belongs to, if the file is not itself the source.
    pub(super) async fn read_download(
        &self,
        visit: &Visit,
        response: Response,
        about: Option<Document>,
    ) -> Result<Document> {
        let (name, kind, progress) =
            (file_name(response.url()), kind_of(&response)?, &visit.progress);
        if kind == Some(Kind::Html) {
            bail!(Cause::Blocked.with(response.url().host_str().unwrap_or_default()));
        }
        let scratch = Scratch::new(&self.config).await?;
        let path = scratch.path().join("download");
        let subject = about.as_ref().map_or(&name, |about| &about.title);
        let limit = kind.unwrap_or(Kind::Recording).limit(&self.config);
        net::save_body(response, &path, limit, |done, total| {
            progress.advance(Stage::Downloading, subject, done, total)
        })
        .await?;
        let kind = Kind::of_file(&path, Ok(kind))?;
        kind.limit(&self.config).check(std::fs::metadata(&path)?.len())?;
        match (about, kind) {
            (Some(about), Kind::Recording) => self.read_recording(&path, about, progress).await,
            (Some(about), Kind::Pdf) => {
                let mut paper = self.read_pdf(&path, &name, Document::default(), progress).await?;
                paper.details.published = about.details.published;
                Ok(Document { title: about.title, author: about.author, url: about.url, ..paper })
            }
            (Some(_), _) => bail!(Cause::Extraction.with("its file is no recording")),
            (None, Kind::Recording) => {
                let about = Document { direct_media: true, ..file::named(&name) };
                self.read_tagged_recording(&path, about, progress).await
            }
            (None, _) => self.read_file(kind, &path, &name, progress).await,
        }
    }

    async fn read_page(&self, visit: &Visit, response: Response) -> Result<Document> {
        let address = response.url().clone();
        let host = address.host_str().unwrap_or_default();
        let about = Document {
            title: host.into(),
            url: Some(sites::shown(&address)),
            ..Document::default()
        };
        let body = visit.body(response).await?;
        let page = tokio::task::spawn_blocking(move || article::parse(&body, about)).await??;
        let mut document = Document { url: None, ..page.document };
        if let Some(cause) = page.notice {
            bail!(cause.with(host));
        }
        if !page.is_mainly_media {
            return Ok(document);
        }
        match Box::pin(self.read_media_page(visit, &address, document.clone())).await {
            // There was no one recording that yt-dlp knows how to get, so it is an article after all.
            Err(error)
                if matches!(Cause::of(&error), Cause::UnsupportedFormat | Cause::Collection) =>
            {
                Ok(document)
            }
            Err(error)
                if matches!(Cause::of(&error), Cause::VideoGone | Cause::Extraction)
                    && word_count(&document.text) >= WORDS_WORTH_KEEPING =>
            {
                document.details.partial = Some(Gap::Recording);
                Ok(document)
            }
            result => result,
        }
    }
}

fn is_hindered(result: &Result<Document>) -> bool {
    match result {
        Ok(document) => document.details.partial == Some(Gap::Preview),
        Err(error) => Cause::of(error).is_obstacle(),
    }
}

/// Of two failures the first says more, unless the second got far enough to meet a limit.
fn better(first: Result<Document>, second: Result<Document>) -> Result<Document> {
    match (first, second) {
        (Ok(first), Ok(second)) if second.text.len() < first.text.len() => Ok(first),
        (_, Ok(document)) | (Ok(document), Err(_)) => Ok(document),
        (Err(_), Err(second))
            if matches!(
                Cause::of(&second),
                Cause::OverLimit | Cause::DiskFull | Cause::Collection
            ) =>
        {
            Err(second)
        }
        (Err(first), Err(_)) => Err(first),
    }
}

fn kind_of(response: &Response) -> Result<Option<Kind>> {
    let declared = response
        .headers()
        .get(CONTENT_TYPE)
        .and_then(|kind| kind.to_str().ok()?.parse::<Mime>().ok());
    Ok(Kind::of(declared.as_ref(), &file_name(response.url()))?)
}

fn file_name(url: &Url) -> String {
    let last = url.path().rsplit('/').find(|segment| !segment.is_empty());
    percent_decode_str(last.or(url.host_str()).unwrap_or_default())
        .decode_utf8_lossy()
        .replace('\0', "")
}
