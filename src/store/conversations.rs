//! What was lately said in a conversation, and the skills that it has loaded.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use super::Store;
use crate::domain::{Field, ItemId, View};

const KEPT_EXCHANGES: i64 = 6;

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Exchange {
    pub asked: String,
    pub answered: String,
    /// The skills that were loaded when it ended.
    pub skills: Vec<String>,
    #[sqlx(json)]
    pub mentions: Vec<Mention>,
}

/// An item that a reply showed, and the passage of its text that was cited.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Mention {
    pub item: ItemId,
    pub position: Option<i32>,
}

impl Store {
    /// Oldest first, without what was said about items that can no longer be seen.
    pub async fn history(&self, view: &View, conversation: &str) -> Result<Vec<Exchange>> {
        let query = sqlx::query_as(
            "SELECT asked, answered, skills, mentions FROM exchanges
             WHERE shelf_id = $1 AND conversation = $2 AND NOT EXISTS (
                 SELECT FROM jsonb_array_elements(mentions) AS mention
                 JOIN items ON items.id = (mention ->> 'item')::bigint WHERE items.shelf_id <> ALL($3))
             ORDER BY id",
        );
        Ok(query
            .bind(view.shelf)
            .bind(conversation)
            .bind(&view.readable)
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn remember(
        &self,
        view: &View,
        conversation: &str,
        exchange: &Exchange,
    ) -> Result<()> {
        sqlx::query(
            "WITH forgotten AS (
                 DELETE FROM exchanges WHERE id IN (
                     SELECT id FROM exchanges WHERE shelf_id = $1 AND conversation = $2
                     ORDER BY id DESC OFFSET $6 - 1)
             )
             INSERT INTO exchanges (shelf_id, conversation, asked, answered, skills, mentions)
             VALUES ($1, $2, $3, $4, $5, $7)",
        )
        .bind(view.shelf)
        .bind(conversation)
        .bind(&exchange.asked)
        .bind(&exchange.answered)
        .bind(&exchange.skills)
        .bind(KEPT_EXCHANGES)
        .bind(Json(&exchange.mentions))
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn forget(&self, view: &View, conversation: &str) -> Result<()> {
        let query = sqlx::query("DELETE FROM exchanges WHERE shelf_id = $1 AND conversation = $2");
        query.bind(view.shelf).bind(conversation).execute(&self.pool).await?;
        Ok(())
    }

    /// Records that the next message of whoever is `asked` is the words for this field.
    pub async fn prompt(&self, asked: &str, item: ItemId, field: Field) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO prompts VALUES ($1, $2, $3)
             ON CONFLICT (asked) DO UPDATE SET item_id = $2, field = $3, asked_at = now()",
        );
        query.bind(asked).bind(item).bind(Json(field)).execute(&self.pool).await?;
        Ok(())
    }

    /// Closes the open prompt, and returns it unless its reader has had time to forget it.
    pub async fn take_prompt(&self, asked: &str) -> Result<Option<(ItemId, Field)>> {
        let query = sqlx::query_as(
            "WITH taken AS (DELETE FROM prompts WHERE asked = $1 RETURNING *)
             SELECT item_id, field FROM taken WHERE asked_at > now() - interval '10 minutes'",
        );
        let open: Option<(ItemId, Json<Field>)> =
            query.bind(asked).fetch_optional(&self.pool).await?;
        Ok(open.map(|(item, field)| (item, field.0)))
    }
}
