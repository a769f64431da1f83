//! Links and files on their way in, and the library on its way out, for pages and the API alike.

use std::{
    io::{BufWriter, Seek},
    path::PathBuf,
};

use anyhow::{Result, bail};
use axum::{
    body::Body,
    extract::Multipart,
    http::header,
    response::{IntoResponse, Response},
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use tokio::io::AsyncWriteExt;

use super::{Site, visitor::Visitor};
use crate::{
    config::SizeLimit,
    domain::{BatchId, Cause, Content, Entry, Estimate, ItemId},
    process::{self, Scratch},
    store::{Batch, EntryState},
    text::{
        intent::{self, Intent},
        links, one_line, tidy,
    },
    transfer,
};

impl Site {
    /// Each link in `text`, with the remark beside it as its note.
    pub fn links_in(&self, text: &str) -> Result<Vec<Entry>> {
        let (text, most) = (tidy(text), self.assistant.config.max_links);
        let note = if let Intent::Save { note } = intent::read(&text, true) { note } else { None };
        match links::find(&text) {
            found if found.is_empty() => bail!(
                Cause::InvalidInput.with("it has no link that starts with http:// or https://")
            ),
            found if found.len() > most => {
                bail!(Cause::OverLimit.with(format!("{most} links (KRAWL_MAX_LINKS)")))
            }
            found => Ok(found
                .into_iter()
                .map(|link| Entry { note: note.clone(), ..Content::Link(link).into() })
                .collect()),
        }
    }

    /// Queues the entries, which are then saved whatever happens to this request.
    pub async fn hand_in(&self, visitor: &Visitor, entries: Vec<Entry>) -> Result<BatchId> {
        let batch = self.add_batch(visitor, None, entries.into_iter()).await?;
        self.assistant.store.start_batch(&batch).await?;
        Ok(batch.id)
    }

    async fn add_batch(
        &self,
        visitor: &Visitor,
        import: Option<(String, Estimate)>,
        entries: impl Iterator<Item = Entry>,
    ) -> Result<Batch> {
        visitor.may_write()?;
        let (view, (name, estimate)) = (visitor.view(), import.unzip());
        let (account, language) = (visitor.pass.account, visitor.language);
        let batch = Batch {
            id: BatchId::default(),
            library: view.library,
            account,
            language,
            name,
            estimate,
            is_started: false,
        };
        Ok(Batch { id: self.assistant.store.add_batch(&batch, view, entries).await?, ..batch })
    }

    /// With `into`, the one file completes that item.
    pub async fn upload(
        &self,
        visitor: &Visitor,
        into: Option<ItemId>,
        form: Multipart,
    ) -> Result<BatchId> {
        visitor.may_write()?;
        let config = &self.assistant.config;
        if let Some(id) = into {
            let item = self.assistant.store.item(visitor.view(), id).await?;
            if !item.is_incomplete() {
                bail!(Cause::InvalidInput.with("the item has its whole text already"));
            }
        }
        let mut entries = Vec::new();
        let (scratch, most) =
            (Scratch::new(config).await?, if into.is_some() { 1 } else { config.max_links });
        for (name, path) in self.receive(form, most, config.recording_limit(), &scratch).await? {
            process::ensure_room(&config.data_dir, config)?;
            let id = self.assistant.store.put_upload(&path).await?;
            entries.push(Entry { title: Some(name), into, ..Content::Upload(id).into() });
        }
        self.hand_in(visitor, entries).await
    }

    /// Reads the file, and leaves the import to be started once its cost has been seen.
    pub async fn prepare_import(&self, visitor: &Visitor, form: Multipart) -> Result<BatchId> {
        let config = &self.assistant.config;
        let scratch = Scratch::new(config).await?;
        let (name, path) =
            self.receive(form, 1, config.document_limit(), &scratch).await?.remove(0);
        let read = async || {
            let (path, name, config) = (path.clone(), name.clone(), std::sync::Arc::clone(config));
            tokio::task::spawn_blocking(move || transfer::import::read(&path, &name, &config))
                .await?
        };
        let estimate = self.assistant.ingest.estimate(visitor.view(), read().await?).await?;
        Ok(self.add_batch(visitor, Some((name.clone(), estimate)), read().await?).await?.id)
    }

    /// From one file up to `most`, each with its name.
    async fn receive(
        &self,
        mut form: Multipart,
        most: usize,
        limit: SizeLimit,
        scratch: &Scratch,
    ) -> Result<Vec<(String, PathBuf)>> {
        let (config, mut files) = (&self.assistant.config, Vec::new());
        let broken = |error: axum::extract::multipart::MultipartError| {
            Cause::InvalidInput.with(error.body_text())
        };

        while let Some(mut field) = form.next_field().await.map_err(broken)? {
            let Some(name) =
                field.file_name().map(|name| one_line(name, 200)).filter(|name| !name.is_empty())
            else {
                continue;
            };
            if files.len() == most {
                bail!(Cause::OverLimit.with(format!("{most} files at once")));
            }
            process::ensure_room(scratch.path(), config)?;
            let (path, mut bytes) = (scratch.path().join(files.len().to_string()), 0);
            let mut writer =
                tokio::io::BufWriter::with_capacity(1 << 20, tokio::fs::File::create(&path).await?);
            while let Some(chunk) = field.chunk().await.map_err(broken)? {
                bytes += chunk.len() as u64;
                limit.check(bytes)?;
                writer.write_all(&chunk).await?;
            }
            writer.flush().await?;
            files.push((name, path));
        }
        if files.is_empty() {
            bail!(Cause::InvalidInput.with("no file was chosen"));
        }
        Ok(files)
    }

    /// Only whoever handed a batch in sees how it fares.
    pub async fn own_batch(
        &self,
        visitor: &Visitor,
        id: BatchId,
    ) -> Result<(Batch, Vec<EntryState>)> {
        let batch = self.assistant.store.batch(id).await?;
        if (batch.library, batch.account) != (visitor.view().library, visitor.pass.account) {
            bail!(Cause::NotFound.with(""));
        }
        Ok((batch, self.assistant.store.entry_states(id).await?))
    }

    pub async fn export(&self, visitor: &Visitor) -> Result<Response> {
        let (view, config) = (visitor.view(), &self.assistant.config);
        process::ensure_room(&config.data_dir, config)?;
        let mut zip = tempfile::tempfile_in(&config.data_dir)?;
        transfer::export(&self.assistant.store, view, BufWriter::new(&mut zip)).await?;
        zip.rewind()?;
        let body = Body::from_stream(tokio_util::io::ReaderStream::with_capacity(
            tokio::fs::File::from_std(zip),
            1 << 16,
        ));
        Ok(download(&format!("krawl-{}.zip", view.settings.today()), body))
    }
}

pub fn download(name: &str, body: impl Into<Body>) -> Response {
    let disposition =
        format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC));
    (
        [
            (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
            (header::CONTENT_DISPOSITION, disposition),
        ],
        body.into(),
    )
        .into_response()
}
