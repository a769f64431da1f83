//! The built-in tools: thin wrappers over ingest and search. A skill offers them by name.

mod browse;
mod changes;
mod evidence;
mod links;
mod search;

use std::sync::Arc;

use evidence::Reader;

use crate::{agent::Tool, config::Config, ingest::Ingest, search::Search, store::Store};

/// `context_tokens` is the model's, and bounds the text that a tool hands it.
pub fn built_in(
    config: &Config,
    ingest: &Arc<Ingest>,
    search: &Arc<Search>,
    store: &Store,
    context_tokens: usize,
) -> Vec<Arc<dyn Tool>> {
    let max_bytes = context_tokens.min(24_000);
    let reader = Reader { search: Arc::clone(search), store: store.clone(), max_bytes };
    vec![
        Arc::new(links::SaveLink {
            ingest: Arc::clone(ingest),
            store: store.clone(),
            language: config.language,
        }),
        Arc::new(links::ReadLink { ingest: Arc::clone(ingest), max_bytes }),
        Arc::new(search::SearchKnowledge(reader.clone())),
        Arc::new(browse::ListItems(reader.clone())),
        Arc::new(browse::ReadItem(reader)),
        Arc::new(changes::EditItem(Arc::clone(ingest))),
        Arc::new(changes::DeleteItem(store.clone())),
        Arc::new(changes::CorrectName(Arc::clone(ingest))),
    ]
}
