//! Finds passages by their words and by their meaning, and ranks them here.

mod bm25;
mod index;
mod keywords;
mod meaning;
mod ranking;
mod related;
mod transport;
mod upkeep;

use std::{
    collections::{HashMap, HashSet},
    sync::atomic::AtomicBool,
};

use anyhow::Result;

use keywords::Keywords;
use meaning::{Meaning, closeness};
use ranking::{Aim, Ranked};
use tokio::sync::{Notify, RwLock};

use crate::{
    config::Secret,
    domain::{Citation, Filter, Hit, Item, ItemId, View},
    inference::Embedder,
    store::{Probe, Scope, Store},
    text::{analysis, citation, passages, question},
};

const NEAREST: i64 = 40;
/// An item with this many relevant candidates may have kept other items' out.
const CROWD: usize = 15;
const MAX_ROUNDS: usize = 4;
const LISTED_ITEMS: usize = 10;
/// A sentence that has this much of a claim's words is the one that is meant.
const CLEAR_OVERLAP: f64 = 0.6;

pub struct Search {
    store: Store,
    keywords: Keywords,
    meaning: Meaning,
    /// Shared by the saves that are being indexed.
    updating: RwLock<()>,
    /// Told when passages have come or gone.
    changed: Notify,
    has_changed: AtomicBool,
}

impl Search {
    pub fn new(store: Store, embedder: Embedder) -> Self {
        Self {
            keywords: Keywords::new(store.clone()),
            meaning: Meaning::new(store.clone(), embedder),
            store,
            updating: RwLock::default(),
            changed: Notify::new(),
            has_changed: false.into(),
        }
    }

    /// Until it is told where Meilisearch is, it searches Postgres.
    pub async fn connect(&self, url: &str, key: Option<&Secret>) -> Result<()> {
        self.keywords.connect(url, key).await
    }

    /// The best passages for a question, best first. It may have filters of its own, and one that
    /// asks what was saved gets a passage from each item.
    pub async fn find(
        &self,
        view: &View,
        asked: &str,
        filter: &Filter,
        count: usize,
    ) -> Result<Vec<Hit>> {
        let tags = if asked.contains('#') { self.store.tags(view).await? } else { Vec::new() };
        let question = question::read(asked, view.settings.today(), &tags)?;
        let filter = filter.clone().or(question.filter);
        if question.wants_items {
            return self.survey(view, &question.topic, &filter, count.max(LISTED_ITEMS)).await;
        }
        let ranked = self.gather(view, &question.topic, Aim::Answer, &filter).await?;
        Ok(ranking::choose(ranked, count, (count * 7 / 10).max(2)))
    }

    /// The best passage of each item on a topic. With no topic, the newest items' summaries.
    pub async fn survey(
        &self,
        view: &View,
        topic: &str,
        filter: &Filter,
        count: usize,
    ) -> Result<Vec<Hit>> {
        if topic.trim().is_empty() {
            let ids = self.store.matching(view, filter).await?;
            return Ok(self
                .store
                .items(view, &ids[..count.min(ids.len())])
                .await?
                .iter()
                .map(overview)
                .collect());
        }
        let mut ranked = self.gather(view, topic, Aim::Subject, filter).await?;
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
        let mut seen = HashSet::new();
        ranked.retain(|ranked| seen.insert(ranked.hit.item_id));
        Ok(ranking::choose(ranked, count, 1))
    }

    async fn gather(
        &self,
        view: &View,
        topic: &str,
        aim: Aim,
        filter: &Filter,
    ) -> Result<Vec<Ranked>> {
        let items =
            if filter.is_empty() { None } else { Some(self.store.matching(view, filter).await?) };
        if !topic.contains(char::is_alphanumeric) || items.as_ref().is_some_and(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let mut scope = Scope { shelves: view.readable.clone(), items, without: Vec::new() };
        let probe = tokio::sync::OnceCell::new();
        let mut ranked = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let round = self
                .rank(&scope, topic, aim, probe.get_or_init(|| self.meaning.probe(topic)))
                .await?;
            let mut relevant: HashMap<ItemId, usize> = HashMap::new();
            for Ranked { hit, .. } in &round {
                *relevant.entry(hit.item_id).or_default() += usize::from(hit.is_relevant);
            }
            ranked.extend(round);
            let found = relevant.values().filter(|count| **count > 0).count();
            if found >= LISTED_ITEMS || relevant.values().all(|count| *count < CROWD) {
                break;
            }
            scope.without.extend(relevant.into_keys());
        }
        Ok(ranked)
    }

    async fn rank(
        &self,
        scope: &Scope,
        topic: &str,
        aim: Aim,
        probe: impl Future<Output = &Option<Probe>>,
    ) -> Result<Vec<Ranked>> {
        let by_meaning = async {
            match probe.await {
                Some(probe) => Ok((Some(probe), self.store.nearest(scope, probe, NEAREST).await?)),
                None => anyhow::Ok((None, Vec::new())),
            }
        };
        let ((probe, nearest), (bm25, mut ids)) =
            tokio::try_join!(by_meaning, self.keywords.search(scope, topic))?;
        ids.extend(nearest);
        for phrase in question::phrases(topic).0 {
            ids.extend(self.store.near_phrase(scope, &phrase, &analysis::terms(&phrase)).await?);
        }
        let candidates = self.store.candidates(scope, &ids, probe).await?;
        let mut ranked =
            ranking::score(candidates, topic, aim, &bm25, probe.map(|probe| probe.space));
        if probe.is_none() {
            return Ok(ranked);
        }
        for hit in ranking::near_misses(&mut ranked, topic) {
            let closest = self.sentence_closeness(hit, topic).await.into_iter().fold(0.0, f64::max);
            hit.is_relevant = ranking::answers_in_other_language(closest, &bm25);
        }
        Ok(ranked)
    }

    /// How close in meaning each sentence is to `matter`. Empty if that cannot be told now.
    async fn sentence_closeness(&self, hit: &Hit, matter: &str) -> Vec<f64> {
        let texts: Vec<&str> = [matter].into_iter().chain(hit.passage.sentence_texts()).collect();
        let Some((space, vectors)) = self.meaning.try_vectors(&texts).await else {
            return Vec::new();
        };
        vectors[1..].iter().map(|sentence| closeness(space, sentence.cosine(&vectors[0]))).collect()
    }

    /// Cites the sentence of `hit` that says `matter`, in the same words or in any others.
    pub async fn cite(&self, hit: &Hit, matter: &str) -> Citation {
        let mut scores = citation::overlaps(&hit.passage, matter);
        let is_clear = scores.len() < 2 || scores.iter().any(|score| *score >= CLEAR_OVERLAP);
        if !is_clear && !matter.trim().is_empty() {
            for (score, closeness) in
                scores.iter_mut().zip(self.sentence_closeness(hit, matter).await)
            {
                *score += closeness;
            }
        }
        citation::cite(hit, &scores)
    }
}

/// An item's summary, as something to cite.
pub fn overview(item: &Item) -> Hit {
    Hit {
        item_id: item.id,
        title: item.title.clone(),
        url: item.url.clone(),
        direct_media: item.direct_media,
        passage: passages::overview(item),
        is_relevant: true,
    }
}
