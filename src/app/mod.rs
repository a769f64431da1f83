//! Wires the parts together, and runs them.

mod alerts;
mod upkeep;

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use futures::future::{OptionFuture, try_join_all};
use strum::VariantArray;
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    assistant::Assistant,
    bot::{Access, Reception},
    config::{Config, Role},
    domain::{JobKind, Progress},
    inference::Embedder,
    ingest::Ingest,
    jobs::{self, Jobs},
    llm::Model,
    search::Search,
    skills::Skills,
    stack::Stack,
    store::Store,
    tools,
    vitals::Vitals,
    web,
};

/// A running Krawl. Dropping it gives up its share in the local servers.
pub struct App {
    pub assistant: Arc<Assistant>,
    _housekeeping: AbortOnDropHandle<()>,
    stack: Stack,
}

impl App {
    pub async fn start(config: Arc<Config>, progress: &Progress) -> Result<Self> {
        // Mistakes in the settings are reported before anything is installed.
        let vitals = Vitals::default();
        let model = Model::from_config(&config, &vitals)?.map(Arc::new);
        let embedder = Embedder::new(Arc::clone(&config))?;

        let stack = Stack::join(Arc::clone(&config)).await?;
        let addresses = stack.start(progress).await?;
        let store = Store::open(&addresses.database_url).await?;
        let search = Arc::new(Search::new(store.clone(), embedder));
        match addresses.meilisearch {
            Ok((url, key)) => search.connect(&url, key.as_ref()).await?,
            Err(_) if config.only_transcribes() => {}
            Err(error) => tracing::warn!("searching without Meilisearch: {error:#}"),
        }
        if let Err(error) = search.tidy_up().await {
            tracing::warn!("some changes cannot be searched yet: {error:#}");
        }
        let ingest = Ingest::new(
            Arc::clone(&config),
            store.clone(),
            Arc::clone(&search),
            model.clone(),
            vitals.clone(),
        );
        let ingest = Arc::new(ingest);
        if config.role != Role::Command && !config.takes(JobKind::Speech) {
            ingest.extractor.speech.leave_to(jobs::ear(store.clone()));
        }
        let tools = tools::built_in(&config, &ingest, &search, &store, model.as_ref());
        let skills = Arc::new(Skills::new(Arc::clone(&config), tools, Some(store.clone())));
        let assistant =
            Arc::new(Assistant { config, store, search, ingest, model, skills, vitals });
        let housekeeping = tokio::spawn(upkeep::keep_house(Arc::clone(&assistant)));
        Ok(Self { assistant, _housekeeping: AbortOnDropHandle::new(housekeeping), stack })
    }

    /// Takes messages and requests, and works on them, until `shutdown`.
    pub async fn serve(
        &self,
        listener: TcpListener,
        reception: &Arc<Reception>,
        shutdown: &CancellationToken,
    ) -> Result<()> {
        let access = &reception.access;
        let webhooks = access
            .channels
            .iter()
            .map(|channel| Arc::clone(channel).webhook(Arc::clone(reception)));
        let routes = webhooks.fold(web::routes(&self.assistant, access), Router::merge);
        let routes = routes.merge(web::monitoring_routes(&self.assistant));
        let listen = async {
            tokio::select! {
                Err(error) = try_join_all(access.channels.iter().map(|channel| reception.attend(channel))) => Err(error),
                ended = web::serve(listener, routes) => ended,
                never = self.keep_libraries() => never,
            }
        };
        self.run_jobs_beside(listen, access, shutdown).await
    }

    /// Only runs jobs, until `shutdown`.
    pub async fn work(
        &self,
        listener: Option<TcpListener>,
        access: &Arc<Access>,
        shutdown: &CancellationToken,
    ) -> Result<()> {
        let monitor = async {
            let routes = web::monitoring_routes(&self.assistant);
            OptionFuture::from(listener.map(|listener| web::serve(listener, routes)))
                .await
                .transpose()?;
            std::future::pending().await
        };
        self.run_jobs_beside(monitor, access, shutdown).await
    }

    /// If `duty` fails, the jobs are handed back as they are at a shutdown.
    async fn run_jobs_beside(
        &self,
        duty: impl Future<Output = Result<()>>,
        access: &Arc<Access>,
        shutdown: &CancellationToken,
    ) -> Result<()> {
        let Assistant { config, store, .. } = &*self.assistant;
        let kinds: Vec<JobKind> =
            JobKind::VARIANTS.iter().copied().filter(|kind| config.takes(*kind)).collect();
        let handler = Jobs::handler(Arc::clone(&self.assistant), Arc::clone(access));
        let watch = async {
            let _stops_the_jobs = shutdown.drop_guard_ref();
            tokio::select! {
                biased;
                () = shutdown.cancelled() => Ok(()),
                never = alerts::keep_owners_told(&self.assistant) => never,
                ended = duty => ended,
                never = self.keep_machine() => never,
            }
        };
        tokio::join!(watch, store.work(&kinds, handler, shutdown)).0
    }
}
