//! Xiaohongshu notes, from the state in their page. A link works only with its `xsec_token`.

use anyhow::{Result, bail};
use regex::Captures;
use reqwest::header::USER_AGENT;
use serde_json::Value;

use super::{PHONE, Post, Visit, day, each, json_after, title, words};
use crate::{
    domain::{Cause, Details, Document, Origin},
    text::{pattern, sites::Identity},
};

pub async fn read(visit: &Visit, link: &Identity) -> Result<Post> {
    let (id, mut address) = (link.site_and_id().1, link.url.clone());
    address.set_path(&format!("/discovery/item/{id}"));
    parse(&visit.page(address.as_str(), &[(USER_AGENT, PHONE)]).await?, id)
}

pub fn parse(page: &str, id: &str) -> Result<Post> {
    let state = page.split_once("window.__INITIAL_STATE__").map_or("", |(_, state)| state);
    let as_json =
        |found: &Captures| found.get(1).map_or("null", |string| string.as_str()).to_owned();
    let state =
        json_after(&pattern(r#"("(?:[^"\\]|\\.)*")|undefined"#).replace_all(state, as_json), "=");
    let notes =
        [&state["noteData"]["data"]["noteData"], &state["note"]["noteDetailMap"][id]["note"]];
    match notes.into_iter().find(|note| note["noteId"] == id) {
        Some(note) => Ok(post(note)),
        None if page.contains("笔记不存在") => bail!(Cause::DeadLink.with("笔记不存在")),
        None => {
            bail!(Cause::Blocked.with("xiaohongshu.com; a fresh share link from the app may work"))
        }
    }
}

fn post(note: &Value) -> Post {
    let author = words(&note["user"]["nickName"]).or_else(|| words(&note["user"]["nickname"]));
    let text = words(&note["desc"]).unwrap_or_default().replace("[话题]#", "");
    let codecs = note["video"]["media"]["stream"].as_object().into_iter().flatten();
    let smallest = codecs
        .flat_map(|(_, streams)| each(streams))
        .min_by_key(|stream| stream["size"].as_u64().unwrap_or(u64::MAX));
    let mirrors = smallest
        .into_iter()
        .flat_map(|stream| [&stream["masterUrl"]].into_iter().chain(each(&stream["backupUrls"])));
    let files: Vec<String> = mirrors.filter_map(words).collect();
    let picture = |image: &Value| words(&image["url"]).or_else(|| words(&image["urlDefault"]));
    let pictures: Vec<String> = each(&note["imageList"]).filter_map(picture).collect();
    let about = Document {
        title: words(&note["title"]).unwrap_or_else(|| title(&text, author.as_ref(), "小红书")),
        author,
        origin: Origin::Post,
        text,
        details: Details {
            published: note["time"].as_i64().and_then(|time| day(time / 1000)),
            cover: pictures.first().cloned(),
            ..Details::default()
        },
        ..Document::default()
    };
    Post {
        about,
        files,
        pictures,
        referer: Some("https://www.xiaohongshu.com/"),
        ..Post::default()
    }
}
