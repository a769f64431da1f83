//! Slash commands and buttons.

use anyhow::Result;

use super::{Asker, Assistant};
use crate::{
    domain::{Action, Field, Filter, ItemId},
    ingest::Edit,
    present,
    text::glossary,
};

/// The commands that platforms list in their menus. Each has a `command-NAME` text.
pub const COMMANDS: [&str; 12] = [
    "ask", "search", "recent", "retry", "new", "tag", "rename", "note", "delete", "undo",
    "glossary", "help",
];

const SEARCH_RESULTS: usize = 5;
const RECENT_ITEMS: usize = 10;

impl Assistant {
    pub(super) async fn command(&self, asker: &Asker, name: &str, argument: &str) -> Result<()> {
        let Asker { library, language, ref outbox, .. } = *asker;
        match name {
            "start" => outbox.reply(language.say("welcome")),
            "help" => outbox.reply(language.say("help")),
            "ask" | "search" if argument.is_empty() => {
                outbox.reply(language.say(&format!("usage-{name}")))
            }
            "ask" => asker.tell(self.ask(asker, argument).await?),
            "search" => {
                let results = self.find(library, argument, SEARCH_RESULTS).await?;
                self.remember_list(asker, argument, results.iter().map(Into::into).collect())
                    .await?;
                outbox.reply(present::search_results(&results, language));
            }
            "recent" => {
                let ids = self.store.matching(library, &Filter::default()).await?;
                let items = self.store.items(library, &ids[..RECENT_ITEMS.min(ids.len())]).await?;
                self.remember_list(asker, "/recent", items.iter().map(Into::into).collect())
                    .await?;
                outbox.reply(present::list(&items, language));
            }
            "retry" => {
                self.retry(asker, argument.parse().ok().map(ItemId).or(asker.about())).await?
            }
            "new" => {
                if let Some(conversation) = &asker.conversation {
                    self.store.forget(library, conversation).await?;
                }
                outbox.reply(language.say("fresh-start"));
            }
            "glossary" => outbox.reply(match glossary::entry(argument) {
                Some((heard, meant)) => {
                    let count = self.ingest.correct(library, &heard, meant.as_deref()).await?;
                    present::correction(&heard, meant.as_deref(), count, language)
                }
                None => {
                    let entries = present::glossary(&self.store.glossary(library).await?, language);
                    format!("{entries}\n\n{}", language.say("usage-glossary"))
                }
            }),
            "delete" if argument.contains(|c: char| c.is_ascii_digit()) => {
                for id in argument
                    .split(|c: char| !c.is_ascii_digit())
                    .filter_map(|id| id.parse().ok())
                    .take(RECENT_ITEMS)
                {
                    self.press(asker, Action::AskToDelete(ItemId(id))).await?;
                }
            }
            "tag" | "rename" | "note" | "delete" | "undo" => {
                let (first, rest) =
                    argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
                // In a reply to a card, a number is part of the words.
                match first.parse().ok().filter(|_| asker.about().is_none()) {
                    Some(id) => self.tidy(asker, name, Some(ItemId(id)), rest).await?,
                    None => self.tidy(asker, name, None, argument).await?,
                }
            }
            _ => outbox.reply(language.say("unknown-command")),
        }
        Ok(())
    }

    /// With no `item`, it is the one replied to, or else the one last shown.
    pub(super) async fn tidy(
        &self,
        asker: &Asker,
        name: &str,
        item: Option<ItemId>,
        words: &str,
    ) -> Result<()> {
        let Asker { library, language, ref outbox, .. } = *asker;
        let item = item.or(asker.about());
        let field = match name {
            "undo" => {
                let card = self.ingest.undelete(library, item).await?;
                return self.show_card(asker, &card, present::saved(&card, language)).await;
            }
            "tag" => Some(Field::Tags),
            "rename" => Some(Field::Title),
            "note" => Some(Field::Note),
            _ => None,
        };
        let is_described = field.is_none() && !words.is_empty();
        let Some(item) = item.or(self.last_item(asker).await?.filter(|_| !is_described)) else {
            outbox.reply(language.say_with("which-item", [("command", name.into())]));
            return Ok(());
        };
        match field {
            None => self.press(asker, Action::AskToDelete(item)).await,
            Some(field) if words.trim().is_empty() => {
                self.press(asker, Action::AskFor(item, field)).await
            }
            Some(field) => self.edit(asker, item, field, words).await,
        }
    }

    pub(super) async fn edit(
        &self,
        asker: &Asker,
        item: ItemId,
        field: Field,
        words: &str,
    ) -> Result<()> {
        let before = self.store.item(asker.library, item).await?;
        let card = self.ingest.edit(asker.library, item, vec![Edit::read(field, words)]).await?;
        self.show_card(asker, &card, present::edited(&before, &card, asker.language)).await
    }

    /// A button's data can be forged, so its item is looked for in the presser's library only.
    pub(super) async fn press(&self, asker: &Asker, action: Action) -> Result<()> {
        let Asker { library, language, ref outbox, .. } = *asker;
        let (store, ingest) = (&self.store, &self.ingest);
        outbox.reply(match action {
            Action::Retry(item) => return self.retry(asker, Some(item)).await,
            Action::SaveAll(collection) => self.save_all(asker, collection).await?,
            Action::SaveNone(_) => language.say("collection-declined").into(),
            Action::SendText(item) => present::text_file(&store.document(library, item).await?),
            Action::ShowCard(item) => present::saved(&ingest.card(library, item).await?, language),
            Action::OfferEdits(item) => {
                present::edits(&ingest.card(library, item).await?, language)
            }
            Action::AskFor(item, field) => {
                let prompt = present::prompt(&store.item(library, item).await?, field, language);
                if let Some(conversation) = &asker.conversation {
                    store.prompt(conversation, item, field).await?;
                }
                prompt
            }
            Action::AskToDelete(item) => {
                present::confirm_deletion(&store.item(library, item).await?, language)
            }
            Action::Delete(item) => {
                present::deleted(item, &ingest.delete(library, item).await?, language)
            }
            Action::Undelete(item) => {
                present::saved(&ingest.undelete(library, Some(item)).await?, language)
            }
        });
        Ok(())
    }
}
