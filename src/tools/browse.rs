//! Going through the library by item, and through an item in order.

use anyhow::Result;
use async_trait::async_trait;

use serde::Deserialize;
use serde_json::{Value, json};

use super::evidence::{Reader, with_filters};
use crate::{
    agent::{self, Tool, Turn},
    domain::{BuiltIn, Filter, Hit, ItemId},
    search::overview,
};

const USUAL_ITEMS: usize = 10;
const MAX_ITEMS: usize = 30;
const READ_PASSAGES: usize = 30;

pub struct ListItems(pub Reader);

#[async_trait]
impl Tool for ListItems {
    fn name(&self) -> &str {
        BuiltIn::ListItems.into()
    }

    fn description(&self) -> &str {
        "List saved items with their summaries: those about a topic, or else the newest."
    }

    fn parameters(&self) -> Value {
        with_filters(json!({
            "about": {"type": "string"},
            "limit": {"type": "integer", "minimum": 1, "maximum": MAX_ITEMS, "default": USUAL_ITEMS},
        }))
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        #[derive(Deserialize)]
        struct Arguments {
            about: Option<String>,
            limit: Option<usize>,
            #[serde(flatten)]
            filter: Filter,
        }
        let Arguments { about, limit, filter } = agent::arguments(arguments)?;
        let Reader { search, store, .. } = &self.0;
        let limit = limit.unwrap_or(USUAL_ITEMS);
        // One more, to tell whether there are more.
        let found =
            search.survey(&turn.view, &about.unwrap_or_default(), &filter, limit + 1).await?;
        let ids: Vec<ItemId> =
            found.iter().filter(|hit| hit.is_relevant).map(|hit| hit.item_id).collect();
        let mut items = store.items(&turn.view, &ids[..limit.min(ids.len())]).await?;
        items.sort_by_key(|item| ids.iter().position(|id| *id == item.id));

        let summaries: Vec<Hit> = items.iter().map(overview).collect();
        turn.findings().add_answers(&summaries);
        let mut shown = self.0.show(&summaries, turn);
        for (shown, item) in shown.iter_mut().zip(&items) {
            shown["saved_on"] = json!(item.saved_on);
            shown["saved_by"] = json!(item.saved_by);
            shown["tags"] = json!(item.summary.tags);
        }
        Ok(json!({"has_more": shown.len() < ids.len(), "items": shown}))
    }
}

pub struct ReadItem(pub Reader);

#[async_trait]
impl Tool for ReadItem {
    fn name(&self) -> &str {
        BuiltIn::ReadItem.into()
    }

    fn description(&self) -> &str {
        "Read an item's passages in order: between two times, or on from a passage's position."
    }

    fn parameters(&self) -> Value {
        let number = json!({"type": "integer", "minimum": 0});
        json!({
            "type": "object",
            "properties": {"item_id": {"type": "integer"}, "from_second": number, "to_second": number, "from_position": number,
                "limit": {"type": "integer", "minimum": 1, "maximum": READ_PASSAGES}},
            "required": ["item_id"],
        })
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        #[derive(Deserialize)]
        struct Arguments {
            item_id: ItemId,
            from_second: Option<f64>,
            to_second: Option<f64>,
            from_position: Option<i32>,
            limit: Option<usize>,
        }
        let Arguments { item_id, from_second, to_second, from_position, limit } =
            agent::arguments(arguments)?;
        let store = &self.0.store;
        let item = store.item(&turn.view, item_id).await?;
        let position = from_position.unwrap_or_default();
        let mut passages =
            store.stretch(&turn.view, item_id, position, from_second, READ_PASSAGES + 1).await?;
        passages.retain(|hit| {
            hit.passage.start().zip(to_second).is_none_or(|(start, end)| start <= end)
        });
        let shown =
            self.0.show(&passages[..limit.unwrap_or(READ_PASSAGES).min(passages.len())], turn);
        let next = passages.get(shown.len()).map(|hit| hit.passage.position);
        Ok(json!({"passages": shown, "next_position": next, "seconds": item.duration}))
    }
}
