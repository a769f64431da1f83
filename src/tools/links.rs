//! The tools of `link_ingest`.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    agent::{self, Tool, Turn},
    domain::{BuiltIn, Cards, Collection, Failure, Language, Source},
    ingest::{Filing, Ingest},
    present,
    store::Store,
    text::one_line,
};

#[derive(Deserialize)]
struct Arguments {
    url: String,
    category: Option<String>,
    outline: Option<bool>,
}

#[derive(Clone)]
pub struct SaveLink {
    pub ingest: Arc<Ingest>,
    pub store: Store,
    /// The operator's choice for everyone, if there is one.
    pub language: Option<Language>,
}

#[async_trait]
impl Tool for SaveLink {
    fn name(&self) -> &str {
        BuiltIn::SaveLinkKnowledge.into()
    }

    fn description(&self) -> &str {
        "Save a link or file that the person sent: its text or transcript, and a summary."
    }

    fn parameters(&self) -> Value {
        json!({
            "type": "object",
            "properties": {
                "url": {"type": "string"},
                "category": {"type": "string", "description": "Only if the person names one."},
            },
            "required": ["url"],
        })
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        let Arguments { url, category, .. } = agent::arguments(arguments)?;
        self.save(&turn.sent(&url)?, category, turn).await
    }
}

impl SaveLink {
    pub async fn save(
        &self,
        source: &Source,
        category: Option<String>,
        turn: &Turn,
    ) -> Result<Value> {
        turn.no_saving.clone().map_or(Ok(()), Err)?;
        let category = category
            .map(|category| one_line(&category, 40))
            .filter(|category| !category.is_empty());
        let language = turn.language.for_summaries(turn.view.settings.language.or(self.language));
        let filing = Filing {
            turn: turn.id,

            note: turn.note.as_deref(),
            category: category.as_deref(),

            into: turn.completes,
            sender: turn.inbound.as_ref(),
            saver: turn.saver.as_ref(),
            ..Filing::new(&turn.view, language)
        };
        let saved = self.ingest.save(source, filing, &turn.outbox.progress()).await;
        if let Some(collection) =
            saved.as_ref().err().and_then(|error| error.downcast_ref::<Collection>())
        {
            let offer = self.store.offer(&turn.view, collection).await?;
            turn.outbox.reply(present::offer(offer, collection, turn.language));
            return Ok(
                json!({"saved": false, "waiting_for": "the person to confirm this playlist"}),
            );
        }
        let saved = saved.map_err(Failure::from).inspect_err(|failure| {
            turn.outbox.fail(failure, present::not_saved(source.label(), failure, turn.language))
        })?;
        turn.outbox.reply(match &turn.inbound {
            Some(inbound) if !inbound.is_addressed => {
                let cards =
                    if inbound.is_broadcast { Cards::Reaction } else { turn.view.settings.cards };
                present::overheard(&saved, cards, turn.language)
            }
            _ => present::saved(&saved, turn.language),
        });
        if let Some(failure) = saved.item.failure {
            return Err(failure.into());
        }
        tracing::info!(item = %saved.item.id, duplicate = saved.duplicate, "saved");
        let item = saved.item;
        let result = json!({"item_id": item.id, "title": item.title, "summary": item.summary.text, "duplicate": saved.duplicate});
        turn.findings().saved.push(item);
        Ok(result)
    }
}

pub struct ReadLink(pub Arc<Ingest>);

#[async_trait]
impl Tool for ReadLink {
    fn name(&self) -> &str {
        BuiltIn::ReadLink.into()
    }

    fn description(&self) -> &str {
        "Read a link or file that the person sent, without saving it. A long one comes as its opening and an outline of the whole."
    }

    fn parameters(&self) -> Value {
        json!({"type": "object", "properties": {"url": {"type": "string"}, "outline": {"type": "boolean", "default": true}}, "required": ["url"]})
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        let Arguments { url, outline, .. } = agent::arguments(arguments)?;
        let document =
            self.0.read(&turn.sent(&url)?, turn.view.library, &turn.outbox.progress()).await?;
        let mut result = json!({});
        if outline == Some(true) && document.text.len() > turn.result_bytes {
            result["outline"] = json!(self.0.outline(&document, &turn.outbox.meter).await?);
        }
        result["document"] = turn.keep(document);
        Ok(result)
    }
}
