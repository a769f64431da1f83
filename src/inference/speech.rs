//! Speech to timed text, by Whisper on this machine or by a transcription API.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use tokio::{io::AsyncRead, sync::OnceCell};

use super::{
    remote_speech::RemoteSpeech,
    whisper::{self, Whisper},
    windows::{self, Windows},
};
use crate::{
    config::Config,
    domain::{Progress, Segment},
    text::chinese,
};

/// What was said in one window, with times from its start.
#[derive(Default)]
pub struct Heard {
    pub segments: Vec<Segment>,
    pub language: Option<String>,
}

pub struct Speech {
    config: Arc<Config>,
    engine: OnceCell<Engine>,
}

enum Engine {
    /// One window uses every core, so recordings take turns window by window.
    Local(Arc<Mutex<Whisper>>),
    Remote(RemoteSpeech),
}

impl Speech {
    pub fn new(config: Arc<Config>) -> Self {
        Self { config, engine: OnceCell::new() }
    }

    /// Installs and loads the model, the first time.
    pub async fn recogniser(&self, progress: &Progress) -> Result<Recogniser<'_>> {
        let load = || async {
            anyhow::Ok(match &self.config.speech_url {
                Some(url) => Engine::Remote(RemoteSpeech::new(url, &self.config)?),
                None => Engine::Local(Arc::new(Mutex::new(
                    Whisper::load(&self.config, progress).await?,
                ))),
            })
        };
        Ok(Recogniser { config: &self.config, engine: self.engine.get_or_try_init(load).await? })
    }
}

pub struct Recogniser<'a> {
    config: &'a Config,
    engine: &'a Engine,
}

impl Recogniser<'_> {
    /// `reached` is told each second that the work gets to, and may stop it.
    pub async fn transcribe(
        &self,
        sound: impl AsyncRead + Unpin,
        reached: impl Fn(f64) -> Result<()>,
    ) -> Result<Heard> {
        let mut windows = Windows::new(sound);
        let mut segments = Vec::new();
        let mut bytes_by_language = BTreeMap::<String, usize>::new();
        let mut language = None;
        while let Some(window) = windows.next(self.window_length()).await? {
            let offset = windows.position();
            reached(offset)?;
            let window: Arc<[f32]> = window.into();
            let Some(heard) = self.hear(Arc::clone(&window), language.clone()).await? else {
                continue;
            };
            windows.advance(covered(&window, &heard));
            for segment in heard.segments {
                // Whisper stretches a segment over the pauses around it, and invents words for silence.
                let Some(span) = windows::sounding(
                    &window,
                    windows::samples(segment.start)..windows::samples(segment.end),
                ) else {
                    continue;
                };
                let at = |sample| ((offset + windows::seconds(sample)) * 100.0).round() / 100.0;
                let text = match heard.language.as_deref() {
                    Some("zh") => chinese::convert(&segment.text, self.config.chinese_script),
                    _ => segment.text,
                };
                language.clone_from(&heard.language);
                if let Some(language) = &language {
                    *bytes_by_language.entry(language.clone()).or_default() += text.len();
                }
                segments.push(Segment { start: at(span.start), end: at(span.end), text });
            }
        }
        reached(windows.position())?;
        let language = bytes_by_language
            .into_iter()
            .max_by_key(|(_, bytes)| *bytes)
            .map(|(language, _)| language);
        Ok(Heard { segments, language })
    }

    fn window_length(&self) -> usize {
        match self.engine {
            Engine::Local(_) => whisper::WINDOW,
            Engine::Remote(remote) => remote.window_length(),
        }
    }

    /// `None` asks for the same sound again, in a window of another length.
    async fn hear(
        &self,
        window: Arc<[f32]>,
        language_so_far: Option<String>,
    ) -> Result<Option<Heard>> {
        match self.engine {
            Engine::Remote(remote) => remote.hear(&window).await,
            Engine::Local(whisper) => {
                let whisper = Arc::clone(whisper);
                let hear = move || {
                    whisper.lock().expect("not poisoned").hear(&window, language_so_far.as_deref())
                };
                tokio::task::spawn_blocking(hear).await?.map(Some)
            }
        }
    }
}

/// How much of the window is dealt with. Whisper may stop early, and the rest is heard again.
fn covered(window: &[f32], heard: &Heard) -> usize {
    let end = heard.segments.last().map_or(0, |last| windows::samples(last.end));
    let missed = windows::sounding(window, end..window.len()).map_or(0, |sound| sound.len());
    if end >= windows::samples(1.0) && missed >= windows::samples(1.5) { end } else { window.len() }
}
