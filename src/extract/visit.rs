//! The requests that are made for one link: through one gate, with one set of cookies.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, bail};
use reqwest::{
    Response,
    header::{COOKIE, HeaderMap, HeaderName, HeaderValue},
};
use serde_json::Value;
use url::Url;

use crate::{
    config::Config,
    domain::{Cause, Progress},
    net::{self, Cookies, Fetcher, Guard, Hop},
    text,
};

pub type Headers<'a> = &'a [(HeaderName, &'a str)];

pub struct Visit {
    pub config: Arc<Config>,
    pub fetcher: Fetcher,
    pub cookies: Option<Cookies>,
    pub progress: Progress,
}

impl Visit {
    pub async fn new(config: Arc<Config>, guard: Arc<Guard>, progress: Progress) -> Result<Self> {
        let fetcher = Fetcher::new(guard, Duration::from_secs(config.max_page_seconds)).await?;
        Ok(Self { config, fetcher, cookies: None, progress })
    }

    /// Follows redirects to a response, or to the first address at which `stops` says to.
    pub async fn walk(
        &self,
        url: &Url,
        headers: Headers<'_>,
        stops: impl Fn(&Url) -> bool,
    ) -> Result<(Url, Option<Response>)> {
        let walk = async {
            let mut next = url.clone();
            for _ in 0..=self.config.max_redirects {
                if stops(&next) {
                    return Ok((next, None));
                }
                let mut sent = HeaderMap::new();
                for (name, value) in
                    headers.iter().filter(|(name, _)| *name != COOKIE || next.host() == url.host())
                {
                    sent.insert(name, HeaderValue::from_str(value)?);
                }
                let cookies = self.cookies.as_ref().map(|cookies| cookies.header(&next));
                if let Some(cookies) = cookies.filter(|cookies| !cookies.is_empty()) {
                    sent.insert(COOKIE, HeaderValue::from_bytes(cookies.as_bytes())?);
                }
                match self.fetcher.get(&next, &sent).await? {
                    Hop::Redirect(target) => next = target,
                    Hop::Arrived(response) => return Ok((next, Some(response))),
                }
            }
            bail!(
                Cause::OverLimit
                    .with(format!("{} redirects (KRAWL_MAX_REDIRECTS)", self.config.max_redirects))
            )
        };
        self.config.in_page_time(walk).await
    }

    pub async fn open(&self, url: &str, headers: Headers<'_>) -> Result<Response> {
        let url = Url::parse(url)
            .map_err(|_| Cause::Extraction.with("the site gave an address that is not one"))?;
        Ok(self.walk(&url, headers, |_| false).await?.1.expect("nothing stops this walk early"))
    }

    pub async fn body(&self, response: Response) -> Result<String> {
        let body = self.config.in_page_time(net::read_body(response, self.config.page_limit()));
        Ok(text::decode(&body.await?))
    }

    pub async fn page(&self, url: &str, headers: Headers<'_>) -> Result<String> {
        self.body(self.open(url, headers).await?).await
    }

    /// Null for a reply that is not JSON, as a block page is not.
    pub async fn json(&self, url: &str, headers: Headers<'_>) -> Result<Value> {
        Ok(serde_json::from_str(&self.page(url, headers).await?).unwrap_or_default())
    }
}
