//! All SQL. Postgres holds the truth, and every query on items takes the asker's `View`,
//! but for `copies`, which gives only what anyone can fetch.

mod accounts;
mod archive;
mod backup;
mod batches;
mod calls;
mod claims;
mod codes;
mod collections;
mod conversations;
mod copies;
mod digests;
mod faults;
mod glossary;
mod hearings;
mod held;
mod items;
mod labels;
mod libraries;
mod passages;
mod passes;
mod pruning;
pub mod queue;
mod saving;
mod shelves;
mod terms;
mod turns;
mod uploads;
mod usage;
mod vectors;
mod workers;

use std::{str::FromStr, sync::LazyLock, time::Duration};

pub use accounts::Party;
use anyhow::Result;
pub use backup::{Contents, Restoration};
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
    migrate::{MigrateError, Migrator},
    postgres::{PgConnectOptions, PgPoolOptions},
};
pub use terms::IndexChange;
pub use turns::{Delivered, PendingTurn};
pub use vectors::{Probe, Space};

use crate::{
    config::Secret,
    domain::{Cause, Failure},
};

/// A quarter of a vector index's lists are read, and more when a filter has dropped what they held.
const SESSION: &str = "SET ivfflat.probes = 100; SET ivfflat.iterative_scan = relaxed_order";

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    /// For the queue's workers, whose heartbeats must not wait behind the work.
    queue_pool: PgPool,
}

static MIGRATOR: Migrator = sqlx::migrate!();

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(url: &Secret) -> Result<Self, Failure> {
        let open = async {
            let (store, mut first) = Self::connect(url).await?;
            MIGRATOR.run(&mut first).await.map_err(|error| match error {
                MigrateError::VersionMissing(version) => newer_data(version).into(),
                other => anyhow::Error::from(other),
            })?;
            store.migrate_queue(&mut first).await?;
            first.close().await?;
            anyhow::Ok(store)
        };
        open.await.map_err(|error| Failure::classify(&error, Cause::Database))
    }

    /// With a connection of its own, since a pool would hide why it cannot connect behind its time-out.
    async fn connect(url: &Secret) -> Result<(Self, PgConnection)> {
        let options = options(url)?;
        let first = PgConnection::connect_with(&options).await?;
        let pool = PgPoolOptions::new()
            // Each is a process. They are used in turn, so only an age limit sheds those of a rush.
            .max_lifetime(Duration::from_secs(60))
            .acquire_timeout(Duration::from_secs(10))
            .after_connect(|connection, _| connection.execute(SESSION).map_ok(drop).boxed());
        let store = Self {
            pool: pool.clone().max_connections(12).connect_lazy_with(options.clone()),
            queue_pool: pool.max_connections(3).connect_lazy_with(options),
        };
        Ok((store, first))
    }

    /// For when the local server has come back on another port.
    pub fn move_to(&self, url: &Secret) -> Result<()> {
        for pool in [&self.pool, &self.queue_pool] {
            pool.set_connect_options(options(url)?);
        }
        Ok(())
    }

    pub async fn until_reachable(&self) {
        while self.installation().await.is_err() {
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }

    pub async fn installation(&self) -> Result<uuid::Uuid> {
        Ok(sqlx::query_scalar("SELECT id FROM installation").fetch_one(&self.pool).await?)
    }
}

fn options(url: &Secret) -> Result<PgConnectOptions> {
    /// By this, a restore tells its own connections from those of other Krawls.
    static NAME: LazyLock<String> = LazyLock::new(|| format!("krawl {}", uuid::Uuid::new_v4()));
    Ok(PgConnectOptions::from_str(url.expose())?.application_name(&NAME))
}

/// The format of the data that this Krawl writes.
fn format() -> i64 {
    MIGRATOR.iter().map(|migration| migration.version).max().unwrap_or_default()
}

fn newer_data(found: i64) -> Failure {
    Cause::NewerData.with(format!("{found} > {}", format()))
}

/// Whether Postgres was given a value that it cannot hold.
pub fn is_bad_data(error: &anyhow::Error) -> bool {
    let code =
        error.downcast_ref::<sqlx::Error>().and_then(|error| error.as_database_error()?.code());
    code.is_some_and(|code| code.starts_with("22"))
}
