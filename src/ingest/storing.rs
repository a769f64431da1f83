//! From a source to its one item: known already, new, completed, or kept with its failure.

use anyhow::{Result, bail};
use chrono::{TimeDelta, Utc};
use futures::future::OptionFuture;
use url::Url;

use super::{Filing, Ingest, extract_summary, has_content};
use crate::{
    domain::{
        Cause, Dependency, Details, Document, Failure, Inbound, Item, ItemId, Origin, Progress,
        Source, TurnId,
    },
    extract::Located,
    net, process,
    store::{Known, NewItem, PublicCopy, queue::Job},
    text::{analysis, one_line, sites},
};

/// Each wait is this many times the one before.
const BACK_OFF: i64 = 6;
pub const RETRY_ROUNDS: u32 = 3;

pub(super) enum Stored {
    New(ItemId),
    /// It had its text before this turn.
    Duplicate(ItemId),
    /// Its transcription broke off, and the part that was done is kept.
    Unfinished(ItemId, Failure),
}

impl Stored {
    /// A turn that is run again does not call its own work a duplicate.
    fn found(known: Known, turn: Option<TurnId>) -> Self {
        if turn.is_some() && known.turn_id == turn {
            Self::New(known.id)
        } else {
            Self::Duplicate(known.id)
        }
    }
}

impl Ingest {
    pub(super) async fn store_once(
        &self,
        source: &Source,
        filing: Filing<'_>,
        progress: &Progress,
    ) -> Result<Stored> {
        let Filing { view, turn, .. } = filing;
        let link = if let Source::Link(link) = source { Some(link) } else { None };
        let own_key: Vec<String> = link.map(|link| sites::identify(link).key).into_iter().collect();
        let mut into = filing.into;
        if let Some(known) = self.whole_item(&own_key, filing, &mut into).await? {
            return Ok(Stored::found(known, turn));
        }

        // Two libraries that are sent a link at once take turns, so that the second finds a copy.
        let _turn =
            OptionFuture::from(own_key.first().map(|key| self.lock_for(key.clone()).lock_owned()))
                .await;
        let mut keys = own_key.clone();
        let read = match process::ensure_room(&self.config.data_dir, &self.config) {
            Err(full) => Err(full),
            Ok(()) => {
                let located = Box::pin(self.locate(source, filing, progress)).await?;
                keys.clone_from(&located.keys);
                if let Some(known) = self.whole_item(&keys, filing, &mut into).await? {
                    return Ok(Stored::found(known, turn));
                }
                let site = located
                    .link()
                    .filter(|_| filing.round == 0)
                    .map(|link| net::site_of(link).to_owned());
                let is_copy = link.is_some() && located.link().is_none();
                let read = self.read_in_drafts(located, filing, &mut into, progress).await;
                if !is_copy {
                    self.report(site, &read);
                }
                read
            }
        };
        let before = match into {
            Some(id) => Some(self.store.item(view, id).await?),
            None => None,
        };
        let (document, failure) = match (read, link) {
            (Ok(document), _) => (document, None),
            (Err(error), Some(link)) if is_kept(Cause::of(&error), before.as_ref()) => {
                // What it redirected to may be a login page that many links share.
                keys = own_key;
                (placeholder(link), Some(Failure::from(error)))
            }
            (Err(error), _) => {
                let Some(item) = before.filter(Item::is_unfinished) else { return Err(error) };
                let failure = Failure::from(error);
                if link.is_some() && failure.cause.is_retryable() && filing.round < RETRY_ROUNDS {
                    self.store.queue(self.retry_job(item.id, filing)).await?;
                }
                return Ok(Stored::Unfinished(item.id, failure));
            }
        };
        keys.extend(document.aliases.clone());
        keys.sort();
        keys.dedup();
        if failure.is_none()
            && let Some(known) = self.whole_item(&keys, filing, &mut into).await?
        {
            return Ok(Stored::Duplicate(known.id));
        }
        let public = (document.public_link.clone())
            .filter(|_| has_content(&document) && document.details.partial.is_none())
            .map(|link| PublicCopy { link, title: document.title.clone() });
        let document = match &before {
            Some(before) if failure.is_none() => completing(before, document, link.is_some())?,
            Some(before) => Document { title: before.title.clone(), ..document },
            None => document,
        };

        // Queued with the item, in case this process does not live to get the summary itself.
        let wants_summary = self.model.is_some() && has_content(&document);
        let wants_retry = failure.as_ref().is_some_and(|failure| failure.cause.is_retryable())
            && filing.round < RETRY_ROUNDS;
        let follow_up = |item| match (wants_retry, wants_summary) {
            (true, _) => Some(self.retry_job(item, filing)),
            (_, true) => Some(Job::Summarise { item, language: filing.summary_language }),
            _ => None,
        };
        let item = NewItem { failure, public, ..new_item(keys, document, filing).await? };
        loop {
            if let Some(id) = self.store.write_item(view, into, &item, follow_up).await? {
                return Ok(Stored::New(id));
            }
            if let Some(known) = self.whole_item(&item.keys, filing, &mut into).await? {
                return Ok(Stored::Duplicate(known.id));
            }
        }
    }

    /// Tells how the site and speech recognition have fared.
    fn report(&self, site: Option<String>, read: &Result<Document>) {
        let failure = read.as_ref().err().map(|error| Failure::classify(error, Cause::Internal));
        let cause = failure.as_ref().map(|failure| failure.cause);
        if let Some(site) = site.filter(|_| cause.is_none_or(Cause::is_obstacle)) {
            self.vitals.report(Dependency::Site(site), failure.as_ref());
        }
        let was_heard = read.as_ref().is_ok_and(|document| document.origin == Origin::Speech);
        if was_heard || matches!(cause, Some(Cause::SpeechServer | Cause::Settings)) {
            self.vitals.report(Dependency::Speech, failure.as_ref());
        }
    }

    /// A link that another library has fetched is not fetched again, unless that is asked for.
    async fn locate(
        &self,
        source: &Source,
        filing: Filing<'_>,
        progress: &Progress,
    ) -> Result<Located> {
        let (Source::Link(link), None) = (source, filing.into) else {
            return self.extractor.locate(source, progress).await;
        };
        let sent = sites::identify(link);
        if let Some(copy) = self.store.public_copy(&sent.url).await? {
            return Ok(Located::ready(vec![sent.key], copy));
        }
        let located = self.extractor.locate(source, progress).await?;
        let copy = match located.link().filter(|link| **link != sent.url) {
            Some(redirected) => self.store.public_copy(redirected).await?,
            None => None,
        };
        Ok(match copy {
            Some(copy) => Located::ready(located.keys, copy),
            None => located,
        })
    }

    /// The item that has these keys and its text. One that failed is noted in `into` instead.
    async fn whole_item(
        &self,
        keys: &[String],
        filing: Filing<'_>,
        into: &mut Option<ItemId>,
    ) -> Result<Option<Known>> {
        if filing.into.is_some() {
            return Ok(None);
        }
        match self.store.recognise(filing.view, keys).await? {
            Some(known) if known.lacks_text => {
                into.get_or_insert(known.id);
                Ok(None)
            }
            found => {
                // The link that failed has turned out to be one that was saved under another name.
                if let Some(failed) =
                    into.filter(|failed| found.is_some_and(|known| known.id != *failed))
                {
                    self.store.delete_item(filing.view, failed).await?;
                    self.store.recognise(filing.view, keys).await?;
                }
                Ok(found)
            }
        }
    }

    fn retry_job(&self, item: ItemId, filing: Filing<'_>) -> Job {
        let wait =
            TimeDelta::seconds(i64::from(self.config.retry_seconds) * BACK_OFF.pow(filing.round));
        // By then an interaction has expired.
        let later = |sender: &Inbound| Box::new(Inbound { interaction: None, ..sender.clone() });
        let (round, sender) = (filing.round + 1, filing.sender.map(later));
        Job::Retry { item, round, at: Utc::now() + wait, sender }
    }
}

pub(super) async fn new_item(
    keys: Vec<String>,
    document: Document,
    filing: Filing<'_>,
) -> Result<NewItem> {
    let in_chat = filing.sender.map(|sender| (sender.sender_name.clone(), Some(sender.sender)));
    let (saved_by, saver) =
        in_chat.or(filing.saver.map(|saver| (saver.name.clone(), saver.account))).unzip();
    let turn = filing.turn;
    let describe = move || NewItem {
        keys,
        turn,
        saved_by,
        saver: saver.flatten(),
        failure: None,
        public: None,
        words: analysis::word_count(&document.text).try_into().unwrap_or(i32::MAX),
        summary: extract_summary::summarise(&document),
        document,
    };
    Ok(tokio::task::spawn_blocking(describe).await?)
}

/// Whether a link that failed like this gets an item, or passes the news to the one that it has.
fn is_kept(cause: Cause, before: Option<&Item>) -> bool {
    match before {
        Some(before) => before.failure.is_some() && cause != Cause::Collection,
        None => {
            cause.is_obstacle()
                || matches!(
                    cause,
                    Cause::SpeechServer | Cause::Install | Cause::AudioBudget | Cause::DiskFull
                )
        }
    }
}

fn placeholder(link: &Url) -> Document {
    let address = sites::identify(link).url;
    let title = one_line(
        &format!(
            "{}{}",
            address.host_str().unwrap_or_default(),
            address.path().trim_end_matches('/')
        ),
        60,
    );
    Document { title, url: Some(sites::shown(&address)), ..Document::default() }
}

/// The new text, under the link that the item has, and the title if a site or a person gave one.
pub(super) fn completing(before: &Item, document: Document, is_its_link: bool) -> Result<Document> {
    // A voice note in reply to a card must not replace the article.
    let has_less = analysis::word_count(&document.text) < before.words as usize
        && before.origin != Origin::Description;
    let is_whole = has_content(&document) && document.details.partial.is_none();
    let carries_on = before.is_unfinished()
        && document.lasts(before.duration)
        && (is_whole || document.origin == Origin::Speech);
    if before.failure.is_none() && !carries_on && (has_less || !has_content(&document)) {
        bail!(Cause::InvalidInput.with("it has less text than the item, which is unchanged"));
    }
    let link = before.url.as_ref().and_then(|url| url.parse().ok());
    let is_untitled = link.is_some_and(|link| placeholder(&link).title == before.title);
    let title = if is_untitled { document.title.clone() } else { before.title.clone() };
    if is_its_link {
        return Ok(Document { title, ..document });
    }
    Ok(Document {
        title,
        url: before.url.clone(),
        direct_media: before.direct_media,
        author: before.author.clone().or(document.author),
        details: Details { partial: document.details.partial, ..before.details.clone() },
        ..document
    })
}
