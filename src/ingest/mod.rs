//! Saves a source: extract, store, index, summarise.
//!
//! Each step can be run again, and the failure of one costs nothing that came before it. The
//! item is stored with an extract for its summary, which the model's later replaces.

mod extract_summary;
mod model_summary;
mod tags;
mod timing;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use anyhow::Result;

use crate::{
    config::Config,
    domain::{
        Document, Failure, ItemId, Language, LibraryId, Origin, Progress, Saved, Source, Stage,
        Summary, TurnId,
    },
    extract::Extractor,
    llm::Model,
    process,
    search::Search,
    store::{NewItem, Store, queue::Job},
    text::{analysis, passages, sites},
};

pub struct Ingest {
    config: Arc<Config>,
    store: Store,
    search: Arc<Search>,
    model: Option<Arc<Model>>,
    extractor: Extractor,
    /// A lock for each link being saved, so that one sent twice in a row is transcribed once.
    in_hand: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
}

/// Where a source goes, and what goes with it.
#[derive(Clone, Copy)]
pub struct Filing<'a> {
    pub library: LibraryId,
    pub turn: Option<TurnId>,
    pub note: Option<&'a str>,
    pub category: Option<&'a str>,
    /// `None` for the source's own.
    pub summary_language: Option<Language>,
}

impl Ingest {
    pub fn new(
        config: Arc<Config>,
        store: Store,
        search: Arc<Search>,
        model: Option<Arc<Model>>,
    ) -> Self {
        Self {
            extractor: Extractor::new(Arc::clone(&config)),
            config,
            store,
            search,
            model,
            in_hand: Mutex::default(),
        }
    }

    pub async fn save(
        &self,
        source: &Source,
        filing: Filing<'_>,
        progress: &Progress,
    ) -> Result<Saved> {
        let Filing { library, summary_language, .. } = filing;
        let key = match source {
            Source::Link(url) => sites::identify(url).key,
            Source::File { path, .. } => path.display().to_string(),
        };
        let _turn = self.lock_for(format!("{library} {key}")).lock_owned().await;
        let (id, duplicate) = self.store_once(source, filing, progress).await?;
        self.store.annotate(library, id, filing.note, filing.category).await?;
        let indexed = self.search.catch_up().await;
        let summarised = if duplicate {
            Ok(())
        } else {
            self.summarise(library, id, summary_language, progress).await
        };
        let setback = indexed.and(summarised).err().map(Failure::from);
        Ok(Saved { item: self.store.item(library, id).await?, duplicate, setback })
    }

    fn lock_for(&self, key: String) -> Arc<tokio::sync::Mutex<()>> {
        let mut in_hand = self.in_hand.lock().expect("not poisoned");
        in_hand.retain(|_, lock| lock.strong_count() > 0);
        let lock = in_hand.get(&key).and_then(Weak::upgrade).unwrap_or_default();
        in_hand.insert(key, Arc::downgrade(&lock));
        lock
    }

    /// The item's id, and whether it was there before this turn.
    async fn store_once(
        &self,
        source: &Source,
        filing: Filing<'_>,
        progress: &Progress,
    ) -> Result<(ItemId, bool)> {
        let known = async |keys: &[String]| {
            let found = self.store.recognise(filing.library, keys).await?;
            anyhow::Ok(
                found.map(|(id, saved_in)| (id, saved_in.is_none() || saved_in != filing.turn)),
            )
        };
        if let Source::Link(url) = source
            && let Some(found) = known(&[sites::identify(url).key]).await?
        {
            return Ok(found);
        }
        process::ensure_room(&self.config.data_dir, &self.config)?;
        let located = self.extractor.locate(source, progress).await?;
        let keys = located.keys.clone();
        if let Some(found) = known(&keys).await? {
            return Ok(found);
        }

        let document = self.extractor.read(located, progress).await?;
        // Queued with the item, in case this process does not live to get the summary itself.
        let wants_summary = self.model.is_some() && has_content(&document);
        let summarise = |item| {
            wants_summary.then_some(Job::Summarise {
                library: filing.library,
                item,
                language: filing.summary_language,
            })
        };
        let turn = filing.turn;
        let item = tokio::task::spawn_blocking(move || analyse(document, keys, turn)).await?;
        loop {
            if let Some(id) = self.store.insert_item(filing.library, &item, summarise).await? {
                return Ok((id, false));
            }
            if let Some((id, _)) = known(&item.keys).await? {
                return Ok((id, true));
            }
        }
    }

    /// Has the model summarise an item, unless it has already, or there is nothing to read.
    pub async fn summarise(
        &self,
        library: LibraryId,
        id: ItemId,
        language: Option<Language>,
        progress: &Progress,
    ) -> Result<()> {
        let Some(model) = &self.model else { return Ok(()) };
        if self.store.item(library, id).await?.summarised_by_model {
            return Ok(());
        }
        let document = self.store.document(library, id).await?;
        if !has_content(&document) {
            return Ok(());
        }
        progress.begin(Stage::Summarising, &document.title);
        let summary = model_summary::summarise(model, &document, language).await?;
        let tags = tags::reuse(summary.tags, &self.store.tags(library).await?);
        self.store.set_summary(library, id, &Summary { tags, ..summary }).await
    }

    /// Reads a source, and keeps nothing.
    pub async fn read(&self, source: &Source, progress: &Progress) -> Result<Document> {
        self.extractor.extract(source, progress).await
    }

    /// A summary of the whole of a document that is not saved.
    pub async fn outline(&self, document: &Document) -> Result<Summary, Failure> {
        match &self.model {
            Some(model) => model_summary::summarise(model, document, None).await,
            None => Ok(extract_summary::summarise(document)),
        }
    }

    /// Returns the title that the item had.
    pub async fn delete(&self, library: LibraryId, id: ItemId) -> Result<String> {
        let title = self.store.delete_item(library, id).await?;
        if let Err(error) = self.search.forget(id).await {
            tracing::warn!(%error, item = %id, "a deleted item's terms are still in the index");
        }
        Ok(title)
    }
}

fn has_content(document: &Document) -> bool {
    document.origin != Origin::Description && !document.text.is_empty()
}

fn analyse(document: Document, keys: Vec<String>, turn: Option<TurnId>) -> NewItem {
    NewItem {
        keys,
        turn,
        words: analysis::word_count(&document.text).try_into().unwrap_or(i32::MAX),
        passages: passages::passages(&document),
        summary: extract_summary::summarise(&document),
        document,
    }
}
