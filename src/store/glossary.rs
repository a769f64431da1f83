//! A library's corrections of misheard names.

use anyhow::Result;
use sqlx::PgConnection;

use super::Store;
use crate::{
    domain::{ItemId, LibraryId},
    text::glossary::Glossary,
};

pub(super) async fn of(connection: &mut PgConnection, library: LibraryId) -> Result<Glossary> {
    let query =
        sqlx::query_as("SELECT heard, meant FROM glossary WHERE library_id = $1 ORDER BY heard");
    Glossary::new(query.bind(library).fetch_all(connection).await?)
}

impl Store {
    pub async fn glossary(&self, library: LibraryId) -> Result<Glossary> {
        of(&mut *self.pool.acquire().await?, library).await
    }

    /// Sets what is meant by `heard`, or forgets it. Returns the transcripts that have the words,
    /// whose passages are then due to be cut again.
    pub async fn set_correction(
        &self,
        library: LibraryId,
        heard: &str,
        meant: Option<&str>,
    ) -> Result<Vec<ItemId>> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("DELETE FROM glossary WHERE library_id = $1 AND lower(heard) = lower($2)")
            .bind(library)
            .bind(heard)
            .execute(&mut *transaction)
            .await?;
        let query = sqlx::query_scalar(
            "WITH added AS (INSERT INTO glossary SELECT $1, $2, $3::text WHERE $3 IS NOT NULL)
               UPDATE items SET is_cut = false
               WHERE library_id = $1 AND deleted_at IS NULL AND segments <> '[]'
                 AND strpos(lower(text || summary), lower($2)) > 0
               RETURNING id",
        );
        let items =
            query.bind(library).bind(heard).bind(meant).fetch_all(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(items)
    }
}
