//! What ffmpeg says of a recording before any of it is decoded.

use std::{collections::HashMap, path::Path};

use anyhow::{Result, bail};
use serde::Deserialize;
use tokio::process::Command;

use super::Extractor;
use crate::{
    domain::{Cause, Document, Gap, Progress},
    install::Program,
    process::{self, Running, Sandbox},
    text::clock,
};

/// Real containers only. ffmpeg also reads playlists, which can name other files on this machine.
const CONTAINERS: &str =
    "mov,matroska,ogg,mp3,wav,w64,flac,aac,ac3,aiff,au,amr,ape,asf,avi,caf,flv,mpeg,mpegts,wv";

#[derive(Deserialize)]
pub struct Probe {
    format: Container,
    streams: Vec<Stream>,
    /// Whether the duration is only worked out from the bit rate, which may vary.
    #[serde(skip)]
    is_estimate: bool,
    /// How far its packets of sound go.
    #[serde(skip)]
    reached: f64,
    #[serde(skip)]
    has_bad_packets: bool,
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

    pub fn has_sound(&self) -> bool {
        self.sound().is_some()
    }

    pub fn tag(&self, name: &str) -> Option<String> {
        let mut tags = self.format.tags.iter();
        let found =
            tags.find(|(key, value)| key.eq_ignore_ascii_case(name) && !value.trim().is_empty());
        found.map(|(_, value)| value.clone())
    }

    /// Sets the true duration, and refuses a broken file before minutes are spent on it.
    pub fn measure(&self, about: &mut Document) -> Result<()> {
        let Self { reached, format, .. } = self;
        let seconds = |written: Option<&String>| written?.parse::<f64>().ok();
        about.duration = seconds(format.duration.as_ref());
        let Some(sound) = self.sound() else { return Ok(()) };
        let Some(stated) = about.duration.filter(|_| !self.is_estimate) else {
            about.duration = Some(*reached).filter(|reached| *reached > 0.0);
            return Ok(());
        };
        // Some containers count their duration from zero, wherever their times start.
        let start = seconds(format.start_time.as_ref()).unwrap_or(0.0);
        // A video's sound may rightly end before its picture does, so its own length is the measure.
        let own = seconds(sound.duration.as_ref());
        let is_short = *reached < own.unwrap_or(stated - start) * 0.95 - 1.0;
        let is_sound_only = self.streams.len() == 1;
        if is_short && (self.has_bad_packets || (own.is_some() && !is_sound_only)) {
            let (title, reached, stated) = (&about.title, clock(*reached), clock(stated));
            bail!(
                Cause::UnreadableFile
                    .with(format!("{title}: it is cut off at {reached} of {stated}"))
            );
        }
        if is_short && is_sound_only {
            about.details.partial.get_or_insert(Gap::CutOff);
        }
        Ok(())
    }
}

impl Extractor {
    pub(super) async fn probe(
        &self,
        path: &Path,
        name: &str,
        progress: &Progress,
    ) -> Result<Probe> {
        let mut copy = self.ffmpeg("ffmpeg", path, progress).await?;
        copy.args(["-map", "0:a:0", "-c", "copy", "-progress", "-", "-f", "null", "/dev/null"]);
        let mut command = self.ffmpeg("ffprobe", path, progress).await?;
        command.args([
            "-v",
            "warning",
            "-of",
            "json",
            "-show_entries",
            "format=duration,start_time:format_tags:stream=codec_type,duration",
        ]);
        let ((output, exit), (report, copied)) = tokio::try_join!(
            Running::start(&mut command)?.output(),
            Running::start(&mut copy)?.output()
        )?;
        let report = String::from_utf8_lossy(&report);
        let mut times = report
            .lines()
            .filter_map(|line| line.strip_prefix("out_time_us=")?.parse::<f64>().ok());
        let not_media = |_| {
            Cause::UnreadableFile.with(format!("{name}: it is damaged, or is not audio or video"))
        };
        let probe: Probe = serde_json::from_slice(&output).map_err(not_media)?;
        Ok(Probe {
            is_estimate: exit.stderr.contains("Estimating duration"),
            reached: times.next_back().unwrap_or_default() / 1e6,
            has_bad_packets: !copied.stderr.is_empty(),
            ..probe
        })
    }

    pub(super) async fn ffmpeg(
        &self,
        program: &str,
        input: &Path,
        progress: &Progress,
    ) -> Result<Command> {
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
