//! Playlists that wait for a person's yes or no.

use anyhow::Result;
use sqlx::types::Json;

use super::Store;
use crate::domain::{Cause, Collection, CollectionId, View};

impl Store {
    pub async fn offer(&self, view: &View, collection: &Collection) -> Result<CollectionId> {
        let query = sqlx::query_scalar(
            "INSERT INTO collections (shelf_id, collection) VALUES ($1, $2) RETURNING id",
        );
        Ok(query.bind(view.shelf).bind(Json(collection)).fetch_one(&self.pool).await?)
    }

    pub async fn offered(&self, view: &View, id: CollectionId) -> Result<Collection> {
        let query = sqlx::query_scalar(
            "SELECT collection FROM collections WHERE shelf_id = $1 AND id = $2",
        );
        let found: Option<Json<Collection>> =
            query.bind(view.shelf).bind(id).fetch_optional(&self.pool).await?;
        Ok(found
            .ok_or_else(|| Cause::InvalidInput.with("this offer has expired; send the link again"))?
            .0)
    }
}
