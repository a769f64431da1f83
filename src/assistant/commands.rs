//! Slash commands and buttons.

use anyhow::Result;

use super::{Asker, Assistant};
use crate::{domain::Action, present};

/// The commands that platforms list in their menus. Each has a `command-NAME` text.
pub const COMMANDS: [&str; 4] = ["ask", "search", "recent", "help"];

const SEARCH_RESULTS: usize = 5;
const RECENT_ITEMS: u32 = 10;

impl Assistant {
    pub(super) async fn command(&self, asker: &Asker, name: &str, argument: &str) -> Result<()> {
        let Asker { library, language, ref outbox, .. } = *asker;
        match name {
            "start" => outbox.reply(language.say("welcome")),
            "help" => outbox.reply(language.say("help")),
            "ask" | "search" if argument.is_empty() => {
                outbox.reply(language.say(&format!("usage-{name}")))
            }
            "ask" => asker.tell(self.ask(asker, argument).await?),
            "search" => outbox.reply(present::search_results(
                &self.find(library, argument, SEARCH_RESULTS).await?,
                language,
            )),
            "recent" => outbox.reply(present::list(
                &self.store.items(library, Some(RECENT_ITEMS)).await?,
                language,
            )),
            _ => outbox.reply(language.say("unknown-command")),
        }
        Ok(())
    }

    /// A button's data can be forged, so its item is looked for in the presser's library only.
    pub(super) async fn press(&self, asker: &Asker, action: Action) -> Result<()> {
        let Asker { library, language, ref outbox, .. } = *asker;
        outbox.reply(match action {
            Action::SendText(item) => {
                present::text_file(&self.store.document(library, item).await?)
            }
            Action::AskToDelete(item) => {
                present::confirm_deletion(&self.store.item(library, item).await?, language)
            }
            Action::Keep(item) => present::stored(self.store.item(library, item).await?, language),
            Action::Delete(item) => language
                .say_with("deleted", [("title", self.ingest.delete(library, item).await?.into())])
                .into(),
        });
        Ok(())
    }
}
