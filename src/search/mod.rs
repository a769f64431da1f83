//! Finds passages: candidates from Meilisearch, ranked here by BM25.
//!
//! Meilisearch alone drops a question's words from the end and has no notion of a rare word, so
//! it seldom finds the answer to a plain question. It is asked for each word's frequency first.

mod bm25;
mod index;

use anyhow::Result;
use bm25::Bm25;
use index::Index;

use crate::{
    config::Secret,
    domain::{Hit, ItemId, LibraryId},
    store::Store,
    text::analysis,
};

/// A pasted page is not a question. Its opening words stand for it.
const MAX_QUERY_TERMS: usize = 48;

/// Where to look.
#[derive(Clone, Copy)]
pub struct Scope {
    pub library: LibraryId,
    pub item: Option<ItemId>,
}

pub struct Search {
    store: Store,
    index: Index,
}

impl Search {
    pub async fn new(store: Store, url: &str, key: Option<&Secret>) -> Result<Self> {
        Ok(Self { index: Index::new(store.clone(), url, key).await?, store })
    }

    /// Returns when everything that is stored can be found.
    pub async fn catch_up(&self) -> Result<()> {
        self.index.catch_up().await
    }

    /// Drops a deleted item from the index. It is never shown either way.
    pub async fn forget(&self, item: ItemId) -> Result<()> {
        self.index.remove(item).await
    }

    /// The best passages for a question, best first.
    pub async fn find(&self, scope: Scope, question: &str, count: usize) -> Result<Vec<Hit>> {
        let mut terms = Vec::new();
        for term in analysis::terms(question) {
            if terms.len() < MAX_QUERY_TERMS && !terms.contains(&term) {
                terms.push(term);
            }
        }
        self.catch_up().await?;
        let (size, frequencies) = tokio::try_join!(
            self.store.library_size(scope.library),
            self.index.frequencies(scope.library, &terms)
        )?;
        let mut known: Vec<(String, usize)> =
            terms.into_iter().zip(frequencies).filter(|(_, passages)| *passages > 0).collect();
        known.sort_by_key(|(_, passages)| *passages);

        let rarest_first: Vec<&str> = known.iter().map(|(term, _)| term.as_str()).collect();
        let candidates = self.index.candidates(scope, &rarest_first).await?;
        let bm25 = Bm25::new(size, &known);
        let hits = self.store.hits(scope.library, &candidates).await?;
        let mut scored: Vec<(f64, Hit)> =
            hits.into_iter().map(|hit| (bm25.score(&hit.passage.terms), hit)).collect();
        scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        Ok(scored.into_iter().take(count).map(|(_, hit)| hit).collect())
    }
}
