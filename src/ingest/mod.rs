//! Saves a source: extract, store, index, summarise.
//!
//! Each step can be run again, and the failure of one costs nothing that came before it. The
//! item is stored with an extract for its summary, which the model's later replaces.

mod drafts;
mod edits;
mod entries;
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
use model_summary::Brief;
pub use storing::RETRY_ROUNDS;
use storing::Stored;

use crate::{
    config::Config,
    domain::{
        Document, Failure, Inbound, Item, ItemId, Language, LibraryId, Meter, Origin, Point,
        Progress, Saved, Saver, Settings, Source, Stage, Summary, TurnId, View,
    },
    extract::Extractor,
    llm::Model,
    search::Search,
    store::Store,
    text::{sites, tags},
    vitals::Vitals,
};

const MODEL_TAGS: usize = 6;

pub struct Ingest {
    config: Arc<Config>,
    store: Store,
    search: Arc<Search>,
    model: Option<Arc<Model>>,
    pub extractor: Extractor,
    vitals: Vitals,
    /// A lock for each link being saved, so that one sent twice in a row is transcribed once.
    in_hand: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
    /// Shared by the saves that a person is waiting for.
    awaited: tokio::sync::RwLock<()>,
}

/// Where a source goes, and what goes with it.
#[derive(Clone, Copy)]
pub struct Filing<'a> {
    pub view: &'a View,
    pub turn: Option<TurnId>,

    pub note: Option<&'a str>,
    pub category: Option<&'a str>,
    /// For a new item. They are made before its summary, which may be long in coming.
    pub edits: &'a [Edit],
    /// `None` for the source's own.
    pub summary_language: Option<Language>,
    /// The item that the source completes.
    pub into: Option<ItemId>,
    /// How many automatic tries came before this one.
    pub round: u32,
    /// Who saves it, and is told how those end.
    pub sender: Option<&'a Inbound>,
    /// Who saves it, with no chat to be told in.
    pub saver: Option<&'a Saver>,
    /// Whether it gives way to the saves that a person is waiting for.
    pub in_background: bool,
}

impl<'a> Filing<'a> {
    pub fn new(view: &'a View, summary_language: Option<Language>) -> Self {
        Self {
            view,
            summary_language,
            turn: None,
            note: None,
            category: None,
            edits: &[],
            into: None,
            round: 0,
            sender: None,
            saver: None,
            in_background: false,
        }
    }
}

impl Ingest {
    pub fn new(
        config: Arc<Config>,
        store: Store,
        search: Arc<Search>,
        model: Option<Arc<Model>>,
        vitals: Vitals,
    ) -> Self {
        Self {
            vitals,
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
        let Filing { view, summary_language, .. } = filing;
        let key = match source {
            Source::Link(url) => sites::identify(url).key,
            Source::File { path, .. } => path.display().to_string(),
            Source::Album { paths, .. } => format!("{paths:?}"),
            Source::Text(text) => text.clone(),
            Source::Document(document) => document.title.clone(),
        };
        while filing.in_background && self.awaited.try_write().is_err() {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        let _awaited = if filing.in_background { None } else { Some(self.awaited.read().await) };
        let _turn = self.lock_for(format!("{} {key}", view.library)).lock_owned().await;
        let (id, duplicate, setback) =
            match Box::pin(self.store_once(source, filing, progress)).await? {
                Stored::New(id) => (id, false, None),
                Stored::Duplicate(id) => (id, true, None),
                Stored::Unfinished(id, failure) => (id, false, Some(failure)),
            };
        let item = self.store.item(view, id).await?;
        let may_change = view.may_change(&item).is_ok();
        let note = filing.note.map(|text| Edit::Note(Point { text: text.into(), start: None }));
        let category = filing
            .category
            .filter(|_| !duplicate || may_change)
            .map(|category| Edit::Category(category.into()));
        self.apply(
            view,
            id,
            note.into_iter()
                .chain(category)
                .chain(filing.edits.iter().filter(|_| !duplicate).cloned())
                .collect(),
        )
        .await?;
        if item.failure.is_some() {
            return self.card(view, id).await;
        }
        let indexed = self.search.update(id, progress).await;
        let summarised = if duplicate || setback.is_some() {
            Ok(())
        } else {
            self.summarise(view, id, summary_language, progress).await
        };
        let setback = setback.or(indexed.and(summarised).err().map(Failure::from));
        Ok(Saved { duplicate, setback, ..self.card(view, id).await? })
    }

    /// Fetches an item's link again, to complete it.
    pub async fn retry(
        &self,
        id: ItemId,
        filing: Filing<'_>,
        progress: &Progress,
    ) -> Result<Saved> {
        let item = self.store.item(filing.view, id).await?;
        filing.view.may_add_to(&item)?;
        match item.url.as_ref().filter(|_| item.is_replaceable()) {
            Some(url) => {
                self.save(
                    &Source::Link(url.parse()?),
                    Filing { into: Some(id), ..filing },
                    progress,
                )
                .await
            }
            None => Ok(Saved { duplicate: true, ..self.card(filing.view, id).await? }),
        }
    }

    /// An item as it now stands.
    pub async fn card(&self, view: &View, id: ItemId) -> Result<Saved> {
        let (item, related) =
            tokio::try_join!(self.store.item(view, id), self.search.related(view, id))?;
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
        view: &View,
        id: ItemId,
        language: Option<Language>,
        progress: &Progress,
    ) -> Result<()> {
        let Some(model) = &self.model else { return Ok(()) };
        if self.store.item(view, id).await?.summarised_by_model {
            return Ok(());
        }
        let document = self.store.document(view, id).await?;
        if !has_content(&document) {
            return Ok(());
        }
        progress.begin(Stage::Summarising, &document.title);
        let Settings { summaries: detail, categories, .. } = &view.settings;
        let brief = Brief { language, detail: *detail, categories };
        let summary = model_summary::summarise(model, &document, brief, &progress.meter).await?;
        let tags = tags::reuse(
            summary.tags.iter().take(MODEL_TAGS).cloned().collect(),
            &self.store.tags(view).await?,
        );
        let replace_extract = |item: &mut Item| {
            // What a person chose stays.
            let Summary { tags: chosen, category, .. } = std::mem::take(&mut item.summary);
            let tags = if item.tagged_by_person { chosen } else { tags };
            item.summary = Summary { tags, category: category.or(summary.category), ..summary };
            item.summarised_by_model = true;
        };
        self.store.edit(view, id, replace_extract).await?;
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
    pub async fn outline(&self, document: &Document, meter: &Meter) -> Result<Summary, Failure> {
        match &self.model {
            Some(model) => model_summary::summarise(model, document, Brief::default(), meter).await,
            None => Ok(extract_summary::summarise(document)),
        }
    }
}

fn has_content(document: &Document) -> bool {
    document.origin != Origin::Description && !document.text.is_empty()
}
