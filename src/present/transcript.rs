//! An item's whole text, for reading.

use crate::{
    domain::{Document, Reply},
    text::{clock, one_line, passages},
};

pub fn text_file(document: &Document) -> Reply {
    let heading = [Some(&document.title), document.author.as_ref(), document.url.as_ref()];
    let heading: Vec<&str> = heading.into_iter().flatten().map(String::as_str).collect();
    let name =
        one_line(&document.title.replace(|c: char| !c.is_alphanumeric(), " "), 60).replace('…', "");
    Reply::File {
        name: format!("{}.txt", if name.is_empty() { "text" } else { &name }),
        contents: format!("{}\n\n{}\n", heading.join("\n"), timed_text(document)),
    }
}

/// The text, with its time before each paragraph of a transcript.
pub fn timed_text(document: &Document) -> String {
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
