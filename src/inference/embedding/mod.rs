//! Text to vectors, by a model on this machine or by an OpenAI-compatible server.

mod bert;
mod remote;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use bert::Bert;
use futures::{StreamExt, TryStreamExt, stream};
use remote::Remote;
use tokio::sync::Mutex;

use super::onnx::cores;
use crate::{
    config::Config,
    domain::{Cause, OnNeed, Progress},
};

const DEFAULT_MODEL: &str = "ibm-granite/granite-embedding-107m-multilingual";

/// Of length one, so that the dot product of two is their cosine.
#[derive(Clone)]
pub struct Vector(pub Vec<f32>);

impl Vector {
    fn along(values: Vec<f32>) -> Self {
        let length = values.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
        Self(values.into_iter().map(|value| value / length).collect())
    }

    pub fn cosine(&self, other: &Self) -> f64 {
        self.0.iter().zip(&other.0).map(|(a, b)| a * b).sum::<f32>().into()
    }
}

pub struct Embedder {
    config: Arc<Config>,
    /// Vectors can be compared only if they were made under the same name.
    pub name: String,
    remote: Option<Remote>,
    local: OnNeed<Bert>,
    loading: Mutex<()>,
}

impl Embedder {
    pub fn new(config: Arc<Config>) -> Result<Self> {
        let model = config.embedding_model.as_deref();
        let (name, remote) = match (&config.embedding_url, model) {
            (None, model) => (model.unwrap_or(DEFAULT_MODEL).to_owned(), None),
            (Some(url), Some(model)) => (
                format!("{model} at {}", url.host_str().unwrap_or_default()),
                Some(Remote::new(url, model, config.embedding_key.clone())?),
            ),
            (Some(_), None) => {
                let detail = "set KRAWL_EMBEDDING_MODEL to the name of the server's model";
                return Err(Cause::Settings.with(detail).into());
            }
        };
        Ok(Self { config, name, remote, local: OnNeed::new(), loading: Mutex::default() })
    }

    pub fn unload_if_idle(&self, idle: Duration) {
        self.local.unload_if_idle(idle);
    }

    async fn local(&self, progress: &Progress) -> Result<Arc<Bert>> {
        let _turn = self.loading.lock().await;
        Ok(match self.local.get() {
            Some(bert) => bert,
            None => self.local.set(Bert::load(&self.name, &self.config, progress).await?),
        })
    }

    /// One vector for each text. Installs and loads the model, if need be.
    pub async fn embed(&self, texts: &[String], progress: &Progress) -> Result<Vec<Vector>> {
        if let Some(remote) = &self.remote {
            return Ok(remote.embed(texts).await?);
        }
        let bert = &self.local(progress).await?;
        let each: Vec<_> = texts.iter().map(|text| Arc::clone(bert).embed(text.clone())).collect();
        stream::iter(each).buffered(cores() + 1).try_collect().await
    }
}
