//! Runs the queue's jobs, with as many runners as there is work for.
//!
//! The crate wakes all of a worker's runners for every job and every poll, and each asks Postgres.
//! So each kind's worker has just one, and another is started whenever there may be more to do.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use futures::future::join_all;
use graphile_worker::{
    FailureReason, JobComplete, JobRecovery, JobRecoveryResult, JobStart, WorkerOptions,
};
use sqlx::postgres::PgListener;
use tokio::{sync::watch, task::JoinSet};
use tokio_util::sync::CancellationToken;

use super::{
    Store,
    queue::{self, Handler, Lane, NEW_JOBS, SCHEMA},
};
use crate::domain::JobKind;

/// For a job to finish, after a stop.
const GRACE: Duration = Duration::from_secs(2);
const AFTER_FAULT: Duration = Duration::from_secs(1);
/// A runner that is looking for a job locks the serial queues, and others then pass over them.
const SECOND_LOOK: Duration = Duration::from_millis(15);

/// Rung when there may be a job of its kind to take.
type Bell = watch::Sender<()>;

async fn ring(bell: Bell) {
    bell.send_replace(());
}

/// Most of the time a job waits: for a site, a model, or its turn to be transcribed.
fn most_runners(kind: JobKind) -> usize {
    match kind {
        JobKind::Questions => 32,
        JobKind::Links => 64,
        JobKind::Imports => 3,
        JobKind::Speech => 16,
    }
}

impl Store {
    /// Runs jobs of these kinds until `shutdown`. Those still running then are handed back to the queue.
    pub async fn work(&self, kinds: &[JobKind], handler: Handler, shutdown: &CancellationToken) {
        let bells: Vec<(JobKind, Bell)> =
            kinds.iter().map(|kind| (*kind, Bell::default())).collect();
        let lanes =
            bells.iter().map(|(kind, bell)| self.keep_lane(*kind, &handler, bell, shutdown));
        tokio::join!(shutdown.run_until_cancelled(self.ring_for_new_jobs(&bells)), join_all(lanes));
    }

    async fn ring_for_new_jobs(&self, bells: &[(JobKind, Bell)]) {
        loop {
            let listen = async {
                let mut listener = PgListener::connect_with(&self.queue_pool).await?;
                listener.listen(NEW_JOBS).await?;
                while let Some(news) = listener.try_recv().await? {
                    let named = bells.iter().filter(|(kind, _)| kind.into_str() == news.payload());
                    named.for_each(|(_, bell)| bell.send_replace(()));
                }
                anyhow::Ok(())
            };
            // Meanwhile, jobs are found by polling.
            let ended = listen.await;
            tracing::debug!(?ended, "no word of new jobs is coming");
            tokio::time::sleep(AFTER_FAULT).await;
        }
    }

    /// A worker ends when it loses the database, so another is started until one lasts.
    async fn keep_lane(
        &self,
        kind: JobKind,
        handler: &Handler,
        bell: &Bell,
        shutdown: &CancellationToken,
    ) {
        while !shutdown.is_cancelled() {
            if let Err(error) = self.run_lane(kind, handler, bell, &shutdown.child_token()).await {
                tracing::debug!(%error, "a worker stopped");
                shutdown.run_until_cancelled(tokio::time::sleep(AFTER_FAULT)).await;
            }
        }
    }

    async fn run_lane(
        &self,
        kind: JobKind,
        handler: &Handler,
        bell: &Bell,
        stop: &CancellationToken,
    ) -> Result<()> {
        let define = match kind {
            JobKind::Questions => {
                WorkerOptions::define_job::<Lane<{ JobKind::Questions as usize }>>
            }
            JobKind::Links => WorkerOptions::define_job::<Lane<{ JobKind::Links as usize }>>,
            JobKind::Imports => WorkerOptions::define_job::<Lane<{ JobKind::Imports as usize }>>,
            JobKind::Speech => WorkerOptions::define_job::<Lane<{ JobKind::Speech as usize }>>,
        };
        let options = define(self.worker(handler, bell, stop));
        let worker = Arc::new(options.init().await?);
        let (mut rung, mut runners) = (bell.subscribe(), JoinSet::new());
        let add_runners = async {
            while stop.run_until_cancelled(rung.changed()).await.is_some() {
                while runners.try_join_next().is_some() {}
                if runners.len() + 1 >= most_runners(kind) {
                    stop.run_until_cancelled(runners.join_next()).await;
                }
                let worker = Arc::clone(&worker);
                runners.spawn(async move {
                    worker.run_once().await?;
                    tokio::time::sleep(SECOND_LOOK).await;
                    worker.run_once().await
                });
            }
            // A runner that has had a serial job goes on to the next, even after a stop.
            let finish = async { while runners.join_next().await.is_some() {} };
            if tokio::time::timeout(GRACE + GRACE / 4, finish).await.is_err() {
                runners.shutdown().await;
                worker.create_utils().force_unlock_workers(&[worker.worker_id()]).await?;
            }
            anyhow::Ok(())
        };
        let run = async {
            let _stops_the_runners = stop.drop_guard_ref();
            worker.run().await
        };
        let (ran, added) = tokio::join!(run, add_runners);
        ran?;
        added
    }

    fn worker(&self, handler: &Handler, bell: &Bell, stop: &CancellationToken) -> WorkerOptions {
        let (on_start, on_end, pool) = (bell.clone(), bell.clone(), self.pool.clone());
        WorkerOptions::default()
            .pg_pool(self.queue_pool.clone())
            .schema(SCHEMA)
            .concurrency(1)
            .use_notification_delivery(false)
            .add_extension(until_stopped(handler.clone(), stop.clone()))
            .add_extension(pool.clone())
            .listen_os_shutdown_signals(false)
            .shutdown_signal(stop.clone().cancelled_owned())
            .shutdown_grace_period(GRACE)
            .shutdown_interrupted_job_retry_delay(Duration::ZERO)
            .heartbeat_interval(Duration::from_secs(3))
            .sweep_interval(Duration::from_secs(2))
            .sweep_threshold(Duration::from_secs(15))
            .recovery_delay(Duration::ZERO)
            // There may be more where a job came from, or one that had to wait for it.
            .on(JobStart, move |_| ring(on_start.clone()))
            .on(JobComplete, move |_| ring(on_end.clone()))
            .on(JobRecovery, move |context| {
                let pool = pool.clone();
                async move {
                    if !matches!(context.reason, FailureReason::WorkerCrashed) {
                        return JobRecoveryResult::Default;
                    }
                    // Without the count it is only tried once more.
                    let _ = queue::count_crash(&pool, *context.job.id()).await;
                    // Jobs that died together come back apart, so one that kills takes few with it again.
                    let run_at = chrono::Utc::now() + Duration::from_millis(fastrand::u64(..4000));
                    JobRecoveryResult::Reschedule { run_at, attempts: None }
                }
            })
    }
}

/// A job that is taken after the stop is not begun, and so is handed back untouched.
fn until_stopped(handler: Handler, stop: CancellationToken) -> Handler {
    Handler(Arc::new(move |job, tries| match stop.is_cancelled() {
        true => Box::pin(std::future::pending()),
        false => (handler.0)(job, tries),
    }))
}
