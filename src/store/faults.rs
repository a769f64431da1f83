//! What has been failing, so that all processes together tell the owners once.

use anyhow::Result;
use sqlx::types::Json;

use super::{Store, queue::Job};
use crate::domain::{Chat, Dependency, Failure, Fault, Reply};

impl Store {
    pub async fn note_failure(&self, dependency: &Dependency, failure: &Failure) -> Result<Fault> {
        let query = sqlx::query_as(
            "INSERT INTO faults (dependency, failure) VALUES ($1, $2) ON CONFLICT (dependency)
             DO UPDATE SET failure = $2, failures = faults.failures + 1, latest_at = now() RETURNING *",
        );
        Ok(query.bind(dependency.to_string()).bind(Json(failure)).fetch_one(&self.pool).await?)
    }

    pub async fn note_success(&self, dependency: &Dependency) -> Result<()> {
        let query = sqlx::query("DELETE FROM faults WHERE dependency = $1");
        query.bind(dependency.to_string()).execute(&self.pool).await?;
        Ok(())
    }

    /// Queues the messages, unless that has been done for this fault.
    pub async fn tell_once(&self, fault: &Fault, messages: Vec<(Chat, Reply)>) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let query =
            sqlx::query("UPDATE faults SET is_told = true WHERE dependency = $1 AND NOT is_told");
        if query.bind(&fault.dependency).execute(&mut *transaction).await?.rows_affected() > 0 {
            for (chat, reply) in messages {
                self.enqueue(&mut transaction, Job::Tell { chat, reply }).await?;
            }
        }
        Ok(transaction.commit().await?)
    }

    pub async fn lasting_faults(&self) -> Result<Vec<Fault>> {
        let query = sqlx::query_as("SELECT * FROM faults ORDER BY since");
        let mut faults: Vec<Fault> = query.fetch_all(&self.pool).await?;
        faults.retain(|fault| fault.is_lasting(chrono::Utc::now()));
        Ok(faults)
    }
}
