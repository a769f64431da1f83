//! Saves one entry of an import, an upload or a call to the API. Doing so twice adds nothing.

use std::collections::HashMap;

use anyhow::{Result, bail};
use url::Url;
use uuid::Uuid;

use super::{Edit, Filing, Ingest};
use crate::{
    domain::{
        Archived, Cause, Choice, Content, Entry, Estimate, Failure, Fate, Manifest, Progress,
        Saver, Settings, Source, View,
    },
    net,
    process::Scratch,
    store,
    text::{one_line, sites},
};

/// A usual article, with the instructions and the summary.
const TOKENS_A_LINK: usize = 4000;
const SECONDS_A_LINK: f64 = 2.0;

impl Ingest {
    /// An error means that Krawl itself is failing, and the entry should be tried again.
    pub async fn take(
        &self,
        entry: &Entry,
        filing: Filing<'_>,
        progress: &Progress,
    ) -> Result<Fate> {
        let view = filing.view;
        let taken = match &entry.content {
            Content::Link(url) => {
                self.save_entry(&Source::Link(url.clone()), entry, filing, progress).await
            }
            Content::Text(text) => {
                self.save_entry(&Source::Text(text.clone()), entry, filing, progress).await
            }
            Content::Upload(id) => self.save_upload(*id, entry, filing, progress).await,
            Content::Archived(item) => self.restore(view, item).await,
            Content::Manifest(manifest) => self.adopt(view, manifest).await.map(|()| Fate::Applied),
            Content::Unusable(failure) => Ok(Fate::Skipped(failure.clone())),
        };
        taken.or_else(|error| {
            let is_bad_data = store::is_bad_data(&error);
            match Failure::from(error) {
                failure if is_bad_data => {
                    Ok(Fate::Skipped(Cause::InvalidInput.with(failure.detail)))
                }
                failure if matches!(failure.cause, Cause::Database | Cause::DiskFull) => {
                    Err(failure.into())
                }
                failure => Ok(Fate::Skipped(failure)),
            }
        })
    }

    async fn save_upload(
        &self,
        id: Uuid,
        entry: &Entry,
        filing: Filing<'_>,
        progress: &Progress,
    ) -> Result<Fate> {
        let scratch = Scratch::new(&self.config).await?;
        let (path, name) = (scratch.path().join("upload"), entry.title.clone().unwrap_or_default());
        self.store.get_upload(id, &path).await?;
        self.save_entry(&Source::File { path, name }, entry, filing, progress).await
    }

    async fn save_entry(
        &self,
        source: &Source,
        entry: &Entry,
        filing: Filing<'_>,
        progress: &Progress,
    ) -> Result<Fate> {
        let view = filing.view;
        let named = entry
            .saved_by
            .clone()
            .map(|name| Saver { name, account: filing.saver.and_then(|saver| saver.account) });
        // A link that is there without its text may have been renamed or refiled since.
        let is_known = match source {
            Source::Link(url) => {
                self.store.recognise(view, &[sites::identify(url).key]).await?.is_some()
            }
            _ => false,
        };
        let tags = |sign: &str| {
            (!entry.tags.is_empty()).then(|| {
                Edit::Tags(
                    entry
                        .tags
                        .iter()
                        .map(|tag| format!("{sign}{},", tag.replace(',', " ")))
                        .collect(),
                )
            })
        };
        let folder = || entry.folder.clone().map(Edit::Category);
        let edits: Vec<Edit> =
            [tags(""), folder()].into_iter().flatten().filter(|_| !is_known).collect();
        let filing = Filing {
            note: entry.note.as_deref(),
            edits: &edits,
            into: entry.into,
            saver: named.as_ref().or(filing.saver),
            ..filing
        };
        let saved = self.save(source, filing, progress).await?;
        let (item, is_new) = (&saved.item, !saved.duplicate);
        if view.may_change(item).is_ok() {
            // A page's own title is the better one.
            let has_no_title = is_new
                && !is_known
                && (item.failure.is_some() || matches!(source, Source::Text(_)));
            let title = entry.title.clone().filter(|_| has_no_title).map(Edit::Title);
            let edits: Vec<Edit> =
                [tags("+"), folder().filter(|_| item.summary.category.is_none()), title]
                    .into_iter()
                    .flatten()
                    .collect();
            let is_edited = !edits.is_empty();
            self.apply(view, item.id, edits).await?;
            if let Some(then) = entry.saved_at {
                self.store.backdate(view, item.id, then).await?;
            }
            if is_edited {
                self.refresh(item.id).await;
            }
        }
        Ok(match saved.item.failure {
            Some(failure) => Fate::Kept(saved.item.id, failure),
            None if is_new => Fate::Saved(saved.item.id),
            None => Fate::Duplicate(saved.item.id),
        })
    }

    async fn restore(&self, view: &View, item: &Archived) -> Result<Fate> {
        let is_web = |address: &String| {
            Url::parse(address).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
        };
        if item.keys.is_empty() || !item.url.iter().chain(&item.details.cover).all(is_web) {
            bail!(Cause::InvalidInput.with(format!(
                "{} has no key, or an address that is not the web's",
                one_line(&item.title, 60)
            )));
        }
        let _turn = self.lock_for(format!("{} {}", view.library, item.keys[0])).lock_owned().await;
        let (id, is_duplicate) = self.store.restore(view, item).await?;
        self.refresh(id).await;
        Ok(if is_duplicate { Fate::Duplicate(id) } else { Fate::Saved(id) })
    }

    /// A library keeps the settings and corrections that it has, and no file sets a budget.
    async fn adopt(
        &self,
        view: &View,
        Manifest { settings, glossary, .. }: &Manifest,
    ) -> Result<()> {
        if !view.is_admin {
            return Ok(());
        }
        if view.settings == Settings::default() {
            let Settings { language, summaries, categories, zone, saving, cards, .. } =
                settings.clone();
            for choice in [
                Choice::Language(language),
                Choice::Summaries(summaries),
                Choice::Categories(categories),
                Choice::Zone(zone),
                Choice::Saving(saving),
                Choice::Cards(cards),
            ] {
                self.store.choose(view.library, choice).await?;
            }
        }
        let own = self.store.glossary(view).await?.entries;
        for (heard, meant) in
            glossary.iter().filter(|(heard, _)| own.iter().all(|(known, _)| known != heard))
        {
            self.correct(view, heard, Some(meant)).await?;
        }
        Ok(())
    }

    pub async fn estimate(
        &self,
        view: &View,
        entries: impl Iterator<Item = Entry>,
    ) -> Result<Estimate> {
        let (mut estimate, mut links) = (Estimate::default(), HashMap::new());
        for entry in entries.filter(|entry| !matches!(entry.content, Content::Manifest(_))) {
            estimate.entries += 1;
            if let Content::Link(url) = entry.content {
                let identity = sites::identify(&url);
                links.insert(identity.key, (net::site_of(&url).to_owned(), identity.is_media_page));
            }
        }
        let mut by_site: HashMap<&str, usize> = HashMap::new();
        for key in self.store.unknown_keys(view, &links.keys().cloned().collect::<Vec<_>>()).await?
        {
            let (site, is_video) = &links[&key];
            *by_site.entry(site).or_default() += 1;
            estimate.links += 1;
            estimate.videos += usize::from(*is_video);
        }
        let paced =
            by_site.into_values().max().unwrap_or(0) as f64 * self.config.site_pause_seconds;
        estimate.minutes =
            (paced.max(estimate.links as f64 * SECONDS_A_LINK / 3.0) / 60.0).ceil() as usize;
        estimate.tokens = if self.model.is_some() { estimate.links * TOKENS_A_LINK } else { 0 };
        Ok(estimate)
    }
}
