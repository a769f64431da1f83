//! An item's whole text, for reading.

use crate::{
    domain::{Document, Point, Reply, Segment},
    text::{clock, one_line, passages},
};

#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Markdown,
    Json,
    Text,
    Srt,
}

/// In the format that keeps what it has.
pub fn text_file(document: &Document) -> Reply {
    file(document, if document.markdown.is_some() { Format::Markdown } else { Format::Text })
}

pub fn file(document: &Document, format: Format) -> Reply {
    let heading = [Some(&document.title), document.author.as_ref(), document.url.as_ref()];
    let heading: Vec<&str> = heading.into_iter().flatten().map(String::as_str).collect();
    let (extension, contents) = match format {
        Format::Markdown => {
            ("md", format!("# {}\n\n{}\n", heading.join("\n\n"), for_reading(document)))
        }
        Format::Srt => ("srt", document.segments.iter().zip(1..).map(cue).collect()),
        Format::Json => ("json", format!("{:#}\n", serde_json::json!(document))),
        Format::Text => (
            "txt",
            format!(
                "{}\n\n{}\n",
                heading.join("\n"),
                for_reading(&Document { markdown: None, ..document.clone() })
            ),
        ),
    };
    Reply::File {
        name: format!("{}.{extension}", file_name(&document.title)),
        contents: contents.into_bytes(),
    }
}

/// A title as a name that every system takes, and that Obsidian can link to.
pub fn file_name(title: &str) -> String {
    let name = one_line(&title.replace(|c: char| !c.is_alphanumeric(), " "), 60).replace('…', "");
    let stem = name.trim_end_matches(|c: char| c.is_numeric());
    match ["", "con", "prn", "aux", "nul", "com", "lpt"]
        .iter()
        .any(|device| stem.eq_ignore_ascii_case(device))
    {
        true => format!("text {name}").trim_end().to_owned(),
        false => name,
    }
}

fn cue((segment, number): (&Segment, usize)) -> String {
    let [start, end] = [segment.start, segment.end].map(|seconds| {
        let all = (seconds * 1000.0).round() as u64;
        format!(
            "{:02}:{:02}:{:02},{:03}",
            all / 3_600_000,
            all / 60_000 % 60,
            all / 1000 % 60,
            all % 1000
        )
    });
    format!("{number}\n{start} --> {end}\n{}\n\n", segment.text)
}

/// An article with its structure, or a transcript under its chapters.
pub fn for_reading(document: &Document) -> String {
    let chapter = |chapter: &Point| {
        format!("{} {}\n", clock(chapter.start.unwrap_or_default()), chapter.text)
    };
    let chapters: String = document.details.chapters.iter().map(chapter).collect();
    let text = document.markdown.clone().unwrap_or_else(|| timed_text(document));
    format!("{chapters}\n{text}").trim_start().to_owned()
}

/// Each paragraph of the plain text, and the time at which it starts.
pub fn paragraphs(document: &Document) -> Vec<(Option<f64>, &str)> {
    let sentences =
        if document.segments.is_empty() { Vec::new() } else { passages::sentences(document) };
    let mut offset = 0;
    let timed = |text| {
        let start = sentences
            .get(sentences.partition_point(|sentence| sentence.bytes.start < offset))
            .and_then(|sentence| sentence.start);
        offset += str::len(text) + 2;
        (start, text)
    };
    document.text.split("\n\n").map(timed).collect()
}

/// The text, with its time before each paragraph of a transcript.
fn timed_text(document: &Document) -> String {
    let timed = |(start, text): (Option<f64>, &str)| {
        start.map_or(text.to_owned(), |start| format!("[{}] {text}", clock(start)))
    };
    paragraphs(document).into_iter().map(timed).collect::<Vec<_>>().join("\n\n")
}
