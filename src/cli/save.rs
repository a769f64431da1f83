//! `save` and `retry`.

use std::{cell::RefCell, ffi::OsString};

use anyhow::{Result, bail};

use super::{inputs, library::Library};
use crate::{
    domain::{Cause, Collection, ItemId, Saved},
    ingest::Filing,
    present,
};

impl Library<'_> {
    pub(super) fn filing(&self) -> Filing<'_> {
        let chosen = self.view.settings.language.or(self.assistant.config.language);
        Filing::new(&self.view, self.terminal.language.for_summaries(chosen))
    }

    /// A playlist's entries come after the other inputs.
    pub async fn save(
        &self,
        arguments: Vec<OsString>,
        all: bool,
        into: Option<ItemId>,
    ) -> Result<()> {
        let (ingest, store) = (&self.assistant.ingest, &self.assistant.store);
        if let Some(id) = into
            && (arguments.len() > 1 || !store.item(&self.view, id).await?.is_replaceable())
        {
            bail!(Cause::InvalidInput.with(
                "--into takes one input, for an item whose text is missing, partial or very short"
            ));
        }
        let save = async |input: &inputs::Input| {
            let filing = Filing { note: input.note.as_deref(), into, ..self.filing() };
            ingest.save(&input.source, filing, &self.terminal.progress().metered(&self.meter)).await
        };
        let takes_collections = all || self.terminal.can_ask();
        let save_or_hold = async |input: &inputs::Input| match save(input).await {
            Err(error) if takes_collections => error.downcast::<Collection>().map(Err),
            saved => saved.map(Ok),
        };
        let collections = RefCell::new(Vec::new());
        let report = |outcome| match outcome {
            Ok(saved) => self.report(&saved),
            Err(collection) => collections.borrow_mut().push(collection),
        };
        inputs::each(self.terminal, arguments, save_or_hold, report).await;
        for collection in collections.take() {
            if all
                || self
                    .terminal
                    .confirm(&present::collection_question(&collection, self.terminal.language))
                    .await
            {
                let entries =
                    collection.entries.iter().map(|entry| entry.as_str().into()).collect();
                inputs::each(self.terminal, entries, save, |saved| self.report(&saved)).await;
            }
        }
        self.assistant.search.index_vectors().await
    }

    pub async fn retry(&self, mut ids: Vec<ItemId>) -> Result<()> {
        if ids.is_empty() {
            ids = self.assistant.store.failed_items(&self.view).await?;
        }
        if ids.is_empty() {
            self.terminal.print_rows([], self.terminal.language.say("nothing-to-retry"));
        }
        for id in ids {
            match self
                .assistant
                .ingest
                .retry(id, self.filing(), &self.terminal.progress().metered(&self.meter))
                .await
            {
                Ok(saved) => self.report(&saved),
                Err(error) => self.terminal.fail(None, &error.into()),
            }
        }
        Ok(())
    }

    fn report(&self, saved: &Saved) {
        match &saved.item.failure {
            Some(failure) => self.terminal.fail_item(&saved.item, failure),
            None => self.print_card(saved),
        }
    }
}
