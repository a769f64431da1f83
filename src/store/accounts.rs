//! People and their libraries.

use anyhow::Result;

use super::Store;
use crate::domain::{Account, LibraryId};

impl Store {
    /// Gives an account a personal library unless it has one. The first gets the command line's.
    pub async fn add_owner(&self, account: Account, claimed: bool) -> Result<LibraryId> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("LOCK TABLE accounts IN EXCLUSIVE MODE").execute(&mut *transaction).await?;
        let library = sqlx::query_scalar(
            "WITH known AS (
                 SELECT library_id AS id FROM accounts WHERE account = $1
                 UNION ALL SELECT $3 WHERE NOT EXISTS (SELECT FROM accounts)
             ), created AS (
                 INSERT INTO libraries SELECT WHERE NOT EXISTS (SELECT FROM known) RETURNING id
             )
             INSERT INTO accounts (account, library_id, claimed)
             SELECT $1, id, $2 FROM (TABLE known UNION ALL TABLE created) AS library
             ON CONFLICT (account) DO UPDATE SET claimed = accounts.claimed OR $2
             RETURNING library_id",
        )
        .bind(account.to_string())
        .bind(claimed)
        .bind(LibraryId::HOME)
        .fetch_one(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(library)
    }

    /// The owners who used a claim code.
    pub async fn claimants(&self) -> Result<Vec<(Account, LibraryId)>> {
        let rows: Vec<(String, LibraryId)> =
            sqlx::query_as("SELECT account, library_id FROM accounts WHERE claimed")
                .fetch_all(&self.pool)
                .await?;
        rows.into_iter()
            .map(|(account, library)| Ok((account.parse().map_err(anyhow::Error::msg)?, library)))
            .collect()
    }

    pub async fn has_library(&self, library: LibraryId) -> Result<bool> {
        let query = sqlx::query_scalar("SELECT EXISTS (SELECT FROM libraries WHERE id = $1)");
        Ok(query.bind(library).fetch_one(&self.pool).await?)
    }
}
