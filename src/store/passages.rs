//! Passages: what the search index is built from, and what its results are read back from.

use anyhow::Result;
use serde_json::json;
use sqlx::{PgConnection, types::Json};

use super::Store;
use crate::domain::{Hit, ItemId, LibraryId, Passage};

macro_rules! select_hits {
    ($rest:literal) => {
        concat!(
            "SELECT passages.id, item_id, title, url, direct_media, passages.text, sentences, terms
             FROM passages JOIN items ON items.id = item_id WHERE library_id = $1 ",
            $rest
        )
    };
}

#[derive(sqlx::FromRow)]
pub struct PassageTerms {
    pub id: i64,
    pub item_id: ItemId,
    pub library_id: LibraryId,
    pub terms: Vec<String>,
}

#[derive(Clone, Copy, sqlx::FromRow)]
pub struct LibrarySize {
    pub passages: i64,
    pub terms: i64,
}

pub(super) async fn insert(
    connection: &mut PgConnection,
    item: ItemId,
    passages: &[Passage],
) -> Result<()> {
    for batch in passages.chunks(2000) {
        let rows: Vec<_> = batch
            .iter()
            .map(|row| json!({"text": row.text, "sentences": row.sentences, "terms": row.terms}))
            .collect();
        sqlx::query(
            "INSERT INTO passages (item_id, text, sentences, terms)
             SELECT $1, * FROM jsonb_to_recordset($2) AS passage(text text, sentences jsonb, terms text[])",
        )
        .bind(item)
        .bind(Json(rows))
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}

impl Store {
    /// Those of the passages that still exist, so a lagging index cannot show a deleted one.
    pub async fn hits(&self, library: LibraryId, passages: &[i64]) -> Result<Vec<Hit>> {
        let query = sqlx::query_as(select_hits!("AND passages.id = ANY($2) ORDER BY passages.id"));
        Ok(query.bind(library).bind(passages).fetch_all(&self.pool).await?)
    }

    pub async fn opening_passages(
        &self,
        library: LibraryId,
        item: ItemId,
        count: usize,
    ) -> Result<Vec<Hit>> {
        let query = sqlx::query_as(select_hits!("AND item_id = $2 ORDER BY passages.id LIMIT $3"));
        Ok(query.bind(library).bind(item).bind(count as i64).fetch_all(&self.pool).await?)
    }

    pub async fn library_size(&self, library: LibraryId) -> Result<LibrarySize> {
        let query = sqlx::query_as(
            "SELECT coalesce(sum(passage_count), 0) AS passages, coalesce(sum(term_count), 0) AS terms
             FROM items WHERE library_id = $1",
        );
        Ok(query.bind(library).fetch_one(&self.pool).await?)
    }

    /// The passages of a batch of items that the index does not have yet.
    pub async fn unindexed_passages(&self) -> Result<Vec<PassageTerms>> {
        let query = sqlx::query_as(
            "SELECT passages.id, item_id, library_id, terms
             FROM (SELECT id, library_id FROM items WHERE NOT indexed ORDER BY id LIMIT 200) AS items
             JOIN passages ON item_id = items.id",
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    pub async fn mark_indexed(&self, items: &[ItemId]) -> Result<()> {
        sqlx::query("UPDATE items SET indexed = true WHERE id = ANY($1)")
            .bind(items)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn mark_nothing_indexed(&self) -> Result<()> {
        sqlx::query("UPDATE items SET indexed = false WHERE indexed").execute(&self.pool).await?;
        Ok(())
    }
}
