//! Runs the queue's jobs, with as many runners as there is work for.
//!
//! The crate wakes all of a worker's runners for every job and every poll, and each asks Postgres.
//! So a lane's worker has just one, and another is started whenever there may be more to do.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use graphile_worker::{
    FailureReason, JobComplete, JobRecovery, JobRecoveryResult, JobStart, WorkerOptions,
};
use sqlx::postgres::PgListener;
use tokio::{sync::watch, task::JoinSet};
use tokio_util::sync::CancellationToken;

use super::{
    Store,
    queue::{BULK, Handler, LANES, Lane, NEW_JOBS, QUICK, SCHEMA, SLOW},
};

const AFTER_FAULT: Duration = Duration::from_secs(1);
/// A runner that is looking for a job locks the serial queues, and others then pass over them.
const SECOND_LOOK: Duration = Duration::from_millis(15);

impl Store {
    /// Runs jobs until `shutdown`. Those still running then are handed back to the queue.
    pub async fn work(&self, handler: Handler, shutdown: &CancellationToken) {
        let bells: [watch::Sender<()>; LANES.len()] = Default::default();
        tokio::join!(
            shutdown.run_until_cancelled(self.ring_for_new_jobs(&bells)),
            self.keep_lane::<QUICK>(&handler, &bells[QUICK], shutdown),
            self.keep_lane::<SLOW>(&handler, &bells[SLOW], shutdown),
            self.keep_lane::<BULK>(&handler, &bells[BULK], shutdown)
        );
    }

    async fn ring_for_new_jobs(&self, bells: &[watch::Sender<()>]) {
        loop {
            let listen = async {
                let mut listener = PgListener::connect_with(&self.queue_pool).await?;
                listener.listen(NEW_JOBS).await?;
                while let Some(news) = listener.try_recv().await? {
                    let lanes =
                        bells.iter().zip(LANES).filter(|(_, (name, _))| *name == news.payload());
                    lanes.for_each(|(bell, _)| bell.send_replace(()));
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
    async fn keep_lane<const N: usize>(
        &self,
        handler: &Handler,
        bell: &watch::Sender<()>,
        shutdown: &CancellationToken,
    ) {
        while !shutdown.is_cancelled() {
            if let Err(error) = self.run_lane::<N>(handler, bell, &shutdown.child_token()).await {
                tracing::debug!(%error, "a worker stopped");
                shutdown.run_until_cancelled(tokio::time::sleep(AFTER_FAULT)).await;
            }
        }
    }

    async fn run_lane<const N: usize>(
        &self,
        handler: &Handler,
        bell: &watch::Sender<()>,
        stop: &CancellationToken,
    ) -> Result<()> {
        let options = self.worker(handler, bell, stop).define_job::<Lane<N>>();
        let worker = Arc::new(options.init().await?);
        let (mut rung, mut runners) = (bell.subscribe(), JoinSet::new());
        let add_runners = async {
            while stop.run_until_cancelled(rung.changed()).await.is_some() {
                while runners.try_join_next().is_some() {}
                if runners.len() + 1 >= LANES[N].1 {
                    runners.join_next().await;
                }
                let worker = Arc::clone(&worker);
                runners.spawn(async move {
                    worker.run_once().await?;
                    tokio::time::sleep(SECOND_LOOK).await;
                    worker.run_once().await
                });
            }
            while runners.join_next().await.is_some() {}
        };
        let run = async {
            let _stops_the_runners = stop.drop_guard_ref();
            worker.run().await
        };
        Ok(tokio::join!(run, add_runners).0?)
    }

    fn worker(
        &self,
        handler: &Handler,
        bell: &watch::Sender<()>,
        stop: &CancellationToken,
    ) -> WorkerOptions {
        let (on_start, on_end) = (bell.clone(), bell.clone());
        WorkerOptions::default()
            .pg_pool(self.queue_pool.clone())
            .schema(SCHEMA)
            .concurrency(1)
            .use_notification_delivery(false)
            .add_extension(handler.clone())
            .listen_os_shutdown_signals(false)
            .shutdown_signal(stop.clone().cancelled_owned())
            .shutdown_grace_period(Duration::from_secs(2))
            .shutdown_interrupted_job_retry_delay(Duration::ZERO)
            .heartbeat_interval(Duration::from_secs(3))
            .sweep_interval(Duration::from_secs(3))
            .sweep_threshold(Duration::from_secs(15))
            .recovery_delay(Duration::ZERO)
            // There may be more where a job came from, or one that had to wait for it.
            .on(JobStart, move |_| std::future::ready(on_start.send_replace(())))
            .on(JobComplete, move |_| std::future::ready(on_end.send_replace(())))
            // Recovery would refund the attempt, and a job that kills its process would never end.
            .on(JobRecovery, |context| async move {
                match context.reason {
                    FailureReason::WorkerCrashed => JobRecoveryResult::FailWithBackoff,
                    _ => JobRecoveryResult::Default,
                }
            })
    }
}
