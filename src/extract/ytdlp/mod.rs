//! Video and audio pages, through yt-dlp: captions if there are good ones, else the sound.

mod errors;
pub mod info;
mod runner;
mod update;

use anyhow::{Result, bail};
use info::{Info, Track};
use runner::YtDlp;
pub use update::keep_current;
use url::Url;

use super::{Extractor, subtitles, visit::Visit, with_transcript};
use crate::{
    domain::{Cause, Document, Gap, Origin, Segment, Stage},
    text::{self, sites, tidy},
};

impl Extractor {
    /// `about` has what is already known of the page.
    pub(super) async fn read_media_page(
        &self,
        visit: &Visit,
        url: &Url,
        about: Document,
    ) -> Result<Document> {
        let (host, progress) = (url.host_str().unwrap_or_default(), &visit.progress);
        if sites::is_live_page(url) {
            bail!(Cause::Live.with(host));
        }
        let turn = self.programs.acquire().await?;
        let ytdlp = YtDlp::new(visit).await?;
        progress.begin(Stage::Fetching, host);
        let info = ytdlp.describe(url).await?;
        if let Some(collection) = info.collection(self.config.max_entries) {
            if collection.entries.is_empty() {
                bail!(Cause::UnsupportedFormat.with("a list with no links in it"));
            }
            bail!(collection);
        }
        if info.is_live() {
            bail!(Cause::Live.with(host));
        }
        if let Some(part) = sites::parameter(url, "p").filter(|part| info.lacks_part(part)) {
            bail!(Cause::DeadLink.with(format!("the video has no part {part}")));
        }
        self.config.check_duration(info.duration.unwrap_or_default())?;
        let mut about = info.describe(about);

        let track = info.best_track();
        let mut segments = Vec::new();
        if let Some(track) = &track {
            match ytdlp.captions(track).await {
                Ok(bytes) => segments = subtitles::parse(&tidy(&text::decode(&bytes))),
                Err(error) => tracing::info!(%error, "the captions are unavailable"),
            }
        }
        if let Some(track) =
            track.as_ref().filter(|_| subtitles::is_whole(&segments, info.duration))
        {
            return Ok(captioned(about, track, segments));
        }
        let transcribe = async {
            let report =
                |done, total| progress.advance(Stage::Downloading, &about.title, done, total);
            let sound = ytdlp.sound(report).await?;
            drop(turn);
            self.read_recording(&sound, about.clone(), progress).await
        };
        match (transcribe.await, track) {
            (Err(error), Some(track)) if !segments.is_empty() => {
                tracing::info!(%error, "the sound is unavailable, so captions that stop early are kept");
                about.details.partial = Some(Gap::CutOff);
                Ok(captioned(about, &track, segments))
            }
            (result, _) => result,
        }
    }
}

fn captioned(about: Document, track: &Track, segments: Vec<Segment>) -> Document {
    let origin = if track.automatic { Origin::AutomaticCaptions } else { Origin::Captions };
    let duration = about.duration.or(segments.last().map(|last| last.end));
    let language = Some(track.language.clone()).filter(|language| language != "und");
    with_transcript(Document { language, duration, ..about }, origin, segments)
}
