//! Video and audio pages, through yt-dlp: captions if there are good ones, else the sound.

mod errors;
mod info;
mod runner;

use anyhow::{Result, bail};
use info::Info;
use runner::YtDlp;
use url::Url;

use super::{Extractor, subtitles, with_transcript};
use crate::{
    domain::{Cause, Document, Origin, Progress, Segment, Stage},
    net::Gate,
    text::{self, tidy},
};

impl Extractor {
    /// `about` has what is already known of the page.
    pub(super) async fn read_media_page(
        &self,
        gate: &Gate,
        url: &Url,
        about: Document,
        progress: &Progress,
    ) -> Result<Document> {
        let ytdlp = YtDlp::new(&self.config, gate, progress).await?;
        progress.begin(Stage::Fetching, url.host_str().unwrap_or_default());
        let info = ytdlp.describe(url).await?;
        if info.is_collection() {
            bail!(Cause::Collection.with(url.host_str().unwrap_or_default()));
        }
        if info.is_live() {
            bail!(Cause::Live.with(url.host_str().unwrap_or_default()));
        }
        self.config.check_duration(info.duration.unwrap_or_default())?;
        let about = info.describe(about);

        if let Some(track) = info.best_track() {
            match ytdlp
                .captions(&track)
                .await
                .map(|bytes| subtitles::parse(&tidy(&text::decode(&bytes))))
            {
                Ok(segments) if is_whole(&segments, info.duration) => {
                    let origin =
                        if track.automatic { Origin::AutomaticCaptions } else { Origin::Captions };
                    let duration = info.duration.or(segments.last().map(|last| last.end));
                    let language = Some(track.language).filter(|language| language != "und");
                    return Ok(with_transcript(
                        Document { language, duration, ..about },
                        origin,
                        segments,
                    ));
                }
                Ok(_) => tracing::info!("the captions stop early, so the sound is transcribed"),
                Err(error) => {
                    tracing::info!(%error, "the captions are unavailable, so the sound is transcribed")
                }
            }
        }
        let sound = ytdlp
            .sound(|done, total| progress.advance(Stage::Downloading, &about.title, done, total))
            .await?;
        self.read_recording(&sound, about, progress).await
    }
}

/// Captions may leave out the closing music, but not the second half.
fn is_whole(segments: &[Segment], duration: Option<f64>) -> bool {
    let duration = duration.unwrap_or_default();
    segments.last().is_some_and(|last| duration - last.end <= (duration * 0.3).max(30.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn captions_that_stop_early_are_not_the_whole() {
        let until = |end| [Segment { start: 0.0, end, text: "布光".into() }];
        assert!(!is_whole(&until(40.0), Some(1800.0)));
        assert!(is_whole(&until(1700.0), Some(1800.0)));
        assert!(is_whole(&until(40.0), None));
        assert!(!is_whole(&[], None));
    }
}
