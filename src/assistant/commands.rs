//! Slash commands and buttons.

use anyhow::Result;

use super::{Asker, Assistant};
use crate::{
    domain::{Action, Command, Field, Filter, Item, ItemId, Part, Reply, Trust, View},
    ingest::Edit,
    present,
    text::{glossary, links},
};

const SEARCH_RESULTS: usize = 5;
const RECENT_ITEMS: usize = 10;

impl Assistant {
    pub(super) async fn command(
        &self,
        asker: &Asker,
        command: Command,
        argument: &str,
    ) -> Result<()> {
        use Command::*;
        let (view, language, outbox) = (asker.view(), asker.language, &asker.outbox);
        match command {
            Start => asker.welcome(),
            Help => outbox.reply(help(asker)),
            Ask | Search if argument.is_empty() => {
                outbox.reply(language.say(&format!("usage-{command}")))
            }
            Save if links::find(argument).is_empty() => outbox.reply(language.say("usage-save")),
            Ask | Save => asker.tell(Box::pin(self.ask(asker, argument)).await?),
            Digest => self.digest(asker, argument).await?,
            Tags => outbox
                .reply(present::tags(&self.store.tag_counts(&asker.overview()).await?, language)),
            Status => self.status(asker).await?,
            Usage => self.usage(asker).await?,
            Settings => self.settings(asker, argument).await?,
            Skills => self.list_skills(asker),
            Web => self.offer_web(asker).await?,
            Export => self.send_export(asker).await?,
            Link => self.link(asker, argument).await?,
            Unlink => self.unlink(asker).await?,
            Erase => self.erase(asker, argument).await?,
            Invite | Approve | Revoke | People => self.govern(asker, command, argument).await?,
            Search => {
                let results = self.find(view, argument, SEARCH_RESULTS).await?;
                self.remember_list(asker, argument, results.iter().map(Into::into).collect())
                    .await?;
                outbox.reply(present::search_results(&results, language));
                asker.admit_gaps();
            }
            Recent => {
                let items = self.recent_items(&asker.overview()).await?;
                self.remember_list(asker, "/recent", items.iter().map(Into::into).collect())
                    .await?;
                outbox.reply(present::list(&items, language));
            }
            Retry => self.retry(asker, argument.parse().ok().map(ItemId).or(asker.about())).await?,
            New => {
                if let Some(conversation) = &asker.conversation {
                    self.store.forget(view, conversation).await?;
                }
                outbox.reply(language.say("fresh-start"));
            }
            Glossary => outbox.reply(match glossary::entry(argument) {
                Some((heard, meant)) => {
                    let count = self.ingest.correct(view, &heard, meant.as_deref()).await?;
                    present::correction(&heard, meant.as_deref(), count, language)
                }
                None => {
                    let entries = present::glossary(&self.store.glossary(view).await?, language);
                    format!("{entries}\n\n{}", language.say("usage-glossary"))
                }
            }),
            Delete if argument.contains(|c: char| c.is_ascii_digit()) => {
                for id in argument
                    .split(|c: char| !c.is_ascii_digit())
                    .filter_map(|id| id.parse().ok())
                    .take(RECENT_ITEMS)
                {
                    self.press(asker, Action::AskToDelete(ItemId(id))).await?;
                }
            }
            Tag | Rename | Note | Delete | Undo => {
                let (first, rest) =
                    argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
                // In a reply to a card, a number is part of the words.
                match first.parse().ok().filter(|_| asker.about().is_none()) {
                    Some(id) => self.tidy(asker, command, Some(ItemId(id)), rest).await?,
                    None => self.tidy(asker, command, None, argument).await?,
                }
            }
            Unknown => outbox.reply(language.say("unknown-command")),
        }
        Ok(())
    }

    /// With no `item`, it is the one replied to, or else the one last shown.
    pub(super) async fn tidy(
        &self,
        asker: &Asker,
        command: Command,
        item: Option<ItemId>,
        words: &str,
    ) -> Result<()> {
        let (view, language, outbox) = (asker.view(), asker.language, &asker.outbox);
        let item = item.or(asker.about());
        let field = match command {
            Command::Undo => {
                let card = self.ingest.undelete(view, item).await?;
                return self.show_card(asker, &card, present::saved(&card, language)).await;
            }
            Command::Tag => Some(Field::Tags),
            Command::Rename => Some(Field::Title),
            Command::Note => Some(Field::Note),
            _ => None,
        };
        let is_described = field.is_none() && !words.is_empty();
        // In a group, the last one shown may be anyone's.
        let last = self.last_item(asker).await?.filter(|_| !is_described && !asker.is_in_group());
        let Some(item) = item.or(last) else {
            outbox
                .reply(language.say_with("which-item", [("command", command.to_string().into())]));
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
        let before = self.store.item(asker.view(), item).await?;
        let card = self.ingest.edit(asker.view(), item, vec![Edit::read(field, words)]).await?;
        self.show_card(asker, &card, present::edited(&before, &card, asker.language)).await
    }

    async fn recent_items(&self, view: &View) -> Result<Vec<Item>> {
        let ids = self.store.matching(view, &Filter::default()).await?;
        self.store.items(view, &ids[..RECENT_ITEMS.min(ids.len())]).await
    }

    /// Inline search.
    pub(super) async fn suggest(&self, asker: &Asker, words: &str) -> Result<()> {
        let view = asker.view();
        asker.outbox.reply(Reply::Suggestions(if words.trim().is_empty() {
            self.recent_items(view).await?.iter().map(present::suggested_item).collect()
        } else {
            let found = self.find(view, words, SEARCH_RESULTS).await?;
            // A note is for its writer, and a suggestion is for posting.
            found
                .iter()
                .filter(|citation| citation.part != Part::Note)
                .map(|citation| present::suggestion(citation, asker.language))
                .collect()
        }));
        Ok(())
    }

    /// A button's data can be forged, and anyone in a group can press it, so each press is checked.
    pub(super) async fn press(&self, asker: &Asker, action: Action) -> Result<()> {
        let (view, language, outbox) = (asker.view(), asker.language, &asker.outbox);
        let (store, ingest) = (&self.store, &self.ingest);
        outbox.reply(match action {
            Action::Retry(item) => return self.retry(asker, Some(item)).await,
            Action::Choose(choice) => return self.choose(asker, choice).await,
            Action::ConfirmLink(code) => return self.settle_link(asker, code, true).await,
            Action::CancelLink(code) => return self.settle_link(asker, code, false).await,
            Action::SaveAll(collection) => self.save_all(asker, collection).await?,
            Action::SaveNone(_) => language.say("collection-declined").into(),
            Action::SendText(item) => present::text_file(&store.document(view, item).await?),
            Action::ShowCard(item) => present::saved(&ingest.card(view, item).await?, language),
            Action::OfferEdits(item) => present::edits(&ingest.card(view, item).await?, language),
            Action::AskFor(item, field) => {
                let item = store.item(view, item).await?;
                if field == Field::Note {
                    view.may_add_to(&item)?
                } else {
                    view.may_change(&item)?
                }
                if let Some(speaker) = asker.speaker() {
                    store.prompt(&speaker, item.id, field).await?;
                }
                present::prompt(&item, field, language)
            }
            Action::AskToDelete(item) => {
                let item = store.item(view, item).await?;
                view.may_change(&item)?;
                present::confirm_deletion(&item, language)
            }
            Action::Delete(item) => {
                present::deleted(item, &ingest.delete(view, item).await?, language)
            }
            Action::Undelete(item) => {
                present::saved(&ingest.undelete(view, Some(item)).await?, language)
            }
        });
        Ok(())
    }
}

fn help(asker: &Asker) -> String {
    let is_owner = asker.standing.trust == Trust::Owner && !asker.is_in_group();
    let parts = [
        Some(if asker.is_in_group() { "help-group" } else { "help-private" }),
        Some("help"),
        is_owner.then_some("help-owner"),
    ];
    let parts = parts.into_iter().flatten().map(|key| asker.language.say(key));
    parts.chain(asker.deafness()).collect::<Vec<_>>().join("\n\n")
}
