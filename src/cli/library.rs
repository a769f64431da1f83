//! The commands that work on a library.

use std::time::Duration;

use anyhow::Result;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader, stdin};

use super::Terminal;
use crate::{
    assistant::Assistant,
    domain::{Filter, Item, ItemId, Meter, Progress, Saved, View},
    present, text,
};

const QUESTIONS_AT_ONCE: usize = 4;
const CATCH_UP_TIME: Duration = Duration::from_secs(2);

pub struct Library<'a> {
    pub assistant: &'a Assistant,
    pub view: View,
    pub meter: Meter,
    pub terminal: &'a Terminal,
}

impl Library<'_> {
    pub async fn search(&self, question: &str, count: usize) -> Result<()> {
        self.catch_up_briefly().await?;
        let questions = match question {
            "-" => typed_lines().boxed(),
            _ => stream::iter([question.to_owned()]).boxed(),
        };
        let find = async |question: String| self.assistant.find(&self.view, &question, count).await;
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
        let store = &self.assistant.store;
        let items =
            store.items(&self.view, &store.matching(&self.view, &Filter::default()).await?).await?;
        self.terminal
            .print_rows(items.iter().map(item_row), present::list(&items, self.terminal.language));
        Ok(())
    }

    pub async fn show(&self, id: ItemId, original: bool) -> Result<()> {
        let Assistant { store, ingest, .. } = self.assistant;
        let card = ingest.card(&self.view, id).await?;
        let document = if original {
            store.original(&self.view, id).await?
        } else {
            store.document(&self.view, id).await?
        };
        let mut row = item_row(&card.item);
        row["related"] = json!(card.related);
        row["markdown"] = json!(document.markdown);
        row["segments"] = json!(document.segments);
        row["text"] = document.text.as_str().into();
        self.terminal.print(row, present::saved(&card, self.terminal.language));
        self.terminal.print_rows([], present::for_reading(&document));
        Ok(())
    }

    pub async fn reindex(&self) -> Result<()> {
        self.assistant.search.rebuild(&self.terminal.progress()).await?;
        self.terminal.print(json!({"ok": true}), self.terminal.language.say("reindexed"));
        Ok(())
    }

    /// With no `serve` running, nothing else makes the vectors that are missing.
    pub async fn catch_up_briefly(&self) -> Result<()> {
        let search = &self.assistant.search;
        if !search.backlog().await?.is_empty() {
            // Whatever stops it, the search goes on with what there is.
            let _ =
                tokio::time::timeout(CATCH_UP_TIME, search.catch_up(&Progress::new(drop))).await;
            if let waiting @ 1.. = search.backlog().await?.len() {
                tracing::warn!(
                    "{waiting} items are found by their words only, until `krawl serve` or `krawl reindex` embeds them"
                );
            }
        }
        Ok(())
    }

    pub fn print_card(&self, saved: &Saved) {
        let language = self.terminal.language;
        let mut row = item_row(&saved.item);
        row["ok"] = true.into();
        row["duplicate"] = saved.duplicate.into();
        row["related"] = json!(saved.related);
        row["warning"] = saved.setback.as_ref().map(|setback| setback.to_json(language)).into();
        self.terminal.print(row, present::saved(saved, language));
    }
}

fn item_row(item: &Item) -> Value {
    let mut row = json!(item);
    row["status"] = item.status().into();
    row["failure"] = json!(item.failure);
    row
}

/// Standard input, line by line.
pub fn typed_lines() -> impl futures::Stream<Item = String> + Send {
    stream::unfold(BufReader::new(stdin()).split(b'\n'), async |mut lines| {
        let line = lines.next_segment().await.ok()??;
        Some((text::tidy(&text::decode(&line)), lines))
    })
}
