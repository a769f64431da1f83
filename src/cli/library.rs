//! The commands that work on a library.

use std::ffi::OsString;

use anyhow::Result;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader, stdin};

use super::{Terminal, inputs};
use crate::{
    assistant::Assistant,
    domain::{Item, ItemId, LibraryId, Origin, Reply, Saved},
    ingest::Filing,
    present, text,
};

const QUESTIONS_AT_ONCE: usize = 4;

pub struct Library<'a> {
    pub assistant: &'a Assistant,
    pub id: LibraryId,
    pub terminal: &'a Terminal,
}

impl Library<'_> {
    pub async fn save(&self, arguments: Vec<OsString>) -> Result<()> {
        let language = self.terminal.language;
        let summary_language = language.for_summaries(self.assistant.config.language);
        let work = async |input: &inputs::Input| {
            let filing = Filing {
                library: self.id,
                turn: None,
                note: input.note.as_deref(),
                category: None,
                summary_language,
            };
            self.assistant.ingest.save(&input.source, filing, &self.terminal.progress()).await
        };
        let report = |saved: Saved| {
            let mut row = item_row(&saved.item);
            row["ok"] = true.into();
            row["duplicate"] = saved.duplicate.into();
            row["warning"] = saved.setback.as_ref().map(|setback| setback.to_json(language)).into();
            self.terminal
                .print(row, self.numbered(saved.item.id, present::saved(&saved, language)));
        };
        inputs::each(self.terminal, arguments, work, report).await;
        Ok(())
    }

    pub async fn search(&self, question: &str, count: usize) -> Result<()> {
        let questions = match question {
            "-" => typed_lines().boxed(),
            _ => stream::iter([question.to_owned()]).boxed(),
        };
        let find = async |question: String| self.assistant.find(self.id, &question, count).await;
        let mut answers = questions.map(&find).buffered(QUESTIONS_AT_ONCE);
        while let Some(found) = answers.next().await {
            match found {
                Ok(results) => self.terminal.print(
                    json!({"results": results}),
                    present::search_results(&results, self.terminal.language),
                ),
                Err(error) => self.terminal.fail(None, &error.into()),
            }
        }
        Ok(())
    }

    pub async fn list(&self) -> Result<()> {
        let items = self.assistant.store.items(self.id, None).await?;
        self.terminal
            .print_rows(items.iter().map(item_row), present::list(&items, self.terminal.language));
        Ok(())
    }

    pub async fn show(&self, id: ItemId) -> Result<()> {
        let store = &self.assistant.store;
        let (item, document) =
            tokio::try_join!(store.item(self.id, id), store.document(self.id, id))?;
        let mut row = item_row(&item);
        row["segments"] = json!(document.segments);
        row["text"] = document.text.as_str().into();
        self.terminal.print(row, present::stored(item, self.terminal.language));
        self.terminal.print_rows([], present::timed_text(&document));
        Ok(())
    }

    pub async fn delete(&self, ids: impl Iterator<Item = ItemId>) -> Result<()> {
        for id in ids {
            match self.assistant.ingest.delete(self.id, id).await {
                Ok(title) => self.terminal.print(
                    json!({"ok": true, "id": id, "title": title}),
                    self.terminal.language.say_with("deleted", [("title", title.as_str().into())]),
                ),
                Err(error) => self.terminal.fail(None, &error.into()),
            }
        }
        Ok(())
    }

    /// A terminal has no buttons, so its cards give the number that `show` and `delete` take.
    fn numbered(&self, id: ItemId, mut card: Reply) -> Reply {
        if let Reply::Text { body, .. } = &mut card {
            body.line().plain(
                self.terminal.language.say_with("item-number", [("id", id.to_string().into())]),
            );
        }
        card
    }
}

fn item_row(item: &Item) -> Value {
    let mut row = json!(item);
    row["status"] = if item.origin == Origin::Description { "no_text" } else { "ready" }.into();
    row
}

/// Standard input, line by line.
pub fn typed_lines() -> impl futures::Stream<Item = String> + Send {
    stream::unfold(BufReader::new(stdin()).split(b'\n'), async |mut lines| {
        let line = lines.next_segment().await.ok()??;
        Some((text::tidy(&text::decode(&line)), lines))
    })
}
