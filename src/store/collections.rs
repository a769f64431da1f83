//! Playlists that wait for a person's yes or no.

use anyhow::Result;
use sqlx::types::Json;

use super::Store;
use crate::domain::{Cause, Collection, CollectionId, LibraryId};

impl Store {
    pub async fn offer(&self, library: LibraryId, collection: &Collection) -> Result<CollectionId> {
        let query = sqlx::query_scalar(
            "WITH expired AS (DELETE FROM collections WHERE offered_at < now() - interval '30 days')
             INSERT INTO collections (library_id, collection) VALUES ($1, $2) RETURNING id",
        );
        Ok(query.bind(library).bind(Json(collection)).fetch_one(&self.pool).await?)
    }

    pub async fn offered(&self, library: LibraryId, id: CollectionId) -> Result<Collection> {
        let query = sqlx::query_scalar(
            "SELECT collection FROM collections WHERE library_id = $1 AND id = $2",
        );
        let found: Option<Json<Collection>> =
            query.bind(library).bind(id).fetch_optional(&self.pool).await?;
        Ok(found
            .ok_or_else(|| Cause::InvalidInput.with("this offer has expired; send the link again"))?
            .0)
    }
}
