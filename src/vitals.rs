//! How Krawl is doing: figures for Prometheus, and news of what it depends on.

use std::{sync::Arc, time::Duration};

use prometheus_client::{
    metrics::{counter::Counter, family::Family, histogram::Histogram},
    registry::Registry,
};
use tokio::sync::broadcast;

use crate::domain::{Dependency, Failure, JobKind};

pub type Labels = Vec<(&'static str, &'static str)>;
/// A use of a dependency, and how it failed if it did.
pub type News = (Dependency, Option<Failure>);

const SECONDS: [f64; 9] = [0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 600.0, 3600.0];

#[derive(Clone)]
pub struct Vitals(Arc<Shared>);

struct Shared {
    jobs: Family<Labels, Histogram, fn() -> Histogram>,
    uses: Family<Labels, Counter>,
    news: broadcast::Sender<News>,
}

impl Default for Vitals {
    fn default() -> Self {
        Self(Arc::new(Shared {
            jobs: Family::new_with_constructor(|| Histogram::new(SECONDS)),
            uses: Family::default(),
            news: broadcast::Sender::new(256),
        }))
    }
}

impl Vitals {
    pub fn report(&self, dependency: Dependency, failure: Option<&Failure>) {
        let labels = vec![("dependency", dependency.kind()), outcome(failure.is_none())];
        self.0.uses.get_or_create(&labels).inc();
        // A command has nobody to tell.
        let _ = self.0.news.send((dependency, failure.cloned()));
    }

    pub fn news(&self) -> broadcast::Receiver<News> {
        self.0.news.subscribe()
    }

    pub fn time_job(&self, kind: JobKind, has_worked: bool, took: Duration) {
        let labels = vec![("kind", kind.into_str()), outcome(has_worked)];
        self.0.jobs.get_or_create(&labels).observe(took.as_secs_f64());
    }

    /// This process's own figures.
    pub fn registry(&self) -> Registry {
        let mut registry = Registry::with_prefix("krawl");
        registry.register(
            "job_seconds",
            "How long each attempt at a job took",
            self.0.jobs.clone(),
        );
        registry.register(
            "uses",
            "Calls to what Krawl depends on, and checks of it",
            self.0.uses.clone(),
        );
        registry
    }
}

fn outcome(has_worked: bool) -> (&'static str, &'static str) {
    ("outcome", if has_worked { "ok" } else { "failed" })
}
