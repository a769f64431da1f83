//! How work says where it has got to, what it has spent, and what it has to tell.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, watch};

use super::{Cause, Document, Failure, Meter, Reply};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter,
)]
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub stage: Stage,
    /// What is being installed or read.
    pub subject: String,
    pub percent: Option<u8>,
    pub minutes_left: Option<u32>,
}

impl Step {
    pub fn new(stage: Stage, subject: &str, done: f64, total: Option<f64>) -> Self {
        let percent = total
            .filter(|total| *total > 0.0)
            .map(|total| (100.0 * done / total).clamp(0.0, 100.0) as u8);
        Self { stage, subject: subject.to_owned(), percent, minutes_left: None }
    }
}

/// What a library brings to a transcription, and where that leaves its work as it goes.
#[derive(Default)]
pub struct Dictation {
    /// The spellings in its glossary.
    pub names: Vec<String>,
    /// The last draft of a try that was stopped.
    pub earlier: Option<Document>,
    pub drafts: watch::Sender<Document>,
}

#[derive(Clone)]
pub struct Progress {
    listener: Arc<dyn Fn(Step) + Send + Sync>,
    pub meter: Meter,
    pub dictation: Arc<Dictation>,
}

impl Progress {
    /// With no budget.
    pub fn new(listener: impl Fn(Step) + Send + Sync + 'static) -> Self {
        Self { listener: Arc::new(listener), meter: Meter::default(), dictation: Arc::default() }
    }

    pub fn metered(self, meter: &Meter) -> Self {
        Self { meter: meter.clone(), ..self }
    }

    pub fn taking(&self, dictation: Dictation) -> Self {
        Self { dictation: Arc::new(dictation), ..self.clone() }
    }

    pub fn begin(&self, stage: Stage, subject: &str) {
        self.advance(stage, subject, 0.0, None);
    }

    pub fn advance(&self, stage: Stage, subject: &str, done: f64, total: Option<f64>) {
        self.report(Step::new(stage, subject, done, total));
    }

    pub fn report(&self, step: Step) {
        (self.listener)(step);
    }
}

pub enum Event {
    Step(Step),
    Reply(Reply),
    /// The database was lost. This is what to say if the work cannot be done again.
    Outage(Reply),
}

/// Carries a turn's events to whatever shows them. They end when it is dropped.
#[derive(Clone)]
pub struct Outbox {
    sender: mpsc::UnboundedSender<Event>,
    pub meter: Meter,
}

impl Outbox {
    pub fn open(meter: Meter) -> (Self, mpsc::UnboundedReceiver<Event>) {
        let (sender, events) = mpsc::unbounded_channel();
        (Self { sender, meter }, events)
    }

    pub fn reply(&self, reply: impl Into<Reply>) {
        // The work goes on when nobody is listening any more.
        let _ = self.sender.send(Event::Reply(reply.into()));
    }

    /// `reply` tells of `failure`.
    pub fn fail(&self, failure: &Failure, reply: impl Into<Reply>) {
        let event = if failure.cause == Cause::Database { Event::Outage } else { Event::Reply };
        let _ = self.sender.send(event(reply.into()));
    }

    pub fn progress(&self) -> Progress {
        // Weak, so that a library that keeps its listener cannot keep the turn open.
        let sender = self.sender.downgrade();
        Progress::new(move |step| {
            drop(sender.upgrade().map(|sender| sender.send(Event::Step(step))))
        })
        .metered(&self.meter)
    }
}
