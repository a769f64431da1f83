//! The commands about a library as a whole.

use std::sync::Arc;

use anyhow::{Result, bail};
use chrono::{DateTime, Days, NaiveTime, TimeDelta, Utc};

use super::{Asker, Assistant};
use crate::{
    domain::{
        Cause, Choice, Filter, LibraryId, Meter, RichText, Settings, ShelfId, Style, Trust, Usage,
    },
    present,
    skills::Skill,
    text::{
        choices::{self, Digest},
        one_line,
    },
};

const USAGE_DAYS: Days = Days::new(29);
const LISTED_SKILLS: usize = 40;
const LISTED_SPENDERS: usize = 20;

impl Assistant {
    /// Runs `work` within the budget of the library that has `payer`, and records what it spends.
    pub async fn metered<T, Work: Future<Output = Result<T>>>(
        &self,
        payer: ShelfId,
        work: impl FnOnce(Meter) -> Work,
    ) -> Result<T> {
        let (library, settings) = self.store.library_of(payer).await?;
        let earlier = self.store.usage(library, settings.today()).await?;
        let meter = Meter::new(self.config.budget(library, &settings), earlier);
        let result = Box::pin(work(meter.clone())).await;
        if meter.total() != Usage::default() {
            self.store.spend(payer, settings.today(), meter.total()).await?;
        }
        result
    }

    pub(super) async fn settings(&self, asker: &Asker, words: &str) -> Result<()> {
        let Asker { language, ref outbox, .. } = *asker;
        let other = words
            .split_once(' ')
            .and_then(|(number, rest)| Some((number.parse().ok()?, choices::setting(rest)?)));
        if let Some((library, choice)) =
            other.filter(|(_, choice): &(LibraryId, Choice)| choice.is_for_owners())
        {
            asker.require(Trust::Owner)?;
            self.apply(self.store.whole_library(library).await?.library, choice.clone()).await?;
            outbox.reply(format!("{library}. {}", present::choice(&choice, language)));
            return Ok(());
        }
        match choices::setting(words) {
            Some(choice) => return self.choose(asker, choice).await,
            None if words.is_empty() => outbox.reply(present::settings(
                &asker.view().settings,
                asker.is_in_group(),
                language,
            )),
            None => outbox.reply(language.say("usage-settings")),
        }
        Ok(())
    }

    pub(super) async fn choose(&self, asker: &Asker, choice: Choice) -> Result<()> {
        let is_for_owners = choice.is_for_owners();
        if is_for_owners {
            asker.require(Trust::Owner)?
        } else {
            asker.view().require_admin()?
        }
        let settings = self.apply(asker.view().library, choice.clone()).await?;
        let language = settings.language.unwrap_or(asker.language);
        asker.outbox.reply(if is_for_owners {
            present::choice(&choice, language).into()
        } else {
            present::settings(&settings, asker.is_in_group(), language)
        });
        Ok(())
    }

    pub async fn apply(&self, library: LibraryId, choice: Choice) -> Result<Settings> {
        if let Choice::Skills(Some(names)) = &choice {
            self.require_skills(names)?;
        }
        self.store.choose(library, choice).await
    }

    pub fn require_skills(&self, names: &[String]) -> Result<()> {
        let skills = self.skills.catalogue().skills;
        match names.iter().find(|name| !skills.contains_key(*name)) {
            Some(name) => {
                bail!(Cause::InvalidInput.with(format!("there is no skill named {name}")))
            }
            None => Ok(()),
        }
    }

    /// An owner is also told of those that cannot be used here, and why.
    pub(super) fn list_skills(&self, asker: &Asker) {
        let (view, mut body) = (asker.view(), RichText::default());
        let describe = |skill: Arc<Skill>| {
            let barred = (!skill.is_allowed(view.library, &view.settings))
                .then(|| asker.language.say("skill-not-allowed"));
            match barred.or_else(|| skill.obstacle(&self.config)) {
                None => Some((skill.header.name.clone(), one_line(&skill.header.description, 100))),
                Some(reason) => (asker.standing.trust == Trust::Owner)
                    .then(|| (skill.header.name.clone(), format!("⚠️ {reason}"))),
            }
        };
        let all: Vec<_> =
            self.skills.catalogue().skills.into_values().filter_map(describe).collect();
        for (name, about) in all.iter().take(LISTED_SKILLS) {
            body.line().push(Style::Bold, name).plain(format!(" – {about}"));
        }
        if let count @ 1.. = all.len().saturating_sub(LISTED_SKILLS) {
            body.line().plain(asker.language.say_with("and-more", [("count", count.into())]));
        }
        asker.outbox.reply(body);
    }

    pub(super) async fn digest(&self, asker: &Asker, words: &str) -> Result<()> {
        let Asker { language, ref outbox, .. } = *asker;
        let view = asker.view();
        match (choices::digest(words), &asker.inbound) {
            (Some(Digest::Days(days)), _) => {
                let now = Utc::now();
                let since_midnight = view.settings.clock(now).time() - NaiveTime::MIN;
                let since = now - since_midnight - TimeDelta::days(i64::from(days) - 1);
                if !self.send_digest(asker, since).await? {
                    outbox.reply(language.say_with("digest-empty", [("days", days.into())]));
                }
            }
            (Some(Digest::Scheduled(schedule)), Some(inbound)) => {
                view.require_admin()?;
                self.store.schedule_digest(view, inbound, schedule).await?;
                outbox.reply(match schedule {
                    Some(schedule) => present::schedule(schedule, &view.settings, language),
                    None => language.say("digest-off"),
                });
            }
            _ => outbox.reply(language.say("usage-digest")),
        }
        Ok(())
    }

    /// Returns whether there was anything to tell.
    pub(super) async fn send_digest(&self, asker: &Asker, since: DateTime<Utc>) -> Result<bool> {
        let view = asker.overview();
        let items = self.store.items(&view, &self.store.saved_since(&view, since).await?).await?;
        if !items.is_empty() {
            asker.outbox.reply(present::digest(
                &items,
                view.settings.clock(since).date(),
                asker.language,
            ));
        }
        Ok(!items.is_empty())
    }

    pub(super) async fn status(&self, asker: &Asker) -> Result<()> {
        let (store, view) = (&self.store, asker.overview());
        let items = store.matching(&view, &Filter::default()).await?.len();
        let failed = store.items(&view, &store.failed_items(&view).await?).await?;
        let (waiting, schedule) = match &asker.inbound {
            // This request is one of them.
            Some(inbound) => (
                store.waiting(Some(inbound.place())).await? - 1,
                store.digest_schedule(&inbound.chat.conversation()).await?,
            ),
            None => (store.waiting(None).await?, None),
        };
        let mut body = present::status(items, waiting.max(0), &failed, asker.language);
        let schedule =
            schedule.map(|schedule| present::schedule(schedule, &view.settings, asker.language));
        for notice in schedule.into_iter().chain(asker.deafness()) {
            body.paragraph().plain(notice);
        }
        asker.outbox.reply(body);
        Ok(())
    }

    pub(super) async fn usage(&self, asker: &Asker) -> Result<()> {
        let (store, view, language) = (&self.store, asker.view(), asker.language);
        let today = view.settings.today();
        let (day, month) = tokio::try_join!(
            store.usage(view.library, today),
            store.usage(view.library, today - USAGE_DAYS)
        )?;
        let mut text =
            present::usage(day, month, self.config.budget(view.library, &view.settings), language);
        if asker.standing.trust == Trust::Owner && !asker.is_in_group() {
            let others = store.spenders(None, today - USAGE_DAYS).await?;
            let others = others.iter().filter(|other| other.library != view.library);
            for (other, place) in others.zip(0..LISTED_SPENDERS) {
                if place == 0 {
                    text.extend(["\n\n", &language.say("usage-others")]);
                }
                let spent = present::spent(other.usage, language);
                text.push_str(&format!(
                    "\n{}. {} · {spent}",
                    other.library,
                    other.names.join(" + ")
                ));
            }
        }
        asker.outbox.reply(text);
        Ok(())
    }

    /// The library's number must be typed, which no slip of a finger does.
    pub(super) async fn erase(&self, asker: &Asker, words: &str) -> Result<()> {
        let library = asker.view().library;
        asker.view().require_admin()?;
        if words != library.to_string() {
            let question = asker.language.say("erase-confirm");
            asker.outbox.reply(present::with_command(question, &format!("/erase {library}")));
            return Ok(());
        }
        self.store.erase(library, asker.turn).await?;
        self.search.update_keywords().await;
        tracing::info!(%library, "a library was erased");
        asker.outbox.reply(asker.language.say("erased"));
        Ok(())
    }
}
