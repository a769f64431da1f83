//! Identifiers, each a type of its own so that one cannot be passed for another.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

macro_rules! row_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, sqlx::Type)]
        #[sqlx(transparent)]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

row_id!(
    /// One saved video, article or file.
    ItemId
);
row_id!(
    /// A set of items. No query crosses from one to another.
    LibraryId
);
row_id!(
    /// One inbound message and the work that it starts.
    TurnId
);

row_id!(
    /// A playlist that a person has been asked about.
    CollectionId
);

impl LibraryId {
    /// The library of the command line, which the first owner shares.
    pub const HOME: Self = Self(1);
}

impl FromStr for LibraryId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse().map(Self).map_err(|_| format!("`{text}` is not a library's number"))
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Platform {
    Telegram,
    Discord,
}

/// A person on one platform, written `telegram:123`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Account {
    pub platform: Platform,
    pub id: u64,
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.platform, self.id)
    }
}

impl FromStr for Account {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let (platform, id) = text.split_once(':')?;
            Some(Self { platform: platform.parse().ok()?, id: id.parse().ok()? })
        };
        parse().ok_or_else(|| format!("`{text}` is not an account such as telegram:123"))
    }
}
