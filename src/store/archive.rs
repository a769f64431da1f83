//! Items whole, for an export and back from one.

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::types::Json;

use super::{Store, glossary};
use crate::domain::{Archived, Cause, Document, Item, ItemId, Point, View};

impl Store {
    /// Each as it is shown, with its text, and as it is stored. Oldest first.
    pub async fn whole_items(
        &self,
        view: &View,
        ids: &[ItemId],
    ) -> Result<Vec<(Item, Document, Archived)>> {
        #[derive(sqlx::FromRow)]
        struct Row {
            id: ItemId,
            #[sqlx(flatten)]
            archived: Archived,
        }
        let mut items = self.items(view, ids).await?;
        let query = sqlx::query_as(
            "SELECT items.*, ARRAY(SELECT encode(key_hash, 'hex') FROM item_keys WHERE item_id = id ORDER BY 1) AS keys,
                    (SELECT NOT is_open FROM shelves WHERE shelves.id = shelf_id) AS is_private
             FROM items WHERE shelf_id = ANY($1) AND id = ANY($2) ORDER BY saved_at, id",
        );
        let rows: Vec<Row> = query.bind(&view.readable).bind(ids).fetch_all(&self.pool).await?;
        let (mut whole, mut glossaries) = (Vec::new(), std::collections::HashMap::new());
        for Row { id, archived } in rows {
            let Some(item) = items.pop_if(|item| item.id == id) else { continue };
            if let std::collections::hash_map::Entry::Vacant(new) = glossaries.entry(item.shelf) {
                new.insert(glossary::of(&mut *self.pool.acquire().await?, item.shelf).await?);
            }
            let Archived { text, markdown, segments, details, .. } = archived.clone();
            let document = glossaries[&item.shelf].correct_document(Document {
                text,
                markdown,
                segments,
                details,
                ..Document::default()
            });
            whole.push((item, document, archived));
        }
        Ok(whole)
    }

    /// Returns the item's id, and whether it was there before.
    pub async fn restore(&self, view: &View, item: &Archived) -> Result<(ItemId, bool)> {
        let mut transaction = self.pool.begin().await?;
        let known = sqlx::query_as(
            "SELECT id, failure IS NOT NULL AND items.shelf_id = ANY($3) FROM item_keys JOIN items ON id = item_id
             WHERE item_keys.shelf_id = ANY($1) AND deleted_at IS NULL
               AND key_hash IN (SELECT decode(key, 'hex') FROM unnest($2::text[]) AS key) ORDER BY 2 LIMIT 1",
);
        let mut item = item.clone();
        match known
            .bind(&view.readable)
            .bind(&item.keys)
            .bind(&view.writable)
            .fetch_optional(&mut *transaction)
            .await?
        {
            // The same link without its text gives way, and hands on its notes.
            Some((stub, true)) if item.failure.is_none() => {
                let query = sqlx::query_scalar("DELETE FROM items WHERE id = $1 RETURNING notes");
                let Json::<Vec<Point>>(mut notes) =
                    query.bind(stub).fetch_one(&mut *transaction).await?;
                notes.retain(|note| !item.notes.contains(note));
                item.notes.extend(notes);
            }
            Some((id, _)) => return Ok((id, true)),
            None => {}
        }
        let is_shared = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM shelves JOIN accounts USING (account) WHERE id = $1 AND is_group)",
        );
        if item.is_private && is_shared.bind(view.shelf).fetch_one(&mut *transaction).await? {
            anyhow::bail!(Cause::InvalidInput.with("it is from a private channel, and the whole group would see it here; import it into a personal library"));
        }
        // The export's fields have the names of their columns.
        let query = sqlx::query_scalar(
            "WITH item AS (
                 INSERT INTO items (shelf_id, saver, title, author, url, direct_media, language, duration, origin, text, markdown,
                     segments, pages, details, failure, words, notes, summary, key_points, tags, category,
                     summarised_by_model, tagged_by_person, saved_by, saved_at)
                 SELECT $1, $4, title, author, url, direct_media, language, duration, origin, text, markdown,
                     segments, pages, details, failure, words, notes, summary, key_points, tags, category,
                     summarised_by_model, tagged_by_person, saved_by, saved_at
                 FROM jsonb_populate_record(NULL::items, $2) RETURNING id
             ), keys AS (
                 INSERT INTO item_keys SELECT DISTINCT $1, decode(key, 'hex'), id FROM item, unnest($3::text[]) AS key
                 ON CONFLICT (shelf_id, key_hash) DO UPDATE SET item_id = excluded.item_id
             ) TABLE item",
        );
        let id = query
            .bind(view.shelf)
            .bind(Json(&item))
            .bind(&item.keys)
            .bind(item.saver)
            .fetch_one(&mut *transaction)
            .await?;
        transaction.commit().await?;
        Ok((id, false))
    }

    /// An item was saved when it was first saved anywhere.
    pub async fn backdate(&self, view: &View, id: ItemId, to: DateTime<Utc>) -> Result<()> {
        let query = sqlx::query(
            "UPDATE items SET saved_at = least(saved_at, $3) WHERE shelf_id = ANY($1) AND id = $2",
        );
        query.bind(&view.writable).bind(id).bind(to).execute(&self.pool).await?;
        Ok(())
    }

    /// Those of these keys that no item with its text has.
    pub async fn unknown_keys(&self, view: &View, keys: &[String]) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT DISTINCT key FROM unnest($2::text[]) AS key WHERE NOT EXISTS (
                 SELECT FROM item_keys JOIN items ON id = item_id WHERE item_keys.shelf_id = ANY($1)
                   AND key_hash = sha256(convert_to(key, 'UTF8')) AND deleted_at IS NULL AND failure IS NULL)",
        );
        Ok(query.bind(&view.writable).bind(keys).fetch_all(&self.pool).await?)
    }
}
