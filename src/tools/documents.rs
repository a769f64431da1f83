//! What can be done with a document that another tool has returned.

use anyhow::Result;
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::links::SaveLink;
use crate::{
    agent::{self, Tool, Turn},
    domain::{BuiltIn, Source},
    present::{self, Format},
};

#[derive(Deserialize)]
struct Arguments {
    document: String,
    #[serde(default)]
    from: usize,
    format: Option<Format>,
}

fn taking_a_handle(mut properties: Value) -> Value {
    properties["document"] = json!({"type": "string", "description": "A handle, such as doc:1."});
    json!({"type": "object", "properties": properties, "required": ["document"]})
}

pub struct ReadDocument;

#[async_trait]
impl Tool for ReadDocument {
    fn name(&self) -> &str {
        BuiltIn::ReadDocument.into()
    }

    fn description(&self) -> &str {
        "Read a long document that a tool returned, a part at a time."
    }

    fn parameters(&self) -> Value {
        taking_a_handle(
            json!({"from": {"type": "integer", "minimum": 0, "description": "The `next` of the part before."}}),
        )
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        let Arguments { document, from, .. } = agent::arguments(arguments)?;
        let text = turn.document(&document)?.text;
        let [from, to] = [from, from.saturating_add(turn.result_bytes)]
            .map(|offset| text.floor_char_boundary(offset));
        Ok(json!({"text": text[from..to], "next": (to < text.len()).then_some(to)}))
    }
}

pub struct SendDocument;

#[async_trait]
impl Tool for SendDocument {
    fn name(&self) -> &str {
        BuiltIn::SendDocument.into()
    }

    fn description(&self) -> &str {
        "Send the person a document as a file."
    }

    fn parameters(&self) -> Value {
        taking_a_handle(
            json!({"format": {"type": "string", "enum": ["markdown", "json", "text"], "default": "markdown"}}),
        )
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        let Arguments { document, format, .. } = agent::arguments(arguments)?;
        turn.outbox
            .reply(present::file(&turn.document(&document)?, format.unwrap_or(Format::Markdown)));
        Ok(json!({"file": "sent"}))
    }
}

pub struct SaveDocument(pub SaveLink);

#[async_trait]
impl Tool for SaveDocument {
    fn name(&self) -> &str {
        BuiltIn::SaveDocument.into()
    }

    fn description(&self) -> &str {
        "Save a document to the library, and show the person its card."
    }

    fn parameters(&self) -> Value {
        taking_a_handle(json!({}))
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        let Arguments { document, .. } = agent::arguments(arguments)?;
        self.0.save(&Source::Document(Box::new(turn.document(&document)?)), None, turn).await
    }
}
