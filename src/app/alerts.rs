//! Tells the owners of a lasting fault, once.

use anyhow::Result;
use tokio::sync::broadcast::error::RecvError;

use crate::{
    assistant::Assistant,
    domain::{Cause, Chat, Trust},
    present,
    store::Party,
    vitals::News,
};

pub async fn keep_owners_told(assistant: &Assistant) -> Result<()> {
    let mut news = assistant.vitals.news();
    loop {
        match news.recv().await {
            Ok(news) => {
                if let Err(error) = take_in(assistant, news).await {
                    tracing::debug!("a fault was not recorded: {error:#}");
                }
            }
            // What is lasting will be heard of again.
            Err(RecvError::Lagged(_)) => {}
            Err(closed) => return Err(closed.into()),
        }
    }
}

async fn take_in(
    Assistant { config, store, .. }: &Assistant,
    (dependency, failure): News,
) -> Result<()> {
    let fault = match failure {
        None => return store.note_success(&dependency).await,
        // That says nothing about the dependency.
        Some(failure) if failure.cause == Cause::Database => return Ok(()),
        Some(failure) => store.note_failure(&dependency, &failure).await?,
    };
    if !fault.is_lasting(chrono::Utc::now()) {
        return Ok(());
    }
    let mut owners = store.parties(false).await?;
    owners.retain(|person| {
        config.trust(person.account, person.trust) == Trust::Owner && person.chat.is_some()
    });
    // One message each, whatever accounts they have linked.
    owners.dedup_by_key(|owner| owner.library);
    let message = |owner: Party| {
        let chat =
            Chat { platform: owner.account.platform, id: owner.chat?, topic: None, group: None };
        let language = owner.settings.language.or(config.language).unwrap_or(owner.language);
        Some((chat, present::alert(&dependency, &fault, language).into()))
    };
    let messages: Vec<_> = owners.into_iter().filter_map(message).collect();
    if messages.is_empty() { Ok(()) } else { store.tell_once(&fault, messages).await }
}
