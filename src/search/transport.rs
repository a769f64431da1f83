//! How requests reach Meilisearch: whole, and uncompressed.
//!
//! The SDK's own client accepts compression. Meilisearch then answers in pieces, of which the last
//! waits 40 ms for the first to be acknowledged.

use std::pin::pin;

use async_trait::async_trait;
use futures::{AsyncRead, AsyncReadExt};
use meilisearch_sdk::{
    errors::Error,
    request::{HttpClient, Method, parse_response},
};
use reqwest::header::{ACCEPT_ENCODING, CONTENT_TYPE};
use serde::{Serialize, de::DeserializeOwned};

use crate::config::Secret;

#[derive(Clone)]
pub struct Transport {
    pub client: reqwest::Client,
    pub key: Option<Secret>,
}

#[async_trait]
impl HttpClient for Transport {
    async fn stream_request<
        Query: Serialize + Send + Sync,
        Body: AsyncRead + Send + Sync + 'static,
        Output: DeserializeOwned + 'static,
    >(
        &self,
        url: &str,
        method: Method<Query, Body>,
        content_type: &str,
        expected_status: u16,
    ) -> Result<Output, Error> {
        let request = match &method {
            Method::Get { .. } => self.client.get(url),
            Method::Post { .. } => self.client.post(url),
            Method::Patch { .. } => self.client.patch(url),
            Method::Put { .. } => self.client.put(url),
            Method::Delete { .. } => self.client.delete(url),
        };
        let mut request = request.query(method.query()).header(ACCEPT_ENCODING, "identity");
        if let Some(key) = &self.key {
            request = request.bearer_auth(key.expose());
        }
        if let Some(body) = method.into_body() {
            let mut bytes = Vec::new();
            pin!(body).read_to_end(&mut bytes).await.map_err(|error| Error::Other(error.into()))?;
            request = request.header(CONTENT_TYPE, content_type).body(bytes);
        }
        let response = request.send().await?;
        let (status, body) = (response.status().as_u16(), response.text().await?);
        parse_response(
            status,
            expected_status,
            if body.is_empty() { "null" } else { &body },
            url.into(),
        )
    }

    fn is_tokio(&self) -> bool {
        true
    }
}
