//! One library's fetch of a public link serves the next library, and nothing else of it does.

use axum::{
    http::StatusCode,
    response::{Html, IntoResponse},
};
use serde_json::json;

use crate::support::{FakeTelegram, Krawl, RECORDING, Site};

#[tokio::test]
async fn a_public_link_is_fetched_once_and_brings_nothing_of_the_first_library() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let krawl = Krawl::new().with_telegram(&telegram).with_site(&site);
    let _serving = krawl.serve().await;
    let talk = site.file("/talk.ogg", "audio/ogg", RECORDING);
    telegram.say(1, &format!("{talk} for the secret episode")).await;
    krawl.row(&["edit", "1", "--title", "Secret plan", "--tags", "secret"]).await;
    krawl.row(&["glossary", "umbrella", "secret"]).await;
    let card = telegram.say(2, &talk).await.text();
    assert!(
        card.starts_with("talk\n")
            && card.contains("white umbrella")
            && !card.to_lowercase().contains("secret"),
        "{card}"
    );
    assert_eq!(site.hits("/talk.ogg"), 1);

    // The glossary has shaped this one.
    let second = site.file("/second.ogg", "audio/ogg", RECORDING);
    telegram.say(1, &second).await;
    telegram.say(2, &second).await;
    assert_eq!(site.hits("/second.ogg"), 2);
}

#[tokio::test]
async fn what_is_old_deleted_replaced_or_behind_a_login_is_fetched_again() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let krawl = Krawl::new()
        .with_telegram(&telegram)
        .with("HTTP_PROXY", format!("http://{}", site.address));
    crate::support::internet::install_everything().await;
    let cookies = krawl.write("cookies.txt", ".site.invalid\tTRUE\t/\tFALSE\t0\tlogin\tsesame\n");
    let krawl = krawl.with("KRAWL_COOKIES_FILE", cookies.display());
    let _serving = krawl.serve().await;
    site.answer("/members", |request| match request.headers().contains_key("cookie") {
        true => Html("<title>Members</title><p>First words.</p>").into_response(),
        false => StatusCode::FORBIDDEN.into_response(),
    });
    let paths = ["/old", "/deleted", "/replaced", "/password"];
    let link = |path: &str| {
        format!("http://{}www.site.invalid{path}", if path == "/password" { "me:pw@" } else { "" })
    };
    for path in paths.into_iter().chain(["/members"]) {
        if path != "/members" {
            site.article(path, "Page", "First words.");
        }
        assert_eq!(krawl.row(&["save", &link(path)]).await["summary"], "First words.");
    }
    krawl
        .sql("UPDATE public_copies SET fetched_at = now() - interval '2 days' WHERE item_id = 1")
        .await;
    krawl.row(&["delete", "2"]).await;
    krawl.write("private.txt", "First words, and some private ones.");
    krawl.row(&["save", "--into", "3", "private.txt"]).await;

    for path in paths {
        site.article(path, "Page", "Later words.");
        assert_eq!(
            krawl.row(&["save", "--library", "2", &link(path)]).await["summary"],
            json!("Later words."),
            "{path}"
        );
    }
    assert_eq!(krawl.errors(&["save", "--library", "2", &link("/members")]).await, ["blocked"]);
}
