//! Entries that were handed in together, on the web or through the API, and how each has fared.

use anyhow::Result;
use sqlx::types::Json;

use super::{Store, queue::Job};
use crate::domain::{
    Account, BatchId, Cause, Entry, Estimate, Fate, Language, LibraryId, Step, View,
};

#[derive(sqlx::FromRow)]
pub struct Batch {
    pub id: BatchId,
    #[sqlx(rename = "library_id")]
    pub library: LibraryId,
    /// `None` for the operator.
    pub account: Option<Account>,
    #[sqlx(json)]
    pub language: Language,
    /// For an import, its file's name and what it will take.
    pub name: Option<String>,
    #[sqlx(json(nullable))]
    pub estimate: Option<Estimate>,
    pub is_started: bool,
}

#[derive(sqlx::FromRow)]
pub struct EntryState {
    pub label: String,
    #[sqlx(json(nullable))]
    pub step: Option<Step>,
    #[sqlx(json(nullable))]
    pub fate: Option<Fate>,
}

impl Store {
    /// Nothing is done with it until it is started.
    pub async fn add_batch(
        &self,
        batch: &Batch,
        view: &View,
        entries: impl Iterator<Item = Entry>,
    ) -> Result<BatchId> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query_scalar(
            "INSERT INTO batches (shelf_id, account, language, name, estimate) VALUES ($1, $2, $3, $4, $5) RETURNING id",
        );
        let query =
            query.bind(view.shelf).bind(batch.account).bind(Json(batch.language)).bind(&batch.name);
        let id: BatchId = query.bind(batch.estimate.map(Json)).fetch_one(&mut *transaction).await?;
        for (entry, place) in entries.zip(0..) {
            // As text, since `jsonb` would refuse the whole file for one odd character.
            let query = sqlx::query(
                "INSERT INTO entries (batch_id, place, label, entry) VALUES ($1, $2, $3, $4)",
            );
            query
                .bind(id)
                .bind(place)
                .bind(crate::text::one_line(&entry.label(), 2000))
                .bind(serde_json::to_string(&entry)?)
                .execute(&mut *transaction)
                .await?;
        }
        transaction.commit().await?;
        Ok(id)
    }

    pub async fn start_batch(&self, batch: &Batch) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query_scalar(
            "WITH started AS (UPDATE batches SET is_started = true WHERE id = $1 AND NOT is_started RETURNING id)
             SELECT place FROM entries JOIN started ON id = batch_id ORDER BY place",
        );
        for place in query.bind(batch.id).fetch_all(&mut *transaction).await? {
            self.enqueue(
                &mut transaction,
                Job::Take { batch: batch.id, place, is_import: batch.name.is_some() },
            )
            .await?;
        }
        Ok(transaction.commit().await?)
    }

    /// What it has saved stays.
    pub async fn drop_batch(&self, id: BatchId) -> Result<()> {
        sqlx::query("DELETE FROM batches WHERE id = $1").bind(id).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn batch(&self, id: BatchId) -> Result<Batch> {
        let query = sqlx::query_as(
            "SELECT batches.*, library_id FROM batches JOIN shelves ON shelves.id = shelf_id WHERE batches.id = $1",
        );
        Ok(query.bind(id).fetch_optional(&self.pool).await?.ok_or(Cause::NotFound.with(""))?)
    }

    /// One person's imports, newest first.
    pub async fn imports(
        &self,
        view: &View,
        account: Option<Account>,
    ) -> Result<Vec<(BatchId, String)>> {
        let query = sqlx::query_as(
            "SELECT id, name FROM batches WHERE shelf_id = ANY($1) AND account IS NOT DISTINCT FROM $2 AND name IS NOT NULL ORDER BY id DESC LIMIT 10",
        );
        Ok(query.bind(&view.readable).bind(account).fetch_all(&self.pool).await?)
    }

    pub async fn entry_states(&self, batch: BatchId) -> Result<Vec<EntryState>> {
        let query = sqlx::query_as(
            "SELECT label, step, fate FROM entries WHERE batch_id = $1 ORDER BY place",
        );
        Ok(query.bind(batch).fetch_all(&self.pool).await?)
    }

    /// `None` once it has been dealt with.
    pub async fn waiting_entry(&self, batch: BatchId, place: i32) -> Result<Option<Entry>> {
        let query = sqlx::query_scalar(
            "SELECT entry FROM entries WHERE batch_id = $1 AND place = $2 AND entry IS NOT NULL",
        );
        let text: Option<String> = query.bind(batch).bind(place).fetch_optional(&self.pool).await?;
        Ok(text.as_deref().map(serde_json::from_str).transpose()?)
    }

    pub async fn note_step(&self, batch: BatchId, place: i32, step: &Step) -> Result<()> {
        let query = sqlx::query("UPDATE entries SET step = $3 WHERE batch_id = $1 AND place = $2");
        query.bind(batch).bind(place).bind(Json(step)).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn settle_entry(&self, batch: BatchId, place: i32, fate: &Fate) -> Result<()> {
        let query = sqlx::query(
            "UPDATE entries SET fate = $3, entry = NULL, step = NULL WHERE batch_id = $1 AND place = $2",
        );
        query.bind(batch).bind(place).bind(Json(fate)).execute(&self.pool).await?;
        Ok(())
    }
}
