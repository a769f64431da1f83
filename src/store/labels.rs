//! Tags, and choosing items by how they are labelled.

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::Store;
use crate::{
    domain::{Account, Filter, ItemId, View},
    text::{ranked, sites, tags::essence},
};

#[derive(sqlx::FromRow)]
struct Labels {
    id: ItemId,
    url: Option<String>,
    tags: Vec<String>,
    category: Option<String>,
    saved_by: Option<String>,
    saver: Option<Account>,
    saved_at: DateTime<Utc>,
}

/// What a library can be filtered by, each with its number of items, the most first.
pub struct Facets {
    pub tags: Vec<(String, usize)>,
    pub categories: Vec<(String, usize)>,
    pub sites: Vec<(String, usize)>,
    pub people: Vec<(String, usize)>,
}

impl Labels {
    fn pass(&self, filter: &Filter, view: &View) -> bool {
        let day = view.settings.clock(self.saved_at).date();
        // What the operator saved belongs to whoever can see it.
        let is_own = self.saver.is_none_or(|saver| view.accounts.contains(&saver));
        let among = |labels: &[String], wanted: &Option<String>| {
            let is_wanted = |wanted| labels.iter().any(|label| essence(label) == wanted);
            wanted.as_deref().map(essence).is_none_or(is_wanted)
        };
        let (url, saver) = (self.url.as_deref(), self.saved_by.as_deref().unwrap_or_default());
        (!filter.is_own || is_own || view.accounts.is_empty())
            && filter.saved_from.is_none_or(|from| day >= from)
            && filter.saved_to.is_none_or(|to| day <= to)
            && among(&self.tags, &filter.tag)
            && among(self.category.as_slice(), &filter.category)
            && filter
                .site
                .as_ref()
                .is_none_or(|site| url.is_some_and(|url| sites::is_at(url, site)))
            && filter.saved_by.as_ref().is_none_or(|name| essence(saver).contains(&essence(name)))
    }
}

impl Store {
    /// Newest first. The filter is applied here, where a label's spellings are known.
    pub async fn matching(&self, view: &View, filter: &Filter) -> Result<Vec<ItemId>> {
        let all = self.labels(view, filter).await?;
        Ok(all.iter().filter(|labels| labels.pass(filter, view)).map(|labels| labels.id).collect())
    }

    async fn labels(&self, view: &View, filter: &Filter) -> Result<Vec<Labels>> {
        let query = sqlx::query_as(
            "SELECT id, url, tags, category, saved_by, saver, saved_at FROM items
             WHERE shelf_id = ANY($1) AND deleted_at IS NULL AND ($2::bigint[] IS NULL OR id = ANY($2))
             ORDER BY saved_at DESC, id DESC",
 );
        Ok(query.bind(&view.readable).bind(&filter.item_ids).fetch_all(&self.pool).await?)
    }

    pub async fn facets(&self, view: &View) -> Result<Facets> {
        let all = self.labels(view, &Filter::default()).await?;
        Ok(Facets {
            tags: ranked(all.iter().flat_map(|labels| labels.tags.clone())),
            categories: ranked(all.iter().filter_map(|labels| labels.category.clone())),
            sites: ranked(all.iter().filter_map(|labels| sites::name(labels.url.as_ref()?))),
            people: ranked(all.iter().filter_map(|labels| labels.saved_by.clone())),
        })
    }

    /// The items whose titles have these characters, which may be half a word. Newest first.
    pub async fn titled(&self, view: &View, part: &str) -> Result<Vec<ItemId>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM items WHERE shelf_id = ANY($1) AND deleted_at IS NULL AND strpos(lower(title), lower($2)) > 0
             ORDER BY saved_at DESC LIMIT 100",
 );
        Ok(query.bind(&view.readable).bind(part).fetch_all(&self.pool).await?)
    }

    /// Each tag and how many items have it, the most used first.
    pub async fn tag_counts(&self, view: &View) -> Result<Vec<(String, i64)>> {
        let query = sqlx::query_as(
            "SELECT tag, count(*) FROM items, unnest(tags) AS tag
             WHERE shelf_id = ANY($1) AND deleted_at IS NULL GROUP BY tag ORDER BY count(*) DESC, tag",
        );
        Ok(query.bind(&view.readable).fetch_all(&self.pool).await?)
    }

    /// Newest first.
    pub async fn saved_since(&self, view: &View, since: DateTime<Utc>) -> Result<Vec<ItemId>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM items WHERE shelf_id = ANY($1) AND deleted_at IS NULL AND saved_at >= $2
             ORDER BY id DESC",
        );
        Ok(query.bind(&view.readable).bind(since).fetch_all(&self.pool).await?)
    }

    /// The library's tags: first those that were chosen and not extracted, then the most used.
    pub async fn tags(&self, view: &View) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT tag FROM items, unnest(tags) AS tag WHERE shelf_id = ANY($1) AND deleted_at IS NULL
             GROUP BY tag ORDER BY bool_or(summarised_by_model OR tagged_by_person) DESC, count(*) DESC, tag",
        );
        Ok(query.bind(&view.readable).fetch_all(&self.pool).await?)
    }
}
