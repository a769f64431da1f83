//! Krawl's own PostgreSQL and Meilisearch, shared by every process on one data folder.
//!
//! Three kinds of file lock do all the bookkeeping, because the kernel releases them however a
//! process ends:
//!
//! - `turn.lock` is held while servers are started or stopped;
//! - `users.lock` is shared by each Krawl process, so the last to leave can tell that it is;
//! - each server holds a lock of its own for as long as it lives (see [`daemon`]).

mod account;
mod daemon;
mod meilisearch;
mod postgres;

use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{Path, PathBuf},
    sync::Arc,
};

use account::Account;
use anyhow::Result;
use daemon::Daemon;
use nix::sys::signal::Signal;

use crate::{
    config::{Config, Secret},
    domain::{Cause, Failure, Progress},
    process,
};

/// Where the two servers are.
pub struct Addresses {
    pub database_url: Secret,
    /// Its URL and key. Krawl works without it, more slowly.
    pub meilisearch: Result<(String, Option<Secret>)>,
}

/// This process's share in the local servers. They stop when the last share is dropped.
pub struct Stack {
    config: Arc<Config>,
    folder: PathBuf,
    share: File,
}

/// What a server needs in order to start.
struct Site<'a> {
    config: &'a Config,
    folder: &'a Path,
    account: Account,
    /// Both the database's password and Meilisearch's key.
    secret: String,
    progress: &'a Progress,
}

impl Stack {
    pub async fn join(config: Arc<Config>) -> Result<Self> {
        let folder = config.data_dir.join("servers");
        create_folder(&config.data_dir, &folder).map_err(|error| {
            let error =
                error.context(format!("cannot use {} (KRAWL_DATA_DIR)", config.data_dir.display()));
            Failure::classify(&error, Cause::Settings)
        })?;
        let _turn = process::lock(&folder.join("turn.lock")).await?;
        let share = process::lock_file(&folder.join("users.lock"))?;
        share.lock_shared()?;
        Ok(Self { config, folder, share })
    }

    /// Starts whichever of the servers the operator has not provided and is not yet running.
    pub async fn start(&self, progress: &Progress) -> Result<Addresses> {
        let config = &self.config;
        let _turn = process::lock(&self.folder.join("turn.lock")).await?;
        let site = Site {
            config,
            folder: &self.folder,
            account: Account::for_servers(&self.folder)?,
            secret: self.secret()?,
            progress,
        };
        let database = async {
            match &config.database_url {
                Some(url) => Ok(url.clone()),
                None => postgres::start(&site).await.map(Secret::new),
            }
        };
        let search = async {
            match &config.meili_url {
                Some(url) => {
                    Ok((url.as_str().trim_end_matches('/').to_owned(), config.meili_key.clone()))
                }
                None if !config.runs_meilisearch() => Err(Cause::Settings
                    .with("a worker with KRAWL_DATABASE_URL needs KRAWL_MEILI_URL too")
                    .into()),
                None => {
                    Ok((meilisearch::start(&site).await?, Some(Secret::new(site.secret.clone()))))
                }
            }
        };
        let (database_url, meilisearch) = tokio::join!(database, search);
        Ok(Addresses { database_url: database_url?, meilisearch })
    }

    fn secret(&self) -> Result<String> {
        let path = self.folder.join("secret");
        if !path.exists() {
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            write!(file, "{}", uuid::Uuid::new_v4().simple())?;
            file.persist(&path)?.sync_all()?;
        }
        Ok(fs::read_to_string(path)?)
    }

    fn leave(&self) -> Result<()> {
        let turn = process::lock_file(&self.folder.join("turn.lock"))?;
        turn.lock()?;
        self.share.unlock()?;
        if self.share.try_lock().is_ok() {
            let servers =
                [postgres::NAME, meilisearch::NAME].map(|name| Daemon::new(&self.folder, name));
            // For Postgres this is the fast shutdown, which does not wait for clients.
            servers.iter().for_each(|server| server.signal(Signal::SIGINT));
            servers.iter().for_each(Daemon::wait_for_exit);
            self.share.unlock()?;
        }
        Ok(())
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        if let Err(error) = self.leave() {
            tracing::warn!(%error, "the local servers were left running");
        }
    }
}

/// Others may pass through the folders, as the servers' account must, but not list them.
fn create_folder(data_dir: &Path, folder: &Path) -> Result<()> {
    let is_root = nix::unistd::geteuid().is_root();
    // `mktemp -d` and the like make a folder that only its owner can enter.
    if is_root && fs::read_dir(data_dir).is_ok_and(|mut entries| entries.next().is_none()) {
        let mode = fs::metadata(data_dir)?.permissions().mode();
        fs::set_permissions(data_dir, fs::Permissions::from_mode(mode | 0o011))?;
    }
    fs::create_dir_all(data_dir)?;
    Ok(fs::DirBuilder::new()
        .recursive(true)
        .mode(if is_root { 0o711 } else { 0o700 })
        .create(folder)?)
}
