//! Saves what was handed in on the web or through the API, and records how far it has got.

use std::time::Duration;

use anyhow::Result;
use tokio::sync::watch;

use super::{Jobs, is_spent};
use crate::{
    bot::Freshness,
    domain::{BatchId, Cause, Content, Entry, Fate, Progress},
    ingest::Filing,
    store::queue::Tries,
};

const BETWEEN_STEPS: Duration = Duration::from_millis(400);

impl Jobs {
    pub(super) async fn take_entry(&self, batch: BatchId, place: i32, tries: Tries) -> Result<()> {
        let store = &self.assistant.store;
        let Some(entry) = store.waiting_entry(batch, place).await? else { return Ok(()) };
        let fate = match is_spent(tries) {
            false => self.fate_of(&entry, batch, place).await?,
            true => Fate::Skipped(Cause::Internal.with("it was tried several times")),
        };
        store.settle_entry(batch, place, &fate).await?;
        if let Content::Upload(id) = entry.content {
            // What is left behind is pruned later.
            let _ = store.drop_upload(id).await;
        }
        Ok(())
    }

    async fn fate_of(&self, entry: &Entry, id: BatchId, place: i32) -> Result<Fate> {
        let (store, batch) = (&self.assistant.store, self.assistant.store.batch(id).await?);
        let Some(visit) =
            self.access.visit(batch.account, batch.library, Freshness::Recent).await?
        else {
            return Ok(Fate::Skipped(Cause::NotFound.with("")));
        };
        let view = visit.for_entry(entry);
        let language =
            batch.language.for_summaries(view.settings.language.or(self.assistant.config.language));
        let filing = Filing {
            saver: visit.saver.as_ref(),
            in_background: batch.name.is_some(),
            ..Filing::new(&view, language)
        };
        let (report, mut steps) = watch::channel(None);
        let progress = Progress::new(move |step| drop(report.send(Some(step))));
        let take = self.assistant.metered(view.shelf, async |meter| {
            self.assistant.ingest.take(entry, filing, &progress.metered(&meter)).await
        });
        let record = async {
            while steps.changed().await.is_ok() {
                let step = steps.borrow_and_update().clone();
                if let Some(step) = step {
                    // Progress that cannot be shown is not worth failing for.
                    let _ = store.note_step(id, place, &step).await;
                }
                tokio::time::sleep(BETWEEN_STEPS).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            fate = take => fate,
            never = record => never,
        }
    }
}
