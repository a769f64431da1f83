//! One-time codes, for invitations and for linking two accounts.

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use sqlx::types::Json;

use super::Store;
use crate::domain::{CodeId, Side};

#[derive(sqlx::FromRow)]
pub struct Code {
    pub id: CodeId,
    /// `None` for an invitation.
    #[sqlx(json(nullable))]
    pub offerer: Option<Side>,
    #[sqlx(json(nullable))]
    pub taker: Option<Side>,
    pub is_confirmed_by_taker: bool,
}

impl Store {
    pub async fn add_code(
        &self,
        code: &str,
        offerer: Option<&Side>,
        life: TimeDelta,
    ) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO codes (hash, offerer, expires_at) VALUES (sha256(convert_to($1, 'UTF8')), $2, $3)",
        );
        query
            .bind(code)
            .bind(offerer.map(Json))
            .bind(Utc::now() + life)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn find_code(&self, code: &str) -> Result<Option<Code>> {
        let query = sqlx::query_as(
            "SELECT * FROM codes WHERE hash = sha256(convert_to($1, 'UTF8')) AND expires_at > now()",
        );
        Ok(query.bind(code).fetch_optional(&self.pool).await?)
    }

    pub async fn code(&self, id: CodeId) -> Result<Option<Code>> {
        let query = sqlx::query_as("SELECT * FROM codes WHERE id = $1 AND expires_at > now()");
        Ok(query.bind(id).fetch_optional(&self.pool).await?)
    }

    /// Returns whether `taker` was the first to enter it.
    pub async fn take_code(&self, id: CodeId, taker: &Side) -> Result<bool> {
        let query = sqlx::query(
            "UPDATE codes SET taker = $2 WHERE id = $1 AND (taker IS NULL OR taker -> 'account' = $2 -> 'account')",
        );
        Ok(query.bind(id).bind(Json(taker)).execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn confirm_code(&self, id: CodeId) -> Result<()> {
        let query = sqlx::query("UPDATE codes SET is_confirmed_by_taker = true WHERE id = $1");
        query.bind(id).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn drop_code(&self, id: CodeId) -> Result<()> {
        sqlx::query("DELETE FROM codes WHERE id = $1").bind(id).execute(&self.pool).await?;
        Ok(())
    }
}
