//! An OpenAI-compatible embedding server.

use std::time::Duration;

use anyhow::Result;
use backon::{ExponentialBuilder, Retryable};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::Vector;
use crate::{
    config::Secret,
    domain::{Cause, Failure},
    net,
};

/// The most that some hosted servers take.
const TEXTS_PER_CALL: usize = 10;
const CALLS_AT_ONCE: usize = 4;
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Remote {
    client: reqwest::Client,
    url: String,
    model: String,
    key: Option<Secret>,
}

#[derive(Deserialize)]
struct Embeddings {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Remote {
    pub fn new(url: &Url, model: &str, key: Option<Secret>) -> Result<Self> {
        let url = net::endpoint(url, "embeddings");
        Ok(Self { client: net::trusted_client()?, url, model: model.to_owned(), key })
    }

    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vector>, Failure> {
        let calls: Vec<_> = texts.chunks(TEXTS_PER_CALL).map(|texts| self.call(texts)).collect();
        stream::iter(calls).buffered(CALLS_AT_ONCE).try_concat().await
    }

    async fn call(&self, texts: &[String]) -> Result<Vec<Vector>, Failure> {
        let send = async || {
            let mut request = self.client.post(&self.url).timeout(PATIENCE);
            if let Some(key) = &self.key {
                request = request.bearer_auth(key.expose());
            }
            let body = json!({"model": self.model, "input": texts, "encoding_format": "float"});
            request.json(&body).send().await?.error_for_status()?.json::<Embeddings>().await
        };
        let is_passing = |error: &reqwest::Error| {
            error.status().is_none_or(|status| status.is_server_error() || status == 429)
        };
        let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200));
        let mut found = send.retry(backoff).when(is_passing).await.map_err(|error| {
            Cause::EmbeddingServer.with(match error.status() {
                Some(status) => format!("HTTP {}", status.as_u16()),
                None => net::cause_of(&error),
            })
        })?;
        let width = found.data.first().map_or(0, |first| first.embedding.len());
        let is_whole = |each: &Embedding| width > 0 && each.embedding.len() == width;
        if found.data.len() != texts.len() || !found.data.iter().all(is_whole) {
            return Err(Cause::EmbeddingServer.with("it did not give a vector for each text"));
        }
        found.data.sort_by_key(|each| each.index);
        Ok(found.data.into_iter().map(|each| Vector::along(each.embedding)).collect())
    }
}
