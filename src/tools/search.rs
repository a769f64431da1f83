//! The search for passages.

use anyhow::{Result, bail};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::evidence::{Reader, with_filters};
use crate::{
    agent::{self, Focus, Tool, Turn},
    domain::{BuiltIn, Cause, Filter, Hit, ItemId, View},
    search::overview,
    text::follow_up,
};

const USUAL_TOP_K: usize = 3;
const MAX_TOP_K: usize = 10;
const MAX_QUERIES: usize = 5;

pub struct SearchKnowledge(pub Reader);

#[derive(Deserialize)]
struct Arguments {
    query: Option<String>,
    queries: Option<Vec<String>>,
    top_k: Option<usize>,
    #[serde(flatten)]
    filter: Filter,
}

#[async_trait]
impl Tool for SearchKnowledge {
    fn name(&self) -> &str {
        BuiltIn::SearchKnowledge.into()
    }

    fn description(&self) -> &str {
        "Find passages in the library, by words and by meaning, in any language. Each comes with the number to cite it by."
    }

    fn parameters(&self) -> Value {
        with_filters(json!({
            "query": {"type": "string", "description": "A question or key words. Put an exact phrase in double quotes."},
            "queries": {"type": "array", "items": {"type": "string"}, "maxItems": MAX_QUERIES, "description": "Several, in place of query."},
            "top_k": {"type": "integer", "minimum": 1, "maximum": MAX_TOP_K, "default": USUAL_TOP_K, "description": "Passages for each query."},
        }))
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        let Arguments { query, queries, top_k, filter } = agent::arguments(arguments)?;
        let queries: Vec<String> = query.into_iter().chain(queries.into_iter().flatten()).collect();
        if !(1..=MAX_QUERIES).contains(&queries.len()) {
            bail!(
                Cause::InvalidArguments.with(format!("give query, or up to {MAX_QUERIES} queries"))
            );
        }
        let count = top_k.unwrap_or(USUAL_TOP_K);
        let focus = turn.findings().focus.take().filter(|_| filter.is_empty()).unwrap_or_default();

        let mut hits: Vec<Hit> = Vec::new();
        for query in &queries {
            for item in &focus.items {
                let count = count.div_ceil(focus.items.len()).max(2);
                hits.extend(self.in_focus(&turn.view, *item, &focus, query, count).await?);
            }
            if focus.items.is_empty() || !(focus.is_exclusive || follow_up::has_no_subject(query)) {
                hits.extend(self.0.search.find(&turn.view, query, &filter, count).await?);
            }
        }
        hits.sort_by_key(|hit| !hit.is_relevant);
        let mut unique: Vec<Hit> = Vec::new();
        for hit in hits {
            if unique
                .iter()
                .all(|kept| (kept.item_id, &kept.passage) != (hit.item_id, &hit.passage))
            {
                unique.push(hit);
            }
        }
        turn.findings().add_answers(&unique);
        let widened = self.0.widen(&turn.view, unique).await?;
        Ok(json!({"passages": self.0.show(&widened, turn)}))
    }
}

impl SearchKnowledge {
    async fn in_focus(
        &self,
        view: &View,
        item: ItemId,
        focus: &Focus,
        query: &str,
        count: usize,
    ) -> Result<Vec<Hit>> {
        let Reader { search, store, .. } = &self.0;
        let (only, is_bare) = (Filter::item(item), follow_up::has_no_subject(query));
        let as_answer = |is_relevant| move |hit| Hit { is_relevant, ..hit };
        if let Some(position) = focus.after.filter(|_| is_bare) {
            let sequel = store.stretch(view, item, position + 1, None, count).await?;
            return Ok(sequel.into_iter().map(as_answer(true)).collect());
        }
        let mut hits =
            if is_bare { Vec::new() } else { search.find(view, query, &only, count).await? };
        if let Some(earlier) =
            focus.earlier.as_ref().filter(|_| !hits.iter().any(|hit| hit.is_relevant))
        {
            let found = search.find(view, &format!("{earlier} {query}"), &only, count).await?;
            // They answer the earlier question, which is this one only if it has no subject.
            hits.extend(
                found.into_iter().map(|hit| Hit { is_relevant: hit.is_relevant && is_bare, ..hit }),
            );
        }
        if !hits.iter().any(|hit| hit.is_relevant) {
            hits.extend(
                store.items(view, &[item]).await?.iter().map(overview).map(as_answer(is_bare)),
            );
            if is_bare && focus.items.len() == 1 {
                hits.extend(store.stretch(view, item, 0, None, 1).await?);
            }
        }
        Ok(hits)
    }
}
