//! The tool of `knowledge_query`.

use std::sync::Arc;

use anyhow::{Result, bail};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    agent::{self, Tool, Turn},
    domain::{Cause, Hit, ItemId},
    search::{Scope, Search},
    store::Store,
};

const USUAL_TOP_K: usize = 3;
const MAX_TOP_K: usize = 10;
const MAX_QUERIES: usize = 5;

pub struct SearchKnowledge {
    pub search: Arc<Search>,
    pub store: Store,
}

#[derive(Deserialize)]
struct Arguments {
    query: Option<String>,
    queries: Option<Vec<String>>,
    top_k: Option<usize>,
    item_id: Option<ItemId>,
}

#[async_trait]
impl Tool for SearchKnowledge {
    fn name(&self) -> &str {
        "search_knowledge"
    }

    fn description(&self) -> &str {
        "Find passages in the library. Each comes with the number to cite it by."
    }

    fn parameters(&self) -> Value {
        json!({
            "type": "object",
            "properties": {
                "query": {"type": "string", "description": "A question or key words."},
                "queries": {"type": "array", "items": {"type": "string"}, "maxItems": MAX_QUERIES, "description": "Several, in place of query."},
                "top_k": {"type": "integer", "minimum": 1, "maximum": MAX_TOP_K, "default": USUAL_TOP_K, "description": "Passages for each query."},
                "item_id": {"type": "integer", "description": "Search this item only."},
            },
        })
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        let Arguments { query, queries, top_k, item_id } = agent::arguments(arguments)?;
        let queries: Vec<String> = query.into_iter().chain(queries.into_iter().flatten()).collect();
        if !(1..=MAX_QUERIES).contains(&queries.len()) {
            bail!(
                Cause::InvalidArguments.with(format!("give query, or up to {MAX_QUERIES} queries"))
            );
        }
        let count = top_k.unwrap_or(USUAL_TOP_K).clamp(1, MAX_TOP_K);
        // A question that came with links is first of all about them.
        let just_saved: Vec<ItemId> =
            turn.findings().saved.iter().take(MAX_QUERIES).map(|item| item.id).collect();
        let scopes: Vec<Option<ItemId>> = match item_id {
            Some(item) => vec![Some(item)],
            None => just_saved.into_iter().map(Some).chain([None]).collect(),
        };

        let mut hits: Vec<Hit> = Vec::new();
        for item in scopes {
            let mut found = Vec::new();
            for query in &queries {
                found.extend(
                    self.search.find(Scope { library: turn.library, item }, query, count).await?,
                );
            }
            // "What is this about?" shares no word with the text.
            if let Some(item) = item.filter(|_| found.is_empty()) {
                found = self.store.opening_passages(turn.library, item, count).await?;
            }
            for hit in found {
                if !hits.contains(&hit) {
                    hits.push(hit);
                }
            }
        }
        let mut findings = turn.findings();
        let passage = |hit: &Hit| json!({"cite_as": format!("[{}]", findings.number(hit)), "item_id": hit.item_id, "title": hit.title, "text": hit.passage.text});
        Ok(json!({"passages": hits.iter().map(passage).collect::<Vec<_>>()}))
    }
}
