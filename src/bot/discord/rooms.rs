//! Who can read what in a server.
//!
//! A room is a channel with its public threads, or a private thread.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use reqwest::StatusCode;
use serde_json::Value;
use serenity::{
    all::{
        ChannelId, ChannelType, GuildChannel, Member, PartialGuild, PermissionOverwriteType,
        Permissions, UserId,
    },
    http::Route,
};

use super::{
    Discord, id,
    rest::{Refusal, unless_refused},
};
use crate::bot::{Inquiry, Rank, Reach, Survey};

const READ: Permissions = Permissions::VIEW_CHANNEL.union(Permissions::READ_MESSAGE_HISTORY);

struct Layout {
    guild: PartialGuild,
    /// Without threads.
    channels: HashMap<ChannelId, GuildChannel>,
    me: UserId,
}

impl Discord {
    pub(super) async fn survey_rooms(&self, inquiry: &Inquiry) -> Result<Survey> {
        let guild_id = id(inquiry.group);
        let member = async {
            let Some(person) = inquiry.person else { return Ok(None) };
            unless_refused(
                self.rest.get::<Member>(Route::GuildMember { guild_id, user_id: id(person) }).await,
            )
        };
        let layout = async {
            let (guild, channels): (PartialGuild, Vec<GuildChannel>) = tokio::try_join!(
                self.rest.get(Route::Guild { guild_id }),
                self.rest.channels(Route::GuildChannels { guild_id })
            )?;
            Ok(Layout {
                guild,
                channels: channels.into_iter().map(|channel| (channel.id, channel)).collect(),
                me: self.me.id,
            })
        };
        let (member, layout) = tokio::join!(member, layout);
        let (member, Some(layout)) = (member?, unless_refused(layout)?) else {
            // The bot is no longer in the server.
            return Ok(Survey::blind(inquiry));
        };
        let rank = match &member {
            Some(member) if layout.guild.member_permissions(member).manage_guild() => Rank::Admin,
            Some(_) => Rank::Member,
            None => Rank::Outsider,
        };

        let mut survey = Survey { rank, ..Survey::default() };
        let mut around = None;
        if let Some(chat) = inquiry.chat {
            let (room, channel) = self.room_of(id(chat), &layout).await?;
            let is_open = layout.channels.get(&room).is_some_and(|channel| layout.is_open(channel));
            survey.rooms.insert(room.into(), if is_open { Reach::Open } else { Reach::Alike });
            survey.here = Some(room.into());
            around = channel.map(|channel| {
                (channel, if channel.id == room { Reach::Alike } else { Reach::Readable })
            });
        }
        let reader = member.as_ref().filter(|_| inquiry.chat.is_none());
        for &(room, was_open) in inquiry.rooms.iter().filter(|(room, _)| Some(*room) != survey.here)
        {
            let reach = match (layout.channels.get(&id(room)), around) {
                (Some(channel), _) if layout.is_open(channel) => Reach::Open,
                (Some(channel), Some((here, reach)))
                    if layout.rules(channel) == layout.rules(here) =>
                {
                    reach
                }
                (Some(channel), _)
                    if reader.is_some_and(|reader| layout.allows(channel, reader, READ)) =>
                {
                    Reach::Readable
                }
                (None, _) if was_open && self.is_deleted(id(room)).await? => continue,
                (None, _) if self.is_in_thread(id(room), reader, &layout).await? => Reach::Readable,
                _ => Reach::Closed,
            };
            survey.rooms.insert(room, reach);
        }
        Ok(survey)
    }

    /// A chat's room, and the channel that it is or lies in. One that is unknown is its own room.
    async fn room_of<'a>(
        &self,
        chat: ChannelId,
        layout: &'a Layout,
    ) -> Result<(ChannelId, Option<&'a GuildChannel>)> {
        if let Some(channel) = layout.channels.get(&chat) {
            return Ok((chat, Some(channel)));
        }
        let Some(thread) = unless_refused(self.channel(chat).await)? else {
            return Ok((chat, None));
        };
        let parent = layout.parent_of(&thread);
        let is_public = matches!(thread.kind, ChannelType::PublicThread | ChannelType::NewsThread);
        Ok((parent.filter(|_| is_public).map_or(chat, |parent| parent.id), parent))
    }

    /// And not merely hidden from the bot.
    async fn is_deleted(&self, room: ChannelId) -> Result<bool> {
        match self.channel(room).await.map_err(|error| error.downcast::<Refusal>()) {
            Ok(_) => Ok(false),
            Err(refusal) => Ok(refusal?.status == StatusCode::NOT_FOUND),
        }
    }

    async fn is_in_thread(
        &self,
        channel_id: ChannelId,
        reader: Option<&Member>,
        layout: &Layout,
    ) -> Result<bool> {
        let Some(reader) = reader else { return Ok(false) };
        let thread = unless_refused(self.channel(channel_id).await)?;
        let Some(parent) = thread
            .and_then(|thread| layout.parent_of(&thread))
            .filter(|parent| layout.allows(parent, reader, READ))
        else {
            return Ok(false);
        };
        let membership = Route::ChannelThreadMember { channel_id, user_id: reader.user.id };
        Ok(layout.allows(parent, reader, Permissions::MANAGE_THREADS)
            || unless_refused(self.rest.get::<Value>(membership).await)?.is_some())
    }

    async fn channel(&self, channel_id: ChannelId) -> Result<GuildChannel> {
        self.rest
            .channels(Route::Channel { channel_id })
            .await?
            .pop()
            .context("Discord named no channel")
    }
}

impl Layout {
    fn parent_of(&self, thread: &GuildChannel) -> Option<&GuildChannel> {
        self.channels.get(&thread.parent_id.filter(|_| thread.thread_metadata.is_some())?)
    }

    fn allows(&self, channel: &GuildChannel, member: &Member, wanted: Permissions) -> bool {
        self.guild.user_permissions_in(channel, member).contains(wanted)
    }

    /// Whether everyone can read it, whatever roles they have.
    fn is_open(&self, channel: &GuildChannel) -> bool {
        let everyone = self.guild.id.everyone_role();
        let mut allowed =
            self.guild.roles.get(&everyone).map_or(Permissions::empty(), |role| role.permissions);
        let overwrites = &channel.permission_overwrites;
        allowed.extend(
            overwrites
                .iter()
                .filter(|rule| rule.kind == PermissionOverwriteType::Role(everyone))
                .map(|rule| rule.allow),
        );
        allowed.contains(READ) && overwrites.iter().all(|rule| !rule.deny.intersects(READ))
    }

    /// Who is let in or kept out, but for the bot. Channels with equal rules have the same readers.
    fn rules(&self, channel: &GuildChannel) -> BTreeSet<(u64, u64, u64)> {
        let rules = channel
            .permission_overwrites
            .iter()
            .filter(|rule| (rule.allow | rule.deny).intersects(READ));
        let rules = rules.filter(|rule| rule.kind != PermissionOverwriteType::Member(self.me)).map(
            |rule| {
                let subject = match rule.kind {
                    PermissionOverwriteType::Member(user) => user.get(),
                    PermissionOverwriteType::Role(role) => role.get(),
                    _ => channel.id.get(),
                };
                (subject, (rule.allow & READ).bits(), (rule.deny & READ).bits())
            },
        );
        rules.collect()
    }
}
