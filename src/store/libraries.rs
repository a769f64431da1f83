//! A library as a whole: its settings, joining two, parting them, and erasing one.

use anyhow::Result;
use sqlx::types::Json;

use super::Store;
use crate::domain::{Account, Choice, LibraryId, Settings, TurnId};

impl Store {
    pub async fn choose(&self, library: LibraryId, choice: Choice) -> Result<Settings> {
        let mut transaction = self.pool.begin().await?;
        let read =
            sqlx::query_scalar("SELECT settings FROM libraries WHERE id = $1 FOR NO KEY UPDATE");
        let Json::<Settings>(mut settings) =
            read.bind(library).fetch_one(&mut *transaction).await?;
        settings.choose(choice);
        let write = sqlx::query("UPDATE libraries SET settings = $2 WHERE id = $1");
        write.bind(library).bind(Json(&settings)).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(settings)
    }

    /// Makes one library of two accounts' libraries. It has the older one's id and settings.
    pub async fn link(&self, accounts: [Account; 2]) -> Result<()> {
        sqlx::query(
            "WITH two AS (SELECT library_id FROM accounts WHERE account = ANY($1) OR formerly = ANY($1)),
             kept AS (SELECT min(library_id) AS id FROM two),
             shelves AS (UPDATE shelves SET library_id = (TABLE kept) WHERE library_id IN (TABLE two))
             UPDATE accounts SET library_id = (TABLE kept) WHERE library_id IN (TABLE two)",
        )
        .bind(accounts)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Parts an account from those that are linked to it. Each keeps what was saved through it, and
    /// the side with the oldest shelf keeps the library's id. Returns whether there were any.
    pub async fn unlink(&self, account: Account) -> Result<bool> {
        let query = sqlx::query(
            "WITH old AS (SELECT library_id AS id FROM accounts WHERE account = $1),
             founder AS (SELECT account FROM shelves WHERE library_id = (TABLE old) ORDER BY id LIMIT 1),
             leaving AS (
                 SELECT account FROM accounts
                 WHERE library_id = (TABLE old) AND (account = $1) <> ($1 = (TABLE founder))
             ), new AS (
                 INSERT INTO libraries (settings)
                 SELECT settings FROM libraries WHERE id = (TABLE old) AND EXISTS (TABLE leaving) RETURNING id
             ), shelves AS (UPDATE shelves SET library_id = (TABLE new) WHERE account IN (TABLE leaving))
             UPDATE accounts SET library_id = (TABLE new) WHERE account IN (TABLE leaving)",
        );
        Ok(query.bind(account).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Removes all that was saved or said in a library, and the requests that wait, but for
    /// `asking`. Its members, settings and usage stay.
    pub async fn erase(&self, library: LibraryId, asking: Option<TurnId>) -> Result<()> {
        sqlx::query(
            "WITH own AS (SELECT id FROM shelves WHERE library_id = $1),
             turns AS (
                 UPDATE turns SET inbound = NULL, links = '{}'
                 WHERE place IN (SELECT account FROM accounts WHERE library_id = $1) AND id IS DISTINCT FROM $2
             ), exchanges AS (DELETE FROM exchanges WHERE shelf_id IN (TABLE own) OR EXISTS (
                 SELECT FROM jsonb_array_elements(mentions) AS mention
                 JOIN items ON items.id = (mention ->> 'item')::bigint WHERE items.shelf_id IN (TABLE own))
             ), glossary AS (DELETE FROM glossary WHERE shelf_id IN (TABLE own)),
             batches AS (DELETE FROM batches WHERE shelf_id IN (TABLE own)),
             collections AS (DELETE FROM collections WHERE shelf_id IN (TABLE own))
             DELETE FROM items WHERE shelf_id IN (TABLE own)",
        )
        .bind(library)
        .bind(asking)
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
