//! Calls to Discord's HTTP API.
//!
//! serenity builds them, and they are sent here: its own client goes to the real Discord whatever
//! address it is given, unless its handling of rate limits is switched off.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use anyhow::{Result, bail};
use reqwest::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serenity::{
    all::GuildChannel,
    http::{LightMethod, Request, Route},
};
use tokio::time::Instant;
use url::Url;

use crate::{config::Secret, domain::Cause, net};

const NETWORK_TRIES: u32 = 3;
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Rest {
    pub client: reqwest::Client,
    pub address: String,
    pub token: Secret,
    /// For each path that has been told to slow down, until when. The empty one stands for all.
    quiet_until: Mutex<HashMap<String, Instant>>,
}

/// The same call would be refused again.
#[derive(Debug, thiserror::Error)]
#[error("Discord answered {status}: {message}")]
pub struct Refusal {
    pub status: StatusCode,
    message: String,
}

impl Rest {
    pub fn new(address: &Url, token: &Secret) -> Result<Self> {
        let address =
            address.as_str().trim_end_matches('/').trim_end_matches("/api/v10").to_owned();
        Ok(Self {
            client: net::trusted_client()?,
            address,
            token: token.clone(),
            quiet_until: Mutex::default(),
        })
    }

    pub async fn get<T: DeserializeOwned>(&self, route: Route<'_>) -> Result<T> {
        self.call(Request::new(route, LightMethod::Get)).await
    }

    pub async fn call<T: DeserializeOwned>(&self, request: Request<'_>) -> Result<T> {
        read(self.exchange(request).await?)
    }

    /// One channel, a list of them, or a list of threads. serenity refuses some values of the fields that are left out.
    pub async fn channels(&self, route: Route<'_>) -> Result<Vec<GuildChannel>> {
        const USED: [&str; 7] = [
            "id",
            "type",
            "name",
            "parent_id",
            "permission_overwrites",
            "thread_metadata",
            "last_message_id",
        ];
        let found: Value = self.get(route).await?;
        let listed = found
            .as_array()
            .or(found["threads"].as_array())
            .map_or(std::slice::from_ref(&found), Vec::as_slice);
        let used = |channel: &Value| {
            USED.iter().filter_map(|name| Some((*name, channel.get(name)?.clone()))).collect()
        };
        listed.iter().map(|channel| read(used(channel))).collect()
    }

    async fn exchange(&self, request: Request<'_>) -> Result<Value> {
        let path = request.route_ref().path().into_owned();
        let authorization = format!("Bot {}", self.token.expose().trim_start_matches("Bot "));
        let mut failures = 0;
        loop {
            self.wait_for(&path).await;
            let built = request.clone().build(&self.client, &authorization, Some(&self.address));
            let built = built
                .map_err(|_| Cause::BadDiscordToken.with("it has characters that no token has"))?;
            let fault = match built.timeout(PATIENCE).send().await {
                Ok(response) if !response.status().is_server_error() => {
                    let status = response.status();
                    let body: Value = response.json().await.unwrap_or_default();
                    match status {
                        _ if status.is_success() => return Ok(body),
                        StatusCode::TOO_MANY_REQUESTS => {
                            let wait = Duration::try_from_secs_f64(
                                body["retry_after"].as_f64().unwrap_or(60.0),
                            )?;
                            let scope =
                                if body["global"] == true { String::new() } else { path.clone() };
                            self.quiet().insert(scope, Instant::now() + wait);
                            continue;
                        }
                        // On a webhook's path it is the interaction that has expired.
                        StatusCode::UNAUTHORIZED if !path.contains("/webhooks/") => {
                            bail!(Cause::BadDiscordToken.with("HTTP 401"))
                        }
                        _ => bail!(Refusal {
                            status,
                            message: body["message"].as_str().unwrap_or_default().into()
                        }),
                    }
                }
                Ok(response) => response.status().to_string(),
                Err(error) => net::cause_of(&error.without_url()),
            };
            failures += 1;
            if failures == NETWORK_TRIES {
                bail!(Cause::Unreachable.with(format!("Discord: {fault}")));
            }
            tokio::time::sleep(Duration::from_millis(500) * failures).await;
        }
    }

    async fn wait_for(&self, path: &str) {
        let until = || {
            let mut quiet = self.quiet();
            quiet.retain(|_, until| *until > Instant::now());
            quiet.get(path).max(quiet.get("")).copied()
        };
        while let Some(until) = until() {
            tokio::time::sleep_until(until).await;
        }
    }

    fn quiet(&self) -> std::sync::MutexGuard<'_, HashMap<String, Instant>> {
        self.quiet_until.lock().expect("not poisoned")
    }
}

/// To ask again would bring the same answer.
fn read<T: DeserializeOwned>(answer: Value) -> Result<T> {
    Ok(serde_json::from_value(answer).map_err(|error| {
        tracing::warn!(%error, "an answer of Discord's could not be read");
        Refusal { status: StatusCode::OK, message: "it could not be read".into() }
    })?)
}

pub fn with_json<'a>(
    method: LightMethod,
    route: Route<'a>,
    body: &impl serde::Serialize,
) -> Request<'a> {
    Request::new(route, method).body(serde_json::to_vec(body).ok())
}

/// `None` for what does not exist, or is kept from the bot.
pub fn unless_refused<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is::<Refusal>() => Ok(None),
        result => result.map(Some),
    }
}
