//! Every recording of a real site in `../shared/samples/recorded`, served at that site's address.

use serde_json::{Value, json};

use crate::{
    platforms::douyin_page,
    shared::{files_in, shared},
    support::{Internet, Krawl},
};

const CLIP: &[u8] = include_bytes!("fixtures/clip.mp4");

fn recorded(path: &str) -> String {
    std::fs::read_to_string(shared(&format!("samples/recorded/{path}"))).unwrap()
}

/// Sends the recorded media addresses to one path, on a host that the test has.
fn with_local_media(page: &str) -> String {
    let address = regex::Regex::new(
        r#"https?:(?:[^"\\]|\\u002F)*(?:douyinvod|snssdk|xhscdn\.com/stream)(?:[^"\\]|\\u002F)*"#,
    )
    .unwrap();
    address.replace_all(page, "https://v.cdn.invalid/clip").into_owned()
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn douyin_and_xiaohongshu() {
    let internet = Internet::start().await;
    let krawl = internet.krawl().await;
    internet.file("/clip", "video/mp4", CLIP);
    let extract = async |id: &str| {
        krawl.rows(&["extract", &format!("https://www.douyin.com/video/{id}")]).await.remove(0)
    };
    for (id, name, field, expected) in [
        ("7691769993750777763", "ok", "title", "示例作品"),
        ("7000000000000000001", "gone", "error_type", "video_gone"),
        ("7000000000000000002", "no_cookie", "error_type", "blocked"),
    ] {
        douyin_page(
            &internet,
            id,
            with_local_media(&recorded(&format!("douyin/share_{name}.rebuilt.html"))),
        );
        assert_eq!(extract(id).await[field], expected, "{name}");
    }
    for (name, title, least_text, partial) in [
        ("video", "示例作者 · 抖音", 0, None),
        ("slide", "小米塔可爱捏 #米塔 #steam游戏", 20, Some("pictures")),
        ("note", "不老实的Mortis.", 20, Some("pictures")),
        ("long_note", "被爱的前提是漂亮吗？", 600, Some("pictures")),
    ] {
        let item = &serde_json::from_str::<Value>(&with_local_media(&recorded(&format!(
            "douyin/detail_{name}.json"
        ))))
        .unwrap()["aweme_detail"];
        internet.file(
            "/web/api/v2/aweme/slidesinfo",
            "application/json",
            json!({"aweme_details": [item]}).to_string(),
        );
        let row = extract(item["aweme_id"].as_str().unwrap()).await;
        let text = row["text"].as_str().unwrap_or_else(|| panic!("{row}"));
        assert!(
            row["title"].as_str().unwrap().starts_with(title) && row["partial"] == json!(partial),
            "{row}"
        );
        assert!(
            text.len() >= least_text
                && !text.contains("版本过低")
                && !text.contains("记录美好生活"),
            "{text}"
        );
    }

    let state = with_local_media(&recorded("xiaohongshu/state_mobile_video.json"));
    let note =
        serde_json::from_str::<Value>(&state).unwrap()["noteData"]["data"]["noteData"].clone();
    let id = note["noteId"].as_str().unwrap();
    internet.page(
        &format!("/discovery/item/{id}"),
        "",
        &format!("<script>window.__INITIAL_STATE__={state}</script>"),
    );
    let row = krawl
        .row(&["extract", &format!("https://www.xiaohongshu.com/explore/{id}?xsec_token=X")])
        .await;
    assert_eq!(
        json!([row["title"], row["author"]]),
        json!([note["title"], note["user"]["nickName"]])
    );
    assert_eq!(internet.hits("/clip"), 3);
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn wechat_as_links_and_as_files() {
    let internet = Internet::start().await;
    let krawl = internet.krawl().await;
    for (name, expected) in [
        (
            "article_normal",
            Some([
                "科技爱好者周刊#372：软件界面如何设计",
                "阮一峰的网络日志",
                "这里记录每周值得分享的科技内容",
            ]),
        ),
        (
            "article_text_post",
            Some(["AI编程带给程序员的危与机", "轩辕的编程宇宙", "1、前端危\n2、后端"]),
        ),
        (
            "article_image_post",
            Some(["新能源车均价创6年新低，价格战「寒气」侵蚀供应链", "36氪", "\"Talk is Cheap."]),
        ),
        ("error_deleted", None),
        ("error_unavailable", None),
        ("error_violation", None),
    ] {
        let file = shared(&format!("samples/recorded/wechat/{name}.html"));
        internet.file(&format!("/s/{name}"), "text/html", std::fs::read(&file).unwrap());
        for row in krawl
            .rows(&[
                "extract",
                &format!("https://mp.weixin.qq.com/s/{name}"),
                file.to_str().unwrap(),
            ])
            .await
        {
            match expected {
                Some([title, author, words]) => assert!(
                    row["title"] == title
                        && row["author"] == author
                        && row["text"].as_str().unwrap().contains(words),
                    "{name}"
                ),
                None => assert_eq!(row["error_type"], "dead_link", "{name}"),
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn podcast_feeds() {
    let internet = Internet::start().await;
    let krawl = internet.krawl().await;
    let sound = internet.file("/clip", "video/mp4", CLIP);
    let enclosure = regex::Regex::new(r#"(<enclosure\s+url=")[^"]*"#).unwrap();
    for file in files_in("samples/recorded/podcast").iter().filter(|file| file.ends_with(".xml")) {
        let feed = std::fs::read_to_string(file).unwrap();
        let link = internet.file(
            "/feed",
            "text/xml",
            enclosure.replace_all(&feed, format!("${{1}}{sound}")).as_bytes(),
        );
        let row = krawl.rows(&["extract", &link]).await.remove(0);
        let is_right = if file.contains("namespace") {
            row["reason"].as_str().unwrap().contains("3 entries")
        } else {
            row["url"] == sound
                && row["author"].is_string()
                && row["published"].is_string()
                && row["text"] != ""
        };
        assert!(is_right, "{file}: {row}");
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn subtitles_give_clean_text() {
    let folders = ["srt", "youtube", "bilibili", "podcast"]
        .map(|folder| files_in(&format!("samples/recorded/{folder}")));
    let is_subtitles =
        |file: &&String| !["info_", "api_view", "rss_"].iter().any(|other| file.contains(other));
    for file in folders.iter().flatten().filter(is_subtitles) {
        let row = Krawl::new().row(&["extract", file]).await;
        let (text, junk) =
            (row["text"].as_str().unwrap(), ["-->", "<c>", "<i>", "&amp;", "\u{fffd}"]);
        assert!(
            row["segments"][0].is_object() && !junk.iter().any(|junk| text.contains(junk)),
            "{file}: {text}"
        );
    }
}
