//! Xiaoyuzhou episodes. Its own transcripts need an account, so the sound is transcribed.

use anyhow::{Result, bail};

use super::{Post, Visit, json_after, words};
use crate::{
    domain::{Cause, Details, Document},
    extract::html,
    text::sites::Identity,
};

pub async fn read(visit: &Visit, link: &Identity) -> Result<Post> {
    parse(&visit.page(link.url.as_str(), &[]).await?)
}

pub fn parse(page: &str) -> Result<Post> {
    let state = json_after(page, "id=\"__NEXT_DATA__\"");
    let episode = &state["props"]["pageProps"]["episode"];
    let (Some(title), Some(sound)) =
        (words(&episode["title"]), words(&episode["enclosure"]["url"]))
    else {
        bail!(Cause::Blocked.with("xiaoyuzhoufm.com"));
    };
    let about = Document {
        title,
        author: words(&episode["podcast"]["title"]),
        duration: episode["duration"].as_f64(),
        text: html::read(&html::parse(&words(&episode["shownotes"]).unwrap_or_default())?).0,
        details: Details {
            published: words(&episode["pubDate"]).and_then(|time| time.get(..10)?.parse().ok()),
            cover: words(&episode["podcast"]["image"]["picUrl"]),
            ..Details::default()
        },
        ..Document::default()
    };
    Ok(Post { about, files: vec![sound], ..Post::default() })
}
