//! Passages: cut from items, and read back for a search.

use std::collections::HashMap;

use anyhow::Result;
use sqlx::{PgConnection, types::Json};

use super::{Store, glossary, items, vectors::Probe};
use crate::{
    domain::{Hit, ItemId, Passage, ShelfId, View},
    text::passages,
};

#[derive(sqlx::FromRow)]
pub struct Candidate {
    /// With the question, if both have vectors in one space.
    pub cosine: Option<f64>,
    #[sqlx(flatten)]
    pub hit: Hit,
}

/// Where to look.
#[derive(Clone)]
pub struct Scope {
    pub shelves: Vec<ShelfId>,
    /// `None` for all of them.
    pub items: Option<Vec<ItemId>>,
    pub without: Vec<ItemId>,
}

impl Scope {
    pub fn has(&self, item: ItemId) -> bool {
        self.items.as_ref().is_none_or(|items| items.contains(&item))
            && !self.without.contains(&item)
    }
}

#[derive(Clone, Copy, sqlx::FromRow)]
pub struct LibrarySize {
    pub passages: i64,
    pub terms: i64,
    /// The passages of the items that are searched.
    pub in_scope: i64,
}

#[derive(sqlx::FromRow)]
struct Stored {
    id: i64,
    #[sqlx(flatten)]
    passage: Passage,
}

impl Store {
    /// The items whose passages are missing or out of date.
    pub async fn uncut_items(&self) -> Result<Vec<ItemId>> {
        let query = sqlx::query_scalar("SELECT id FROM items WHERE NOT is_cut ORDER BY id DESC");
        Ok(query.fetch_all(&self.pool).await?)
    }

    pub async fn mark_all_uncut(&self) -> Result<()> {
        sqlx::query("UPDATE items SET is_cut = false WHERE deleted_at IS NULL")
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Makes an item's passages what they should be, if they are due. The unchanged keep their
    /// rows, and so their vectors.
    pub async fn cut(&self, id: ItemId) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let due = sqlx::query_scalar(
            "SELECT shelf_id FROM items WHERE id = $1 AND NOT is_cut FOR NO KEY UPDATE",
        );
        let Some(shelf) = due.bind(id).fetch_optional(&mut *transaction).await? else {
            return Ok(());
        };
        let glossary = glossary::of(&mut transaction, shelf).await?;
        let item = glossary.correct_item(items::stored_item(&mut transaction, &[shelf], id).await?);
        let (_, original) = items::stored_document(&mut transaction, &[shelf], id).await?;
        let cut = move || passages::cut(&item, &glossary.correct_document(original));
        let wanted = tokio::task::spawn_blocking(cut).await?;
        sqlx::query(
            "UPDATE items SET is_cut = true, embedded_in = NULL, passage_count = $2, term_count = $3
             WHERE id = $1",
        )
        .bind(id)
        .bind(wanted.len() as i64)
        .bind(wanted.iter().map(|passage| passage.terms.len() as i64).sum::<i64>())
        .execute(&mut *transaction)
        .await?;
        replace(&mut transaction, id, wanted).await?;
        Ok(transaction.commit().await?)
    }

    /// Those of the passages that still exist, so a lagging index cannot show a deleted one.
    pub async fn candidates(
        &self,
        scope: &Scope,
        ids: &[i64],
        probe: Option<&Probe>,
    ) -> Result<Vec<Candidate>> {
        let query = sqlx::query_as(
            "SELECT passages.item_id, title, url, direct_media, part, position, passages.text,
                    sentences, terms, -(vector <#> $4::real[]::halfvec) AS cosine
             FROM passages JOIN items ON items.id = passages.item_id
             LEFT JOIN vectors ON passage_id = passages.id AND space_id = $3
             WHERE items.shelf_id = ANY($1) AND passages.id = ANY($2) ORDER BY passages.id",
        );
        let (space, vector) = probe.map(|probe| (probe.space.id, &probe.vector)).unzip();
        Ok(query
            .bind(&scope.shelves)
            .bind(ids)
            .bind(space)
            .bind(vector)
            .fetch_all(&self.pool)
            .await?)
    }

    /// Passages of an item's text in order, from a position and not ending before a second.
    pub async fn stretch(
        &self,
        view: &View,
        item: ItemId,
        position: i32,
        second: Option<f64>,
        count: usize,
    ) -> Result<Vec<Hit>> {
        let query = sqlx::query_as(
            "SELECT item_id, title, url, direct_media, part, position, passages.text, sentences, terms
             FROM passages JOIN items ON items.id = item_id
             WHERE shelf_id = ANY($1) AND item_id = $2 AND part = 'text' AND position >= greatest($3, (
                 SELECT max(position) FROM passages
                 WHERE $4::float8 IS NOT NULL AND item_id = $2 AND part = 'text'
                   AND (sentences -> 0 ->> 'start')::float8 <= $4))
             ORDER BY position LIMIT $5",
        );
        let query =
            query.bind(&view.readable).bind(item).bind(position).bind(second).bind(count as i64);
        Ok(query.fetch_all(&self.pool).await?)
    }

    pub async fn library_size(&self, scope: &Scope) -> Result<LibrarySize> {
        let query = sqlx::query_as(
            "SELECT coalesce(sum(passage_count), 0) AS passages, coalesce(sum(term_count), 0) AS terms,
                    coalesce(sum(passage_count) FILTER (WHERE $2::bigint[] IS NULL OR id = ANY($2)), 0) AS in_scope
             FROM items WHERE shelf_id = ANY($1)",
        );
        Ok(query.bind(&scope.shelves).bind(&scope.items).fetch_one(&self.pool).await?)
    }
}

async fn replace(
    connection: &mut PgConnection,
    item: ItemId,
    mut wanted: Vec<Passage>,
) -> Result<()> {
    let query = sqlx::query_as("SELECT * FROM passages WHERE item_id = $1").bind(item);
    let stored: Vec<Stored> = query.fetch_all(&mut *connection).await?;
    let place = |passage: &Passage| (passage.part, passage.position);
    let mut unwanted: HashMap<_, _> = stored.iter().map(|row| (place(&row.passage), row)).collect();
    wanted.retain(|passage| {
        let is_there = unwanted.get(&place(passage)).is_some_and(|row| row.passage == *passage);
        !is_there || unwanted.remove(&place(passage)).is_none()
    });
    if !unwanted.is_empty() {
        let ids: Vec<i64> = unwanted.values().map(|row| row.id).collect();
        let query = sqlx::query("DELETE FROM passages WHERE id = ANY($1)");
        query.bind(ids).execute(&mut *connection).await?;
    }
    for batch in wanted.chunks(2000) {
        sqlx::query(
            "INSERT INTO passages (item_id, part, position, text, sentences, terms)
             SELECT $1, part, position, text, sentences, terms FROM jsonb_populate_recordset(NULL::passages, $2)",
        )
        .bind(item)
        .bind(Json(batch))
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}
