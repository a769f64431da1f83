//! Creates and starts the local PostgreSQL.

use std::{fs, path::Path};

use anyhow::{Result, ensure};

use super::{Daemon, Site};
use crate::{
    domain::{Cause, Failure},
    install::Program,
    process::{self, Running},
};

pub const NAME: &str = "postgres";

const SETTINGS: &[&str] = &[
    "listen_addresses=127.0.0.1",
    // A socket's path has a length limit that a data folder can exceed.
    "unix_socket_directories=",
    "shared_buffers=32MB",
    // Each of these would have processes of its own.
    "io_method=sync",
    "max_logical_replication_workers=0",
    "jit=off",
    // Failed statements and their details hold what people saved.
    "log_min_error_statement=panic",
    "log_error_verbosity=terse",
    "log_checkpoints=off",
];

/// Returns the database's URL.
pub async fn start(site: &Site<'_>) -> Result<String> {
    let programs = Program::Postgres.install(site.config, site.progress).await?.join("bin");
    let data = site.folder.join(NAME);
    let command = |port: u16| {
        let mut command = site.account.command(&programs.join("postgres"), &data)?;
        // Without a locale, Postgres on macOS refuses to start.
        command.env("LC_ALL", "C").arg("-D").arg(&data).arg("-p").arg(port.to_string());
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        Ok(command)
    };
    let start = async {
        if !data.exists() {
            create(site, &programs, &data).await?;
        }
        Daemon::new(site.folder, NAME)
            .ensure(command, |port| std::future::ready(is_ready(&data, port)))
            .await
    };
    let port = start.await.map_err(|error| Failure::classify(&error, Cause::Database))?;
    Ok(format!("postgres://krawl:{}@127.0.0.1:{port}/postgres?sslmode=disable", site.secret))
}

/// Builds the cluster under another name, so that an interrupted one is never taken for data.
async fn create(site: &Site<'_>, programs: &Path, data: &Path) -> Result<()> {
    process::ensure_room(site.folder, site.config)?;
    let draft = data.with_extension("new");
    if draft.exists() {
        fs::remove_dir_all(&draft)?;
    }
    site.account.create_folder(&draft)?;
    fs::write(draft.join("password"), &site.secret)?;
    let mut initdb = site.account.command(&programs.join("initdb"), &draft)?;
    initdb.args(["--pgdata=data", "--username=krawl", "--pwfile=password", "--auth=scram-sha-256"]);
    initdb.args(["--encoding=UTF8", "--locale=C"]);
    let (_, exit) = Running::start(&mut initdb)?.output().await?;
    ensure!(exit.status.success(), "initdb: {}", exit.stderr);
    fs::rename(draft.join("data"), data)?;
    Ok(fs::remove_dir_all(draft)?)
}

/// Postgres writes its state into this file, which is how `pg_ctl` waits for it too. A crash
/// leaves the file saying "ready", so the port must be open as well.
fn is_ready(data: &Path, port: u16) -> bool {
    std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
        && fs::read_to_string(data.join("postmaster.pid"))
            .is_ok_and(|state| state.trim_end().ends_with("ready"))
}
