//! Sends and edits messages, by an interaction's webhook while that works and else in the channel.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use serenity::{
    all::{CreateAttachment, CreateEmbed, MessageFlags, MessageId},
    http::{LightMethod, Multipart, MultipartUpload, Request, Route},
};

use super::{
    Discord, id, markup,
    rest::{Refusal, with_json},
};
use crate::{
    bot::Target,
    domain::{self, Button, Inbound, Interaction, Reply, RichText, Style},
};

#[derive(Deserialize)]
struct Sent {
    id: MessageId,
}

/// One message to be sent.
#[derive(Default)]
struct Draft {
    fields: Value,
    file: Option<CreateAttachment>,
    /// Whether only the presser need see it.
    is_aside: bool,
}

impl Discord {
    /// An interaction shows by itself that it was taken.
    pub(super) async fn show_receipt(&self, inbound: &Inbound) -> Result<()> {
        match &inbound.request {
            _ if inbound.interaction.is_some() => Ok(()),
            domain::Request::Message(message) if message.brings_sources() => {
                self.react(&inbound.into(), "👀").await
            }
            _ => {
                let route = Route::ChannelTyping { channel_id: id(inbound.chat.id) };
                self.rest.call::<Value>(Request::new(route, LightMethod::Post)).await.map(drop)
            }
        }
    }

    async fn react(&self, to: &Target, reaction: &str) -> Result<()> {
        let Some(message_id) = to.message_id.map(id) else { return Ok(()) };
        let route =
            Route::ChannelMessageReactionMe { channel_id: id(to.chat.id), message_id, reaction };
        self.rest.call::<Value>(Request::new(route, LightMethod::Put)).await.map(drop)
    }

    pub(super) async fn deliver(
        &self,
        to: &Target,
        reply: &Reply,
        replacing: Option<i64>,
    ) -> Result<Option<i64>> {
        match reply {
            Reply::Text { body, buttons } => {
                let is_card = !buttons.is_empty()
                    || body.0.iter().any(|span| matches!(span.style, Style::Link(_)));
                match self.post(to, drafts(body, buttons, is_card), replacing).await {
                    // The channel may not allow embeds.
                    Err(error) if is_card && error.is::<Refusal>() => {
                        self.post(to, drafts(body, buttons, false), replacing).await
                    }
                    sent => sent,
                }
            }
            Reply::Refusal(reason) => {
                let drafts = drafts(&reason.clone().into(), &[], false);
                self.post(
                    to,
                    drafts.into_iter().map(|draft| Draft { is_aside: true, ..draft }).collect(),
                    replacing,
                )
                .await
            }
            Reply::File { name, contents } => {
                let fields = json!({"attachments": [{"id": "0", "filename": name}]});
                let file = Some(CreateAttachment::bytes(contents.clone(), name));
                self.post(to, vec![Draft { fields, file, is_aside: false }], None).await
            }
            Reply::Nod => self.react(to, "👌").await.map(|()| None),
            Reply::Suggestions(_) => Ok(None),
        }
    }

    async fn post(
        &self,
        to: &Target,
        drafts: Vec<Draft>,
        mut replacing: Option<i64>,
    ) -> Result<Option<i64>> {
        let (mut to, mut first) = (to.clone(), None);
        for draft in drafts {
            first = first.or(Some(self.put(&to, draft, replacing.take()).await?));
            to.is_answered = true;
        }
        Ok(first)
    }

    /// Takes the first way that is not refused: a token expires, and a message may be deleted.
    async fn put(&self, to: &Target, draft: Draft, replacing: Option<i64>) -> Result<i64> {
        use LightMethod::{Patch, Post};
        let (application_id, channel_id) = (self.application.id, id(to.chat.id));
        let mut ways = Vec::new();
        if let Some(interaction @ (Interaction::Command(token) | Interaction::Press(token))) =
            &to.interaction
        {
            let is_press = matches!(interaction, Interaction::Press(_));
            let is_original = if is_press {
                replacing.is_some() && replacing == to.message_id
            } else {
                !to.is_answered
            };
            ways.push(match replacing {
                _ if is_original => (
                    Patch,
                    Route::WebhookOriginalInteractionResponse { application_id, token },
                    json!({}),
                ),
                Some(message) => (
                    Patch,
                    Route::WebhookFollowupMessage {
                        application_id,
                        token,
                        message_id: id(message),
                    },
                    json!({}),
                ),
                None if is_press && draft.is_aside => (
                    Post,
                    Route::WebhookFollowupMessages { application_id, token },
                    json!({"flags": MessageFlags::EPHEMERAL}),
                ),
                None => (Post, Route::WebhookFollowupMessages { application_id, token }, json!({})),
            });
        }
        ways.extend(replacing.map(|message| {
            (Patch, Route::ChannelMessage { channel_id, message_id: id(message) }, json!({}))
        }));
        // With a nonce, a call that is repeated after a lost response posts nothing new.
        let mut new = json!({"nonce": fastrand::u64(..).to_string(), "enforce_nonce": true});
        let alone = new.clone();
        if let Some(message) = to.message_id {
            new["message_reference"] =
                json!({"message_id": message.to_string(), "fail_if_not_exists": false});
            ways.push((Post, Route::ChannelMessages { channel_id }, new));
        }
        // To reply takes a permission more than to post.
        ways.push((Post, Route::ChannelMessages { channel_id }, alone));

        let mut refusal = None;
        for (method, route, mut body) in ways {
            body["allowed_mentions"] = json!({"parse": [], "replied_user": false});
            for (name, value) in draft.fields.as_object().into_iter().flatten() {
                body[name] = value.clone();
            }
            let request = match &draft.file {
                Some(file) => Request::new(route, method).multipart(Some(Multipart {
                    upload: MultipartUpload::Attachments(vec![file.clone()]),
                    fields: Vec::new(),
                    payload_json: Some(body.to_string()),
                })),
                None => with_json(method, route, &body),
            };
            match self.rest.call::<Sent>(request).await {
                Err(error) if error.is::<Refusal>() => refusal = Some(error),
                sent => return Ok(sent?.id.into()),
            }
        }
        Err(refusal.context("there was no way to send it")?)
    }
}

/// Each field is given, since an edit leaves the others as they were.
fn drafts(body: &RichText, buttons: &[Button], as_embeds: bool) -> Vec<Draft> {
    let parts =
        markup::parts(body, if as_embeds { markup::EMBED_UNITS } else { markup::CONTENT_UNITS });
    let draft = |(part, number): (&String, usize)| {
        let components = markup::components(if number == parts.len() { buttons } else { &[] });
        let (content, embeds) = if as_embeds {
            ("", vec![CreateEmbed::new().description(part)])
        } else {
            (part.as_str(), Vec::new())
        };
        Draft {
            fields: json!({"content": content, "embeds": embeds, "components": components}),
            ..Draft::default()
        }
    };
    parts.iter().zip(1..).map(draft).collect()
}
