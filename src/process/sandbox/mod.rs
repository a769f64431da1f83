//! Keeps a child program to the files that it is given, and to one proxy.
//!
//! Landlock bounds the files, and seccomp the rest. Neither needs privileges or namespaces, so
//! both work in a container and under a hardened service.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod sockets;
#[cfg(target_os = "linux")]
mod syscalls;

use std::{net::SocketAddr, path::PathBuf};

use anyhow::Result;
use tokio::process::Command;

use crate::config::Config;

/// Not all of `/usr` or `/etc`, where Krawl's own data and settings may lie.
const SYSTEM: &str = "/bin /sbin /lib /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/share \
    /usr/local/bin /usr/local/lib /usr/local/share /nix/store /etc/alternatives /etc/ld.so.cache /etc/localtime \
    /etc/mime.types /etc/fonts /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/ca-certificates \
    /etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/openssl.cnf /etc/crypto-policies /dev/zero /dev/random \
    /dev/urandom /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu";

/// The system's programs, libraries and certificates can always be read.
#[derive(Default)]
pub struct Sandbox {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// With none, it has no network.
    way_out: Option<WayOut>,
}

/// Every connection that the program opens leads to this proxy, whatever address it asks for.
#[derive(Clone, Copy)]
struct WayOut {
    proxy: SocketAddr,
    connections: usize,
}

impl Sandbox {
    pub fn reading(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { read: paths.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub fn new(read: Vec<PathBuf>, write: Vec<PathBuf>) -> Self {
        Self { read, write, way_out: None }
    }

    /// Gives it up to so many connections to `proxy`, and the operator's own certificates.
    pub fn reach(&mut self, command: &mut Command, proxy: SocketAddr, connections: usize) {
        self.way_out = Some(WayOut { proxy, connections });
        for (name, aliases) in [
            ("SSL_CERT_FILE", &["REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"][..]),
            ("SSL_CERT_DIR", &[]),
        ] {
            if let Some(path) = std::env::var_os(name) {
                command.envs(aliases.iter().chain([&name]).map(|name| (name, &path)));
                self.read.push(path.into());
            }
        }
    }

    pub fn readable(&self) -> Vec<PathBuf> {
        SYSTEM
            .split(' ')
            .map(PathBuf::from)
            .chain(self.read.clone())
            .filter_map(|path| path.canonicalize().ok())
            .collect()
    }

    /// Why this system cannot enforce one, if it cannot.
    pub fn obstacle() -> Option<&'static str> {
        #[cfg(target_os = "linux")]
        return linux::obstacle();
        #[cfg(not(target_os = "linux"))]
        Some("it needs Linux")
    }

    /// Does nothing where there is no sandbox, so a stranger's script must ask first.
    pub fn enclose(&self, command: &mut Command, config: &Config) -> Result<()> {
        #[cfg(target_os = "linux")]
        if config.sandbox && Self::obstacle().is_none() {
            linux::enclose(self, command)?;
        }
        Ok(())
    }
}
