//! CSV from Pocket, Instapaper or a spreadsheet.

use anyhow::Result;
use csv::{ReaderBuilder, StringRecord};

use super::{link, moment, split_tags, words};
use crate::{domain::Entry, text::tags::essence};

const LINK: &[&str] = &["url", "link", "href", "链接", "网址"];
/// A title or a remark may stand above the header.
const ROWS_BEFORE_HEADER: usize = 20;

/// `None` if no row names a column of links.
pub fn read(text: &str) -> Result<Option<Vec<Entry>>> {
    for delimiter in *b",;\t" {
        let mut rows = ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes())
            .into_records();
        let Some(header) = rows
            .by_ref()
            .take(ROWS_BEFORE_HEADER)
            .flatten()
            .find(|row| column(row, LINK).is_some())
        else {
            continue;
        };
        let mut entries = Vec::new();
        for row in rows {
            let row = row?;
            let cell = |names: &[&str]| {
                column(&header, names).and_then(|place| row.get(place)).unwrap_or_default()
            };
            if row.iter().any(|cell| !cell.trim().is_empty()) {
                entries.push(Entry {
                    title: words(cell(&["title", "name", "标题"])),
                    tags: split_tags(
                        cell(&["tags", "tag", "labels", "标签"]),
                        &['|', ',', '，', '、', ';'],
                    ),
                    // Instapaper has these two for whether it has been read.
                    folder: words(cell(&["folder", "category", "分类"]))
                        .filter(|name| !["Unread", "Archive"].contains(&name.as_str())),
                    note: words(cell(&["note", "notes", "selection", "备注"])),
                    saved_at: moment(cell(&["time_added", "timestamp", "created", "date", "日期"])),
                    ..link(cell(LINK)).into()
                });
            }
        }
        return Ok(Some(entries));
    }
    Ok(None)
}

fn column(header: &StringRecord, names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| header.iter().position(|cell| essence(cell) == essence(name)))
}
