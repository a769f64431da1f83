//! A duty that only one process may have at a time, such as taking a bot's messages.

use std::time::Duration;

use anyhow::Result;
use sqlx::{Executor, PgConnection};

use super::Store;

const BETWEEN_CHECKS: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(10);

/// The lock goes with the connection, which Postgres ends if its holder freezes or is cut off.
pub struct Claim {
    store: Store,
    duty: String,
    connection: Option<PgConnection>,
}

impl Store {
    pub fn claim(&self, duty: String) -> Claim {
        Claim { store: self.clone(), duty, connection: None }
    }
}

impl Claim {
    /// Takes the duty if it is free. `None` if the database cannot say whose it is.
    pub async fn is_ours(&mut self) -> Option<bool> {
        tokio::time::timeout(PATIENCE, self.try_lock()).await.ok()?.ok()
    }

    /// Waits until the duty is known to be ours, or known to be another's.
    pub async fn until_ours_is(&mut self, wanted: bool) {
        while self.is_ours().await != Some(wanted) {
            tokio::time::sleep(BETWEEN_CHECKS).await;
        }
    }

    async fn try_lock(&mut self) -> Result<bool> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => {
                let mut connection = self.store.pool.acquire().await?.detach();
                connection.execute("SET idle_session_timeout = '15s'").await?;
                connection
            }
        };
        let query =
            sqlx::query_scalar("SELECT pg_try_advisory_lock(hashtext($1))").bind(&self.duty);
        let is_ours = query.fetch_one(&mut connection).await?;
        self.connection = Some(connection);
        Ok(is_ours)
    }
}
