//! The built-in tools: thin wrappers over ingest and search. A skill offers them by name.

mod links;
mod search;

use std::sync::Arc;

use crate::{agent::Tool, config::Config, ingest::Ingest, search::Search, store::Store};

/// `context_tokens` is the model's, and bounds the text that a tool hands it.
pub fn built_in(
    config: &Config,
    ingest: &Arc<Ingest>,
    search: &Arc<Search>,
    store: &Store,
    context_tokens: usize,
) -> Vec<Arc<dyn Tool>> {
    vec![
        Arc::new(links::SaveLink { ingest: Arc::clone(ingest), language: config.language }),
        Arc::new(links::ReadLink {
            ingest: Arc::clone(ingest),
            max_bytes: context_tokens.min(24_000),
        }),
        Arc::new(search::SearchKnowledge { search: Arc::clone(search), store: store.clone() }),
    ]
}
