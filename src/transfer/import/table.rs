//! CSV from Pocket, Instapaper or a spreadsheet.

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};
use csv::{ReaderBuilder, StringRecord};

use super::{link, moment, split_tags, words};
use crate::{
    domain::Entry,
    text::{one_line, pattern, tags::essence},
};

const LINK: &[&str] = &["url", "link", "href", "链接", "网址"];
const DATE: &[&str] = &["time_added", "timestamp", "created", "date", "日期"];
/// A title or a remark may stand above the header.
const OPENING_ROWS: usize = 20;

/// `None` if it is not a table.
pub fn read(text: &str) -> Result<Option<Vec<Entry>>> {
    let split = |delimiter| {
        let reader = ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        reader.into_records().flatten().filter(|row| row.iter().any(|cell| !cell.trim().is_empty()))
    };
    let layouts = b",;\t".iter().filter_map(|delimiter| {
        Some((*delimiter, Layout::of(&split(*delimiter).take(OPENING_ROWS).collect::<Vec<_>>())?))
    });
    let Some((delimiter, Layout { header, first_row, links })) =
        layouts.max_by_key(|(_, layout)| layout.header.len())
    else {
        return Ok(None);
    };
    let rows: Vec<StringRecord> = split(delimiter).skip(first_row).collect();
    let cell = |row: &StringRecord, names: &[&str]| {
        column(&header, names)
            .and_then(|place| row.get(place))
            .unwrap_or_default()
            .trim()
            .to_owned()
    };
    let dates = dates(&rows.iter().map(|row| cell(row, DATE)).collect::<Vec<_>>())?;
    let entry = |(row, saved_at): (&StringRecord, _)| Entry {
        title: words(&cell(row, &["title", "name", "标题"])),
        tags: split_tags(
            &cell(row, &["tags", "tag", "labels", "标签"]),
            &['|', ',', '，', '、', ';'],
        ),
        // Instapaper has these two for whether it has been read.
        folder: words(&cell(row, &["folder", "category", "分类"]))
            .filter(|name| !["Unread", "Archive"].contains(&name.as_str())),
        note: words(&cell(row, &["note", "notes", "selection", "备注"])),
        saved_at,
        ..link(row.get(links).unwrap_or_default()).into()
    };
    Ok(Some(rows.iter().zip(dates).map(entry).collect()))
}

struct Layout {
    /// Empty if there is none.
    header: StringRecord,
    first_row: usize,
    /// The column of the links.
    links: usize,
}

impl Layout {
    fn of(opening: &[StringRecord]) -> Option<Self> {
        let has_link = |row: &StringRecord| row.as_slice().contains("://");
        let (above, below) =
            opening.split_at(opening.iter().position(has_link).unwrap_or(opening.len()));
        if let Some(place) =
            above.iter().position(|row| row.len() > 1 && column(row, LINK).is_some())
        {
            return Some(Self {
                header: above[place].clone(),
                first_row: place + 1,
                links: column(&above[place], LINK)?,
            });
        }
        // With no such name, it is a table if its rows are alike, each with one cell that is a link.
        let (width, links) =
            (below.first()?.len(), below[0].iter().position(|cell| cell.contains("://"))?);
        let is_link = |cell: &str| cell.trim().starts_with("http") && !cell.trim().contains(' ');
        let is_alike = |row: &StringRecord| {
            row.len() == width
                && row.iter().enumerate().all(|(place, cell)| is_link(cell) == (place == links))
        };
        let header = above.last().filter(|row| row.len() == width).cloned().unwrap_or_default();
        (width > 1 && below.iter().all(is_alike) && (below.len() > 1 || !header.is_empty()))
            .then_some(Self { header, first_row: above.len(), links })
    }
}

fn column(header: &StringRecord, names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| header.iter().position(|cell| essence(cell) == essence(name)))
}

/// A spreadsheet may put the year last. Only the whole column can tell whether the day is first.
fn dates(cells: &[String]) -> Result<Vec<Option<DateTime<Utc>>>> {
    let year_last = pattern(r"^(\d\d?)[/.-](\d\d?)[/.-](\d{4})");
    let read_all = |order: &str| -> Result<Vec<_>, &String> {
        let read = |cell| match String::as_str(cell) {
            "" | "0" => Ok(None),
            written => moment(&year_last.replace(written, order)).map(Some).ok_or(cell),
        };
        cells.iter().map(read).collect()
    };
    match (read_all("$3-$2-$1"), read_all("$3-$1-$2")) {
        (Ok(day_first), Ok(month_first))
            if day_first != month_first && !cells.concat().contains('.') =>
        {
            bail!("its dates could have the day or the month first; write them like 2027-01-31")
        }
        (Ok(dates), _) | (_, Ok(dates)) => Ok(dates),
        (Err(cell), _) => {
            bail!("“{}” is not a date; write them like 2027-01-31", one_line(cell, 40))
        }
    }
}
