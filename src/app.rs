//! Wires the parts together, and runs the bot.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use futures::future::try_join_all;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    assistant::Assistant,
    bot::Reception,
    config::Config,
    domain::Progress,
    extract,
    inference::Embedder,
    ingest::Ingest,
    jobs::Jobs,
    llm::Model,
    process,
    search::{Index, Search},
    skills::Skills,
    stack::Stack,
    store::Store,
    text::analysis,
    tools, web,
};

const UPKEEP_INTERVAL: Duration = Duration::from_secs(15);
const SERVER_CHECK_INTERVAL: Duration = Duration::from_secs(5);

/// A running Krawl. Dropping it gives up its share in the local servers.
pub struct App {
    pub assistant: Arc<Assistant>,
    _housekeeping: AbortOnDropHandle<()>,
    stack: Stack,
}

impl App {
    pub async fn start(config: Arc<Config>, progress: &Progress) -> Result<Self> {
        // Mistakes in the settings are reported before anything is installed.
        let model = Model::from_config(&config)?.map(Arc::new);
        let embedder = Embedder::new(Arc::clone(&config))?;

        let stack = Stack::join(Arc::clone(&config)).await?;
        let addresses = stack.start(progress).await?;
        let store = Store::open(&addresses.database_url).await?;
        let index = match addresses.meilisearch {
            Ok((url, key)) => Some(Index::new(store.clone(), &url, key.as_ref()).await?),
            Err(error) => {
                tracing::warn!("searching without Meilisearch: {error:#}");
                None
            }
        };
        let search = Arc::new(Search::new(store.clone(), index, embedder));
        if let Err(error) = search.tidy_up().await {
            tracing::warn!("some changes cannot be searched yet: {error:#}");
        }
        let ingest = Arc::new(Ingest::new(
            Arc::clone(&config),
            store.clone(),
            Arc::clone(&search),
            model.clone(),
        ));
        let tools = tools::built_in(&config, &ingest, &search, &store, model.as_ref());
        let skills = Arc::new(Skills::new(Arc::clone(&config), tools, Some(store.clone())));
        let assistant = Arc::new(Assistant { config, store, search, ingest, model, skills });
        let _housekeeping =
            AbortOnDropHandle::new(tokio::spawn(keep_house(Arc::clone(&assistant))));
        Ok(Self { assistant, _housekeeping, stack })
    }

    /// Takes messages and works on them until `shutdown`.
    pub async fn serve(
        &self,
        listener: tokio::net::TcpListener,
        reception: &Reception,
        shutdown: &CancellationToken,
    ) -> Result<()> {
        let handler = Jobs::handler(Arc::clone(&self.assistant), Arc::clone(&reception.access));
        let channels =
            reception.access.channels.iter().map(|channel| Arc::clone(channel).listen(reception));
        let listen = async {
            let result = tokio::select! {
                Err(error) = try_join_all(channels) => Err(error),
                ended = web::serve(listener, &self.assistant, &reception.access) => ended,
                never = self.keep_digests_coming() => never,
                never = self.keep_skills_checked() => never,
                never = self.keep_servers_up() => never,
                never = self.keep_search_whole() => never,
                never = self.keep_ytdlp_current() => never,
                () = shutdown.cancelled() => Ok(()),
            };
            shutdown.cancel();
            result
        };
        tokio::join!(listen, self.assistant.store.work(handler, shutdown)).0
    }

    /// Makes the vectors that a change of model, an outage or a crash has left missing.
    pub async fn keep_search_whole(&self) -> Result<()> {
        let mut was_whole = true;
        loop {
            let caught_up = self.assistant.search.catch_up(&Progress::new(drop)).await;
            if let Some(error) = caught_up.as_ref().err().filter(|_| was_whole) {
                tracing::warn!("some items are found by their words only, for now: {error:#}");
            }
            was_whole = caught_up.is_ok();
            tokio::time::sleep(UPKEEP_INTERVAL).await;
        }
    }

    async fn keep_digests_coming(&self) -> Result<()> {
        loop {
            if let Err(error) = self.assistant.store.queue_digests().await {
                tracing::debug!("digests are late: {error:#}");
            }
            tokio::time::sleep(UPKEEP_INTERVAL).await;
        }
    }

    /// So that a broken skill is reported before a message needs it.
    async fn keep_skills_checked(&self) -> Result<()> {
        loop {
            self.assistant.skills.catalogue();
            tokio::time::sleep(UPKEEP_INTERVAL).await;
        }
    }

    /// So that no link has to wait for the daily update.
    async fn keep_ytdlp_current(&self) -> Result<()> {
        loop {
            tokio::time::sleep(UPKEEP_INTERVAL).await;
            extract::keep_ytdlp_current(&self.assistant.config, &Progress::new(drop)).await;
        }
    }

    /// Postgres exits when the disk fills, and either server may be killed for memory.
    async fn keep_servers_up(&self) -> Result<()> {
        let mut was_up = true;
        loop {
            tokio::time::sleep(SERVER_CHECK_INTERVAL).await;
            let started =
                self.stack.start(&Progress::new(drop)).await.and_then(|up| up.meilisearch);
            if let Some(error) = started.as_ref().err().filter(|_| was_up) {
                tracing::warn!("a local server is down; trying until it starts: {error:#}");
            }
            was_up = started.is_ok();
        }
    }
}

/// What goes on behind every command.
async fn keep_house(assistant: Arc<Assistant>) {
    let idle = Duration::from_secs(assistant.config.idle_seconds);
    let unload_what_is_idle = async {
        loop {
            tokio::time::sleep(idle.clamp(Duration::from_secs(1), UPKEEP_INTERVAL)).await;
            assistant.ingest.extractor.speech.unload_if_idle(idle);
            assistant.search.unload_if_idle(idle);
            analysis::unload_if_idle(idle);
            process::return_memory();
        }
    };
    tokio::join!(assistant.search.follow_changes(), unload_what_is_idle);
}
