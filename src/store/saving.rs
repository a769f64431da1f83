//! Writing an item, and the keys by which its source is recognised again.

use anyhow::Result;
use sqlx::{PgConnection, types::Json};

use super::{PublicCopy, Store, copies, items, queue::Job};
use crate::domain::{Account, Document, Failure, Gap, ItemId, Summary, TurnId, View};

macro_rules! lacks_text {
    () => {
        r#"(failure IS NOT NULL OR details @> '{"partial": "unfinished"}')"#
    };
}

pub struct NewItem {
    pub keys: Vec<String>,
    pub turn: Option<TurnId>,
    pub saved_by: Option<String>,
    pub saver: Option<Account>,
    pub document: Document,
    pub failure: Option<Failure>,
    pub public: Option<PublicCopy>,
    pub words: i32,
    pub summary: Summary,
}

#[derive(Clone, Copy, sqlx::FromRow)]
pub struct Known {
    pub id: ItemId,
    /// The turn that saved it.
    pub turn_id: Option<TurnId>,
    /// Whether it failed, or its transcription is unfinished.
    pub lacks_text: bool,
}

impl Store {
    /// Stores an item whole or not at all, as a new one or in place of `into`. Returns `None` if
    /// it is new and one of its keys was taken meanwhile.
    ///
    /// The job that `follow_up` gives is queued in the same transaction.
    pub async fn write_item(
        &self,
        view: &View,
        into: Option<ItemId>,
        item: &NewItem,
        follow_up: impl Fn(ItemId) -> Option<Job>,
    ) -> Result<Option<ItemId>> {
        let NewItem { document, summary, .. } = item;
        let mut transaction = self.pool.begin().await?;
        // Erasing a library ends its turns, and waits for this lock to do so.
        let pending =
            sqlx::query_scalar("SELECT inbound IS NOT NULL FROM turns WHERE id = $1 FOR SHARE");
        if pending.bind(item.turn).fetch_optional(&mut *transaction).await? == Some(false) {
            anyhow::bail!(
                crate::domain::Cause::InvalidInput.with("the library was erased meanwhile")
            );
        }
        let id = match into {
            Some(id) => {
                items::lock(&mut transaction, id).await?;
                let stored = items::stored_item(&mut transaction, &view.writable, id).await?;
                // A try that failed, or is not finished, must not undo one that worked.
                let is_draft = document.details.partial == Some(Gap::Unfinished);
                if stored.failure.is_none()
                    && (item.failure.is_some() || (is_draft && !stored.is_unfinished()))
                {
                    return Ok(Some(id));
                }
                id
            }
            None => {
                let query = sqlx::query_scalar(
                    "INSERT INTO items (shelf_id, saved_by, saver, title) VALUES ($1, $2, $3, '') RETURNING id",
                );
                query
                    .bind(view.shelf)
                    .bind(&item.saved_by)
                    .bind(item.saver)
                    .fetch_one(&mut *transaction)
                    .await?
            }
        };
        sqlx::query(
            "UPDATE items SET turn_id = $2, title = $3, author = $4, url = $5, direct_media = $6, language = $7,
                 duration = $8, origin = $9, text = $10, markdown = $11, segments = $12, pages = $13, details = $14,
                 failure = $15, words = $16, summary = $17, key_points = $18, summarised_by_model = false,
                 tags = CASE WHEN tagged_by_person THEN tags ELSE $19 END, is_cut = false
             WHERE id = $1",
        )
        .bind(id)
        .bind(item.turn)
        .bind(&document.title)
        .bind(&document.author)
        .bind(&document.url)
        .bind(document.direct_media)
        .bind(&document.language)
        .bind(document.duration)
        .bind(document.origin)
        .bind(&document.text)
        .bind(&document.markdown)
        .bind(Json(&document.segments))
        .bind(Json(&document.pages))
        .bind(Json(&document.details))
        .bind(item.failure.as_ref().map(Json))
        .bind(item.words)
        .bind(&summary.text)
        .bind(Json(&summary.key_points))
        .bind(&summary.tags)
        .execute(&mut *transaction)
        .await?;
        if add_keys(&mut transaction, id, &item.keys).await? < item.keys.len() && into.is_none() {
            return Ok(None);
        }
        copies::mark(&mut transaction, id, item.public.as_ref()).await?;
        if let Some(job) = follow_up(id) {
            self.enqueue(&mut transaction, job).await?;
        }
        transaction.commit().await?;
        Ok(Some(id))
    }

    /// The item known by any of `keys`. One that has its text is preferred, and learns the others.
    ///
    /// Only shelves with the same readers count, since a repeat may bring a note.
    pub async fn recognise(&self, view: &View, keys: &[String]) -> Result<Option<Known>> {
        let mut connection = self.pool.acquire().await?;
        let found: Option<Known> = sqlx::query_as(
            concat!("SELECT id, turn_id, ", lacks_text!(), " AS lacks_text FROM item_keys JOIN items ON id = item_id
             WHERE item_keys.shelf_id = ANY($1) AND deleted_at IS NULL
               AND key_hash IN (SELECT sha256(convert_to(key, 'UTF8')) FROM unnest($2::text[]) AS key)
             ORDER BY lacks_text, id LIMIT 1"),
        )
        .bind(&view.writable)
        .bind(keys)
        .fetch_optional(&mut *connection)
        .await?;
        if let Some(known) = found.filter(|known| !known.lacks_text) {
            add_keys(&mut connection, known.id, keys).await?;
        }
        Ok(found)
    }

    /// The items that are [`Known::lacks_text`], oldest first.
    pub async fn failed_items(&self, view: &View) -> Result<Vec<ItemId>> {
        let query = sqlx::query_scalar(concat!(
            "SELECT id FROM items WHERE shelf_id = ANY($1) AND deleted_at IS NULL AND ",
            lacks_text!(),
            " ORDER BY id"
        ));
        Ok(query.bind(&view.writable).fetch_all(&self.pool).await?)
    }
}

/// Returns how many of the keys were free. A deleted item gives up its own.
async fn add_keys(connection: &mut PgConnection, id: ItemId, keys: &[String]) -> Result<usize> {
    // In one order, so that two saves of one source wait for each other and cannot deadlock.
    let query = sqlx::query(
        "INSERT INTO item_keys (shelf_id, item_id, key_hash)
         SELECT shelf_id, id, sha256(convert_to(key, 'UTF8')) FROM items, unnest($2::text[]) AS key
         WHERE id = $1 ORDER BY key
         ON CONFLICT (shelf_id, key_hash) DO UPDATE SET item_id = $1
         WHERE EXISTS (SELECT FROM items WHERE id = item_keys.item_id AND deleted_at IS NOT NULL)",
    );
    Ok(query.bind(id).bind(keys).execute(connection).await?.rows_affected() as usize)
}
