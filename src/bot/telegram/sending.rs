//! Sends and edits messages, within Telegram's limits on length and rate.

use std::time::Duration;

use anyhow::{Result, bail};

use teloxide::{
    ApiError, RequestError,
    prelude::*,
    requests::Output,
    types::{
        CallbackQueryId, ChatAction, InlineKeyboardMarkup, InlineQueryId, InlineQueryResultArticle,
        InputFile, InputMessageContent, InputMessageContentText, LinkPreviewOptions, MessageId,
        ParseMode, ReactionType, ReplyParameters, ThreadId,
    },
};
use tokio::time::Instant;

use super::{Telegram, markup};
use crate::{
    bot::{Target, split::split},
    domain::{self, Cause, Inbound, Interaction, Reply, RichText},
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

const ALERT_CHARS: usize = 200;

/// A [`Target`] in teloxide's types.
#[derive(Clone, Copy)]
struct Spot {
    chat: ChatId,
    topic: Option<ThreadId>,
    message: Option<MessageId>,
}

impl From<&Target> for Spot {
    fn from(to: &Target) -> Self {
        let id = |id: i64| MessageId(id as i32);
        Self {
            chat: ChatId(to.chat.id),
            topic: to.chat.topic.map(id).map(ThreadId),
            message: to.message_id.map(id),
        }
    }
}

impl Spot {
    fn as_reply(self) -> Option<ReplyParameters> {
        Some(ReplyParameters::new(self.message?).allow_sending_without_reply())
    }
}

impl Telegram {
    pub(super) async fn show_receipt(&self, inbound: &Inbound) -> Result<(), RequestError> {
        let to = Spot::from(&inbound.into());
        match &inbound.request {
            domain::Request::Message(message) if message.brings_sources() => {
                self.react(to, "👀").await
            }
            domain::Request::Message(_) | domain::Request::Command(..) => {
                let mut typing = self.bot.send_chat_action(to.chat, ChatAction::Typing);
                typing.message_thread_id = to.topic;
                self.paced(to.chat, typing).await.map(drop)
            }
            _ => Ok(()),
        }
    }

    pub(super) async fn answer(
        &self,
        to: &Target,
        reply: &Reply,
        replacing: Option<i64>,
    ) -> Result<Option<i64>> {
        match &to.interaction {
            Some(Interaction::Inline(query)) => {
                self.suggest(query, reply).await;
                return Ok(None);
            }
            Some(Interaction::Press(press)) if !to.is_answered => {
                let mut answer = self.bot.answer_callback_query(CallbackQueryId(press.clone()));
                match reply {
                    // Only the presser sees an alert.
                    Reply::Refusal(reason) if reason.chars().count() <= ALERT_CHARS => {
                        (answer.text, answer.show_alert) = (Some(reason.clone()), Some(true));
                        if answer.await.is_ok() {
                            return Ok(None);
                        }
                    }
                    // This only stops the button's spinner.
                    _ => drop(tokio::spawn(answer.send())),
                }
            }
            _ => {}
        }
        let sent =
            match self.deliver(to.into(), reply, replacing.map(|id| MessageId(id as i32))).await {
                // The group has become a supergroup, where the old messages' ids mean others.
                Err(RequestError::MigrateToChatId(chat)) => self
                    .deliver(Spot { chat, topic: None, message: None }, reply, None)
                    .await
                    .map(|_| None),
                sent => sent,
            };
        match sent {
            Ok(first) => Ok(first.map(|id| id.0.into())),
            Err(error) if is_passing(&error) => {
                bail!(Cause::Unreachable.with(format!("Telegram: {}", describe(&error))))
            }
            Err(error) => {
                tracing::warn!(
                    error = describe(&error),
                    chat = to.chat.id,
                    "Telegram refused a reply"
                );
                Ok(None)
            }
        }
    }

    /// A query that cannot be answered at once has been replaced by the next.
    async fn suggest(&self, query: &str, reply: &Reply) {
        let suggestions =
            if let Reply::Suggestions(suggestions) = reply { &suggestions[..] } else { &[] };
        let results = suggestions.iter().enumerate().filter_map(|(place, suggestion)| {
            let text = InputMessageContentText::new(markup::html(
                split(&suggestion.body, markup::LIMITS).first()?,
            ))
            .parse_mode(ParseMode::Html);
            let article = InlineQueryResultArticle::new(
                place.to_string(),
                &suggestion.title,
                InputMessageContent::Text(text),
            );
            Some(article.description(&suggestion.excerpt).into())
        });
        // Telegram would otherwise show these results to others who type the same words.
        let answer = self
            .bot
            .answer_inline_query(InlineQueryId(query.into()), results)
            .is_personal(true)
            .cache_time(0);
        if let Err(error) = answer.await {
            tracing::debug!(error = describe(&error), "an inline search was not answered");
        }
    }

    async fn react(&self, to: Spot, emoji: &str) -> Result<(), RequestError> {
        let Some(message) = to.message else { return Ok(()) };
        let reaction = self
            .bot
            .set_message_reaction(to.chat, message)
            .reaction([ReactionType::Emoji { emoji: emoji.into() }]);
        self.paced(to.chat, reaction).await.map(drop)
    }

    async fn deliver(
        &self,
        to: Spot,
        reply: &Reply,
        mut replacing: Option<MessageId>,
    ) -> Result<Option<MessageId>, RequestError> {
        let (body, buttons) = match reply {
            Reply::Text { body, buttons } => (body, &buttons[..]),
            Reply::Refusal(reason) => (&reason.clone().into(), &[][..]),
            Reply::File { name, contents } => {
                let file = InputFile::memory(contents.clone()).file_name(name.clone());
                let mut request = self.bot.send_document(to.chat, file);
                (request.message_thread_id, request.reply_parameters) = (to.topic, to.as_reply());
                return Ok(Some(self.paced(to.chat, request).await?.id));
            }
            Reply::Nod => return self.react(to, "👌").await.map(|()| None),
            Reply::Suggestions(_) => return Ok(None),
        };
        let (parts, mut first) = (split(body, markup::LIMITS), None);
        for (part, number) in parts.iter().zip(1..) {
            let keyboard = markup::keyboard(buttons).filter(|_| number == parts.len());
            first = first.or(Some(self.put(to, part, keyboard, replacing.take()).await?));
        }
        Ok(first)
    }

    async fn put(
        &self,
        to: Spot,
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
            .link_preview_options(NO_PREVIEW);
        (request.message_thread_id, request.reply_parameters) = (to.topic, to.as_reply());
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
        RequestError::Api(ApiError::Unknown(text)) => !super::is_final(text),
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
