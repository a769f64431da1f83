//! DOCX and EPUB are read by a copy of Krawl in the sandbox, under a cap on memory and time.

use std::{fs::File, os::fd::AsFd, path::Path};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Extractor, READER_MB, archive, file};
use crate::{
    config::Config,
    domain::{Cause, Document, Failure},
    process::{self, Running, Sandbox},
};

#[derive(Serialize, Deserialize)]
struct Contents {
    title: String,
    author: Option<String>,
    text: String,
    markdown: Option<String>,
}

impl Extractor {
    pub(super) async fn read_archive(&self, path: &Path, name: &str) -> Result<Document> {
        let config = &self.config;
        // On Linux this is the running program even after an upgrade has replaced its file.
        let krawl = if cfg!(target_os = "linux") {
            "/proc/self/exe".into()
        } else {
            std::env::current_exe()?
        };
        let mut command = process::command(&krawl);
        command
            .args(["read-archive", "--", name])
            .stdin(File::open(path)?)
            .env("KRAWL_CONFIG", "/dev/null");
        command
            .env("KRAWL_MAX_PAGE_MB", config.max_page_mb.to_string())
            .env("KRAWL_MAX_DOCUMENT_MB", config.max_document_mb.to_string());
        Sandbox::reading([krawl]).enclose(&mut command, config)?;
        let _turn = self.programs.acquire().await?;
        let running = Running::start(process::limit(&mut command, READER_MB, 0))?;
        let (output, _) = config.in_page_time(running.output()).await?;
        let died = |_| {
            Cause::UnreadableFile
                .with(format!("{name}: it is damaged, or needs more than 1 GB of memory"))
        };
        let Contents { title, author, text, markdown } =
            serde_json::from_slice::<Result<_, Failure>>(&output).map_err(died)??;
        Ok(Document { title, author, text, markdown, ..file::named(name) })
    }
}

/// The copy's side: from the file on standard input to JSON on standard output.
pub fn read_archive_on_stdin(name: &str, config: &Config) -> Result<()> {
    let read = archive::read(
        std::io::stdin().as_fd().try_clone_to_owned()?.into(),
        name,
        file::named(name),
        config,
    );
    let contents = read.map(|Document { title, author, text, markdown, .. }| Contents {
        title,
        author,
        text,
        markdown,
    });
    Ok(serde_json::to_writer(
        std::io::BufWriter::new(std::io::stdout()),
        &contents.map_err(Failure::from),
    )?)
}
