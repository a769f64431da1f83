//! Keeps a long recording's transcript as it grows: to search meanwhile, and to carry on from.

use std::time::Instant;

use anyhow::Result;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{Filing, Ingest, has_content, storing};
use crate::{
    domain::{Dictation, Document, ItemId, Origin, Progress},
    extract::Located,
    text::sites,
};

/// After each draft there is a rest of this many times what it took.
const REST: u32 = 8;

impl Ingest {
    /// `into` is the item that is being completed, and becomes the one that the drafts went to.
    pub(super) async fn read_in_drafts(
        &self,
        located: Located,
        filing: Filing<'_>,
        into: &mut Option<ItemId>,
        progress: &Progress,
    ) -> Result<Document> {
        let view = filing.view;
        let (mut earlier, mut takes_drafts) = (None, true);
        if let Some(id) = *into {
            let item = self.store.item(view, id).await?;
            // A text that is there is replaced only by a whole one.
            takes_drafts = item.failure.is_some() || item.is_unfinished();
            if item.is_unfinished() {
                earlier = Some(self.store.original(view, id).await?);
            }
        }
        let glossary = self.store.glossary(view).await?;
        let mut names: Vec<String> = glossary.entries.into_iter().map(|(_, meant)| meant).collect();
        names.sort();
        names.dedup();
        let is_shaped = earlier.is_some() || !names.is_empty();

        let (drafts, mut latest) = watch::channel(Document::default());
        let progress = progress.taking(Dictation { names, earlier, drafts });
        let (keys, link) = (located.keys.clone(), located.link().map(sites::shown));
        let is_read = CancellationToken::new();
        let read = async {
            let _when_done = is_read.drop_guard_ref();
            Ok(Box::pin(self.extractor.read(located, view.library, &progress)).await)
        };
        // A draft that is being written is let finish, so that its item is known.
        let keep = async {
            while takes_drafts && is_read.run_until_cancelled(latest.changed()).await.is_some() {
                let (began, draft) = (Instant::now(), latest.borrow_and_update().clone());
                let draft = Document { url: draft.url.or(link.clone()), ..draft };
                if has_content(&draft) {
                    self.keep_draft(draft, &keys, link.is_some(), filing, into).await?;
                }
                is_read.run_until_cancelled(tokio::time::sleep(began.elapsed() * REST)).await;
            }
            anyhow::Ok(())
        };
        let mut document = tokio::try_join!(read, keep)?.0?;
        document.public_link.take_if(|_| is_shaped && document.origin == Origin::Speech);
        Ok(document)
    }

    /// Fails if the item has been deleted, which stops its transcription.
    async fn keep_draft(
        &self,
        draft: Document,
        keys: &[String],
        is_its_link: bool,
        filing: Filing<'_>,
        into: &mut Option<ItemId>,
    ) -> Result<()> {
        let draft = match *into {
            Some(id) => {
                storing::completing(&self.store.item(filing.view, id).await?, draft, is_its_link)
                    .ok()
            }
            None => Some(draft),
        };
        // Another recording's draft has to grow longer than what is there.
        let Some(draft) = draft else { return Ok(()) };
        let item = storing::new_item(keys.to_vec(), draft, filing).await?;
        if let Some(id) = self.store.write_item(filing.view, *into, &item, |_| None).await? {
            *into = Some(id);
            self.refresh(id).await;
        }
        Ok(())
    }
}
