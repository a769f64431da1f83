//! Text to vectors, by a model on this machine or by an OpenAI-compatible server.

mod bert;
mod remote;

use std::sync::Arc;

use anyhow::Result;
use bert::Bert;
use futures::{StreamExt, TryStreamExt, stream};
use remote::Remote;
use tokio::sync::OnceCell;

use super::onnx::cores;
use crate::{
    config::Config,
    domain::{Cause, Progress},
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
    local: OnceCell<Arc<Bert>>,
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
        Ok(Self { config, name, remote, local: OnceCell::new() })
    }

    /// One vector for each text. Installs and loads the model, the first time.
    pub async fn embed(&self, texts: &[String], progress: &Progress) -> Result<Vec<Vector>> {
        if let Some(remote) = &self.remote {
            return Ok(remote.embed(texts).await?);
        }
        let load = || Bert::load(&self.name, &self.config, progress);
        let bert = self.local.get_or_try_init(load).await?;
        let each: Vec<_> = texts.iter().map(|text| Arc::clone(bert).embed(text.clone())).collect();
        stream::iter(each).buffered(cores() + 1).try_collect().await
    }
}
