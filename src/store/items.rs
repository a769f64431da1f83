//! Saved items, and the keys by which a source is recognised again.

use anyhow::Result;
use sqlx::{PgConnection, Row, types::Json};

use super::{Store, queue::Job};
use crate::domain::{Cause, Document, Failure, Item, ItemId, LibraryId, Passage, Summary, TurnId};

macro_rules! select_items {
    ($rest:literal) => {
        concat!(
            "SELECT id, title, author, url, direct_media, language, duration, words, origin, note, summary,
                    key_points, tags, category, summarised_by_model, saved_at
             FROM items ",
            $rest
        )
    };
}

pub struct NewItem {
    pub keys: Vec<String>,
    pub turn: Option<TurnId>,
    pub document: Document,
    pub words: i32,
    pub passages: Vec<Passage>,
    pub summary: Summary,
}

impl Store {
    /// Stores an item whole or not at all. Returns `None` if one of its keys was taken meanwhile.
    ///
    /// The job that `follow_up` gives is queued in the same transaction.
    pub async fn insert_item(
        &self,
        library: LibraryId,
        item: &NewItem,
        follow_up: impl Fn(ItemId) -> Option<Job>,
    ) -> Result<Option<ItemId>> {
        let NewItem { document, summary, passages, .. } = item;
        let mut transaction = self.pool.begin().await?;
        let id = sqlx::query_scalar(
            "INSERT INTO items (library_id, turn_id, title, author, url, direct_media, language, duration, origin,
                                text, segments, words, summary, key_points, tags, category, passage_count, term_count)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)
             RETURNING id",
        )
        .bind(library)
        .bind(item.turn)
        .bind(&document.title)
        .bind(&document.author)
        .bind(&document.url)
        .bind(document.direct_media)
        .bind(&document.language)
        .bind(document.duration)
        .bind(document.origin)
        .bind(&document.text)
        .bind(Json(&document.segments))
        .bind(item.words)
        .bind(&summary.text)
        .bind(Json(&summary.key_points))
        .bind(&summary.tags)
        .bind(&summary.category)
        .bind(passages.len() as i64)
        .bind(passages.iter().map(|passage| passage.terms.len() as i64).sum::<i64>())
        .fetch_one(&mut *transaction)
        .await?;
        if add_keys(&mut transaction, library, id, &item.keys).await? < item.keys.len() {
            return Ok(None);
        }
        super::passages::insert(&mut transaction, id, passages).await?;
        if let Some(job) = follow_up(id) {
            self.enqueue(&mut transaction, job).await?;
        }
        transaction.commit().await?;
        Ok(Some(id))
    }

    /// The item known by any of `keys`, and the turn that saved it. It learns the other keys.
    pub async fn recognise(
        &self,
        library: LibraryId,
        keys: &[String],
    ) -> Result<Option<(ItemId, Option<TurnId>)>> {
        let mut connection = self.pool.acquire().await?;
        let found: Option<(ItemId, Option<TurnId>)> = sqlx::query_as(
            "SELECT id, turn_id FROM item_keys JOIN items ON id = item_id
             WHERE item_keys.library_id = $1
               AND key_hash IN (SELECT sha256(convert_to(key, 'UTF8')) FROM unnest($2::text[]) AS key)
             LIMIT 1",
        )
        .bind(library)
        .bind(keys)
        .fetch_optional(&mut *connection)
        .await?;
        if let Some((id, _)) = found {
            add_keys(&mut connection, library, id, keys).await?;
        }
        Ok(found)
    }

    pub async fn item(&self, library: LibraryId, id: ItemId) -> Result<Item> {
        let query = sqlx::query_as(select_items!("WHERE library_id = $1 AND id = $2"));
        Ok(query
            .bind(library)
            .bind(id)
            .fetch_optional(&self.pool)
            .await?
            .ok_or_else(|| missing(id))?)
    }

    /// Newest first.
    pub async fn items(&self, library: LibraryId, limit: Option<u32>) -> Result<Vec<Item>> {
        let query =
            sqlx::query_as(select_items!("WHERE library_id = $1 ORDER BY id DESC LIMIT $2"));
        Ok(query.bind(library).bind(limit.map(i64::from)).fetch_all(&self.pool).await?)
    }

    /// An item with its text.
    pub async fn document(&self, library: LibraryId, id: ItemId) -> Result<Document> {
        let query = sqlx::query("SELECT * FROM items WHERE library_id = $1 AND id = $2");
        let row = query
            .bind(library)
            .bind(id)
            .fetch_optional(&self.pool)
            .await?
            .ok_or_else(|| missing(id))?;
        Ok(Document {
            title: row.try_get("title")?,
            author: row.try_get("author")?,
            url: row.try_get("url")?,
            direct_media: row.try_get("direct_media")?,
            language: row.try_get("language")?,
            duration: row.try_get("duration")?,
            origin: row.try_get("origin")?,
            text: row.try_get("text")?,
            segments: row.try_get::<Json<_>, _>("segments")?.0,
        })
    }

    /// Replaces the extract with the model's summary. A category that a person chose stays.
    pub async fn set_summary(
        &self,
        library: LibraryId,
        id: ItemId,
        summary: &Summary,
    ) -> Result<()> {
        sqlx::query(
            "UPDATE items SET summary = $3, key_points = $4, tags = $5, category = coalesce(category, $6),
                              summarised_by_model = true
             WHERE library_id = $1 AND id = $2",
        )
        .bind(library)
        .bind(id)
        .bind(&summary.text)
        .bind(Json(&summary.key_points))
        .bind(&summary.tags)
        .bind(&summary.category)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Adds a line to the item's note unless it is there, and sets its category if one is given.
    pub async fn annotate(
        &self,
        library: LibraryId,
        id: ItemId,
        note: Option<&str>,
        category: Option<&str>,
    ) -> Result<()> {
        sqlx::query(
            "UPDATE items SET category = coalesce($4, category),
                 note = CASE WHEN $3 IS NULL OR strpos(note, $3) > 0 THEN note ELSE concat_ws(E'\\n', note, $3) END
             WHERE library_id = $1 AND id = $2 AND coalesce($3, $4) IS NOT NULL",
        )
        .bind(library)
        .bind(id)
        .bind(note)
        .bind(category)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// The tags that the model has given, most used first.
    pub async fn tags(&self, library: LibraryId) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT tag FROM items, unnest(tags) AS tag WHERE library_id = $1 AND summarised_by_model
             GROUP BY tag ORDER BY count(*) DESC, tag",
        );
        Ok(query.bind(library).fetch_all(&self.pool).await?)
    }

    /// Returns the title that the item had.
    pub async fn delete_item(&self, library: LibraryId, id: ItemId) -> Result<String> {
        let query = sqlx::query_scalar(
            "DELETE FROM items WHERE library_id = $1 AND id = $2 RETURNING title",
        );
        Ok(query
            .bind(library)
            .bind(id)
            .fetch_optional(&self.pool)
            .await?
            .ok_or_else(|| missing(id))?)
    }
}

/// Returns how many of the keys were new.
async fn add_keys(
    connection: &mut PgConnection,
    library: LibraryId,
    id: ItemId,
    keys: &[String],
) -> Result<usize> {
    // In one order, so that two saves of one source wait for each other and cannot deadlock.
    let query = sqlx::query(
        "INSERT INTO item_keys (library_id, item_id, key_hash)
         SELECT $1, $2, sha256(convert_to(key, 'UTF8')) FROM unnest($3::text[]) AS key ORDER BY key
         ON CONFLICT DO NOTHING",
    );
    Ok(query.bind(library).bind(id).bind(keys).execute(connection).await?.rows_affected() as usize)
}

fn missing(id: ItemId) -> Failure {
    Cause::NoSuchItem.with(id)
}
