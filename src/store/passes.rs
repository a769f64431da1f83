//! What lets a browser or a program in. Only hashes are stored.

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};

use super::Store;
use crate::domain::{Account, LibraryId, PassId, ShelfId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "pass_kind", rename_all = "snake_case")]
pub enum PassKind {
    /// Works once, and gives a session.
    SignIn,
    Session,
    Token,
}

#[derive(Clone, Debug, Default, sqlx::FromRow)]
pub struct Pass {
    pub id: PassId,
    /// `None` for the operator.
    pub account: Option<Account>,
    /// A shelf of a token's one library, or of the one where a session starts.
    #[sqlx(rename = "shelf_id")]
    pub shelf: ShelfId,
    pub name: String,
    pub is_read_only: bool,
    pub created_at: DateTime<Utc>,
}

impl PassKind {
    pub fn life(self) -> Option<TimeDelta> {
        match self {
            Self::SignIn => Some(TimeDelta::minutes(10)),
            Self::Session => Some(TimeDelta::days(30)),
            Self::Token => None,
        }
    }
}

impl Store {
    /// Returns its id and its secret.
    pub async fn issue(&self, kind: PassKind, pass: &Pass) -> Result<(PassId, String)> {
        let secret = format!("krawl_{}", uuid::Uuid::new_v4().simple());
        let query = sqlx::query_scalar(
            "INSERT INTO passes (hash, kind, account, shelf_id, name, is_read_only, expires_at)
             VALUES (sha256($1), $2, $3, $4, $5, $6, $7) RETURNING id",
        );
        let query = query
            .bind(secret.as_bytes())
            .bind(kind)
            .bind(pass.account)
            .bind(pass.shelf)
            .bind(&pass.name);
        let id = query
            .bind(pass.is_read_only)
            .bind(kind.life().map(|life| Utc::now() + life))
            .fetch_one(&self.pool)
            .await?;
        Ok((id, secret))
    }

    pub async fn pass(&self, kind: PassKind, secret: &str) -> Result<Option<Pass>> {
        let query = sqlx::query_as(
            "SELECT * FROM passes WHERE hash = sha256($1) AND kind = $2 AND coalesce(expires_at > now(), true)",
        );
        Ok(query.bind(secret.as_bytes()).bind(kind).fetch_optional(&self.pool).await?)
    }

    /// Returns whether it was still there.
    pub async fn withdraw(&self, id: PassId) -> Result<bool> {
        Ok(sqlx::query("DELETE FROM passes WHERE id = $1")
            .bind(id)
            .execute(&self.pool)
            .await?
            .rows_affected()
            > 0)
    }

    pub async fn tokens(&self, library: LibraryId) -> Result<Vec<Pass>> {
        let query = sqlx::query_as(
            "SELECT * FROM passes WHERE kind = 'token' AND shelf_id IN (SELECT id FROM shelves WHERE library_id = $1) ORDER BY id",
        );
        Ok(query.bind(library).fetch_all(&self.pool).await?)
    }
}
