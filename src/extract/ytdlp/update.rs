//! Keeps yt-dlp current, from its own Python package. Sites change faster than Krawl does.
//!
//! Each release gets a folder of its own, and becomes the one in use only once it has started.

use std::{fs, path::Path, time::Duration};

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use crate::{
    config::Config,
    domain::{Progress, Stage},
    install::{self, Program, python::pip},
    process::{self, Running},
};

const CHECK_INTERVAL: Duration = Duration::from_secs(24 * 3600);
const PATIENCE: Duration = Duration::from_secs(120);
/// Has the version in use, if it is not the one that came with Python, and was last written
/// when a newer one was looked for.
const CURRENT: &str = "releases/current";

/// The yt-dlp that is in use.
pub fn command(prefix: &Path) -> Command {
    launch(prefix, &fs::read_to_string(prefix.join(CURRENT)).unwrap_or_default())
}

fn launch(prefix: &Path, version: &str) -> Command {
    let mut command = process::command(prefix.join("bin/python"));
    if !version.is_empty() {
        command.env("PYTHONPATH", prefix.join("releases").join(version));
    }
    command.args(["-P", "-m", "yt_dlp"]);
    command
}

/// Looks once a day, if yt-dlp is installed at all. Whatever goes wrong, the old one stays.
pub async fn keep_current(config: &Config, progress: &Progress) {
    let prefix = Program::YtDlp.prefix(config);
    let is_due = || {
        let checked = fs::metadata(prefix.join(CURRENT)).and_then(|file| file.modified());
        !checked.is_ok_and(|checked| checked.elapsed().is_ok_and(|age| age < CHECK_INTERVAL))
    };
    if !config.ytdlp_update || !install::is_complete(&prefix) || !is_due() {
        return;
    }
    let update = async {
        fs::create_dir_all(prefix.join("releases"))?;
        let _turn = process::lock(&prefix.join("releases.lock")).await?;
        if !is_due() {
            return Ok(());
        }
        let old = fs::read_to_string(prefix.join(CURRENT)).unwrap_or_default();
        let newest = tokio::time::timeout(PATIENCE, fetch_newest(&prefix, &old, progress)).await;
        let newest = newest.context("it took too long").flatten();
        let current = newest.as_ref().unwrap_or(&old);
        fs::write(prefix.join("releases/next"), current)?;
        fs::rename(prefix.join("releases/next"), prefix.join(CURRENT))?;
        // The one before is kept a day, for the downloads that are using it.
        for release in fs::read_dir(prefix.join("releases"))?.flatten().map(|entry| entry.path()) {
            if release.is_dir()
                && ![current, &old].iter().any(|kept| !kept.is_empty() && release.ends_with(kept))
            {
                fs::remove_dir_all(release)?;
            }
        }
        newest.map(drop)
    };
    if let Err(error) = update.await {
        tracing::warn!("yt-dlp was not updated: {error:#}");
    }
}

async fn fetch_newest(prefix: &Path, old: &str, progress: &Progress) -> Result<String> {
    let listed = pip(prefix, &["index", "versions", "yt-dlp"]).await?;
    let version = listed
        .split(['(', ')'])
        .nth(1)
        .filter(|version| version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'));
    let version = version
        .filter(|version| version.starts_with('2'))
        .context("the package index named no version")?;
    if version != old {
        progress.begin(Stage::Installing, &format!("yt-dlp {version}"));
        let folder = prefix.join("releases").join(version);
        let (target, wanted) =
            (folder.to_string_lossy(), format!("yt-dlp[default,curl-cffi]=={version}"));
        pip(prefix, &["install", "--upgrade", "--only-binary=:all:", "--target", &target, &wanted])
            .await?;
        let mut trial = launch(prefix, version);
        let (_, exit) =
            Running::start(trial.args(["--ignore-config", "--list-extractors"]))?.output().await?;
        ensure!(
            exit.status.success(),
            "{version} does not start: {}",
            process::last_line(&exit.stderr)
        );
    }
    Ok(version.to_owned())
}
