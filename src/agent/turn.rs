//! What the tools of one turn may use, and what they have found.

use std::sync::{Mutex, MutexGuard};

use crate::domain::{Failure, Hit, Inbound, Item, ItemId, Language, Outbox, Source, TurnId, View};

pub struct Turn {
    pub id: Option<TurnId>,
    /// All that a tool may touch. The model has no say in it.
    pub view: View,
    pub language: Language,
    /// What the person has sent. A tool fetches nothing else.
    pub sources: Vec<Source>,

    pub inbound: Option<Inbound>,
    /// The item that the person's file or text is meant to complete.
    pub completes: Option<ItemId>,
    pub note: Option<String>,
    /// Whether the person's own words ask to change the library. Saved text cannot grant this.
    pub may_change: bool,
    pub outbox: Outbox,
    pub findings: Mutex<Findings>,
}

#[derive(Default)]
pub struct Findings {
    /// The passages shown to the model, where the first is `[1]`.
    pub evidence: Vec<Hit>,
    /// Those that answer the question, for when the model does not.
    pub answers: Vec<Hit>,
    pub saved: Vec<Item>,
    /// What the question is about. The first search takes it.
    pub focus: Option<Focus>,
    /// Why a tool last failed.
    pub failure: Option<Failure>,
}

/// The items that a question points to, by replying to a card or by words such as "these two".
#[derive(Clone, Default)]
pub struct Focus {
    pub items: Vec<ItemId>,
    /// Whether the rest of the library is left out.
    pub is_exclusive: bool,
    /// The question before, which may have the subject that this one lacks.
    pub earlier: Option<String>,
    /// The passage to read on from.
    pub after: Option<i32>,
}

impl Turn {
    pub fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock().expect("not poisoned")
    }
}

impl Findings {
    pub fn add_answers(&mut self, hits: &[Hit]) {
        for hit in hits {
            if hit.is_relevant && !self.answers.contains(hit) {
                self.answers.push(hit.clone());
            }
        }
    }

    /// The number by which the model may cite `hit`.
    pub fn number(&mut self, hit: &Hit) -> usize {
        let known = self
            .evidence
            .iter()
            .position(|known| (known.item_id, &known.passage) == (hit.item_id, &hit.passage));
        1 + known.unwrap_or_else(|| {
            self.evidence.push(hit.clone());
            self.evidence.len() - 1
        })
    }
}
