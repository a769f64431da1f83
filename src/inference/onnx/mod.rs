//! Runs published checkpoints on ONNX Runtime.
//!
//! Publishers release safetensors; ready-made ONNX exports exist for few models and come from
//! third parties. So Krawl writes each network's graph itself, once.

#![expect(clippy::result_large_err, reason = "the runtime's errors hand its builder back")]

mod graph;
mod proto;

use std::path::Path;

use anyhow::{Context, Result};
pub use graph::{Checkpoint, Graph, Precision, Wire};
use ort::{
    environment::Environment,
    ep::CUDA,
    logging::LogLevel,
    operator::{Operator, OperatorDomain},
    session::{
        Session,
        builder::{BuilderResult, SessionBuilder},
    },
};
pub use proto::{Attribute, Element};
use tokio::sync::OnceCell;

use crate::{
    config::Config,
    domain::{Cause, Progress},
    install::Program,
};

/// With so many cores, the large model is about as quick as the small one is on two.
const MANY_CORES: usize = 16;

#[derive(Clone)]
pub struct Runtime {
    environment: Environment,
    pub has_gpu: bool,
}

impl Runtime {
    /// Installs and loads ONNX Runtime, which allows a process one environment.
    pub async fn get(config: &Config, progress: &Progress) -> Result<Self> {
        static RUNTIME: OnceCell<Runtime> = OnceCell::const_new();
        let load = || async {
            let for_gpu = match config.wants_gpu() {
                true => (Program::OnnxRuntimeCuda.install(config, progress).await)
                    .inspect_err(|error| tracing::warn!("the GPU is not used: {error:#}"))
                    .ok(),
                false => None,
            };
            let prefix = match &for_gpu {
                Some(prefix) => prefix.clone(),
                None => Program::OnnxRuntime.install(config, progress).await?,
            };
            let library = format!("lib/libonnxruntime.{}", std::env::consts::DLL_EXTENSION);
            let builder = ort::init_from(prefix.join(library))
                .map_err(|error| Cause::Install.with(format!("onnxruntime: {error}")))?;
            let environment = builder.with_telemetry(false).build()?;
            environment.set_log_level(LogLevel::Warning);
            let has_gpu = for_gpu.is_some()
                && on_gpu(Session::builder(&environment)?)
                    .inspect_err(|error| tracing::warn!("the GPU is not used: {error}"))
                    .is_ok();
            Ok(Self { environment, has_gpu })
        };
        RUNTIME.get_or_try_init(load).await.cloned()
    }

    /// The most accurate Whisper that this machine runs well.
    pub fn usual_whisper(&self) -> &'static str {
        if self.has_gpu || cores() >= MANY_CORES { "large-v3-turbo" } else { "small" }
    }

    pub fn open_on_one_core(&self, path: &Path) -> Result<Session> {
        self.open(path, |builder| builder.with_intra_threads(1))
    }

    pub fn open_fastest(&self, path: &Path) -> Result<Session> {
        self.open(
            path,
            |builder| if self.has_gpu { on_gpu(builder) } else { on_all_cores(builder) },
        )
    }

    /// For a graph that has an operator of Krawl's.
    pub fn open_with(&self, operator: impl Operator + 'static, path: &Path) -> Result<Session> {
        let operators = OperatorDomain::new(graph::OWN_DOMAIN)?.add(operator)?;
        self.open(path, |builder| on_all_cores(builder)?.with_operators(operators))
    }

    fn open(
        &self,
        path: &Path,
        set_up: impl FnOnce(SessionBuilder) -> BuilderResult,
    ) -> Result<Session> {
        let mut builder =
            set_up(Session::builder(&self.environment)?).map_err(ort::Error::<()>::from)?;
        builder.commit_from_file(path).with_context(|| format!("cannot load {}", path.display()))
    }
}

fn on_gpu(builder: SessionBuilder) -> BuilderResult {
    builder.with_execution_providers([CUDA::default().build().error_on_failure()])
}

fn on_all_cores(builder: SessionBuilder) -> BuilderResult {
    // Or else its threads would spin on while those of the next graph work.
    builder.with_intra_threads(cores())?.with_config_entry("session.force_spinning_stop", "1")
}

/// The runtime would count the machine's cores, and not those that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MANY_CORES))
}
