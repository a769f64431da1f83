//! Solves and installs conda packages with rattler.

use std::{
    path::Path,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use anyhow::{Context, Result};
use rattler::{
    install::{Installer, Reporter, Transaction},
    package_cache::PackageCache,
};
use rattler_conda_types::{
    Channel, ChannelConfig, MatchSpec, ParseStrictness, PrefixRecord, RepoDataRecord, Subdir,
};
use rattler_repodata_gateway::Gateway;
use rattler_solve::{SolverImpl, SolverTask, resolvo::Solver};
use rattler_virtual_packages::{VirtualPackageOverrides, VirtualPackages};

use crate::{
    config::Config,
    domain::{Progress, Stage},
};

pub async fn install(
    config: &Config,
    packages: &[&str],
    prefix: &Path,
    name: &'static str,
    progress: &Progress,
) -> Result<()> {
    let cache = config.cache_dir.join("conda");
    let records = solve(&config.conda_channel, packages, &cache).await?;
    let sizes: Vec<u64> =
        records.iter().map(|record| record.package_record.size.unwrap_or(0)).collect();
    let meter = Meter {
        name,
        progress: progress.clone(),
        total: sizes.iter().sum(),
        received: sizes.iter().map(|_| AtomicU64::new(0)).collect(),
    };
    Installer::new()
        .with_package_cache(PackageCache::new(cache.join("packages")))
        .with_reporter(meter)
        .install(prefix, records)
        .await?;
    Ok(())
}

async fn solve(channel: &str, packages: &[&str], cache: &Path) -> Result<Vec<RepoDataRecord>> {
    let channel =
        Channel::from_str(channel, &ChannelConfig::default_with_root_dir(cache.to_owned()))?;
    let specs =
        packages.iter().map(|package| MatchSpec::from_str(package, ParseStrictness::Lenient));
    let specs: Vec<MatchSpec> = specs.collect::<Result<_, _>>()?;
    let platform = Subdir::current().context("conda-forge has no packages for this platform")?;
    let gateway = Gateway::builder().with_cache_dir(cache.join("index")).finish();
    let available =
        gateway.query([channel], [platform, Subdir::NoArch], specs.clone()).recursive(true).await?;
    tokio::task::spawn_blocking(move || {
        let system = VirtualPackages::detect(&VirtualPackageOverrides::default(), None)?;
        let task = SolverTask {
            specs,
            virtual_packages: system.into_generic_virtual_packages().collect(),
            ..available.repodata.iter().collect::<SolverTask<Vec<rattler_solve::RepoDataIter<_>>>>()
        };
        Ok(Solver.solve(task)?.records)
    })
    .await?
}

/// Adds up the bytes of all packages into one figure.
struct Meter {
    name: &'static str,
    progress: Progress,
    total: u64,
    received: Vec<AtomicU64>,
}

// rattler passes each index that we return back to us, so each is the operation's own.
#[rustfmt::skip]
impl Reporter for Meter {
    fn on_download_progress(&self, operation: usize, bytes: u64, _: Option<u64>) {
        if let Some(received) = self.received.get(operation) {
            received.store(bytes, Relaxed);
        }
        let done: u64 = self.received.iter().map(|received| received.load(Relaxed)).sum();
        self.progress.advance(Stage::Installing, self.name, done as f64, Some(self.total as f64));
    }

    fn on_populate_cache_start(&self, operation: usize, _: &RepoDataRecord) -> usize { operation }
    fn on_download_start(&self, operation: usize) -> usize { operation }
    fn on_validate_start(&self, operation: usize) -> usize { operation }
    fn on_link_start(&self, operation: usize, _: &RepoDataRecord) -> usize { operation }
    fn on_unlink_start(&self, operation: usize, _: &PrefixRecord) -> usize { operation }
    fn on_post_link_start(&self, _: &str, _: &str) -> usize { 0 }
    fn on_pre_unlink_start(&self, _: &str, _: &str) -> usize { 0 }
    fn on_transaction_start(&self, _: &Transaction<PrefixRecord, RepoDataRecord>) {}
    fn on_transaction_operation_start(&self, _: usize) {}
    fn on_validate_complete(&self, _: usize) {}
    fn on_download_completed(&self, _: usize) {}
    fn on_populate_cache_complete(&self, _: usize) {}
    fn on_unlink_complete(&self, _: usize) {}
    fn on_link_complete(&self, _: usize) {}
    fn on_transaction_operation_complete(&self, _: usize) {}
    fn on_transaction_complete(&self) {}
    fn on_post_link_complete(&self, _: usize, _: bool) {}
    fn on_pre_unlink_complete(&self, _: usize, _: bool) {}
}
