//! The commands with which owners let people and groups in, and shut them out.

use anyhow::{Result, bail};
use chrono::TimeDelta;

use super::{Asker, Assistant};
use crate::{
    domain::{Account, Cause, Command, RichText, Style, Trust},
    present,
    store::Party,
    text::codes,
};

const INVITATION_DAYS: i64 = 7;

impl Assistant {
    pub(super) async fn govern(&self, asker: &Asker, command: Command, words: &str) -> Result<()> {
        let Asker { language, ref outbox, .. } = *asker;
        asker.require(Trust::Owner)?;
        let group = asker.inbound.as_ref().and_then(|inbound| inbound.chat.group());
        let named = || words.parse::<Account>().map_err(|error| Cause::InvalidInput.with(error));
        let done = |key, account: Account| {
            outbox.reply(language.say_with(key, [("account", account.to_string().into())]))
        };
        match (command, group) {
            // Reception has let the group in, or this would not have been heard.
            (Command::Approve, Some(_)) if words.is_empty() => asker.welcome(),
            (Command::Revoke, Some(group)) if words.is_empty() => {
                self.store.revoke(&[group]).await?;
                outbox.reply(language.say("revoked-here"));
            }
            (_, Some(_)) => outbox.reply(language.say("private-only")),
            (Command::People, _) => outbox.reply(self.people(asker).await?),
            (Command::Invite, _) if words.is_empty() => {
                let code = codes::fresh();
                self.store.add_code(&code, None, TimeDelta::days(INVITATION_DAYS)).await?;
                let text = language.say_with("invitation", [("days", INVITATION_DAYS.into())]);
                outbox.reply(present::with_command(text, &format!("/start {code}")));
            }
            (_, _) if words.is_empty() => outbox.reply(language.say(&format!("usage-{command}"))),
            (Command::Revoke, _) => {
                self.revoke(named()?).await?;
                done("revoked", named()?);
            }
            _ => {
                self.store.admit(named()?, command == Command::Approve, Trust::Admitted).await?;
                done("admitted", named()?);
            }
        }
        Ok(())
    }

    /// A person's other account goes with the one that is named. A group's partner stays.
    async fn revoke(&self, account: Account) -> Result<()> {
        let mut parties = self.store.linked(account).await?;
        parties.retain(|party| !party.is_group || party.account == account);
        if parties.is_empty() {
            bail!(Cause::NoSuchAccount.with(account));
        }
        if parties.iter().any(|party| self.config.trust(party.account, party.trust) == Trust::Owner)
        {
            bail!(Cause::IsOwner.with(account));
        }
        self.store.revoke(&parties.iter().map(|party| party.account).collect::<Vec<_>>()).await
    }

    async fn people(&self, asker: &Asker) -> Result<RichText> {
        let mut body = RichText::default();
        for (is_group, kind) in [(false, "people"), (true, "groups")] {
            for (party, place) in self.store.parties(is_group).await?.into_iter().zip(0..) {
                let Party { account, name, trust, library, .. } = party;
                if place == 0 {
                    body.paragraph()
                        .push(Style::Bold, asker.language.say(&format!("heading-{kind}")));
                }
                let trust = self.config.trust(account, trust).to_string();
                let values = [("trust", trust.into()), ("library", library.to_string().into())];
                let standing = asker.language.say_with(&format!("standing-{kind}"), values);
                body.line().push(Style::Code, account.to_string());
                body.plain(format!(" {name}").trim_end()).plain(format!(" · {standing}"));
            }
        }
        Ok(body)
    }
}
