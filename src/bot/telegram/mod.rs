//! Telegram: long polling in, teloxide out.

mod markup;
mod polling;
mod sending;
mod update;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::{Result, bail};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use teloxide::{prelude::*, types::BotCommand};
use tokio::time::Instant;

use crate::{
    config::{Config, Secret},
    domain::{Cause, Language},
    net,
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
    id: u64,
    pub username: String,
}

/// Telegram refused a call, and may have said how long to wait.
#[derive(Debug, thiserror::Error)]
#[error("Telegram answered: {description}")]
struct Refusal {
    description: String,
    retry_after: Option<Duration>,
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

    /// Fills the menu beside the message box. The bot works without it.
    pub async fn list_commands(&self, commands: &[&str]) {
        for (language, code) in [(Language::English, ""), (Language::Chinese, "zh")] {
            let language = self.config.language.unwrap_or(language);
            let menu = commands
                .iter()
                .map(|name| BotCommand::new(*name, language.say(&format!("command-{name}"))));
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
