//! Who may see what, and do what.

use super::{Account, Cause, Failure, Item, LibraryId, Settings, ShelfId};

/// What everyone who can read a reply may see, and what its asker may change.
///
/// Every query on items takes one. It is worked out afresh for each request.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// The library that new items go to, and whose settings apply.
    pub library: LibraryId,
    pub settings: Settings,
    pub shelf: ShelfId,
    /// The shelves with the same readers as `shelf`. Nothing that is written to one leaks.
    pub writable: Vec<ShelfId>,
    /// Those, and the shelves that more people can read.
    pub readable: Vec<ShelfId>,
    /// The asker's accounts. The operator has none.
    pub accounts: Vec<Account>,
    /// Whether the asker may change the library's settings, and others' items in it.
    pub is_admin: bool,
}

impl View {
    /// Without the other libraries that its readers can see.
    pub fn own_part(&self) -> Self {
        Self { readable: self.writable.clone(), ..self.clone() }
    }

    pub fn require_admin(&self) -> Result<(), Failure> {
        self.is_admin.then_some(()).ok_or(Cause::AdminsOnly.with(""))
    }

    /// Anyone may add a note, or the text that is missing.
    pub fn may_add_to(&self, item: &Item) -> Result<(), Failure> {
        self.writable.contains(&item.shelf).then_some(()).ok_or(Cause::SavedElsewhere.with(item.id))
    }

    pub fn may_change(&self, item: &Item) -> Result<(), Failure> {
        self.may_add_to(item)?;
        let is_own = item.saver.is_some_and(|saver| self.accounts.contains(&saver));
        (self.is_admin || is_own).then_some(()).ok_or(Cause::NotYours.with(item.id))
    }
}

/// How far Krawl's owners have let a person or a group in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, sqlx::Type, strum::Display)]
#[sqlx(type_name = "trust", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Trust {
    /// A person who can only search their teams' libraries, or a group that was shut out.
    Guest,
    /// An invited person, or an approved group.
    Admitted,
    Owner,
}

/// Where the sender of a request stands.
#[derive(Clone, Debug)]
pub struct Standing {
    pub view: View,
    pub trust: Trust,
    /// The shelf whose library's budget is spent. A guest's questions are paid for by a team.
    pub payer: ShelfId,
    /// Whether shelves are missing from the view because a platform could not be asked.
    pub is_partial: bool,
    /// Whether the platform keeps from the bot the group's messages that do not address it.
    pub is_deaf: bool,
}

impl Standing {
    pub fn operator(view: View) -> Self {
        Self { payer: view.shelf, view, trust: Trust::Owner, is_partial: false, is_deaf: false }
    }
}
