//! What was lately said in a conversation, and the skills that it has loaded.

use anyhow::Result;

use super::Store;
use crate::domain::LibraryId;

const KEPT_EXCHANGES: i64 = 6;

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Exchange {
    pub asked: String,
    pub answered: String,
    /// The skills that were loaded when it ended.
    pub skills: Vec<String>,
}

impl Store {
    /// Oldest first.
    pub async fn history(&self, library: LibraryId, conversation: &str) -> Result<Vec<Exchange>> {
        let query = sqlx::query_as(
            "SELECT asked, answered, skills FROM exchanges
             WHERE library_id = $1 AND conversation = $2 ORDER BY id",
        );
        Ok(query.bind(library).bind(conversation).fetch_all(&self.pool).await?)
    }

    pub async fn remember(
        &self,
        library: LibraryId,
        conversation: &str,
        exchange: &Exchange,
    ) -> Result<()> {
        sqlx::query(
            "WITH forgotten AS (
                 DELETE FROM exchanges WHERE id IN (
                     SELECT id FROM exchanges WHERE library_id = $1 AND conversation = $2
                     ORDER BY id DESC OFFSET $6 - 1)
             )
             INSERT INTO exchanges (library_id, conversation, asked, answered, skills)
             VALUES ($1, $2, $3, $4, $5)",
        )
        .bind(library)
        .bind(conversation)
        .bind(&exchange.asked)
        .bind(&exchange.answered)
        .bind(&exchange.skills)
        .bind(KEPT_EXCHANGES)
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
