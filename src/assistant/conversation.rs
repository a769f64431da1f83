//! A message's way through triggers, the agent loop and the citation check.

use std::{slice, sync::Arc};

use anyhow::{Result, bail};

use super::{Asker, Assistant};
use crate::{
    agent::{self, Task, Turn},
    domain::{Answer, Cause, Failure, Message, Source},
    present,
    skills::{Loadout, Signal},
    store::Exchange,
    text::{
        citation,
        intent::{self, Intent},
        links, one_line,
    },
};

/// Of each earlier message. Six exchanges then fit a small model's context with room to spare.
const REMEMBERED_CHARS: usize = 600;

impl Assistant {
    /// Returns the answer, if the message calls for one besides its cards.
    pub(super) async fn converse(
        &self,
        asker: &Asker,
        message: Message,
        file: Option<Source>,
        intent: Option<Intent>,
    ) -> Result<Option<Answer>> {
        if message.links.len() > self.config.max_links {
            bail!(
                Cause::OverLimit.with(format!("{} links (KRAWL_MAX_LINKS)", self.config.max_links))
            );
        }
        let mut sources: Vec<Source> =
            message.links.iter().cloned().map(Source::Link).chain(file).collect();
        if sources.is_empty() && message.words.trim().is_empty() {
            asker.outbox.reply(asker.language.say("nothing-to-save"));
            return Ok(None);
        }
        let addresses: Vec<String> = sources.iter().map(Source::address).collect();
        let intent = intent.unwrap_or_else(|| intent::read(&message.words, !sources.is_empty()));

        let history = match &asker.conversation {
            Some(conversation) => self.store.history(asker.library, conversation).await?,
            None => Vec::new(),
        };
        sources.extend(
            history.iter().flat_map(|exchange| links::find(&exchange.asked)).map(Source::Link),
        );
        let loaded = history.last().map(|exchange| exchange.skills.as_slice()).unwrap_or_default();
        let loadout = Loadout::new(Arc::clone(&self.skills), self.tools.clone(), loaded);
        let turn = Turn {
            id: asker.turn,
            library: asker.library,
            language: asker.language,
            sources,
            note: note(&intent, &message),
            outbox: asker.outbox.clone(),
            findings: Default::default(),
        };
        let task = Task {
            history: history
                .into_iter()
                .map(|exchange| (exchange.asked, exchange.answered))
                .collect(),
            message: for_the_model(&message, &addresses),
            done: Vec::new(),
        };
        let answer = self.route(&turn, &loadout, intent, &message.words, &addresses, task).await?;

        if let Some(conversation) = &asker.conversation {
            let exchange = Exchange {
                asked: with_addresses(
                    one_line(&message.words, REMEMBERED_CHARS),
                    &addresses[..addresses.len().min(5)],
                ),
                answered: one_line(&recap(&turn, answer.as_ref()), REMEMBERED_CHARS),
                skills: loadout.names(),
            };
            self.store.remember(asker.library, conversation, &exchange).await?;
        }
        Ok(answer)
    }

    async fn route(
        &self,
        turn: &Turn,
        loadout: &Arc<Loadout>,
        intent: Intent,
        words: &str,
        addresses: &[String],
        mut task: Task,
    ) -> Result<Option<Answer>> {
        match &intent {
            Intent::Save { .. } | Intent::SaveAndAsk(_) => {
                task.done = loadout.fire(Signal::Link, addresses, turn).await?
            }
            Intent::Instruct => {
                task.done = loadout.fire(Signal::LinkWithInstruction, addresses, turn).await?
            }
            Intent::Ask(_) | Intent::Other => {}
        }
        let all_failed = task.done.iter().all(|outcome| outcome.result["ok"] == false);
        let question = match &intent {
            // Each link has had its card, or its reason.
            Intent::Save { .. } if !task.done.is_empty() => return Ok(None),
            Intent::SaveAndAsk(_) if !task.done.is_empty() && all_failed => return Ok(None),
            Intent::Ask(question) | Intent::SaveAndAsk(question) => {
                task.done
                    .extend(loadout.fire(Signal::Question, slice::from_ref(question), turn).await?);
                question
            }
            _ => words,
        };

        let setback = match &self.model {
            Some(model) => {
                match agent::run(model, &self.config, turn, task, || loadout.kit()).await {
                    Ok(draft) => {
                        return Ok(Some(citation::check(
                            &draft,
                            question,
                            &turn.findings().evidence,
                        )));
                    }
                    Err(failure) => Some(failure),
                }
            }
            None => None,
        };
        if let Some(failure) = &setback {
            tracing::warn!(%failure, "answering without the model");
        }
        without_model(turn, loadout, &intent, question, addresses, setback).await
    }
}

/// Links are saved whatever the words asked, and any other words are searched for.
async fn without_model(
    turn: &Turn,
    loadout: &Arc<Loadout>,
    intent: &Intent,
    question: &str,
    addresses: &[String],
    setback: Option<Failure>,
) -> Result<Option<Answer>> {
    match intent {
        Intent::Instruct | Intent::Save { .. } => {
            if turn.findings().saved.len() < addresses.len() {
                loadout.fire(Signal::Link, addresses, turn).await?;
            }
            let why = setback.map_or_else(
                || turn.language.say("instruction-needs-model"),
                |failure| present::failure(&failure, turn.language),
            );
            turn.outbox.reply(why);
            return Ok(None);
        }
        Intent::Other => drop(loadout.fire(Signal::Question, &[question.to_owned()], turn).await?),
        Intent::Ask(_) | Intent::SaveAndAsk(_) => {}
    }
    let mut findings = turn.findings();
    // A search that failed must not pass for one that found nothing.
    match findings.failure.take() {
        Some(failure)
            if findings.evidence.is_empty() && failure.cause != Cause::InvalidArguments =>
        {
            Err(failure.into())
        }
        _ => Ok(Some(Answer {
            setback,
            ..citation::quote_all(question, &findings.evidence, turn.language)
        })),
    }
}

/// The sender's remark, and what a forwarded post says besides its links.
fn note(intent: &Intent, message: &Message) -> Option<String> {
    let remark = match intent {
        Intent::Save { note } => note.clone(),
        _ => None,
    };
    let post = message.forwarded.as_deref().map(|post| one_line(&links::remove(post), usize::MAX));
    let lines: Vec<String> = remark
        .into_iter()
        .chain(post)
        .filter(|line| line.contains(char::is_alphanumeric))
        .collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn for_the_model(message: &Message, addresses: &[String]) -> String {
    let mut text = with_addresses(message.words.clone(), addresses);
    if let Some(post) = &message.forwarded {
        text.push_str(&format!(
            "\n\n<forwarded_post>\n{}\n</forwarded_post>",
            post.replace('<', "&lt;")
        ));
    }
    text
}

/// Adds the addresses that are not in the words: hidden links, and the attachment.
fn with_addresses(mut words: String, addresses: &[String]) -> String {
    for address in addresses {
        if !words.contains(address) {
            words.extend(["\n", address]);
        }
    }
    words.trim().to_owned()
}

/// What a later turn needs to know of this one.
fn recap(turn: &Turn, answer: Option<&Answer>) -> String {
    let findings = turn.findings();
    let saved =
        findings.saved.iter().map(|item| format!("Saved as item {}: {}.", item.id, item.title));
    let lines: Vec<String> =
        saved.chain(answer.map(|answer| citation::without_markers(&answer.text))).collect();
    Some(lines.join(" "))
        .filter(|recap| !recap.trim().is_empty())
        .unwrap_or_else(|| "Nothing was saved.".into())
}
