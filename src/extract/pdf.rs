//! PDFs, through poppler's programs, each under a cap on memory and time.

use std::path::Path;

use anyhow::{Result, bail};

use super::{Extractor, pictures::Picture};
use crate::{
    domain::{Cause, Document, Gap, Origin, Progress},
    install::Program,
    process::{self, Running},
    text::{self, chinese, tidy},
};

/// A scanned page may still have its number, or a stamp, as text.
const SCANNED_BYTES: usize = 30;

impl Extractor {
    pub(super) async fn read_pdf(
        &self,
        path: &Path,
        name: &str,
        mut about: Document,
        progress: &Progress,
    ) -> Result<Document> {
        let programs = Program::Poppler.install(&self.config, progress).await?.join("bin");
        let path = std::path::absolute(path)?;
        let run = async |program: &str, options: &[&str], output: Option<&str>| {
            let mut command = process::command(programs.join(program));
            process::confine(&mut command).args(options).arg(&path).args(output);
            let running = Running::start(&mut command)?.output_within(self.config.document_limit());
            let (output, exit) = self.config.in_page_time(running).await?;
            let fault = if exit.stderr.contains("Incorrect password") {
                "it is encrypted; save a copy without the password"
            } else if !exit.status.success() {
                "it is damaged, or is not a PDF"
            } else {
                return Ok((output, exit.stderr));
            };
            bail!(Cause::UnreadableFile.with(format!("{name}: {fault}")))
        };

        let (printed, complaints) = run("pdftotext", &["-enc", "UTF-8"], Some("-")).await?;
        let mut pages: Vec<String> =
            String::from_utf8_lossy(&printed).split_terminator('\u{c}').map(reflow).collect();
        let is_damaged = ["xref", "XRef", "trailer", "end of file", "endstream", "Kid object"]
            .iter()
            .any(|sign| complaints.contains(sign));
        let facts = text::decode(&run("pdfinfo", &["-enc", "UTF-8"], None).await?.0);
        let fact = |label: &str| {
            facts
                .lines()
                .find_map(|line| line.strip_prefix(label))
                .map(tidy)
                .filter(|fact| !fact.is_empty())
        };
        // Programs fill the title in with the name of the file that was printed.
        let is_file_name = |title: &String| {
            title.to_lowercase().starts_with("untitled")
                || [".doc", ".pdf", ".dvi", ".indd", ".ppt"]
                    .iter()
                    .any(|ending| title.contains(ending))
        };
        about.title = fact("Title:").filter(|title| !is_file_name(title)).unwrap_or(about.title);
        about.author = fact("Author:");

        let mut scanned: Vec<usize> =
            (1..=pages.len()).filter(|page| pages[page - 1].len() < SCANNED_BYTES).collect();
        if is_damaged && !scanned.is_empty() {
            bail!(Cause::UnreadableFile.with(format!("{name}: it is damaged")));
        } else if !scanned.is_empty() {
            let listed = text::decode(&run("pdfimages", &["-list"], None).await?.0);
            let pictured: Vec<usize> = listed
                .lines()
                .filter_map(|line| line.split_whitespace().next()?.parse().ok())
                .collect();
            scanned.retain(|page| pictured.contains(page));
        }
        let mut unread = scanned.len();
        for page in scanned.into_iter().take(self.picture_allowance()) {
            let number = page.to_string();
            let options =
                ["-jpeg", "-scale-to", Picture::LONGEST_SIDE, "-f", &number, "-l", &number];
            let picture = Picture(run("pdftoppm", &options, None).await?.0);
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
    let mut text = String::new();
    for block in tidy(page).split("\n\n") {
        let widest = block.lines().map(width).max().unwrap_or_default().max(30);
        for line in block.lines() {
            chinese::append(&mut text, line.trim());
            if width(line) * 10 < widest * 8 {
                text.push('\n');
            }
        }
        text.push_str("\n\n");
    }
    tidy(&text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapped_lines_are_joined_and_short_ones_are_not() {
        let page = "Kit\nThe main lamp goes on the left, a little\nabove the eyes.\n\n先确定主光的位置然后再用反光板补\n光。";
        assert_eq!(
            reflow(page),
            "Kit\nThe main lamp goes on the left, a little above the eyes.\n\n先确定主光的位置然后再用反光板补光。"
        );
    }
}
