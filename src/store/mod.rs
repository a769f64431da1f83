//! All SQL. Postgres holds the truth, and every query on a library's data takes its id.

mod accounts;
mod conversations;
mod items;
mod passages;
pub mod queue;
mod turns;

use std::{str::FromStr, time::Duration};

use anyhow::Result;
pub use conversations::Exchange;
pub use items::NewItem;
pub use passages::{LibrarySize, PassageTerms};
use sqlx::{
    Connection, PgConnection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};
pub use turns::{Delivered, PendingTurn};

use crate::{
    config::Secret,
    domain::{Cause, Failure},
};

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(url: &Secret) -> Result<Self, Failure> {
        let open = async {
            let options = PgConnectOptions::from_str(url.expose())?.application_name("krawl");
            // A pool would hide why it cannot connect behind its time-out.
            let mut first = PgConnection::connect_with(&options).await?;
            sqlx::migrate!().run(&mut first).await?;
            let pool =
                PgPoolOptions::new().max_connections(12).acquire_timeout(Duration::from_secs(10));
            let store = Self { pool: pool.connect_lazy_with(options) };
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
