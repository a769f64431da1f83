//! `init`: asks for the tokens and the model, tries each, and writes `krawl.toml`.

use std::{fs, io::Write, os::unix::fs::OpenOptionsExt, sync::Arc};

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::Terminal;
use crate::{
    bot::Bots,
    config::Config,
    domain::{Cause, Failure},
    llm::Model,
    vitals::Vitals,
};

/// Each setting, and whether its answer is hidden. If the first is left empty, the rest are not asked.
type Questions = &'static [(&'static str, bool)];

const TELEGRAM: Questions = &[("telegram_token", true)];
const DISCORD: Questions = &[("discord_token", true)];
const MODEL: Questions =
    &[("llm_provider", false), ("llm_model", false), ("llm_url", false), ("llm_key", true)];

pub async fn run(terminal: &Terminal) -> Result<()> {
    let (path, language) = (Config::file(), terminal.language);
    if path.exists() {
        bail!(
            Cause::InvalidInput.with(
                language.say_with("init-exists", [("file", path.display().to_string().into())])
            )
        );
    }
    terminal.note(&format!("{}\n", language.say("init-welcome")));
    let telegram = settle(terminal, TELEGRAM, async |config| {
        Ok(Bots::telegram(config).await?.map(|bot| format!("@{}", bot.me.username)))
    });
    let discord = settle(terminal, DISCORD, async |config| {
        Ok(Bots::discord(config).await?.map(|bot| bot.me.name.clone()))
    });
    let model = settle(terminal, MODEL, async |config| {
        Model::from_config(config, &Vitals::default())?
            .context("no model is named")?
            .greet()
            .await?;
        Ok(config.llm_model.clone())
    });
    let settings = [telegram.await?, discord.await?, model.await?].concat();

    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&path)?
            .write_all(settings.as_bytes())
    };
    write().map_err(|error| {
        Cause::Settings.with(format!("cannot write {}: {}", path.display(), error.kind()))
    })?;
    terminal.print(
        json!({"ok": true, "file": path}),
        language.say_with("init-done", [("file", path.display().to_string().into())]),
    );
    Ok(())
}

/// Asks until the answers work or are left out. Returns them as lines of the file.
async fn settle(
    terminal: &Terminal,
    questions: Questions,
    try_out: impl AsyncFn(&Arc<Config>) -> Result<Option<String>>,
) -> Result<String> {
    loop {
        let mut lines = String::new();
        for (setting, is_secret) in questions {
            let answer = terminal
                .ask(&terminal.language.say(&format!("init-{setting}")), *is_secret)
                .await?;
            match answer.trim() {
                "" if lines.is_empty() => return Ok(lines),
                "" => {}
                // A JSON string is a TOML string too.
                answer => lines += &format!("{setting} = {}\n", json!(answer)),
            }
        }
        let tried = async { try_out(&Arc::new(Config::with_file(&lines)?)).await };
        match tried.await.map_err(Failure::from) {
            Ok(name) => {
                terminal.note(&format!("✓ {}\n", name.unwrap_or_default()));
                return Ok(lines);
            }
            Err(failure) => terminal.note(&format!("✗ {}\n", failure.reason(terminal.language))),
        }
    }
}
