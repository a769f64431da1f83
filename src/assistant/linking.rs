//! Joining a Telegram account and a Discord account into one library.
//!
//! One side asks for a code and the other enters it. Each then confirms, having been shown the
//! other's name, so a code that a third party has seen is of no use to them.

use anyhow::{Result, bail};
use chrono::TimeDelta;

use super::{Asker, Assistant};
use crate::{
    domain::{Cause, CodeId, Side},
    present,
    store::Code,
    text::codes,
};

const CODE_MINUTES: i64 = 10;

impl Assistant {
    pub(super) async fn link(&self, asker: &Asker, words: &str) -> Result<()> {
        let Asker { language, ref outbox, .. } = *asker;
        let here = side(asker)?;
        self.require_unlinked(&here).await?;
        if words.is_empty() {
            let code = codes::fresh();
            self.store.add_code(&code, Some(&here), TimeDelta::minutes(CODE_MINUTES)).await?;
            let key = if asker.is_in_group() { "link-offer-group" } else { "link-offer-person" };
            let text = language.say_with(key, [("minutes", CODE_MINUTES.into())]);
            outbox.reply(present::with_command(text, &format!("/link {code}")));
            return Ok(());
        }
        let code = self.store.find_code(&codes::read(words).unwrap_or_default()).await?;
        let Some(Code { id, offerer: Some(offerer), .. }) = code else {
            bail!(Cause::BadCode.with(""))
        };
        if offerer.account.platform == here.account.platform
            || offerer.chat.group.is_some() != asker.is_in_group()
        {
            bail!(Cause::CannotLink.with(""));
        }
        if !self.store.take_code(id, &here).await? {
            bail!(Cause::BadCode.with(""));
        }
        outbox.reply(present::confirm_link(id, &offerer, language));
        Ok(())
    }

    pub(super) async fn settle_link(&self, asker: &Asker, id: CodeId, agrees: bool) -> Result<()> {
        let Asker { language, ref outbox, .. } = *asker;
        let here = side(asker)?;
        let Some(Code {
            offerer: Some(offerer), taker: Some(taker), is_confirmed_by_taker, ..
        }) = self.store.code(id).await?
        else {
            bail!(Cause::BadCode.with(""))
        };
        let (is_taker, is_offerer) =
            (here.account == taker.account, here.account == offerer.account);
        if !agrees && (is_taker || is_offerer) {
            self.store.drop_code(id).await?;
            outbox.reply(language.say("link-cancelled"));
        } else if is_taker {
            self.store.confirm_code(id).await?;
            self.store
                .tell(offerer.chat, present::confirm_link(id, &taker, offerer.language))
                .await?;
            outbox.reply(language.say("link-waits"));
        } else if is_offerer && is_confirmed_by_taker {
            tokio::try_join!(self.require_unlinked(&offerer), self.require_unlinked(&taker))?;
            self.store.link([offerer.account, taker.account]).await?;
            self.store.drop_code(id).await?;
            self.store.tell(taker.chat, taker.language.say("linked").into()).await?;
            outbox.reply(language.say("linked"));
        } else {
            bail!(Cause::BadCode.with(""));
        }
        Ok(())
    }

    pub(super) async fn unlink(&self, asker: &Asker) -> Result<()> {
        let was_linked = self.store.unlink(side(asker)?.account).await?;
        asker.outbox.reply(asker.language.say(if was_linked { "unlinked" } else { "not-linked" }));
        Ok(())
    }

    /// A third account would join without having been shown to the first.
    async fn require_unlinked(&self, side: &Side) -> Result<()> {
        if self.store.linked(side.account).await?.len() > 1 {
            bail!(Cause::CannotLink.with(""));
        }
        Ok(())
    }
}

fn side(asker: &Asker) -> Result<Side> {
    asker.view().require_admin()?;
    Ok(asker.inbound.as_ref().ok_or(Cause::CannotLink.with(""))?.into())
}
