//! The whole database, as of one moment: out, and in again.
//!
//! Tables travel in Postgres's own text form. A backup is loaded into the schema of its day, which
//! the later migrations then bring up to date.

use std::{
    collections::BTreeMap,
    io::{Read, Write},
};

use anyhow::{Result, bail};
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, PgConnection, Postgres, Transaction};

use super::{MIGRATOR, Store, queue, queue::Job};
use crate::{config::Secret, domain::Cause, text::pattern};

/// What means nothing to another installation, or a minute later.
const LEFT_OUT: [&str; 5] = ["installation", "index_changes", "hearings", "faults", "job_crashes"];

/// What a backup holds besides its tables.
#[derive(Serialize, Deserialize)]
pub struct Contents {
    /// The number of the last migration.
    format: i64,
    /// No id is ever given twice: old messages have buttons that name them.
    sequences: BTreeMap<String, i64>,
    jobs: Vec<Job>,
}

impl Contents {
    /// The format is looked at first, since the rest may have changed with it.
    pub fn read(json: impl Read) -> Result<Self> {
        let value: serde_json::Value = serde_json::from_reader(json)?;
        if let Some(newer) = value["format"].as_i64().filter(|format| *format > super::format()) {
            bail!(super::newer_data(newer));
        }
        Ok(serde_json::from_value(value)?)
    }
}

pub struct Snapshot(Transaction<'static, Postgres>);

impl Store {
    pub async fn snapshot(&self) -> Result<Snapshot> {
        Ok(Snapshot(self.pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?))
    }
}

impl Snapshot {
    pub async fn contents(&mut self) -> Result<Contents> {
        let jobs = queue::all(&mut self.0).await?;
        Ok(Contents { format: super::format(), sequences: sequences(&mut self.0).await?, jobs })
    }

    pub async fn tables(&mut self) -> Result<Vec<String>> {
        tables(&mut self.0).await
    }

    /// Returns the number of rows.
    pub async fn copy(&mut self, table: &str, to: &mut impl Write) -> Result<usize> {
        let mut rows = self.0.copy_out_raw(&format!("COPY {table} TO STDOUT")).await?;
        let mut count = 0;
        while let Some(row) = rows.try_next().await? {
            to.write_all(&row)?;
            count += 1;
        }
        Ok(count)
    }
}

/// One transaction, so that a restore which fails changes nothing.
pub struct Restoration {
    store: Store,
    transaction: Transaction<'static, Postgres>,
    contents: Contents,
}

impl Restoration {
    pub async fn begin(url: &Secret, mut contents: Contents, replaces_data: bool) -> Result<Self> {
        let (store, mut first) = Store::connect(url).await?;
        store.migrate_queue(&mut first).await?;
        let mut transaction = store.pool.begin().await?;
        let is_in_use = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database()
                 AND starts_with(application_name, 'krawl ') AND application_name <> current_setting('application_name'))",
        );
        let mut installation = uuid::Uuid::new_v4();
        if !tables(&mut transaction).await?.is_empty() {
            let query = sqlx::query_as(
                "SELECT id, EXISTS (TABLE items) OR EXISTS (TABLE glossary) OR EXISTS (SELECT FROM accounts WHERE name <> '')
                 FROM installation",
            );
            let has_data: bool;
            (installation, has_data) = query.fetch_one(&mut *transaction).await?;
            if has_data && !replaces_data {
                bail!(Cause::NotEmpty.with(""));
            }
        }
        if is_in_use.fetch_one(&mut *transaction).await? {
            bail!(Cause::InUse.with(""));
        }
        for (sequence, reached) in sequences(&mut transaction).await? {
            let last = contents.sequences.entry(sequence).or_default();
            *last = reached.max(*last);
        }
        let ours = objects().into_iter().chain([("TABLE".into(), "_sqlx_migrations".into())]);
        let drops: String =
            ours.map(|(kind, name)| format!("DROP {kind} IF EXISTS {name} CASCADE;")).collect();
        sqlx::raw_sql(AssertSqlSafe(drops)).execute(&mut *transaction).await?;
        MIGRATOR.run_to(contents.format, &mut *transaction).await?;
        // The migrations make a first library. The id names the search index, which is kept to be rebuilt.
        let empty = format!("TRUNCATE {}", tables(&mut transaction).await?.join(", "));
        sqlx::raw_sql(AssertSqlSafe(empty)).execute(&mut *transaction).await?;
        let query = sqlx::query("UPDATE installation SET id = $1");
        query.bind(installation).execute(&mut *transaction).await?;
        Ok(Self { store, transaction, contents })
    }

    pub async fn tables(&mut self) -> Result<Vec<String>> {
        tables(&mut self.transaction).await
    }

    /// Returns the number of rows.
    pub async fn load(&mut self, table: &str, mut rows: impl Read) -> Result<u64> {
        let mut copy = self.transaction.copy_in_raw(&format!("COPY {table} FROM STDIN")).await?;
        let mut block = vec![0; 1 << 20];
        while let length @ 1.. = rows.read(&mut block)? {
            copy.send(&block[..length]).await?;
        }
        Ok(copy.finish().await?)
    }

    pub async fn finish(mut self) -> Result<()> {
        for (sequence, last) in &self.contents.sequences {
            let query = sqlx::query("SELECT setval(to_regclass($1), $2)").bind(sequence).bind(last);
            query.execute(&mut *self.transaction).await?;
        }
        MIGRATOR.run(&mut *self.transaction).await?;
        queue::clear(&mut self.transaction).await?;
        for job in self.contents.jobs {
            self.store.enqueue(&mut self.transaction, job).await?;
        }
        Ok(self.transaction.commit().await?)
    }
}

/// The kind and name of all that the migrations create, in their order. The database may have others'.
fn objects() -> Vec<(String, String)> {
    let created = pattern(r"(?m)^CREATE (?:UNLOGGED )?(TABLE|TYPE|FUNCTION) (\w+)");
    let found = MIGRATOR.iter().flat_map(|migration| created.captures_iter(migration.sql.as_str()));
    found.map(|found| (found[1].to_owned(), found[2].to_owned())).collect()
}

/// Those that are backed up and now exist, each after those that it refers to.
async fn tables(connection: &mut PgConnection) -> Result<Vec<String>> {
    let is_kept =
        |(kind, name): &(String, String)| kind == "TABLE" && !LEFT_OUT.contains(&name.as_str());
    let names: Vec<String> = objects().into_iter().filter(is_kept).map(|(_, name)| name).collect();
    let query = sqlx::query_scalar(
        "SELECT name FROM unnest($1::text[]) AS name WHERE to_regclass(name) IS NOT NULL",
    );
    Ok(query.bind(names).fetch_all(connection).await?)
}

/// The last id that each of Krawl's tables has given.
async fn sequences(connection: &mut PgConnection) -> Result<BTreeMap<String, i64>> {
    let query = sqlx::query_as(
        "SELECT sequencename::text, last_value FROM pg_sequences, unnest($1::text[]) AS name
         WHERE schemaname = current_schema() AND sequencename = name || '_id_seq' AND last_value IS NOT NULL",
    );
    let query = query.bind(tables(connection).await?);
    Ok(query.fetch_all(connection).await?.into_iter().collect())
}
