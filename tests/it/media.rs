//! Recordings, through the real ffmpeg, yt-dlp and Whisper.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    extract::Multipart,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use serde_json::json;

use crate::support::{Krawl, RECORDING, Site, listen};

#[tokio::test]
async fn a_video_page_whose_captions_are_gone_is_transcribed() {
    let site = Site::start().await;
    let page = site.captioned_video("/watch");
    site.respond("/lesson.vtt", || {
        axum::response::IntoResponse::into_response(StatusCode::NOT_FOUND)
    });
    let row = Krawl::new().with_site(&site).row(&["extract", &page]).await;
    assert_eq!(
        json!([row["title"], row["origin"], row["language"]]),
        json!(["Choosing a lens", "speech", "en"])
    );
    assert!(
        row["text"]
            .as_str()
            .unwrap()
            .contains("Place the main lamp on the left, a little above the eyes.")
    );
}

#[tokio::test]
async fn music_gives_no_words() {
    let note = |n: u32| {
        let time = f64::from(n) / 8000.0;
        let pitch = 220.0 * 2_f64.powf((time * 3.0).floor() * 5.0 % 12.0 / 12.0);
        (128.0
            + 60.0
                * (std::f64::consts::TAU * pitch * time).sin()
                * (-3.0 * (time * 3.0).fract()).exp()) as u8
    };
    // 8-bit mono at 8 kHz, of unstated length.
    let header = b"RIFF\xff\xff\xff\xffWAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x40\x1f\0\0\x01\0\x08\0data\xff\xff\xff\xff";
    let krawl = Krawl::new();
    krawl.write(
        "tune.wav",
        header.iter().copied().chain((0..160_000).map(note)).collect::<Vec<u8>>(),
    );
    let row = krawl.row(&["extract", "tune.wav"]).await;
    assert_eq!(json!([row["origin"], row["text"]]), json!(["description", ""]));
}

/// Returns its address, and the size of each upload that it took.
async fn transcription_server(gives_times: bool) -> (String, Arc<Mutex<Vec<usize>>>) {
    let uploads = Arc::new(Mutex::new(Vec::new()));
    let taken = Arc::clone(&uploads);
    let transcribe = async move |headers: HeaderMap, mut form: Multipart| {
        let mut fields = std::collections::HashMap::new();
        while let Some(field) = form.next_field().await.unwrap() {
            fields.insert(field.name().unwrap().to_owned(), field.bytes().await.unwrap());
        }
        assert!(fields["file"].starts_with(b"RIFF") && fields["model"] == "base");
        let reply = match &*fields["response_format"] {
            _ if headers["authorization"] != "Bearer right" => {
                return Err(StatusCode::UNAUTHORIZED);
            }
            b"verbose_json" if gives_times => {
                json!({"text": "這是燈光", "segments": [{"id": 0, "start": 33.9, "end": 37.0, "text": "這是燈光"}]})
            }
            b"json" => json!({"text": "Some words."}),
            _ => return Err(StatusCode::BAD_REQUEST),
        };
        taken.lock().unwrap().push(fields["file"].len());
        Ok(Json(reply))
    };
    let address = listen(Router::new().route("/v1/audio/transcriptions", post(transcribe))).await;
    (format!("http://{address}/v1"), uploads)
}

#[tokio::test]
async fn a_transcription_server_can_stand_in_with_or_without_times() {
    let krawl = Krawl::new().with("KRAWL_SPEECH_KEY", "right");
    krawl.write("a.ogg", RECORDING);
    let (timed, _) = transcription_server(true).await;
    let krawl = krawl.with("KRAWL_SPEECH_URL", timed);
    let row = krawl.row(&["extract", "a.ogg"]).await;
    assert_eq!(json!([row["text"], row["segments"][0]["start"]]), json!(["这是灯光。", 33.9]));
    let krawl = krawl.with("KRAWL_CHINESE_SCRIPT", "traditional");
    assert_eq!(krawl.row(&["extract", "a.ogg"]).await["text"], "這是燈光。");

    let (untimed, uploads) = transcription_server(false).await;
    let krawl = krawl.with("KRAWL_SPEECH_URL", untimed);
    let row = krawl.row(&["extract", "a.ogg"]).await;
    let starts = row["segments"]
        .as_array()
        .unwrap()
        .iter()
        .map(|segment| segment["start"].as_f64().unwrap().round());
    // Each piece begins with one of the recording's sentences.
    assert!(
        starts.len() > 1 && starts.clone().all(|start| [0.0, 10.0, 20.0, 34.0].contains(&start)),
        "{row}"
    );
    assert!(uploads.lock().unwrap().iter().all(|bytes| *bytes <= 44 + 20 * 32_000));
    assert_eq!(
        krawl.with("KRAWL_SPEECH_KEY", "wrong").errors(&["extract", "a.ogg"]).await,
        ["settings"]
    );
}
