//! HTML from pages, posts and books: parsed within limits, and read as text and Markdown.

use std::sync::LazyLock;

use dom_query::{Document, NodeRef, Selection};
use html_escape::encode_text;
use regex::Regex;

use crate::{
    domain::{Cause, Failure},
    text::{one_line, pattern, tidy},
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
    page.select("sup:not(:has(a))").nodes().iter().for_each(raise);
    page.select("table:not(:has(table, pre, ul, ol))").nodes().iter().for_each(square_up);
    let body = page.select("body");
    let has_structure = body.select("h2, h3, h4, li, table, pre").exists();
    let skipped = ["img", "picture", "video", "audio", "iframe", "head"];
    (tidy(&body.formatted_text()), has_structure.then(|| tidy(&page.md(Some(&skipped)))))
}

/// Without this, 10³ would read as 103.
fn raise(superscript: &NodeRef) {
    let raised = |c: char| {
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺".chars().nth("0123456789-−+".chars().position(|plain| plain == c)?)
    };
    if let Some(text) = superscript.text().trim().chars().map(raised).collect::<Option<String>>() {
        superscript.set_text(text);
    }
}

/// Gives each row of a table of data the same cells, so that every value stays in its column.
fn square_up(table: &NodeRef) {
    const MAX_COLUMNS: usize = 50;
    /// A table with more in a cell is there for layout.
    const CELL_BYTES: usize = 500;
    let parts = Selection::from(*table);
    let mut grid: Vec<Vec<Option<String>>> = vec![Vec::new(); parts.select("tr").length()];
    for (row, cells) in parts.select("tr").nodes().iter().enumerate() {
        for cell in cells.element_children() {
            let span = |name| {
                cell.attr(name)
                    .and_then(|span| span.parse().ok())
                    .unwrap_or(1)
                    .clamp(1, MAX_COLUMNS)
            };
            let text = one_line(&cell.formatted_text(), usize::MAX);
            let column = grid[row].iter().position(Option::is_none).unwrap_or(grid[row].len());
            if text.len() > CELL_BYTES || column >= MAX_COLUMNS {
                return;
            }
            for covered in grid.iter_mut().skip(row).take(span("rowspan")) {
                covered.resize(covered.len().max(column + span("colspan")), None);
                covered[column..column + span("colspan")].fill(Some(String::new()));
                covered[column] = Some(text.clone());
            }
        }
    }
    let width = grid.iter().map(Vec::len).max().unwrap_or_default();
    let mut html = format!("<p>{}</p><table>", encode_text(&parts.select("caption").text()));
    for (row, cells) in grid.iter().enumerate() {
        let tag = if row == 0 { "th" } else { "td" };
        html.push_str("<tr>");
        for column in 0..width {
            let text = cells.get(column).and_then(Option::as_deref).filter(|text| !text.is_empty());
            html.push_str(&format!("<{tag}>{}</{tag}>", encode_text(text.unwrap_or("–"))));
        }
    }
    table.replace_with_html(html + "</table>");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_their_columns_and_powers() {
        let table = "<table><caption>Kit</caption><tr><th>Make<th>Watts<th>Lux<tr><td rowspan=2>A<td><td>10<sup>3</sup><tr><td colspan=2><p>none</table>";
        let (text, markdown) = read(&parse(table).unwrap());
        assert_eq!(text, "Kit\n\nMake Watts Lux\nA – 10³\nA none –");
        assert!(markdown.unwrap().contains("| A | – | 10³ |"));
    }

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
