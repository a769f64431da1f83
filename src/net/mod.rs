//! HTTP: a guarded way out for links, and a plain one for servers that the operator chose.

mod cookies;
mod fetch;
mod gate;
mod guard;
mod hosts;
mod pace;

use std::{sync::OnceLock, time::Duration};

use anyhow::Result;
pub use cookies::Cookies;
pub use fetch::{Fetcher, Hop, read_body, save_body};
pub use gate::Gate;
pub use guard::Guard;
pub use hosts::Hosts;
pub use pace::Pace;
use rustls_platform_verifier::ConfigVerifierExt;

/// A client for addresses from the settings. Never give it one from a message or a page.
pub fn trusted_client() -> Result<reqwest::Client> {
    let client = client_builder()?.user_agent(concat!("krawl/", env!("CARGO_PKG_VERSION")));
    Ok(client.read_timeout(Duration::from_secs(300)).build()?)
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
