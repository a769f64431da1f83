//! What the tools of one turn may use, and what they have found.

use std::sync::{Mutex, MutexGuard};

use crate::{
    domain::{
        Cause, Document, Failure, Hit, Inbound, Item, ItemId, Language, Outbox, Saver, Source,
        TurnId, View,
    },
    text::{links, sites},
};

pub struct Turn {
    pub id: Option<TurnId>,
    /// All that a tool may touch. The model has no say in it.
    pub view: View,
    pub language: Language,
    /// What the person has sent.
    pub sources: Vec<Source>,

    pub inbound: Option<Inbound>,
    pub saver: Option<Saver>,
    /// The item that the person's file or text is meant to complete.
    pub completes: Option<ItemId>,
    pub note: Option<String>,
    /// Whether the person's own words ask to change the library. Saved text cannot grant this.
    pub may_change: bool,
    /// Why they may not save, if they may not.
    pub no_saving: Option<Failure>,
    /// The most text that one result may give the model.
    pub result_bytes: usize,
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
    /// By handle, where the first is `doc:1`.
    pub documents: Vec<Document>,
    /// Addresses from the result fields that skills declare for them.
    pub links: Vec<Source>,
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
    /// The source that the person sent, or a skill found, under this address. The model's own spelling
    /// is never fetched, so it cannot add data to a link or be talked into another.
    pub fn sent(&self, address: &str) -> Result<Source, Failure> {
        let key = links::find(address).first().map(|url| sites::identify(url).key);
        let is_same_page = |source: &&Source| matches!(source, Source::Link(url) if Some(sites::identify(url).key) == key);
        let findings = self.findings();
        let known = || self.sources.iter().chain(&findings.links);
        let found = known()
            .find(|source| source.address() == address)
            .or_else(|| known().find(is_same_page));
        found.cloned().ok_or_else(|| {
            Cause::InvalidArguments.with("url must be an address that the person sent")
        })
    }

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
