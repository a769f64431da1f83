//! Answers one request, from any platform or the terminal.

mod commands;
mod conversation;
mod memory;
mod saving;

use std::sync::Arc;

use anyhow::Result;
pub use commands::COMMANDS;

use crate::{
    agent::Tool,
    config::Config,
    domain::{
        Answer, Citation, Failure, Field, Filter, Hit, Inbound, ItemId, Language, LibraryId,
        Message, Outbox, Request, Source, TurnId,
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
};

pub struct Assistant {
    pub config: Arc<Config>,
    pub store: Store,
    pub search: Arc<Search>,
    pub ingest: Arc<Ingest>,
    pub model: Option<Arc<Model>>,
    pub skills: Arc<Skills>,
    pub tools: Vec<Arc<dyn Tool>>,
}

/// Who is asking, and where the replies go.
pub struct Asker {
    pub turn: Option<TurnId>,
    pub library: LibraryId,
    /// `None` for a question that stands alone, with no history before or after it.
    pub conversation: Option<String>,
    /// `None` in the terminal.
    pub inbound: Option<Inbound>,
    pub language: Language,
    pub outbox: Outbox,
}

impl Assistant {
    /// Every request ends in a reply, if only one that says what went wrong.
    ///
    /// `file` is the message's attachment, downloaded.
    pub async fn respond(&self, asker: Asker, request: Request, file: Option<Source>) {
        if let Err(failure) = self.dispatch(&asker, request, file).await.map_err(Failure::from) {
            tracing::info!(%failure, "a request failed");
            asker.outbox.reply(present::failure(&failure, asker.language));
        }
    }

    async fn dispatch(&self, asker: &Asker, request: Request, file: Option<Source>) -> Result<()> {
        // Whatever comes next closes a prompt, so that a later question is not taken for a title.
        let prompt = match &asker.conversation {
            Some(conversation) => self.store.take_prompt(conversation).await?,
            None => None,
        };
        let message = match request {
            Request::Message(message) => message,
            Request::Command { name, argument } => {
                return self.command(asker, &name, &argument).await;
            }
            Request::Press(action) => return self.press(asker, action).await,
        };
        if !message.brings_sources() && message.forwarded.is_none() && !message.words.is_empty() {
            if let Some((name, argument)) = intent::as_command(&message.words) {
                let item = follow_up::numbered_item(&message.words).filter(|_| argument.is_empty());
                return self.tidy(asker, name, item, &argument).await;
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
        asker.tell(self.converse(asker, message, file, None).await?);
        Ok(())
    }

    /// Takes `question` for a question however it is worded.
    pub async fn ask(&self, asker: &Asker, question: &str) -> Result<Option<Answer>> {
        let message = Message {
            words: question.to_owned(),
            links: links::find(question),
            ..Message::default()
        };
        let intent = message.links.is_empty().then(|| Intent::Ask(question.to_owned()));
        self.converse(asker, message, None, intent).await
    }

    /// The best passages, each opening at the sentence closest to `question`.
    pub async fn find(
        &self,
        library: LibraryId,
        question: &str,
        count: usize,
    ) -> Result<Vec<Citation>> {
        let hits = self.search.find(library, question, &Filter::default(), count).await?;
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

impl Asker {
    /// The item whose card they reply to.
    fn about(&self) -> Option<ItemId> {
        self.inbound.as_ref()?.about
    }

    fn name(&self) -> Option<&str> {
        Some(&self.inbound.as_ref()?.sender_name)
    }

    fn tell(&self, answer: Option<Answer>) {
        if let Some(answer) = answer {
            self.outbox.reply(present::answer(&answer, self.language));
        }
    }
}
