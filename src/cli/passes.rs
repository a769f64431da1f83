//! `web` and `tokens`.

use anyhow::{Result, bail};
use clap::Subcommand;
use serde_json::json;

use super::library::Library;
use crate::{
    domain::{Cause, PassId},
    store::{Pass, PassKind},
    text::one_line,
};

#[derive(Subcommand)]
pub enum TokensCommand {
    /// Make a token for this library. It is shown once
    New {
        name: String,
        #[arg(long)]
        read_only: bool,
    },
    /// List this library's tokens
    List,
    /// End a token at once
    Revoke { id: i64 },
}

impl Library<'_> {
    pub async fn web(&self) -> Result<()> {
        let link = self.assistant.sign_in_link(None, self.view.shelf).await?;
        self.terminal.print(
            json!({"ok": true, "link": link}),
            format!("{}\n{link}", self.terminal.language.say("web-link")),
        );
        Ok(())
    }

    pub async fn tokens(&self, command: TokensCommand) -> Result<()> {
        let (store, library, language) =
            (&self.assistant.store, self.view.library, self.terminal.language);
        match command {
            TokensCommand::New { name, read_only } => {
                let pass = Pass {
                    shelf: self.view.shelf,
                    name: one_line(&name, 60),
                    is_read_only: read_only,
                    ..Pass::default()
                };
                let (id, token) = store.issue(PassKind::Token, &pass).await?;
                self.terminal.print(json!({"ok": true, "id": id, "token": token}), token.clone());
            }
            TokensCommand::List => {
                let tokens = store.tokens(library).await?;
                let line = |token: &Pass| {
                    format!(
                        "{}. {} · {}",
                        token.id,
                        token.name,
                        language.say(if token.is_read_only {
                            "token-reads"
                        } else {
                            "token-writes"
                        })
                    )
                };
                let text = if tokens.is_empty() {
                    language.say("tokens-empty")
                } else {
                    tokens.iter().map(line).collect::<Vec<_>>().join("\n")
                };
                let row = |token: &Pass| json!({"id": token.id, "name": token.name, "read_only": token.is_read_only, "account": token.account.map(|account| account.to_string())});
                self.terminal.print_rows(tokens.iter().map(row), text);
            }
            TokensCommand::Revoke { id } => {
                if store.tokens(library).await?.iter().all(|token| token.id.0 != id)
                    || !store.withdraw(PassId(id)).await?
                {
                    bail!(Cause::InvalidInput.with(format!("library {library} has no token {id}")));
                }
                self.terminal.print(json!({"ok": true, "id": id}), language.say("token-revoked"));
            }
        }
        Ok(())
    }
}
