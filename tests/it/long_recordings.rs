//! A recording that takes a while: what can be done meanwhile, and after a crash.

use std::sync::{Arc, Mutex};

use axum::{Json, Router, extract::Multipart, routing::post};
use serde_json::json;
use tokio::sync::Semaphore;

use crate::support::{
    FakeTelegram, Krawl, RECORDING, Site, eventually, files::repeated_recording, listen,
};

/// A transcription server that holds each long upload until it is let answer, and numbers its answers.
struct HeldServer {
    url: String,
    answers: Arc<Semaphore>,
    /// The seconds of each long upload that it has answered.
    heard: Arc<Mutex<Vec<usize>>>,
}

impl HeldServer {
    async fn start() -> Self {
        let (answers, heard) = (Arc::new(Semaphore::new(0)), Arc::new(Mutex::new(Vec::new())));
        let shared = (Arc::clone(&answers), Arc::clone(&heard));
        let transcribe = async move |mut form: Multipart| {
            let mut seconds = 0;
            while let Some(field) = form.next_field().await.unwrap() {
                seconds += field.bytes().await.unwrap().len() / 32_000;
            }
            let mut text = "A short clip.".to_owned();
            if seconds > 60 {
                shared.0.acquire().await.map_err(|_| axum::http::StatusCode::BAD_GATEWAY)?.forget();
                let mut heard = shared.1.lock().unwrap();
                text = ["The tripod comes first.", "The reflector comes last."][heard.len()].into();
                heard.push(seconds);
            }
            Ok::<_, axum::http::StatusCode>(Json(
                json!({"text": text, "segments": [{"start": 0, "end": seconds, "text": text}]}),
            ))
        };
        let address =
            listen(Router::new().route("/v1/audio/transcriptions", post(transcribe))).await;
        Self { url: format!("http://{address}/v1"), answers, heard }
    }
}

#[tokio::test]
async fn it_is_searched_as_it_grows_holds_nothing_up_and_carries_on_after_a_crash() {
    let (telegram, site, server) =
        (FakeTelegram::start().await, Site::start().await, HeldServer::start().await);
    let krawl = Krawl::new()
        .with_telegram(&telegram)
        .with_site(&site)
        .with("KRAWL_SPEECH_URL", &server.url);
    let _servers = krawl.hold().await;
    let long = site.file("/talk.wav", "audio/wav", repeated_recording(24).await);
    let mut serving = krawl.serve().await;
    telegram.deliver(1, json!({"text": long}));
    server.answers.add_permits(1);
    while krawl.titles(&["tripod"]).await != [["talk"]] {}
    assert_eq!(krawl.row(&["list"]).await["status"], "unfinished");
    let answer = telegram.say(1, "What comes first?").await;
    assert!(
        answer.text().contains("The tripod comes first.") && answer.links()[0].ends_with("#t=0"),
        "{answer:?}"
    );
    let clip = site.file("/clip.ogg", "audio/ogg", RECORDING);
    assert!(telegram.say(1, &clip).await.text().contains("A short clip."));

    krawl.row(&["edit", "1", "--title", "Gear"]).await;
    serving.kill().await;
    let _serving = krawl.serve().await;
    eventually("a second download", || (site.hits("/talk.wav") == 2).then_some(())).await;
    server.answers.add_permits(1);
    assert!(telegram.reply().await.text().starts_with("Gear\n"));
    let item = krawl.row(&["show", "1"]).await;
    assert_eq!(
        json!([item["status"], item["text"]]),
        json!(["ready", "The tripod comes first. The reflector comes last."])
    );
    let heard: usize = server.heard.lock().unwrap().iter().sum();
    assert!(
        (heard as f64 - item["duration"].as_f64().unwrap()).abs() < 15.0,
        "{heard} seconds were heard"
    );
    assert!(item["segments"][1]["start"].as_f64().unwrap() > 450.0);
}

#[tokio::test]
async fn deleting_what_there_is_of_it_stops_it() {
    let (telegram, site, server) =
        (FakeTelegram::start().await, Site::start().await, HeldServer::start().await);
    let krawl = Krawl::new()
        .with_telegram(&telegram)
        .with_site(&site)
        .with("KRAWL_SPEECH_URL", &server.url);
    let _serving = krawl.serve().await;
    telegram.deliver(
        1,
        json!({"text": site.file("/talk.wav", "audio/wav", repeated_recording(40).await)}),
    );
    server.answers.add_permits(1);
    while krawl.rows(&["list"]).await.is_empty() {}
    krawl.row(&["delete", "1"]).await;
    server.answers.add_permits(1);
    assert!(telegram.reply().await.text().contains("no item 1"));
    assert_eq!(krawl.rows(&["list"]).await.len(), 0);
}

#[tokio::test]
async fn a_failure_part_way_keeps_the_first_part_and_its_note() {
    let (site, server) = (Site::start().await, HeldServer::start().await);
    let krawl = Krawl::new().with_site(&site).with("KRAWL_SPEECH_URL", &server.url);
    let _servers = krawl.hold().await;
    let link = site.file("/talk.wav", "audio/wav", repeated_recording(24).await);
    server.answers.add_permits(1);
    let break_down = async {
        while krawl.sql("SELECT FROM items").await == 0 {}
        server.answers.close();
    };
    let shared = format!("{link} for episode 3");
    let arguments = ["save", &shared];
    let row = tokio::join!(krawl.row(&arguments), break_down).0;
    assert_eq!(
        json!([row["status"], row["notes"][0]["text"], row["warning"]["error_type"]]),
        json!(["unfinished", "for episode 3", "speech_server"])
    );
}

#[tokio::test]
async fn each_sentence_keeps_its_time_when_the_pauses_are_left_out() {
    let krawl = Krawl::new();
    krawl.write("talk.wav", repeated_recording(4).await);
    let row = krawl.row(&["extract", "talk.wav"]).await;
    let round = row["duration"].as_f64().unwrap() / 4.0;
    for (opening, second) in
        [("Welcome back", 0.0), ("A white umbrella", 20.0), ("Always charge", 34.0)]
    {
        let segments = row["segments"].as_array().unwrap().iter();
        let found =
            segments.filter(|segment| segment["text"].as_str().unwrap().starts_with(opening));
        let starts: Vec<f64> = found.map(|segment| segment["start"].as_f64().unwrap()).collect();
        let is_true = |(start, n): (&f64, u8)| (start - second - round * f64::from(n)).abs() < 1.0;
        assert!(starts.len() == 4 && starts.iter().zip(0..).all(is_true), "{opening}: {starts:?}");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn models_are_unloaded_when_idle_and_come_back() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let krawl =
        Krawl::new().with_telegram(&telegram).with_site(&site).with("KRAWL_IDLE_SECONDS", 1);
    let serving = krawl.serve().await;
    for path in ["/a.ogg", "/b.ogg"] {
        assert!(
            telegram
                .say(1, &site.file(path, "audio/ogg", RECORDING))
                .await
                .text()
                .contains("umbrella")
        );
        let maps = || std::fs::read_to_string(format!("/proc/{}/maps", serving.id())).unwrap();
        assert!(maps().contains("tokens.f16"));
        eventually("no model in memory", || (!maps().contains("/models/")).then_some(())).await;
    }
}
