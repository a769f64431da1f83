//! Identifiers, each a type of its own so that one cannot be passed for another.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use sqlx::{
    Postgres,
    encode::IsNull,
    error::BoxDynError,
    postgres::{PgArgumentBuffer, PgHasArrayType, PgTypeInfo, PgValueRef},
};

macro_rules! row_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, sqlx::Type)]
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
    /// A person's or a team's shelves, with their settings and budget.
    LibraryId
);
row_id!(
    /// The items that were saved in one place, and so have the same readers.
    ShelfId
);
row_id!(
    /// A one-time code that has been given out.
    CodeId
);
row_id!(
    /// One inbound message and the work that it starts.
    TurnId
);

row_id!(
    /// A playlist that a person has been asked about.
    CollectionId
);

row_id!(
/// Entries that were handed in together.
BatchId
);
row_id!(
/// A sign-in link, a session or a token.
PassId
);

impl TurnId {
    /// What every line that is logged about the turn carries, in whichever process.
    pub fn span(self) -> tracing::Span {
        tracing::info_span!("turn", id = self.0)
    }
}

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
    strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Platform {
    Telegram,
    Discord,
}

/// A person or a group on one platform, written `telegram:123`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Account {
    pub platform: Platform,
    pub id: i64,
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

impl sqlx::Type<Postgres> for Account {
    fn type_info() -> PgTypeInfo {
        <String as sqlx::Type<Postgres>>::type_info()
    }
}

impl PgHasArrayType for Account {
    fn array_type_info() -> PgTypeInfo {
        String::array_type_info()
    }
}

impl sqlx::Encode<'_, Postgres> for Account {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        sqlx::Encode::<Postgres>::encode(self.to_string(), buffer)
    }
}

impl sqlx::Decode<'_, Postgres> for Account {
    fn decode(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
        Ok(value.as_str()?.parse()?)
    }
}
