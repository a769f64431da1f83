//! HTML from pages, posts and books: parsed within limits, and read as text and Markdown.

use std::sync::LazyLock;

use dom_query::Document;
use regex::Regex;

use crate::{
    domain::{Cause, Failure},
    text::{pattern, tidy},
};

/// Parsing takes time in the square of the depth. Sloppy pages stay well within this.
const MAX_DEPTH: usize = 1000;
const MAX_XML_DEPTH: usize = 100;

pub fn parse(source: &str) -> Result<Document, Failure> {
    check_depth(source, false)?;
    Ok(Document::from(source))
}

/// To an HTML parser `<title/>` is a title that never ends.
pub fn from_xhtml(source: &str) -> String {
    static EMPTY: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"<(a|div|span|p|title|script|style)\b([^<>]*)/>"));
    EMPTY.replace_all(source, "<$1$2></$1>").into_owned()
}

/// An estimate from the tags, in one pass. An end tag closes all that was opened since its start.
pub fn check_depth(source: &str, is_xml: bool) -> Result<(), Failure> {
    const NEVER_NESTED: &str = " area base br col embed hr img input link meta param source track wbr a p li dd dt td th tr option ";
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?is-u)<!\[CDATA\[(?u:.)*?\]\]>|<!--(?u:.)*?-->|<script\b(?u:.)*?</script|<(/?)([a-z][a-z0-9:-]*)(?u:[^<>])*?(/?)>",
        )
    });
    let most = if is_xml { MAX_XML_DEPTH } else { MAX_DEPTH };
    let mut open: Vec<&str> = Vec::new();
    let mut in_drawing = usize::from(is_xml);
    for tag in TAG.captures_iter(source) {
        let Some(name) = tag.get(2).map(|name| name.as_str()) else { continue };
        let is_drawing = name == "svg" || name == "math";
        if &tag[1] == "/" {
            in_drawing = in_drawing.saturating_sub(is_drawing.into());
            if let Some(place) = open.iter().rposition(|opened| opened.eq_ignore_ascii_case(name)) {
                open.truncate(place);
            }
        } else if !(&tag[3] == "/" && in_drawing > 0)
            && (is_xml || !NEVER_NESTED.split(' ').any(|flat| flat.eq_ignore_ascii_case(name)))
        {
            in_drawing += usize::from(is_drawing);
            open.push(name);
        }
        if open.len() > most {
            return Err(Cause::OverLimit.with(format!("{most} levels of nested markup")));
        }
    }
    Ok(())
}

pub fn remove_unseen(page: &Document) {
    page.select("script, style, noscript, template, svg").remove();
}

/// The plain text, and the Markdown if there is structure for it to keep.
pub fn read(page: &Document) -> (String, Option<String>) {
    remove_unseen(page);
    let body = page.select("body");
    let has_structure = body.select("h2, h3, h4, li, table, pre").exists();
    let skipped = ["img", "picture", "video", "audio", "iframe", "head"];
    (tidy(&body.formatted_text()), has_structure.then(|| tidy(&page.md(Some(&skipped)))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_nesting_counts_as_depth() {
        for flat in [
            "<p>a<br><li>b",
            "<div><span></div>",
            "<svg><path/></svg>",
            "<!-- <b> --><script>'<i>'</script>",
        ] {
            assert!(check_depth(&flat.repeat(2000), false).is_ok(), "{flat}");
        }
        for deep in ["<div>", "<B class=x>字", "<div/>", "<table><tr><td>"] {
            assert!(check_depth(&deep.repeat(2000), false).is_err(), "{deep}");
        }
    }
}
