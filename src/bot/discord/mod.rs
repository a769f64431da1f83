//! Discord: serenity's gateway in, its routes out.

mod catch_up;
mod commands;
mod events;
mod gateway;
mod markup;
mod rest;
mod rooms;
mod sending;
mod tunnel;

use std::{path::Path, sync::Arc};

use anyhow::Result;
use async_trait::async_trait;
use rest::Rest;
use serde::Deserialize;
use serenity::{
    all::{ApplicationFlags, ApplicationId, CurrentUser, Permissions},
    http::Route,
};

use super::{Channel, Inquiry, Reception, Survey, Target};
use crate::{
    config::{Config, Secret},
    domain::{Attachment, Inbound, Platform, Reply},
    net,
};

const PERMISSIONS: Permissions = Permissions::VIEW_CHANNEL
    .union(Permissions::READ_MESSAGE_HISTORY)
    .union(Permissions::SEND_MESSAGES)
    .union(Permissions::SEND_MESSAGES_IN_THREADS)
    .union(Permissions::EMBED_LINKS)
    .union(Permissions::ATTACH_FILES)
    .union(Permissions::ADD_REACTIONS)
    // The only record of who added the bot.
    .union(Permissions::VIEW_AUDIT_LOG);

pub struct Discord {
    config: Arc<Config>,
    rest: Rest,
    application: Application,
    pub me: CurrentUser,
}

#[derive(Deserialize)]
struct Application {
    id: ApplicationId,
    #[serde(default)]
    flags: ApplicationFlags,
}

impl Discord {
    /// Fails if Discord does not know the token.
    pub async fn connect(config: Arc<Config>, token: &Secret) -> Result<Self> {
        let rest = Rest::new(&config.discord_api_url, token)?;
        let (me, application) =
            tokio::try_join!(rest.get(Route::UserMe), rest.get(Route::Oauth2ApplicationCurrent))?;
        Ok(Self { config, rest, application, me })
    }

    pub fn invite_link(&self) -> String {
        format!(
            "https://discord.com/oauth2/authorize?client_id={}&scope=bot+applications.commands&permissions={}",
            self.application.id,
            PERMISSIONS.bits()
        )
    }

    /// Whether the Message Content intent is switched on. To ask for it otherwise ends the connection.
    pub fn reads_content(&self) -> bool {
        let granted = ApplicationFlags::GATEWAY_MESSAGE_CONTENT
            | ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED;
        self.application.flags.intersects(granted)
    }
}

#[async_trait]
impl Channel for Discord {
    fn platform(&self) -> Platform {
        Platform::Discord
    }

    async fn listen(self: Arc<Self>, reception: &Reception) -> Result<()> {
        tokio::join!(gateway::listen(&self, reception), self.register_commands()).0
    }

    async fn acknowledge(&self, inbound: &Inbound) {
        if let Err(error) = self.show_receipt(inbound).await {
            tracing::debug!(%error, "a message was not acknowledged");
        }
    }

    async fn send(
        &self,
        to: &Target,
        reply: &Reply,
        replacing: Option<i64>,
    ) -> Result<Option<i64>> {
        match self.deliver(to, reply, replacing).await {
            Err(error) if error.is::<rest::Refusal>() => {
                tracing::warn!(%error, chat = to.chat.id, "a reply was not sent");
                Ok(None)
            }
            sent => sent,
        }
    }

    /// The handle is a signed address that Discord gave, and the token is not sent to it.
    async fn download(&self, attachment: &Attachment, to: &Path) -> Result<()> {
        let request = self.rest.client.get(&attachment.id);
        net::download(request, "Discord", to, self.config.recording_limit()).await
    }

    async fn survey(&self, inquiry: &Inquiry) -> Result<Survey> {
        self.survey_rooms(inquiry).await
    }

    async fn is_deaf(&self, _: i64) -> bool {
        !self.reads_content()
    }
}

/// One of serenity's ids, from the number that Krawl keeps.
fn id<T: From<u64>>(number: i64) -> T {
    number.unsigned_abs().max(1).into()
}
