//! The job queue. Only this module and `workers` know that it is graphile_worker.
//!
//! A job is enqueued in the transaction that makes it necessary. It may run more than once.

use std::{fmt, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use futures::future::BoxFuture;
use graphile_worker::{IntoTaskHandlerResult, JobSpec, TaskHandler, WorkerContext, WorkerUtils};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::PgConnection;

use super::Store;
use crate::domain::{BatchId, Chat, Inbound, ItemId, Language, Reply, TurnId};

pub(super) const SCHEMA: &str = "graphile_worker";
/// The channel on which the name of a lane says that it has a new job.
pub(super) const NEW_JOBS: &str = "krawl_jobs";
/// Each lane's name, and the most of its jobs that a process runs at once. Most of the time a job
/// waits: for a site, a model, or its turn to be transcribed.
pub(super) const LANES: [(&str, usize); 3] = [("quick", 32), ("slow", 64), ("bulk", 3)];
pub(super) const QUICK: usize = 0;
pub(super) const SLOW: usize = 1;
pub(super) const BULK: usize = 2;
/// The wait after attempt n is eⁿ seconds, so these span about a day.
const MAX_ATTEMPTS: i16 = 14;
/// Longer than a summary takes, so the job finds one made and does nothing.
const SUMMARY_GRACE: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    /// Answer a message that brings links or a file, behind `backlog` others of its sender's.
    Save { turn: TurnId, sender: String, backlog: i16 },
    /// Save each entry of a playlist.
    Collect { turn: TurnId },
    /// Try a link again after a passing fault, and tell whoever sent it how that ends.
    Retry { item: ItemId, round: u32, at: DateTime<Utc>, sender: Option<Box<Inbound>> },
    /// Answer any other message. One speaker's run one at a time.
    Talk { turn: TurnId, speaker: String },
    /// Save one entry of a batch.
    Take { batch: BatchId, place: i32, is_import: bool },
    /// Say something in another chat than the one that asked.
    Tell { chat: Chat, reply: Reply },
    /// Get the model's summary of an item, unless it has one.
    Summarise { item: ItemId, language: Option<Language> },
}

/// Runs a job. The number counts its attempts from one, crashed ones included.
#[derive(Clone)]
pub struct Handler(pub Arc<dyn Fn(Job, i16) -> BoxFuture<'static, Result<()>> + Send + Sync>);

impl fmt::Debug for Handler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Handler")
    }
}

/// Each lane has workers of its own, so a question never waits behind a transcription.
#[derive(Serialize, Deserialize)]
pub(super) struct Lane<const N: usize> {
    job: Job,
}

impl<const N: usize> TaskHandler for Lane<N> {
    const IDENTIFIER: &'static str = LANES[N].0;

    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let handler = context.get_ext::<Handler>().context("the worker has no handler")?;
        (handler.0)(self.job, *context.job().attempts()).await
    }
}

impl Store {
    pub(super) async fn migrate_queue(&self, connection: &mut PgConnection) -> Result<()> {
        // Two first starts would both create its tables. The lock ends with the connection.
        sqlx::query("SELECT pg_advisory_lock(hashtext($1))")
            .bind(SCHEMA)
            .execute(connection)
            .await?;
        Ok(WorkerUtils::new(&self.pool, SCHEMA).migrate().await?)
    }

    pub(super) async fn enqueue(&self, connection: &mut PgConnection, job: Job) -> Result<()> {
        let usual = JobSpec { max_attempts: Some(MAX_ATTEMPTS), ..JobSpec::default() };
        let after_others = JobSpec { priority: Some(1), ..usual.clone() };
        let (lane, spec) = match &job {
            Job::Tell { .. } => (QUICK, usual),
            Job::Talk { speaker, .. } => {
                (QUICK, JobSpec { queue_name: Some(speaker.clone()), ..usual })
            }
            Job::Save { sender, backlog, .. } => {
                // One sender's flood takes three runners at most, and others' links go ahead of it.
                let queue_name = (*backlog > 0).then(|| format!("{sender} {}", backlog % 2));
                (SLOW, JobSpec { queue_name, priority: Some(*backlog), ..usual })
            }
            Job::Take { is_import: true, .. } => (BULK, after_others),
            Job::Take { place, .. } => (SLOW, JobSpec { priority: Some(*place as i16), ..usual }),
            Job::Collect { .. } => (BULK, usual),
            // The key makes it replace any that is waiting for this item.
            Job::Retry { item, at, .. } => (
                SLOW,
                JobSpec {
                    run_at: Some(*at),
                    job_key: Some(format!("retry {item}")),
                    ..after_others
                },
            ),
            Job::Summarise { .. } => {
                (BULK, JobSpec { run_at: Some(Utc::now() + SUMMARY_GRACE), ..after_others })
            }
        };
        let (name, _) = LANES[lane];
        let mut queue = WorkerUtils::new(&self.pool, SCHEMA).with_executor(&mut *connection);
        queue.add_raw_job(name, json!({"job": job}), spec).await?;
        sqlx::query("SELECT pg_notify($1, $2)")
            .bind(NEW_JOBS)
            .bind(name)
            .execute(connection)
            .await?;
        Ok(())
    }

    pub async fn queue(&self, job: Job) -> Result<()> {
        self.enqueue(&mut *self.pool.acquire().await?, job).await
    }

    pub async fn tell(&self, chat: Chat, reply: Reply) -> Result<()> {
        self.queue(Job::Tell { chat, reply }).await
    }
}
