//! The one place that decides whose messages are taken, and commits them.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, MutexGuard},
};

use anyhow::Result;

use super::{Access, Channel, post};
use crate::{
    domain::{Account, Command, Failure, Inbound, Message, Reply, Request, Saving, Trust},
    present, process,
    store::Party,
    text::codes,
};

const REMEMBERED_STRANGERS: usize = 100_000;

pub struct Reception {
    pub access: Arc<Access>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    claim_code: Option<String>,
    /// Those who are told when nothing can be stored. The database cannot say who they are then.
    known: HashSet<Account>,
    refused: HashSet<Account>,
    /// Those who have been told that nothing can be stored, since something last was.
    warned: HashSet<Account>,
}

impl Reception {
    pub async fn open(access: Arc<Access>) -> Result<Self> {
        let Access { config, store, .. } = &*access;
        for owner in &config.owners {
            // It is the settings that make them owners, and only while they are listed there.
            store.admit(*owner, false, Trust::Guest).await?;
        }
        let parties = store.all_parties().await?;
        let trust = |party: &Party| config.trust(party.account, party.trust);
        let state = State {
            claim_code: parties.iter().all(|party| trust(party) < Trust::Owner).then(codes::fresh),
            known: parties
                .iter()
                .filter(|party| trust(party) > Trust::Guest)
                .map(|party| party.account)
                .collect(),
            ..State::default()
        };
        Ok(Self { access, state: Mutex::new(state) })
    }

    /// Takes a channel's messages whenever no other process does. Returns as [`Channel::listen`] does.
    pub async fn attend(&self, channel: &Arc<dyn Channel>) -> Result<()> {
        let platform = channel.platform();
        let mut claim = self.access.store.claim(format!("listen to {platform}"));
        loop {
            if claim.is_ours().await != Some(true) {
                tracing::info!(%platform, "standing by while another process takes the messages");
                claim.until_ours_is(true).await;
                tracing::info!(%platform, "taking the messages");
            }
            // While the database is away it goes on, to tell people so.
            tokio::select! {
                ended = Arc::clone(channel).listen(self) => return ended,
                () = claim.until_ours_is(false) => {}
            }
        }
    }

    /// The code that makes its sender the owner, while there is none.
    pub fn claim_code(&self) -> Option<String> {
        self.state().claim_code.clone()
    }

    /// Once this succeeds, the event is dealt with or stored, and may be confirmed.
    pub async fn receive(&self, mut inbound: Inbound) -> Result<()> {
        if let Some(group) = inbound.chat.group() {
            self.access.saw(inbound.sender, group);
        }
        // A group's talk ends here, before any query.
        if !inbound.is_addressed {
            let Some(links) = post::overheard(&inbound.request) else { return Ok(()) };
            inbound.request = Request::Message(links);
        }
        inbound.language = self.access.config.language.unwrap_or(inbound.language);
        let Err(error) = self.take(&mut inbound).await else { return Ok(()) };

        // A full disk shows itself as a database that has gone away.
        let config = &self.access.config;
        let failure =
            Failure::from(process::ensure_room(&config.data_dir, config).err().unwrap_or(error));
        let mut state = self.state();
        if inbound.is_addressed
            && state.known.contains(&inbound.place())
            && state.warned.insert(inbound.place())
        {
            let language = inbound.language;
            self.say(
                inbound,
                format!(
                    "{}\n{}",
                    present::failure(&failure, language),
                    language.say("message-waits")
                ),
            );
        }
        Err(failure.into())
    }

    async fn take(&self, inbound: &mut Inbound) -> Result<()> {
        let store = &self.access.store;
        self.redeem_code(inbound).await?;
        let place = match inbound.chat.group() {
            Some(group) => self.let_group_in(inbound, group).await?,
            None => self.let_person_in(inbound).await?,
        };
        let Some(place) = place else {
            self.refuse(inbound);
            return Ok(());
        };
        if !inbound.is_addressed && place.settings.saving == Saving::Asked {
            return Ok(());
        }
        if inbound.is_edit {
            let Request::Message(message) = &inbound.request else { return Ok(()) };
            match store.added_links(inbound, &message.links).await? {
                Some(links) if links.is_empty() => return Ok(()),
                Some(links) => {
                    inbound.request = Request::Message(Message {
                        words: message.words.clone(),
                        links,
                        ..Message::default()
                    })
                }
                None => {}
            }
        }
        let name = inbound.group_name.as_ref().unwrap_or(&inbound.sender_name);
        store
            .describe(
                place.account,
                name,
                Some(inbound.chat.id).filter(|_| !place.is_group),
                inbound.language,
            )
            .await?;
        let is_new = store.accept(inbound).await?;

        let mut state = self.state();
        state.warned.clear();
        state.refused.remove(&place.account);
        state.known.insert(place.account);
        if is_new && inbound.is_addressed && !inbound.is_broadcast {
            let (channel, inbound) =
                (Arc::clone(self.access.channel(inbound.chat.platform)?), inbound.clone());
            tokio::spawn(async move { channel.acknowledge(&inbound).await });
        }
        Ok(())
    }

    /// Lets in whoever brings the claim code or an invitation, or a code to link with.
    async fn redeem_code(&self, inbound: &mut Inbound) -> Result<()> {
        let (store, sender) = (&self.access.store, inbound.sender);
        let (code, is_link) = match &inbound.request {
            Request::Command(command, words) => (codes::read(words), *command == Command::Link),
            Request::Message(message) => (codes::read(&message.words), false),
            _ => return Ok(()),
        };
        // Telegram gives chats negative ids, and a chat that posts is nobody's account.
        let Some(code) = code.filter(|_| sender.id > 0) else { return Ok(()) };
        if self.claim_code().as_ref() == Some(&code) {
            store.admit(sender, false, Trust::Owner).await?;
            self.state().claim_code = None;
            tracing::info!(owner = %sender, "the bot is claimed");
            let command =
                if inbound.chat.group.is_some() { Command::Approve } else { Command::Start };
            inbound.request = Request::Command(command, String::new());
        } else if let Some(found) =
            store.find_code(&code).await?.filter(|_| inbound.chat.group.is_none())
        {
            match found.offerer {
                // An owner who tries an invitation out must not use it up.
                None if self.access.person(sender).await?.1 < Some(Trust::Admitted) => {
                    store.admit(sender, false, Trust::Admitted).await?;
                    store.drop_code(found.id).await?;
                    inbound.request = Request::Command(Command::Start, String::new());
                }
                Some(_) if is_link => store.admit(sender, false, Trust::Guest).await?,
                _ => {}
            }
        }
        Ok(())
    }

    async fn let_group_in(&self, inbound: &Inbound, group: Account) -> Result<Option<Party>> {
        let store = &self.access.store;
        let known = store.party(group).await?;
        let needed = match &inbound.request {
            // A group that an owner has shut out is not let back in by others.
            Request::Joined if known.is_none() => Trust::Admitted,
            Request::Joined => Trust::Owner,
            Request::Command(Command::Approve, words) if words.is_empty() => Trust::Owner,
            _ => return Ok(known.filter(Party::is_approved_group)),
        };
        if self.access.person(inbound.sender).await?.1 >= Some(needed) {
            store.admit(group, true, Trust::Admitted).await?;
        }
        Ok(store.party(group).await?.filter(Party::is_approved_group))
    }

    /// A team's members are let in as guests. What a guest may do is checked with each request.
    async fn let_person_in(&self, inbound: &Inbound) -> Result<Option<Party>> {
        let (store, sender) = (&self.access.store, inbound.sender);
        if store.party(sender).await?.is_none() && self.access.may_be_in_a_team(sender).await? {
            store.admit(sender, false, Trust::Guest).await?;
        }
        store.party(sender).await
    }

    /// Says so once, unless the platform waits for an answer or a code was tried.
    fn refuse(&self, inbound: &Inbound) {
        if !inbound.is_addressed || inbound.is_broadcast {
            return;
        }
        let mut state = self.state();
        if state.refused.len() >= REMEMBERED_STRANGERS {
            state.refused.clear();
        }
        let has_code = matches!(&inbound.request, Request::Command(Command::Start | Command::Link, words) if !words.is_empty());
        if state.refused.insert(inbound.place()) || inbound.interaction.is_some() || has_code {
            let text = match state.claim_code {
                Some(_) => inbound.language.say("refusal-unclaimed"),
                None if has_code && inbound.chat.group.is_none() => {
                    inbound.language.say("refusal-code")
                }
                None => present::refusal(inbound),
            };
            self.say(inbound.clone(), text);
        }
    }

    /// In the background, so that a rate limit on one chat does not hold up the rest.
    fn say(&self, inbound: Inbound, text: String) {
        let access = Arc::clone(&self.access);
        tokio::spawn(async move {
            let send = async {
                access
                    .channel(inbound.chat.platform)?
                    .send(&(&inbound).into(), &Reply::Refusal(text), None)
                    .await
            };
            if let Err(error) = send.await {
                tracing::warn!(%error, "a notice was not sent");
            }
        });
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("not poisoned")
    }
}
