//! How long each history is kept.

use anyhow::Result;

use super::{Store, queue};
use crate::domain::UNDO_DAYS;

const EXPIRED: &str = "
    -- Nothing is delivered or caught up after a week, and no job is tried for a month.
    DELETE FROM turns WHERE received_at < now() - CASE WHEN inbound IS NULL THEN interval '8 days' ELSE '30 days' END;
    DELETE FROM batches WHERE created_at < now() - interval '30 days';
    DELETE FROM upload_pieces WHERE created_at < now() - interval '1 day'
        AND NOT EXISTS (SELECT FROM entries WHERE strpos(entry, upload::text) > 0);
    DELETE FROM collections WHERE offered_at < now() - interval '30 days';
    DELETE FROM prompts WHERE asked_at < now() - interval '1 day';
    DELETE FROM hearings WHERE asked_at < now() - interval '1 hour';
    DELETE FROM faults WHERE latest_at < now() - interval '30 days';
    DELETE FROM skill_calls WHERE called_at < now() - interval '180 days';
    DELETE FROM usage WHERE day < current_date - 400;
    DELETE FROM codes WHERE expires_at < now();
    DELETE FROM passes WHERE expires_at < now();
";

impl Store {
    pub async fn prune(&self) -> Result<()> {
        let mut connection = self.pool.acquire().await?;
        sqlx::raw_sql(EXPIRED).execute(&mut *connection).await?;
        queue::drop_dead(&mut connection).await
    }

    /// Erases the items whose deletion can no longer be undone.
    pub async fn purge(&self) -> Result<()> {
        let query =
            sqlx::query("DELETE FROM items WHERE deleted_at < now() - $1 * interval '1 day'");
        query.bind(UNDO_DAYS).execute(&self.pool).await?;
        Ok(())
    }
}
