//! How work says where it has got to, and what it has to tell.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::Reply;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    Installing,
    Fetching,
    Downloading,
    Transcribing,
    Looking,
    Collecting,
    Indexing,
    Summarising,
    /// The subject is what the model has written so far, not yet checked.
    Answering,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub stage: Stage,
    /// What is being installed or read.
    pub subject: String,
    pub percent: Option<u8>,
}

#[derive(Clone)]
pub struct Progress(Arc<dyn Fn(Step) + Send + Sync>);

impl Progress {
    pub fn new(listener: impl Fn(Step) + Send + Sync + 'static) -> Self {
        Self(Arc::new(listener))
    }

    pub fn begin(&self, stage: Stage, subject: &str) {
        self.advance(stage, subject, 0.0, None);
    }

    pub fn advance(&self, stage: Stage, subject: &str, done: f64, total: Option<f64>) {
        let percent = total
            .filter(|total| *total > 0.0)
            .map(|total| (100.0 * done / total).clamp(0.0, 100.0) as u8);
        self.report(Step { stage, subject: subject.to_owned(), percent });
    }

    pub fn report(&self, step: Step) {
        (self.0)(step);
    }
}

pub enum Event {
    Step(Step),
    Reply(Reply),
}

/// Carries a turn's events to whatever shows them. They end when it is dropped.
#[derive(Clone)]
pub struct Outbox(mpsc::UnboundedSender<Event>);

impl Outbox {
    pub fn open() -> (Self, mpsc::UnboundedReceiver<Event>) {
        let (sender, events) = mpsc::unbounded_channel();
        (Self(sender), events)
    }

    pub fn reply(&self, reply: impl Into<Reply>) {
        // The work goes on when nobody is listening any more.
        let _ = self.0.send(Event::Reply(reply.into()));
    }

    pub fn progress(&self) -> Progress {
        // Weak, so that a library that keeps its listener cannot keep the turn open.
        let sender = self.0.downgrade();
        Progress::new(move |step| {
            drop(sender.upgrade().map(|sender| sender.send(Event::Step(step))))
        })
    }
}
