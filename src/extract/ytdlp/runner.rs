//! Runs yt-dlp behind the gate, in a scratch folder, within limits.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use tokio::{io::AsyncBufReadExt, process::Command, time::timeout};
use url::Url;

use super::{Info, errors, info::Track, update};
use crate::{
    config::{Config, SizeLimit},
    domain::Cause,
    extract::visit::Visit,
    install::Program,
    net::Gate,
    process::{Exit, Running, Sandbox, Scratch},
    text::sites,
};

/// The longest that yt-dlp may go without a word. Solving YouTube's player takes a while.
const PATIENCE: Duration = Duration::from_secs(180);
/// It can hold cookies and this machine's address, so it never leaves the scratch folder.
const INFO_FILE: &str = "info.json";
/// A copy with one site's cookies, as yt-dlp writes to the file that it is given.
const COOKIES_FILE: &str = "cookies.txt";

pub struct YtDlp<'a> {
    config: &'a Config,
    gate: &'a Gate,
    prefix: PathBuf,
    has_cookies: bool,
    scratch: Scratch,
}

impl<'a> YtDlp<'a> {
    pub async fn new(visit: &'a Visit) -> Result<Self> {
        let config = &visit.config;
        let prefix = Program::YtDlp.install(config, &visit.progress).await?;
        update::keep_current(config, &visit.progress).await;
        let scratch = Scratch::new(config).await?;
        if let Some(cookies) = &visit.cookies {
            std::fs::write(scratch.path().join(COOKIES_FILE), cookies.to_file())?;
        }
        Ok(Self {
            config,
            gate: &visit.fetcher.gate,
            prefix,
            has_cookies: visit.cookies.is_some(),
            scratch,
        })
    }

    pub async fn describe(&self, url: &Url) -> Result<Info> {
        let mut command = self.command()?;
        command.args(["--dump-single-json", "--flat-playlist", "--playlist-items"]);
        // One past the limit, to tell whether there are more.
        command.arg(format!("1:{}", self.config.max_entries + 1));
        if sites::identify(url).site_and_id().0 == "bilibili" && url.query().is_none() {
            command.arg("--yes-playlist");
        }
        // Unless asked to write captions, some sites are not even asked whether they have any.
        command.args([
            "--write-subs",
            "--write-auto-subs",
            "--sub-langs",
            "all,-live_chat,-danmaku",
        ]);
        command.args(["--extractor-args", "youtube:skip=translated_subs"]);
        // On standard input, where other users of this machine cannot read it.
        std::fs::write(self.scratch.path().join("link"), url.as_str())?;
        command
            .args(["--batch-file", "-"])
            .stdin(std::fs::File::open(self.scratch.path().join("link"))?);
        let (output, exit) = patiently(Running::start(&mut command)?.output()).await??;
        self.check(&exit)?;
        std::fs::write(self.scratch.path().join(INFO_FILE), &output)?;
        let mut info: Info = serde_json::from_slice(&output)
            .map_err(|_| Cause::Extraction.with("yt-dlp described no video"))?;
        info.is_preview = exit.stderr.contains("only the preview will be extracted");
        Ok(info)
    }

    pub async fn captions(&self, track: &Track) -> Result<Vec<u8>> {
        let mut command = self.command()?;
        command.args([
            "--skip-download",
            if track.listed_as_automatic { "--write-auto-subs" } else { "--write-subs" },
        ]);
        command
            .arg(format!("--sub-langs={}", regex::escape(&track.language)))
            .args(["--sub-format", "json3/vtt/srt/best"]);
        let path = self.download(command, "captions", self.config.page_limit(), |_, _| {}).await?;
        Ok(tokio::fs::read(path).await?)
    }

    /// Downloads the smallest stream that has the original speech.
    pub async fn sound(&self, on_progress: impl Fn(f64, Option<f64>)) -> Result<PathBuf> {
        let mut command = self.command()?;
        // Without `lang` first, the smallest stream is often a dubbed one.
        command.args([
            "--format",
            "bestaudio/best/bestvideo",
            "--format-sort",
            "lang,abr~48,+size,+res",
        ]);
        self.download(command, "sound", self.config.recording_limit(), on_progress).await
    }

    async fn download(
        &self,
        mut command: Command,
        name: &str,
        limit: SizeLimit,
        on_progress: impl Fn(f64, Option<f64>),
    ) -> Result<PathBuf> {
        command.args([
            "--load-info-json",
            INFO_FILE,
            "--output",
            &format!("{name}/file.%(ext)s"),
            "--fixup",
            "never",
        ]);
        command.args([
            "--abort-on-unavailable-fragments",
            "--quiet",
            "--progress",
            "--newline",
            "--progress-template",
        ]);
        command.arg("%(progress.downloaded_bytes)s %(progress.total_bytes)s %(progress.total_bytes_estimate)s");
        let mut running = Running::start(&mut command)?;
        let mut line = String::new();
        while patiently(running.stdout.read_line(&mut line)).await?? > 0 {
            if let [Some(done), total, estimate] =
                line.split_whitespace().map(|figure| figure.parse::<f64>().ok()).collect::<Vec<_>>()
                    [..]
            {
                limit.check(total.unwrap_or(done) as u64)?;
                on_progress(done, total.or(estimate));
            }
            line.clear();
        }
        self.check(&running.wait().await?)?;
        only_file(&self.scratch.path().join(name))
            .ok_or_else(|| Cause::Extraction.with("yt-dlp downloaded nothing").into())
    }

    fn command(&self) -> Result<Command> {
        let mut command = update::command(&self.prefix);
        // ffmpeg is left off its path: as a downloader it could go round the gate.
        command
            .current_dir(self.scratch.path())
            .env("PATH", self.prefix.join("bin"))
            .envs(["HOME", "TMPDIR"].map(|name| (name, self.scratch.path())))
            .env("PYTHONUTF8", "1");
        command.args([
            "--ignore-config",
            "--no-plugin-dirs",
            "--no-playlist",
            "--color",
            "never",
            "--compat-options",
            "no-certifi",
        ]);
        command.args([
            "--socket-timeout",
            "30",
            "--retries",
            "2",
            "--extractor-retries",
            "1",
            "--proxy",
            self.gate.url(),
        ]);
        if self.has_cookies {
            command.args(["--cookies", COOKIES_FILE]);
        }
        let cache = self.config.cache_dir.join("yt-dlp");
        std::fs::create_dir_all(&cache)?;
        command.arg("--cache-dir").arg(&cache);
        let mut sandbox = Sandbox::new(
            ["bin", "lib", "ssl", "releases"].map(|part| self.prefix.join(part)).into(),
            vec![self.scratch.path().into(), cache],
        );
        sandbox.reach(&mut command, self.gate.address, usize::MAX);
        sandbox.enclose(&mut command, self.config)?;
        Ok(command)
    }

    fn check(&self, exit: &Exit) -> Result<()> {
        match self.gate.take_refusal() {
            _ if exit.status.success() => Ok(()),
            Some(refusal) => bail!(refusal),
            None => bail!(errors::classify(&exit.stderr)),
        }
    }
}

async fn patiently<T>(work: impl Future<Output = T>) -> Result<T> {
    timeout(PATIENCE, work)
        .await
        .ok()
        .context(Cause::Unreachable.with("the site stopped answering"))
}

fn only_file(folder: &Path) -> Option<PathBuf> {
    Some(std::fs::read_dir(folder).ok()?.next()?.ok()?.path())
}
