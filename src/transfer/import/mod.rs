//! Reads a file of any kind that can be imported. Its kind is told by what is in it.

mod archive;
mod bookmarks;
mod json;
mod table;

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, bail};
use chrono::{DateTime, NaiveDate, NaiveDateTime, Utc};

use crate::{
    config::Config,
    domain::{Cause, Content, Entry, Failure},
    text::{self, links, one_line},
};

pub type Entries = Box<dyn ExactSizeIterator<Item = Entry> + Send>;

pub fn read(path: &Path, name: &str, config: &Config) -> Result<Entries> {
    let open = || {
        let mut file = File::open(path)?;
        let mut opening = Vec::new();
        (&mut file).take(4).read_to_end(&mut opening)?;
        if opening == b"PK\x03\x04" {
            return archive::read(file, config.document_limit());
        }
        config.document_limit().check(file.metadata()?.len())?;
        file.read_to_end(&mut opening)?;
        Ok(Box::new(parse(&opening)?.into_iter()) as Entries)
    };
    open()
        .context(name.to_owned())
        .map_err(|error| Failure::classify(&error, Cause::UnreadableFile).into())
}

fn parse(bytes: &[u8]) -> Result<Vec<Entry>> {
    let text = text::decode(bytes).replace('\0', "");
    let entries = match text.trim_start() {
        // A chat may well have no links.
        json if json.starts_with('{') => return json::read(json),
        html if html.starts_with('<') && html.contains(r#"class="page_wrap""#) => {
            bail!("this is Telegram's HTML export; export the chat again as JSON")
        }
        html if html.starts_with('<') && html.to_lowercase().contains("href") => {
            bookmarks::read(html)
        }
        other => table::read(other)?.unwrap_or_else(|| other.lines().flat_map(listed).collect()),
    };
    if entries.is_empty() {
        bail!(
            "it has no links; Krawl imports bookmarks in HTML, CSV with a column named url, Karakeep's and Telegram's JSON, lists of links, and its own zip"
        );
    }
    Ok(entries)
}

/// A line of a list. The words beside its links are their note.
fn listed(line: &str) -> Vec<Entry> {
    let note = words(links::remove(line).trim_matches(|c: char| !c.is_alphanumeric()))
        .filter(|note| note.contains(char::is_alphabetic));
    links::find(line)
        .into_iter()
        .map(|link| Entry { note: note.clone(), ..Content::Link(link).into() })
        .collect()
}

/// What a bookmark's address stands for.
fn link(address: &str) -> Content {
    let address = address.trim();
    match address.parse::<url::Url>().ok().or_else(|| {
        links::find(&format!("https://{address}"))
            .pop()
            .filter(|url| url.domain().is_some_and(|host| host.contains('.')))
    }) {
        Some(url) if matches!(url.scheme(), "http" | "https") => Content::Link(url),
        Some(url) => Content::Unusable(Cause::UnsupportedScheme.with(url.scheme())),
        None => Content::Unusable(
            Cause::InvalidInput.with(format!("“{}” is not a link", one_line(address, 60))),
        ),
    }
}

fn words(text: &str) -> Option<String> {
    Some(text::tidy(text)).filter(|text| !text.is_empty())
}

fn split_tags(written: &str, marks: &[char]) -> Vec<String> {
    written
        .split(marks)
        .map(|tag| one_line(tag.trim_matches(['"', '[', ']', ' ']), 40))
        .filter(|tag| !tag.is_empty())
        .collect()
}

/// Programs count in seconds, milliseconds or microseconds, and people write dates.
fn moment(written: &str) -> Option<DateTime<Utc>> {
    let written = written.trim();
    if let Ok(mut count) = written.parse::<f64>() {
        // A spreadsheet counts days from 1900.
        if (25_569.0..80_000.0).contains(&count) {
            count = (count - 25_569.0) * 86_400.0;
        }
        while count.is_finite() && count > 1e11 {
            count /= 1000.0;
        }
        return DateTime::from_timestamp(count as i64, 0).filter(|_| (1e8..1e10).contains(&count));
    }
    let zoned = ["%+", "%d/%b/%Y:%T %z"]
        .iter()
        .find_map(|format| DateTime::parse_from_str(written, format).ok());
    let dashed = written.replace('/', "-");
    let plain = || {
        ["%F %T", "%FT%T", "%F %R", "%F %I:%M %p", "%F %r"]
            .iter()
            .find_map(|format| NaiveDateTime::parse_from_str(&dashed, format).ok())
    };
    let day = || {
        ["%F", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%Y年%m月%d日"]
            .iter()
            .find_map(|format| NaiveDate::parse_from_str(&dashed, format).ok())?
            .and_hms_opt(12, 0, 0)
    };
    zoned
        .map(|time| time.to_utc())
        .or_else(|| Some(plain().or_else(day)?.and_utc()))
        .filter(|time| time.timestamp() > 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::samples;

    #[test]
    fn a_table_reads_the_same_however_a_spreadsheet_saved_it() {
        let clean = "title,url,time_added,tags\n\"灯光, 入门\",https://example.org/a,1600000000,a|b c\nTwo,https://example.org/b,,\n";
        let expected = parse(clean.as_bytes()).unwrap();
        assert_eq!(
            (expected[0].title.as_deref(), &expected[0].tags[..], expected.len()),
            (Some("灯光, 入门"), &["a".to_owned(), "b c".to_owned()][..], 2)
        );
        let semicolons = "\u{feff}My links;;;\r\n\r\n;;;\r\nTitle; URL ;Time Added;TAGS\r\n灯光, 入门;https://example.org/a;1600000000;a|b c\r\n;;;\r\nTwo;https://example.org/b\r\n";
        let utf16: Vec<u8> =
            semicolons.replace(';', "\t").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [
            semicolons.as_bytes(),
            &utf16,
            format!("sep=,\n{}", clean.replace('\n', "\r")).as_bytes(),
        ] {
            assert_eq!(parse(saved).unwrap(), expected);
        }
    }

    #[test]
    fn other_names_and_dates_are_worked_out_or_refused() {
        let read = |text: &str| {
            parse(text.as_bytes()).map(|entries| {
                entries
                    .iter()
                    .map(|entry| {
                        format!(
                            "{} {}",
                            entry.label(),
                            entry.saved_at.map_or(0, |at| at.timestamp() / 86_400)
                        )
                    })
                    .collect::<Vec<_>>()
            })
        };
        assert_eq!(
            read("Page;Date\nhttps://a.b/1;01/02/1970\nhttps://a.b/2;13/01/1970 8:05").unwrap(),
            ["a.b/1 31", "a.b/2 12"]
        );
        assert_eq!(
            read("url,date\nhttps://a.b/1,46106\nhttps://a.b/2,25 Mar 2026").unwrap(),
            ["a.b/1 20537", "a.b/2 20537"]
        );
        assert_eq!(
            read("One,https://a.b/1,7\nTwo,https://a.b/2,8").unwrap(),
            ["a.b/1 0", "a.b/2 0"]
        );
        assert_eq!(
            read("https://a.b/1,2\nLink:\nhttps://a.b/3, https://a.b/4").unwrap(),
            ["a.b/1,2 0", "a.b/3 0", "a.b/4 0"]
        );
        assert!(
            read("url,date\nhttps://a.b/1,3/5/2021")
                .unwrap_err()
                .to_string()
                .contains("day or the month")
        );
        assert!(
            read("url,date\nhttps://a.b/1,soon")
                .unwrap_err()
                .to_string()
                .contains("“soon” is not a date")
        );
    }

    #[test]
    fn bookmarks_keep_their_folders_tags_notes_and_dates() {
        let file = "<DL><p><DT><H3>Film</H3><DD>About it<DL><p><DT><H3>Light</H3><DL><p>
            <DT><A HREF='https://example.org/a' ADD_DATE=1600000000000 TAGS='a, b c'>One</A><DD>A note</DL><p></DL><p>
            <DT><A HREF='javascript:go()'>Two</A></DL>";
        let [one, two] = parse(file.as_bytes()).unwrap().try_into().unwrap();
        let (title, folder, note) =
            (Some("One".into()), Some("Film/Light".into()), Some("A note".into()));
        assert_eq!(
            one,
            Entry {
                title,
                folder,
                note,
                tags: vec!["a".into(), "b c".into()],
                saved_at: moment("2020-09-13T12:26:40Z"),
                ..link("example.org/a").into()
            }
        );
        assert_eq!(
            (two.folder, two.content),
            (None, Content::Unusable(Cause::UnsupportedScheme.with("javascript")))
        );
    }

    #[test]
    fn any_file_gives_only_web_links_or_an_error() {
        let pieces = [
            "url",
            ",",
            ";",
            "\"",
            "\n",
            "{",
            "<a href=",
            ">",
            "https://a.b/",
            "file:///x",
            "1e999",
            "光",
            "\"messages\":[",
            "date",
        ];
        for file in samples(&pieces, 2000, 14) {
            for entry in parse(file.as_bytes()).unwrap_or_default() {
                assert!(
                    !matches!(&entry.content, Content::Link(url) if !url.scheme().starts_with("http")),
                    "{file}"
                );
            }
        }
    }
}
