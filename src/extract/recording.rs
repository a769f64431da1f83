//! Audio and video files: decoded by ffmpeg as a stream, and transcribed.

use std::{collections::HashMap, path::Path};

use anyhow::{Result, bail};
use serde::Deserialize;
use tokio::process::Command;

use super::{Extractor, with_transcript};
use crate::{
    domain::{Cause, Document, Gap, Origin, Progress, Stage},
    inference::SAMPLE_RATE,
    install::Program,
    process::{self, Running, Sandbox},
    text::clock,
};

/// Real containers only. ffmpeg also reads playlists, which can name other files on this machine.
const CONTAINERS: &str =
    "mov,matroska,ogg,mp3,wav,w64,flac,aac,ac3,aiff,au,amr,ape,asf,avi,caf,flv,mpeg,mpegts,wv";

#[derive(Deserialize)]
struct Probe {
    format: Container,
    streams: Vec<Stream>,
    /// Whether the duration is only worked out from the bit rate, which may vary.
    #[serde(skip)]
    is_estimate: bool,
}

#[derive(Deserialize)]
struct Container {
    duration: Option<String>,
    start_time: Option<String>,
    #[serde(default)]
    tags: HashMap<String, String>,
}

#[derive(Deserialize)]
struct Stream {
    codec_type: Option<String>,
    duration: Option<String>,
}

impl Probe {
    fn sound(&self) -> Option<&Stream> {
        self.streams.iter().find(|stream| stream.codec_type.as_deref() == Some("audio"))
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
        let tag = |name: &str| {
            let found =
                probe.format.tags.iter().find(|(key, value)| {
                    key.eq_ignore_ascii_case(name) && !value.trim().is_empty()
                });
            found.map(|(_, value)| value.clone())
        };
        let about =
            Document { title: tag("title").unwrap_or(about.title), author: tag("artist"), ..about };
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
        about: Document,
        progress: &Progress,
    ) -> Result<Document> {
        let duration = probe.format.duration.as_ref().and_then(|seconds| seconds.parse().ok());
        let mut about = Document { duration, ..about };
        if probe.sound().is_none() {
            return Ok(with_transcript(about, Origin::Speech, Vec::new()));
        }

        self.measure(path, probe, &mut about, progress).await?;
        let duration = about.duration;
        self.config.check_duration(duration.unwrap_or_default())?;
        progress.meter.spend_audio(duration.unwrap_or_default())?;

        let recogniser = self.speech.recogniser(progress).await?;
        let mut command = self.ffmpeg("ffmpeg", path, progress).await?;
        // The filter fills a late start and gaps with silence, so that times stay the player's.
        command.args([
            "-vn",
            "-af",
            "aresample=async=1:first_pts=0",
            "-ac",
            "1",
            "-ar",
            &SAMPLE_RATE.to_string(),
            "-f",
            "f32le",
            "-",
        ]);
        let mut decoder = Running::start(&mut command)?;
        let reached = |seconds| {
            progress.advance(Stage::Transcribing, &about.title, seconds, duration);
            // The header may have understated the length, or had none.
            Ok(self.config.check_duration(seconds)?)
        };
        let heard = recogniser.transcribe(&mut decoder.stdout, reached).await?;
        let exit = decoder.wait().await?;
        if !exit.status.success() {
            bail!(Cause::UnreadableFile.with(format!("{}: its sound is damaged", about.title)));
        }
        Ok(with_transcript(
            Document { language: heard.language, ..about },
            Origin::Speech,
            heard.segments,
        ))
    }

    /// Reads the packets without decoding them, to refuse a broken file before minutes are spent.
    /// Sets the duration to the true one.
    async fn measure(
        &self,
        path: &Path,
        probe: &Probe,
        about: &mut Document,
        progress: &Progress,
    ) -> Result<()> {
        let mut command = self.ffmpeg("ffmpeg", path, progress).await?;
        command.args(["-map", "0:a:0", "-c", "copy", "-progress", "-", "-f", "null", "/dev/null"]);
        let (report, exit) = Running::start(&mut command)?.output().await?;
        let report = String::from_utf8_lossy(&report);
        let reached = report
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("out_time_us=")?.parse::<f64>().ok());
        let reached = reached.unwrap_or_default() / 1e6;
        let Some(stated) = about.duration.filter(|_| !probe.is_estimate) else {
            about.duration = Some(reached).filter(|reached| *reached > 0.0);
            return Ok(());
        };
        // Some containers count their duration from zero, wherever their times start.
        let start =
            probe.format.start_time.as_ref().and_then(|start| start.parse().ok()).unwrap_or(0.0);
        // A video's sound may rightly end before its picture does, so its own length is the measure.
        let own: Option<f64> =
            probe.sound().and_then(|sound| sound.duration.as_ref()?.parse().ok());
        let is_short = reached < own.unwrap_or(stated - start) * 0.95 - 1.0;
        let is_sound_only = probe.streams.len() == 1;
        if is_short && (!exit.stderr.is_empty() || (own.is_some() && !is_sound_only)) {
            bail!(Cause::UnreadableFile.with(format!(
                "{}: it is cut off at {} of {}",
                about.title,
                clock(reached),
                clock(stated)
            )));
        }
        if is_short && is_sound_only {
            about.details.partial.get_or_insert(Gap::CutOff);
        }
        Ok(())
    }

    async fn probe(&self, path: &Path, name: &str, progress: &Progress) -> Result<Probe> {
        let mut command = self.ffmpeg("ffprobe", path, progress).await?;
        command.args([
            "-v",
            "warning",
            "-of",
            "json",
            "-show_entries",
            "format=duration,start_time:format_tags:stream=codec_type,duration",
        ]);
        let (output, exit) = Running::start(&mut command)?.output().await?;
        let not_media = |_| {
            Cause::UnreadableFile.with(format!("{name}: it is damaged, or is not audio or video"))
        };
        let probe: Probe = serde_json::from_slice(&output).map_err(not_media)?;
        Ok(Probe { is_estimate: exit.stderr.contains("Estimating duration"), ..probe })
    }

    async fn ffmpeg(&self, program: &str, input: &Path, progress: &Progress) -> Result<Command> {
        let prefix = Program::Ffmpeg.install(&self.config, progress).await?;
        let mut command = process::command(prefix.join("bin").join(program));
        Sandbox::reading([&prefix, input]).enclose(&mut command, &self.config)?;
        command.args([
            "-v",
            "error",
            "-protocol_whitelist",
            "file",
            "-format_whitelist",
            CONTAINERS,
            "-i",
        ]);
        command.arg(std::path::absolute(input)?);
        Ok(command)
    }
}
