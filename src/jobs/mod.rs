//! What each queued job does.

mod delivery;
mod entries;
mod files;
mod speech;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use delivery::Delivery;
pub use speech::ear;
use tracing::Instrument;

use crate::{
    assistant::{Asker, Assistant},
    bot::{Access, Channel, Target},
    domain::{Cause, Failure, ItemId, Language, Outbox, Progress, Reply, Request, TurnId},
    net::Pace,
    present,
    process::Scratch,
    store::{
        PendingTurn,
        queue::{Handler, Job, Tries},
    },
};

/// After so many, a job is set aside and its sender is told. The attempts span over an hour.
const MOST_ATTEMPTS: i16 = 8;
const MOST_CRASHES: i16 = 4;
/// In each attempt, a job that loses the database is run again so often as soon as that is back.
const OUTAGE_RUNS: usize = 3;
/// A database that fails every run of so many attempts is not just restarting, and its error is the reply.
const OUTAGE_ATTEMPTS: i16 = 2;

fn is_spent(tries: Tries) -> bool {
    tries.attempts > MOST_ATTEMPTS || tries.crashes >= MOST_CRASHES
}

const CARDS_AT_ONCE: u32 = 6;

pub struct Jobs {
    assistant: Arc<Assistant>,
    access: Arc<Access>,
    pace: Pace,
}

impl Jobs {
    pub fn handler(assistant: Arc<Assistant>, access: Arc<Access>) -> Handler {
        let pace =
            Pace::new(Duration::from_secs_f64(assistant.config.card_pause_seconds), CARDS_AT_ONCE);
        let jobs = Arc::new(Self { assistant, access, pace });
        Handler(Arc::new(move |job, tries| {
            let jobs = Arc::clone(&jobs);
            Box::pin(async move {
                let (kind, span, began) = (job.kind(), span_of(&job), Instant::now());
                let result = jobs.run_through_outages(job, tries).instrument(span.clone()).await;
                jobs.assistant.vitals.time_job(kind, result.is_ok(), began.elapsed());
                result.inspect_err(|error| tracing::warn!(parent: &span, tries.attempts, "a job will be tried again: {error:#}"))
            })
        }))
    }

    async fn run_through_outages(&self, job: Job, tries: Tries) -> Result<()> {
        let mut runs = 1;
        loop {
            let may_try_again = runs < OUTAGE_RUNS || tries.attempts <= OUTAGE_ATTEMPTS;
            match self.run(job.clone(), tries, may_try_again).await {
                Err(error) if Cause::of(&error) == Cause::Database && runs < OUTAGE_RUNS => {
                    self.assistant.store.until_reachable().await
                }
                result => return result,
            }
            runs += 1;
        }
    }

    async fn run(&self, job: Job, tries: Tries, may_try_again: bool) -> Result<()> {
        match job {
            Job::Retry { sender, .. } if is_spent(tries) => match sender
                .filter(|sender| !sender.is_broadcast)
            {
                Some(sender) => {
                    self.say(&(&*sender).into(), &sender.language.say("gave-up").into(), None).await
                }
                None => Ok(()),
            },
            Job::Retry { item, round, sender, .. } => {
                if let Some(sender) = &sender
                    && self.access.standing(sender).await?.is_none()
                {
                    return Ok(());
                }
                let reply = self.assistant.retry_unasked(item, round, sender.as_deref()).await?;
                match sender.filter(|sender| !sender.is_broadcast).zip(reply) {
                    Some((sender, reply)) => self.say(&(&*sender).into(), &reply, None).await,
                    None => Ok(()),
                }
            }
            Job::Take { batch, place, .. } => self.take_entry(batch, place, tries).await,
            Job::Hear { hearing, .. } => self.hear(hearing, tries).await,
            Job::Tell { chat, reply } => self.say(&chat.into(), &reply, None).await,
            Job::Save { turn, .. } | Job::Collect { turn } | Job::Talk { turn, .. } => {
                self.turn(turn, tries, may_try_again).await
            }
            Job::Summarise { .. } if tries.crashes >= MOST_CRASHES => Ok(()),
            Job::Summarise { item, language } => {
                match self.summarise(item, language).await.map_err(Failure::from) {
                    // A key may yet be mended, and a budget is renewed. Anything else would be paid for again in vain.
                    Err(failure)
                        if failure.cause.is_retryable()
                            || matches!(failure.cause, Cause::ModelKey | Cause::TokenBudget) =>
                    {
                        Err(failure.into())
                    }
                    _ => Ok(()),
                }
            }
        }
    }

    async fn summarise(&self, item: ItemId, language: Option<Language>) -> Result<()> {
        let Assistant { store, ingest, .. } = &*self.assistant;
        let view = &store.shelf_of(item).await?;
        let work = async |meter| {
            ingest.summarise(view, item, language, &Progress::new(drop).metered(&meter)).await
        };
        self.assistant.metered(view.shelf, work).await
    }

    async fn say(&self, to: &Target, reply: &Reply, replacing: Option<i64>) -> Result<()> {
        self.access.channel(to.chat.platform)?.send(to, reply, replacing).await.map(drop)
    }

    async fn turn(&self, turn: TurnId, tries: Tries, may_try_again: bool) -> Result<()> {
        let store = &self.assistant.store;
        let Some(PendingTurn { mut inbound, delivered }) = store.pending_turn(turn).await? else {
            return Ok(());
        };
        if is_spent(tries) {
            tracing::warn!("set aside");
            if inbound.is_addressed || !inbound.is_broadcast {
                self.say(
                    &(&inbound).into(),
                    &inbound.language.say("gave-up").into(),
                    delivered.progress_message,
                )
                .await?;
            }
            return store.finish_turn(turn).await;
        }
        let Some(standing) = self.access.standing(&inbound).await? else {
            if inbound.is_addressed {
                let text = if inbound.chat.group.is_some() {
                    inbound.language.say("no-access")
                } else {
                    present::refusal(&inbound)
                };
                self.say(&(&inbound).into(), &Reply::Refusal(text), None).await?;
            }
            return store.finish_turn(turn).await;
        };
        inbound.language = standing.view.settings.language.unwrap_or(inbound.language);
        let (channel, inbound) = (&**self.access.channel(inbound.chat.platform)?, &inbound);

        let delivery =
            Delivery { channel, store, pace: &self.pace, turn, inbound, delivered, may_try_again };
        let payer = standing.payer;
        let work = async move |meter| {
            let (outbox, events) = Outbox::open(meter);
            let (conversation, language) = (Some(inbound.chat.conversation()), inbound.language);
            let asker = Asker {
                turn: Some(turn),
                standing,
                conversation,
                inbound: Some(inbound.clone()),
                language,
                outbox,
            };
            // The work is finished even if its replies cannot be sent, and costs less the next time.
            tokio::join!(
                self.respond(asker, inbound.request.clone(), channel),
                delivery.relay(events)
            )
            .1
        };
        self.assistant.metered(payer, work).await?;
        store.finish_turn(turn).await
    }

    async fn respond(&self, asker: Asker, request: Request, channel: &dyn Channel) {
        let message = match &request {
            Request::Message(message) if !message.attachments.is_empty() => message,
            _ => return self.assistant.respond(asker, request, Vec::new()).await,
        };
        let scratch = async {
            asker.may_save()?;
            Scratch::new(&self.assistant.config).await
        };
        match scratch.await {
            Ok(scratch) => {
                let files = files::download(&message.attachments, channel, &scratch, &asker).await;
                if !files.is_empty() || !message.links.is_empty() {
                    self.assistant.respond(asker, request, files).await;
                }
            }
            Err(error) => asker.outbox.reply(present::not_saved(
                &message.attachments[0].name,
                &error.into(),
                asker.language,
            )),
        }
    }
}

fn span_of(job: &Job) -> tracing::Span {
    match job {
        Job::Save { turn, .. } | Job::Collect { turn } | Job::Talk { turn, .. } => turn.span(),
        Job::Retry { item, .. } | Job::Summarise { item, .. } => {
            tracing::info_span!("item", id = item.0)
        }
        Job::Take { batch, place, .. } => tracing::info_span!("entry", batch = batch.0, place),
        Job::Tell { .. } | Job::Hear { .. } => tracing::Span::none(),
    }
}
