//! Python's packages, through pip.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use super::{Program, once};
use crate::{
    config::Config,
    domain::{Progress, Stage},
    process::{self, Running},
    text,
};

/// The folder that has the packages which a `requirements.txt` lists, and no others.
///
/// Only built packages are taken, because building one runs its code outside the sandbox.
pub async fn environment(
    requirements: &Path,
    name: &str,
    config: &Config,
    progress: &Progress,
) -> Result<PathBuf> {
    let prefix = Program::Python.install(config, progress).await?;
    let digest =
        Sha256::new().chain_update(name).chain_update(std::fs::read(requirements)?).finalize();
    // Inside the interpreter's folder, so that they are never left with another version of it.
    let folder = prefix.join("environments").join(hex::encode(&digest[..12]));
    once(config, &folder, async {
        progress.begin(Stage::Installing, &format!("{name}/requirements.txt"));
        let (target, listed) = (folder.to_string_lossy(), requirements.to_string_lossy());
        // No option, path or address. A name that is a file's is not found where pip runs.
        let plain = text::pattern(
            r"^\s*(?:[A-Za-z0-9][^/@\\#]*?)?(?:\s*--hash[= ]\w+:\w+)*\s*\\?\s*(?:#.*)?$",
        );
        let is_plain = |line: &str| {
            plain.is_match(line) && line.matches(" -").count() == line.matches(" --hash").count()
                || line.trim_start().starts_with('#')
        };
        ensure!(
            text::decode(&std::fs::read(requirements)?).lines().all(is_plain),
            "{name}/requirements.txt may name only packages and versions"
        );
        pip(
            &prefix,
            &[
                "install",
                "--upgrade",
                "--only-binary=:all:",
                "--target",
                &target,
                "--requirement",
                &listed,
            ],
        )
        .await
        .map(drop)
    })
    .await?;
    Ok(folder)
}

/// With the operator's own mirror, proxy and certificates.
pub async fn pip(prefix: &Path, arguments: &[&str]) -> Result<String> {
    let is_for_pip = |name: &str| {
        name == "HOME"
            || name.starts_with("PIP_")
            || name.starts_with("SSL_")
            || name.to_uppercase().ends_with("_PROXY")
    };
    let mut command = process::command(prefix.join("bin/python"));
    command
        .current_dir(prefix)
        .envs(env::vars_os().filter(|(name, _)| is_for_pip(&name.to_string_lossy())));
    command
        .args(["-P", "-m", "pip", "--no-cache-dir", "--disable-pip-version-check", "--retries=1"])
        .args(arguments);
    let (output, exit) = Running::start(&mut command)?.output().await?;
    ensure!(
        exit.status.success(),
        "{}",
        text::links::remove_addresses(process::last_line(&exit.stderr))
    );
    Ok(String::from_utf8_lossy(&output).into_owned())
}
