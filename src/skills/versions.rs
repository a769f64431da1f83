//! The earlier versions of a skill, each a copy of its folder named `TIME-DIGEST`.

use std::{
    fs,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::skill::is_clutter;
use crate::{config::Config, process};

const KEPT: usize = 10;
/// The extension of a version that was rolled back. It stays, for what may have been written in it.
const UNDONE: &str = "undone";

pub struct History<'a> {
    folder: PathBuf,
    config: &'a Config,
}

impl<'a> History<'a> {
    pub fn of(name: &str, config: &'a Config) -> Self {
        Self { folder: config.data_dir.join("skill-versions").join(folder_name(name)), config }
    }

    /// Makes `skill` the newest version, unless it is that already. Returns its digest.
    pub fn keep(&self, skill: &Path) -> Result<String> {
        let files = WalkDir::new(skill).into_iter().flatten();
        self.config
            .document_limit()
            .check(files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum())?;
        self.store(skill, false)
    }

    /// For a folder that is about to be replaced. Its hidden files may have changed, which its digest does not show.
    pub fn set_aside(&self, skill: &Path) -> Result<()> {
        self.store(skill, true).map(drop)
    }

    fn store(&self, skill: &Path, afresh: bool) -> Result<String> {
        let digest = digest(skill)?;
        fs::create_dir_all(&self.config.data_dir)?;
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let turn = process::lock_file(&self.folder.join(".lock"))?;
        turn.lock()?;
        match self.versions().next_back().filter(|newest| has_digest(newest, &digest)) {
            Some(newest) if afresh => place(skill, &newest)?,
            Some(_) => {}
            None => {
                place(
                    skill,
                    &self.folder.join(format!(
                        "{}-{digest}",
                        chrono::Utc::now().format("%Y%m%dT%H%M%S%6f")
                    )),
                )?;
                let undone = self.all().into_iter().filter(|version| version.extension().is_some());
                self.versions()
                    .rev()
                    .skip(KEPT)
                    .chain(undone.rev().skip(KEPT))
                    .try_for_each(fs::remove_dir_all)?;
            }
        }
        Ok(digest)
    }

    /// The newest version that differs from `current`.
    pub fn before(&self, current: Option<&Path>) -> Result<Option<PathBuf>> {
        let digest = current.map(digest).transpose()?;
        Ok(self
            .versions()
            .rfind(|version| digest.as_ref().is_none_or(|digest| !has_digest(version, digest))))
    }

    /// Takes the versions after this one out of the line.
    pub fn go_back_to(&self, version: &Path) -> Result<()> {
        let mut later = self.versions().filter(|other| other.as_path() > version);
        Ok(later.try_for_each(|undone| fs::rename(&undone, undone.with_extension(UNDONE)))?)
    }

    /// Oldest first.
    fn versions(&self) -> impl DoubleEndedIterator<Item = PathBuf> {
        self.all().into_iter().filter(|version| version.extension().is_none())
    }

    fn all(&self) -> Vec<PathBuf> {
        let entries = WalkDir::new(&self.folder)
            .min_depth(1)
            .max_depth(1)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        entries
            .filter(|entry| !is_clutter(entry.file_name()))
            .map(walkdir::DirEntry::into_path)
            .collect()
    }
}

fn digest(skill: &Path) -> Result<String> {
    let mut hasher = Sha256::new();
    for entry in WalkDir::new(skill)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !is_clutter(entry.file_name()))
    {
        let entry = entry?;
        if entry.file_type().is_file() {
            hasher.update(entry.path().strip_prefix(skill)?.as_os_str().as_encoded_bytes());
            hasher.update(Sha256::digest(fs::read(entry.path())?));
        }
    }
    Ok(hex::encode(&hasher.finalize()[..4]))
}

fn has_digest(version: &Path, digest: &str) -> bool {
    version.to_string_lossy().ends_with(digest)
}

/// A header can name a skill anything, and a command can name none.
pub fn folder_name(name: &str) -> String {
    format!("{:-<1}", name.replace(|c: char| !c.is_alphanumeric() && c != '_', "-"))
}

/// Makes `to` a copy of `from`. Nobody sees half of it.
pub fn place(from: &Path, to: &Path) -> Result<()> {
    let parent = to.parent().context("there is no folder above it")?;
    fs::create_dir_all(parent).with_context(|| format!("cannot create {}", parent.display()))?;
    let stage = tempfile::tempdir_in(parent)?;
    let new = stage.path().join("new");
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let copy = new.join(entry.path().strip_prefix(from)?);
        if entry.depth() == 0 || entry.file_type().is_dir() {
            fs::create_dir(copy)?;
        } else if entry.file_type().is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(entry.path())?, copy)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), copy)?;
        }
    }
    if to.symlink_metadata().is_ok() {
        fs::rename(to, stage.path().join("old"))?;
    }
    Ok(fs::rename(new, to)?)
}
