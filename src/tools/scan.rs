//! Goes through the whole of an item, however long, for one kind of thing.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};

use super::evidence::Reader;
use crate::{
    agent::{self, Tool, Turn},
    domain::{BuiltIn, Cause, Hit, ItemId},
    llm::{ChatMessage, ChatRequest, Completion, Model},
    text::{self, one_line},
};

const INSTRUCTIONS: &str = include_str!("scan_prompt.md");
const PARTS_AT_ONCE: usize = 3;
const MOST_PASSAGES: usize = 100_000;

pub struct ScanItem {
    pub reader: Reader,
    pub model: Option<Arc<Model>>,
}

#[derive(Deserialize)]
struct Found {
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    line: i32,
    text: String,
}

#[async_trait]
impl Tool for ScanItem {
    fn name(&self) -> &str {
        BuiltIn::ScanItem.into()
    }

    fn description(&self) -> &str {
        "Go through all of an item for one kind of thing. A short item comes whole, and a long one as notes on its passages."
    }

    fn parameters(&self) -> Value {
        let properties = json!({"item_id": {"type": "integer"}, "looking_for": {"type": "string"}});
        json!({"type": "object", "properties": properties, "required": ["item_id", "looking_for"]})
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        #[derive(Deserialize)]
        struct Arguments {
            item_id: ItemId,
            looking_for: String,
        }
        let Arguments { item_id, looking_for } = agent::arguments(arguments)?;
        let Reader { store, max_bytes, .. } = &self.reader;
        let item = store.item(&turn.view, item_id).await?;
        let passages = store.stretch(&turn.view, item_id, 0, None, MOST_PASSAGES).await?;
        let bytes: usize = passages.iter().map(|hit| hit.passage.text.len()).sum();
        let Some(model) = self.model.as_ref().filter(|_| bytes > *max_bytes) else {
            let shown = self.reader.show(&passages, turn);
            return Ok(
                json!({"is_whole": shown.len() == passages.len(), "passages": shown, "saved_on": item.saved_on}),
            );
        };

        let parts = passages.chunks((passages.len() / bytes.div_ceil(*max_bytes)).max(1));
        let scans: Vec<_> = parts.map(|part| scan(model, part, &looking_for, turn)).collect();
        let found: Vec<Vec<Finding>> =
            stream::iter(scans).buffered(PARTS_AT_ONCE).try_collect().await?;
        let note = |Finding { line, text }: Finding| {
            let hit = passages.iter().find(|hit| hit.passage.position == line)?;
            Some(
                json!({"cite_as": format!("[{}]", turn.findings().number(hit)), "note": one_line(&text, 300)}),
            )
        };
        let notes: Vec<Value> = found.into_iter().flatten().filter_map(note).collect();
        Ok(json!({"is_whole": true, "passages": notes, "saved_on": item.saved_on}))
    }
}

async fn scan(model: &Model, part: &[Hit], looking_for: &str, turn: &Turn) -> Result<Vec<Finding>> {
    let line = |hit: &Hit| {
        format!(
            "{}: {}\n",
            hit.passage.position,
            one_line(&hit.passage.text, usize::MAX).replace('<', "&lt;")
        )
    };
    let message = format!(
        "Look for: {looking_for}\n\n<source>\n{}</source>",
        part.iter().map(line).collect::<String>()
    );
    let request = ChatRequest::new(vec![ChatMessage::user(message)]).with_system(INSTRUCTIONS);
    let found = match model.complete(&request, &turn.outbox.meter, |_| {}).await? {
        Completion::Text(reply) => text::json_within::<Found>(&reply),
        Completion::ToolCalls { .. } => None,
    };
    Ok(found.ok_or(Cause::ModelRefused.with("its reply was not a list of findings"))?.findings)
}
