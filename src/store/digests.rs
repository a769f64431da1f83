//! The digests that are sent on a schedule.

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::types::Json;

use super::Store;
use crate::domain::{Inbound, Request, Schedule, Settings, View};

#[derive(sqlx::FromRow)]
struct Subscription {
    conversation: String,
    #[sqlx(json)]
    schedule: Schedule,
    #[sqlx(json)]
    inbound: Inbound,
    sent_at: DateTime<Utc>,
    #[sqlx(json)]
    settings: Settings,
}

impl Store {
    /// Sets the schedule of the conversation that `inbound` came from, or ends it.
    pub async fn schedule_digest(
        &self,
        view: &View,
        inbound: &Inbound,
        schedule: Option<Schedule>,
    ) -> Result<()> {
        let conversation = inbound.chat.conversation();
        let query = match schedule {
            None => sqlx::query("DELETE FROM digests WHERE conversation = $1").bind(conversation),
            Some(schedule) => sqlx::query(
                "INSERT INTO digests VALUES ($1, $2, $3, $4)
                 ON CONFLICT (conversation) DO UPDATE SET schedule = $3, inbound = $4",
            )
            .bind(conversation)
            .bind(view.shelf)
            .bind(Json(schedule))
            .bind(Json(Inbound {
                interaction: None,
                message_id: None,
                ..inbound.clone()
            })),
        };
        query.execute(&self.pool).await?;
        Ok(())
    }

    pub async fn digest_schedule(&self, conversation: &str) -> Result<Option<Schedule>> {
        let query = sqlx::query_scalar("SELECT schedule FROM digests WHERE conversation = $1");
        let found: Option<Json<_>> = query.bind(conversation).fetch_optional(&self.pool).await?;
        Ok(found.map(|schedule| schedule.0))
    }

    /// Queues each digest that is due. After a long stop, one covers all that was missed.
    pub async fn queue_digests(&self) -> Result<()> {
        let query = sqlx::query_as(
            "SELECT conversation, schedule, inbound, sent_at, settings FROM digests
             JOIN shelves ON shelves.id = shelf_id JOIN libraries ON libraries.id = library_id",
        );
        let now = Utc::now();
        for Subscription { conversation, schedule, inbound, sent_at, settings } in
            query.fetch_all(&self.pool).await?
        {
            let due = schedule.last_due(settings.clock(now));
            if due > settings.clock(sent_at) {
                // The event's name makes a crash between these two steps harmless.
                let (event, request) =
                    (format!("digest {conversation} {due}"), Request::Digest(sent_at));
                self.accept(&Inbound { event, request, is_addressed: false, ..inbound }).await?;
                let query = sqlx::query("UPDATE digests SET sent_at = $2 WHERE conversation = $1");
                query.bind(conversation).bind(now).execute(&self.pool).await?;
            }
        }
        Ok(())
    }
}
