//! The sites that yt-dlp does not read well, one to a file. Each gives a [`Post`].
//!
//! A block often comes with HTTP 200, so a post counts only if its own data is there.

mod apple;
mod arxiv;
mod douyin;
mod github;
mod wechat;
mod x;
mod xiaohongshu;
mod xiaoyuzhou;
mod zhihu;

use anyhow::Result;
use chrono::{DateTime, Local, NaiveDate};
use futures::{FutureExt, future::BoxFuture};
use serde_json::Value;

use super::{post::Post, visit::Visit};
use crate::text::{sites::Identity, tidy};

/// These sites show a visitor more on a phone.
const PHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.0 Mobile/15E148 Safari/604.1";

type Reader = for<'a> fn(&'a Visit, &'a Identity) -> BoxFuture<'a, Result<Post>>;

fn reader(identity: &Identity) -> Option<Reader> {
    Some(match identity.site_and_id().0 {
        "apple-podcasts" | "apple-show" => |visit, link| apple::read(visit, link).boxed(),
        "arxiv" => |visit, link| arxiv::read(visit, link).boxed(),
        "douyin" => |visit, link| douyin::read(visit, link).boxed(),
        "github" => |visit, link| github::read(visit, link).boxed(),
        "wechat" => |visit, link| wechat::read(visit, link).boxed(),
        "x" => |visit, link| x::read(visit, link).boxed(),
        "xiaohongshu" => |visit, link| xiaohongshu::read(visit, link).boxed(),
        "xiaoyuzhou" => |visit, link| xiaoyuzhou::read(visit, link).boxed(),
        "zhihu" => |visit, link| zhihu::read(visit, link).boxed(),
        _ => return None,
    })
}

pub fn reads(identity: &Identity) -> bool {
    reader(identity).is_some()
}

pub async fn read(visit: &Visit, identity: &Identity) -> Result<Post> {
    reader(identity).ok_or_else(|| anyhow::anyhow!("this site has no extractor"))?(visit, identity)
        .await
}

#[cfg(any(test, fuzzing))]
pub fn parse_as_each(page: &str) {
    let _ = (recognise(page), zhihu::parse(page, "answer/1"), xiaoyuzhou::parse(page));
    let _ = (
        xiaohongshu::parse(page, "1"),
        x::parse(&serde_json::from_str(page).unwrap_or_default(), "1"),
    );
}

/// For a page that was saved as a file, and so has no address to go by.
pub fn recognise(page: &str) -> Option<Result<Post>> {
    if wechat::is_its_page(page) {
        Some(wechat::parse(page))
    } else {
        page.contains(douyin::PAGE_MARK).then(|| douyin::parse(page, None))
    }
}

/// The first JSON value after `mark`, or null.
fn json_after(page: &str, mark: &str) -> Value {
    let rest = page.split_once(mark).map_or("", |(_, rest)| rest);
    let rest = &rest[rest.find('{').unwrap_or_default()..];
    serde_json::Deserializer::from_str(rest)
        .into_iter()
        .next()
        .and_then(Result::ok)
        .unwrap_or_default()
}

/// A string that has something in it.
fn words(value: &Value) -> Option<String> {
    value.as_str().map(tidy).filter(|text| !text.is_empty())
}

fn each(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn day(unix_seconds: i64) -> Option<NaiveDate> {
    Some(DateTime::from_timestamp(unix_seconds, 0)?.with_timezone(&Local).date_naive())
}

/// A post's title is its first sentence, or else its author's name.
fn title(text: &str, author: Option<&String>, site: &str) -> String {
    Some(super::headline(text)).filter(|title| !title.is_empty()).unwrap_or_else(|| match author {
        Some(author) => format!("{author} · {site}"),
        None => site.into(),
    })
}
