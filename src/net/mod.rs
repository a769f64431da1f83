//! HTTP: a guarded way out for links, and a plain one for servers that the operator chose.

mod cookies;
mod fetch;
mod gate;
mod guard;
mod hosts;
mod pace;

use std::{path::Path, sync::OnceLock, time::Duration};

use anyhow::Result;
pub use cookies::Cookies;
pub use fetch::{Fetcher, Hop, read_body, save_body};
pub use gate::Gate;
pub use guard::Guard;
pub use hosts::Hosts;
pub use pace::Pace;
use rustls_platform_verifier::ConfigVerifierExt;

use crate::{config::SizeLimit, domain::Cause};

/// A client for addresses from the settings. Never give it one from a message or a page.
pub fn trusted_client() -> Result<reqwest::Client> {
    let client = client_builder()?.user_agent(concat!("krawl/", env!("CARGO_PKG_VERSION")));
    Ok(client.read_timeout(Duration::from_secs(300)).build()?)
}

/// A chat platform's file. Its address may hold a token, so a failure names only the platform.
pub async fn download(
    request: reqwest::RequestBuilder,
    platform: &str,
    to: &Path,
    limit: SizeLimit,
) -> Result<()> {
    let response = request.send().await.and_then(reqwest::Response::error_for_status);
    let response = response.map_err(|error| {
        Cause::Unreachable.with(format!("{platform}: {}", cause_of(&error.without_url())))
    })?;
    save_body(response, to, limit, |_, _| {}).await
}

fn client_builder() -> Result<reqwest::ClientBuilder> {
    // Reading the system's root certificates takes longer than fetching many a page.
    static TLS: OnceLock<rustls::ClientConfig> = OnceLock::new();
    let tls = match TLS.get() {
        Some(tls) => tls.clone(),
        None => {
            let tls = rustls::ClientConfig::with_platform_verifier()?;
            TLS.get_or_init(|| tls).clone()
        }
    };
    Ok(reqwest::Client::builder()
        .use_preconfigured_tls(tls)
        .connect_timeout(Duration::from_secs(30)))
}

/// Why a request failed, in a few words and without its URL, which may hold a token.
pub fn cause_of(error: &(dyn std::error::Error + 'static)) -> String {
    let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    crate::text::links::remove_addresses(&root.to_string())
}

/// What the hosts of one site share: `example.co.uk` for `www.example.co.uk`.
pub fn site_of(url: &url::Url) -> &str {
    url.domain().and_then(psl::domain_str).or(url.host_str()).unwrap_or_default()
}

/// `path` under `base`, whether or not `base` was written with a final slash.
pub fn endpoint(base: &url::Url, path: &str) -> String {
    format!("{}/{path}", base.as_str().trim_end_matches('/'))
}
