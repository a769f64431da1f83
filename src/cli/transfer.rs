//! `import` and `export`.

use std::{
    io::{BufWriter, ErrorKind},
    path::Path,
};

use anyhow::{Context, Result, bail};
use futures::{StreamExt, stream};
use serde_json::json;

use super::library::Library;
use crate::{
    domain::{Cause, Content, Entry, Progress, Tally},
    present, transfer,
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

    /// A file that is there is replaced only once the new one is whole.
    pub async fn export(&self, path: &Path) -> Result<()> {
        if path.exists()
            && path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("zip"))
        {
            bail!(
                Cause::InvalidInput.with(format!("{} exists, and is not a .zip", path.display()))
            );
        }
        let unwritable = |error: std::io::Error| {
            let reason = if error.kind() == ErrorKind::NotFound {
                "there is no such folder".into()
            } else {
                error.kind().to_string()
            };
            Cause::InvalidInput.with(format!("cannot write {}: {reason}", path.display()))
        };
        let file = tempfile::NamedTempFile::new_in(
            std::path::absolute(path)?.parent().context("it has no folder")?,
        )
        .map_err(unwritable)?;
        let count =
            transfer::export(&self.assistant.store, &self.view, BufWriter::new(file.as_file()))
                .await?;
        file.persist(path).map_err(|error| unwritable(error.error))?;
        let values = [("count", count.into()), ("file", path.display().to_string().into())];
        self.terminal.print(
            json!({"ok": true, "exported": count}),
            self.terminal.language.say_with("exported", values),
        );
        Ok(())
    }
}
