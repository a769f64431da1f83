//! An item's whole text, for reading.

use crate::{
    domain::{Document, Point, Reply},
    text::{clock, one_line, passages},
};

pub fn text_file(document: &Document) -> Reply {
    let heading = [Some(&document.title), document.author.as_ref(), document.url.as_ref()];
    let heading: Vec<&str> = heading.into_iter().flatten().map(String::as_str).collect();
    let name =
        one_line(&document.title.replace(|c: char| !c.is_alphanumeric(), " "), 60).replace('…', "");
    let name = if name.is_empty() { "text" } else { &name };
    let (extension, gap) = if document.markdown.is_some() { ("md", "\n\n") } else { ("txt", "\n") };
    Reply::File {
        name: format!("{name}.{extension}"),
        contents: format!("{}\n\n{}\n", heading.join(gap), for_reading(document)),
    }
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
