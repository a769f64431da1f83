//! Sets up the process, and runs one command.

use std::{env, process::ExitCode};

use clap::Parser;
use krawl::cli::Arguments;
use nix::sys::stat::{Mode, umask};

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // Krawl's own servers are on loopback, and their clients would follow the operator's proxy.
    let listed = env::var("NO_PROXY").or_else(|_| env::var("no_proxy")).unwrap_or_default();
    // SAFETY: no other thread exists yet.
    unsafe { env::set_var("NO_PROXY", format!("{listed},localhost,127.0.0.1,::1")) };
    // The servers' account must be able to run what root installs. Private files ask for less.
    umask(Mode::S_IWGRP | Mode::S_IWOTH);
    // Two providers are linked in, and rustls will not choose. An error means that one is set.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();

    let runtime = tokio::runtime::Runtime::new().expect("threads can be started");
    let code = runtime.block_on(arguments.run());
    // A thread may be waiting on standard input, or be deep in a window of speech.
    runtime.shutdown_background();
    code
}
