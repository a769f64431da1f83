//! arXiv papers: the whole PDF, under the title and authors from its abstract's page.

use anyhow::{Result, bail};

use super::{Post, Visit};
use crate::{
    domain::{Cause, Details, Document},
    extract::html,
    text::sites::Identity,
};

pub async fn read(visit: &Visit, link: &Identity) -> Result<Post> {
    let id = link.site_and_id().1;
    let after_id = link.url.path().split_once(id).map_or("", |(_, rest)| rest);
    let version = after_id
        .split(['.', '/'])
        .next()
        .filter(|version| version.starts_with('v'))
        .unwrap_or_default();
    let page = visit.page(&format!("https://arxiv.org/abs/{id}{version}"), &[]).await?;
    let page = html::parse(&page)?;
    let cited = |field: &str| -> Vec<String> {
        let tags = page.select(&format!("meta[name=citation_{field}]"));
        tags.nodes().iter().filter_map(|tag| tag.attr("content")).map(String::from).collect()
    };
    let Some(title) = cited("title").pop() else { bail!(Cause::Blocked.with("arxiv.org")) };
    let paper = format!("https://arxiv.org/pdf/{id}{version}");
    let published = cited("date").pop().and_then(|date| date.replace('/', "-").parse().ok());
    let about = Document {
        title,
        author: Some(cited("author").join("; ")),
        // The PDF is what can be opened at a page.
        url: Some(paper.clone()),
        details: Details { published, ..Details::default() },
        ..Document::default()
    };
    Ok(Post { about, files: vec![paper], ..Post::default() })
}
