//! Passages' vectors, in pgvector.
//!
//! A shelf is searched exactly until it is large, and then through an index of its own. So no
//! filter is ever applied to another shelf's neighbours, and a small one loses nothing.
//!
//! The index is IVFFlat. On a shelf that is mostly about one subject, a walk through HNSW's graph
//! often never reaches the others.

use anyhow::Result;
use sqlx::{AssertSqlSafe, Connection};

use super::{Scope, Store, items};
use crate::domain::{ItemId, Related, ShelfId, View};

/// Up to here an exact search takes a few milliseconds.
const EXACT_PASSAGES: i64 = 20_000;
/// pgvector cannot index a wider vector.
const INDEXED_DIMENSIONS: i32 = 4000;

/// The vectors of one embedding model.
#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct Space {
    pub id: i32,
    pub dimensions: i32,
    /// The usual cosine of a question and a passage on something else.
    pub unrelated: f64,
    /// The usual cosine of a question and a passage that answers it.
    pub related: f64,
}

/// A question's vector.
pub struct Probe {
    pub space: Space,
    pub vector: Vec<f32>,
}

#[derive(sqlx::FromRow)]
pub struct Neighbour {
    #[sqlx(flatten)]
    pub item: Related,
    /// Over all pairs of the two items' passages.
    pub mean_cosine: f64,
    /// Of the two items' centres.
    pub cosine: f64,
}

impl Store {
    pub async fn space(&self, model: &str) -> Result<Option<Space>> {
        let query = sqlx::query_as("SELECT * FROM spaces WHERE model = $1");
        Ok(query.bind(model).fetch_optional(&self.pool).await?)
    }

    /// If another process has just added the model's space, returns that.
    pub async fn add_space(&self, model: &str, space: Space) -> Result<Space> {
        let query = sqlx::query_as(
            "INSERT INTO spaces (model, dimensions, unrelated, related) VALUES ($1, $2, $3, $4)
             ON CONFLICT (model) DO UPDATE SET model = $1 RETURNING *",
        );
        let query =
            query.bind(model).bind(space.dimensions).bind(space.unrelated).bind(space.related);
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// The items that lack vectors from `model`, newest first.
    pub async fn unembedded_items(&self, model: &str) -> Result<Vec<ItemId>> {
        let query = sqlx::query_scalar(
            "SELECT items.id FROM items LEFT JOIN spaces ON spaces.id = embedded_in
             WHERE deleted_at IS NULL AND failure IS NULL AND model IS DISTINCT FROM $1 ORDER BY items.id DESC",
        );
        Ok(query.bind(model).fetch_all(&self.pool).await?)
    }

    /// The ids of an item's passages that lack a vector, each with the text to make it from.
    pub async fn unembedded(&self, item: ItemId, space: Space) -> Result<Vec<(i64, String)>> {
        let query = sqlx::query_as(
            "SELECT passages.id, title || E'\\n' || passages.text FROM passages JOIN items ON items.id = item_id
             WHERE item_id = $1 AND NOT EXISTS (SELECT FROM vectors WHERE passage_id = passages.id AND space_id = $2)
             ORDER BY passages.id",
        );
        Ok(query.bind(item).bind(space.id).fetch_all(&self.pool).await?)
    }

    /// `values` has the vectors end to end. Passages that have gone meanwhile are skipped.
    pub async fn add_vectors(&self, space: Space, passages: &[i64], values: &[f32]) -> Result<()> {
        sqlx::query(
            "INSERT INTO vectors (passage_id, item_id, shelf_id, space_id, vector)
             SELECT passages.id, item_id, shelf_id, $1, ($4::real[])[(n - 1) * $2 + 1 : n * $2]::halfvec
             FROM unnest($3::bigint[]) WITH ORDINALITY AS given (id, n)
             JOIN passages USING (id) JOIN items ON items.id = item_id
             FOR KEY SHARE OF passages
             ON CONFLICT (passage_id) DO UPDATE SET space_id = $1, vector = excluded.vector",
        )
        .bind(space.id)
        .bind(space.dimensions)
        .bind(passages)
        .bind(values)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Does nothing if the item has gained a passage since its vectors were made.
    pub async fn mark_embedded(&self, item: ItemId, space: Space) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        items::lock(&mut transaction, item).await?;
        sqlx::query(
            "UPDATE items SET embedded_in = $2, centre = made.centre
             FROM (SELECT count(*), avg(vector) FILTER (WHERE part = 'text') AS centre
                   FROM passages JOIN vectors ON passage_id = passages.id AND space_id = $2
                   WHERE passages.item_id = $1) AS made
             WHERE id = $1 AND made.count = passage_count AND made.count > 0",
        )
        .bind(item)
        .bind(space.id)
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn nearest(&self, scope: &Scope, probe: &Probe, count: i64) -> Result<Vec<i64>> {
        let Space { id, dimensions, .. } = probe.space;
        // A partial index serves only a query that spells out its numbers and its expression.
        // Among chosen items the search is exact, for which the expression must differ.
        let (column, items) = match scope.items {
            Some(_) => ("vector".into(), "item_id = ANY($1)"),
            None => (format!("vector::halfvec({dimensions})"), "$1::bigint[] IS NULL"),
        };
        let on_shelf = |shelf: &ShelfId| {
            format!(
                "(SELECT passage_id, {column} <#> $3::real[]::halfvec AS distance FROM vectors
              WHERE shelf_id = {shelf} AND space_id = {id} AND {items} AND item_id <> ALL($2)
              ORDER BY distance LIMIT {count})"
            )
        };
        let each = scope.shelves.iter().map(on_shelf).collect::<Vec<_>>().join(" UNION ALL ");
        let query = sqlx::query_scalar(AssertSqlSafe(format!(
            "SELECT passage_id FROM ({each}) AS near ORDER BY distance LIMIT {count}"
        )));
        let query = query.bind(&scope.items).bind(&scope.without).bind(&probe.vector);
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// Gives each shelf that has grown large its index, and drops those of other spaces.
    pub async fn index_vectors(&self, space: Space) -> Result<()> {
        let Space { id, dimensions, .. } = space;
        let large = sqlx::query_scalar(
            "SELECT shelf_id FROM items WHERE embedded_in = $1
             GROUP BY shelf_id HAVING sum(passage_count) > $2",
        );
        let large: Vec<ShelfId> = large.bind(id).bind(EXACT_PASSAGES).fetch_all(&self.pool).await?;
        let name = |shelf: &ShelfId| format!("vectors_near_{shelf}_{id}");
        let present: Vec<(String, bool)> = sqlx::query_as(
            "SELECT relname::text, indisvalid FROM pg_index JOIN pg_class ON oid = indexrelid
             WHERE indrelid = 'vectors'::regclass AND relname ~ '^vectors_near_[0-9_]+$'",
        )
        .fetch_all(&self.pool)
        .await?;
        // A build that was interrupted leaves an index that is not valid.
        let (kept, dropped): (Vec<_>, Vec<_>) = present
            .into_iter()
            .partition(|(index, is_valid)| *is_valid && index.ends_with(&format!("_{id}")));
        let is_missing = |shelf: &&ShelfId| kept.iter().all(|(index, _)| *index != name(shelf));
        let create = |shelf: &ShelfId| {
            format!(
                "CREATE INDEX CONCURRENTLY IF NOT EXISTS {} ON vectors
                 USING ivfflat ((vector::halfvec({dimensions})) halfvec_ip_ops) WITH (lists = 400)
                 WHERE shelf_id = {shelf} AND space_id = {id}",
                name(shelf)
            )
        };
        let drops =
            dropped.iter().map(|(index, _)| format!("DROP INDEX CONCURRENTLY IF EXISTS {index}"));
        let creations =
            large.iter().filter(is_missing).filter(|_| dimensions <= INDEXED_DIMENSIONS);
        let statements: Vec<String> = drops.chain(creations.map(create)).collect();
        if statements.is_empty() {
            return Ok(());
        }

        // The lock ends with the connection, and keeps one process from dropping another's build.
        let mut connection = self.pool.acquire().await?.detach();
        let turn = sqlx::query_scalar("SELECT pg_try_advisory_lock(hashtext('vectors_near'))");
        if turn.fetch_one(&mut connection).await? {
            sqlx::raw_sql("SET maintenance_work_mem = '256MB'").execute(&mut connection).await?;
            for statement in statements {
                sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await?;
            }
        }
        Ok(connection.close().await?)
    }

    /// The items whose centres are nearest to this one's.
    pub async fn neighbours(&self, view: &View, id: ItemId, count: i64) -> Result<Vec<Neighbour>> {
        let query = sqlx::query_as(
            "SELECT other.id, other.title, other.url, -(other.centre <#> this.centre) AS mean_cosine,
                    1 - (other.centre <=> this.centre) AS cosine
             FROM items AS this JOIN items AS other USING (embedded_in)
             WHERE other.shelf_id = ANY($1) AND this.id = $2 AND other.id <> $2
               AND this.centre IS NOT NULL AND other.centre IS NOT NULL
             ORDER BY cosine DESC LIMIT $3",
        );
        Ok(query.bind(&view.readable).bind(id).bind(count).fetch_all(&self.pool).await?)
    }
}
