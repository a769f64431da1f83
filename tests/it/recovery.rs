//! Links that fail, and each way in which they get their text after all.

use std::os::unix::fs::PermissionsExt;

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    response::{Html, IntoResponse},
    routing::post,
};
use serde_json::{Value, json};

use crate::support::{FakeModel, FakeTelegram, Krawl, Protocol, Say, Site, listen, subtitles};

fn status(site: &Site, path: &str, status: StatusCode) -> String {
    site.respond(path, move || status.into_response())
}

#[tokio::test]
async fn a_blocked_link_is_kept_and_a_reply_completes_it() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let model = FakeModel::start(Protocol::OpenAi).await;
    let krawl = Krawl::new().with_telegram(&telegram).with_site(&site).with_model(&model);
    let _serving = krawl.serve().await;
    site.article("/login", "Wait", "Please verify you are human.");
    let (video, article) = (site.redirect("/video", "/login"), site.redirect("/article", "/login"));
    let first = telegram.say(1, &format!("{video} for episode 3")).await;
    let second = telegram.say(1, &article).await;
    insta::assert_snapshot!(first.html.replace(&site.address.to_string(), "SITE"));
    let listed = krawl.rows(&["list"]).await;
    assert_eq!(json!([listed[0]["status"], listed[1]["status"]]), json!(["blocked", "blocked"]));
    assert!(
        telegram.say(1, "/search verify human episode").await.text().starts_with("I found nothing")
    );

    model.script([Say::summary("On lamps.", json!([])), Say::summary("On bread.", json!([]))]);
    let mut file = telegram.upload(subtitles(&["The lamp goes left."]).as_bytes());
    file["file_name"] = "Lamps.srt".into();
    let replying = json!({"message_id": first.id, "date": 1, "chat": {"id": 1}, "reply_markup": first.keyboard});
    telegram.deliver(1, json!({"document": file, "reply_to_message": replying}));
    let card = telegram.reply().await;
    assert!(
        card.text().starts_with("Lamps\n")
            && card.text().contains("episode 3")
            && card.links() == [video],
        "{card:?}"
    );
    let card =
        telegram.reply_to(1, &second, "Feed the starter twice a day. Bake at 250 degrees.").await;
    assert!(card.text().contains("Item 2") && card.links() == [article], "{card:?}");
    assert_eq!(krawl.rows(&["list"]).await.len(), 2);
}

#[tokio::test]
async fn a_passing_fault_is_retried_and_a_lasting_one_is_not() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let krawl = Krawl::new().with_telegram(&telegram).with_site(&site);
    let _serving = krawl.serve().await;
    let waiting = async || {
        krawl
            .sql("UPDATE graphile_worker._private_jobs SET run_at = now() WHERE key LIKE 'retry%'")
            .await
    };
    let blocked = telegram.say(1, &status(&site, "/blocked", StatusCode::FORBIDDEN)).await;
    telegram.say(1, &site.page("/gone", "Gone", "<video src='/gone.mp4'></video>")).await;
    assert_eq!((waiting().await, krawl.rows(&["list"]).await.len()), (0, 1));

    // The first is deleted before its turn comes.
    for path in ["/a", "/b"] {
        assert!(
            telegram
                .say(1, &status(&site, path, StatusCode::TOO_MANY_REQUESTS))
                .await
                .text()
                .contains("try again by myself")
        );
        site.article(path, "Bread", "Feed the starter.");
    }
    krawl.row(&["delete", "2"]).await;
    assert_eq!(waiting().await, 2);
    assert!(telegram.reply().await.text().contains("Item 3 · From the page"));
    assert_eq!((site.hits("/a"), krawl.rows(&["list"]).await.len()), (1, 2));

    assert!(telegram.press(1, &blocked, "Try again").await.text().contains("HTTP 403"));
    site.article("/blocked", "Cake", "Whisk the eggs.");
    assert!(telegram.say(1, "/retry").await.text().starts_with("Cake"));
    assert!(telegram.say(1, "/retry").await.text().starts_with("No link"));
}

#[tokio::test]
async fn retries_end_with_one_message() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let krawl =
        Krawl::new().with_telegram(&telegram).with_site(&site).with("KRAWL_RETRY_SECONDS", 0);
    let _serving = krawl.serve().await;
    let first = telegram.say(1, &status(&site, "/a", StatusCode::TOO_MANY_REQUESTS)).await.text();
    let last = telegram.reply().await.text();
    assert_eq!(
        (first.contains("by myself"), last.contains("by myself"), site.hits("/a")),
        (true, false, 4)
    );
}

#[tokio::test]
async fn cookies_go_to_their_site_alone_after_a_block_in_an_allowed_library() {
    let site = Site::start().await;
    let krawl = Krawl::new().with("HTTP_PROXY", format!("http://{}", site.address));
    crate::support::internet::install_everything().await;
    let cookies = krawl.write("cookies.txt", ".members.invalid\tTRUE\t/\tFALSE\t0\tlogin\tsesame\n.other.invalid\tTRUE\t/\tFALSE\t0\tlogin\tother\n");
    let krawl = krawl.with("KRAWL_COOKIES_FILE", cookies.display());
    let for_members = |path, kind: &'static str, body: String| {
        site.answer(path, move |request| match request.headers().get("cookie") {
            Some(cookie) if cookie == "login=sesame" => {
                ([("content-type", kind)], body.clone()).into_response()
            }
            _ => (StatusCode::FORBIDDEN, Html("")).into_response(),
        })
    };
    site.article("/open", "Open", "Anyone may read this.");
    for_members(
        "/watch",
        "text/html",
        "<video src='/v.mp4'><track kind=captions srclang=en src='/v.srt'></video>".into(),
    );
    for_members("/v.srt", "text/plain", subtitles(&["For members."]));
    site.answer("/away", |request| match request.headers().contains_key("cookie") {
        true => axum::response::Redirect::to("http://other.invalid/open").into_response(),
        false => StatusCode::FORBIDDEN.into_response(),
    });

    let links = ["watch", "open", "away"].map(|path| format!("http://www.members.invalid/{path}"));
    assert_eq!(krawl.errors(&["extract", "--library", "2", &links[0]]).await, ["blocked"]);
    let rows = krawl.rows(&["extract", &links[0], &links[1], &links[2]]).await;
    assert_eq!(json!([rows[0]["text"], rows[2]["title"]]), json!(["For members.", "Open"]));
    assert!(site.requests().iter().all(|(target, headers)| !(target.ends_with("/open") && headers.contains_key("cookie"))));
}

#[tokio::test]
async fn the_operators_resolver_is_the_last_resort() {
    let (site, private) = (Site::start().await, Site::start().await);
    let planted = private.url("/sound.mp3");
    let resolve = async move |headers: HeaderMap, Json(body): Json<Value>| {
        assert_eq!(headers["authorization"], "Bearer resolver-key");
        Json(match body["url"].as_str().unwrap().ends_with("/a") {
            true => {
                json!({"title": "Resolved", "segments": [{"start": 4, "end": 6, "text": "Hello."}]})
            }
            false => json!({"media_url": planted}),
        })
    };
    let endpoint = listen(Router::new().route("/", post(resolve))).await;
    let krawl = Krawl::new()
        .with_site(&site)
        .with("KRAWL_RESOLVER_URL", format!("http://{endpoint}/"))
        .with("KRAWL_RESOLVER_KEY", "resolver-key");
    let [a, b] = ["/a", "/b"].map(|path| status(&site, path, StatusCode::FORBIDDEN));
    let rows = krawl.rows(&["extract", &a, &b, &site.url("/gone/a")]).await;
    assert_eq!(
        json!([
            rows[0]["origin"],
            rows[0]["segments"][0]["start"],
            rows[1]["error_type"],
            rows[2]["error_type"]
        ]),
        json!(["resolver", 4.0, "blocked", "dead_link"])
    );
    assert_eq!(private.requests().len(), 0);

    let script = krawl.write(
        "resolve",
        "#!/bin/sh\necho \"{\\\"text\\\": \\\"Read $1 $KRAWL_RESOLVER_KEY\\\"}\"",
    );
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
    let krawl = krawl.with("KRAWL_RESOLVER_COMMAND", script.display());
    assert_eq!(
        krawl.row(&["extract", &format!("{b}?$(id)")]).await["text"],
        format!("Read {b}?$(id)")
    );
}

#[tokio::test]
async fn a_file_completes_an_item_from_the_command_line() {
    let site = Site::start().await;
    let krawl = Krawl::new().with_site(&site);
    let _servers = krawl.hold().await;
    let link = status(&site, "/a", StatusCode::FORBIDDEN);
    assert_eq!(krawl.rows(&["save", &link]).await[0]["id"], 1);
    assert_eq!(krawl.errors(&["retry"]).await, ["blocked"]);
    krawl.write("bread.txt", "Feed the starter. ".repeat(60));
    assert_eq!(krawl.row(&["save", "--into", "1", "bread.txt"]).await["url"], link);
    assert_eq!(krawl.errors(&["save", "--into", "1", "bread.txt"]).await, ["invalid_input"]);
    assert_eq!(krawl.titles(&["starter"]).await[0][0], "bread");

    let preview = site.article("/b", "Cake", "Whisk the eggs. This post is for paid subscribers");
    assert_eq!(krawl.row(&["save", &preview]).await["partial"], "preview");
    krawl.write("remark.txt", "Nice one.");
    assert_eq!(krawl.errors(&["save", "--into", "2", "remark.txt"]).await, ["invalid_input"]);
    assert_eq!(krawl.row(&["save", "--into", "2", "bread.txt"]).await["partial"], json!(null));
}
