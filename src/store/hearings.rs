//! Windows of sound on their way to a process that transcribes, and their words on the way back.

use anyhow::Result;
use serde_json::Value;
use uuid::Uuid;

use super::{Store, queue::Job};

impl Store {
    /// `seconds` is the length of the whole recording.
    pub async fn ask_to_hear(&self, samples: &[u8], cues: Value, seconds: u32) -> Result<Uuid> {
        let (mut transaction, hearing) = (self.pool.begin().await?, Uuid::new_v4());
        let query = sqlx::query("INSERT INTO hearings VALUES ($1, $2, $3)");
        query.bind(hearing).bind(samples).bind(cues).execute(&mut *transaction).await?;
        self.enqueue(&mut transaction, Job::Hear { hearing, seconds }).await?;
        transaction.commit().await?;
        Ok(hearing)
    }

    /// Its samples and cues, if it is still waited for.
    pub async fn unheard(&self, hearing: Uuid) -> Result<Option<(Vec<u8>, Value)>> {
        let query =
            sqlx::query_as("SELECT samples, cues FROM hearings WHERE id = $1 AND outcome IS NULL");
        Ok(query.bind(hearing).fetch_optional(&self.pool).await?)
    }

    pub async fn settle_hearing(&self, hearing: Uuid, outcome: Value) -> Result<()> {
        let query = sqlx::query("UPDATE hearings SET samples = '', outcome = $2 WHERE id = $1");
        query.bind(hearing).bind(outcome).execute(&self.pool).await?;
        Ok(())
    }

    /// `None` while it waits. It is an error if the hearing is gone, as all are when Postgres crashes.
    pub async fn outcome_of(&self, hearing: Uuid) -> Result<Option<Value>> {
        let query = sqlx::query_scalar("SELECT outcome FROM hearings WHERE id = $1");
        Ok(query.bind(hearing).fetch_one(&self.pool).await?)
    }

    pub async fn drop_hearing(&self, hearing: Uuid) -> Result<()> {
        sqlx::query("DELETE FROM hearings WHERE id = $1").bind(hearing).execute(&self.pool).await?;
        Ok(())
    }
}
