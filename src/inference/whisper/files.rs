//! Gets a Whisper checkpoint from the hub or a folder, and converts it once into the cache.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::network;
use crate::{
    config::Config,
    domain::{Cause, Progress, Stage},
    install::{self, hub},
};

const DEFAULT_MODEL: &str = "small";
const WEIGHTS: &str = "model.safetensors";
const DESCRIPTIONS: [&str; 3] = ["config.json", "generation_config.json", "tokenizer.json"];
/// Part of the folder's name. Raise it when the graphs change.
const GRAPH_VERSION: u32 = 1;

/// The folder that has the graphs and the files that describe them.
pub async fn prepare(config: &Config, progress: &Progress) -> Result<PathBuf> {
    let name = config.speech_model.as_deref().unwrap_or(DEFAULT_MODEL);
    let cached =
        |name: &str| config.cache_dir.join("models").join(format!("{name}.{GRAPH_VERSION}"));

    let own = Path::new(name);
    if own.join(WEIGHTS).exists() || name.starts_with(['/', '.', '~']) {
        let weights = fs::metadata(own.join(WEIGHTS)).map_err(|_| {
            Cause::Settings.with(format!("{name} has no {WEIGHTS} (KRAWL_SPEECH_MODEL)"))
        })?;
        let digest = Sha256::digest(format!("{:?} {:?}", own.canonicalize()?, weights.modified()?));
        let folder = cached(&format!("folder-{}", hex::encode(&digest[..8])));
        let fill = async {
            progress.begin(Stage::Installing, name);
            for file in DESCRIPTIONS {
                let contents = fs::read(own.join(file))
                    .with_context(|| format!("cannot read {file} in {name}"))?;
                fs::write(folder.join(file), contents)?;
            }
            convert(own.join(WEIGHTS), folder.clone()).await
        };
        install::once(config, &folder, fill).await?;
        return Ok(folder);
    }

    let repository =
        if name.contains('/') { name.to_owned() } else { format!("openai/whisper-{name}") };
    let folder = cached(&repository.replace('/', "--"));
    let fill = async {
        progress.begin(Stage::Installing, &repository);
        for file in DESCRIPTIONS.into_iter().chain([WEIGHTS]) {
            hub::download(&repository, file, &folder, progress).await?;
        }
        convert(folder.join(WEIGHTS), folder.clone()).await?;
        Ok(fs::remove_file(folder.join(WEIGHTS))?)
    };
    install::once(config, &folder, fill).await?;
    Ok(folder)
}

async fn convert(weights: PathBuf, folder: PathBuf) -> Result<()> {
    tokio::task::spawn_blocking(move || network::convert(&weights, &folder)).await?
}
