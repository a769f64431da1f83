//! Downloads a model's files from Hugging Face, or from the mirror at `HF_ENDPOINT`.

use std::{env, path::Path};

use anyhow::{Result, anyhow, bail};
use backon::{ExponentialBuilder, Retryable};
use reqwest::{StatusCode, header::RANGE};
use tokio::{fs, io::AsyncWriteExt};

use crate::{
    domain::{Cause, Failure, Progress, Stage},
    net,
};

/// Puts `file` of `repository` into `folder`, carrying on from where an earlier try stopped.
pub async fn download(
    repository: &str,
    file: &str,
    folder: &Path,
    progress: &Progress,
) -> Result<()> {
    let target = folder.join(file);
    if target.exists() {
        return Ok(());
    }
    let partial = target.with_added_extension("partial");
    (|| resume(repository, file, &partial, progress))
        .retry(ExponentialBuilder::new())
        .when(|error| !error.is::<Failure>() && !error.is::<std::io::Error>())
        .await?;
    Ok(fs::rename(partial, target).await?)
}

async fn resume(repository: &str, file: &str, partial: &Path, progress: &Progress) -> Result<()> {
    let hub =
        env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into()).parse()?;
    let unreachable =
        |error: reqwest::Error| anyhow!("the model hub (HF_ENDPOINT): {}", net::cause_of(&error));
    let mut out = fs::File::options().create(true).append(true).open(partial).await?;
    // One byte short, so that the range is never empty.
    let mut done = out.metadata().await?.len().saturating_sub(1);
    let request = net::trusted_client()?
        .get(net::endpoint(&hub, &format!("{repository}/resolve/main/{file}")));
    let mut response =
        request.header(RANGE, format!("bytes={done}-")).send().await.map_err(unreachable)?;
    match response.status() {
        StatusCode::PARTIAL_CONTENT => {}
        StatusCode::OK => done = 0,
        status if status.is_client_error() && status != StatusCode::TOO_MANY_REQUESTS => {
            bail!(Cause::Settings.with(format!(
                "the model hub has no {file} for {repository} (HTTP {})",
                status.as_u16()
            )))
        }
        status => bail!("the model hub answered HTTP {status}"),
    }
    out.set_len(done).await?;
    let total = response.content_length().map(|rest| (done + rest) as f64);
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        out.write_all(&chunk).await?;
        done += chunk.len() as u64;
        progress.advance(Stage::Installing, repository, done as f64, total);
    }
    Ok(out.flush().await?)
}
