//! A server that outlives the process that started it.
//!
//! Its standard input is a locked file that holds its process id and port. The lock is free
//! exactly when the server is dead, so a stale id is never mistaken for it, or signalled.

use std::{
    fs::{self, File},
    net::TcpListener,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use tokio::process::Command;

use crate::process;

/// Long enough for Postgres to replay its log after a crash.
const START_TIMEOUT: Duration = Duration::from_secs(120);
const STOP_TIMEOUT: Duration = Duration::from_secs(30);
const LOG_BYTES: u64 = 2_000_000;
const POLL: Duration = Duration::from_millis(5);

pub struct Daemon {
    name: &'static str,
    record: PathBuf,
    log: PathBuf,
}

impl Daemon {
    pub fn new(folder: &Path, name: &'static str) -> Self {
        Self {
            name,
            record: folder.join(format!("{name}.pid")),
            log: folder.join(format!("{name}.log")),
        }
    }

    /// The port of the running server, which is started if need be.
    pub async fn ensure<Ready: Future<Output = bool>>(
        &self,
        command: impl Fn(u16) -> Result<Command>,
        is_ready: impl Fn(u16) -> Ready,
    ) -> Result<u16> {
        let deadline = Instant::now() + START_TIMEOUT;
        let mut started = false;
        if fs::metadata(&self.log).is_ok_and(|log| log.len() > LOG_BYTES) {
            self.retire_log();
        }
        while Instant::now() < deadline {
            match (self.is_alive(), self.recorded()) {
                (true, Some((_, port))) if is_ready(port).await => return Ok(port),
                // It is starting, or a killed process had told it to stop.
                (true, _) => tokio::time::sleep(POLL).await,
                (false, _) if started => break,
                (false, _) => {
                    self.spawn(&command)?;
                    started = true;
                }
            }
        }
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let reason = log.lines().rfind(|line| line.contains("FATAL") || line.contains("PANIC"));
        bail!(
            "{} did not start: {} (see {})",
            self.name,
            reason.unwrap_or(process::last_line(&log)),
            self.log.display()
        )
    }

    fn spawn(&self, command: impl Fn(u16) -> Result<Command>) -> Result<()> {
        // The old port, if it is free, lets processes that outlived the server find the new one.
        let last_port = self.recorded().map_or(0, |(_, port)| port);
        let listener = TcpListener::bind(("127.0.0.1", last_port))
            .or_else(|_| TcpListener::bind("127.0.0.1:0"))?;
        let port = listener.local_addr()?.port();
        drop(listener);

        // Written first, so that a full disk is found before there is a server to lose track of.
        fs::write(&self.record, format!("{:>10} {port}", 0))?;
        let record = process::lock_file(&self.record)?;
        record.lock()?;
        self.retire_log();
        let log = File::options().create(true).append(true).open(&self.log)?;
        let child =
            command(port)?.stdin(record.try_clone()?).stdout(log.try_clone()?).stderr(log).spawn();
        let id =
            child.with_context(|| format!("cannot run {}", self.name))?.id().unwrap_or_default();
        Ok(std::os::unix::fs::FileExt::write_all_at(&record, format!("{id:>10}").as_bytes(), 0)?)
    }

    /// The server keeps its log open, so that is copied and emptied. One that is lost stops nothing.
    fn retire_log(&self) {
        if fs::copy(&self.log, self.log.with_added_extension("old")).is_ok() {
            let _ = File::create(&self.log);
        }
    }

    fn recorded(&self) -> Option<(i32, u16)> {
        let record = fs::read_to_string(&self.record).ok()?;
        let (id, port) = record.trim().split_once(' ')?;
        Some((id.parse().ok()?, port.parse().ok()?))
    }

    fn is_alive(&self) -> bool {
        File::open(&self.record).is_ok_and(|record| record.try_lock_shared().is_err())
    }

    pub fn signal(&self, signal: Signal) {
        if let Some((id @ 1.., _)) = self.recorded().filter(|_| self.is_alive()) {
            // It may have exited since we looked.
            let _ = kill(Pid::from_raw(id), signal);
        }
    }

    pub fn wait_for_exit(&self) {
        let deadline = Instant::now() + STOP_TIMEOUT;
        while self.is_alive() && Instant::now() < deadline {
            std::thread::sleep(POLL);
        }
    }
}
