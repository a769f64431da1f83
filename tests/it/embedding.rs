//! An embedding server in place of the local model, and a change from one to the other.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use serde_json::{Value, json};
use tokio::sync::RwLock;

use crate::support::{FakeTelegram, Krawl, listen};

#[derive(Default)]
struct Server {
    texts: Mutex<Vec<String>>,
    /// Passages wait while this is held. Questions do not.
    open: RwLock<()>,
}

/// Takes ten texts a call and answers out of order. To it, "zeppelin" means "starter".
async fn with_server(krawl: Krawl) -> (Arc<Server>, Krawl) {
    let server = Arc::new(Server::default());
    let shared = Arc::clone(&server);
    let embed = async move |headers: HeaderMap, Json(body): Json<Value>| {
        let texts: Vec<String> = serde_json::from_value(body["input"].clone()).unwrap();
        if headers["authorization"] != "Bearer embedding-key" {
            return Err(StatusCode::UNAUTHORIZED);
        } else if texts.len() > 10 || texts.contains(&String::new()) || body["model"] != "bag" {
            return Err(StatusCode::BAD_REQUEST);
        } else if texts.iter().any(|text| text.contains('\n')) {
            drop(shared.open.read().await);
        }
        shared.texts.lock().unwrap().extend(texts.clone());
        let vector = |(index, text): (usize, &String)| {
            let mut embedding = [0.0; 509];
            for term in krawl::text::analysis::terms(&text.replace("zeppelin", "starter")) {
                embedding
                    [term.bytes().fold(0, |sum, byte| (sum * 31 + usize::from(byte)) % 509)] += 1.0;
            }
            json!({"index": index, "embedding": embedding[..]})
        };
        Ok(Json(json!({"data": texts.iter().enumerate().rev().map(vector).collect::<Vec<_>>()})))
    };
    let address = listen(Router::new().route("/v1/embeddings", post(embed))).await;
    let krawl = krawl
        .with("KRAWL_EMBEDDING_URL", format!("http://{address}/v1"))
        .with("KRAWL_EMBEDDING_MODEL", "bag")
        .with("KRAWL_EMBEDDING_KEY", "embedding-key");
    (server, krawl)
}

#[tokio::test]
async fn every_passage_is_embedded_once_and_a_wrong_key_loses_nothing() {
    let (server, krawl) = with_server(Krawl::new()).await;
    let krawl = krawl.with("KRAWL_EMBEDDING_KEY", "wrong");
    let _servers = krawl.hold().await;
    let filler = format!("{}\n\n", "Lamps and lenses are heavy, ".repeat(10)).repeat(24);
    krawl.write("a.txt", format!("{filler}Feed the starter, {}.", "and so on and on, ".repeat(9)));
    assert_eq!(krawl.row(&["save", "a.txt"]).await["warning"]["error_type"], "embedding_server");
    assert_eq!(krawl.titles(&["starter", "zeppelin"]).await, [vec!["a"], vec![]]);

    let krawl = krawl.with("KRAWL_EMBEDDING_KEY", "embedding-key");
    krawl.row(&["reindex"]).await;
    krawl.row(&["edit", "1", "--note", "Borrowed."]).await;
    assert!(
        krawl.row(&["search", "zeppelin"]).await["results"][0]["text"]
            .as_str()
            .unwrap()
            .starts_with("Feed")
    );
    assert_eq!(
        server.texts.lock().unwrap().iter().filter(|text| text.starts_with("a\n")).count(),
        25 + 1
    );
}

#[tokio::test]
async fn a_change_of_model_embeds_again_while_search_goes_on() {
    let (telegram, krawl) = (FakeTelegram::start().await, Krawl::new());
    krawl.save_all(&[("bread.txt", "Feed the starter.")]).await;
    let (server, krawl) = with_server(krawl.with_telegram(&telegram)).await;
    let held = server.open.write().await;
    let _serving = krawl.serve().await;
    assert!(telegram.say(1, "/search starter").await.text().starts_with("[1] bread"));
    assert!(telegram.say(1, "/search zeppelin").await.text().starts_with("I found nothing"));

    drop(held);
    while !telegram.say(1, "/search zeppelin").await.text().starts_with("[1] bread") {}
    assert_eq!(krawl.sql("SELECT FROM vectors").await, 1, "the old vector is replaced");
}
