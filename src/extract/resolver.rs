//! The operator's own way from a link to its text or media: a command, or an HTTP endpoint.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::{headline, post::Post, subtitles::Line, with_transcript};
use crate::{
    config::Config,
    domain::{Cause, Document, Origin, Segment},
    net,
    process::{self, Running},
    text::{sites, tidy},
};

const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Deserialize)]
struct Resolved {
    title: Option<String>,
    author: Option<String>,
    text: Option<String>,
    segments: Option<Vec<Line>>,
    media_url: Option<String>,
}

pub fn is_set(config: &Config) -> bool {
    config.resolver_command.is_some() || config.resolver_url.is_some()
}

pub async fn ask(config: &Config, link: &Url) -> Result<Post> {
    let reply = tokio::time::timeout(PATIENCE, call(config, sites::shown(link))).await;
    let reply = reply.context("it took too long")??;
    // The parser's own message could quote the reply.
    let resolved: Resolved = serde_json::from_slice(&reply)
        .ok()
        .context("its reply is not the JSON that is expected")?;
    let text = tidy(&resolved.text.unwrap_or_default());
    let title = resolved
        .title
        .filter(|title| !title.trim().is_empty())
        .or_else(|| Some(headline(&text)).filter(|title| !title.is_empty()));
    let title = title.unwrap_or_else(|| link.host_str().unwrap_or_default().into());
    let about = Document {
        title,
        author: resolved.author,
        origin: Origin::Resolver,
        text,
        ..Document::default()
    };
    let mut segments: Vec<Segment> =
        resolved.segments.into_iter().flatten().map(Into::into).collect();
    segments.sort_by(|a, b| a.start.total_cmp(&b.start));
    Ok(
        match (
            segments.last().map(|last| last.end),
            resolved.media_url.filter(|url| !url.is_empty()),
        ) {
            (duration @ Some(_), _) => {
                with_transcript(Document { duration, ..about }, Origin::Resolver, segments).into()
            }
            (None, Some(media)) => Post { about, files: vec![media], ..Post::default() },
            (None, None) if about.text.is_empty() => {
                bail!(Cause::Extraction.with("it gave no text and no media"))
            }
            (None, None) => about.into(),
        },
    )
}

async fn call(config: &Config, link: String) -> Result<Vec<u8>> {
    if let Some(program) = &config.resolver_command {
        let mut command = process::command(program);
        // It is the operator's, and may need their environment, but not Krawl's secrets.
        command.envs(
            std::env::vars_os().filter(|(name, _)| !name.to_string_lossy().starts_with("KRAWL_")),
        );
        let (output, exit) =
            Running::start(command.arg(link))?.output_within(config.page_limit()).await?;
        ensure!(exit.status.success(), "it ended with {}", exit.status);
        return Ok(output);
    }
    let mut request =
        net::trusted_client()?.post(config.resolver_url.clone().context("none is set")?);
    if let Some(key) = &config.resolver_key {
        request = request.bearer_auth(key.expose());
    }
    let response = request
        .json(&json!({"url": link}))
        .send()
        .await
        .and_then(reqwest::Response::error_for_status);
    net::read_body(response.map_err(reqwest::Error::without_url)?, config.page_limit()).await
}
