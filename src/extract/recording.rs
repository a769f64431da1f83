//! Audio and video files: decoded by ffmpeg as a stream, and transcribed.

use std::{collections::BTreeMap, path::Path, pin::pin, time::Instant};

use anyhow::{Result, bail};
use futures::TryStreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{Extractor, probe::Probe, with_transcript};
use crate::{
    domain::{Cause, Dictation, Document, Gap, Origin, Progress, Segment, Stage, Step},
    inference::{Cues, SAMPLE_RATE},
    process::Running,
};

/// The sound between one draft and the next.
const DRAFT_SECONDS: f64 = 120.0;
/// The first windows come all at once, so the pace is not known before this much is heard.
const PACED_SECONDS: f64 = 240.0;

/// Limits how many recordings are open. Each waits only for others of about its own length.
pub struct Seats([(f64, Semaphore); 3]);

impl Default for Seats {
    fn default() -> Self {
        let longest_and_seats = [(120.0, 6), (1800.0, 2), (f64::INFINITY, 2)];
        Self(longest_and_seats.map(|(longest, seats)| (longest, Semaphore::new(seats))))
    }
}

impl Seats {
    async fn take(&self, seconds: f64) -> Result<SemaphorePermit<'_>> {
        let class = self.0.partition_point(|(longest, _)| *longest < seconds);
        Ok(self.0[class].1.acquire().await?)
    }
}

impl Extractor {
    /// A recording about which only its name is known, so that its own tags say more.
    pub(super) async fn read_tagged_recording(
        &self,
        path: &Path,
        about: Document,
        progress: &Progress,
    ) -> Result<Document> {
        let probe = self.probe(path, &about.title, progress).await?;
        let title = probe.tag("title").unwrap_or(about.title);
        let about = Document { title, author: probe.tag("artist"), ..about };
        self.transcribe(path, &probe, about, progress).await
    }

    pub(super) async fn read_recording(
        &self,
        path: &Path,
        about: Document,
        progress: &Progress,
    ) -> Result<Document> {
        self.transcribe(path, &self.probe(path, &about.title, progress).await?, about, progress)
            .await
    }

    async fn transcribe(
        &self,
        path: &Path,
        probe: &Probe,
        mut about: Document,
        progress: &Progress,
    ) -> Result<Document> {
        probe.measure(&mut about)?;
        if !probe.has_sound() {
            return Ok(with_transcript(about, Origin::Speech, Vec::new()));
        }
        let Dictation { names, earlier, drafts } = &*progress.dictation;
        let (duration, title) = (about.duration, about.title.clone());
        let mut transcript = Transcript::new(about, earlier.as_ref());
        let from = transcript.segments.last().map_or(0.0, |last| last.end);
        self.config.check_duration(duration.unwrap_or_default())?;
        progress.meter.spend_audio(duration.map_or(0.0, |duration| duration - from))?;

        progress.advance(Stage::Transcribing, &title, from, duration);
        let length = duration.unwrap_or(f64::INFINITY);
        let _seat = self.seats.take(length).await?;
        let mut decoder = self.decode(path, progress).await?;
        let recogniser = self.speech.recogniser(progress).await?;
        let cues = Cues {
            title: title.clone(),
            names: names.clone(),
            seconds: length as u32,
            ..Cues::default()
        };
        let (began, mut drafted) = (Instant::now(), from);
        progress.advance(Stage::Transcribing, &title, from, duration);
        {
            let mut windows = pin!(recogniser.transcribe(&mut decoder.stdout, from, cues).await?);
            while let Some(heard) = windows.try_next().await? {
                // The header may have understated the length, or had none.
                self.config.check_duration(heard.until)?;
                transcript.add(heard.segments, heard.language);
                let (done, left) = (heard.until - from, length - heard.until);
                let minutes = began.elapsed().as_secs_f64() * left / done / 60.0;
                progress.report(Step {
                    minutes_left: (done >= PACED_SECONDS && minutes.is_finite() && minutes > 0.5)
                        .then_some(minutes.round() as u32),
                    ..Step::new(Stage::Transcribing, &title, heard.until, duration)
                });
                if heard.until >= drafted + DRAFT_SECONDS
                    && left >= DRAFT_SECONDS
                    && !drafts.is_closed()
                {
                    drafts.send_replace(transcript.draft());
                    drafted = heard.until;
                }
            }
        }
        if !decoder.wait().await?.status.success() {
            bail!(Cause::UnreadableFile.with(format!("{title}: its sound is damaged")));
        }
        Ok(transcript.finish())
    }

    async fn decode(&self, path: &Path, progress: &Progress) -> Result<Running> {
        let mut command = self.ffmpeg("ffmpeg", path, progress).await?;
        // The filter fills a late start and gaps with silence, so that times stay the player's.
        command.args(["-vn", "-af", "aresample=async=1:first_pts=0", "-ac", "1"]);
        command.args(["-ar", &SAMPLE_RATE.to_string(), "-f", "f32le", "-"]);
        Running::start(&mut command)
    }
}

#[derive(Clone)]
struct Transcript {
    about: Document,
    segments: Vec<Segment>,
    bytes_by_language: BTreeMap<String, usize>,
}

impl Transcript {
    /// It carries on from `earlier`, if that is of the same recording.
    fn new(about: Document, earlier: Option<&Document>) -> Self {
        let earlier =
            earlier.filter(|earlier| earlier.lasts(about.duration)).cloned().unwrap_or_default();
        let mut transcript =
            Self { about, segments: Vec::new(), bytes_by_language: BTreeMap::new() };
        transcript.add(earlier.segments, earlier.language);
        transcript
    }

    fn add(&mut self, segments: Vec<Segment>, language: Option<String>) {
        if let Some(language) = language {
            let bytes: usize = segments.iter().map(|segment| segment.text.len()).sum();
            *self.bytes_by_language.entry(language).or_default() += bytes;
        }
        self.segments.extend(segments);
    }

    fn draft(&self) -> Document {
        let mut draft = super::cleaned(self.clone().finish());
        draft.details.partial = Some(Gap::Unfinished);
        draft
    }

    fn finish(self) -> Document {
        let most = self.bytes_by_language.into_iter().max_by_key(|(_, bytes)| *bytes);
        let language = most.map(|(language, _)| language);
        with_transcript(Document { language, ..self.about }, Origin::Speech, self.segments)
    }
}
