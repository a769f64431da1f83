//! What the keyword index is fed, and what stands in for it.

use anyhow::Result;

use super::{Scope, Store};
use crate::domain::{ItemId, ShelfId};

/// A passage that was added or, if it has no shelf, removed.
#[derive(sqlx::FromRow)]
pub struct IndexChange {
    pub id: i64,
    pub passage_id: i64,
    pub item_id: Option<ItemId>,
    pub shelf_id: Option<ShelfId>,
    pub text: Option<String>,
    pub terms: Option<Vec<String>>,
}

/// A passage, and those of the wanted terms that it has.
#[derive(sqlx::FromRow)]
pub struct Holder {
    pub id: i64,
    pub item_id: ItemId,
    pub held: Vec<String>,
}

impl Store {
    /// The oldest changes that the index does not have yet.
    pub async fn index_changes(&self, count: i64) -> Result<Vec<IndexChange>> {
        let query = sqlx::query_as(
            "SELECT change.id, passage_id, item_id, shelf_id, passages.text, terms
             FROM (SELECT * FROM index_changes ORDER BY id LIMIT $1) AS change
             LEFT JOIN passages ON passages.id = passage_id LEFT JOIN items ON items.id = item_id",
        );
        Ok(query.bind(count).fetch_all(&self.pool).await?)
    }

    /// Whether these shelves have passages that the index lacks.
    pub async fn is_ahead_of_index(&self, scope: &Scope) -> Result<bool> {
        let query = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM index_changes WHERE (
                 SELECT shelf_id FROM passages JOIN items ON items.id = item_id WHERE passages.id = passage_id
             ) = ANY($1))",
        );
        Ok(query.bind(&scope.shelves).fetch_one(&self.pool).await?)
    }

    /// How many passages the index should have, or `None` while changes wait.
    pub async fn indexed_passages(&self) -> Result<Option<i64>> {
        let query = sqlx::query_scalar(
            "SELECT count(*) FROM passages HAVING NOT EXISTS (TABLE index_changes)",
        );
        Ok(query.fetch_optional(&self.pool).await?)
    }

    pub async fn mark_indexed(&self, changes: &[i64]) -> Result<()> {
        let query = sqlx::query("DELETE FROM index_changes WHERE id = ANY($1)");
        query.bind(changes).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn mark_nothing_indexed(&self) -> Result<()> {
        sqlx::query(
            "INSERT INTO index_changes (passage_id)
             SELECT id FROM passages EXCEPT SELECT passage_id FROM index_changes",
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Reads the whole library. An index here would slow every save for the sake of an outage.
    pub async fn holders(&self, scope: &Scope, terms: &[String]) -> Result<Vec<Holder>> {
        let query = sqlx::query_as(
            "SELECT passages.id, item_id,
                    ARRAY(SELECT term FROM unnest($2::text[]) AS term WHERE term = ANY(terms)) AS held
             FROM passages JOIN items ON items.id = item_id WHERE shelf_id = ANY($1) AND terms && $2",
        );
        Ok(query.bind(&scope.shelves).bind(terms).fetch_all(&self.pool).await?)
    }

    /// Passages that may have a phrase: they have its letters, or all its terms. Newest first.
    pub async fn near_phrase(
        &self,
        scope: &Scope,
        phrase: &str,
        terms: &[String],
    ) -> Result<Vec<i64>> {
        let query = sqlx::query_scalar(
            "SELECT passages.id FROM passages JOIN items ON items.id = item_id,
                    LATERAL (SELECT strpos(lower(passages.text), lower($4)) > 0) AS written (is_exact)
             WHERE shelf_id = ANY($1) AND ($2::bigint[] IS NULL OR item_id = ANY($2)) AND item_id <> ALL($3)
               AND (is_exact OR (cardinality($5::text[]) > 0 AND terms @> $5))
             ORDER BY is_exact DESC, passages.id DESC LIMIT 300",
        );
        let query = query.bind(&scope.shelves).bind(&scope.items).bind(&scope.without);
        Ok(query.bind(phrase).bind(terms).fetch_all(&self.pool).await?)
    }
}
