//! Shelves, from which views are made.

use anyhow::Result;
use sqlx::types::Json;

use super::Store;
use crate::domain::{Account, Cause, ItemId, LibraryId, Settings, ShelfId, View};

#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct Shelf {
    pub id: ShelfId,
    pub account: Option<Account>,
    pub room: Option<i64>,
    pub is_open: bool,
}

impl Store {
    /// Oldest first.
    pub async fn shelves(&self, library: LibraryId) -> Result<Vec<Shelf>> {
        let query = sqlx::query_as("SELECT * FROM shelves WHERE library_id = $1 ORDER BY id");
        Ok(query.bind(library).fetch_all(&self.pool).await?)
    }

    /// Records who can read a group's room, which gets a shelf if it has none.
    pub async fn note_room(&self, group: Account, room: i64, is_open: bool) -> Result<Shelf> {
        let query = sqlx::query_as(
            "INSERT INTO shelves (library_id, account, room, is_open)
             SELECT library_id, account, $2, $3 FROM accounts WHERE account = $1
             ON CONFLICT (account, room) DO UPDATE SET is_open = $3 RETURNING *",
        );
        Ok(query.bind(group).bind(room).bind(is_open).fetch_one(&self.pool).await?)
    }

    /// All of a library, for the operator or for the one person whose it is.
    pub async fn whole_library(&self, library: LibraryId) -> Result<View> {
        let query = sqlx::query_as(
            "SELECT settings, array_agg(shelves.id ORDER BY room NULLS FIRST, shelves.id) FROM libraries
             JOIN shelves ON library_id = libraries.id WHERE library_id = $1 GROUP BY libraries.id",
        );
        let (Json(settings), shelves): (_, Vec<ShelfId>) =
            (query.bind(library).fetch_optional(&self.pool).await?).ok_or_else(|| {
                Cause::InvalidInput.with(format!("there is no library {library}"))
            })?;
        Ok(unrestricted(library, settings, shelves))
    }

    /// An item's own shelf alone, for work that nobody is waiting for.
    pub async fn shelf_of(&self, item: ItemId) -> Result<View> {
        let query = sqlx::query_as(
            "SELECT library_id, settings, shelf_id FROM items JOIN shelves ON shelves.id = shelf_id
             JOIN libraries ON libraries.id = library_id WHERE items.id = $1",
        );
        let (library, Json(settings), shelf) =
            (query.bind(item).fetch_optional(&self.pool).await?)
                .ok_or_else(|| Cause::NoSuchItem.with(item))?;
        Ok(unrestricted(library, settings, vec![shelf]))
    }
}

fn unrestricted(library: LibraryId, settings: Settings, shelves: Vec<ShelfId>) -> View {
    View {
        library,
        settings,
        shelf: shelves[0],
        writable: shelves.clone(),
        readable: shelves,
        accounts: Vec::new(),
        is_admin: true,
    }
}
