//! What the tools of one turn may use, and what they have found.

use std::sync::{Mutex, MutexGuard};

use crate::domain::{Failure, Hit, Item, Language, LibraryId, Outbox, Source, TurnId};

pub struct Turn {
    pub id: Option<TurnId>,
    /// The only library that a tool may touch. The model has no say in it.
    pub library: LibraryId,
    pub language: Language,
    /// What the person has sent. A tool fetches nothing else.
    pub sources: Vec<Source>,
    pub note: Option<String>,
    pub outbox: Outbox,
    pub findings: Mutex<Findings>,
}

#[derive(Default)]
pub struct Findings {
    /// The passages shown to the model, where the first is `[1]`.
    pub evidence: Vec<Hit>,
    pub saved: Vec<Item>,
    /// Why a tool last failed.
    pub failure: Option<Failure>,
}

impl Turn {
    pub fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock().expect("not poisoned")
    }
}

impl Findings {
    /// The number by which the model may cite `hit`.
    pub fn number(&mut self, hit: &Hit) -> usize {
        let known = self.evidence.iter().position(|known| known.id == hit.id);
        1 + known.unwrap_or_else(|| {
            self.evidence.push(hit.clone());
            self.evidence.len() - 1
        })
    }
}
