//! Starts the local Meilisearch.

use anyhow::Result;
use tokio::net::TcpStream;

use super::{Daemon, Site};
use crate::{
    domain::{Cause, Failure},
    install::Program,
};

pub const NAME: &str = "meilisearch";

/// Returns the server's URL.
pub async fn start(site: &Site<'_>) -> Result<String> {
    let program =
        Program::Meilisearch.install(site.config, site.progress).await?.join("bin/meilisearch");
    let data = site.folder.join(NAME);
    let command = |port: u16| {
        site.account.create_folder(&data)?;
        let mut command = site.account.command(&program, &data)?;
        command.env("MEILI_MASTER_KEY", &site.secret).env("TMPDIR", &data);
        command.args([
            "--env=production",
            "--no-analytics",
            "--log-level=WARN",
            "--max-indexing-memory=256MiB",
        ]);
        command.arg(format!("--http-addr=127.0.0.1:{port}"));
        Ok(command)
    };
    let daemon = Daemon::new(site.folder, NAME);
    let start = || {
        daemon.ensure(command, |port| async move {
            TcpStream::connect(("127.0.0.1", port)).await.is_ok()
        })
    };
    let port = match start().await {
        Err(error) if data.exists() && !error.is::<Failure>() => {
            // Its files are tied to its version, and everything in them is also in Postgres.
            tracing::warn!(%error, "starting the search index afresh");
            std::fs::remove_dir_all(&data)?;
            start().await
        }
        result => result,
    };
    let port = port.map_err(|error| Failure::classify(&error, Cause::SearchDown))?;
    Ok(format!("http://127.0.0.1:{port}"))
}
