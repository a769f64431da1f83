//! A webhook's updates that wait a moment for the rest of their message.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::Store;

impl Store {
    pub async fn hold_update(&self, chat: i64, id: i64, update: &Value) -> Result<()> {
        let query =
            sqlx::query("INSERT INTO held_updates VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        // As text, since `jsonb` refuses some characters.
        query.bind(id).bind(chat).bind(update.to_string()).execute(&self.pool).await?;
        Ok(())
    }

    /// Oldest first: those of one chat, or else of each chat that has been quiet for so long.
    pub async fn held_updates(&self, chat: Option<i64>, quiet: Duration) -> Result<Vec<Value>> {
        let query = sqlx::query_scalar(
            "SELECT update FROM held_updates WHERE coalesce(chat = $1, chat IN (
                 SELECT chat FROM held_updates GROUP BY chat HAVING max(held_at) <= now() - $2
             )) ORDER BY id",
        );
        let texts: Vec<String> = query.bind(chat).bind(quiet).fetch_all(&self.pool).await?;
        Ok(texts.iter().map(|text| serde_json::from_str(text)).collect::<Result<_, _>>()?)
    }

    pub async fn drop_held_updates(&self, ids: &[i64]) -> Result<()> {
        sqlx::query("DELETE FROM held_updates WHERE id = ANY($1)")
            .bind(ids)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
