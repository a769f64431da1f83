//! The chores that come round, and that mend what a fault has left.

use std::{sync::Arc, time::Duration};

use anyhow::Result;

use super::App;
use crate::{
    assistant::Assistant,
    domain::{Dependency, Failure, Progress},
    extract, process,
    text::analysis,
};

const VERY_OFTEN: Duration = Duration::from_secs(5);
const OFTEN: Duration = Duration::from_secs(15);
const NOW_AND_THEN: Duration = Duration::from_secs(600);

/// Does a chore for ever. One that fails is logged once, and tried again soon.
async fn every<Chore: Future<Output = Result<()>>>(
    interval: Duration,
    trouble: &str,
    chore: impl Fn() -> Chore,
) {
    let mut has_worked = true;
    loop {
        let result = chore().await;
        if let Some(error) = result.as_ref().err().filter(|_| has_worked) {
            tracing::warn!("{trouble}: {error:#}");
        }
        has_worked = result.is_ok();
        tokio::time::sleep(if has_worked { interval } else { interval.min(OFTEN) }).await;
    }
}

/// What goes on behind every command.
pub async fn keep_house(assistant: Arc<Assistant>) {
    let Assistant { config, store, search, ingest, .. } = &*assistant;
    let idle = Duration::from_secs(config.idle_seconds);
    let unload = every(idle.clamp(Duration::from_secs(1), OFTEN), "", || async {
        ingest.extractor.speech.unload_if_idle(idle);
        search.unload_if_idle(idle);
        analysis::unload_if_idle(idle);
        process::return_memory();
        Ok(())
    });
    let chores = async {
        // A quick command is over by then.
        tokio::time::sleep(Duration::from_secs(1)).await;
        tokio::join!(unload, every(NOW_AND_THEN, "histories are not pruned", || store.prune()))
    };
    tokio::join!(search.follow_changes(), chores);
}

impl App {
    /// What each process that runs jobs does for its own machine.
    pub(super) async fn keep_machine(&self) -> Result<()> {
        let Assistant { config, skills, .. } = &*self.assistant;

        tokio::join!(
            every(VERY_OFTEN, "a local server is down, and is tried until it starts", || self
                .start_servers()),
            every(OFTEN, "nothing new can be saved", || async {
                self.reported(Dependency::Disk, process::ensure_room(&config.data_dir, config))
            }),
            every(Duration::ZERO, "", || async {
                tokio::time::sleep(OFTEN).await;
                if !config.only_transcribes() {
                    // So that no link waits for the daily update, and a broken skill is reported early.
                    extract::keep_ytdlp_current(config, &Progress::new(drop)).await;
                    skills.catalogue();
                }
                Ok(())
            })
        );
        Ok(())
    }

    /// What `serve` does for all libraries.
    pub(super) async fn keep_libraries(&self) -> Result<()> {
        let Assistant { store, search, skills, .. } = &*self.assistant;
        skills.catalogue();
        tokio::join!(
            self.keep_search_whole(),
            every(OFTEN, "digests are late", || store.queue_digests()),
            every(NOW_AND_THEN, "the keyword index is not checked", || search.reconcile()),
            every(OFTEN, "searching without Meilisearch", || async {
                self.reported(Dependency::Search, search.catch_keywords_up().await)
            })
        )
        .0
    }

    /// Makes the vectors that a change of model, an outage or a crash has left missing.
    pub async fn keep_search_whole(&self) -> Result<()> {
        let catch_up = || async {
            self.reported(
                Dependency::Embeddings,
                self.assistant.search.catch_up(&Progress::new(drop)).await,
            )
        };
        every(OFTEN, "some items are found by their words only, for now", catch_up).await;
        Ok(())
    }

    /// Postgres exits when the disk fills, and either server may be killed for memory.
    async fn start_servers(&self) -> Result<()> {
        let Assistant { config, store, search, .. } = &*self.assistant;
        let addresses = self.stack.start(&Progress::new(drop)).await?;
        store.move_to(&addresses.database_url)?;
        match addresses.meilisearch {
            Ok((url, key)) => search.connect(&url, key.as_ref()).await,
            Err(error) => {
                if config.runs_meilisearch() {
                    Err(error)
                } else {
                    Ok(())
                }
            }
        }
    }

    fn reported(&self, dependency: Dependency, result: Result<()>) -> Result<()> {
        let result = result.map_err(Failure::from);
        self.assistant.vitals.report(dependency, result.as_ref().err());
        Ok(result?)
    }
}
