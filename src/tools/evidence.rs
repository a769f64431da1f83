//! What the tools that read the library share: filters in, numbered passages out.

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    agent::Turn,
    domain::{Hit, Part, View},
    search::Search,
    store::Store,
    text::passages,
};

#[derive(Clone)]
pub struct Reader {
    pub search: Arc<Search>,
    pub store: Store,
    /// The most text that one result may hold.
    pub max_bytes: usize,
}

impl Reader {
    /// Gives each passage those on either side of it, while there is room. One that another has
    /// taken in is dropped.
    pub async fn widen(&self, view: &View, hits: Vec<Hit>) -> Result<Vec<Hit>> {
        let size = |hit: &Hit| hit.passage.text.len();
        let mut room = self.max_bytes.saturating_sub(hits.iter().map(size).sum());
        let mut covered = Vec::new();
        let mut widened = Vec::new();
        for mut hit in hits {
            let (item, position) = (hit.item_id, hit.passage.position);
            if hit.passage.part == Part::Text {
                if covered.contains(&(item, position)) {
                    continue;
                }
                let mut around = self.store.stretch(view, item, position - 1, None, 3).await?;
                around.retain(|near| {
                    near.passage.position <= position + 1
                        && !covered.contains(&(item, near.passage.position))
                });
                let added = around.iter().map(size).sum::<usize>().saturating_sub(size(&hit));
                if let Some((first, rest)) = around.split_first().filter(|_| added <= room) {
                    room -= added;
                    covered.extend(around.iter().map(|near| (item, near.passage.position)));
                    hit.passage = first.passage.clone();
                    rest.iter().for_each(|next| passages::extend(&mut hit.passage, &next.passage));
                    hit.passage.position = position;
                } else {
                    covered.push((item, position));
                }
            }
            widened.push(hit);
        }
        Ok(widened)
    }

    /// Numbers the passages for citing. Those past the limit are left out, and three never are.
    pub fn show(&self, hits: &[Hit], turn: &Turn) -> Vec<Value> {
        let mut findings = turn.findings();
        let mut bytes = 0;
        let fitting = hits.iter().zip(1..).take_while(|(hit, count)| {
            bytes += hit.passage.text.len();
            *count <= 3 || bytes <= self.max_bytes
        });
        let describe = |(hit, _): (&Hit, usize)| {
            let passage = &hit.passage;
            let mut shown = json!({
                "cite_as": format!("[{}]", findings.number(hit)), "item_id": hit.item_id, "title": hit.title, "text": passage.text,
            });
            match passage.part {
                Part::Text => shown["position"] = passage.position.into(),
                part => shown["from"] = json!(part),
            }
            if let Some(page) = passage.sentences.first().and_then(|first| first.page) {
                shown["page"] = page.into();
            }
            if let Some(start) = passage.start() {
                shown["second"] = (start as u64).into();
            }
            shown
        };
        fitting.map(describe).collect()
    }
}

/// A schema with these properties, and those of a [`crate::domain::Filter`].
pub fn with_filters(mut properties: Value) -> Value {
    let text = |description: &str| json!({"type": "string", "description": description});
    properties["item_ids"] = json!({"type": "array", "items": {"type": "integer"}});
    properties["saved_from"] = text("The first day, as YYYY-MM-DD.");
    properties["saved_to"] = text("The last day.");
    properties["tag"] = json!({"type": "string"});
    properties["category"] = json!({"type": "string"});
    properties["site"] = text("Such as youtube or example.org.");
    properties["saved_by"] = text("A person's name.");
    json!({"type": "object", "properties": properties})
}
