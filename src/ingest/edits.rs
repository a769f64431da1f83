//! What a person can do to a saved item, whether by button, command or plain words.

use anyhow::{Result, bail};

use super::Ingest;
use crate::{
    domain::{Cause, Field, Item, ItemId, Point, Progress, Saved, View},
    text::{clock, one_line, seconds_of, tags, tidy},
};

#[derive(Clone, Debug)]
pub enum Edit {
    Title(String),
    /// As a person writes them: see [`tags::change`].
    Tags(String),
    Category(String),
    Note(Point),
    DropLastNote,
}

impl Edit {
    /// A note may open with its time, and `-` takes back the last one.
    pub fn read(field: Field, words: &str) -> Self {
        let words = words.trim();
        match field {
            Field::Title => Self::Title(words.into()),
            Field::Tags => Self::Tags(words.into()),
            Field::Note if words == "-" => Self::DropLastNote,
            Field::Note => {
                let rest =
                    words.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':' || c == '：');
                let start = seconds_of(&words[..words.len() - rest.len()])
                    .filter(|_| !rest.trim().is_empty());
                Self::Note(Point { text: if start.is_some() { rest } else { words }.into(), start })
            }
        }
    }

    fn apply(self, item: &mut Item, library_tags: &[String]) {
        match self {
            Self::Title(title) => item.title = one_line(&title, 300),
            Self::Tags(written) => {
                item.summary.tags = tags::change(&item.summary.tags, &written, library_tags);
                item.tagged_by_person = true;
            }
            Self::Category(category) => {
                item.summary.category =
                    Some(one_line(&category, 100)).filter(|name| !name.is_empty())
            }
            Self::Note(Point { text, start }) => {
                let note = match start {
                    // "9:16 works best" is no time in an article, or in a clip of one minute.
                    Some(start) if item.duration.is_none_or(|duration| start > duration) => {
                        Point { text: format!("{} {}", clock(start), tidy(&text)), start: None }
                    }
                    _ => Point { text: tidy(&text), start },
                };
                // A turn that is run again must not add it twice.
                if !item.notes.contains(&note) {
                    item.notes.push(note);
                }
            }
            Self::DropLastNote => drop(item.notes.pop()),
        }
    }
}

impl Ingest {
    pub async fn edit(&self, view: &View, id: ItemId, edits: Vec<Edit>) -> Result<Saved> {
        let item = self.store.item(view, id).await?;
        if edits.iter().all(|edit| matches!(edit, Edit::Note(_))) {
            view.may_add_to(&item)?
        } else {
            view.may_change(&item)?
        }
        self.apply(view, id, edits).await?;
        self.refresh(id).await;
        self.card(view, id).await
    }

    pub(super) async fn apply(&self, view: &View, id: ItemId, edits: Vec<Edit>) -> Result<()> {
        let mut library_tags = Vec::new();
        for edit in &edits {
            match edit {
                Edit::Title(text) | Edit::Note(Point { text, .. }) if tidy(text).is_empty() => {
                    bail!(Cause::InvalidInput.with("the text is empty"))
                }
                Edit::Tags(_) => library_tags = self.store.tags(view).await?,
                _ => {}
            }
        }
        if edits.is_empty() {
            return Ok(());
        }
        let change =
            |item: &mut Item| edits.into_iter().for_each(|edit| edit.apply(item, &library_tags));
        self.store.edit(view, id, change).await
    }

    /// Returns the title that the item had.
    pub async fn delete(&self, view: &View, id: ItemId) -> Result<String> {
        view.may_change(&self.store.item(view, id).await?)?;
        let title = self.store.delete_item(view, id).await?;
        self.search.note_change();
        Ok(title)
    }

    /// Brings back `id`, or else the item that was deleted last.
    pub async fn undelete(&self, view: &View, id: Option<ItemId>) -> Result<Saved> {
        let Some(id) = self.store.undelete(view, id).await? else {
            bail!(Cause::NothingToUndo.with(""))
        };
        self.refresh(id).await;
        self.card(view, id).await
    }

    /// Sets what is meant by a misheard name, or forgets it. Returns how many transcripts have it.
    pub async fn correct(&self, view: &View, heard: &str, meant: Option<&str>) -> Result<usize> {
        view.require_admin()?;
        if heard.is_empty() || meant == Some("") {
            bail!(Cause::InvalidInput.with("the name is empty"));
        }
        let mut items = self.store.set_correction(view, heard, meant).await?;
        // What is being corrected may itself be a correction, which the original does not have.
        for (earlier, corrected) in self.store.glossary(view).await?.entries {
            if meant.is_some()
                && corrected.eq_ignore_ascii_case(heard)
                && !earlier.eq_ignore_ascii_case(heard)
            {
                items.extend(self.store.set_correction(view, &earlier, meant).await?);
            }
        }
        items.sort();
        items.dedup();
        for item in &items {
            self.refresh(*item).await;
        }
        Ok(items.len())
    }

    /// The change is stored, and search's upkeep tries again if this fails.
    pub(super) async fn refresh(&self, id: ItemId) {
        if let Err(error) = self.search.update(id, &Progress::new(drop)).await {
            tracing::warn!(item = %id, "a change is not fully searchable yet: {error:#}");
        }
    }
}
