//! A GitHub repository's README. Its issues and files are ordinary pages.

use anyhow::Result;
use reqwest::header::ACCEPT;

use super::{Post, Visit};
use crate::{
    domain::{Document, Origin},
    text::{markdown, sites::Identity, tidy},
};

pub async fn read(visit: &Visit, link: &Identity) -> Result<Post> {
    let repository = link.url.path().trim_matches('/').trim_end_matches(".git");
    let address = format!("https://api.github.com/repos/{repository}/readme");
    let readme = tidy(&visit.page(&address, &[(ACCEPT, "application/vnd.github.raw+json")]).await?);
    Ok(Post::from(Document {
        title: repository.into(),
        author: repository.split('/').next().map(String::from),
        origin: Origin::Article,
        text: tidy(&markdown::to_plain(&readme).1),
        markdown: Some(readme),
        ..Document::default()
    }))
}
