//! Answers one request, from any platform or the terminal.

mod commands;
mod conversation;

use std::sync::Arc;

use anyhow::Result;
pub use commands::COMMANDS;

use crate::{
    agent::Tool,
    config::Config,
    domain::{
        Answer, Citation, Failure, Language, LibraryId, Message, Outbox, Request, Source, TurnId,
    },
    ingest::Ingest,
    llm::Model,
    present,
    search::{Scope, Search},
    skills::Skills,
    store::Store,
    text::{citation, intent::Intent, links},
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
    pub language: Language,
    pub outbox: Outbox,
}

impl Assistant {
    /// Every request ends in a reply, if only one that says what went wrong.
    ///
    /// `file` is the message's attachment, downloaded.
    pub async fn respond(&self, asker: Asker, request: Request, file: Option<Source>) {
        let result = match request {
            Request::Message(message) => {
                self.converse(&asker, message, file, None).await.map(|answer| asker.tell(answer))
            }
            Request::Command { name, argument } => self.command(&asker, &name, &argument).await,
            Request::Press(action) => self.press(&asker, action).await,
        };
        if let Err(failure) = result.map_err(Failure::from) {
            tracing::warn!(%failure, "a request failed");
            asker.outbox.reply(present::failure(&failure, asker.language));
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
        self.converse(asker, message, None, intent).await
    }

    /// The best passages, each opening at the sentence closest to `question`.
    pub async fn find(
        &self,
        library: LibraryId,
        question: &str,
        count: usize,
    ) -> Result<Vec<Citation>> {
        let hits = self.search.find(Scope { library, item: None }, question, count).await?;
        Ok(hits.iter().map(|hit| citation::cite(hit, question)).collect())
    }
}

impl Asker {
    fn tell(&self, answer: Option<Answer>) {
        if let Some(answer) = answer {
            self.outbox.reply(present::answer(&answer, self.language));
        }
    }
}
