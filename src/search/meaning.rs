//! Passages' vectors: making them, and a question's.

use std::time::Duration;

use anyhow::{Result, bail};
use tokio::sync::OnceCell;

use crate::{
    domain::{Cause, ItemId, Progress, Stage},
    inference::{Embedder, Vector},
    store::{Probe, Space, Store},
};

/// Questions, each with a passage that answers it. They show what a model's cosines mean.
const PROBES: &str = include_str!("probes.txt");
const PASSAGES_PER_WRITE: usize = 80;
/// After this a question goes on by its words alone.
const QUESTION_PATIENCE: Duration = Duration::from_secs(10);
const QUESTION_BYTES: usize = 1000;

pub struct Meaning {
    store: Store,
    pub embedder: Embedder,
    space: OnceCell<Space>,
}

/// A cosine on the scale that all models share: 0 is unrelated, and 1 a usual answer.
pub fn closeness(space: Space, cosine: f64) -> f64 {
    (cosine - space.unrelated) / (space.related - space.unrelated).max(0.01)
}

impl Meaning {
    pub fn new(store: Store, embedder: Embedder) -> Self {
        Self { store, embedder, space: OnceCell::new() }
    }

    /// `None` until something has been embedded with this model.
    pub async fn known_space(&self) -> Result<Option<Space>> {
        match self.space.get() {
            Some(space) => Ok(Some(*space)),
            None => self.store.space(&self.embedder.name).await,
        }
    }

    async fn space(&self, progress: &Progress) -> Result<Space> {
        let find = async || match self.known_space().await? {
            Some(space) => Ok(space),
            None => {
                self.store.add_space(&self.embedder.name, self.calibrate(progress).await?).await
            }
        };
        self.space.get_or_try_init(find).await.copied()
    }

    async fn calibrate(&self, progress: &Progress) -> Result<Space> {
        let texts: Vec<String> =
            PROBES.lines().flat_map(|line| line.split('|')).map(String::from).collect();
        let vectors = self.embedder.embed(&texts, progress).await?;
        let pairs = vectors.as_chunks::<2>().0;
        let matched: f64 = pairs.iter().map(|[question, passage]| question.cosine(passage)).sum();
        let with_all = |[question, _]: &[Vector; 2]| {
            pairs.iter().map(|[_, passage]| question.cosine(passage)).sum::<f64>()
        };
        let count = pairs.len() as f64;
        Ok(Space {
            id: 0,
            dimensions: vectors[0].0.len().try_into()?,
            unrelated: (pairs.iter().map(with_all).sum::<f64>() - matched)
                / (count * (count - 1.0)),
            related: matched / count,
        })
    }

    async fn vectors(
        &self,
        space: Space,
        texts: &[String],
        progress: &Progress,
    ) -> Result<Vec<Vector>> {
        let vectors = self.embedder.embed(texts, progress).await?;
        if vectors.iter().any(|vector| vector.0.len() != space.dimensions as usize) {
            bail!(
                Cause::Settings.with(
                    "the embedding model has changed, but not its name (KRAWL_EMBEDDING_MODEL)"
                )
            );
        }
        Ok(vectors)
    }

    /// Gives each of an item's passages a vector, unless it has one.
    pub async fn embed(&self, item: ItemId, progress: &Progress) -> Result<()> {
        let space = self.space(progress).await?;
        let passages = self.store.unembedded(item, space).await?;
        for (batch, done) in
            passages.chunks(PASSAGES_PER_WRITE).zip((0..).step_by(PASSAGES_PER_WRITE))
        {
            if passages.len() > PASSAGES_PER_WRITE {
                progress.advance(Stage::Indexing, "", f64::from(done), Some(passages.len() as f64));
            }
            let (ids, texts): (Vec<i64>, Vec<String>) = batch.iter().cloned().unzip();
            let vectors = self.vectors(space, &texts, progress).await?;
            let values: Vec<f32> = vectors.into_iter().flat_map(|vector| vector.0).collect();
            self.store.add_vectors(space, &ids, &values).await?;
        }
        self.store.mark_embedded(item, space).await
    }

    /// The vectors of a question and of other texts, or `None` if they cannot be had now.
    pub async fn try_vectors(&self, texts: &[&str]) -> Option<(Space, Vec<Vector>)> {
        let texts: Vec<String> = texts
            .iter()
            .map(|text| text[..text.floor_char_boundary(QUESTION_BYTES)].to_owned())
            .collect();
        let attempt = async {
            let Some(space) = self.known_space().await? else { return Ok(None) };
            let quiet = Progress::new(drop);
            let vectors =
                tokio::time::timeout(QUESTION_PATIENCE, self.vectors(space, &texts, &quiet));
            anyhow::Ok(Some((space, vectors.await??)))
        };
        attempt
            .await
            .inspect_err(|error| tracing::warn!("searching by words alone: {error:#}"))
            .ok()?
    }

    pub async fn probe(&self, question: &str) -> Option<Probe> {
        let (space, mut vectors) = self.try_vectors(&[question]).await?;
        Some(Probe { space, vector: vectors.pop()?.0 })
    }
}
