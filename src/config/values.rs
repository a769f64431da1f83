//! The kinds of value that settings have.

use std::{fmt, str::FromStr};

use config::Value;
use ipnet::IpNet;
use serde::{Deserialize, Deserializer, de::Error};

use crate::domain::{Cause, Failure};

/// A TOML array, or one comma-separated string.
pub fn list<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err = String>,
{
    let value = Value::deserialize(deserializer)?;
    let entries = value.clone().into_array().unwrap_or_else(|_| vec![value]);
    entries
        .iter()
        .map(Value::to_string)
        .collect::<Vec<_>>()
        .join(",")
        .split([',', '，'])
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
        .map(|entry| entry.parse().map_err(D::Error::custom))
        .collect()
}

/// A value that must stay out of logs.
#[derive(Clone, Deserialize)]
pub struct Secret(String);

impl Secret {
    pub fn new(value: String) -> Self {
        Self(value)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Script {
    Simplified,
    Traditional,
}

/// A private destination that links may reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Allowed {
    Endpoint { host: String, port: u16 },
    Range(IpNet),
}

impl FromStr for Allowed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let endpoint = || {
            let (host, port) = text.rsplit_once(':')?;
            let host = url::Host::parse(host).ok()?.to_string();
            Some(Self::Endpoint { host, port: port.parse().ok()? })
        };
        (text.parse().ok().map(Self::Range)).or_else(endpoint).ok_or_else(|| {
            format!("`{text}` is neither host:port nor a range such as 198.18.0.0/15")
        })
    }
}

/// A cap on bytes, with the setting that a refusal names.
#[derive(Clone, Copy, Debug)]
pub struct SizeLimit {
    pub(super) megabytes: u64,
    pub(super) setting: &'static str,
}

impl SizeLimit {
    pub fn bytes(self) -> u64 {
        self.megabytes.saturating_mul(1_000_000)
    }

    pub fn check(self, bytes: u64) -> Result<(), Failure> {
        if bytes > self.bytes() {
            return Err(Cause::OverLimit.with(format!("{} MB ({})", self.megabytes, self.setting)));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

/// What this process was started as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Command,
    Serve,
    Worker,
}
