//! Each site's own extractor, against pages that are written here in the site's shape.

use axum::{
    extract::Request,
    http::StatusCode,
    response::{Html, IntoResponse},
};
use serde_json::{Value, json};

use crate::support::{FakeModel, FakeTelegram, Internet, Protocol, RECORDING, Say, files};

fn header<'a>(request: &'a Request, name: &str) -> &'a str {
    request.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

/// Douyin shows `page` only to a phone that has a visitor's cookie.
pub fn douyin_page(internet: &Internet, id: &str, page: String) {
    internet.respond("/ttwid/union/register", || {
        ([("set-cookie", "ttwid=visitor; Domain=bytedance.com")], "{}").into_response()
    });
    internet.answer(&format!("/share/video/{id}"), move |request| {
        let is_welcome = header(request, "cookie") == "ttwid=visitor"
            && header(request, "user-agent").contains("iPhone");
        Html(if is_welcome { page.clone() } else { "验证码中间页".into() }).into_response()
    });
}

fn share_page(item: Value) -> String {
    format!(
        "<script>window._ROUTER_DATA = {}</script>",
        json!({"loaderData": {"a": null, "b": {"videoInfoRes": {"item_list": [item]}}}})
    )
}

#[tokio::test]
async fn a_douyin_share_text_becomes_a_transcript() {
    let (internet, telegram) = (Internet::start().await, FakeTelegram::start().await);
    let krawl = internet.krawl().await.with_telegram(&telegram);
    let _serving = krawl.serve().await;
    internet.redirect("/AbC-123", "https://www.iesdouyin.com/share/video/7100/?u_code=sharer");
    let rate = |format, size, name| json!({"format": format, "play_addr": {"data_size": size, "url_list": [format!("https://v.cdn.invalid/{name}")]}});
    let video = json!({"duration": 37_000, "cover": {"url_list": ["https://p.cdn.invalid/cover.jpg"]}, "bit_rate": [rate("mp4", 9, "large"), rate("dash", 1, "silent"), rate("mp4", 5, "small")]});
    douyin_page(
        &internet,
        "7100",
        share_page(
            json!({"aweme_id": "7100", "desc": "三分钟学会布光。#摄影", "create_time": 1_700_000_000, "author": {"nickname": "示例作者"}, "video": video}),
        ),
    );
    internet.answer("/small", |request| match header(request, "referer") {
        "https://www.douyin.com/" => ([("content-type", "video/mp4")], RECORDING).into_response(),
        _ => StatusCode::FORBIDDEN.into_response(),
    });

    let card = telegram.say(1, "2.56 复制打开抖音，看看【示例作者的作品】怎么布光？ https://v.douyin.com/AbC-123/ 07/17 q@e.oD").await;
    assert!(
        card.text().starts_with("三分钟学会布光。\n示例作者 · 2023-11-14 · 0:37\n\nWelcome back"),
        "{card:?}"
    );
    assert_eq!(card.links(), ["https://www.douyin.com/video/7100"]);
    assert!(
        telegram
            .say(1, "https://www.douyin.com/jingxuan?modal_id=7100")
            .await
            .text()
            .starts_with("Already saved")
    );
    assert_eq!(krawl.row(&["list"]).await["cover"], "https://p.cdn.invalid/cover.jpg");
    assert_eq!(
        std::fs::read_dir(krawl.folder.path().join("data")).unwrap().count(),
        1,
        "no media is kept"
    );
}

#[tokio::test]
async fn douyin_falls_back_and_never_saves_another_page() {
    let (internet, model) = (Internet::start().await, FakeModel::start(Protocol::OpenAi).await);
    let krawl = internet.krawl().await.with_model(&model);
    douyin_page(&internet, "1", share_page(json!({"aweme_id": "999", "desc": "Some other post"})));
    let post = json!({"aweme_id": "1", "desc": "布光图解", "images": [{"url_list": ["https://p.cdn.invalid/1.heic", "https://p.cdn.invalid/1.bmp"]}], "video": {"play_addr": {"url_list": ["https://v.cdn.invalid/music"]}}});
    internet.answer("/web/api/v2/aweme/slidesinfo", move |request| {
        match request.uri().query().unwrap() {
            "aweme_ids=%5B1%5D&request_source=200" => {
                json!({"aweme_details": [post]}).to_string().into_response()
            }
            _ => "".into_response(),
        }
    });
    internet.file("/1.bmp", "image/bmp", files::PICTURE);
    model.script([Say::text("主光在左。")]);
    assert_eq!(
        krawl.row(&["extract", "https://www.douyin.com/note/1"]).await["text"],
        "布光图解\n\n主光在左。"
    );
    assert_eq!(internet.hits("/music"), 0);

    douyin_page(&internet, "2", "<p>验证码中间页</p>".into());
    internet.redirect("/expired", "https://www.douyin.com/home");
    internet.article("/home", "抖音", &"记录美好生活。".repeat(200));
    assert_eq!(
        krawl
            .errors(&["extract", "https://www.douyin.com/video/2", "https://v.douyin.com/expired"])
            .await,
        ["blocked", "dead_link"]
    );
}

#[tokio::test]
async fn a_wechat_article_is_one_item_by_its_short_and_long_links() {
    let internet = Internet::start().await;
    let krawl = internet.krawl().await;
    let data = r"window.cgiDataNew = { nick_name: JsDecode('示例号'), title: JsDecode('光 \x26amp; 影'), item_show_type: '0' * 1,
        content_noencode: JsDecode('\x3ch2\x3e主光\x3c/h2\x3e\x3cp\x3e放在左边。\x3c/p\x3e'), bizuin: JsDecode('Mz=='), mid: '7' * 1, idx: '1' * 1 }";
    internet.page("/s/short", "", &format!("<div id=js_article></div><script>{data}</script>"));
    internet.redirect("/s", "https://mp.weixin.qq.com/mp/wappoc_appmsgcaptcha");
    internet.article("/mp/wappoc_appmsgcaptcha", "", "环境异常");
    let long = "https://mp.weixin.qq.com/s?__biz=Mz==&mid=7&idx=1&sn=abc";
    let saved = krawl.row(&["save", "https://mp.weixin.qq.com/s/short"]).await;
    assert_eq!(
        json!([saved["title"], saved["author"], saved["summary"]]),
        json!(["光 & 影", "示例号", "放在左边。"])
    );
    assert_eq!(krawl.row(&["save", long]).await["duplicate"], true);
    assert_eq!(krawl.errors(&["save", &long.replace("mid=7", "mid=8")]).await, ["blocked"]);
}

#[tokio::test]
async fn the_other_sites_give_their_posts() {
    let internet = Internet::start().await;
    let krawl = internet.krawl().await;
    let (note, episode) = ("a".repeat(24), "b".repeat(24));
    let script = |id: &str, state: Value| {
        format!("<script id=\"{id}\" type=\"application/json\">{state}</script>")
    };
    let state = json!({"noteData": {"data": {"noteData": {"noteId": note, "title": "补光", "desc": "undefined 也是字", "imageList": [{"url": "https://p.cdn.invalid/a"}], "x": "BARE"}}}});
    internet.answer(&format!("/discovery/item/{note}"), move |request| {
        match request.uri().query() {
            Some("xsec_token=t=") => Html(format!(
                "<script>window.__INITIAL_STATE__={}</script>",
                state.to_string().replace("\"BARE\"", "undefined")
            ))
            .into_response(),
            _ => Html("安全限制").into_response(),
        }
    });
    let answer = json!({"content": "<p>用反光板。</p>", "question": {"title": "怎么补光？"}, "contentNeedTruncated": true});
    internet.page(
        "/question/1/answer/2",
        "",
        &script(
            "js-initialData",
            json!({"initialState": {"entities": {"answers": {"2": answer}}}}),
        ),
    );
    internet.file(
        "/status/5",
        "application/json",
        json!({"tweet": {"id": "5", "text": "Light first. Camera second."}}).to_string(),
    );
    internet.file("/repos/Test/lamp/readme", "text/plain", "# Lamp\n\nDims **slowly**.");
    internet.file(
        "/abs/2401.00001v2",
        "text/html",
        "<meta name=citation_title content='On Light'>",
    );
    internet.file("/pdf/2401.00001v2", "application/pdf", files::pdf(&["We study light."], ""));
    let sound = internet.file("/clip.mp4", "video/mp4", &include_bytes!("fixtures/clip.mp4")[..]);
    let listed =
        json!({"title": "第一期", "shownotes": "<p>聊聊灯光</p>", "enclosure": {"url": sound}});
    internet.page(
        &format!("/episode/{episode}"),
        "",
        &script("__NEXT_DATA__", json!({"props": {"pageProps": {"episode": listed}}})),
    );
    let results = json!([{"feedUrl": internet.feed("/feed", &["lamps", "lenses"])}, {"trackId": 77, "episodeGuid": "lenses"}]);
    internet.file("/lookup", "text/javascript", json!({"results": results}).to_string());

    for (link, expected) in [
        (
            format!("https://www.xiaohongshu.com/explore/{note}?xsec_token=t="),
            json!(["补光", "undefined 也是字", "pictures"]),
        ),
        (
            "https://www.zhihu.com/question/1/answer/2".into(),
            json!(["怎么补光？", "用反光板。", "preview"]),
        ),
        (
            "https://x.com/someone/status/5".into(),
            json!(["Light first.", "Light first. Camera second.", null]),
        ),
        ("https://github.com/Test/lamp".into(), json!(["Test/lamp", "Dims slowly.", null])),
        (
            "https://arxiv.org/pdf/2401.00001v2.pdf".into(),
            json!(["On Light", "We study light.", null]),
        ),
        (
            format!("https://www.xiaoyuzhoufm.com/episode/{episode}"),
            json!(["第一期", "聊聊灯光", null]),
        ),
        (
            "https://podcasts.apple.com/us/podcast/idea/id9?i=77".into(),
            json!(["lenses", "Hello. This is about lenses.", null]),
        ),
    ] {
        let row = krawl.row(&["extract", &link]).await;
        assert_eq!(json!([row["title"], row["text"], row["partial"]]), expected, "{link}");
    }
    let links = [
        &format!("https://www.xiaohongshu.com/explore/{note}"),
        "https://podcasts.apple.com/us/podcast/idea/id9",
        "https://www.youtube.com/@someone/live",
    ];
    assert_eq!(
        krawl.errors(&[&["extract"][..], &links].concat()).await,
        ["blocked", "collection", "live"]
    );
}

#[tokio::test]
async fn a_bilibili_part_is_that_part_and_the_whole_is_a_collection() {
    let internet = Internet::start().await;
    let krawl = internet.krawl().await;
    let link = "https://www.bilibili.com/video/BV17x411w7KC";
    let parts =
        json!([{"page": 1, "cid": 11, "part": "主光"}, {"page": 2, "cid": 22, "part": "补光"}]);
    let state = json!({"videoData": {"bvid": "BV17x411w7KC", "aid": 1, "cid": 11, "title": "布光", "pubdate": 1_700_000_000, "pages": parts}});
    let api = |path, data: Value| {
        internet.file(path, "application/json", json!({"code": 0, "data": data}).to_string())
    };
    internet.page(
        "/video/BV17x411w7KC",
        "",
        &format!("<script>window.__INITIAL_STATE__={state};</script>"),
    );
    api("/x/player/pagelist", parts);
    api(
        "/x/web-interface/nav",
        json!({"wbi_img": {"img_url": format!("/{}.png", "a".repeat(32)), "sub_url": format!("/{}.png", "b".repeat(32))}}),
    );
    api(
        "/x/player/wbi/playurl",
        json!({"timelength": 20_000, "dash": {"audio": [{"id": 1, "baseUrl": "https://v.cdn.invalid/sound", "codecs": "mp4a"}]}}),
    );
    internet.answer("/x/player/wbi/v2", |request| {
        let part = if request.uri().query().unwrap().contains("cid=22") { 2 } else { 1 };
        let tracks = json!([{"lan": "ai-zh", "subtitle_url": format!("https://v.cdn.invalid/part{part}")}]);
        json!({"data": {"subtitle": {"subtitles": tracks}, "view_points": [{"content": "反光板", "from": 9, "to": 20}]}}).to_string().into_response()
    });
    for (path, line) in [("/part1", "主光放在左边"), ("/part2", "补光用白色反光板")] {
        internet.file(
            path,
            "application/json",
            json!({"body": [{"from": 9, "to": 18, "content": line}]}).to_string(),
        );
    }

    let _servers = krawl.hold().await;
    let saved = krawl.row(&["save", &format!("{link}?p=2&vd_source=x")]).await;
    assert_eq!(
        json!([saved["origin"], saved["published"], saved["chapters"]]),
        json!(["automatic_captions", "2023-11-14", [{"text": "反光板", "start": 9.0}]])
    );
    let cited = &krawl.row(&["ask", "补光用什么？"]).await["citations"][0];
    assert_eq!(
        json!([cited["text"], cited["url"]]),
        json!(["补光用白色反光板。", format!("{link}?p=2&t=9")])
    );
    assert_eq!(
        krawl.errors(&["save", &format!("{link}?p=9"), link]).await,
        ["dead_link", "collection"]
    );
    let all = krawl.rows(&["save", "--all", link]).await;
    assert_eq!(json!([all[0]["summary"], all[1]["duplicate"]]), json!(["主光放在左边。", true]));

    // Captions that end at 0:18 of 30:00 are not the whole, so the sound is tried.
    api(
        "/x/player/wbi/playurl",
        json!({"timelength": 1_800_000, "dash": {"audio": [{"id": 1, "baseUrl": "https://v.cdn.invalid/sound", "codecs": "mp4a"}]}}),
    );
    assert_eq!(krawl.row(&["extract", &format!("{link}?p=1")]).await["partial"], "cut_off");
    internet.file("/sound", "audio/ogg", RECORDING);
    assert_eq!(krawl.row(&["extract", &format!("{link}?p=1")]).await["origin"], "speech");
}
