//! Answers one request, from any platform or the terminal.

mod asker;
mod commands;
mod conversation;
mod library;
mod linking;
mod memory;
mod outside;
mod people;
mod saving;

use std::sync::Arc;

use anyhow::Result;
pub use asker::Asker;

use crate::{
    agent::Turn,
    config::Config,
    domain::{
        Answer, Cause, Citation, Command, Failure, Field, Filter, Hit, Language, Message, Outbox,
        Reply, Request, Source, View,
    },
    ingest::Ingest,
    llm::Model,
    present,
    search::Search,
    skills::Skills,
    store::Store,
    text::{
        citation, follow_up,
        intent::{self, Intent},
        links,
    },
    vitals::Vitals,
};

pub struct Assistant {
    pub config: Arc<Config>,
    pub store: Store,
    pub search: Arc<Search>,
    pub ingest: Arc<Ingest>,
    pub model: Option<Arc<Model>>,
    pub skills: Arc<Skills>,
    pub vitals: Vitals,
}

impl Assistant {
    /// Every request ends in a reply, if only one that says what went wrong.
    ///
    /// `files` are the message's attachments, downloaded.
    pub async fn respond(&self, asker: Asker, request: Request, files: Vec<Source>) {
        if let Err(failure) =
            Box::pin(self.dispatch(&asker, request, files)).await.map_err(Failure::from)
        {
            tracing::info!(%failure, "a request failed");
            asker.outbox.fail(&failure, Reply::Refusal(present::failure(&failure, asker.language)));
        }
    }

    async fn dispatch(&self, asker: &Asker, request: Request, files: Vec<Source>) -> Result<()> {
        let is_addressed = asker.inbound.as_ref().is_none_or(|inbound| inbound.is_addressed);
        // Whatever comes next closes a prompt, so that a later question is not taken for a title.
        let prompt = match asker.speaker().filter(|_| is_addressed) {
            Some(speaker) => self.store.take_prompt(&speaker).await?,
            None => None,
        };
        let message = match request {
            Request::Message(message) => message,
            Request::Command(command, words) => return self.command(asker, command, &words).await,
            Request::Press(action) => return self.press(asker, action).await,
            Request::Inline(words) => return self.suggest(asker, &words).await,
            Request::Digest(since) => return self.send_digest(asker, since).await.map(drop),
            Request::Joined => return self.command(asker, Command::Start, "").await,
        };
        if !message.brings_sources() && message.forwarded.is_none() && !message.words.is_empty() {
            if let Some((command, argument)) = intent::as_command(&message.words) {
                let item = follow_up::numbered_item(&message.words).filter(|_| argument.is_empty());
                return self.tidy(asker, command, item, &argument).await;
            }
            // A title or a note may well be a question. Tags are not.
            let is_question = matches!(intent::read(&message.words, false), Intent::Ask(_));
            if let Some((item, field)) =
                prompt.filter(|(_, field)| *field != Field::Tags || !is_question)
            {
                return self.edit(asker, item, field, &message.words).await;
            }
            if self.model.is_none() && intent::is_small_talk(&message.words) {
                asker.outbox.reply(asker.language.say("small-talk"));
                return Ok(());
            }
        }
        asker.tell(self.converse(asker, message, files, None).await?);
        Ok(())
    }

    /// A turn with nothing sent in it.
    pub fn blank_turn(&self, view: View, language: Language, outbox: Outbox) -> Turn {
        Turn {
            id: None,
            view,
            language,
            sources: Vec::new(),
            inbound: None,
            saver: None,
            completes: None,
            note: None,
            may_change: false,
            no_saving: None,
            result_bytes: crate::tools::result_bytes(self.model.as_deref()),
            outbox,
            findings: Default::default(),
        }
    }

    /// Takes `question` for a question however it is worded.
    pub async fn ask(&self, asker: &Asker, question: &str) -> Result<Option<Answer>> {
        let message = Message {
            words: question.to_owned(),
            links: links::find(question),
            ..Message::default()
        };
        let intent = message.links.is_empty().then(|| Intent::Ask(question.to_owned()));
        self.converse(asker, message, Vec::new(), intent).await
    }

    /// For where a question can only be a question. Its links are not opened.
    pub async fn answer(&self, asker: &Asker, question: &str) -> Result<Answer> {
        let question = crate::text::one_line(&links::remove(question), 4000);
        let answer = if question.is_empty() { None } else { self.ask(asker, &question).await? };
        Ok(answer.ok_or(Cause::InvalidInput.with("the question has no words"))?)
    }

    /// The best passages, each opening at the sentence closest to `question`.
    pub async fn find(&self, view: &View, question: &str, count: usize) -> Result<Vec<Citation>> {
        let hits = self.search.find(view, question, &Filter::default(), count).await?;
        Ok(self.point_at(&hits, question).await)
    }

    /// Cites passages that are shown whole, so their best sentence matters only for its time or page.
    async fn point_at(&self, hits: &[Hit], question: &str) -> Vec<Citation> {
        let mut citations = Vec::new();
        for hit in hits {
            citations.push(match hit.passage.sentences.first() {
                Some(first) if first.start.is_some() || first.page.is_some() => {
                    self.search.cite(hit, question).await
                }
                _ => citation::cite(hit, &citation::overlaps(&hit.passage, question)),
            });
        }
        citations
    }
}
