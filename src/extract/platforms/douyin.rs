//! Douyin: the share page with a visitor's cookie, or else the slides API.

use anyhow::{Result, bail};
use reqwest::header::{COOKIE, SET_COOKIE, USER_AGENT};
use serde_json::{Value, json};

use super::{PHONE, Post, Visit, day, each, json_after, title, words};
use crate::{
    domain::{Cause, Details, Document, Gap, Origin, Point},
    net::Hop,
    text::sites::Identity,
};

pub const PAGE_MARK: &str = "window._ROUTER_DATA";
const CUT_MARK: &str = "版本过低，升级后可展示全部信息";

pub async fn read(visit: &Visit, link: &Identity) -> Result<Post> {
    let id = link.site_and_id().1;
    let shared = async {
        let cookie = visitor_cookie(visit).await?;
        let address = format!("https://www.iesdouyin.com/share/video/{id}/");
        parse(&visit.page(&address, &[(USER_AGENT, PHONE), (COOKIE, &cookie)]).await?, Some(id))
    };
    let hindrance = match shared.await {
        Err(error) if Cause::of(&error) != Cause::VideoGone => error,
        result => return result,
    };
    // Image posts come only with the second form.
    for form in ["", "&request_source=200"] {
        let address = format!(
            "https://www.iesdouyin.com/web/api/v2/aweme/slidesinfo/?aweme_ids=%5B{id}%5D{form}"
        );
        let reply = visit.json(&address, &[(USER_AGENT, PHONE)]).await.unwrap_or_default();
        if let Some(item) = each(&reply["aweme_details"]).find(|item| item["aweme_id"] == id) {
            return Ok(post(item));
        }
    }
    // Only the page's own data says that a post is gone.
    Err(if Cause::of(&hindrance) == Cause::DeadLink {
        Cause::Blocked.with("douyin.com").into()
    } else {
        hindrance
    })
}

async fn visitor_cookie(visit: &Visit) -> Result<String> {
    let address = "https://ttwid.bytedance.com/ttwid/union/register/".parse()?;
    let visitor = json!({"region": "cn", "aid": 1768, "needFid": false, "service": "www.iesdouyin.com", "union": true, "fid": ""});
    if let Hop::Arrived(response) = visit.fetcher.post(&address, &visitor).await? {
        let cookies = response.headers().get_all(SET_COOKIE).into_iter();
        let mut pairs = cookies.filter_map(|cookie| cookie.to_str().ok()?.split(';').next());
        if let Some(pair) = pairs.find(|pair| pair.starts_with("ttwid=")) {
            return Ok(pair.to_owned());
        }
    }
    bail!(Cause::Blocked.with("douyin.com"))
}

pub fn parse(page: &str, id: Option<&str>) -> Result<Post> {
    let state = json_after(page, PAGE_MARK);
    let routes = state["loaderData"].as_object().into_iter().flatten();
    let reply = routes
        .map(|(_, route)| &route["videoInfoRes"])
        .find(|reply| reply.is_object())
        .unwrap_or(&Value::Null);
    let item = each(&reply["item_list"]).find(|item| id.is_none_or(|id| item["aweme_id"] == id));
    match (item, each(&reply["filter_list"]).next()) {
        (Some(item), _) => Ok(post(item)),
        (None, Some(why)) => {
            let reason = ["notice", "detail_msg", "filter_reason"]
                .iter()
                .find_map(|field| words(&why[field]));
            bail!(Cause::VideoGone.with(reason.unwrap_or_else(|| "douyin.com".into())))
        }
        (None, None) => bail!(Cause::Blocked.with("douyin.com")),
    }
}

fn post(item: &Value) -> Post {
    let (video, author) = (&item["video"], words(&item["author"]["nickname"]));
    let (text, is_cut) = caption(item);
    let addresses =
        |holder: &Value| each(&holder["url_list"]).filter_map(words).collect::<Vec<_>>();
    let picture =
        |image| addresses(image).into_iter().min_by_key(|address| address.contains(".heic"));
    let pictures: Vec<String> = each(&item["images"]).filter_map(picture).collect();

    // An image post's sound is background music.
    let mut files = Vec::new();
    if pictures.is_empty() {
        let tracks = each(&video["bit_rate_audio"]).map(|track| &track["audio_meta"]["url_list"]);
        files.extend(tracks.filter_map(|mirrors| words(&mirrors["main_url"])).take(1));
        let with_sound = each(&video["bit_rate"])
            .filter(|rate| rate["format"] == "mp4")
            .map(|rate| &rate["play_addr"]);
        let smallest = with_sound.min_by_key(|file| file["data_size"].as_u64().unwrap_or(u64::MAX));
        files.extend(smallest.into_iter().flat_map(addresses).take(2));
        let usual = addresses(&video["play_addr"])
            .into_iter()
            .take(2)
            .map(|address| address.replace("/playwm", "/play"));
        let usual: Vec<String> = usual.collect();
        files.extend(
            usual
                .iter()
                .take(1)
                .filter(|address| address.contains("ratio=720p"))
                .map(|address| address.replace("ratio=720p", "ratio=360p")),
        );
        files.extend(usual);
    }
    let chapter = |chapter: &Value| {
        Some(Point {
            text: words(&chapter["desc"])?,
            start: Some(chapter["timestamp"].as_f64()? / 1000.0),
        })
    };
    let about = Document {
        title: title(&text, author.as_ref(), "抖音"),
        author,
        duration: video["duration"]
            .as_f64()
            .filter(|_| pictures.is_empty())
            .map(|length| length / 1000.0),
        origin: Origin::Post,
        text,
        details: Details {
            published: item["create_time"].as_i64().and_then(day),
            cover: picture(&video["cover"]),
            chapters: each(&item["chapter_list"]).filter_map(chapter).collect(),
            partial: (is_cut && files.is_empty()).then_some(Gap::CutOff),
            ..Details::default()
        },
        ..Document::default()
    };
    Post { about, files, pictures, referer: Some("https://www.douyin.com/"), ..Post::default() }
}

/// The caption, and whether it is cut short. The text for sharing may have the whole of it.
fn caption(item: &Value) -> (String, bool) {
    let caption = words(&item["desc"]).unwrap_or_default();
    let Some(opening) = caption.strip_suffix(CUT_MARK) else { return (caption, false) };
    let share = |field: &str| words(&item["share_info"][field]).unwrap_or_default();
    let whole = share("share_desc_info").replacen(&format!("#{}#", share("share_desc")), "", 1);
    if whole.len() > opening.len() && !whole.ends_with(CUT_MARK) {
        (whole, false)
    } else {
        (opening.to_owned(), true)
    }
}
