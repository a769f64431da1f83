//! Reads captions: SubRip, WebVTT, and the JSON of YouTube, Bilibili and podcasts.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::{domain::Segment, text::chinese};

/// Each line once, in order of time. What cannot be read is skipped.
pub fn parse(text: &str) -> Vec<Segment> {
    let mut segments = (serde_json::from_str(text).map(from_json3))
        .or_else(|_| serde_json::from_str(text).map(from_lines))
        .unwrap_or_else(|_| parse_cues(text));
    segments.retain(|segment| !segment.text.trim().is_empty());
    segments.sort_by(|a, b| a.start.total_cmp(&b.start));
    // A rolling caption stays on screen while the next is spoken.
    let mut next_start = f64::INFINITY;
    for segment in segments.iter_mut().rev() {
        segment.end = segment.end.min(next_start).max(segment.start);
        next_start = segment.start;
    }
    segments
}

/// Captions may leave out the closing music, but not the second half.
pub fn is_whole(segments: &[Segment], duration: Option<f64>) -> bool {
    let duration = duration.unwrap_or_default();
    segments.last().is_some_and(|last| duration - last.end <= (duration * 0.3).max(30.0))
}

/// SubRip and WebVTT. A cue runs from one timing line to the next, because real files lack
/// numbers and have blank lines in the wrong places.
fn parse_cues(text: &str) -> Vec<Segment> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let timings: Vec<(usize, (f64, f64))> =
        lines.iter().enumerate().filter_map(|(n, line)| Some((n, timing(line)?))).collect();
    let mut segments: Vec<Segment> = Vec::new();
    let (mut shown, mut shown_until): (Vec<String>, f64) = (Vec::new(), 0.0);
    for (cue, &(line, (start, end))) in timings.iter().enumerate() {
        let next = timings.get(cue + 1).map(|(line, _)| *line);
        let said = spoken_lines(&lines[line + 1..next.unwrap_or(lines.len())], next.is_some());
        // A rolling cue opens with the lines that the one just before it closed with.
        let rolls = start - shown_until < 0.05;
        let restated = (1..=said.len())
            .rev()
            .find(|count| rolls && shown.ends_with(&said[..*count]))
            .unwrap_or(0);
        let mut text = String::new();
        said[restated..].iter().for_each(|line| chinese::append(&mut text, line));
        segments.push(Segment { start, end, text });
        shown_until = end;
        if !said.is_empty() {
            shown = said;
        }
    }
    segments
}

/// The lines of a cue without markup, comments, or the label of the cue that follows.
fn spoken_lines(mut lines: &[&str], has_next: bool) -> Vec<String> {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"</?[A-Za-z0-9][^<>]*>|\{\\[^{}]*\}").expect("a valid pattern")
    });
    match lines {
        [said @ .., "", label]
            if has_next && !label.is_empty() && said.iter().any(|line| !line.is_empty()) =>
        {
            lines = said
        }
        [said @ .., number] if has_next && !said.is_empty() && number.parse::<u32>().is_ok() => {
            lines = said
        }
        _ => {}
    }
    let comment =
        lines.windows(2).position(|pair| pair[0].is_empty() && pair[1].starts_with("NOTE"));
    lines[..comment.unwrap_or(lines.len())]
        .iter()
        .map(|line| {
            html_escape::decode_html_entities(&MARKUP.replace_all(line, "")).trim().to_owned()
        })
        .filter(|line| !line.is_empty())
        .collect()
}

fn timing(line: &str) -> Option<(f64, f64)> {
    let seconds = |clock: &str| {
        let part = |part: &str| {
            part.replace(',', ".").parse().ok().filter(|value: &f64| (0.0..1e6).contains(value))
        };
        clock.contains(':').then(|| {
            clock.split(':').try_fold(0.0, |total: f64, next| Some(total * 60.0 + part(next)?))
        })?
    };
    let (start, rest) = line.split_once("-->")?;
    Some((seconds(start.trim())?, seconds(rest.split_whitespace().next()?)?))
}

#[derive(Deserialize)]
struct Lines {
    #[serde(alias = "body")]
    segments: Vec<Line>,
}

#[derive(Deserialize)]
pub struct Line {
    #[serde(alias = "from", alias = "startTime")]
    start: f64,
    #[serde(default, alias = "to", alias = "endTime")]
    end: f64,
    #[serde(alias = "content", alias = "body")]
    text: String,
}

impl From<Line> for Segment {
    fn from(Line { start, end, text }: Line) -> Self {
        Self { start: start.max(0.0), end: end.max(start), text }
    }
}

fn from_lines(lines: Lines) -> Vec<Segment> {
    lines.segments.into_iter().map(Segment::from).collect()
}

#[derive(Deserialize)]
struct Json3 {
    events: Vec<Event>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    t_start_ms: f64,
    d_duration_ms: f64,
    segs: Vec<Piece>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Piece {
    utf8: String,
    t_offset_ms: Option<f64>,
}

fn from_json3(track: Json3) -> Vec<Segment> {
    /// Only the start of each word is given. Taking this for its length reveals the pauses.
    const WORD_MS: f64 = 600.0;
    let segment = |event: Event| {
        let spoken = event
            .segs
            .last()
            .and_then(|word| word.t_offset_ms)
            .map_or(f64::INFINITY, |last| last + WORD_MS);
        Segment {
            start: event.t_start_ms / 1000.0,
            end: (event.t_start_ms + event.d_duration_ms.min(spoken)) / 1000.0,
            text: event.segs.into_iter().map(|piece| piece.utf8).collect(),
        }
    };
    track.events.into_iter().map(segment).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::samples;

    fn lines(text: &str) -> Vec<String> {
        parse(text)
            .into_iter()
            .map(|segment| format!("{} {}", segment.start, segment.text))
            .collect()
    }

    #[test]
    fn rolling_captions_give_each_line_once_at_its_first_time() {
        let track = "WEBVTT\n\n00:01.000 --> 00:02.000 align:start\n \nset<00:01.500><c> the</c>\n\n\
            00:02.000 --> 00:02.010\nset the\n \n\n00:02.010 --> 00:04.000\nset the\nkey light\n\n\
            00:09.000 --> 00:10.000\nkey light\n";
        assert_eq!(lines(track), ["1 set the", "2.01 key light", "9 key light"]);
    }

    #[test]
    fn numbers_labels_and_markup_are_not_speech() {
        let track = "1\n00:00:01,000 --> 00:00:02,000\n<i>Tom &amp; Ann</i>\n2\n00:00:03,000 --> 00:00:04,000\n{\\an8}1 < 2\n\n\
            NOTE cut this\n\nending\n01:00:05,500 --> 01:00:06,000\n42\n";
        assert_eq!(lines(track), ["1 Tom & Ann", "3 1 < 2", "3605.5 42"]);
    }

    #[test]
    fn captions_that_stop_early_are_not_the_whole() {
        let until = |end| [Segment { start: 0.0, end, text: "布光".into() }];
        assert!(!is_whole(&until(40.0), Some(1800.0)));
        assert!(is_whole(&until(1700.0), Some(1800.0)));
        assert!(is_whole(&until(40.0), None));
        assert!(!is_whole(&[], None));
    }

    #[test]
    fn json3_joins_its_words() {
        let track = r#"{"events": [{"tStartMs": 0}, {"tStartMs": 500, "dDurationMs": 9000, "segs": [{"utf8": "key"}, {"utf8": " light", "tOffsetMs": 400}]},
            {"tStartMs": 900, "segs": [{"utf8": "\n"}]}]}"#;
        assert_eq!(parse(track), [Segment { start: 0.5, end: 1.5, text: "key light".into() }]);
    }

    #[test]
    fn any_input_gives_ordered_finite_times() {
        let pieces = [
            "00:01.5",
            "0:9",
            "1e999:0",
            "-1:0",
            "NaN:1",
            " --> ",
            "\n",
            "\n\n",
            "字",
            "<b",
            "7",
            "NOTE",
            "0:3 --> 0:2\n",
        ];
        for text in samples(&pieces, 500, 30) {
            let times: Vec<f64> =
                parse(&text).iter().flat_map(|segment| [segment.start, segment.end]).collect();
            assert!(
                times.is_sorted() && times.iter().all(|time| time.is_finite() && *time >= 0.0),
                "{text:?}"
            );
        }
    }
}
