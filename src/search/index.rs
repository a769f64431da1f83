//! The Meilisearch index: a copy of the passages' terms that mends itself from Postgres.
//!
//! Only calls that Meilisearch 1.5 has are used.

use std::{collections::BTreeSet, fmt::Write, time::Duration};

use anyhow::{Result, bail};
use meilisearch_sdk::{
    client::Client,
    errors::{Error, ErrorCode},
    indexes,
    request::{HttpClient, Method},
    search::{MatchingStrategies, SearchQuery, SearchResults, Selectors},
    settings::{MinWordSizeForTypos, PaginationSetting, Settings, TypoToleranceSettings},
    task_info::TaskInfo,
};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::{keywords::is_word, transport::Transport};
use crate::{
    config::Secret,
    domain::{Cause, Failure, ItemId, ShelfId},
    net,
    store::{IndexChange, Scope, Store},
    text::analysis,
};

/// Meilisearch ignores the words of a query after these.
const WORDS_PER_QUERY: usize = 10;
const QUERIES: usize = 8;
const CANDIDATES_PER_QUERY: usize = 30;
const CHANGES_PER_REQUEST: i64 = 20_000;
/// Goes before each of the words that may be misspelt. No term is within two typos of one then.
const WORD_MARK: &str = "zzz";

#[derive(Serialize)]
struct Entry {
    id: i64,
    item: ItemId,
    shelf: ShelfId,
    /// Matched exactly.
    terms: String,
    words: String,
}

#[derive(Clone, Deserialize)]
struct Found {
    id: i64,
    #[serde(default)]
    words: String,
}

pub struct Index {
    store: Store,
    transport: Transport,
    client: Client<Transport>,
    index: indexes::Index<Transport>,
    /// Saves that wait here are all written by whichever of them goes next.
    writing: Mutex<()>,
}

impl Index {
    pub async fn new(store: Store, url: &str, key: Option<&Secret>) -> Result<Self> {
        let transport = Transport { client: net::trusted_client()?, key: key.cloned() };
        let client = Client::new_with_client(url, None::<String>, transport.clone());
        let index = client.index(format!("krawl_{}", store.installation().await?.simple()));
        Ok(Self { store, transport, client, index, writing: Mutex::default() })
    }

    pub fn url(&self) -> &str {
        self.client.get_host()
    }

    pub async fn catch_up(&self) -> Result<()> {
        let _turn = self.writing.lock().await;
        if !self.is_set_up().await? {
            // In this order, a crash between the two leaves work to redo and nothing missing.
            self.store.mark_nothing_indexed().await?;
            self.finish(self.index.set_settings(&settings()).await).await?;
        }
        loop {
            let changes = self.store.index_changes(CHANGES_PER_REQUEST).await?;
            if changes.is_empty() {
                return Ok(());
            }
            let added: Vec<Entry> = changes.iter().filter_map(entry).collect();
            let gone = changes.iter().filter(|change| change.shelf_id.is_none());
            let gone: Vec<i64> = gone.map(|change| change.passage_id).collect();
            if !added.is_empty() {
                self.finish(self.index.add_or_replace(&added, Some("id")).await).await?;
            }
            if !gone.is_empty() {
                self.finish(self.index.delete_documents(&gone).await).await?;
            }
            self.store
                .mark_indexed(&changes.iter().map(|change| change.id).collect::<Vec<_>>())
                .await?;
        }
    }

    /// Empties the index, and writes every passage again. Search reads Postgres meanwhile.
    pub async fn rebuild(&self) -> Result<()> {
        if self.is_set_up().await? {
            let _turn = self.writing.lock().await;
            self.store.mark_nothing_indexed().await?;
            self.finish(self.index.delete_all_documents().await).await?;
            // Another process may have written some just before they were deleted.
            self.store.mark_nothing_indexed().await?;
        }
        self.catch_up().await
    }

    /// For an index that was put back from an old copy, or lost writes. It also drops old tasks,
    /// of which Meilisearch would keep a million.
    pub async fn reconcile(&self) -> Result<()> {
        self.catch_up().await?;
        let wanted = self.store.indexed_passages().await?;
        let mut everything = self.index.search();
        let held =
            everything.with_hits_per_page(0).execute::<Found>().await.map_err(down)?.total_hits;
        if wanted.is_some_and(|wanted| held != Some(wanted as usize))
            && wanted == self.store.indexed_passages().await?
        {
            tracing::warn!(
                wanted,
                held,
                "rebuilding the keyword index, which differs from the database"
            );
            self.rebuild().await?;
        }
        let before =
            (chrono::Utc::now() - chrono::TimeDelta::hours(1)).format("%FT%TZ").to_string();
        let query = [("indexUids", self.index.uid.as_str()), ("beforeFinishedAt", &before)];
        let tasks = format!("{}/tasks", self.url());
        let dropped = self.transport.request::<_, (), serde_json::Value>(
            &tasks,
            Method::Delete { query },
            200,
        );
        // A key need not have the right to.
        if let Err(error) = dropped.await {
            tracing::debug!(failure = %down(error), "old tasks were not dropped");
        }
        Ok(())
    }

    pub async fn is_set_up(&self) -> Result<bool, Failure> {
        let asked =
            tokio::time::timeout(Duration::from_secs(2), self.index.get_filterable_attributes());
        match asked.await.map_err(|_| Cause::SearchDown.with("it does not answer"))? {
            Ok(attributes) => Ok(!attributes.is_empty()),
            Err(Error::Meilisearch(error)) if error.error_code == ErrorCode::IndexNotFound => {
                Ok(false)
            }
            Err(error) => Err(down(error)),
        }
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

    /// For each group of terms, the number of the library's passages that have them all.
    pub async fn frequencies(&self, scope: &Scope, groups: &[Vec<String>]) -> Result<Vec<usize>> {
        let queries: Vec<String> = groups.iter().map(|terms| spell(terms, " ")).collect();
        let filter = on_shelves(scope);
        let results = self.search(&filter, &queries, |query| {
            query.with_matching_strategy(MatchingStrategies::ALL).with_hits_per_page(0)
        });
        Ok(results.await?.iter().map(|result| result.total_hits.unwrap_or_default()).collect())
    }

    /// For each word, the library's closest: one within a typo or two, or one that it begins.
    pub async fn nearest_words(
        &self,
        scope: &Scope,
        words: &[&str],
    ) -> Result<Vec<Option<String>>> {
        let queries: Vec<String> = words.iter().map(|word| format!("{WORD_MARK}{word}")).collect();
        let filter = on_shelves(scope);
        let results = self.search(&filter, &queries, |query| {
            query.with_attributes_to_retrieve(Selectors::Some(&["id", "words"])).with_limit(10)
        });
        let nearest = |(word, result): (&&str, &SearchResults<Found>)| {
            let known = result.hits.iter().flat_map(|hit| hit.result.words.split(". "));
            let known = known.filter_map(|known| known.strip_prefix(WORD_MARK));
            let distances = known.map(|known| (strsim::osa_distance(word, known), known));
            let close =
                distances.filter(|(distance, known)| *distance <= 2 || known.starts_with(word));
            close.min().map(|(_, known)| known.to_owned())
        };
        Ok(words.iter().zip(&results.await?).map(nearest).collect())
    }

    /// A match must have a query's first word, so each query starts one term further on.
    pub async fn candidates(&self, scope: &Scope, rarest_first: &[&String]) -> Result<Vec<i64>> {
        let starts = 0..rarest_first.len().min(QUERIES);
        let queries: Vec<String> = starts
            .map(|from| spell(rarest_first[from..].iter().take(WORDS_PER_QUERY), " "))
            .collect();
        let mut filter = on_shelves(scope);
        for (test, items) in [("IN", scope.items.as_ref()), ("NOT IN", Some(&scope.without))] {
            if let Some(items) = items.filter(|items| !items.is_empty()) {
                let _ = write!(filter, " AND item {test} {}", serde_json::json!(items));
            }
        }
        let results = self.search(&filter, &queries, |query| {
            query.with_matching_strategy(MatchingStrategies::LAST).with_limit(CANDIDATES_PER_QUERY)
        });
        Ok(results.await?.iter().flat_map(|result| &result.hits).map(|hit| hit.result.id).collect())
    }

    async fn search(
        &self,
        filter: &str,
        queries: &[String],
        shape: impl for<'q, 'a> Fn(&'q mut Query<'a>) -> &'q mut Query<'a>,
    ) -> Result<Vec<SearchResults<Found>>> {
        let mut request = self.client.multi_search();
        for words in queries {
            let mut query = self.index.search();
            query.with_query(words).with_filter(filter);
            shape(query.with_attributes_to_retrieve(Selectors::Some(&["id"])));
            request.with_search_query(query);
        }
        Ok(request.execute().await.map_err(down)?.results)
    }
}

type Query<'a> = SearchQuery<'a, Transport>;

fn on_shelves(scope: &Scope) -> String {
    format!("shelf IN {}", serde_json::json!(scope.shelves))
}

fn settings() -> Settings {
    let mark = WORD_MARK.len() as u8;
    let typos = TypoToleranceSettings {
        enabled: Some(true),
        disable_on_attributes: Some(vec!["terms".into()]),
        min_word_size_for_typos: Some(MinWordSizeForTypos {
            one_typo: Some(mark + 5),
            two_typos: Some(mark + 8),
        }),
        ..Default::default()
    };
    Settings::new()
        .with_searchable_attributes(["terms", "words"])
        .with_filterable_attributes(["item", "shelf"])
        .with_ranking_rules(["words", "typo"])
        .with_typo_tolerance(typos)
        // The counts that give a term's weight stop at this figure.
        .with_pagination(PaginationSetting { max_total_hits: 1_000_000_000 })
}

/// Full stops set the words far apart, so that Meilisearch does not index them in pairs too.
fn entry(change: &IndexChange) -> Option<Entry> {
    let sounds = analysis::sounds(change.text.as_ref()?);
    let terms: BTreeSet<&String> = change.terms.as_ref()?.iter().chain(&sounds).collect();
    let words =
        terms.iter().filter(|term| is_word(term)).map(|word| format!("{WORD_MARK}{word}. "));
    Some(Entry {
        id: change.passage_id,
        item: change.item_id?,
        shelf: change.shelf_id?,
        words: words.collect(),
        terms: spell(terms, ". "),
    })
}

/// Writes terms in lower-case ASCII, which no version of Meilisearch segments or reads as an
/// operator. A final space keeps the last word from matching as a prefix.
fn spell(terms: impl IntoIterator<Item = impl AsRef<str>>, after_each: &str) -> String {
    let mut spelt = String::new();
    for term in terms {
        for c in term.as_ref().chars() {
            if c.is_ascii_digit() || ('a'..='y').contains(&c) {
                spelt.push(c);
            } else {
                let _ = write!(spelt, "z{:04x}", u32::from(c));
            }
        }
        spelt.push_str(after_each);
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
            let spelt = spell([&term], " ");
            assert!(spelt.trim_end().bytes().all(|byte| byte.is_ascii_alphanumeric()), "{term}");
        }
        assert_ne!(spell(["z5149"], ""), spell(["光"], ""));
    }
}
