//! What an installation is made of as it runs: kinds of work, and parts that can fail.

use std::{fmt, str::FromStr};

use chrono::{DateTime, TimeDelta, Utc};
use strum::VariantArray;

use super::{Cause, Failure};

/// Each kind has runners of its own, and a process may be limited to some.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum JobKind {
    Questions,
    Links,
    Imports,
    Speech,
}

impl FromStr for JobKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::VARIANTS.iter().find(|kind| kind.into_str() == text);
        found.copied().ok_or_else(|| format!("`{text}` is not questions, links, imports or speech"))
    }
}

/// Something that Krawl depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dependency {
    Disk,
    Search,
    Embeddings,
    Speech,
    Model,
    Site(String),
}

impl Dependency {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Disk => "disk",
            Self::Search => "search",
            Self::Embeddings => "embeddings",
            Self::Speech => "speech",
            Self::Model => "model",
            Self::Site(_) => "site",
        }
    }
}

impl fmt::Display for Dependency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if let Self::Site(name) = self { name } else { self.kind() })
    }
}

/// A dependency's failures since it last worked.
#[derive(sqlx::FromRow)]
pub struct Fault {
    pub dependency: String,
    #[sqlx(json)]
    pub failure: Failure,
    pub failures: i32,
    pub since: DateTime<Utc>,
}

impl Fault {
    /// Whether it is worth an owner's attention.
    pub fn is_lasting(&self, now: DateTime<Utc>) -> bool {
        match self.failure.cause {
            Cause::ModelKey | Cause::Settings | Cause::DiskFull => true,
            // Any site turns some links away.
            cause if cause.is_obstacle() => self.failures >= 5,
            _ => self.failures >= 3 && now - self.since >= TimeDelta::minutes(10),
        }
    }
}
