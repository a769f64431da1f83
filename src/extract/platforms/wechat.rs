//! WeChat articles, image posts and text posts. Only the first have their text in the page
//! itself, but all have it in a script.

use anyhow::{Result, bail};
use regex::Captures;

use super::{Post, Visit, day, title};
use crate::{
    domain::{Cause, Details, Document, Gap, Origin},
    extract::html,
    text::{pattern, sites::Identity, tidy},
};

const DATA_MARK: &str = "window.cgiDataNew = {";
const NOTICES: &str = ".weui-msg__title, .mesg-block";

pub async fn read(visit: &Visit, link: &Identity) -> Result<Post> {
    let page = visit.page(link.url.as_str(), &[]).await?;
    tokio::task::spawn_blocking(move || parse(&page)).await?
}

pub fn is_its_page(page: &str) -> bool {
    let has_notice = || {
        ["class=\"weui-msg__title", "class='weui-msg__title", "class=\"mesg-block"]
            .iter()
            .any(|mark| page.contains(mark))
    };
    page.contains(DATA_MARK) || (!page.contains("js_content") && has_notice())
}

pub fn parse(page: &str) -> Result<Post> {
    let data = page.split_once(DATA_MARK).map_or("", |(_, data)| data);
    let field = |name| value(data, name).filter(|value| !value.is_empty());
    let dom = html::parse(page)?;
    if !dom.select("#js_article").exists() && field("content_noencode").is_none() {
        let notice = tidy(&dom.select_single(NOTICES).text());
        let is_gone =
            ["删除", "违规", "无法查看", "不存在", "屏蔽"].iter().any(|sign| notice.contains(sign));
        bail!(if is_gone {
            Cause::DeadLink.with(notice)
        } else {
            Cause::Blocked.with("mp.weixin.qq.com")
        });
    }

    let kind = field("item_show_type").unwrap_or_default();
    let content =
        field("content_noencode").unwrap_or_else(|| dom.select("#js_content").inner_html().into());
    // These two kinds are plain lines, with a link here and there.
    let is_plain = kind == "8" || kind == "10";
    let (text, markdown) =
        html::read(&html::parse(&if is_plain { content.replace('\n', "<br>") } else { content })?);
    let meta = |name: &str| {
        dom.select_single(&format!("meta[property='og:{name}']")).attr("content").map(String::from)
    };
    let author = field("nick_name");
    let key = ["bizuin", "mid", "idx"].map(field).into_iter().collect::<Option<Vec<_>>>();
    let pictures = if kind == "8" || text.is_empty() { pictures(data) } else { Vec::new() };
    let about = Document {
        title: field("title")
            .map(|title| html_escape::decode_html_entities(&title).into())
            .or_else(|| meta("title"))
            .unwrap_or_else(|| title(&text, author.as_ref(), "微信")),
        author,
        origin: if is_plain { Origin::Post } else { Origin::Article },
        text,
        markdown,
        details: Details {
            published: field("ori_create_time").and_then(|time| day(time.parse().ok()?)),
            cover: meta("image"),
            partial: (field("is_pay_subscribe").as_deref() == Some("1")).then_some(Gap::Preview),
            ..Details::default()
        },
        aliases: key.map(|key| format!("wechat:{}", key.join(":"))).into_iter().collect(),
        ..Document::default()
    };
    Ok(Post { about, pictures, ..Post::default() })
}

/// Each picture's record opens with its address. Others inside it are copies with a watermark.
fn pictures(data: &str) -> Vec<String> {
    let list = data.split_once("picture_page_info_list").map_or("", |(_, list)| list);
    let (mut depth, mut pictures) = (0, Vec::new());
    for token in pattern(r"cdn_url:\s*JsDecode\('([^']*)'\)|'[^']*'|[\[\]{}]").captures_iter(list) {
        match (&token[0], token.get(1)) {
            ("[" | "{", _) => depth += 1,
            ("]" | "}", _) if depth <= 1 => break,
            ("]" | "}", _) => depth -= 1,
            (_, Some(address)) if depth == 2 => {
                pictures.push(unescaped(address.as_str()).replace("amp;", ""))
            }
            _ => {}
        }
    }
    pictures
}

/// The data is JavaScript and not JSON: `name: JsDecode('text')`, or `name: '1' * 1`.
fn value(data: &str, name: &str) -> Option<String> {
    let field = pattern(&format!(r"(?-u:\b){name}:\s*(?:JsDecode\()?'((?:[^'\\]|\\.)*)'"));
    field.captures(data).map(|found| unescaped(&found[1]))
}

fn unescaped(literal: &str) -> String {
    let character = |found: &Captures| match found.get(1) {
        Some(hex) => u8::from_str_radix(hex.as_str(), 16)
            .ok()
            .filter(|byte| *byte > 0)
            .map(|byte| char::from(byte).to_string())
            .unwrap_or_default(),
        None => found[2].replace('n', "\n"),
    };
    pattern(r"\\x([0-9a-fA-F]{2})|\\(.)").replace_all(literal, character).into_owned()
}
