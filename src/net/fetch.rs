//! Fetches strangers' addresses through the gate, within limits, and names each failure.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::Result;
use backon::{ExponentialBuilder, Retryable};
use reqwest::{
    Proxy, RequestBuilder, Response, StatusCode,
    header::{ACCEPT, ACCEPT_LANGUAGE, HeaderMap, LOCATION},
    redirect::Policy,
};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use url::Url;

use super::{Gate, Guard, cause_of, guard::endpoint_of};
use crate::{
    config::SizeLimit,
    domain::{Cause, Failure},
};

/// Many sites turn away a client that does not start like a browser.
const USER_AGENT: &str = concat!(
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0 Safari/537.36 Krawl/",
    env!("CARGO_PKG_VERSION")
);

pub struct Fetcher {
    pub gate: Gate,
    client: reqwest::Client,
}

/// Redirects are left to the caller, who may learn enough from one to stop.
pub enum Hop {
    Redirect(Url),
    Arrived(Response),
}

impl Fetcher {
    pub async fn new(guard: Arc<Guard>, patience: Duration) -> Result<Self> {
        let gate = Gate::open(guard).await?;
        let client = super::client_builder()?
            .proxy(Proxy::all(gate.url())?)
            .redirect(Policy::none())
            .user_agent(USER_AGENT)
            .read_timeout(patience)
            .build()?;
        Ok(Self { gate, client })
    }

    pub async fn get(&self, url: &Url, headers: &HeaderMap) -> Result<Hop, Failure> {
        let twice_more =
            ExponentialBuilder::new().with_min_delay(Duration::from_millis(300)).with_max_times(2);
        let request = || {
            let request = self.client.get(url.clone());
            request
                .header(ACCEPT, "text/html,*/*;q=0.8")
                .header(ACCEPT_LANGUAGE, "*")
                .headers(headers.clone())
        };
        (|| self.send(url, request()))
            .retry(twice_more)
            .when(|failure| failure.cause == Cause::Unreachable)
            .await
    }

    pub async fn post(&self, url: &Url, body: &serde_json::Value) -> Result<Hop, Failure> {
        self.send(url, self.client.post(url.clone()).json(body)).await
    }

    async fn send(&self, url: &Url, request: RequestBuilder) -> Result<Hop, Failure> {
        let (host, _) = endpoint_of(url)?;
        let sent = request.send().await;
        if let Some(refusal) = self.gate.take_refusal() {
            return Err(refusal);
        }
        let response =
            sent.map_err(|error| Cause::Unreachable.with(format!("{host}: {}", cause_of(&error))))?;
        let location = response
            .headers()
            .get(LOCATION)
            .map(|location| String::from_utf8_lossy(location.as_bytes()));
        let status = response.status();
        if status.is_redirection()
            && let Some(next) = location.and_then(|location| url.join(&location).ok())
        {
            return Ok(Hop::Redirect(next));
        }
        let cause = match status {
            _ if status.is_success() => return Ok(Hop::Arrived(response)),
            StatusCode::TOO_MANY_REQUESTS => Cause::RateLimited,
            StatusCode::NOT_FOUND | StatusCode::GONE | StatusCode::BAD_REQUEST => Cause::DeadLink,
            _ if status.is_client_error() => Cause::Blocked,
            _ => Cause::Unreachable,
        };
        Err(cause.with(format!("{host}, HTTP {}", status.as_u16())))
    }
}

pub async fn read_body(response: Response, limit: SizeLimit) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    copy_body(response, &mut body, limit, |_, _| {}).await?;
    Ok(body)
}

/// `on_progress` gets the bytes so far, and their total if the server stated it.
pub async fn save_body(
    response: Response,
    path: &Path,
    limit: SizeLimit,
    on_progress: impl Fn(f64, Option<f64>),
) -> Result<()> {
    copy_body(response, &mut tokio::fs::File::create(path).await?, limit, on_progress).await
}

/// The limit counts bytes after decompression.
async fn copy_body(
    mut response: Response,
    to: &mut (impl AsyncWrite + Unpin),
    limit: SizeLimit,
    on_progress: impl Fn(f64, Option<f64>),
) -> Result<()> {
    let total = response.content_length();
    limit.check(total.unwrap_or_default())?;
    let host = response.url().host_str().unwrap_or_default().to_owned();
    let broken =
        |error: reqwest::Error| Cause::Unreachable.with(format!("{host}: {}", cause_of(&error)));
    let mut received = 0;
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        received += chunk.len() as u64;
        limit.check(received)?;
        to.write_all(&chunk).await?;
        on_progress(received as f64, total.map(|total| total as f64));
    }
    Ok(to.flush().await?)
}
