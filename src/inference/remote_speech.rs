//! An OpenAI-compatible transcription API.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use anyhow::Result;
use backon::{ExponentialBuilder, Retryable};
use reqwest::{
    StatusCode,
    multipart::{Form, Part},
};
use serde::Deserialize;
use url::Url;

use super::{
    sound::{self, SAMPLE_RATE},
    windows,
};
use crate::{
    config::{Config, Secret},
    domain::{Cause, Failure, Segment},
    net, text,
};

/// 19 MB as WAV, under the usual limit of 25.
pub const WINDOWS: windows::Shape =
    windows::Shape { samples: 600 * SAMPLE_RATE, keeps_pauses: true };
/// Where the server gives no times, those of each short piece are all there is.
const UNTIMED_SAMPLES: usize = 20 * SAMPLE_RATE;

pub struct RemoteSpeech {
    client: reqwest::Client,
    endpoint: String,
    key: Option<Secret>,
    model: String,
    language: Option<String>,
    gives_times: AtomicBool,
}

#[derive(Deserialize)]
struct Transcription {
    text: String,
    segments: Option<Vec<Segment>>,
}

impl RemoteSpeech {
    pub fn new(url: &Url, config: &Config) -> Result<Self> {
        Ok(Self {
            client: net::trusted_client()?,
            endpoint: net::endpoint(url, "audio/transcriptions"),
            key: config.speech_key.clone(),
            model: config.speech_model.clone().unwrap_or_else(|| "whisper-1".into()),
            language: config.speech_language.clone(),
            gives_times: AtomicBool::new(true),
        })
    }

    /// The segments, and their language.
    pub async fn hear(&self, window: &[f32]) -> Result<(Vec<Segment>, Option<String>)> {
        let timed =
            if self.gives_times.load(Relaxed) { self.ask(window, true).await? } else { None };
        let segments = match timed.and_then(|transcription| transcription.segments) {
            Some(segments) => segments,
            None => {
                self.gives_times.store(false, Relaxed);
                self.hear_piecemeal(window).await?
            }
        };
        let text: Vec<&str> = segments.iter().map(|segment| segment.text.as_str()).collect();
        let language = self.language.clone().or_else(|| text::language_of(&text.join(" ")));
        Ok((segments, language))
    }

    async fn hear_piecemeal(&self, window: &[f32]) -> Result<Vec<Segment>> {
        let mut segments = Vec::new();
        for piece in sound::pieces(window, UNTIMED_SAMPLES) {
            let [start, end] = [piece.start, piece.end].map(sound::seconds);
            let heard = self.ask(&window[piece], false).await?;
            segments.extend(heard.map(|Transcription { text, .. }| Segment { start, end, text }));
        }
        Ok(segments)
    }

    /// `None` if the server refuses to give times.
    async fn ask(
        &self,
        sound: &[f32],
        wants_times: bool,
    ) -> Result<Option<Transcription>, Failure> {
        let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(500));
        (|| self.request(sound, wants_times))
            .retry(backoff)
            .when(|failure| failure.cause.is_retryable())
            .await
    }

    async fn request(
        &self,
        window: &[f32],
        wants_times: bool,
    ) -> Result<Option<Transcription>, Failure> {
        let mut form = Form::new()
            .text("model", self.model.clone())
            .text("response_format", if wants_times { "verbose_json" } else { "json" })
            .part("file", Part::bytes(wav(window)).file_name("speech.wav"));
        if let Some(language) = &self.language {
            form = form.text("language", language.clone());
        }
        let mut request = self.client.post(&self.endpoint).multipart(form);
        if let Some(key) = &self.key {
            request = request.bearer_auth(key.expose());
        }
        let broken = |error: reqwest::Error| Cause::SpeechServer.with(net::cause_of(&error));
        let response = request.send().await.map_err(broken)?;
        match response.status() {
            status if status.is_success() => response.json().await.map(Some).map_err(broken),
            StatusCode::BAD_REQUEST if wants_times => Ok(None),
            status if status.is_client_error() && status != StatusCode::TOO_MANY_REQUESTS => Err(Cause::Settings.with(format!(
                "the transcription server answered HTTP {}; check KRAWL_SPEECH_URL, KRAWL_SPEECH_KEY and KRAWL_SPEECH_MODEL",
                status.as_u16()
            ))),
            status => Err(Cause::SpeechServer.with(format!("HTTP {}", status.as_u16()))),
        }
    }
}

/// 16-bit mono WAV.
fn wav(samples: &[f32]) -> Vec<u8> {
    let (rate, data_bytes) = (SAMPLE_RATE as u32, samples.len() as u32 * 2);
    let mut file = [
        b"RIFF".as_slice(),
        &(36 + data_bytes).to_le_bytes(),
        b"WAVEfmt \x10\0\0\0\x01\0\x01\0",
        &rate.to_le_bytes(),
        &(rate * 2).to_le_bytes(),
        b"\x02\0\x10\0data",
        &data_bytes.to_le_bytes(),
    ]
    .concat();
    file.extend(sound::to_pcm(samples));
    file
}
