//! Karakeep's export, and Telegram Desktop's of one chat or of all.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::{link, moment, words};
use crate::{
    domain::{Cause, Content, Entry},
    text::sensitive,
};

const DEEPEST_LIST: usize = 10;

pub fn read(text: &str) -> Result<Vec<Entry>> {
    let file: Value = serde_json::from_str(text).context("its JSON is damaged or cut off")?;
    if file["bookmarks"].is_array() {
        Ok(each(&file["bookmarks"]).map(|bookmark| karakeep(bookmark, &file["lists"])).collect())
    } else if file["messages"].is_array() || file["chats"].is_object() {
        let chats = each(&file["chats"]["list"]).chain([&file]);
        Ok(chats.flat_map(|chat| each(&chat["messages"])).flat_map(telegram).collect())
    } else {
        bail!("this JSON is neither Karakeep's export nor Telegram's")
    }
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn string(value: &Value) -> Option<String> {
    words(value.as_str()?)
}

fn karakeep(bookmark: &Value, lists: &Value) -> Entry {
    let list = |id: &Value| each(lists).find(|list| list["id"] == *id && !id.is_null());
    let nested =
        std::iter::successors(list(&bookmark["lists"][0]), |inner| list(&inner["parentId"]));
    let mut folders: Vec<String> =
        nested.take(DEEPEST_LIST).filter_map(|list| string(&list["name"])).collect();
    folders.reverse();
    // An item has one category, so its other lists become tags.
    let other_lists = each(&bookmark["lists"]).skip(1).filter_map(list).map(|list| &list["name"]);
    let content = match (string(&bookmark["content"]["url"]), string(&bookmark["content"]["text"]))
    {
        (Some(address), _) => link(&address),
        (_, Some(text)) => Content::Text(text),
        _ => Content::Unusable(Cause::InvalidInput.with("Karakeep's export leaves its files out")),
    };
    Entry {
        title: string(&bookmark["title"]),
        tags: each(&bookmark["tags"]).chain(other_lists).filter_map(string).collect(),
        folder: words(&folders.join("/")),
        note: string(&bookmark["note"]),
        saved_at: moment(bookmark["createdAt"].to_string().trim_matches('"')),
        ..content.into()
    }
}

/// A message's links and hashtags. As in a group, its other words are not kept.
fn telegram(message: &Value) -> Vec<Entry> {
    let spans =
        |kind: &'static str| each(&message["text"]).filter(move |span| span["type"] == kind);
    let addresses =
        spans("link").map(|span| &span["text"]).chain(spans("text_link").map(|span| &span["href"]));
    let entry = |address: String| {
        let content = match link(&address) {
            Content::Link(url) if sensitive::is_sensitive(&url) => {
                Content::Unusable(Cause::InvalidInput.with(format!(
                    "the link to {} may sign someone in, or let them join",
                    url.host_str().unwrap_or_default()
                )))
            }
            content => content,
        };
        Entry {
            tags: spans("hashtag")
                .filter_map(|span| words(span["text"].as_str()?.trim_start_matches('#')))
                .collect(),
            saved_at: ["date_unixtime", "date"]
                .iter()
                .find_map(|name| moment(message[name].as_str()?)),
            saved_by: string(&message["from"]),
            ..content.into()
        }
    };
    addresses.filter_map(string).map(entry).collect()
}
