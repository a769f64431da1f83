//! Errors that a person, or the model, can act on.
//!
//! Code returns `anyhow::Error` and puts a [`Failure`] in it where it knows the cause.
//! [`Failure::from`] takes it out again at the edge, where it is translated.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::Collection;

/// What went wrong. Its name is the public `error_type`, and names its text in `locales/`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    Settings,
    Install,
    DiskFull,
    Database,
    NewerData,
    NotEmpty,
    InUse,
    Unattended,
    SearchDown,
    BadToken,
    BadDiscordToken,
    NotAdmitted,
    SignedOut,
    Forged,
    ReadOnly,
    NotFound,
    OwnersOnly,
    AdminsOnly,
    NotYours,
    SavedElsewhere,
    BadCode,
    CannotLink,
    NoSuchAccount,
    IsOwner,
    TokenBudget,
    AudioBudget,
    InvalidInput,
    NoSuchSource,
    NoSuchItem,
    NothingToUndo,
    UnreadableFile,
    UnsupportedFormat,
    OverLimit,
    FileTooBig,
    UnsupportedScheme,
    PrivateAddress,
    UnknownHost,
    Unreachable,
    DeadLink,
    VideoGone,
    Blocked,
    RateLimited,
    Live,
    Collection,
    Extraction,
    SpeechServer,
    EmbeddingServer,
    ModelKey,
    ModelDown,
    ModelRefused,
    ModelOverflow,
    InvalidArguments,
    Script,
    Internal,
}

impl Cause {
    pub fn of(error: &anyhow::Error) -> Self {
        Failure::classify(error, Self::Internal).cause
    }

    /// The detail is shown to people and logged, so it holds no secret and no full URL.
    pub fn with(self, detail: impl fmt::Display) -> Failure {
        Failure { cause: self, detail: detail.to_string() }
    }

    /// Whether the source exists, and another way to it may work.
    pub fn is_obstacle(self) -> bool {
        matches!(self, Self::Blocked | Self::RateLimited | Self::Unreachable | Self::Extraction)
    }

    /// Whether the same input may work later with nothing changed.
    pub fn is_retryable(self) -> bool {
        use Cause::*;
        matches!(
            self,
            Install
                | DiskFull
                | Database
                | SearchDown
                | Unreachable
                | RateLimited
                | Live
                | SpeechServer
                | EmbeddingServer
                | ModelDown
                | Internal
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{cause}: {detail}")]
pub struct Failure {
    pub cause: Cause,
    pub detail: String,
}

impl Failure {
    /// Names the cause of `error`, which is `otherwise` if nothing in it says more.
    pub fn classify(error: &anyhow::Error, otherwise: Cause) -> Self {
        let detail = describe(error);
        // Servers and child programs report a full disk as text, inside any other error.
        let disk_full = detail.contains("No space left on device")
            || error.chain().filter_map(|error| error.downcast_ref::<io::Error>()).any(|error| {
                matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
            });
        if disk_full {
            return Cause::DiskFull.with("no space left on the device");
        }
        if let Some(failure) = error.downcast_ref::<Self>() {
            return failure.clone();
        }
        if let Some(collection) = error.downcast_ref::<Collection>() {
            return Cause::Collection.with(collection.entries.len());
        }
        let cause = if error.is::<sqlx::Error>() { Cause::Database } else { otherwise };
        cause.with(detail)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::classify(&error, Cause::Internal)
    }
}

/// The chain of causes on one line. Many errors already quote their source.
fn describe(error: &anyhow::Error) -> String {
    let mut line = error.to_string();
    for source in error.chain().skip(1).map(ToString::to_string) {
        if !line.contains(&source) {
            line = format!("{line}: {source}");
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::*;

    #[test]
    fn a_cause_survives_context() {
        let error = anyhow!(Cause::DeadLink.with("HTTP 404")).context("while saving");
        assert_eq!(Failure::from(error), Cause::DeadLink.with("HTTP 404"));
    }

    #[test]
    fn a_full_disk_is_named_whoever_reports_it() {
        let ours = anyhow!(io::Error::from(io::ErrorKind::StorageFull)).context("writing");
        let childs = anyhow!(Cause::Extraction.with("[Errno 28] No space left on device"));
        assert_eq!(Failure::from(ours).cause, Cause::DiskFull);
        assert_eq!(Failure::from(childs).cause, Cause::DiskFull);
    }
}
