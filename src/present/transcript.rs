//! An item's whole text, for reading.

use crate::{
    domain::{Document, Point, Reply},
    text::{clock, one_line, passages},
};

#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Markdown,
    Json,
    Text,
}

/// In the format that keeps what it has.
pub fn text_file(document: &Document) -> Reply {
    file(document, if document.markdown.is_some() { Format::Markdown } else { Format::Text })
}

pub fn file(document: &Document, format: Format) -> Reply {
    let heading = [Some(&document.title), document.author.as_ref(), document.url.as_ref()];
    let heading: Vec<&str> = heading.into_iter().flatten().map(String::as_str).collect();
    let name =
        one_line(&document.title.replace(|c: char| !c.is_alphanumeric(), " "), 60).replace('…', "");
    let name = if name.is_empty() { "text" } else { &name };
    let (extension, contents) = match format {
        Format::Markdown => {
            ("md", format!("# {}\n\n{}\n", heading.join("\n\n"), for_reading(document)))
        }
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
    Reply::File { name: format!("{name}.{extension}"), contents }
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

/// The text, with its time before each paragraph of a transcript.
fn timed_text(document: &Document) -> String {
    let mut text = String::new();
    let mut copied = 0;
    for sentence in passages::sentences(document) {
        let before = &document.text[..sentence.bytes.start];
        if let Some(start) =
            sentence.start.filter(|_| before.is_empty() || before.ends_with("\n\n"))
        {
            text.extend([&before[copied..], &format!("[{}] ", clock(start))]);
            copied = before.len();
        }
    }
    text + &document.text[copied..]
}
