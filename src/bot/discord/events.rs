//! Discord's messages and interactions as [`Inbound`] requests.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};
use serenity::all::{
    self as discord, ChannelId, CommandInteraction, Embed, GuildId, InteractionContext,
    MessageType, ResolvedTarget, Role, RoleId, User, UserId,
};

use super::markup;
use crate::{
    bot::post,
    domain::{Attachment, Chat, Inbound, Interaction, Language, Message, Platform, Request},
    text::{links, pattern, tidy},
};

/// Reads events, with what the gateway has told of each server.
pub struct Reader {
    pub me: UserId,
    pub servers: HashMap<GuildId, Server>,
}

pub struct Server {
    name: String,
    /// The bot's own role has its name, and people mention it by mistake.
    role: Option<RoleId>,
}

impl Server {
    pub fn new<'a>(name: &str, mut roles: impl Iterator<Item = &'a Role>, me: UserId) -> Self {
        Self {
            name: name.to_owned(),
            role: roles.find(|role| role.tags.bot_id == Some(me)).map(|role| role.id),
        }
    }
}

impl Reader {
    pub fn message(&self, posted: &discord::Message, is_edit: bool) -> Option<Inbound> {
        if posted.author.bot
            || !matches!(posted.kind, MessageType::Regular | MessageType::InlineReply)
        {
            return None;
        }
        let event = match posted.edited_timestamp.filter(|_| is_edit) {
            Some(edited)
                if edited.timestamp() - posted.timestamp.timestamp() > post::EDIT_SECONDS =>
            {
                return None;
            }
            Some(edited) => format!("{} {}", posted.id, edited.timestamp_millis()),
            None => posted.id.to_string(),
        };
        let role = posted.guild_id.and_then(|guild| self.servers.get(&guild)?.role);
        let (own, quoted) = match posted.referenced_message.as_deref() {
            Some(replied) if replied.author.id == self.me => {
                (Some(replied), Some(Message::default()))
            }
            replied => (None, replied.map(|replied| self.contents(replied, role))),
        };
        let is_mentioned = posted.mentions_user_id(self.me)
            || role.is_some_and(|role| posted.mention_roles.contains(&role));
        let nick = posted.member.as_ref().and_then(|member| member.nick.as_deref());
        let request = Request::Message(self.contents(posted, role));
        let inbound = Inbound {
            message_id: Some(posted.id.into()),
            is_addressed: posted.guild_id.is_none() || is_mentioned || own.is_some(),
            is_edit,
            about: own.and_then(markup::item_of),
            ..self.inbound(
                &event,
                posted.guild_id,
                posted.channel_id,
                &posted.author,
                nick,
                request,
            )
        };
        post::interpret(inbound, quoted, "")
    }

    pub fn interaction(&self, interaction: &discord::Interaction) -> Option<Inbound> {
        match interaction {
            discord::Interaction::Command(used)
                if used.context != Some(InteractionContext::PrivateChannel) =>
            {
                self.command(used)
            }
            discord::Interaction::Component(press) => {
                let nick = press.member.as_ref().and_then(|member| member.nick.as_deref());
                let request = Request::Press(markup::action(&press.data.custom_id)?);
                Some(Inbound {
                    message_id: Some(press.message.id.into()),
                    interaction: Some(Interaction::Press(press.token.clone())),
                    language: Language::from_tag(&press.locale),
                    ..self.inbound(
                        &press.id.to_string(),
                        press.guild_id,
                        press.channel_id,
                        &press.user,
                        nick,
                        request,
                    )
                })
            }
            _ => None,
        }
    }

    /// A slash command is read as if it had been typed, and "Save to Krawl" as `/save` in reply.
    fn command(&self, used: &CommandInteraction) -> Option<Inbound> {
        let (words, quoted) = match used.data.target() {
            Some(ResolvedTarget::Message(target)) => {
                ("/save".to_owned(), Some(self.contents(target, None)))
            }
            _ => {
                let words = used.data.options.iter().find_map(|option| option.value.as_str());
                (format!("/{} {}", used.data.name, tidy(words.unwrap_or_default())), None)
            }
        };
        let attachments = used.data.resolved.attachments.values().map(attachment).collect();
        let request = Request::Message(Message { words, attachments, ..Message::default() });
        let nick = used.member.as_ref().and_then(|member| member.nick.as_deref());
        let inbound = Inbound {
            interaction: Some(Interaction::Command(used.token.clone())),
            language: Language::from_tag(&used.locale),
            ..self.inbound(
                &used.id.to_string(),
                used.guild_id,
                used.channel_id,
                &used.user,
                nick,
                request,
            )
        };
        post::interpret(inbound, quoted, "")
    }

    pub fn inbound(
        &self,
        event: &str,
        guild: Option<GuildId>,
        channel: ChannelId,
        user: &User,
        nick: Option<&str>,
        request: Request,
    ) -> Inbound {
        let chat = Chat {
            platform: Platform::Discord,
            id: channel.into(),
            topic: None,
            group: guild.map(Into::into),
        };
        let name = tidy(&format!("{} @{}", nick.unwrap_or(user.display_name()), user.name));
        let group_name = guild.map(|guild| {
            self.servers.get(&guild).map_or_else(|| guild.to_string(), |server| tidy(&server.name))
        });
        Inbound {
            group_name,
            ..Inbound::new(format!("discord:{event}"), chat, user.id.into(), name, request)
        }
    }

    /// With only the links that the text does not show.
    fn contents(&self, posted: &discord::Message, role: Option<RoleId>) -> Message {
        static MENTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"<@[!&]?([0-9]+)>|\|\|"));
        let own = [Some(self.me.to_string()), role.map(|role| role.to_string())];
        let name = |found: &Captures| {
            let named = found
                .get(1)
                .map(|id| id.as_str().to_owned())
                .filter(|id| !own.contains(&Some(id.clone())));
            let user = posted.mentions.iter().find(|user| Some(user.id.to_string()) == named);
            user.map_or(" ".into(), |user| user.display_name().to_owned())
        };
        let plain = |content: &str| tidy(&MENTION.replace_all(content, name));
        let forward = posted.message_snapshots.first();
        let (content, embeds) = forward.map_or((&posted.content, &posted.embeds), |forward| {
            (&forward.content, &forward.embeds)
        });
        // A feed's bot may give its link in an embed alone. Other embeds are previews of the text's.
        let embedded = embeds.iter().filter(|_| links::find(content).is_empty());
        let files = posted
            .attachments
            .iter()
            .chain(forward.into_iter().flat_map(|forward| &forward.attachments));
        Message {
            words: plain(&posted.content),
            forwarded: forward.map(|forward| plain(&forward.content)),
            links: embedded
                .flat_map(|embed: &Embed| links::find(embed.url.as_deref().unwrap_or_default()))
                .collect(),
            attachments: files.map(attachment).collect(),
        }
    }
}

fn attachment(file: &discord::Attachment) -> Attachment {
    let name = match file.waveform {
        Some(_) => format!("Recording {}.ogg", file.id.created_at().date_naive()),
        None => tidy(&file.filename),
    };
    let is_picture = file.content_type.as_ref().is_some_and(|kind| kind.starts_with("image/"));
    Attachment { id: file.url.clone(), name, is_picture }
}
