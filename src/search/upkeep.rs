//! Keeps passages, the keyword index and the vectors in step with the items.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};

use super::{Search, index::Index};
use crate::domain::{Cause, Failure, ItemId, Progress, Stage};

/// Enough short items to keep every core busy.
const ITEMS_AT_ONCE: usize = 4;
/// A write costs Meilisearch much the same for one passage as for a thousand, so changes are let
/// gather, for this many times what the last write took.
const GATHERING: u32 = 10;
const LONGEST_GATHERING: Duration = Duration::from_secs(20);

impl Search {
    /// Returns when the item can be found as it now is, or cannot be if it was deleted.
    pub async fn update(&self, item: ItemId, progress: &Progress) -> Result<()> {
        let _busy = self.updating.read().await;
        self.store.cut(item).await?;
        self.note_change();
        self.meaning.embed(item, progress).await
    }

    /// The keyword index follows soon, or as soon as the changed shelf is searched.
    pub fn note_change(&self) {
        self.has_changed.store(true, Relaxed);
        self.changed.notify_one();
    }

    pub async fn follow_changes(&self) {
        loop {
            self.changed.notified().await;
            let began = Instant::now();
            self.update_keywords().await;
            tokio::time::sleep((began.elapsed() * GATHERING).min(LONGEST_GATHERING)).await;
        }
    }

    /// Leaves none of this process's changes for the next one to index.
    pub async fn settle(&self) {
        if self.has_changed.load(Relaxed) {
            self.update_keywords().await;
        }
    }

    /// Fails if the embedding model does not work.
    pub async fn try_embedding(&self, progress: &Progress) -> Result<&str> {
        let embedder = &self.meaning.embedder;
        embedder.embed(&["light".into()], progress).await.map(|_| embedder.name.as_str())
    }

    pub fn unload_if_idle(&self, idle: Duration) {
        self.meaning.embedder.unload_if_idle(idle);
    }

    /// No failure matters here: the changes stay queued, and search reads Postgres meanwhile.
    pub async fn update_keywords(&self) {
        if let Err(error) = self.catch_keywords_up().await {
            tracing::debug!("the keyword index is behind: {error:#}");
        }
    }

    /// Finishes what an interrupted process left, short of its vectors, which can take long.
    pub async fn tidy_up(&self) -> Result<()> {
        self.store.purge().await?;
        let uncut = stream::iter(self.store.uncut_items().await?).map(|item| self.store.cut(item));
        uncut.buffer_unordered(ITEMS_AT_ONCE).try_collect().await
    }

    /// The items that can be found by their words only.
    pub async fn backlog(&self) -> Result<Vec<ItemId>> {
        self.store.unembedded_items(&self.meaning.embedder.name).await
    }

    /// Makes whatever is missing, as all vectors are after a change of model. It gives way to
    /// saves, and search goes on.
    pub async fn catch_up(&self, progress: &Progress) -> Result<()> {
        self.tidy_up().await?;
        self.update_keywords().await;
        let backlog = self.backlog().await?;
        let total = Some(backlog.len() as f64);
        let embed = |(item, done): (ItemId, u32)| async move {
            while self.updating.try_write().is_err() {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
            self.meaning.embed(item, progress).await?;
            progress.advance(Stage::Indexing, "", done.into(), total);
            anyhow::Ok(())
        };
        let each = stream::iter(backlog.into_iter().zip(1..)).map(embed);
        each.buffer_unordered(ITEMS_AT_ONCE).try_collect::<()>().await?;
        self.index_vectors().await
    }

    pub async fn index_vectors(&self) -> Result<()> {
        match self.meaning.known_space().await? {
            Some(space) => self.store.index_vectors(space).await,
            None => Ok(()),
        }
    }

    /// Checks every passage against its item, and writes the keyword index again.
    pub async fn rebuild(&self, progress: &Progress) -> Result<()> {
        progress.begin(Stage::Indexing, "");
        self.store.mark_all_uncut().await?;
        self.catch_up(progress).await?;
        self.rebuild_keywords().await
    }

    pub async fn rebuild_keywords(&self) -> Result<()> {
        match self.keywords.index() {
            Some(index) => index.rebuild().await,
            None => Ok(()),
        }
    }

    /// Checks the keyword index against Postgres, and rebuilds it if they differ.
    pub async fn reconcile(&self) -> Result<()> {
        self.index()?.reconcile().await
    }

    pub async fn catch_keywords_up(&self) -> Result<()> {
        self.index()?.catch_up().await
    }

    fn index(&self) -> Result<Arc<Index>, Failure> {
        self.keywords.index().ok_or_else(|| Cause::SearchDown.with("it has not been started"))
    }
}
