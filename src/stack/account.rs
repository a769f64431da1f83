//! The system account that runs the servers. Postgres refuses to run as root.

use std::{
    fs,
    os::unix::fs::{DirBuilderExt, MetadataExt, chown},
    path::Path,
};

use anyhow::{Context, Result, bail};
use nix::unistd::{Uid, User, geteuid};
use tokio::process::Command;

use crate::{domain::Cause, process};

/// `None` where the servers run as whoever runs Krawl.
pub struct Account(Option<User>);

impl Account {
    /// For root: the owner of the data that is there, else `krawl` if it exists, else `nobody`.
    pub fn for_servers(folder: &Path) -> Result<Self> {
        if !geteuid().is_root() {
            return Ok(Self(None));
        }
        let owner =
            fs::metadata(folder.join(super::postgres::NAME)).map(|data| Uid::from_raw(data.uid()));
        let user = (owner
            .ok()
            .filter(|owner| !owner.is_root())
            .and_then(|owner| User::from_uid(owner).ok()?))
        .or_else(|| ["krawl", "nobody"].into_iter().find_map(|name| User::from_name(name).ok()?))
        .context("as root, Krawl needs an account named `krawl` or `nobody` to run PostgreSQL")?;
        Ok(Self(Some(user)))
    }

    /// Runs `program` as this account in `folder`.
    pub fn command(&self, program: &Path, folder: &Path) -> Result<Command> {
        let mut command = process::command(program);
        command.current_dir(folder);
        if let Some(user) = &self.0 {
            ensure_reachable(user, program, "KRAWL_CACHE_DIR")?;
            ensure_reachable(user, folder, "KRAWL_DATA_DIR")?;
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        Ok(command)
    }

    /// Makes a folder that only this account can enter.
    pub fn create_folder(&self, folder: &Path) -> Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        if let Some(user) = &self.0 {
            chown(folder, Some(user.uid.as_raw()), Some(user.gid.as_raw()))?;
        }
        Ok(())
    }
}

fn ensure_reachable(user: &User, path: &Path, setting: &str) -> Result<()> {
    for folder in path.canonicalize()?.ancestors() {
        let found = fs::metadata(folder)?;
        let entry_bit = match (found.uid() == user.uid.as_raw(), found.gid() == user.gid.as_raw()) {
            (true, _) => 0o100,
            (_, true) => 0o010,
            _ => 0o001,
        };
        if found.mode() & entry_bit == 0 {
            bail!(Cause::Settings.with(format!(
                "as root, Krawl runs its servers as `{}`, who cannot enter {}; set {setting} to a folder outside it",
                user.name,
                folder.display()
            )));
        }
    }
    Ok(())
}
