//! Speech to timed text, by Whisper on this machine or by a transcription API.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use futures::{Stream, TryStreamExt, stream};
use tokio::{io::AsyncRead, sync::Mutex};

use super::{
    phrases,
    remote_speech::{self, RemoteSpeech},
    sound::Sounding,
    whisper::{self, Cues, Whisper},
    windows::{Window, Windows},
};
use crate::{
    config::Config,
    domain::{OnNeed, Progress, Segment},
    text::chinese,
};

/// What was said in one window.
pub struct Heard {
    pub segments: Vec<Segment>,
    pub language: Option<String>,
    /// The second of the recording up to which all is now heard.
    pub until: f64,
}

pub struct Speech {
    config: Arc<Config>,
    engine: OnNeed<Engine>,
    loading: Mutex<()>,
}

enum Engine {
    Local(Whisper),
    Remote(RemoteSpeech),
}

impl Speech {
    pub fn new(config: Arc<Config>) -> Self {
        Self { config, engine: OnNeed::new(), loading: Mutex::default() }
    }

    /// Installs and loads the model, if need be. It stays loaded while the recogniser is kept.
    pub async fn recogniser(&self, progress: &Progress) -> Result<Recogniser> {
        let _turn = self.loading.lock().await;
        let engine = match (self.engine.get(), &self.config.speech_url) {
            (Some(engine), _) => engine,
            (_, Some(url)) => {
                self.engine.set(Engine::Remote(RemoteSpeech::new(url, &self.config)?))
            }
            (_, None) => {
                self.engine.set(Engine::Local(Whisper::load(&self.config, progress).await?))
            }
        };
        Ok(Recogniser { config: Arc::clone(&self.config), engine })
    }

    pub fn unload_if_idle(&self, idle: Duration) {
        self.engine.unload_if_idle(idle);
    }
}

pub struct Recogniser {
    config: Arc<Config>,
    engine: Arc<Engine>,
}

impl Recogniser {
    /// Each window's speech from the second `from`, in order. Several are being heard at a time.
    pub async fn transcribe(
        &self,
        sound: impl AsyncRead + Unpin,
        from: f64,
        cues: Cues,
    ) -> Result<impl Stream<Item = Result<Heard>>> {
        let (shape, at_once) = match &*self.engine {
            Engine::Local(_) => (whisper::WINDOWS, whisper::AT_ONCE),
            Engine::Remote(_) => (remote_speech::WINDOWS, 1),
        };
        let mut windows = Windows::new(sound, shape);
        windows.skip_to(from).await?;
        let windows = stream::try_unfold(windows, async |mut windows| {
            anyhow::Ok(windows.next().await?.map(|window| (window, windows)))
        });
        let cues = Cues { language: self.config.speech_language.clone(), ..cues };
        Ok(windows.map_ok(move |window| self.hear(window, cues.clone())).try_buffered(at_once))
    }

    async fn hear(&self, window: Window, cues: Cues) -> Result<Heard> {
        let (mut segments, language) = match &*self.engine {
            Engine::Local(whisper) => {
                let words = whisper.hear(Arc::clone(&window.samples), &cues).await?;
                let language = crate::text::ranked(words.iter().map(|word| word.language.clone()));
                let words = words.into_iter().map(|word| (window.in_recording(word.at), word.text));
                (phrases::join(words), language.into_iter().next().map(|(language, _)| language))
            }
            Engine::Remote(remote) => {
                let (segments, language) = remote.hear(&window.samples).await?;
                // A segment may stretch over the pauses around it, or be invented for silence.
                let sounding = Sounding::of(&window.samples);
                let place = |Segment { start, end, text }| {
                    let span = sounding.trim(start..end)?;
                    let [start, end] = [span.start, span.end].map(|at| window.in_recording(at));
                    Some(Segment { start, end, text })
                };
                (segments.into_iter().filter_map(place).collect(), language)
            }
        };
        for Segment { start, end, text } in &mut segments {
            [*start, *end] =
                [*start, *end].map(|at| (at.min(window.end()) * 100.0).round() / 100.0);
            // Japanese has characters of its own that Chinese would simplify.
            if language.as_deref() != Some("ja") && text.contains(chinese::is_han) {
                *text = chinese::convert(text, self.config.chinese_script);
            }
        }
        Ok(Heard { segments, language, until: window.end() })
    }
}
