//! Zhihu answers and articles, from the state in their page. It usually wants cookies.

use anyhow::{Result, bail};

use super::{Post, Visit, day, each, json_after, title, words};
use crate::{
    domain::{Cause, Details, Document, Gap, Origin},
    extract::html,
    text::sites::Identity,
};

pub async fn read(visit: &Visit, link: &Identity) -> Result<Post> {
    parse(&visit.page(link.url.as_str(), &[]).await?, link.site_and_id().1)
}

pub fn parse(page: &str, kind_and_id: &str) -> Result<Post> {
    let (kind, id) = kind_and_id.split_once('/').unwrap_or_default();
    let state = json_after(page, "id=\"js-initialData\"");
    let entry = &state["initialState"]["entities"]
        [if kind == "p" { "articles".into() } else { format!("{kind}s") }][id];
    // A pin's content is a list of blocks.
    let content = words(&entry["content"])
        .or_else(|| each(&entry["content"]).find_map(|block| words(&block["content"])));
    let Some(content) = content else { bail!(Cause::Blocked.with("zhihu.com")) };
    let (text, markdown) = html::read(&html::parse(&content)?);
    let author = words(&entry["author"]["name"]);
    let is_preview = entry["contentNeedTruncated"] == true || entry["paidInfo"].is_object();
    Ok(Post::from(Document {
        title: words(&entry["title"])
            .or_else(|| words(&entry["question"]["title"]))
            .unwrap_or_else(|| title(&text, author.as_ref(), "知乎")),
        author,
        origin: Origin::Article,
        text,
        markdown,
        details: Details {
            published: entry["createdTime"].as_i64().or(entry["created"].as_i64()).and_then(day),
            partial: is_preview.then_some(Gap::Preview),
            ..Details::default()
        },
        ..Document::default()
    }))
}
