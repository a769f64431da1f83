//! Reads the messages that were posted while the bot was away.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::Value;
use serenity::{
    all::{ChannelId, ChannelType, GuildChannel, GuildId, Message, MessageId, PartialGuild},
    http::{LightMethod, Request, Route},
};

use super::{
    Discord,
    events::{Reader, Server},
    id,
    rest::unless_refused,
};
use crate::{bot::Reception, domain::Platform};

const PAGE: usize = 100;
/// An id's upper bits count milliseconds from 2015.
const FIRST_MILLISECOND: i64 = 1_420_070_400_000;

impl Discord {
    /// In approved servers and known direct chats, and from no earlier than each was let in.
    pub(super) async fn catch_up(
        &self,
        since: DateTime<Utc>,
        reader: &mut Reader,
        reception: &Reception,
    ) -> Result<()> {
        let parties = reception.access.store.all_parties().await?;
        let mut outcome = Ok(());
        for party in parties.iter().filter(|party| party.account.platform == Platform::Discord) {
            let after: MessageId =
                id((since.max(party.since).timestamp_millis() - FIRST_MILLISECOND) << 22);
            let guild = party.is_approved_group().then(|| id(party.account.id));
            let read_all = async {
                let channels = match guild {
                    Some(guild) => {
                        unless_refused(self.active_channels(guild, after, reader).await)?
                            .unwrap_or_default()
                    }
                    None => party.chat.map(id).into_iter().collect(),
                };
                for channel in channels {
                    unless_refused(self.read_on(guild, channel, after, reader, reception).await)?;
                }
                anyhow::Ok(())
            };
            // One server that fails must not hold up the rest.
            outcome = outcome.and(read_all.await);
        }
        outcome
    }

    async fn active_channels(
        &self,
        guild_id: GuildId,
        after: MessageId,
        reader: &mut Reader,
    ) -> Result<Vec<ChannelId>> {
        let (guild, channels, active): (PartialGuild, _, _) = tokio::try_join!(
            self.rest.get(Route::Guild { guild_id }),
            self.rest.channels(Route::GuildChannels { guild_id }),
            self.rest.channels(Route::GuildThreadsActive { guild_id })
        )?;
        reader.servers.insert(guild_id, Server::new(&guild.name, guild.roles.values(), reader.me));
        // A forum's messages are in its threads.
        let has_news = |channel: &GuildChannel| {
            channel.kind != ChannelType::Forum && channel.last_message_id > Some(after)
        };
        Ok(channels.into_iter().chain(active).filter(has_news).map(|channel| channel.id).collect())
    }

    async fn read_on(
        &self,
        guild: Option<GuildId>,
        channel_id: ChannelId,
        mut after: MessageId,
        reader: &Reader,
        reception: &Reception,
    ) -> Result<()> {
        loop {
            let parameters = vec![("after", after.to_string()), ("limit", PAGE.to_string())];
            let request = Request::new(Route::ChannelMessages { channel_id }, LightMethod::Get)
                .params(Some(parameters));
            let page: Vec<Value> = self.rest.call(request).await?;
            // Newest first. One that cannot be read must not hold up the rest.
            for entry in page.iter().rev() {
                after = MessageId::deserialize(&entry["id"])?;
                let Ok(mut message) = Message::deserialize(entry) else { continue };
                message.guild_id = guild;
                if let Some(inbound) = reader.message(&message, false) {
                    reception.receive(inbound).await?;
                }
            }
            if page.len() < PAGE {
                return Ok(());
            }
        }
    }
}
