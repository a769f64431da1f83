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
    speech::Heard,
    windows::{self, SAMPLE_RATE},
};
use crate::{
    config::{Config, Secret},
    domain::{Cause, Failure, Segment},
    net, text,
};

/// 19 MB as WAV, under the usual limit of 25.
const TIMED_WINDOW_SECONDS: f64 = 600.0;
/// Where the server gives no times, the window's own are all there is.
const UNTIMED_WINDOW_SECONDS: f64 = 20.0;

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

    pub fn window_length(&self) -> usize {
        windows::samples(if self.gives_times.load(Relaxed) {
            TIMED_WINDOW_SECONDS
        } else {
            UNTIMED_WINDOW_SECONDS
        })
    }

    /// `None` if this showed that the server gives no times, so that short windows are needed.
    pub async fn hear(&self, window: &[f32]) -> Result<Option<Heard>> {
        let wants_times = self.gives_times.load(Relaxed);
        let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(500));
        let reply = (|| self.request(window, wants_times))
            .retry(backoff)
            .when(|failure| failure.cause.is_retryable())
            .await?;
        let (text, segments) = match reply {
            Some(Transcription { text, segments: Some(segments) }) => (text, segments),
            Some(Transcription { text, .. }) if !wants_times => (
                text.clone(),
                vec![Segment { start: 0.0, end: windows::seconds(window.len()), text }],
            ),
            _ => {
                self.gives_times.store(false, Relaxed);
                return Ok(None);
            }
        };
        Ok(Some(Heard {
            segments,
            language: self.language.clone().or_else(|| text::language_of(&text)),
        }))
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
    file.extend(samples.iter().flat_map(|sample| ((sample * 32767.0) as i16).to_le_bytes()));
    file
}
