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
use sqlx::{PgConnection, PgPool, types::Json};
use strum::VariantArray;

use super::Store;
use crate::domain::{BatchId, Chat, Inbound, ItemId, JobKind, Language, Reply, TurnId};

pub(super) const SCHEMA: &str = "graphile_worker";
/// The channel on which the name of a kind says that there is a new job of it.
pub(super) const NEW_JOBS: &str = "krawl_jobs";
/// The wait after attempt n is eⁿ seconds, and six hours at most, so these span four days.
const MAX_ATTEMPTS: i16 = 25;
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
    /// Transcribe one window of a recording that has this length.
    Hear { hearing: uuid::Uuid, seconds: u32 },
}

impl Job {
    pub fn kind(&self) -> JobKind {
        match self {
            Self::Talk { .. } | Self::Tell { .. } => JobKind::Questions,
            Self::Save { .. } | Self::Retry { .. } | Self::Take { is_import: false, .. } => {
                JobKind::Links
            }
            Self::Take { .. } | Self::Collect { .. } | Self::Summarise { .. } => JobKind::Imports,
            Self::Hear { .. } => JobKind::Speech,
        }
    }

    fn spec(&self) -> JobSpec {
        let usual = JobSpec { max_attempts: Some(MAX_ATTEMPTS), ..JobSpec::default() };
        let ranked = |rank: i16| JobSpec { priority: Some(rank), ..usual.clone() };
        match self {
            Self::Tell { .. } | Self::Collect { .. } => usual,
            Self::Talk { speaker, .. } => JobSpec { queue_name: Some(speaker.clone()), ..usual },
            Self::Save { sender, backlog, .. } => {
                // One sender's flood takes three runners at most, and others' links go ahead of it.
                let queue_name = (*backlog > 0).then(|| format!("{sender} {}", backlog % 2));
                JobSpec { queue_name, ..ranked(*backlog) }
            }
            Self::Take { is_import: true, .. } => ranked(1),
            Self::Take { place, .. } => ranked(*place as i16),
            // The key makes it replace any that is waiting for this item.
            Self::Retry { item, at, .. } => {
                JobSpec { run_at: Some(*at), job_key: Some(format!("retry {item}")), ..ranked(1) }
            }
            Self::Summarise { .. } => JobSpec { run_at: Some(Utc::now() + SUMMARY_GRACE), ..usual },
            Self::Hear { seconds, .. } => ranked((*seconds).try_into().unwrap_or(i16::MAX)),
        }
    }
}

/// The jobs of one kind that are due and have not been begun.
#[derive(Default, sqlx::FromRow)]
pub struct Backlog {
    pub jobs: i64,
    pub oldest_seconds: i64,
}

/// How a job has fared so far.
#[derive(Clone, Copy, Debug)]
pub struct Tries {
    /// This one, and those that failed.
    pub attempts: i16,
    /// How often its process died while it ran.
    pub crashes: i16,
}

#[derive(Clone)]
pub struct Handler(pub Arc<dyn Fn(Job, Tries) -> BoxFuture<'static, Result<()>> + Send + Sync>);

impl fmt::Debug for Handler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Handler")
    }
}

/// The jobs of the `N`th kind, as the crate wants them: a type for each name.
#[derive(Serialize, Deserialize)]
pub(super) struct Lane<const N: usize> {
    job: Job,
}

impl<const N: usize> TaskHandler for Lane<N> {
    const IDENTIFIER: &'static str = JobKind::VARIANTS[N].into_str();

    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let handler = context.get_ext::<Handler>().context("the worker has no handler")?;
        let (job, pool) =
            (context.job(), context.get_ext::<PgPool>().context("the worker has no pool")?);
        let mut tries = Tries { attempts: *job.attempts(), crashes: 0 };
        if job.last_error().is_some() {
            let query = sqlx::query_scalar("SELECT crashes FROM job_crashes WHERE job_id = $1");
            tries.crashes = query.bind(job.id()).fetch_optional(pool).await?.unwrap_or_default();
        }
        (handler.0)(self.job, tries).await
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
        let (name, spec) = (job.kind().into_str(), job.spec());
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

    pub async fn backlog(&self, kind: JobKind) -> Result<Backlog> {
        let query = sqlx::query_as(
            "SELECT count(*) AS jobs, coalesce(extract(epoch FROM now() - min(run_at)), 0)::bigint AS oldest_seconds
             FROM graphile_worker.jobs
             WHERE task_identifier = $1 AND locked_at IS NULL AND run_at <= now() AND attempts < max_attempts",
        );
        Ok(query.bind(kind.into_str()).fetch_one(&self.pool).await?)
    }

    pub async fn tell(&self, chat: Chat, reply: Reply) -> Result<()> {
        self.queue(Job::Tell { chat, reply }).await
    }
}

/// The jobs that are not done, oldest first.
pub(super) async fn all(connection: &mut PgConnection) -> Result<Vec<Job>> {
    let query = sqlx::query_scalar(
        "SELECT payload -> 'job' FROM graphile_worker._private_jobs ORDER BY id",
    );
    let jobs: Vec<Json<Job>> = query.fetch_all(connection).await?;
    Ok(jobs.into_iter().map(|job| job.0).collect())
}

pub(super) async fn clear(connection: &mut PgConnection) -> Result<()> {
    let both = "DELETE FROM graphile_worker._private_jobs; DELETE FROM graphile_worker._private_job_queues";
    sqlx::raw_sql(both).execute(connection).await?;
    Ok(())
}

/// Forgets the jobs that have had all their attempts.
pub(super) async fn drop_dead(connection: &mut PgConnection) -> Result<()> {
    let dead = "DELETE FROM graphile_worker._private_jobs WHERE attempts >= max_attempts AND locked_at IS NULL;
                DELETE FROM job_crashes WHERE job_id NOT IN (SELECT id FROM graphile_worker.jobs)";
    sqlx::raw_sql(dead).execute(connection).await?;
    Ok(())
}

pub(super) async fn count_crash(pool: &PgPool, job: i64) -> Result<()> {
    let count = "INSERT INTO job_crashes VALUES ($1, 1) ON CONFLICT (job_id) DO UPDATE SET crashes = job_crashes.crashes + 1";
    sqlx::query(count).bind(job).execute(pool).await?;
    Ok(())
}
