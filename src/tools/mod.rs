//! The built-in tools: thin wrappers over ingest and search. A skill offers them by name.

mod browse;
mod changes;
mod documents;
mod evidence;
mod links;
mod scan;
mod search;

use std::sync::Arc;

use evidence::Reader;

use crate::{
    agent::Tool, config::Config, ingest::Ingest, llm::Model, search::Search, store::Store,
};

/// The most text that one result may give the model.
pub fn result_bytes(model: Option<&Model>) -> usize {
    model.map_or(usize::MAX, |model| model.context_tokens).min(24_000)
}

pub fn built_in(
    config: &Config,
    ingest: &Arc<Ingest>,
    search: &Arc<Search>,
    store: &Store,
    model: Option<&Arc<Model>>,
) -> Vec<Arc<dyn Tool>> {
    let max_bytes = result_bytes(model.map(Arc::as_ref));
    let reader = Reader { search: Arc::clone(search), store: store.clone(), max_bytes };
    let saver = links::SaveLink {
        ingest: Arc::clone(ingest),
        store: store.clone(),
        language: config.language,
    };
    vec![
        Arc::new(documents::SaveDocument(saver.clone())),
        Arc::new(saver),
        Arc::new(documents::ReadDocument),
        Arc::new(documents::SendDocument),
        Arc::new(links::ReadLink(Arc::clone(ingest))),
        Arc::new(scan::ScanItem { reader: reader.clone(), model: model.cloned() }),
        Arc::new(search::SearchKnowledge(reader.clone())),
        Arc::new(browse::ListItems(reader.clone())),
        Arc::new(browse::ReadItem(reader)),
        Arc::new(changes::EditItem(Arc::clone(ingest))),
        Arc::new(changes::DeleteItem(store.clone())),
        Arc::new(changes::CorrectName(Arc::clone(ingest))),
    ]
}
