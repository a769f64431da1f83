//! Playlists and feeds.

use axum::{http::StatusCode, response::IntoResponse};

use crate::support::{FakeTelegram, Krawl, Site, eventually};

#[tokio::test]
async fn a_feed_asks_once_and_is_saved_in_one_message_behind_other_links() {
    let (telegram, site, other) =
        (FakeTelegram::start().await, Site::start().await, Site::start().await);
    let allowed = format!("{},{}", site.address, other.address);
    let krawl = Krawl::new()
        .with_telegram(&telegram)
        .with("KRAWL_FETCH_ALLOW", allowed)
        .with("KRAWL_MAX_ENTRIES", 3);
    let _serving = krawl.serve().await;
    let feed = site.feed("/feed", &["lamps", "lenses", "tripods", "bags"]);
    for path in ["/lenses.srt", "/lenses.mp3"] {
        site.respond(path, || StatusCode::FORBIDDEN.into_response());
    }
    let question = telegram.say(1, &feed).await;
    assert!(question.text().ends_with("(KRAWL_MAX_ENTRIES). Save the first 3?"), "{question:?}");
    assert!(telegram.press(2, &question, "Save all").await.text().contains("expired"));

    let stalled = other.stall().await;
    telegram
        .deliver(1, serde_json::json!({"text": other.article("/a", "Bread", "Feed the starter.")}));
    eventually("the other link", || (other.hits("/a") == 1).then_some(())).await;
    let release = async {
        eventually("progress", || {
            telegram.state().sent[0].html.contains("1/3 · The Show").then_some(())
        })
        .await;
        assert_eq!(
            site.hits("/lamps.srt"),
            0,
            "it waits for the link that a person is waiting for"
        );
        drop(stalled);
    };
    let (first, ()) = tokio::join!(telegram.press(1, &question, "Save all"), release);
    let replies = [first, telegram.reply().await];
    let report = replies.iter().find(|reply| reply.id == question.id).unwrap().text();
    assert!(
        report.starts_with("The Show\nSaved 2 of 3.\n\n⚠️ 2. The site wants a login"),
        "{report}"
    );

    let answer = telegram.say(1, "/search tripods").await;
    assert_eq!(answer.links()[0], site.url("/tripods.mp3#t=10"));
    site.feed("/feed", &["lenses"]);
    assert!(telegram.say(1, "/retry").await.text().starts_with("lenses\nThe Show"));
    assert!(telegram.say(1, &site.url("/lamps.mp3")).await.text().starts_with("Already saved"));
}
