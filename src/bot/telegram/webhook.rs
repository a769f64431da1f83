//! Takes updates that Telegram posts, and confirms each only after it is committed.
//!
//! Telegram sends a chat's next update only once this one is confirmed. So one that the next may
//! belong to is stored as it is, for a moment.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use axum::{
    Router,
    body::Bytes,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Refusal, Telegram, update};
use crate::{bot::Reception, config::Secret, domain::Cause, net};

const PATH: &str = "telegram";
const WAIT_FOR_NEXT: Duration = Duration::from_millis(500);
/// An album has ten parts at most.
const MOST_HELD: usize = 10;
const BETWEEN_SWEEPS: Duration = Duration::from_secs(5);

impl Telegram {
    /// Sets the webhook, and then takes what a crash has left held.
    pub(super) async fn keep_webhook(&self, secret: &Secret, reception: &Reception) -> Result<()> {
        let url = net::endpoint(&self.config.web_address(), PATH);
        let hook =
            json!({"url": url, "secret_token": secret.expose(), "allowed_updates": update::KINDS});
        while let Err(error) =
            self.call::<Value>("setWebhook", hook.clone(), Duration::from_secs(30)).await
        {
            if error.downcast_ref().is_some_and(Refusal::is_final) {
                return Err(Cause::Settings.with(format!("{error} (KRAWL_PUBLIC_URL)")).into());
            } else if Cause::of(&error) == Cause::BadToken {
                return Err(error);
            }
            tracing::warn!("the webhook is not set yet: {error:#}");
            tokio::time::sleep(BETWEEN_SWEEPS).await;
        }
        loop {
            self.take_overdue(reception).await;
            tokio::time::sleep(BETWEEN_SWEEPS).await;
        }
    }

    pub(super) fn routes(self: Arc<Self>, reception: Arc<Reception>) -> Router {
        let Some(secret) = &self.config.telegram_webhook_secret else { return Router::new() };
        // Comparing hashes takes a time that says nothing about the secret.
        let expected = Sha256::digest(secret.expose());
        let take = async move |headers: HeaderMap, body: Bytes| {
            if headers.get("x-telegram-bot-api-secret-token").map(Sha256::digest) != Some(expected)
            {
                return StatusCode::UNAUTHORIZED;
            }
            let Ok(update) = serde_json::from_slice(&body) else { return StatusCode::BAD_REQUEST };
            match self.take_posted(update, &reception).await {
                Ok(()) => StatusCode::OK,
                Err(error) => {
                    tracing::warn!("cannot take a message; Telegram will send it again: {error:#}");
                    StatusCode::SERVICE_UNAVAILABLE
                }
            }
        };
        Router::new().route(&format!("/{PATH}"), post(take))
    }

    async fn take_posted(
        self: &Arc<Self>,
        update: Value,
        reception: &Arc<Reception>,
    ) -> Result<()> {
        let store = &reception.access.store;
        let Some((chat, id)) = update::chat(&update).zip(update["update_id"].as_i64()) else {
            return self.take(&[update], reception).await;
        };
        let mut held = store.held_updates(Some(chat), Duration::ZERO).await?;
        // A group's talk is not stored, unless it follows something that was for the bot.
        let is_for_bot = !held.is_empty() || update::is_addressed(&self.me, &update);
        if is_for_bot && held.len() < MOST_HELD && update::may_continue(&self.me, &update) {
            store.hold_update(chat, id, &update).await?;
            let (telegram, reception) = (Arc::clone(self), Arc::clone(reception));
            tokio::spawn(async move {
                tokio::time::sleep(WAIT_FOR_NEXT).await;
                telegram.take_overdue(&reception).await;
            });
            return Ok(());
        }
        held.push(update);
        self.take_held(&held, reception).await
    }

    pub(super) async fn take_overdue(&self, reception: &Reception) {
        let take = async {
            self.take_held(
                &reception.access.store.held_updates(None, WAIT_FOR_NEXT).await?,
                reception,
            )
            .await
        };
        if let Err(error) = take.await {
            tracing::debug!("some updates stay held: {error:#}");
        }
    }

    async fn take_held(&self, updates: &[Value], reception: &Reception) -> Result<()> {
        self.take(updates, reception).await?;
        let ids: Vec<i64> =
            updates.iter().filter_map(|update| update["update_id"].as_i64()).collect();
        reception.access.store.drop_held_updates(&ids).await
    }
}
