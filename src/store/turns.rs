//! The inbox: messages that were accepted, and how far their replies have got.

use anyhow::Result;
use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};
use sqlx::types::Json;
use url::Url;

use super::{Store, queue::Job};
use crate::{
    domain::{Account, Action, Command, Inbound, Request, TurnId},
    text::sites,
};

#[derive(sqlx::FromRow)]
pub struct PendingTurn {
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
    pub async fn accept(&self, inbound: &Inbound) -> Result<bool> {
        let links: Vec<String> = match &inbound.request {
            Request::Message(message) => message.links.iter().map(link_hash).collect(),
            _ => Vec::new(),
        };
        let mut transaction = self.pool.begin().await?;
        let added: Option<(TurnId, i16)> = sqlx::query_as(
            "INSERT INTO turns (event, place, sender, message, links, inbound) VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT DO NOTHING RETURNING id, (
                 SELECT least(count(*), 30000)::smallint FROM turns WHERE sender = $3 AND inbound IS NOT NULL)",
        )
        .bind(&inbound.event)
        .bind(inbound.place())
        .bind(inbound.sender)
        .bind(message_key(inbound))
        .bind(links)
        .bind(Json(inbound))
        .fetch_optional(&mut *transaction)
        .await?;
        let Some((turn, backlog)) = added else { return Ok(false) };
        let save = Job::Save { turn, sender: inbound.sender.to_string(), backlog };
        let job = match &inbound.request {
            Request::Message(message) if message.brings_sources() => save,
            Request::Press(Action::Retry(_)) | Request::Command(Command::Retry, _) => save,
            Request::Press(Action::SaveAll(_)) => Job::Collect { turn },
            _ => Job::Talk { turn, speaker: inbound.speaker() },
        };
        self.enqueue(&mut transaction, job).await?;
        transaction.commit().await?;
        turn.span().in_scope(|| tracing::info!(platform = %inbound.chat.platform, "accepted"));
        Ok(true)
    }

    /// Those of an edited message's links that it did not have before. `None` if it was never taken.
    pub async fn added_links(&self, edited: &Inbound, links: &[Url]) -> Result<Option<Vec<Url>>> {
        let query = sqlx::query_scalar("SELECT links FROM turns WHERE message = $1");
        let earlier: Vec<Vec<String>> =
            query.bind(message_key(edited)).fetch_all(&self.pool).await?;
        let is_new = |link: &&Url| !earlier.concat().contains(&link_hash(link));
        Ok((!earlier.is_empty()).then(|| links.iter().filter(is_new).cloned().collect()))
    }

    /// The requests that have not been answered yet: from one group or person, or from all.
    pub async fn waiting(&self, place: Option<Account>) -> Result<i64> {
        let query = sqlx::query_scalar(
            "SELECT count(*) + (SELECT count(*) FROM entries JOIN batches ON id = batch_id WHERE $1 IS NULL AND is_started AND fate IS NULL)
             FROM turns WHERE inbound IS NOT NULL AND coalesce(place = $1, true)",
        );
        Ok(query.bind(place).fetch_one(&self.pool).await?)
    }

    /// Up to when all of a bot's events have been taken. A new bot starts now.
    pub async fn heard_until(&self, bot: Account) -> Result<DateTime<Utc>> {
        let query = sqlx::query_scalar(
            "INSERT INTO cursors VALUES ($1, now()) ON CONFLICT (bot) DO UPDATE SET bot = $1 RETURNING heard_until",
        );
        Ok(query.bind(bot).fetch_one(&self.pool).await?)
    }

    pub async fn mark_heard(&self, bot: Account, until: DateTime<Utc>) -> Result<()> {
        let query = sqlx::query(
            "UPDATE cursors SET heard_until = greatest(heard_until, $2) WHERE bot = $1",
        );
        query.bind(bot).bind(until).execute(&self.pool).await?;
        Ok(())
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

    /// Forgets what the message said.
    pub async fn finish_turn(&self, turn: TurnId) -> Result<()> {
        let query = sqlx::query("UPDATE turns SET inbound = NULL WHERE id = $1");
        query.bind(turn).execute(&self.pool).await?;
        Ok(())
    }
}

fn message_key(inbound: &Inbound) -> Option<String> {
    let id = inbound.message_id.filter(|_| matches!(inbound.request, Request::Message(_)))?;
    Some(format!("{}:{}:{id}", inbound.chat.platform, inbound.chat.id))
}

fn link_hash(link: &Url) -> String {
    hex::encode(&Sha256::digest(sites::identify(link).key)[..16])
}
