//! Pictures, which the language model reads if there is one and it can see.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::{Extractor, file};
use crate::{
    domain::{Cause, Document, Gap, Origin, Progress, Stage},
    install::Program,
    process::{self, Running, Sandbox},
    text::tidy,
};

const INSTRUCTIONS: &str = include_str!("pictures_prompt.md");
const FORMATS: &str = "jpeg_pipe,png_pipe,webp_pipe,gif,gif_pipe,bmp_pipe,tiff_pipe,mov";
const PER_CALL: usize = 10;

/// A JPEG of a size that every model takes.
pub struct Picture(pub Vec<u8>);

impl Picture {
    pub const LONGEST_SIDE: &str = "1568";
}

impl Extractor {
    /// How many pictures of one source are worth fetching.
    pub(super) fn picture_allowance(&self) -> usize {
        if self.model.is_some() { self.config.max_pictures } else { 0 }
    }

    pub(super) async fn picture(
        &self,
        path: &Path,
        name: &str,
        progress: &Progress,
    ) -> Result<Picture> {
        let prefix = Program::Ffmpeg.install(&self.config, progress).await?;
        let mut command = process::command(prefix.join("bin/ffmpeg"));
        Sandbox::reading([prefix]).enclose(&mut command, &self.config)?;
        process::limit(&mut command, super::READER_MB, 0).args([
            "-v",
            "error",
            "-threads",
            "1",
            "-max_pixels",
            "100000000",
        ]);
        command.args(["-protocol_whitelist", "fd", "-format_whitelist", FORMATS, "-i", "fd:"]);
        let side = Picture::LONGEST_SIDE;
        // A long screenshot would be illegible if it had to fit a square.
        let scale =
            format!("scale='min({side},iw)':'min(7900,ih)':force_original_aspect_ratio=decrease");
        command.args([
            "-frames:v",
            "1",
            "-filter_threads",
            "1",
            "-vf",
            &scale,
            "-threads",
            "1",
            "-q:v",
            "4",
            "-f",
            "mjpeg",
            "-",
        ]);
        let running = Running::start(command.stdin(std::fs::File::open(path)?))?;
        let (jpeg, exit) = self.config.in_page_time(running.output()).await?;
        if !exit.status.success() || jpeg.is_empty() {
            bail!(
                Cause::UnreadableFile.with(format!("{name}: it is damaged, or is not a picture"))
            );
        }
        Ok(Picture(jpeg))
    }

    /// Pictures that were sent by themselves.
    pub(super) async fn read_pictures(
        &self,
        paths: &[PathBuf],
        name: &str,
        progress: &Progress,
    ) -> Result<Document> {
        let mut pictures = Vec::new();
        for path in paths.iter().take(self.config.max_pictures) {
            pictures.push(self.picture(path, name, progress).await?);
        }
        Ok(self.with_pictures(file::named(name), pictures, paths.len(), progress).await)
    }

    /// Adds to `about` what is in `pictures`, of which the source has `total`.
    pub(super) async fn with_pictures(
        &self,
        mut about: Document,
        mut pictures: Vec<Picture>,
        total: usize,
        progress: &Progress,
    ) -> Document {
        let mut read = 0;
        while !pictures.is_empty() {
            let batch: Vec<Picture> = pictures.drain(..PER_CALL.min(pictures.len())).collect();
            let count = batch.len();
            let Some(seen) = self.look(batch, &about.title, progress).await else { break };
            (about.text, about.origin) =
                (tidy(&format!("{}\n\n{seen}", about.text)), Origin::Pictures);
            read += count;
        }
        if read < total {
            about.details.partial = Some(Gap::Pictures);
        }
        if about.text.is_empty() {
            about.origin = Origin::Description;
        }
        about
    }

    /// `None` if there is no model, or it cannot see, or it fails. The source is saved without.
    pub(super) async fn look(
        &self,
        pictures: Vec<Picture>,
        title: &str,
        progress: &Progress,
    ) -> Option<String> {
        let model = self.model.as_ref()?;
        progress.begin(Stage::Looking, title);
        let pictures: Vec<Vec<u8>> = pictures.into_iter().map(|picture| picture.0).collect();
        let seen = model.look(INSTRUCTIONS, &pictures, &progress.meter).await;
        let seen =
            seen.inspect_err(|failure| tracing::warn!(%failure, "pictures were not read")).ok()?;
        (!seen.contains("NO_PICTURE")).then(|| tidy(&seen))
    }
}
