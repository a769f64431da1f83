//! The commands that change saved items.

use anyhow::Result;

use serde_json::json;

use super::library::Library;
use crate::{
    domain::{Field, ItemId},
    ingest::Edit,
    present,
    text::one_line,
};

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
pub struct Changes {
    #[arg(long)]
    title: Option<String>,
    /// "a, b" replaces the tags; "+a -b" adds and removes
    #[arg(long, allow_hyphen_values = true)]
    tags: Option<String>,
    #[arg(long)]
    category: Option<String>,
    /// A note to add, which may open with a time such as 1:05; "-" removes the last
    #[arg(long, allow_hyphen_values = true)]
    note: Option<String>,
}

impl Library<'_> {
    pub async fn edit(&self, id: ItemId, changes: Changes) -> Result<()> {
        let Changes { title, tags, category, note } = changes;
        let fields = [(Field::Title, title), (Field::Tags, tags), (Field::Note, note)];
        let edits =
            fields.into_iter().filter_map(|(field, words)| Some(Edit::read(field, &words?)));
        let edits = edits.chain(category.map(Edit::Category)).collect();
        self.print_card(&self.assistant.ingest.edit(&self.view, id, edits).await?);
        Ok(())
    }

    /// Asks first, if there is a person to ask.
    pub async fn delete(&self, ids: impl Iterator<Item = ItemId>, yes: bool) -> Result<()> {
        let language = self.terminal.language;

        for id in ids {
            let delete = async {
                if !yes && self.terminal.can_ask() {
                    let title = self.assistant.store.item(&self.view, id).await?.title;
                    let question = language.say_with("confirm-deletion", [("title", title.into())]);
                    if !self.terminal.confirm(&question).await {
                        return Ok(());
                    }
                }
                let title = self.assistant.ingest.delete(&self.view, id).await?;
                self.terminal.print(
                    json!({"ok": true, "id": id, "title": title}),
                    present::deleted(id, &title, language),
                );
                anyhow::Ok(())
            };
            if let Err(error) = delete.await {
                self.terminal.fail(None, &error.into());
            }
        }
        Ok(())
    }

    pub async fn undo(&self, id: Option<ItemId>) -> Result<()> {
        self.print_card(&self.assistant.ingest.undelete(&self.view, id).await?);
        Ok(())
    }

    pub async fn glossary(&self, heard: Option<String>, meant: Option<String>) -> Result<()> {
        let language = self.terminal.language;
        let [heard, meant] = [heard, meant].map(|name| name.map(|name| one_line(&name, 80)));
        let Some(heard) = heard else {
            let glossary = self.assistant.store.glossary(&self.view).await?;
            let text = present::glossary(&glossary, language);
            self.terminal.print_rows(
                glossary
                    .entries
                    .iter()
                    .map(|(heard, meant)| json!({"heard": heard, "meant": meant})),
                text,
            );
            return Ok(());
        };
        let count = self.assistant.ingest.correct(&self.view, &heard, meant.as_deref()).await?;
        let text = present::correction(&heard, meant.as_deref(), count, language);
        self.terminal.print(json!({"ok": true, "transcripts": count}), text);
        Ok(())
    }
}
