//! Saves a source: extract, store, index, summarise.
//!
//! Each step can be run again, and the failure of one costs nothing that came before it. The
//! item is stored with an extract for its summary, which the model's later replaces.

mod edits;
mod extract_summary;
mod model_summary;

mod storing;
mod timing;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use anyhow::Result;
pub use edits::Edit;
pub use storing::RETRY_ROUNDS;

use crate::{
    config::Config,
    domain::{
        Document, Failure, Inbound, Item, ItemId, Language, LibraryId, Origin, Point, Progress,
        Saved, Source, Stage, Summary, TurnId,
    },
    extract::Extractor,
    llm::Model,
    search::Search,
    store::Store,
    text::{sites, tags},
};

const MODEL_TAGS: usize = 6;

pub struct Ingest {
    config: Arc<Config>,
    store: Store,
    search: Arc<Search>,
    model: Option<Arc<Model>>,
    extractor: Extractor,
    /// A lock for each link being saved, so that one sent twice in a row is transcribed once.
    in_hand: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
    /// Shared by the saves that a person is waiting for.
    awaited: tokio::sync::RwLock<()>,
}

/// Where a source goes, and what goes with it.
#[derive(Clone, Copy, Default)]
pub struct Filing<'a> {
    pub library: LibraryId,
    pub turn: Option<TurnId>,
    pub saved_by: Option<&'a str>,
    pub note: Option<&'a str>,
    pub category: Option<&'a str>,
    /// `None` for the source's own.
    pub summary_language: Option<Language>,
    /// The item that the source completes.
    pub into: Option<ItemId>,
    /// How many automatic tries came before this one, and who is told how they end.
    pub round: u32,
    pub sender: Option<&'a Inbound>,
    /// Whether it gives way to the saves that a person is waiting for.
    pub in_background: bool,
}

impl Ingest {
    pub fn new(
        config: Arc<Config>,
        store: Store,
        search: Arc<Search>,
        model: Option<Arc<Model>>,
    ) -> Self {
        Self {
            extractor: Extractor::new(Arc::clone(&config), model.clone()),
            config,
            store,
            search,
            model,
            in_hand: Mutex::default(),
            awaited: Default::default(),
        }
    }

    /// A link whose text cannot be had for now is saved too, with its failure.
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
            Source::Text(text) => text.clone(),
        };
        while filing.in_background && self.awaited.try_write().is_err() {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        let _awaited = if filing.in_background { None } else { Some(self.awaited.read().await) };
        let _turn = self.lock_for(format!("{library} {key}")).lock_owned().await;
        let (id, duplicate) = Box::pin(self.store_once(source, filing, progress)).await?;
        let note = filing.note.map(|text| Edit::Note(Point { text: text.into(), start: None }));
        let category = filing.category.map(|category| Edit::Category(category.into()));
        self.apply(library, id, note.into_iter().chain(category).collect()).await?;
        if self.store.item(library, id).await?.failure.is_some() {
            return self.card(library, id).await;
        }
        let indexed = self.search.update(id, progress).await;
        let summarised = if duplicate {
            Ok(())
        } else {
            self.summarise(library, id, summary_language, progress).await
        };
        let setback = indexed.and(summarised).err().map(Failure::from);
        Ok(Saved { duplicate, setback, ..self.card(library, id).await? })
    }

    /// Fetches an item's link again, to complete it.
    pub async fn retry(
        &self,
        id: ItemId,
        filing: Filing<'_>,
        progress: &Progress,
    ) -> Result<Saved> {
        let item = self.store.item(filing.library, id).await?;
        match item.url.as_ref().filter(|_| item.is_replaceable()) {
            Some(url) => {
                self.save(
                    &Source::Link(url.parse()?),
                    Filing { into: Some(id), ..filing },
                    progress,
                )
                .await
            }
            None => Ok(Saved { duplicate: true, ..self.card(filing.library, id).await? }),
        }
    }

    /// An item as it now stands.
    pub async fn card(&self, library: LibraryId, id: ItemId) -> Result<Saved> {
        let (item, related) =
            tokio::try_join!(self.store.item(library, id), self.search.related(library, id))?;
        Ok(Saved { item, related, duplicate: false, setback: None })
    }

    fn lock_for(&self, key: String) -> Arc<tokio::sync::Mutex<()>> {
        let mut in_hand = self.in_hand.lock().expect("not poisoned");
        in_hand.retain(|_, lock| lock.strong_count() > 0);
        let lock = in_hand.get(&key).and_then(Weak::upgrade).unwrap_or_default();
        in_hand.insert(key, Arc::downgrade(&lock));
        lock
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
        let tags = tags::reuse(
            summary.tags.iter().take(MODEL_TAGS).cloned().collect(),
            &self.store.tags(library).await?,
        );
        let replace_extract = |item: &mut Item| {
            // What a person chose stays.
            let Summary { tags: chosen, category, .. } = std::mem::take(&mut item.summary);
            let tags = if item.tagged_by_person { chosen } else { tags };
            item.summary = Summary { tags, category: category.or(summary.category), ..summary };
            item.summarised_by_model = true;
        };
        self.store.edit(library, id, replace_extract).await?;
        self.refresh(id).await;
        Ok(())
    }

    /// Reads a source, and keeps nothing.
    pub async fn read(
        &self,
        source: &Source,
        library: LibraryId,
        progress: &Progress,
    ) -> Result<Document> {
        self.extractor.extract(source, library, progress).await
    }

    /// A summary of the whole of a document that is not saved.
    pub async fn outline(&self, document: &Document) -> Result<Summary, Failure> {
        match &self.model {
            Some(model) => model_summary::summarise(model, document, None).await,
            None => Ok(extract_summary::summarise(document)),
        }
    }
}

fn has_content(document: &Document) -> bool {
    document.origin != Origin::Description && !document.text.is_empty()
}
