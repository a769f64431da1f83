//! What a message brings to be saved, and the saves that follow a failure or a playlist.

use anyhow::Result;

use super::{Asker, Assistant};
use crate::{
    domain::{Cause, CollectionId, Inbound, ItemId, Message, Progress, Reply, Source, Stage},
    ingest::{Filing, RETRY_ROUNDS},
    present,
    text::{
        analysis::word_count,
        intent::{self, Intent},
        links,
    },
};

/// A reply with this many words is the page's text, even if it asks something.
const PASTED_WORDS: usize = 40;
/// One with fewer is a remark.
const REMARK_WORDS: usize = 8;
const RETRIED_AT_ONCE: usize = 20;

impl Assistant {
    /// The message's sources, and the item that they complete if it is a reply to one that lacks
    /// its text. Words that become a source are taken out of the message.
    pub(super) async fn sources(
        &self,
        asker: &Asker,
        message: &mut Message,
        files: Vec<Source>,
    ) -> Result<(Vec<Source>, Option<ItemId>)> {
        if let Some(id) = asker.about() {
            let item = self.store.item(asker.view(), id).await.ok();
            let item =
                item.filter(|item| item.is_incomplete() && asker.view().may_add_to(item).is_ok());
            let words = word_count(&links::remove(&message.words));
            let is_question = matches!(intent::read(&message.words, false), Intent::Ask(_));
            let is_text = item.as_ref().is_some_and(|item| match item.failure {
                Some(_) if !is_question && message.links.is_empty() => words >= REMARK_WORDS,
                Some(_) => words >= PASTED_WORDS,
                // An item that has some text can be asked about, so more is needed to replace it.
                None => words >= PASTED_WORDS * if is_question { 5 } else { 1 },
            });
            match (item, files.len()) {
                (Some(_), 1) => return Ok((files, Some(id))),
                (Some(_), 0) if is_text => {
                    return Ok((vec![Source::Text(std::mem::take(message).words)], Some(id)));
                }
                _ => {}
            }
        }
        let mut sources: Vec<Source> =
            message.links.iter().cloned().map(Source::Link).chain(files).collect();
        if sources.is_empty() {
            sources
                .extend(message.forwarded.take().filter(|post| !post.is_empty()).map(Source::Text));
        }
        Ok((sources, None))
    }

    fn filing<'a>(&self, asker: &'a Asker) -> Filing<'a> {
        let chosen = asker.view().settings.language.or(self.config.language);
        Filing {
            sender: asker.inbound.as_ref(),
            ..Filing::new(asker.view(), asker.language.for_summaries(chosen))
        }
    }

    /// With no `item`, each link that has failed.
    pub(super) async fn retry(&self, asker: &Asker, item: Option<ItemId>) -> Result<()> {
        asker.may_save()?;
        let items = match item {
            Some(item) => vec![item],
            None => self.store.failed_items(&asker.view().own_part()).await?,
        };
        if items.is_empty() {
            asker.outbox.reply(asker.language.say("nothing-to-retry"));
        }
        for item in items.into_iter().rev().take(RETRIED_AT_ONCE) {
            let filing = Filing { turn: asker.turn, ..self.filing(asker) };
            asker.outbox.reply(
                match self.ingest.retry(item, filing, &asker.outbox.progress()).await {
                    Ok(saved) => present::saved(&saved, asker.language),
                    Err(error) => Reply::Refusal(present::failure(&error.into(), asker.language)),
                },
            );
        }
        Ok(())
    }

    /// One automatic try. Returns what to tell the sender, if this is how it ends.
    pub async fn retry_unasked(
        &self,

        item: ItemId,
        round: u32,
        sender: Option<&Inbound>,
    ) -> Result<Option<Reply>> {
        let language = sender.map(|sender| sender.language);
        let attempt = async {
            let view = &self.store.shelf_of(item).await?;
            let chosen = view.settings.language.or(self.config.language);
            let summary_language =
                language.map_or(chosen, |language| language.for_summaries(chosen));
            let filing = Filing { round, sender, ..Filing::new(view, summary_language) };
            // Someone may have sent its file meanwhile.
            let now = self.store.item(view, item).await?;
            if now.failure.is_none() && !now.is_unfinished() {
                return Ok(None);
            }
            let retry = async |meter| {
                self.ingest.retry(item, filing, &Progress::new(drop).metered(&meter)).await
            };
            self.metered(view.shelf, retry).await.map(|saved| Some((saved, view.settings.cards)))
        };
        let saved = match attempt.await {
            Err(error) if matches!(Cause::of(&error), Cause::NoSuchItem | Cause::Collection) => {
                None
            }
            result => result?,
        };
        let is_last = round >= RETRY_ROUNDS;
        Ok(saved.zip(language).and_then(|((saved, cards), language)| match &saved.item.failure {
            Some(failure) if failure.cause.is_retryable() && !is_last => None,
            Some(failure) => Some(present::failed(&saved.item, failure, false, language)),
            None if saved.item.is_unfinished()
                && !is_last
                && saved.setback.as_ref().is_some_and(|setback| setback.cause.is_retryable()) =>
            {
                None
            }
            None if sender.is_some_and(|sender| !sender.is_addressed) => {
                Some(present::overheard(&saved, cards, language))
            }
            None => Some(present::saved(&saved, language)),
        }))
    }

    pub(super) async fn save_all(&self, asker: &Asker, id: CollectionId) -> Result<Reply> {
        asker.may_save()?;
        let collection = self.store.offered(asker.view(), id).await?;
        let (progress, total) = (asker.outbox.progress(), collection.entries.len());
        let filing = Filing { in_background: true, turn: asker.turn, ..self.filing(asker) };
        let (mut outcomes, quiet) = (Vec::new(), Progress::new(drop).metered(&progress.meter));
        for entry in &collection.entries {
            if let Some(turn) = asker.turn
                && self.store.pending_turn(turn).await?.is_none()
            {
                break;
            }
            let subject = format!("{}/{total} · {}", outcomes.len() + 1, collection.title);
            progress.begin(Stage::Collecting, &subject);
            let saved = self.ingest.save(&Source::Link(entry.clone()), filing, &quiet).await;
            outcomes.push(saved.map(|saved| saved.item).map_err(Into::into));
        }
        Ok(present::collected(&collection.title, &outcomes, asker.language).into())
    }
}
