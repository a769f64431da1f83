//! Speech to timed text, by Whisper on this machine or by a transcription API.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::{Result, bail};
use futures::{Stream, TryStreamExt, future::BoxFuture, stream};
use tokio::{io::AsyncRead, sync::Mutex};

use super::{
    phrases,
    remote_speech::{self, RemoteSpeech},
    sound::{SAMPLE_RATE, Sounding},
    whisper::{self, Cues, Whisper, Word},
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
    elsewhere: OnceLock<Ear>,
}

/// Has another process do what [`Recogniser::words`] does.
pub type Ear = Arc<dyn Fn(Arc<[f32]>, Cues) -> BoxFuture<'static, Result<Vec<Word>>> + Send + Sync>;

enum Engine {
    Local(Whisper),
    Elsewhere(Ear),
    Remote(RemoteSpeech),
}

impl Speech {
    pub fn new(config: Arc<Config>) -> Self {
        Self {
            config,
            engine: OnNeed::new(),
            loading: Mutex::default(),
            elsewhere: OnceLock::new(),
        }
    }

    /// In place of a model on this machine.
    pub fn leave_to(&self, ear: Ear) {
        self.elsewhere.get_or_init(|| ear);
    }

    /// Installs and loads the model, if need be. It stays loaded while the recogniser is kept.
    pub async fn recogniser(&self, progress: &Progress) -> Result<Recogniser> {
        let _turn = self.loading.lock().await;
        let engine = match (self.engine.get(), &self.config.speech_url) {
            (Some(engine), _) => engine,
            (_, Some(url)) => {
                self.engine.set(Engine::Remote(RemoteSpeech::new(url, &self.config)?))
            }
            (_, None) if let Some(ear) = self.elsewhere.get() => {
                self.engine.set(Engine::Elsewhere(Arc::clone(ear)))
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
            Engine::Local(_) | Engine::Elsewhere(_) => (whisper::WINDOWS, whisper::AT_ONCE),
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

    /// One window's, by Whisper.
    pub async fn words(&self, samples: Arc<[f32]>, cues: Cues) -> Result<Vec<Word>> {
        match &*self.engine {
            Engine::Local(whisper) => whisper.hear(samples, &cues).await,
            Engine::Elsewhere(ear) => ear(samples, cues).await,
            Engine::Remote(_) => bail!("a transcription API gives no words"),
        }
    }

    /// Fails if a second of sound cannot be heard.
    pub async fn try_out(&self) -> Result<()> {
        let hum = (0..SAMPLE_RATE).flat_map(|at| ((at as f32 / 10.0).sin() / 10.0).to_le_bytes());
        let sound = std::io::Cursor::new(Vec::from_iter(hum));
        self.transcribe(sound, 0.0, Cues::default()).await?.map_ok(drop).try_collect().await
    }

    async fn hear(&self, window: Window, cues: Cues) -> Result<Heard> {
        let (mut segments, language) = match &*self.engine {
            Engine::Local(_) | Engine::Elsewhere(_) => {
                let words = self.words(Arc::clone(&window.samples), cues).await?;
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
