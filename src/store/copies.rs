//! What one library fetched from a public link, for the next that is sent the same link.
//!
//! A copy is found by the whole address, since a site's id for a source may leave out its secret.

use anyhow::Result;
use sqlx::PgConnection;
use url::Url;

use super::{Store, items};
use crate::{
    domain::{Document, ItemId, ShelfId},
    text::sites,
};

/// A recording that a site knows by an id only gets taken down. Anything else may be changed.
const PAGE_DAYS: i32 = 1;
const RECORDING_DAYS: i32 = 30;

pub struct PublicCopy {
    pub link: Url,
    pub title: String,
}

impl Store {
    pub async fn public_copy(&self, link: &Url) -> Result<Option<Document>> {
        let recording_days =
            if sites::identify(link).has_id() { RECORDING_DAYS } else { PAGE_DAYS };
        let mut transaction = self.pool.begin().await?;
        // The lock keeps the item's text from being replaced by a private one before it is read.
        let query = sqlx::query_as(
            "SELECT id, shelf_id, copy.title FROM public_copies AS copy JOIN items ON id = item_id
             WHERE link_hash = sha256(convert_to($1, 'UTF8')) AND deleted_at IS NULL
               AND fetched_at > now() - interval '1 day' * CASE WHEN duration IS NULL THEN $2 ELSE $3 END
             FOR SHARE",
        );
        let query = query.bind(link.as_str()).bind(PAGE_DAYS).bind(recording_days);
        let found: Option<(ItemId, ShelfId, String)> =
            query.fetch_optional(&mut *transaction).await?;
        let Some((id, shelf, title)) = found else { return Ok(None) };
        let (_, document) = items::stored_document(&mut transaction, &[shelf], id).await?;
        Ok(Some(Document { title, ..document }))
    }
}

/// Says whether the text that an item has just been given is a public copy.
pub(super) async fn mark(
    connection: &mut PgConnection,
    item: ItemId,
    copy: Option<&PublicCopy>,
) -> Result<()> {
    let query = sqlx::query("DELETE FROM public_copies WHERE item_id = $1");
    query.bind(item).execute(&mut *connection).await?;
    if let Some(PublicCopy { link, title }) = copy {
        let query = sqlx::query(
            "INSERT INTO public_copies VALUES (sha256(convert_to($1, 'UTF8')), $2, $3)
             ON CONFLICT (link_hash) DO UPDATE SET item_id = $2, title = $3, fetched_at = now()",
        );
        query.bind(link.as_str()).bind(item).bind(title).execute(connection).await?;
    }
    Ok(())
}
