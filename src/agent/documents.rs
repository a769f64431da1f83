//! Long results stay with the turn, and the model and other tools refer to them by a handle.

use serde_json::{Value, json};

use super::Turn;
use crate::{
    domain::{Cause, Document, Failure},
    text::analysis::word_count,
};

const PREFIX: &str = "doc:";

impl Turn {
    pub fn document(&self, handle: &str) -> Result<Document, Failure> {
        let place = handle
            .strip_prefix(PREFIX)
            .and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
        let found = place.and_then(|place| self.findings().documents.get(place).cloned());
        found.ok_or_else(|| {
            Cause::InvalidArguments
                .with(format!("no tool has returned the handle {handle} for this message"))
        })
    }

    /// Keeps a document, and returns what the model is shown of it.
    pub fn keep(&self, document: Document) -> Value {
        let mut findings = self.findings();
        let (handle, text) = (format!("{PREFIX}{}", findings.documents.len() + 1), &document.text);
        let mut shown =
            json!({"handle": handle, "title": document.title, "words": word_count(text)});
        if text.len() <= self.result_bytes {
            shown["text"] = text.as_str().into();
        } else {
            shown["opening"] = text[..text.floor_char_boundary(self.result_bytes / 4)].into();
        }
        findings.documents.push(document);
        shown
    }

    /// Replaces a result that is too long for the model with a handle to it.
    pub(super) fn shorten(&self, result: Value) -> Value {
        match result.to_string() {
            // The built-in tools keep their text within the limit, and JSON adds to that.
            text if text.len() > self.result_bytes * 3 => {
                json!({"document": self.keep(Document { title: "The result, as JSON".into(), text, ..Document::default() })})
            }
            _ => result,
        }
    }
}
