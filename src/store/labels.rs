//! Tags, and choosing items by how they are labelled.

use anyhow::Result;
use chrono::{DateTime, Local, Utc};

use super::Store;
use crate::{
    domain::{Filter, ItemId, LibraryId},
    text::{sites, tags::essence},
};

#[derive(sqlx::FromRow)]
struct Labels {
    id: ItemId,
    url: Option<String>,
    tags: Vec<String>,
    category: Option<String>,
    saved_by: Option<String>,
    saved_at: DateTime<Utc>,
}

impl Labels {
    fn pass(&self, filter: &Filter) -> bool {
        let day = self.saved_at.with_timezone(&Local).date_naive();
        let among = |labels: &[String], wanted: &Option<String>| {
            let is_wanted = |wanted| labels.iter().any(|label| essence(label) == wanted);
            wanted.as_deref().map(essence).is_none_or(is_wanted)
        };
        let (url, saver) = (self.url.as_deref(), self.saved_by.as_deref().unwrap_or_default());
        filter.saved_from.is_none_or(|from| day >= from)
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
    pub async fn matching(&self, library: LibraryId, filter: &Filter) -> Result<Vec<ItemId>> {
        let query = sqlx::query_as(
            "SELECT id, url, tags, category, saved_by, saved_at FROM items
             WHERE library_id = $1 AND deleted_at IS NULL AND ($2::bigint[] IS NULL OR id = ANY($2))
             ORDER BY id DESC",
        );
        let all: Vec<Labels> =
            query.bind(library).bind(&filter.item_ids).fetch_all(&self.pool).await?;
        Ok(all.iter().filter(|labels| labels.pass(filter)).map(|labels| labels.id).collect())
    }

    /// The library's tags: first those that were chosen and not extracted, then the most used.
    pub async fn tags(&self, library: LibraryId) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT tag FROM items, unnest(tags) AS tag WHERE library_id = $1 AND deleted_at IS NULL
             GROUP BY tag ORDER BY bool_or(summarised_by_model OR tagged_by_person) DESC, count(*) DESC, tag",
        );
        Ok(query.bind(library).fetch_all(&self.pool).await?)
    }
}
