//! Takes events from the gateway, and commits them one at a time.
//!
//! Discord keeps nothing for a bot that is away, so how far its events have been taken is stored.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Result, bail};
use async_trait::async_trait;
use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};
use serenity::{
    all::{
        ChannelType, ClientBuilder, Context, Event, GatewayError, GatewayIntents, Guild,
        HttpBuilder, Interaction, Message, RawEventHandler, User, UserId,
    },
    http::{LightMethod, Request, Route},
};
use tokio::sync::mpsc;

use super::{
    Discord,
    events::{Reader, Server},
    id,
    rest::{unless_refused, with_json},
    tunnel::Tunnel,
};
use crate::{
    bot::Reception,
    domain::{self, Account, Cause, Inbound, Language, Platform},
    text::links,
};

/// Discord resets the token of a bot that connects a thousand times in a day.
const BETWEEN_CONNECTIONS: Duration = Duration::from_secs(100);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
const BETWEEN_MARKS: TimeDelta = TimeDelta::seconds(30);
/// Events come only roughly in order. One that is taken twice is recognised.
const OVERLAP: TimeDelta = TimeDelta::minutes(1);
/// For as long as a message is recognised.
const LONGEST_ABSENCE: TimeDelta = TimeDelta::days(7);
/// Discord's numbers for an entry of the audit log, and for two responses to an interaction.
const BOT_ADDED: u8 = 28;
const WILL_ANSWER: u8 = 5;
const WILL_UPDATE: u8 = 6;

/// Returns only if Discord stops accepting the token or the intents.
pub async fn listen(discord: &Arc<Discord>, reception: &Reception) -> Result<()> {
    let (events, mut queue) = mpsc::unbounded_channel();
    let reader = Reader { me: discord.me.id, servers: HashMap::new() };
    let mut intake = Intake {
        discord,
        reception,
        reader,
        absent_since: Utc::now(),
        marked: DateTime::UNIX_EPOCH,
    };
    let take = async {
        while let Some(event) = queue.recv().await {
            let mut pause = FIRST_PAUSE;
            while let Err(error) = intake.take(&event).await {
                // Discord may fail on one server for days. The database is waited for however long it takes.
                if pause == LONGEST_PAUSE && Cause::of(&error) == Cause::Unreachable {
                    tracing::warn!("some of Discord's messages may have been missed: {error:#}");
                    break;
                }
                if pause == FIRST_PAUSE {
                    tracing::warn!("cannot take messages; trying until it works: {error:#}");
                }
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
            }
        }
    };
    let stay_connected = async {
        loop {
            match connect(Relay { discord: Arc::clone(discord), events: events.clone() }).await {
                Err(error)
                    if matches!(Cause::of(&error), Cause::BadDiscordToken | Cause::Settings) =>
                {
                    return Err(error);
                }
                Err(error) => {
                    tracing::warn!("no connection to Discord; trying until it works: {error:#}")
                }
                Ok(()) => {}
            }
            tokio::time::sleep(BETWEEN_CONNECTIONS).await;
        }
    };
    tokio::select! {
        ended = stay_connected => ended,
        () = take => Ok(()),
    }
}

/// serenity resumes and reconnects by itself, so this returns only on a lasting fault.
async fn connect(relay: Relay) -> Result<()> {
    let Discord { rest, .. } = &*Arc::clone(&relay.discord);
    let mut intents =
        GatewayIntents::GUILDS | GatewayIntents::GUILD_MESSAGES | GatewayIntents::DIRECT_MESSAGES;
    intents.set(GatewayIntents::MESSAGE_CONTENT, relay.discord.reads_content());
    let gateway: serenity::all::Gateway = rest.get(Route::Gateway).await?;
    let http = HttpBuilder::new(rest.token.expose())
        .client(rest.client.clone())
        .proxy(&rest.address)
        .ratelimiter_disabled(true);
    let mut client =
        ClientBuilder::new_with_http(http.build(), intents).raw_event_handler(relay).await?;
    // If its own call for the address fails, serenity takes the real Discord's.
    let tunnel = Tunnel::to(&gateway.url, rest.client.clone()).await?;
    client.ws_url.lock().await.clone_from(&tunnel.url);
    match client.start().await {
        Err(serenity::Error::Gateway(GatewayError::InvalidAuthentication)) => {
            bail!(Cause::BadDiscordToken.with("gateway 4004"))
        }
        Err(serenity::Error::Gateway(GatewayError::DisallowedGatewayIntents)) => {
            bail!(Cause::Settings.with(
                "Discord's Message Content intent has been switched off, so start Krawl again"
            ))
        }
        ended => Ok(ended?),
    }
}

struct Relay {
    discord: Arc<Discord>,
    events: mpsc::UnboundedSender<Event>,
}

#[async_trait]
impl RawEventHandler for Relay {
    async fn raw_event(&self, _: Context, event: Event) {
        // An interaction lapses in three seconds, so it cannot wait its turn.
        if let Event::InteractionCreate(created) = &event {
            let interaction = &created.interaction;
            let response = json!({"type": if matches!(interaction, Interaction::Component(_)) { WILL_UPDATE } else { WILL_ANSWER }});
            let route = Route::InteractionResponse {
                interaction_id: interaction.id(),
                token: interaction.token(),
            };
            if let Err(error) = self
                .discord
                .rest
                .call::<Value>(with_json(LightMethod::Post, route, &response))
                .await
            {
                tracing::debug!(%error, "an interaction will be answered in its channel");
            }
        }
        // Nothing listens any more once Krawl is stopping.
        let _ = self.events.send(event);
    }
}

struct Intake<'a> {
    discord: &'a Discord,
    reception: &'a Reception,
    reader: Reader,
    /// From when events may have been missed, as of the last connection.
    absent_since: DateTime<Utc>,
    marked: DateTime<Utc>,
}

impl Intake<'_> {
    async fn take(&mut self, event: &Event) -> Result<()> {
        let (store, rest) = (&self.reception.access.store, &self.discord.rest);
        let bot = Account { platform: Platform::Discord, id: self.reader.me.into() };
        let inbound = match event {
            Event::Ready(_) => {
                self.absent_since =
                    (store.heard_until(bot).await? - OVERLAP).max(Utc::now() - LONGEST_ABSENCE);
                let began = Utc::now();
                self.discord.catch_up(self.absent_since, &mut self.reader, self.reception).await?;
                return store.mark_heard(bot, began).await;
            }
            Event::GuildCreate(created) => self.meet(&created.guild).await?,
            Event::InteractionCreate(created) => self.reader.interaction(&created.interaction),
            Event::MessageCreate(created) => self.reader.message(&created.message, false),
            // A link's preview arrives as an update too, with no time of editing.
            Event::MessageUpdate(update)
                if update.edited_timestamp.is_some()
                    && update.author.as_ref().is_none_or(|author| !author.bot)
                    && update
                        .content
                        .as_deref()
                        .is_some_and(|text| !links::find(text).is_empty()) =>
            {
                if let Some(guild) = update.guild_id
                    && store
                        .party(Account { id: guild.into(), ..bot })
                        .await?
                        .is_none_or(|party| !party.is_approved_group())
                {
                    return Ok(());
                }
                let route =
                    Route::ChannelMessage { channel_id: update.channel_id, message_id: update.id };
                unless_refused(rest.get::<Message>(route).await)?.and_then(|mut message| {
                    message.guild_id = update.guild_id;
                    self.reader.message(&message, true)
                })
            }
            Event::Unknown(unknown)
                if ["MESSAGE_CREATE", "INTERACTION_CREATE", "GUILD_CREATE"]
                    .contains(&&*unknown.kind) =>
            {
                tracing::warn!(kind = unknown.kind, "an event of Discord's could not be read");
                None
            }
            _ => None,
        };
        if let Some(inbound) = inbound {
            self.reception.receive(inbound).await?;
        }
        if let Event::MessageCreate(created) = event
            && *created.message.timestamp > self.marked + BETWEEN_MARKS
        {
            store.mark_heard(bot, *created.message.timestamp).await?;
            self.marked = *created.message.timestamp;
        }
        Ok(())
    }

    /// Each server is announced on connecting, and so is one that adds the bot.
    async fn meet(&mut self, guild: &Guild) -> Result<Option<Inbound>> {
        self.reader
            .servers
            .insert(guild.id, Server::new(&guild.name, guild.roles.values(), self.reader.me));
        let texts = guild.channels.values().filter(|channel| channel.kind == ChannelType::Text);
        let hall = guild.system_channel_id.or(texts
            .min_by_key(|channel| (channel.position, channel.id))
            .map(|channel| channel.id));
        let Some(hall) = hall.filter(|_| *guild.joined_at > self.absent_since) else {
            return Ok(None);
        };

        let log = Request::new(Route::GuildAuditLogs { guild_id: guild.id }, LightMethod::Get)
            .params(Some(vec![("action_type", BOT_ADDED.to_string())]));
        let log: Value = unless_refused(self.discord.rest.call(log).await)?.unwrap_or_default();
        let mut entries = log["audit_log_entries"].as_array().into_iter().flatten();
        let entry = entries.find(|entry| entry["target_id"] == json!(self.reader.me));
        let mut adder = User::default();
        adder.id = entry
            .and_then(|entry| entry["user_id"].as_str()?.parse().ok())
            .map_or(guild.owner_id, id::<UserId>);
        let event = format!("{} {}", guild.id, guild.joined_at.timestamp());
        let joined = self.reader.inbound(
            &event,
            Some(guild.id),
            hall,
            &adder,
            None,
            domain::Request::Joined,
        );
        Ok(Some(Inbound { language: Language::from_tag(&guild.preferred_locale), ..joined }))
    }
}
