//! A message's way through triggers, the agent loop and the citation check.

use std::{slice, sync::Arc};

use anyhow::{Result, bail};

use super::{Asker, Assistant, memory};
use crate::{
    agent::{self, Focus, Task, Turn},
    domain::{Answer, Cause, Failure, Message, Source},
    present,
    skills::{Loadout, Signal},
    text::{
        analysis, citation,
        draft::{self, Draft},
        follow_up,
        intent::{self, Intent},
        links, one_line,
    },
};

impl Assistant {
    /// Returns the answer, if the message calls for one besides its cards.
    pub(super) async fn converse(
        &self,
        asker: &Asker,
        mut message: Message,
        files: Vec<Source>,
        intent: Option<Intent>,
    ) -> Result<Option<Answer>> {
        if message.links.len() > self.config.max_links {
            bail!(
                Cause::OverLimit.with(format!("{} links (KRAWL_MAX_LINKS)", self.config.max_links))
            );
        }
        let (mut sources, completes) = self.sources(asker, &mut message, files).await?;
        if !sources.is_empty() {
            asker.may_save()?;
        }
        if sources.is_empty() && message.words.trim().is_empty() {
            asker.outbox.reply(asker.language.say("nothing-to-save"));
            return Ok(None);
        }
        let addresses: Vec<String> = sources.iter().map(Source::address).collect();
        let intent = intent.unwrap_or_else(|| intent::read(&message.words, !sources.is_empty()));
        let may_change = intent::asks_for_change(&message.words);

        let history = self.history(asker).await?;
        let focus =
            memory::focus(&message.words, asker.about(), &history).filter(|_| addresses.is_empty());
        sources.extend(
            history.iter().flat_map(|exchange| links::find(&exchange.asked)).map(Source::Link),
        );
        let loaded = history.last().map(|exchange| exchange.skills.as_slice()).unwrap_or_default();
        let loadout = Loadout::new(&self.skills, asker.view(), loaded);
        // "Compare these three" and a reply to a card are questions, however they are worded.
        let points_at_items =
            |focus: &Focus| focus.is_exclusive || follow_up::has_no_subject(&message.words);
        let intent = match intent {
            Intent::Other if !may_change && focus.as_ref().is_some_and(points_at_items) => {
                Intent::Ask(message.words.clone())
            }
            intent => intent,
        };
        let turn = Turn {
            id: asker.turn,

            sources,

            inbound: asker.inbound.clone(),
            completes,
            note: note(&intent, &message),
            may_change,
            no_saving: asker.may_save().err(),
            ..self.blank_turn(asker.view().clone(), asker.language, asker.outbox.clone())
        };
        turn.findings().focus = focus;
        let task = Task {
            history: history
                .into_iter()
                .map(|exchange| (exchange.asked, exchange.answered))
                .collect(),
            message: for_the_model(&message, &addresses, asker),
            done: Vec::new(),
        };
        let answer = self.route(&turn, &loadout, intent, &message.words, &addresses, task).await?;

        let asked =
            with_addresses(memory::brief(&message.words), &addresses[..addresses.len().min(5)]);
        let saved = std::mem::take(&mut turn.findings().saved);
        let cited = answer.iter().flat_map(|answer| &answer.citations).map(Into::into);
        let shown = saved.iter().map(Into::into).chain(cited).collect();
        // Its numbers would mean other passages in a later turn.
        let said = answer.as_ref().map(|answer| draft::unchecked(&answer.text)).unwrap_or_default();
        self.remember(asker, &asked, &said, shown, loadout.names()).await?;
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
        let saved: Vec<_> = turn.findings().saved.iter().map(|item| item.id).take(5).collect();
        if !saved.is_empty() {
            turn.findings().focus = Some(Focus { items: saved, ..Focus::default() });
        }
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
                match agent::run(model, &self.config, turn, task, || loadout.kit(&turn.view)).await
                {
                    Ok(text) => return Ok(Some(self.check(&text, question, turn).await)),
                    Err(failure) => Some(failure),
                }
            }
            None => None,
        };
        if let Some(failure) = &setback {
            tracing::warn!(%failure, "answering without the model");
        }
        self.without_model(turn, loadout, &intent, question, addresses, setback).await
    }

    async fn check(&self, text: &str, question: &str, turn: &Turn) -> Answer {
        let evidence = turn.findings().evidence.clone();
        let draft = Draft::read(text, question, &evidence);
        let claims = draft.claims();
        // All that it gave for sources was made up.
        if draft.invents && claims.is_empty() {
            return citation::quote_all(Vec::new(), turn.language);
        }
        let mut citations = Vec::new();
        for (hit, claim) in claims {
            // "Yes [1]" says too little to be found in the passage.
            let is_thin = analysis::terms(claim).len() < 3;
            let matter = if is_thin { format!("{question} {claim}") } else { claim.to_owned() };
            citations.push(self.search.cite(hit, &matter).await);
        }
        draft.finish(citations)
    }

    /// Links are saved whatever the words asked, and any other words are searched for.
    async fn without_model(
        &self,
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
            Intent::Other if turn.may_change => {
                turn.outbox.reply(turn.language.say("change-needs-command"));
                drop(loadout.fire(Signal::Question, &[question.to_owned()], turn).await?)
            }
            Intent::Other => {
                drop(loadout.fire(Signal::Question, &[question.to_owned()], turn).await?)
            }
            Intent::Ask(_) | Intent::SaveAndAsk(_) => {}
        }
        let answers = turn.findings().answers.clone();
        let failure = turn.findings().failure.take();
        // A search that failed must not pass for one that found nothing.
        if let Some(failure) =
            failure.filter(|failure| answers.is_empty() && failure.cause != Cause::InvalidArguments)
        {
            bail!(failure);
        }
        let citations = self.point_at(&answers, question).await;
        Ok(Some(Answer { setback, ..citation::quote_all(citations, turn.language) }))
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

fn for_the_model(message: &Message, addresses: &[String], asker: &Asker) -> String {
    let mut text = with_addresses(message.words.clone(), addresses);
    text.extend(asker.about().map(|item| format!("\n\n(In reply to the card of item {item}.)")));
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
