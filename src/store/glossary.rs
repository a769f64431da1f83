//! A library's corrections of misheard names. One made in a private channel holds only there.

use anyhow::Result;
use sqlx::PgConnection;

use super::Store;
use crate::{
    domain::{ItemId, ShelfId, View},
    text::glossary::Glossary,
};

/// The corrections that apply to a shelf's items.
pub(super) async fn of(connection: &mut PgConnection, shelf: ShelfId) -> Result<Glossary> {
    let query = sqlx::query_as(
        "SELECT DISTINCT ON (heard) heard, meant FROM glossary
         JOIN shelves AS made_on ON made_on.id = shelf_id JOIN shelves AS this USING (library_id)
         WHERE this.id = $1 AND (made_on.is_open OR made_on.id = $1) ORDER BY heard, made_on.is_open",
    );
    Glossary::new(query.bind(shelf).fetch_all(connection).await?)
}

impl Store {
    pub async fn glossary(&self, view: &View) -> Result<Glossary> {
        of(&mut *self.pool.acquire().await?, view.shelf).await
    }

    /// Sets what is meant by `heard`, or forgets it. The library's transcripts that have the words
    /// are then due to be cut again. Returns those that were saved here.
    pub async fn set_correction(
        &self,
        view: &View,
        heard: &str,
        meant: Option<&str>,
    ) -> Result<Vec<ItemId>> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("DELETE FROM glossary WHERE shelf_id = ANY($1) AND lower(heard) = lower($2)")
            .bind(&view.writable)
            .bind(heard)
            .execute(&mut *transaction)
            .await?;
        let query = sqlx::query_scalar(
            "WITH added AS (INSERT INTO glossary SELECT $1, $2, $3::text WHERE $3 IS NOT NULL),
             affected AS (
                 UPDATE items SET is_cut = false FROM shelves
                 WHERE shelves.id = shelf_id AND library_id = $4 AND deleted_at IS NULL
                   AND segments <> '[]' AND strpos(lower(text || summary), lower($2)) > 0
                 RETURNING items.id, shelf_id)
             SELECT id FROM affected WHERE shelf_id = ANY($5)",
        );
        let query = query.bind(view.shelf).bind(heard).bind(meant).bind(view.library);
        let items = query.bind(&view.writable).fetch_all(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(items)
    }
}
