//! Sends and edits messages, within Telegram's limits on length and rate.

use std::{path::Path, time::Duration};

use anyhow::{Result, bail};
use async_trait::async_trait;
use teloxide::{
    ApiError, RequestError,
    prelude::*,
    requests::Output,
    types::{
        ChatAction, FileId, InlineKeyboardMarkup, InputFile, LinkPreviewOptions, MessageId,
        ParseMode, ReactionType, ReplyParameters, ThreadId,
    },
};
use tokio::time::Instant;

use super::{Telegram, markup};
use crate::{
    bot::{Channel, split::split},
    domain::{self, Attachment, Cause, Inbound, Reply, RichText},
    net,
};

const NETWORK_TRIES: u32 = 3;
const NO_PREVIEW: LinkPreviewOptions = LinkPreviewOptions {
    is_disabled: true,
    url: None,
    prefer_small_media: false,
    prefer_large_media: false,
    show_above_text: false,
};

/// Where a reply to an inbound message goes.
#[derive(Clone, Copy)]
struct Target {
    chat: ChatId,
    topic: Option<ThreadId>,
    message: MessageId,
}

impl From<&Inbound> for Target {
    fn from(inbound: &Inbound) -> Self {
        let topic = inbound.chat.topic.map(|topic| ThreadId(MessageId(topic as i32)));
        Self { chat: ChatId(inbound.chat.id), topic, message: MessageId(inbound.message_id as i32) }
    }
}

impl Target {
    fn as_reply(self) -> ReplyParameters {
        ReplyParameters::new(self.message).allow_sending_without_reply()
    }
}

#[async_trait]
impl Channel for Telegram {
    async fn acknowledge(&self, inbound: &Inbound) {
        let to = Target::from(inbound);
        let shown = match &inbound.request {
            domain::Request::Press(_) => return,
            domain::Request::Message(message) if message.brings_sources() => {
                let eyes = ReactionType::Emoji { emoji: "👀".into() };
                self.paced(
                    to.chat,
                    self.bot.set_message_reaction(to.chat, to.message).reaction([eyes]),
                )
                .await
            }
            _ => {
                let mut typing = self.bot.send_chat_action(to.chat, ChatAction::Typing);
                typing.message_thread_id = to.topic;
                self.paced(to.chat, typing).await
            }
        };
        if let Err(error) = shown {
            tracing::debug!(error = describe(&error), "a message was not acknowledged");
        }
    }

    async fn send(
        &self,
        inbound: &Inbound,
        reply: &Reply,
        replacing: Option<i64>,
    ) -> Result<Option<i64>> {
        match self.deliver(inbound.into(), reply, replacing.map(|id| MessageId(id as i32))).await {
            Ok(first) => Ok(first.map(|id| id.0.into())),
            Err(error) if is_passing(&error) => {
                bail!(Cause::Unreachable.with(format!("Telegram: {}", describe(&error))))
            }
            Err(error) => {
                tracing::warn!(
                    error = describe(&error),
                    chat = inbound.chat.id,
                    "Telegram refused a reply"
                );
                Ok(None)
            }
        }
    }

    async fn download(&self, attachment: &Attachment, to: &Path) -> Result<()> {
        let file = match self.bot.get_file(FileId(attachment.id.clone())).await {
            Ok(file) => file,
            Err(error) if describe(&error).contains("file is too big") => {
                bail!(Cause::FileTooBig.with("20 MB"))
            }
            Err(error) => bail!(Cause::Unreachable.with(format!("Telegram: {}", describe(&error)))),
        };
        let limit = self.config.recording_limit();
        // A Bot API server in local mode gives a path on its own disk.
        if file.path.starts_with('/') {
            limit.check(file.size.into())?;
            return Ok(tokio::fs::symlink(&file.path, to).await?);
        }
        let url = net::endpoint(
            &self.config.telegram_api_url,
            &format!("file/bot{}/{}", self.bot.token(), file.path),
        );
        let response =
            self.bot.client().get(url).send().await.and_then(reqwest::Response::error_for_status);
        let response = response.map_err(|error| {
            Cause::Unreachable.with(format!("Telegram: {}", net::cause_of(&error.without_url())))
        })?;
        net::save_body(response, to, limit, |_, _| {}).await
    }
}

impl Telegram {
    async fn deliver(
        &self,
        to: Target,
        reply: &Reply,
        mut replacing: Option<MessageId>,
    ) -> Result<Option<MessageId>, RequestError> {
        match reply {
            Reply::File { name, contents } => {
                let file = InputFile::memory(contents.clone()).file_name(name.clone());
                let mut request =
                    self.bot.send_document(to.chat, file).reply_parameters(to.as_reply());
                request.message_thread_id = to.topic;
                Ok(Some(self.paced(to.chat, request).await?.id))
            }
            Reply::Text { body, buttons } => {
                let parts = split(body, markup::LIMITS);
                let mut first = None;
                for (part, number) in parts.iter().zip(1..) {
                    let keyboard = markup::keyboard(buttons).filter(|_| number == parts.len());
                    first = first.or(Some(self.put(to, part, keyboard, replacing.take()).await?));
                }
                Ok(first)
            }
        }
    }

    async fn put(
        &self,
        to: Target,
        part: &RichText,
        keyboard: Option<InlineKeyboardMarkup>,
        replacing: Option<MessageId>,
    ) -> Result<MessageId, RequestError> {
        let html = markup::html(part);
        if let Some(message) = replacing {
            let mut edit = self
                .bot
                .edit_message_text(to.chat, message, &html)
                .parse_mode(ParseMode::Html)
                .link_preview_options(NO_PREVIEW);
            edit.reply_markup.clone_from(&keyboard);
            match self.paced(to.chat, edit).await {
                Ok(_) | Err(RequestError::Api(ApiError::MessageNotModified)) => return Ok(message),
                Err(error) if is_passing(&error) => return Err(error),
                // The person may have deleted it.
                Err(_) => {}
            }
        }
        let mut request = self
            .bot
            .send_message(to.chat, html)
            .parse_mode(ParseMode::Html)
            .link_preview_options(NO_PREVIEW)
            .reply_parameters(to.as_reply());
        request.message_thread_id = to.topic;
        request.reply_markup = keyboard.map(Into::into);
        match self.paced(to.chat, request.clone()).await {
            // Telegram has rules of its own on what a link may be. The words must still arrive.
            Err(error) if describe(&error).contains("Bad Request") => {
                (request.text, request.parse_mode) = (part.text(), None);
                self.paced(to.chat, request).await
            }
            sent => sent,
        }
        .map(|message| message.id)
    }

    /// Waits out a 429 for as long as Telegram says, and has the chat's other calls wait too.
    async fn paced<R: Request<Err = RequestError>>(
        &self,
        chat: ChatId,
        request: R,
    ) -> Result<Output<R>, RequestError> {
        let quiet = || self.quiet_until.lock().expect("not poisoned");
        let mut tries = 0;
        loop {
            let until = quiet().get(&chat.0).copied();
            if let Some(until) = until {
                tokio::time::sleep_until(until).await;
                quiet().retain(|_, until| *until > Instant::now());
                continue;
            }
            tries += 1;
            let wait = match request.send_ref().await {
                Err(RequestError::RetryAfter(wait)) => wait.duration(),
                Err(error) if is_passing(&error) && tries < NETWORK_TRIES => {
                    Duration::from_secs(tries.into())
                }
                result => return result,
            };
            quiet().insert(chat.0, Instant::now() + wait);
        }
    }
}

fn is_passing(error: &RequestError) -> bool {
    match error {
        RequestError::Api(ApiError::Unknown(text)) => {
            !text.starts_with("Bad Request") && !text.starts_with("Forbidden")
        }
        RequestError::Api(_) | RequestError::MigrateToChatId(_) => false,
        _ => true,
    }
}

/// Without the URL, which has the token, and without a raw reply, which has people's words.
pub fn describe(error: &RequestError) -> String {
    match error {
        RequestError::Api(error) => error.to_string(),
        other => net::cause_of(other),
    }
}
