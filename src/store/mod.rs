//! All SQL. Postgres holds the truth, and every query on items takes the asker's `View`.

mod accounts;
mod archive;
mod batches;
mod calls;
mod codes;
mod collections;
mod conversations;
mod copies;
mod digests;
mod glossary;
mod items;
mod labels;
mod libraries;
mod passages;
mod passes;
pub mod queue;
mod saving;
mod shelves;
mod terms;
mod turns;
mod usage;
mod vectors;
mod workers;

use std::{str::FromStr, time::Duration};

pub use accounts::Party;
use anyhow::Result;
pub use batches::{Batch, EntryState};
pub use passes::{Pass, PassKind};

pub use calls::{SkillCall, SkillFigures};
pub use codes::Code;
pub use conversations::{Exchange, Mention};
pub use copies::PublicCopy;
use futures::{FutureExt, TryFutureExt};
pub use passages::{Candidate, LibrarySize, Scope};
pub use saving::{Known, NewItem};
use sqlx::{
    Connection, Executor, PgConnection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};
pub use terms::IndexChange;
pub use turns::{Delivered, PendingTurn};
pub use vectors::{Probe, Space};

use crate::{
    config::Secret,
    domain::{Cause, Failure},
};

/// A wide walk through an HNSW index, which goes on when a filter has dropped what it found.
const SESSION: &str = "SET hnsw.ef_search = 200; SET hnsw.iterative_scan = relaxed_order";

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    /// For the queue's workers, whose heartbeats must not wait behind the work.
    queue_pool: PgPool,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(url: &Secret) -> Result<Self, Failure> {
        let open = async {
            let options = PgConnectOptions::from_str(url.expose())?.application_name("krawl");
            // A pool would hide why it cannot connect behind its time-out.
            let mut first = PgConnection::connect_with(&options).await?;
            sqlx::migrate!().run(&mut first).await?;
            let pool = PgPoolOptions::new()
                // Each is a process. They are used in turn, so only an age limit sheds those of a rush.
                .max_lifetime(Duration::from_secs(60))
                .acquire_timeout(Duration::from_secs(10))
                .after_connect(|connection, _| connection.execute(SESSION).map_ok(drop).boxed());
            let store = Self {
                pool: pool.clone().max_connections(12).connect_lazy_with(options.clone()),
                queue_pool: pool.max_connections(3).connect_lazy_with(options),
            };
            store.migrate_queue(&mut first).await?;
            first.close().await?;
            anyhow::Ok(store)
        };
        open.await.map_err(|error| Failure::classify(&error, Cause::Database))
    }

    pub async fn installation(&self) -> Result<uuid::Uuid> {
        Ok(sqlx::query_scalar("SELECT id FROM installation").fetch_one(&self.pool).await?)
    }
}
