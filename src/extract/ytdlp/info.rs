//! What yt-dlp reports about a page, and which of its caption tracks to use.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{
    domain::{Collection, Details, Document, Gap, Point},
    text::{primary_subtag, tidy},
};

type Tracks = Option<BTreeMap<String, Vec<Format>>>;

/// Any field may be missing or null.
#[derive(Deserialize)]
pub struct Info {
    #[serde(rename = "_type")]
    kind: Option<String>,
    extractor: Option<String>,
    title: Option<String>,
    channel: Option<String>,
    uploader: Option<String>,
    description: Option<String>,
    pub duration: Option<f64>,
    language: Option<String>,
    live_status: Option<String>,
    subtitles: Tracks,
    automatic_captions: Tracks,
    upload_date: Option<String>,
    thumbnail: Option<String>,
    chapters: Option<Vec<Chapter>>,
    entries: Option<Vec<Option<Format>>>,
    /// yt-dlp says this only in a warning.
    #[serde(skip)]
    pub is_preview: bool,
}

#[derive(Deserialize)]
struct Chapter {
    title: Option<String>,
    start_time: Option<f64>,
}

/// A caption track's file, or a playlist's entry.
#[derive(Deserialize)]
struct Format {
    url: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Track {
    pub language: String,
    pub automatic: bool,
    /// Whether yt-dlp lists it under `automatic_captions`. Bilibili's automatic ones are not.
    pub listed_as_automatic: bool,
}

impl Info {
    pub fn collection(&self, max_entries: usize) -> Option<Collection> {
        let links = self
            .entries
            .iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.url.as_ref()?.parse().ok());
        let mut entries: Vec<url::Url> =
            links.filter(|link: &url::Url| link.scheme().starts_with("http")).collect();
        let has_more = entries.len() > max_entries;
        entries.truncate(max_entries);
        let title = self.title.clone().unwrap_or_default();
        matches!(self.kind.as_deref(), Some("playlist" | "multi_video")).then_some(Collection {
            title,
            entries,
            has_more,
        })
    }

    /// Asked for a part that a Bilibili video lacks, yt-dlp may give the first, with no part's name.
    pub fn lacks_part(&self, part: &str) -> bool {
        let named =
            self.title.as_ref().and_then(|title| title.rsplit_once(&format!(" p{part:0>2} ")));
        self.extractor.as_deref() == Some("BiliBili")
            && part != "1"
            && named.is_none_or(|(_, name)| name.trim().is_empty())
    }

    pub fn is_live(&self) -> bool {
        matches!(self.live_status.as_deref(), Some("is_live" | "is_upcoming" | "post_live"))
    }

    /// `about`, with what yt-dlp knows better.
    pub fn describe(&self, about: Document) -> Document {
        // For a bare player it has only the page's title, with a number after it.
        let is_bare = matches!(self.extractor.as_deref(), Some("generic" | "html5"));
        Document {
            title: self
                .title
                .clone()
                .filter(|_| !is_bare || about.title.is_empty())
                .unwrap_or(about.title),
            author: self.channel.clone().or_else(|| self.uploader.clone()).or(about.author),
            text: if about.text.is_empty() {
                tidy(self.description.as_deref().unwrap_or_default())
            } else {
                about.text
            },
            duration: self.duration,
            details: Details {
                published: (self.upload_date.as_ref())
                    .and_then(|date| chrono::NaiveDate::parse_from_str(date, "%Y%m%d").ok())
                    .or(about.details.published),
                cover: self.thumbnail.clone().or(about.details.cover),
                chapters: (self.chapters.iter().flatten())
                    .filter_map(|chapter| {
                        Some(Point {
                            text: chapter
                                .title
                                .clone()
                                .filter(|title| !title.starts_with("<Untitled"))?,
                            start: chapter.start_time,
                        })
                    })
                    .collect(),
                partial: self.is_preview.then_some(Gap::Preview),
                description: None,
            },
            ..about
        }
    }

    /// The track closest to what is said: in the spoken language, and by a person if possible.
    pub fn best_track(&self) -> Option<Track> {
        let listed = |tracks: &Tracks, listed_as_automatic: bool| {
            let is_translated =
                |format: &Format| format.url.as_ref().is_some_and(|url| url.contains("tlang="));
            let usable = (tracks.iter().flatten()).filter(|(language, formats)| {
                !["live_chat", "danmaku"].contains(&language.as_str())
                    && !formats.iter().all(is_translated)
            });
            let track = |(language, _): (&String, _)| Track {
                language: language.clone(),
                automatic: listed_as_automatic || language.starts_with("ai-"),
                listed_as_automatic,
            };
            usable.map(track).collect::<Vec<_>>()
        };
        let mut tracks = listed(&self.subtitles, false);
        tracks.extend(listed(&self.automatic_captions, true));

        // Speech recognition works in the spoken language, so its track tells which that is.
        let is_original =
            |track: &Track| track.language.ends_with("-orig") || track.language == "ai-zh";
        let recognised = tracks
            .iter()
            .find(|track| is_original(track))
            .or(tracks.iter().find(|track| track.listed_as_automatic));
        let spoken = self
            .language
            .as_ref()
            .or(recognised.map(|track| &track.language))
            .map(|tag| primary_subtag(tag));
        tracks.into_iter().min_by_key(|track| {
            let language = primary_subtag(&track.language);
            let is_for_our_readers = ["zh", "en"].contains(&language.as_str());
            (
                spoken.as_ref() != Some(&language),
                track.automatic,
                !is_original(track),
                !is_for_our_readers,
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn chosen(info: serde_json::Value) -> Option<String> {
        serde_json::from_value::<Info>(info).unwrap().best_track().map(|track| track.language)
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn recorded_reports_give_the_spoken_track_and_the_details() {
        for name in ["2024_manual_de", "2025_auto_only", "was_live_chat_only"] {
            let report =
                std::fs::read(format!("../shared/samples/recorded/youtube/info_{name}.json"))
                    .unwrap();
            let info: Info = serde_json::from_slice(&report).unwrap();
            let details = info.describe(Document::default()).details;
            assert_eq!(info.best_track().unwrap().language, "en-orig", "{name}");
            assert!(
                !info.is_live() && details.published.is_some() && details.cover.is_some(),
                "{name}"
            );
            assert!(name != "2025_auto_only" || !details.chapters.is_empty());
        }
    }

    #[test]
    fn the_spoken_language_beats_a_translation() {
        let (plain, translated) = (json!([{"url": "u"}]), json!([{"url": "u&tlang=x"}]));
        let automatic = json!({"de": translated, "en": plain, "en-orig": plain});
        assert_eq!(
            chosen(json!({"subtitles": {"de": plain}, "automatic_captions": automatic})).unwrap(),
            "en-orig"
        );
        assert_eq!(
            chosen(
                json!({"subtitles": {"de": plain, "en-GB": plain}, "automatic_captions": automatic})
            )
            .unwrap(),
            "en-GB"
        );
        assert_eq!(
            chosen(json!({"subtitles": {"ai-en": [{}], "ai-zh": [{}], "danmaku": plain}})).unwrap(),
            "ai-zh"
        );
        assert_eq!(
            chosen(json!({"automatic_captions": {"en": translated, "fr": plain}})).unwrap(),
            "fr"
        );
        assert_eq!(
            chosen(json!({"subtitles": {"live_chat": plain}, "automatic_captions": null})),
            None
        );
    }
}
