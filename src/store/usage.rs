//! The tokens and the audio that each library has spent.

use anyhow::Result;
use chrono::NaiveDate;

use super::Store;
use crate::domain::{LibraryId, Settings, ShelfId, Usage};

#[derive(sqlx::FromRow)]
pub struct Spender {
    #[sqlx(rename = "id")]
    pub library: LibraryId,
    pub names: Vec<String>,
    #[sqlx(flatten)]
    pub usage: Usage,
}

impl Store {
    pub async fn library_of(&self, shelf: ShelfId) -> Result<(LibraryId, Settings)> {
        let query = sqlx::query_as(
            "SELECT library_id, settings FROM shelves JOIN libraries ON libraries.id = library_id WHERE shelves.id = $1",
        );
        let (library, sqlx::types::Json(settings)) =
            query.bind(shelf).fetch_one(&self.pool).await?;
        Ok((library, settings))
    }

    pub async fn spend(&self, shelf: ShelfId, day: NaiveDate, usage: Usage) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO usage VALUES ($1, $2, $3, $4) ON CONFLICT (shelf_id, day)
             DO UPDATE SET tokens = usage.tokens + $3, audio_seconds = usage.audio_seconds + $4",
        );
        let query = query.bind(shelf).bind(day).bind(usage.tokens).bind(usage.audio_seconds);
        query.execute(&self.pool).await?;
        Ok(())
    }

    pub async fn usage(&self, library: LibraryId, since: NaiveDate) -> Result<Usage> {
        Ok(self
            .spenders(Some(library), since)
            .await?
            .pop()
            .map(|one| one.usage)
            .unwrap_or_default())
    }

    /// What one library or each has spent from a day on, the most first.
    pub async fn spenders(
        &self,
        only: Option<LibraryId>,
        since: NaiveDate,
    ) -> Result<Vec<Spender>> {
        let query = sqlx::query_as(
            "SELECT library_id AS id, sum(tokens)::bigint AS tokens, sum(audio_seconds)::bigint AS audio_seconds,
                    ARRAY(SELECT name FROM accounts WHERE library_id = shelves.library_id AND name <> '') AS names
             FROM usage JOIN shelves ON shelves.id = shelf_id WHERE coalesce(library_id = $1, true) AND day >= $2
             GROUP BY library_id ORDER BY tokens DESC, audio_seconds DESC",
        );
        Ok(query.bind(only).bind(since).fetch_all(&self.pool).await?)
    }
}
