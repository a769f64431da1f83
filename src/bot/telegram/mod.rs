//! Telegram: long polling or a webhook in, teloxide out.

mod files;
mod gathering;
mod markup;
mod members;
mod message;
mod polling;
mod sending;
mod update;
mod webhook;

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

use anyhow::{Result, bail};
use async_trait::async_trait;
use regex::Regex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use teloxide::{prelude::*, types::BotCommand};
use tokio::time::Instant;

use super::{Channel, Inquiry, Rank, Reception, Survey, Target};
use crate::{
    config::{Config, Secret},
    domain::{Attachment, Cause, Command, Inbound, Language, Platform, Reply},
    net,
    text::pattern,
};

pub struct Telegram {
    config: Arc<Config>,
    bot: Bot,
    pub me: Me,
    /// For each chat that has been told to slow down, until when.
    quiet_until: Mutex<HashMap<i64, Instant>>,
}

#[derive(Default, Deserialize)]
pub struct Me {
    id: i64,
    pub username: String,
    #[serde(default)]
    pub can_read_all_group_messages: bool,
    #[serde(skip)]
    mention: OnceLock<Regex>,
}

impl Me {
    /// Compiled once, since all of a group's talk is searched for it.
    fn mention(&self) -> &Regex {
        self.mention.get_or_init(|| {
            let name = regex::escape(&self.username);
            pattern(&format!(r"(?i)(^|[^a-z0-9_/])@{name}(?-u:\b)[,，:：]?"))
        })
    }
}

/// Telegram refused a call, and may have said how long to wait.
#[derive(Debug, thiserror::Error)]
#[error("Telegram answered: {description}")]
struct Refusal {
    description: String,
    retry_after: Option<Duration>,
}

impl Refusal {
    fn is_final(&self) -> bool {
        is_final(&self.description)
    }
}

/// Whether the same call would be refused again.
fn is_final(description: &str) -> bool {
    description.starts_with("Bad Request") || description.starts_with("Forbidden")
}

#[async_trait]
impl Channel for Telegram {
    fn platform(&self) -> Platform {
        Platform::Telegram
    }

    async fn listen(self: Arc<Self>, reception: &Reception) -> Result<()> {
        let take = async {
            match &self.config.telegram_webhook_secret {
                Some(secret) => self.keep_webhook(secret, reception).await,
                None => self.poll(reception).await,
            }
        };
        tokio::join!(take, self.list_commands()).0
    }

    fn webhook(self: Arc<Self>, reception: Arc<Reception>) -> axum::Router {
        self.routes(reception)
    }

    async fn acknowledge(&self, inbound: &Inbound) {
        if let Err(error) = self.show_receipt(inbound).await {
            tracing::debug!(error = sending::describe(&error), "a message was not acknowledged");
        }
    }

    async fn send(
        &self,
        to: &Target,
        reply: &Reply,
        replacing: Option<i64>,
    ) -> Result<Option<i64>> {
        self.answer(to, reply, replacing).await
    }

    async fn download(&self, attachment: &Attachment, to: &Path) -> Result<()> {
        self.fetch(attachment, to).await
    }

    /// Every member can read every topic, so a group has no rooms.
    async fn survey(&self, inquiry: &Inquiry) -> Result<Survey> {
        let otherwise = if inquiry.chat.is_some() { Rank::Member } else { Rank::Outsider };
        match inquiry.person {
            Some(person) => Ok(Survey {
                rank: self.rank_of(person, inquiry.group, otherwise).await?,
                ..Survey::default()
            }),
            None => Ok(Survey::default()),
        }
    }

    async fn is_deaf(&self, group: i64) -> bool {
        self.is_in_privacy_mode(group).await
    }
}

impl Telegram {
    /// Fails if Telegram does not know the token.
    pub async fn connect(config: Arc<Config>, token: &Secret) -> Result<Self> {
        let bot = Bot::with_client(token.expose(), net::trusted_client()?)
            .set_api_url(config.telegram_api_url.clone());
        let mut telegram = Self { config, bot, me: Me::default(), quiet_until: Mutex::default() };
        telegram.me = telegram.call("getMe", json!({}), Duration::from_secs(30)).await?;
        Ok(telegram)
    }

    async fn take(&self, updates: &[Value], reception: &Reception) -> Result<()> {
        for (old, new) in updates.iter().filter_map(update::migration) {
            reception.access.store.migrate_group(old, new).await?;
        }
        for inbound in update::normalise(&self.me, updates) {
            reception.receive(inbound).await?;
        }
        Ok(())
    }

    /// Fills the menu beside the message box. The bot works without it.
    async fn list_commands(&self) {
        for (language, code) in [(Language::English, ""), (Language::Chinese, "zh")] {
            let language = self.config.language.unwrap_or(language);
            let menu = Command::all().map(|name| {
                BotCommand::new(name.to_string(), language.say(&format!("command-{name}")))
            });
            if let Err(error) = self.bot.set_my_commands(menu).language_code(code).await {
                tracing::warn!(error = sending::describe(&error), "the command menu was not set");
            }
        }
    }

    /// A call whose result is read here and not by teloxide, whose types silently empty any
    /// message that has a feature newer than they are.
    async fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        parameters: Value,
        timeout: Duration,
    ) -> Result<T> {
        let url = net::endpoint(
            &self.config.telegram_api_url,
            &format!("bot{}/{method}", self.bot.token()),
        );
        let unreachable = |error: reqwest::Error| {
            Cause::Unreachable.with(format!("Telegram: {}", net::cause_of(&error)))
        };
        let response = self
            .bot
            .client()
            .post(url)
            .json(&parameters)
            .timeout(timeout)
            .send()
            .await
            .map_err(unreachable)?;
        if matches!(response.status().as_u16(), 401 | 404) {
            bail!(Cause::BadToken.with(format!("HTTP {}", response.status().as_u16())));
        }
        let mut reply: Value = response.json().await.map_err(unreachable)?;
        if reply["ok"] != true {
            bail!(Refusal {
                description: reply["description"].as_str().unwrap_or_default().to_owned(),
                retry_after: reply["parameters"]["retry_after"].as_u64().map(Duration::from_secs),
            });
        }
        Ok(serde_json::from_value(reply["result"].take())?)
    }
}
