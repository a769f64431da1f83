//! PDFs, through PDFium in a child process, under a cap on memory and time.

use std::path::Path;

use anyhow::{Result, bail};
use serde::Deserialize;

use super::{Extractor, pictures::Picture};
use crate::{
    domain::{Cause, Document, Gap, Origin, Progress},
    install::Program,
    process::{self, Running, Sandbox},
    text::{chinese, tidy},
};

/// A scanned page may still have its number, or a stamp, as text.
const SCANNED_BYTES: usize = 30;

const SCRIPT: &str = include_str!("pdf.py");

#[derive(Deserialize)]
struct Pdf {
    title: String,
    author: String,
    pages: Vec<Page>,
}

#[derive(Deserialize)]
struct Page {
    text: String,
    has_picture: bool,
}

impl Extractor {
    pub(super) async fn read_pdf(
        &self,
        path: &Path,
        name: &str,
        mut about: Document,
        progress: &Progress,
    ) -> Result<Document> {
        let prefix = Program::Pdfium.install(&self.config, progress).await?;
        let run = async |arguments: &[&str]| {
            let mut command = process::command(prefix.join("bin/python"));
            Sandbox::reading([&prefix, path]).enclose(&mut command, &self.config)?;
            process::limit(&mut command, super::READER_MB, 0)
                .args(["-I", "-X", "utf8", "-c", SCRIPT])
                .arg(path)
                .args(arguments);
            let _turn = self.programs.acquire().await?;
            let running = Running::start(&mut command)?.output_within(self.config.document_limit());
            let (output, exit) = self.config.in_page_time(running).await?;
            let fault = match exit.status.code() {
                Some(0) => return Ok(output),
                _ if exit.stderr.contains("Incorrect password") => {
                    "it is encrypted; save a copy without the password"
                }
                None => "it is damaged, or needs more than 1 GB of memory",
                _ => "it is damaged, or is not a PDF",
            };
            bail!(Cause::UnreadableFile.with(format!("{name}: {fault}")))
        };

        let pdf: Pdf = serde_json::from_slice(&run(&[]).await?)?;
        // Programs fill the title in with the name of the file that was printed.
        let is_file_name = pdf.title.to_lowercase().starts_with("untitled")
            || [".doc", ".pdf", ".dvi", ".indd", ".ppt"]
                .iter()
                .any(|ending| pdf.title.contains(ending));
        if !is_file_name && !pdf.title.trim().is_empty() {
            about.title = pdf.title;
        }
        about.author = Some(pdf.author);

        let mut pages: Vec<String> = pdf.pages.iter().map(|page| reflow(&page.text)).collect();
        let is_scanned =
            |page: &usize| pdf.pages[page - 1].has_picture && pages[page - 1].len() < SCANNED_BYTES;
        let scanned: Vec<usize> = (1..=pages.len()).filter(is_scanned).collect();
        let mut unread = scanned.len();
        for page in scanned.into_iter().take(self.picture_allowance()) {
            let picture = Picture(run(&[&page.to_string(), Picture::LONGEST_SIDE]).await?);
            let Some(seen) = self.look(vec![picture], &about.title, progress).await else { break };
            (pages[page - 1], about.origin) = (seen, Origin::Pictures);
            unread -= 1;
        }
        about.details.partial = (unread > 0).then_some(Gap::Pictures);

        for page in pages {
            if !page.is_empty() && !about.text.is_empty() {
                about.text.push_str("\n\n");
            }
            about.pages.push(about.text.len());
            about.text.push_str(&page);
        }
        if about.text.is_empty() {
            about.origin = Origin::Description;
        }
        Ok(about)
    }
}

/// Joins the lines that only the page's width broke.
fn reflow(page: &str) -> String {
    let width = |line: &str| {
        line.chars().map(|c| if chinese::is_unspaced(c) { 2 } else { 1 }).sum::<usize>()
    };
    let page = tidy(page);
    let mut widths: Vec<usize> = page.lines().map(width).collect();
    widths.sort_unstable();
    // Not the widest, which on a page of two columns spans both.
    let full = widths.get(widths.len() * 3 / 4).copied().unwrap_or_default().max(30);
    let mut text = String::new();
    for line in page.lines() {
        if text.ends_with('-') {
            text.push_str(line.trim())
        } else {
            chinese::append(&mut text, line.trim())
        }
        if width(line) * 10 < full * 8 {
            text.push('\n');
        }
    }
    tidy(&text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapped_lines_are_joined_and_short_ones_are_not() {
        let page = "Kit\nThe main lamp goes on the left, a little\nabove the eyes.\n先确定主光的位置然后再用反光板补\n光。";
        assert_eq!(
            reflow(page),
            "Kit\nThe main lamp goes on the left, a little above the eyes.\n先确定主光的位置然后再用反光板补光。"
        );
    }
}
