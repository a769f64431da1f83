//! Runs published checkpoints on ONNX Runtime.
//!
//! Publishers release safetensors; ready-made ONNX exports exist for few models and come from
//! third parties. So Krawl writes each network's graph itself, once, with 8-bit weights.

mod graph;
mod proto;

use std::path::Path;

use anyhow::{Context, Result, anyhow};
pub use graph::{Checkpoint, Graph, Wire};
use ort::{environment::Environment, session::Session};
pub use proto::{Attribute, Element};
use tokio::sync::OnceCell;

use crate::{
    config::Config,
    domain::{Cause, Progress},
    install::Program,
};

#[derive(Clone)]
pub struct Runtime(Environment);

impl Runtime {
    /// Installs and loads ONNX Runtime, which allows a process one environment.
    pub async fn get(config: &Config, progress: &Progress) -> Result<Self> {
        static RUNTIME: OnceCell<Runtime> = OnceCell::const_new();
        let load = || async {
            let folder = Program::OnnxRuntime.install(config, progress).await?.join("lib");
            let library =
                folder.join(format!("libonnxruntime.{}", std::env::consts::DLL_EXTENSION));
            let builder = ort::init_from(library)
                .map_err(|error| Cause::Install.with(format!("onnxruntime: {error}")))?;
            Ok(Self(builder.with_telemetry(false).build()?))
        };
        RUNTIME.get_or_try_init(load).await.cloned()
    }

    pub fn open(&self, path: &Path, threads: usize) -> Result<Session> {
        let mut builder = Session::builder(&self.0)?
            .with_intra_threads(threads)
            .map_err(|error| anyhow!("{error}"))?;
        builder.commit_from_file(path).with_context(|| format!("cannot load {}", path.display()))
    }
}

/// The runtime would count the machine's cores, and not those that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8))
}
