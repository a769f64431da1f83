//! The one place that decides whose messages are taken, and commits them.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard},
};

use anyhow::Result;

use super::Channel;
use crate::{
    config::Config,
    domain::{Account, Failure, Inbound, LibraryId, Request},
    present, process,
    store::Store,
};

const REMEMBERED_STRANGERS: usize = 100_000;
/// 48 bits, which cannot be guessed at a chat's rate of messages.
const CLAIM_CODE_LENGTH: usize = 12;

pub struct Reception {
    config: Arc<Config>,
    store: Store,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// In memory, so that a stranger costs no query.
    owners: HashMap<Account, LibraryId>,
    claim_code: Option<String>,
    refused: HashSet<Account>,
    /// Those who have been told that nothing can be stored, since something last was.
    warned: HashSet<Account>,
}

impl Reception {
    /// Owners are those in the settings, or else whoever has used a claim code.
    pub async fn open(config: Arc<Config>, store: Store) -> Result<Self> {
        let mut state = State::default();
        for owner in &config.owners {
            state.owners.insert(*owner, store.add_owner(*owner, false).await?);
        }
        if config.owners.is_empty() {
            state.owners.extend(store.claimants().await?);
        }
        let new_code = || uuid::Uuid::new_v4().simple().to_string()[..CLAIM_CODE_LENGTH].to_owned();
        state.claim_code = state.owners.is_empty().then(new_code);
        Ok(Self { config, store, state: Mutex::new(state) })
    }

    /// The code that makes its sender the owner, while there is none.
    pub fn claim_code(&self) -> Option<String> {
        self.state().claim_code.clone()
    }

    /// Once this succeeds, the event is dealt with or stored, and may be confirmed.
    pub async fn receive(&self, channel: Arc<dyn Channel>, mut inbound: Inbound) -> Result<()> {
        inbound.language = self.config.language.unwrap_or(inbound.language);
        let sender = inbound.sender;
        if self.claim_code().is_some_and(|code| holds_code(&inbound.request, &code)) {
            let library = self.store.add_owner(sender, true).await?;
            let mut state = self.state();
            state.owners.insert(sender, library);
            state.claim_code = None;
            tracing::info!(owner = %sender, "the bot is claimed");
            inbound.request = Request::Command { name: "start".into(), argument: String::new() };
        }
        let Some(library) = self.state().owners.get(&sender).copied() else {
            self.refuse(channel, inbound);
            return Ok(());
        };
        match self.store.accept(library, &inbound).await {
            Ok(is_new) => {
                self.state().warned.clear();
                if is_new {
                    tokio::spawn(async move { channel.acknowledge(&inbound).await });
                }
                Ok(())
            }
            Err(error) => {
                // A full disk shows itself as a database that has gone away.
                let failure = Failure::from(
                    process::ensure_room(&self.config.data_dir, &self.config)
                        .err()
                        .unwrap_or(error),
                );
                if self.state().warned.insert(sender) {
                    let text = format!(
                        "{}\n{}",
                        present::failure(&failure, inbound.language),
                        inbound.language.say("message-waits")
                    );
                    say(channel, inbound, text);
                }
                Err(failure.into())
            }
        }
    }

    fn refuse(&self, channel: Arc<dyn Channel>, inbound: Inbound) {
        let mut state = self.state();
        if state.refused.len() >= REMEMBERED_STRANGERS {
            state.refused.clear();
        }
        if state.refused.insert(inbound.sender) {
            let key = if state.claim_code.is_some() { "refusal-unclaimed" } else { "refusal" };
            let text =
                inbound.language.say_with(key, [("account", inbound.sender.to_string().into())]);
            say(channel, inbound, text);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("not poisoned")
    }
}

fn holds_code(request: &Request, code: &str) -> bool {
    match request {
        Request::Command { argument, .. } => argument.eq_ignore_ascii_case(code),
        Request::Message(message) => message.words.trim().eq_ignore_ascii_case(code),
        Request::Press(_) => false,
    }
}

/// In the background, so that a rate limit on one chat does not hold up the rest.
fn say(channel: Arc<dyn Channel>, inbound: Inbound, text: String) {
    tokio::spawn(async move {
        if let Err(error) = channel.send(&inbound, &text.into(), None).await {
            tracing::warn!(%error, "a notice was not sent");
        }
    });
}
