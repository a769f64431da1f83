//! Saved items: reading, changing and deleting them.

use std::collections::{HashMap, hash_map::Entry};

use anyhow::Result;
use sqlx::{PgConnection, Row, types::Json};

use super::{Store, glossary};
use crate::domain::{Cause, Document, Failure, Item, ItemId, ShelfId, View};

macro_rules! select_items {
    ($rest:literal) => {
        concat!(
            "SELECT id, title, author, url, direct_media, language, duration, words, origin, details, failure,
                    notes, summary,
                    key_points, tags, category, summarised_by_model, tagged_by_person, saved_by, saved_at,
                    saver, shelf_id, EXISTS (
                        SELECT FROM shelves JOIN accounts USING (account) WHERE shelves.id = shelf_id AND is_group
                    ) AS is_shared
             FROM items WHERE shelf_id = ANY($1) AND deleted_at IS NULL ",
            $rest
        )
    };
}

impl Store {
    pub async fn item(&self, view: &View, id: ItemId) -> Result<Item> {
        Ok(self.items(view, &[id]).await?.pop().ok_or_else(|| missing(id))?)
    }

    /// Newest first.
    pub async fn items(&self, view: &View, ids: &[ItemId]) -> Result<Vec<Item>> {
        let mut connection = self.pool.acquire().await?;
        let query =
            sqlx::query_as(select_items!("AND id = ANY($2) ORDER BY saved_at DESC, id DESC"));
        let stored: Vec<Item> =
            query.bind(&view.readable).bind(ids).fetch_all(&mut *connection).await?;
        let (mut glossaries, mut items) = (HashMap::new(), Vec::new());
        for item in stored {
            let glossary = match glossaries.entry(item.shelf) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(glossary::of(&mut connection, item.shelf).await?),
            };
            let saved_on = view.settings.clock(item.saved_at).date();
            items.push(glossary.correct_item(Item { saved_on, ..item }));
        }
        Ok(items)
    }

    /// An item with its text.
    pub async fn document(&self, view: &View, id: ItemId) -> Result<Document> {
        let mut connection = self.pool.acquire().await?;
        let (shelf, original) = stored_document(&mut connection, &view.readable, id).await?;
        Ok(glossary::of(&mut connection, shelf).await?.correct_document(original))
    }

    /// The text as it was saved, without the glossary's corrections.
    pub async fn original(&self, view: &View, id: ItemId) -> Result<Document> {
        Ok(stored_document(&mut *self.pool.acquire().await?, &view.readable, id).await?.1)
    }

    /// The first characters of each item's text.
    pub async fn openings(&self, view: &View, ids: &[ItemId], length: i32) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT substr(text, 1, $3) FROM items WHERE shelf_id = ANY($1) AND id = ANY($2) AND deleted_at IS NULL",
        );
        Ok(query.bind(&view.readable).bind(ids).bind(length).fetch_all(&self.pool).await?)
    }

    /// Changes an item's title, notes or summary. Its passages are then due to be cut again.
    pub async fn edit(
        &self,
        view: &View,
        id: ItemId,
        change: impl FnOnce(&mut Item),
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        lock(&mut transaction, id).await?;
        let before = stored_item(&mut transaction, &view.writable, id).await?;
        let mut item = before.clone();
        change(&mut item);
        if item == before {
            return Ok(());
        }
        sqlx::query(
            "UPDATE items SET title = $2, notes = $3, summary = $4, key_points = $5, tags = $6, category = $7,
                              summarised_by_model = $8, tagged_by_person = $9, is_cut = false
             WHERE id = $1",
        )
        .bind(id)
        .bind(&item.title)
        .bind(Json(&item.notes))
        .bind(&item.summary.text)
        .bind(Json(&item.summary.key_points))
        .bind(&item.summary.tags)
        .bind(&item.summary.category)
        .bind(item.summarised_by_model)
        .bind(item.tagged_by_person)
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    /// Hides an item, and forgets its passages and what was said about it. Returns its title.
    pub async fn delete_item(&self, view: &View, id: ItemId) -> Result<String> {
        let mut transaction = self.pool.begin().await?;
        lock(&mut transaction, id).await?;
        let title = stored_item(&mut transaction, &view.writable, id).await?.title;
        sqlx::query(
            "WITH passages AS (DELETE FROM passages WHERE item_id = $1),
             exchanges AS (
                 DELETE FROM exchanges
                 WHERE mentions @> jsonb_build_array(jsonb_build_object('item', $1))
             )
             UPDATE items SET deleted_at = now(), is_cut = true, passage_count = 0, term_count = 0,
                              embedded_in = NULL, centre = NULL
             WHERE id = $1",
        )
        .bind(id)
        .execute(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(title)
    }

    /// Brings back `id`, or else the item that was deleted last, unless it has been saved again.
    /// A member can bring back only their own.
    pub async fn undelete(&self, view: &View, id: Option<ItemId>) -> Result<Option<ItemId>> {
        let query = sqlx::query_scalar(
            "UPDATE items SET deleted_at = NULL, is_cut = false WHERE id = (
                 SELECT id FROM items
                 WHERE shelf_id = ANY($1) AND coalesce(id = $2, deleted_at IS NOT NULL)
                   AND ($3 OR saver = ANY($4))
                   AND EXISTS (SELECT FROM item_keys WHERE item_id = items.id)
                 ORDER BY deleted_at DESC LIMIT 1)
             RETURNING id",
        );
        let query = query.bind(&view.writable).bind(id).bind(view.is_admin).bind(&view.accounts);
        Ok(query.fetch_optional(&self.pool).await?)
    }

    /// For each site, the link that was last saved from it with its text.
    pub async fn latest_links(&self, view: &View) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT DISTINCT ON (split_part(url, '/', 3)) url FROM items
             WHERE shelf_id = ANY($1) AND deleted_at IS NULL AND failure IS NULL AND url IS NOT NULL
             ORDER BY split_part(url, '/', 3), id DESC",
        );
        Ok(query.bind(&view.readable).fetch_all(&self.pool).await?)
    }

    /// In all libraries.
    pub async fn item_count(&self) -> Result<i64> {
        let query = sqlx::query_scalar("SELECT count(*) FROM items WHERE deleted_at IS NULL");
        Ok(query.fetch_one(&self.pool).await?)
    }
}

/// Until the transaction ends, others wait to change the item or what is derived from it.
pub(super) async fn lock(connection: &mut PgConnection, id: ItemId) -> Result<()> {
    let query = sqlx::query("SELECT FROM items WHERE id = $1 FOR NO KEY UPDATE");
    query.bind(id).execute(connection).await?;
    Ok(())
}

pub(super) async fn stored_item(
    connection: &mut PgConnection,
    shelves: &[ShelfId],
    id: ItemId,
) -> Result<Item> {
    let query = sqlx::query_as(select_items!("AND id = $2")).bind(shelves).bind(id);
    Ok(query.fetch_optional(connection).await?.ok_or_else(|| missing(id))?)
}

pub(super) async fn stored_document(
    connection: &mut PgConnection,
    shelves: &[ShelfId],
    id: ItemId,
) -> Result<(ShelfId, Document)> {
    let query = sqlx::query(
        "SELECT title, author, url, direct_media, language, duration, origin, text, segments, pages,
                markdown, details, shelf_id
         FROM items WHERE shelf_id = ANY($1) AND id = $2 AND deleted_at IS NULL",
    );
    let row = query.bind(shelves).bind(id).fetch_optional(connection).await?;
    let row = row.ok_or_else(|| missing(id))?;
    let document = Document {
        title: row.try_get("title")?,
        author: row.try_get("author")?,
        url: row.try_get("url")?,
        direct_media: row.try_get("direct_media")?,
        language: row.try_get("language")?,
        duration: row.try_get("duration")?,
        origin: row.try_get("origin")?,
        text: row.try_get("text")?,
        segments: row.try_get::<Json<_>, _>("segments")?.0,
        pages: row.try_get::<Json<_>, _>("pages")?.0,
        markdown: row.try_get("markdown")?,
        details: row.try_get::<Json<_>, _>("details")?.0,
        aliases: Vec::new(),
        public_link: None,
    };
    Ok((row.try_get("shelf_id")?, document))
}

fn missing(id: ItemId) -> Failure {
    Cause::NoSuchItem.with(id)
}
