//! Passages that have a question's words, from Meilisearch or else from Postgres.
//!
//! Meilisearch alone drops a question's words from the end and has no notion of a rare word, so
//! it seldom finds the answer to a plain question. It is asked for each word's frequency first.

use std::{
    collections::HashMap,
    sync::{Arc, RwLock},
    time::Duration,
};

use anyhow::Result;
use tokio::time::timeout;

use super::{
    bm25::{Bm25, StandIn, Want},
    index::Index,
};
use crate::{
    config::Secret,
    store::{LibrarySize, Scope, Store},
    text::analysis,
};

/// A pasted page is not a question. Its opening words stand for it.
const MAX_TERMS: usize = 48;
/// With more unknown words than this, the question is in another language, and not misspelt.
const MAX_MISSPELT: usize = 3;
const SOUND_SHARE: f64 = 0.5;
const SPELLING_SHARE: f64 = 0.8;
const SCANNED_CANDIDATES: usize = 200;
const CATCH_UP_PATIENCE: Duration = Duration::from_secs(1);
const SEARCH_PATIENCE: Duration = Duration::from_secs(3);

pub struct Keywords {
    store: Store,
    /// `None` until Meilisearch has been started.
    index: RwLock<Option<Arc<Index>>>,
}

impl Keywords {
    pub fn new(store: Store) -> Self {
        Self { store, index: RwLock::default() }
    }

    pub fn index(&self) -> Option<Arc<Index>> {
        self.index.read().expect("not poisoned").clone()
    }

    pub async fn connect(&self, url: &str, key: Option<&Secret>) -> Result<()> {
        if self.index().is_none_or(|index| index.url() != url) {
            let index = Index::new(self.store.clone(), url, key).await?;
            *self.index.write().expect("not poisoned") = Some(Arc::new(index));
        }
        Ok(())
    }

    /// The candidates, and what to score them by.
    pub async fn search(&self, scope: &Scope, question: &str) -> Result<(Bm25, Vec<i64>)> {
        let mut terms = Vec::new();
        for term in analysis::terms(question) {
            if terms.len() < MAX_TERMS && !terms.contains(&term) {
                terms.push(term);
            }
        }
        let size = self.store.library_size(scope).await?;
        if let Some(index) = &self.index() {
            let indexed = async {
                if self.store.is_ahead_of_index(scope).await? || !index.is_set_up().await? {
                    // Spawned, so that a rebuild which takes longer carries on behind this search.
                    let behind = Arc::clone(index);
                    let catch_up = tokio::spawn(async move { behind.catch_up().await });
                    timeout(CATCH_UP_PATIENCE, catch_up).await???;
                }
                timeout(SEARCH_PATIENCE, from_index(index, scope, size, &terms)).await?
            };
            match indexed.await {
                Ok(found) => return Ok(found),
                Err(error) => tracing::warn!("searching without Meilisearch: {error:#}"),
            }
        }
        self.scan(scope, size, terms).await
    }

    async fn scan(
        &self,
        scope: &Scope,
        size: LibrarySize,
        terms: Vec<String>,
    ) -> Result<(Bm25, Vec<i64>)> {
        let holders = self.store.holders(scope, &terms).await?;
        let mut counts: HashMap<&String, usize> = HashMap::new();
        for term in holders.iter().flat_map(|holder| &holder.held) {
            *counts.entry(term).or_default() += 1;
        }
        let want = |term| Want {
            passages: counts.get(&term).copied().unwrap_or_default(),
            term,
            ..Want::default()
        };
        let bm25 = Bm25::new(size, terms.into_iter().map(want).collect());
        let mut ranked: Vec<(f64, i64)> = (holders
            .iter()
            .filter(|holder| scope.has(holder.item_id)))
        .map(|holder| (holder.held.iter().map(|term| bm25.rarity(counts[term])).sum(), holder.id))
        .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok((bm25, ranked.into_iter().take(SCANNED_CANDIDATES).map(|(_, id)| id).collect()))
    }
}

async fn from_index(
    index: &Index,
    scope: &Scope,
    size: LibrarySize,
    terms: &[String],
) -> Result<(Bm25, Vec<i64>)> {
    let mut wants: Vec<Want> =
        terms.iter().map(|term| Want { term: term.clone(), ..Want::default() }).collect();
    for (place, want) in wants.iter_mut().enumerate() {
        if want.term.chars().count() == 2 {
            want.stand_ins.extend(
                analysis::sounds(&want.term)
                    .into_iter()
                    .map(|sound| stand_in([sound], SOUND_SHARE)),
            );
        }
        // "soft box" for "softbox".
        let pairs = terms[place.saturating_sub(1)..terms.len().min(place + 2)]
            .windows(2)
            .map(<[_]>::concat);
        want.stand_ins.extend(
            pairs.filter(|joined| is_word(joined)).map(|joined| stand_in([joined], SPELLING_SHARE)),
        );
    }
    count(index, scope, wants.iter_mut().collect()).await?;

    let is_unknown =
        |want: &&mut Want| want.passages == 0 && want.stand_ins.is_empty() && is_word(&want.term);
    let mut unknown: Vec<&mut Want> = wants.iter_mut().filter(is_unknown).collect();
    if (1..=MAX_MISSPELT).contains(&unknown.len()) {
        let words: Vec<&str> = unknown.iter().map(|want| want.term.as_str()).collect();
        let respelt = index.nearest_words(scope, &words).await?;
        for (want, respelt) in unknown.iter_mut().zip(respelt) {
            want.stand_ins.extend(respelt.map(|word| stand_in([word], SPELLING_SHARE)));
            // "softbox" for "soft box".
            let halves = (3..want.term.len().min(16) - 2)
                .map(|cut| <[&str; 2]>::from(want.term.split_at(cut)));
            want.stand_ins
                .extend(halves.map(|halves| stand_in(halves.map(String::from), SOUND_SHARE)));
        }
        count(index, scope, unknown).await?;
    }

    let exact = wants.iter().map(|want| (want.passages, std::slice::from_ref(&want.term)));
    // A stand-in that occurs only where its term does would find nothing new.
    let others = wants
        .iter()
        .flat_map(|want| want.stand_ins.iter().filter(|other| other.passages != want.passages));
    let mut rarest_first: Vec<(usize, &[String])> = exact
        .filter(|(passages, _)| *passages > 0)
        .chain(others.map(|other| (other.passages * 2, other.terms.as_slice())))
        .collect();
    rarest_first.sort_unstable();
    rarest_first.dedup();
    let rarest_first: Vec<&String> =
        rarest_first.into_iter().flat_map(|(_, terms)| terms).collect();
    let candidates = index.candidates(scope, &rarest_first).await?;
    Ok((Bm25::new(size, wants), candidates))
}

/// Fills in how common each term and stand-in is, and drops the stand-ins that never occur.
async fn count(index: &Index, scope: &Scope, mut wants: Vec<&mut Want>) -> Result<()> {
    let groups = |want: &Want| {
        let others = want.stand_ins.iter().map(|other| other.terms.clone());
        [vec![want.term.clone()]].into_iter().chain(others).collect::<Vec<_>>()
    };
    let groups: Vec<Vec<String>> = wants.iter().flat_map(|want| groups(want)).collect();
    let mut counts = index.frequencies(scope, &groups).await?.into_iter();
    for want in &mut wants {
        want.passages = counts.next().unwrap_or_default();
        want.stand_ins.retain_mut(|other| {
            other.passages = counts.next().unwrap_or_default();
            other.passages > 0
        });
    }
    Ok(())
}

fn stand_in<const N: usize>(terms: [String; N], share: f64) -> StandIn {
    StandIn { terms: terms.into(), passages: 0, share }
}

/// Long enough for a slip in it to leave it recognisable.
pub fn is_word(term: &str) -> bool {
    term.len() >= 4 && term.bytes().all(|byte| byte.is_ascii_lowercase())
}
