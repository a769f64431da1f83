//! The Meilisearch index: a copy of the passages' terms that mends itself from Postgres.
//!
//! Only calls that Meilisearch 1.5 has are used.

use std::{collections::BTreeSet, fmt::Write, time::Duration};

use anyhow::{Result, bail};
use meilisearch_sdk::{
    client::Client,
    documents::DocumentDeletionQuery,
    errors::{Error, ErrorCode},
    indexes,
    search::{MatchingStrategies, SearchQuery, SearchResults, Selectors},
    settings::{PaginationSetting, Settings, TypoToleranceSettings},
    task_info::TaskInfo,
};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::Scope;
use crate::{
    config::Secret,
    domain::{Cause, Failure, ItemId, LibraryId},
    net,
    store::{PassageTerms, Store},
};

/// Meilisearch ignores the words of a query after these.
const WORDS_PER_QUERY: usize = 10;
const QUERIES: usize = 8;
const CANDIDATES_PER_QUERY: usize = 40;
const ENTRIES_PER_REQUEST: usize = 20_000;

#[derive(Serialize)]
struct Entry {
    id: i64,
    item: ItemId,
    library: LibraryId,
    terms: String,
}

#[derive(Clone, Deserialize)]
struct Found {
    id: i64,
}

pub struct Index {
    store: Store,
    client: Client,
    index: indexes::Index,
    /// Saves that wait here are all written by whichever of them goes next.
    writing: Mutex<()>,
}

impl Index {
    pub async fn new(store: Store, url: &str, key: Option<&Secret>) -> Result<Self> {
        let client = Client::new(url, key.map(Secret::expose)).map_err(down)?;
        let index = client.index(format!("krawl_{}", store.installation().await?.simple()));
        Ok(Self { store, client, index, writing: Mutex::default() })
    }

    pub async fn catch_up(&self) -> Result<()> {
        let _turn = self.writing.lock().await;
        if !self.is_set_up().await? {
            // In this order, a crash between the two leaves work to redo and nothing missing.
            self.store.mark_nothing_indexed().await?;
            self.finish(self.index.set_settings(&settings()).await).await?;
        }
        loop {
            let passages = self.store.unindexed_passages().await?;
            if passages.is_empty() {
                return Ok(());
            }
            for batch in passages.chunks(ENTRIES_PER_REQUEST) {
                let entries: Vec<Entry> = batch.iter().map(entry).collect();
                self.finish(self.index.add_or_replace(&entries, Some("id")).await).await?;
            }
            let mut items: Vec<ItemId> = passages.iter().map(|passage| passage.item_id).collect();
            items.dedup();
            self.store.mark_indexed(&items).await?;
        }
    }

    async fn is_set_up(&self) -> Result<bool, Failure> {
        match self.index.get_filterable_attributes().await {
            Ok(attributes) => Ok(!attributes.is_empty()),
            Err(Error::Meilisearch(error)) if error.error_code == ErrorCode::IndexNotFound => {
                Ok(false)
            }
            Err(error) => Err(down(error)),
        }
    }

    pub async fn remove(&self, item: ItemId) -> Result<()> {
        let filter = format!("item = {item}");
        let mut query = DocumentDeletionQuery::new(&self.index);
        self.finish(self.index.delete_documents_with(query.with_filter(&filter)).await).await
    }

    /// A write that was accepted can still fail.
    async fn finish(&self, accepted: Result<TaskInfo, Error>) -> Result<()> {
        let (poll, patience) = (Duration::from_millis(10), Duration::from_secs(600));
        let task =
            accepted.map_err(down)?.wait_for_completion(&self.client, Some(poll), Some(patience));
        match task.await.map_err(down)? {
            task if task.is_failure() => {
                bail!(Cause::SearchDown.with(task.unwrap_failure().error_message))
            }
            _ => Ok(()),
        }
    }

    /// For each term, the number of the library's passages that have it.
    pub async fn frequencies(&self, library: LibraryId, terms: &[String]) -> Result<Vec<usize>> {
        let queries: Vec<String> = terms.iter().map(|term| spell([term])).collect();
        let results = self
            .search(Scope { library, item: None }, &queries, |query| query.with_hits_per_page(0))
            .await?;
        Ok(results.iter().map(|result| result.total_hits.unwrap_or_default()).collect())
    }

    /// A match must have a query's first word, so each query starts one term further on.
    pub async fn candidates(&self, scope: Scope, rarest_first: &[&str]) -> Result<Vec<i64>> {
        let starts = 0..rarest_first.len().min(QUERIES);
        let queries: Vec<String> =
            starts.map(|from| spell(rarest_first[from..].iter().take(WORDS_PER_QUERY))).collect();
        let results =
            self.search(scope, &queries, |query| query.with_limit(CANDIDATES_PER_QUERY)).await?;
        let ids: BTreeSet<i64> =
            results.iter().flat_map(|result| &result.hits).map(|hit| hit.result.id).collect();
        Ok(ids.into_iter().collect())
    }

    async fn search(
        &self,
        scope: Scope,
        queries: &[String],
        size: impl for<'q, 'a> Fn(&'q mut Query<'a>) -> &'q mut Query<'a>,
    ) -> Result<Vec<SearchResults<Found>>> {
        let item = scope.item.map(|item| format!(" AND item = {item}")).unwrap_or_default();
        let filter = format!("library = {}{item}", scope.library);
        let mut request = self.client.multi_search();
        for words in queries {
            let mut query = self.index.search();
            query
                .with_query(words)
                .with_filter(&filter)
                .with_matching_strategy(MatchingStrategies::LAST);
            size(query.with_attributes_to_retrieve(Selectors::Some(&["id"])));
            request.with_search_query(query);
        }
        Ok(request.execute().await.map_err(down)?.results)
    }
}

type Query<'a> = SearchQuery<'a, meilisearch_sdk::DefaultHttpClient>;

fn settings() -> Settings {
    Settings::new()
        .with_searchable_attributes(["terms"])
        .with_filterable_attributes(["item", "library"])
        .with_ranking_rules(["words"])
        .with_typo_tolerance(TypoToleranceSettings { enabled: Some(false), ..Default::default() })
        // The counts that give a term's weight stop at this figure.
        .with_pagination(PaginationSetting { max_total_hits: 1_000_000_000 })
}

fn entry(passage: &PassageTerms) -> Entry {
    let terms: BTreeSet<&String> = passage.terms.iter().collect();
    Entry {
        id: passage.id,
        item: passage.item_id,
        library: passage.library_id,
        terms: spell(terms),
    }
}

/// Writes terms in lower-case ASCII, which no version of Meilisearch segments or reads as an
/// operator. The final space keeps the last word from matching as a prefix.
fn spell(terms: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut spelt = String::new();
    for term in terms {
        for c in term.as_ref().chars() {
            if c.is_ascii_digit() || ('a'..='y').contains(&c) {
                spelt.push(c);
            } else {
                let _ = write!(spelt, "z{:04x}", u32::from(c));
            }
        }
        spelt.push(' ');
    }
    spelt
}

fn down(error: Error) -> Failure {
    Cause::SearchDown.with(match error {
        Error::Meilisearch(error) => error.error_message,
        other => net::cause_of(&other),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::samples;

    #[test]
    fn no_term_can_act_as_query_syntax() {
        for term in samples(&["-", "\"", " ", "光", "z", "a", "1.5", "🎬"], 100, 6) {
            let spelt = spell([&term]);
            assert!(spelt.trim_end().bytes().all(|byte| byte.is_ascii_alphanumeric()), "{term}");
        }
        assert_ne!(spell(["z5149"]), spell(["光"]));
    }
}
