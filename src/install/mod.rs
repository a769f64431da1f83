//! Installs programs and models into the cache folder, each on first need.

mod conda;
pub mod hub;
pub mod python;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{
    config::Config,
    domain::{Cause, Failure, Progress, Stage},
    process,
};

const COMPLETE: &str = ".complete";

/// Programs that are installed together. Saving an article should not download ffmpeg.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
pub enum Program {
    /// The major version is in the folder's name, because it is a data format.
    #[strum(serialize = "postgresql-18")]
    Postgres,
    #[strum(serialize = "meilisearch")]
    Meilisearch,
    #[strum(serialize = "ffmpeg")]
    Ffmpeg,
    #[strum(serialize = "yt-dlp")]
    YtDlp,
    #[strum(serialize = "onnxruntime")]
    OnnxRuntime,
    #[strum(serialize = "onnxruntime-cuda")]
    OnnxRuntimeCuda,
    #[strum(serialize = "pdfium")]
    Pdfium,
    /// For skills' scripts.
    #[strum(serialize = "python")]
    Python,
}

impl Program {
    fn packages(self) -> &'static [&'static str] {
        match self {
            Self::Postgres => &["postgresql 18.*", "pgvector >=0.8"],
            Self::Meilisearch => &["meilisearch >=1.5"],
            Self::Ffmpeg => &["ffmpeg >=7"],
            Self::YtDlp => &["yt-dlp >=2026", "deno >=2.3", "python >=3.11", "pip"],
            // The channel's poppler cannot find its own tables for Chinese.
            Self::Pdfium => &["pypdfium2 >=5", "pillow"],
            // A year behind the newest, which many packages are not yet built for.
            Self::Python => &["python 3.13.*", "pip"],
            Self::OnnxRuntime => &["onnxruntime-cpp >=1.24 *cpu*"],
            Self::OnnxRuntimeCuda => &[
                "onnxruntime-cpp >=1.24 *cuda*",
                "cuda-cudart",
                "cudnn 9.*",
                "libcublas",
                "libcufft",
                "libcurand",
            ],
        }
    }

    pub fn prefix(self, config: &Config) -> PathBuf {
        config.cache_dir.join("programs").join(<&str>::from(self))
    }

    /// The folder that has this program's `bin` and `lib`.
    pub async fn install(self, config: &Config, progress: &Progress) -> Result<PathBuf> {
        let name: &str = self.into();
        let prefix = self.prefix(config);
        once(config, &prefix, async {
            progress.begin(Stage::Installing, name);
            // Half-linked packages cannot be trusted. Their downloads are kept elsewhere.
            std::fs::remove_dir_all(&prefix)?;
            conda::install(config, self.packages(), &prefix, name, progress).await
        })
        .await?;
        Ok(prefix)
    }
}

pub fn is_complete(folder: &Path) -> bool {
    folder.join(COMPLETE).exists()
}

/// Runs `fill` unless `folder` was once filled to the end. Processes take turns at it.
pub async fn once(
    config: &Config,
    folder: &Path,
    fill: impl Future<Output = Result<()>>,
) -> Result<()> {
    let complete = folder.join(COMPLETE);
    if complete.exists() {
        return Ok(());
    }
    let name = folder.file_name().unwrap_or_default().display();
    let attempt = async {
        let parent = folder.parent().unwrap_or(folder);
        std::fs::create_dir_all(parent)
            .with_context(|| format!("cannot create {}", parent.display()))?;
        let _turn = process::lock(&folder.with_added_extension("lock")).await?;
        if !complete.exists() {
            process::ensure_room(parent, config)?;
            std::fs::create_dir_all(folder)?;
            fill.await?;
            std::fs::write(&complete, "")?;
        }
        anyhow::Ok(())
    };
    attempt
        .await
        .map_err(|error| Failure::classify(&error.context(name.to_string()), Cause::Install).into())
}
