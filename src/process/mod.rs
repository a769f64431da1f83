//! Child programs, and the files through which processes take turns.

mod census;
mod footprint;
mod sandbox;

use std::{
    fs::{File, TryLockError},
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use anyhow::{Context, Result};
pub use census::Census;
pub use footprint::{give_way, keep_little_in_reserve, return_memory};
use nix::{
    sys::{
        resource::{Resource, setrlimit},
        signal::{Signal, killpg},
    },
    unistd::Pid,
};
pub use sandbox::Sandbox;
use tokio::{
    io::{AsyncReadExt, BufReader},
    process::{Child, ChildStdout, Command},
    task::JoinHandle,
};

use crate::{
    config::{Config, SizeLimit},
    domain::Cause,
};

/// A command that inherits none of Krawl's secrets, and none of its terminal's signals.
pub fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.env_clear().process_group(0).stdin(Stdio::null());
    command
}

/// Caps the memory of a program that reads strangers' files, and the size of each that it writes.
pub fn limit(command: &mut Command, memory_mb: u64, file_mb: u64) -> &mut Command {
    let limits = [
        (Resource::RLIMIT_DATA, memory_mb),
        (Resource::RLIMIT_FSIZE, file_mb),
        (Resource::RLIMIT_CORE, 0),
    ];
    let apply = move || {
        for (resource, bytes) in
            limits.map(|(resource, megabytes)| (resource, megabytes.saturating_mul(1_000_000)))
        {
            // If this fails, a lower limit stands.
            let _ = setrlimit(resource, bytes, bytes);
        }
        Ok(())
    };
    // SAFETY: `setrlimit` may be called between fork and exec.
    unsafe { command.pre_exec(apply) }
}

/// A running program. Dropping it kills the program and everything that it started.
pub struct Running {
    child: Child,
    pub group: u32,
    pub stdout: BufReader<ChildStdout>,
    stderr: JoinHandle<String>,
}

pub struct Exit {
    pub status: ExitStatus,
    pub stderr: String,
}

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut child = (command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn())
            .with_context(|| format!("cannot run {}", command.as_std().get_program().display()))?;
        let stdout = BufReader::new(child.stdout.take().context("no standard output")?);
        let mut errors = child.stderr.take().context("no standard error")?;
        let stderr = tokio::spawn(async move {
            // A damaged file can make a decoder complain about every frame.
            const KEPT_BYTES: usize = 16_000;
            let mut tail = Vec::with_capacity(2 * KEPT_BYTES);
            while errors.read_buf(&mut tail).await.is_ok_and(|read| read > 0) {
                tail.drain(..tail.len().saturating_sub(KEPT_BYTES));
            }
            String::from_utf8_lossy(&tail).into_owned()
        });
        Ok(Self { group: child.id().context("it has ended")?, child, stdout, stderr })
    }

    pub async fn wait(&mut self) -> Result<Exit> {
        let status = self.child.wait().await?;
        self.kill_group();
        Ok(Exit { status, stderr: (&mut self.stderr).await? })
    }

    fn kill_group(&self) {
        // The group may have gone already.
        let _ = killpg(Pid::from_raw(self.group.cast_signed()), Signal::SIGKILL);
    }

    /// As [`Self::output`], for a program whose input decides how much it prints.
    pub async fn output_within(mut self, limit: SizeLimit) -> Result<(Vec<u8>, Exit)> {
        let mut output = Vec::new();
        (&mut self.stdout).take(limit.bytes().saturating_add(1)).read_to_end(&mut output).await?;
        limit.check(output.len() as u64)?;
        Ok((output, self.wait().await?))
    }

    /// Reads all that the program prints, and waits for it.
    pub async fn output(mut self) -> Result<(Vec<u8>, Exit)> {
        let mut output = Vec::new();
        self.stdout.read_to_end(&mut output).await?;
        Ok((output, self.wait().await?))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.stderr.is_finished() || self.child.id().is_some() {
            self.kill_group();
        }
    }
}

/// The last thing that a program or its log said.
pub fn last_line(output: &str) -> &str {
    output.trim().lines().next_back().unwrap_or("it gave no reason")
}

pub fn lock_file(path: &Path) -> Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    options.open(path).with_context(|| format!("cannot open {}", path.display()))
}

/// Waits to be the one holder of a lock. It is released with the file, or when the process dies.
pub async fn lock(path: &Path) -> Result<File> {
    let file = lock_file(path)?;
    // Polled, because a thread blocked on the lock could not be cancelled.
    while let Err(error) = file.try_lock() {
        match error {
            TryLockError::WouldBlock => tokio::time::sleep(Duration::from_millis(20)).await,
            TryLockError::Error(error) => return Err(error.into()),
        }
    }
    Ok(file)
}

/// Refuses new work on a disk that is nearly full. Postgres stops altogether on a full one.
pub fn ensure_room(folder: &Path, config: &Config) -> Result<()> {
    let existing = folder.ancestors().find(|folder| folder.exists()).unwrap_or(folder);
    let disk = nix::sys::statvfs::statvfs(existing)?;
    let free_mb = (disk.blocks_available() as f64 * disk.fragment_size() as f64 / 1e6) as u64;
    if free_mb < config.min_free_mb {
        let detail = format!(
            "{}: {free_mb} MB < {} MB, KRAWL_MIN_FREE_MB",
            folder.display(),
            config.min_free_mb
        );
        return Err(Cause::DiskFull.with(detail).into());
    }
    Ok(())
}

/// A private folder for one download, removed when dropped.
pub struct Scratch {
    folder: tempfile::TempDir,
    _in_use: File,
}

impl Scratch {
    /// Not in the system's temporary folder, which is often memory and too small for a video.
    pub async fn new(config: &Config) -> Result<Self> {
        let parent = config.cache_dir.join("scratch");
        std::fs::create_dir_all(&parent)
            .with_context(|| format!("cannot create {}", parent.display()))?;
        ensure_room(&parent, config)?;
        let _turn = lock(&config.cache_dir.join("scratch.lock")).await?;
        for left in std::fs::read_dir(&parent)?.flatten().map(|entry| entry.path()) {
            // A folder that nobody has locked was left by a killed process.
            if File::open(&left).is_ok_and(|folder| folder.try_lock().is_ok()) {
                let _ = std::fs::remove_dir_all(left);
            }
        }
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().permissions(private).tempdir_in(parent)?;
        let in_use = File::open(&folder)?;
        in_use.lock()?;
        Ok(Self { folder, _in_use: in_use })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
