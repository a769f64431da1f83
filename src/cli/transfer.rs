//! `import`, `export`, `backup` and `restore`.

use std::{
    fs::File,
    io::{BufWriter, ErrorKind},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use futures::{StreamExt, stream};
use serde_json::json;

use super::{Terminal, library::Library};
use crate::{
    app::App,
    assistant::Assistant,
    config::Config,
    domain::{Cause, Content, Entry, Progress, Stage, Tally},
    present,
    stack::Stack,
    transfer::{self, Backup},
};

const AT_ONCE: usize = 8;
/// With more new links than this, an import says first what it will take.
const MANY_LINKS: usize = 100;

impl Library<'_> {
    /// Run again after a stop, it passes over what it has saved.
    pub async fn import(&self, path: &Path, yes: bool, dry_run: bool) -> Result<()> {
        let (ingest, language) = (&self.assistant.ingest, self.terminal.language);
        let read = || {
            transfer::import::read(
                path,
                &path.file_name().unwrap_or_default().to_string_lossy(),
                &self.assistant.config,
            )
        };
        let estimate = ingest.estimate(&self.view, read()?).await?;
        let cost = present::estimate(&estimate, language);
        if dry_run {
            self.terminal.print(json!({"ok": true, "estimate": estimate}), cost);
            return Ok(());
        } else if estimate.links > MANY_LINKS && !yes && self.terminal.can_ask() {
            if !self.terminal.confirm(&format!("{cost}\n{}", language.say("import-confirm"))).await
            {
                return Ok(());
            }
        } else if estimate.links > MANY_LINKS {
            self.terminal.note(&format!("{cost}\n"));
        }

        let (mut entries, quiet) = (read()?.peekable(), Progress::new(drop).metered(&self.meter));
        let take = async |entry: Entry| {
            anyhow::Ok((entry.label(), ingest.take(&entry, self.filing(), &quiet).await?))
        };
        // Its glossary goes first, so that no item is indexed twice.
        if let Some(manifest) =
            entries.next_if(|entry| matches!(entry.content, Content::Manifest(_)))
        {
            take(manifest).await?;
        }
        let (bar, mut tally, mut problems, mut text) =
            (self.terminal.tally(entries.len()), Tally::default(), Vec::new(), String::new());
        let mut fates = stream::iter(entries).map(&take).buffer_unordered(AT_ONCE);
        while let Some((label, fate)) = fates.next().await.transpose()? {
            bar.inc(1);
            tally.add(&fate);
            if let Some(failure) = fate.failure() {
                text += &format!("⚠️ {label}\n   {}\n", failure.reason(language));
                let mut problem = failure.to_json(language);
                (problem["entry"], problem["id"]) = (json!(label), json!(fate.item()));
                problems.push(problem);
            }
        }
        drop(bar);
        self.assistant.search.catch_up(&self.terminal.progress()).await.unwrap_or_else(|error| {
            tracing::warn!("some items are found by their words only, for now: {error:#}")
        });
        let mut row = json!(tally);
        (row["ok"], row["problems"]) = (json!(true), json!(problems));
        self.terminal.print(row, text + &present::tally(&tally, language));
        Ok(())
    }

    pub async fn export(&self, path: &Path) -> Result<()> {
        let export = async |file: BufWriter<&File>| {
            transfer::export(&self.assistant.store, &self.view, file).await
        };
        let count = write_zip(path, export).await?;
        let values = [("count", count.into()), ("file", path.display().to_string().into())];
        self.terminal.print(
            json!({"ok": true, "exported": count}),
            self.terminal.language.say_with("exported", values),
        );
        Ok(())
    }

    pub async fn back_up(&self, path: &Path) -> Result<()> {
        let Assistant { store, config, .. } = self.assistant;
        let count = write_zip(path, async |file: BufWriter<&File>| {
            transfer::back_up(store, config, file).await
        })
        .await?;
        let values = [("count", count.into()), ("file", path.display().to_string().into())];
        self.terminal.print(
            json!({"ok": true, "items": count}),
            self.terminal.language.say_with("backed-up", values),
        );
        Ok(())
    }
}

pub async fn restore(
    config: Arc<Config>,
    terminal: &Terminal,
    path: &Path,
    force: bool,
) -> Result<()> {
    let (backup, progress) = (Backup::open(path)?, terminal.progress());
    let stack = Stack::join(Arc::clone(&config)).await?;
    let count = backup.restore(&stack.start(&progress).await?.database_url, &config, force).await?;
    progress.begin(Stage::Indexing, "");
    let app = App::start(config, &progress).await?;
    let search = &app.assistant.search;
    if let Err(error) = search.rebuild_keywords().await.and(search.index_vectors().await) {
        tracing::warn!("search is slower until `serve` has indexed it all: {error:#}");
    }
    terminal.print(
        json!({"ok": true, "items": count}),
        terminal.language.say_with("restored-backup", [("count", count.into())]),
    );
    Ok(())
}

/// A file that is there is replaced only once the new one is whole, and on the disk.
async fn write_zip<T>(
    path: &Path,
    write: impl AsyncFnOnce(BufWriter<&File>) -> Result<T>,
) -> Result<T> {
    if path.exists()
        && path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("zip"))
    {
        bail!(Cause::InvalidInput.with(format!("{} exists, and is not a .zip", path.display())));
    }
    let unwritable = |error: std::io::Error| {
        let reason = if error.kind() == ErrorKind::NotFound {
            "there is no such folder".into()
        } else {
            error.kind().to_string()
        };
        Cause::InvalidInput.with(format!("cannot write {}: {reason}", path.display()))
    };
    let whole_path = std::path::absolute(path)?;
    let file = tempfile::NamedTempFile::new_in(whole_path.parent().context("it has no folder")?)
        .map_err(unwritable)?;
    let written = write(BufWriter::new(file.as_file())).await?;
    file.as_file().sync_all()?;
    file.persist(path).map_err(|error| unwritable(error.error))?;
    Ok(written)
}
