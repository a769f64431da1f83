//! People and groups, and how far each is trusted.

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::Store;
use crate::domain::{Account, Language, LibraryId, Settings, Trust};

/// A person's or a group's account, and its library.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Party {
    pub account: Account,
    pub is_group: bool,
    pub name: String,
    #[sqlx(rename = "library_id")]
    pub library: LibraryId,
    #[sqlx(json)]
    pub settings: Settings,
    pub trust: Trust,
    pub since: DateTime<Utc>,
    pub chat: Option<i64>,
    #[sqlx(json)]
    pub language: Language,
}

impl Party {
    pub fn is_approved_group(&self) -> bool {
        self.is_group && self.trust > Trust::Guest
    }
}

impl Store {
    /// A group is found by its former id too.
    pub async fn party(&self, account: Account) -> Result<Option<Party>> {
        let query = sqlx::query_as(
            "SELECT * FROM accounts JOIN libraries ON id = library_id WHERE $1 IN (account, formerly)
             ORDER BY formerly NULLS LAST",
        );
        Ok(query.bind(account).fetch_optional(&self.pool).await?)
    }

    /// An account, and those that are linked to it. None if it is not known.
    pub async fn linked(&self, account: Account) -> Result<Vec<Party>> {
        let query = sqlx::query_as(
            "SELECT * FROM accounts JOIN libraries ON id = library_id
             WHERE id = (SELECT library_id FROM accounts WHERE account = $1) ORDER BY since",
        );
        Ok(query.bind(account).fetch_all(&self.pool).await?)
    }

    /// People, and then groups.
    pub async fn all_parties(&self) -> Result<Vec<Party>> {
        let query = sqlx::query_as(
            "SELECT * FROM accounts JOIN libraries ON id = library_id ORDER BY is_group, id, since",
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    pub async fn parties(&self, groups: bool) -> Result<Vec<Party>> {
        let query = sqlx::query_as(
            "SELECT * FROM accounts JOIN libraries ON id = library_id WHERE is_group = $1 ORDER BY id, since",
        );
        Ok(query.bind(groups).fetch_all(&self.pool).await?)
    }

    /// Gives an account at least this trust, and a library unless it has one. The first person gets
    /// the command line's, who can only be an owner.
    pub async fn admit(&self, account: Account, is_group: bool, trust: Trust) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("LOCK TABLE accounts IN EXCLUSIVE MODE").execute(&mut *transaction).await?;
        // Until an account has been heard from, an owner may have taken a group for a person.
        let raise = sqlx::query(
            "UPDATE accounts SET trust = greatest(trust, $2), since = CASE WHEN trust < $2 THEN now() ELSE since END,
                                 is_group = CASE WHEN name = '' THEN $3 ELSE is_group END
             WHERE $1 IN (account, formerly)",
        );
        if raise
            .bind(account)
            .bind(trust)
            .bind(is_group)
            .execute(&mut *transaction)
            .await?
            .rows_affected()
            == 0
        {
            sqlx::query(
                "WITH home AS (
                     UPDATE shelves SET account = $1 WHERE account IS NULL AND NOT $2 RETURNING library_id AS id
                 ), library AS (
                     INSERT INTO libraries SELECT WHERE NOT EXISTS (TABLE home) RETURNING id
                 ), shelf AS (INSERT INTO shelves (library_id, account) SELECT id, $1 FROM library)
                 INSERT INTO accounts (account, is_group, trust, library_id)
                 SELECT $1, $2, $3, id FROM (TABLE home UNION ALL TABLE library) AS given",
            )
            .bind(account)
            .bind(is_group)
            .bind(trust)
            .execute(&mut *transaction)
            .await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Their library stays, for the day when they are let in again.
    pub async fn revoke(&self, accounts: &[Account]) -> Result<()> {
        let query = sqlx::query("UPDATE accounts SET trust = 'guest' WHERE account = ANY($1)");
        query.bind(accounts).execute(&self.pool).await?;
        Ok(())
    }

    /// Notes what an account is now called, its language, and a person's private chat.
    pub async fn describe(
        &self,
        account: Account,
        name: &str,
        chat: Option<i64>,
        language: Language,
    ) -> Result<()> {
        let query = sqlx::query(
            "UPDATE accounts SET name = $2, chat = coalesce($3, chat), language = $4
             WHERE account = $1 AND (name <> $2 OR language <> $4 OR chat IS DISTINCT FROM coalesce($3, chat))",
        );
        query
            .bind(account)
            .bind(name)
            .bind(chat)
            .bind(sqlx::types::Json(language))
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Gives a group its new id. If it has been approved under that one already, the two become one.
    pub async fn migrate_group(&self, old: Account, new: Account) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("LOCK TABLE accounts IN EXCLUSIVE MODE").execute(&mut *transaction).await?;
        for statement in [
            "UPDATE shelves SET account = old.account, library_id = old.library_id FROM accounts AS old
             WHERE old.account = $1 AND shelves.account = $2",
            "DELETE FROM accounts WHERE account = $2 AND EXISTS (SELECT FROM accounts WHERE account = $1)",
            "UPDATE accounts SET account = $2, formerly = $1 WHERE account = $1",
            "UPDATE turns SET place = $2 WHERE place = $1",
            // A conversation's key starts with its chat's.
            "UPDATE digests SET conversation = replace(conversation, $1, $2)
             WHERE starts_with(conversation, $1 || ':')
               AND replace(conversation, $1, $2) NOT IN (SELECT conversation FROM digests)",
        ] {
            sqlx::query(statement).bind(old).bind(new).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}
