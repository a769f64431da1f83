//! The ways out of the chat: signing in on the web, an export, and tools for other agents.

use std::{io::Cursor, sync::Arc};

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::{Asker, Assistant};
use crate::{
    agent::{self, Turn},
    domain::{Account, Cause, Failure, Reply, RichText, ShelfId, Style},
    skills::{Loadout, Skill},
    store::{Pass, PassKind},
    transfer,
};

/// What Discord takes, which is less than Telegram does.
const FILE_BYTES: usize = 10_000_000;

impl Assistant {
    /// With no `account`, it is for the operator.
    pub async fn sign_in_link(&self, account: Option<Account>, shelf: ShelfId) -> Result<String> {
        let (_, code) =
            self.store.issue(PassKind::SignIn, &Pass { account, shelf, ..Pass::default() }).await?;
        Ok(crate::net::endpoint(&self.config.web_address(), &format!("sign-in?code={code}")))
    }

    pub(super) async fn offer_web(&self, asker: &Asker) -> Result<()> {
        if asker.is_in_group() {
            asker.outbox.reply(asker.language.say("private-only"));
            return Ok(());
        }
        let link = self
            .sign_in_link(asker.inbound.as_ref().map(|inbound| inbound.sender), asker.view().shelf)
            .await?;
        let mut body = RichText::from(asker.language.say("web-link"));
        // A platform makes no link of a local address, so that one is for copying.
        let style =
            if self.config.public_url.is_some() { Style::Link(link.clone()) } else { Style::Code };
        let label =
            if self.config.public_url.is_some() { asker.language.say("web-sign-in") } else { link };
        body.paragraph().push(style, label);
        if self.config.public_url.is_none() {
            body.paragraph().plain(asker.language.say("web-is-local"));
        }
        asker.outbox.reply(body);
        Ok(())
    }

    pub(super) async fn send_export(&self, asker: &Asker) -> Result<()> {
        asker.view().require_admin()?;
        if asker.inbound.is_none() {
            bail!(Cause::InvalidInput.with("in a terminal, run `krawl export FILE.zip`"));
        }
        let (view, mut zip) = (
            if asker.is_in_group() { asker.view().clone() } else { asker.view().own_part() },
            vec![0; FILE_BYTES],
        );
        // A slice cannot grow, so a library that is too large is given up early.
        let mut space = Cursor::new(&mut zip[..]);
        let written = transfer::export(&self.store, &view, &mut space).await;
        let length = space.position() as usize;
        match written {
            Err(_) if length == FILE_BYTES => {
                asker.outbox.reply(asker.language.say("export-too-large"))
            }
            written => {
                written?;
                zip.truncate(length);
                asker.outbox.reply(Reply::File {
                    name: format!("krawl-{}.zip", view.settings.today()),
                    contents: zip,
                });
            }
        }
        Ok(())
    }

    /// Calls a skill's tool with no model. A document in the result comes whole.
    pub async fn call_tool(&self, name: &str, arguments: Value, turn: &Turn) -> Result<Value> {
        let has_it = |skill: &Arc<Skill>| {
            skill.header.wiring.offered().any(|tool| tool == name)
                || arguments["skill_name"] == *skill.header.name
        };
        let mut candidates: Vec<_> =
            self.skills.catalogue().skills.into_values().filter(has_it).collect();
        candidates.retain(|skill| skill.is_allowed(turn.view.library, &turn.view.settings));
        // The skill that a built-in tool is best known by has a trigger.
        candidates.sort_by_key(|skill| skill.header.wiring.triggers.is_empty());
        let skill = candidates.first().ok_or_else(|| {
            Cause::InvalidInput.with(format!("no skill here has a tool named {name}"))
        })?;
        if let Some(reason) = skill.obstacle(&self.config) {
            bail!(
                Cause::InvalidInput
                    .with(format!("{} is unavailable, as {reason}", skill.header.name))
            );
        }
        let loadout = Loadout::new(&self.skills, &turn.view, &[]);
        loadout.load(&skill.header.name)?;
        let mut result =
            agent::invoke(&loadout.kit(&turn.view).tools, name, arguments, turn).await.result;
        if let Some(handle) = result["document"]["handle"].as_str() {
            result["document"] = json!(turn.document(handle)?);
        }
        let failure = turn.findings().failure.take();
        Ok(failure.map_or(Ok(result), Err::<_, Failure>)?)
    }
}
