//! Posts on X, through the public FxTwitter API, which is told only the post's number.

use anyhow::{Result, bail};

use super::{Post, Visit, day, each, title, words};
use crate::{
    domain::{Cause, Details, Document, Origin},
    text::sites::Identity,
};

pub async fn read(visit: &Visit, link: &Identity) -> Result<Post> {
    let id = link.site_and_id().1;
    parse(&visit.json(&format!("https://api.fxtwitter.com/status/{id}"), &[]).await?, id)
}

pub fn parse(reply: &serde_json::Value, id: &str) -> Result<Post> {
    let post = &reply["tweet"];
    if post["id"] != id {
        bail!(Cause::Blocked.with("x.com"));
    }
    let author = words(&post["author"]["name"]);
    let text: Vec<String> =
        [&post["text"], &post["quote"]["text"]].into_iter().filter_map(words).collect();
    let text = text.join("\n\n");
    let video = &post["media"]["videos"][0];
    let variants =
        each(&video["variants"]).filter(|variant| variant["content_type"] == "video/mp4");
    let smallest = variants.min_by_key(|variant| variant["bitrate"].as_u64().unwrap_or(u64::MAX));
    let about = Document {
        title: title(&text, author.as_ref(), "X"),
        author,
        origin: Origin::Post,
        text,
        details: Details {
            published: post["created_timestamp"].as_i64().and_then(day),
            cover: words(&video["thumbnail_url"]),
            ..Details::default()
        },
        ..Document::default()
    };
    Ok(Post {
        about,
        files: smallest.into_iter().chain([video]).filter_map(|file| words(&file["url"])).collect(),
        pictures: each(&post["media"]["photos"]).filter_map(|photo| words(&photo["url"])).collect(),
        ..Post::default()
    })
}
