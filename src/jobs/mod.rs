//! What each queued job does.

mod delivery;

use std::sync::Arc;

use anyhow::Result;
use delivery::Delivery;
use tracing::Instrument;

use crate::{
    assistant::{Asker, Assistant},
    bot::Channel,
    domain::{Attachment, Cause, Failure, Outbox, Progress, Request, Source, Stage, TurnId},
    present,
    process::Scratch,
    store::{
        PendingTurn,
        queue::{Handler, Job},
    },
};

/// After these a turn is given up and its sender told, so one that kills its process ends.
const TURN_ATTEMPTS: i16 = 8;

pub struct Jobs {
    pub assistant: Arc<Assistant>,
    pub channel: Arc<dyn Channel>,
}

impl Jobs {
    pub fn into_handler(self) -> Handler {
        let jobs = Arc::new(self);
        Handler(Arc::new(move |job, attempt| {
            let jobs = Arc::clone(&jobs);
            Box::pin(async move {
                let result = jobs.run(job, attempt).await;
                result.inspect_err(|error| {
                    tracing::warn!(attempt, "a job will be tried again: {error:#}")
                })
            })
        }))
    }

    async fn run(&self, job: Job, attempt: i16) -> Result<()> {
        match job {
            Job::Retry { library, item, round, sender, .. } => {
                let reply =
                    self.assistant.retry_unasked(library, item, round, sender.as_deref()).await?;
                if let Some((sender, reply)) = sender.zip(reply) {
                    self.channel.send(&sender, &reply, None).await?;
                }
                Ok(())
            }
            Job::Save { turn } | Job::Collect { turn } | Job::Talk { turn, .. } => {
                self.turn(turn, attempt).instrument(tracing::info_span!("turn", id = %turn)).await
            }
            Job::Summarise { library, item, language } => {
                match self
                    .assistant
                    .ingest
                    .summarise(library, item, language, &Progress::new(drop))
                    .await
                    .map_err(Failure::from)
                {
                    // The operator may yet mend a key. Anything else would be paid for again in vain.
                    Err(failure)
                        if failure.cause.is_retryable() || failure.cause == Cause::ModelKey =>
                    {
                        Err(failure.into())
                    }
                    _ => Ok(()),
                }
            }
        }
    }

    async fn turn(&self, turn: TurnId, attempt: i16) -> Result<()> {
        let store = &self.assistant.store;
        let Some(PendingTurn { library, inbound, delivered }) = store.pending_turn(turn).await?
        else {
            return Ok(());
        };
        if attempt > TURN_ATTEMPTS {
            self.channel
                .send(&inbound, &inbound.language.say("gave-up").into(), delivered.progress_message)
                .await?;
            return store.finish_turn(turn).await;
        }
        let (outbox, events) = Outbox::open();
        let asker = Asker {
            turn: Some(turn),
            library,
            conversation: Some(inbound.chat.conversation()),
            inbound: Some(inbound.clone()),
            language: inbound.language,
            outbox,
        };
        let delivery =
            Delivery { channel: &*self.channel, store, turn, inbound: &inbound, delivered };
        // The work is finished even if its replies cannot be sent, and costs less the next time.
        let ((), sent) =
            tokio::join!(self.respond(asker, inbound.request.clone()), delivery.relay(events));
        sent?;
        store.finish_turn(turn).await
    }

    async fn respond(&self, asker: Asker, request: Request) {
        let attachment = match &request {
            Request::Message(message) => message.attachment.clone(),
            _ => None,
        };
        let Some(attachment) = attachment else {
            return self.assistant.respond(asker, request, None).await;
        };
        asker.outbox.progress().begin(Stage::Downloading, &attachment.name);
        match self.fetch(&attachment).await {
            Ok((_scratch, file)) => self.assistant.respond(asker, request, Some(file)).await,
            Err(error) => {
                asker.outbox.reply(present::not_saved(
                    &attachment.name,
                    &error.into(),
                    asker.language,
                ));
                if matches!(&request, Request::Message(message) if !message.links.is_empty()) {
                    self.assistant.respond(asker, request, None).await;
                }
            }
        }
    }

    async fn fetch(&self, attachment: &Attachment) -> Result<(Scratch, Source)> {
        let scratch = Scratch::new(&self.assistant.config).await?;
        let path = scratch.path().join("attachment");
        self.channel.download(attachment, &path).await?;
        Ok((scratch, Source::File { path, name: attachment.name.clone() }))
    }
}
