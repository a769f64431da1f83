//! The tools of `library_tidy`. Saved text can lead the model to call them, so each works only in
//! a turn whose own words ask for a change, and deleting is left to the person.

use std::sync::Arc;

use anyhow::{Result, bail};
use async_trait::async_trait;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    agent::{self, Tool, Turn},
    domain::{BuiltIn, Cause, ItemId, Point},
    ingest::{Edit, Ingest},
    present,
    store::Store,
    text::{links, one_line},
};

fn permitted<T: DeserializeOwned>(arguments: Value, turn: &Turn) -> Result<T> {
    if !turn.may_change {
        bail!(
            Cause::InvalidArguments
                .with("the person did not ask to change anything; /help has the commands that do")
        );
    }
    Ok(agent::arguments(arguments)?)
}

/// What the model writes into the library is shown later, so it may hold no address either.
fn clean(text: &str) -> String {
    links::defuse(&links::remove_addresses(text))
}

pub struct EditItem(pub Arc<Ingest>);

#[async_trait]
impl Tool for EditItem {
    fn name(&self) -> &str {
        BuiltIn::EditItem.into()
    }

    fn description(&self) -> &str {
        "Rename an item, change its tags or category, or add a note."
    }

    fn parameters(&self) -> Value {
        let (text, tags) =
            (json!({"type": "string"}), json!({"type": "array", "items": {"type": "string"}}));
        json!({
            "type": "object",
            "properties": {
                "item_id": {"type": "integer"}, "title": text, "add_tags": tags, "remove_tags": tags, "category": text, "note": text,
                "note_second": {"type": "integer", "description": "If the note is about a moment."},
            },
            "required": ["item_id"],
        })
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        #[derive(Deserialize)]
        struct Arguments {
            item_id: ItemId,
            title: Option<String>,
            add_tags: Option<Vec<String>>,
            remove_tags: Option<Vec<String>>,
            category: Option<String>,
            note: Option<String>,
            note_second: Option<u32>,
        }
        let given: Arguments = permitted(arguments, turn)?;
        let signed = |sign: char, tags: Option<Vec<String>>| {
            tags.map(|tags| {
                Edit::Tags(tags.iter().map(|tag| format!("{sign}{},", clean(tag))).collect())
            })
        };
        let start = given.note_second.map(f64::from);
        let edits = [
            given.title.map(|title| Edit::Title(clean(&title))),
            signed('-', given.remove_tags),
            signed('+', given.add_tags),
            given.category.map(|category| Edit::Category(clean(&category))),
            given.note.map(|note| Edit::Note(Point { text: clean(&note), start })),
        ];
        let before = self.0.card(&turn.view, given.item_id).await?.item;
        let edited =
            self.0.edit(&turn.view, given.item_id, edits.into_iter().flatten().collect()).await?;
        turn.outbox.reply(present::edited(&before, &edited, turn.language));
        Ok(json!({"title": edited.item.title, "tags": edited.item.summary.tags}))
    }
}

pub struct DeleteItem(pub Store);

#[async_trait]
impl Tool for DeleteItem {
    fn name(&self) -> &str {
        BuiltIn::DeleteItem.into()
    }

    fn description(&self) -> &str {
        "Ask the person to confirm that an item is to be deleted."
    }

    fn parameters(&self) -> Value {
        json!({"type": "object", "properties": {"item_id": {"type": "integer"}}, "required": ["item_id"]})
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        #[derive(Deserialize)]
        struct Arguments {
            item_id: ItemId,
        }
        let Arguments { item_id } = permitted(arguments, turn)?;
        let item = self.0.item(&turn.view, item_id).await?;
        turn.view.may_change(&item)?;
        turn.outbox.reply(present::confirm_deletion(&item, turn.language));
        Ok(json!({"deleted": false, "waiting_for": "the person to confirm"}))
    }
}

pub struct CorrectName(pub Arc<Ingest>);

#[async_trait]
impl Tool for CorrectName {
    fn name(&self) -> &str {
        BuiltIn::CorrectName.into()
    }

    fn description(&self) -> &str {
        "Correct a misheard name in every transcript, and in later ones."
    }

    fn parameters(&self) -> Value {
        let text = json!({"type": "string"});
        json!({"type": "object", "properties": {"heard": text, "meant": text}, "required": ["heard", "meant"]})
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        #[derive(Deserialize)]
        struct Arguments {
            heard: String,
            meant: String,
        }
        let Arguments { heard, meant } = permitted(arguments, turn)?;
        let [heard, meant] = [heard, clean(&meant)].map(|name| one_line(&name, 80));
        let count = self.0.correct(&turn.view, &heard, Some(&meant)).await?;
        turn.outbox.reply(present::correction(&heard, Some(&meant), count, turn.language));
        Ok(json!({"transcripts": count}))
    }
}
