//! The inbox: messages that were accepted, and how far their replies have got.

use anyhow::Result;
use sqlx::types::Json;

use super::{Store, queue::Job};
use crate::domain::{Action, Inbound, LibraryId, Request, TurnId};

#[derive(sqlx::FromRow)]
pub struct PendingTurn {
    #[sqlx(rename = "library_id")]
    pub library: LibraryId,
    #[sqlx(json)]
    pub inbound: Inbound,
    #[sqlx(flatten)]
    pub delivered: Delivered,
}

#[derive(Clone, Copy, sqlx::FromRow)]
pub struct Delivered {
    pub replies_sent: i32,
    pub progress_message: Option<i64>,
}

impl Store {
    /// Commits a message together with the job that answers it. Returns whether it was new.
    pub async fn accept(&self, library: LibraryId, inbound: &Inbound) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let turn: Option<TurnId> = sqlx::query_scalar(
            "INSERT INTO turns (event, library_id, inbound) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING id",
        )
        .bind(&inbound.event)
        .bind(library)
        .bind(Json(inbound))
        .fetch_optional(&mut *transaction)
        .await?;
        let Some(turn) = turn else { return Ok(false) };
        let job = match &inbound.request {
            Request::Message(message) if message.brings_sources() => Job::Save { turn },
            Request::Press(Action::Retry(_)) => Job::Save { turn },
            Request::Command { name, .. } if name == "retry" => Job::Save { turn },
            Request::Press(Action::SaveAll(_)) => Job::Collect { turn },
            _ => Job::Talk { turn, conversation: inbound.chat.conversation() },
        };
        self.enqueue(&mut transaction, job).await?;
        transaction.commit().await?;
        Ok(true)
    }

    pub async fn pending_turn(&self, turn: TurnId) -> Result<Option<PendingTurn>> {
        let query = sqlx::query_as("SELECT * FROM turns WHERE id = $1 AND inbound IS NOT NULL");
        Ok(query.bind(turn).fetch_optional(&self.pool).await?)
    }

    pub async fn record_delivery(&self, turn: TurnId, delivered: Delivered) -> Result<()> {
        let query =
            sqlx::query("UPDATE turns SET replies_sent = $2, progress_message = $3 WHERE id = $1");
        query
            .bind(turn)
            .bind(delivered.replies_sent)
            .bind(delivered.progress_message)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Forgets what the message said. Platforms redeliver for a day, so older rows can go.
    pub async fn finish_turn(&self, turn: TurnId) -> Result<()> {
        let query = sqlx::query(
            "WITH expired AS (
                 DELETE FROM turns WHERE inbound IS NULL AND received_at < now() - interval '2 days' AND id <> $1
             )
             UPDATE turns SET inbound = NULL WHERE id = $1",
        );
        query.bind(turn).execute(&self.pool).await?;
        Ok(())
    }
}
