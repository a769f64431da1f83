//! Gets a model from the hub or a folder, and converts it once into the cache.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::onnx::Precision;
use crate::{
    config::Config,
    domain::{Cause, Progress, Stage},
    install::{self, hub},
};

const WEIGHTS: &str = "model.safetensors";

/// A model in the form in which its makers publish it.
pub struct Published<'a> {
    /// A repository on the hub, or a folder.
    pub name: &'a str,
    pub setting: &'static str,
    /// The files that are needed besides the weights.
    pub descriptions: &'static [&'static str],
    /// Reads the weights, and writes graphs into the folder that has the descriptions.
    pub convert: fn(weights: &Path, folder: &Path, Precision) -> Result<()>,
    pub precision: Precision,
    /// Part of the folder's name. Raise it when what `convert` writes changes.
    pub version: u32,
}

pub fn is_folder(name: &str) -> bool {
    Path::new(name).join(WEIGHTS).exists() || name.starts_with(['/', '.', '~'])
}

impl Published<'_> {
    /// The folder that has the graphs and the files that describe them.
    pub async fn prepare(&self, config: &Config, progress: &Progress) -> Result<PathBuf> {
        let own = is_folder(self.name).then(|| Path::new(self.name));
        let label = own.map_or_else(|| Ok(self.name.replace('/', "--")), |own| self.label(own))?;
        let folder = config
            .cache_dir
            .join("models")
            .join(format!("{label}.{}.{}", self.precision, self.version));
        let fill = async {
            progress.begin(Stage::Installing, self.name);
            for file in self.descriptions {
                let target = folder.join(file);
                fs::create_dir_all(target.parent().unwrap_or(&folder))?;
                match own {
                    Some(own) => fs::read(own.join(file))
                        .and_then(|contents| fs::write(target, contents))
                        .with_context(|| format!("cannot copy {file} from {}", self.name))?,
                    None => hub::download(self.name, file, &folder, progress).await?,
                }
            }
            if own.is_none() {
                hub::download(self.name, WEIGHTS, &folder, progress).await?;
            }
            let (convert, precision, weights, into) = (
                self.convert,
                self.precision,
                own.unwrap_or(&folder).join(WEIGHTS),
                folder.clone(),
            );
            tokio::task::spawn_blocking(move || convert(&weights, &into, precision)).await??;
            if own.is_none() {
                fs::remove_file(folder.join(WEIGHTS))?;
            }
            Ok(())
        };
        install::once(config, &folder, fill).await?;
        Ok(folder)
    }

    /// Changes when the operator puts other weights in the folder.
    fn label(&self, own: &Path) -> Result<String> {
        let weights = fs::metadata(own.join(WEIGHTS)).map_err(|_| {
            Cause::Settings.with(format!("{} has no {WEIGHTS} ({})", self.name, self.setting))
        })?;
        let digest = Sha256::digest(format!("{:?} {:?}", own.canonicalize()?, weights.modified()?));
        Ok(format!("folder-{}", hex::encode(&digest[..8])))
    }
}
