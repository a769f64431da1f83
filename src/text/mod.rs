//! Pure functions on text, in Chinese and English.

pub mod analysis;
pub mod chinese;
pub mod choices;
pub mod citation;
pub mod codes;
pub mod draft;
pub mod follow_up;
pub mod glossary;
pub mod i18n;
pub mod intent;
pub mod links;
pub mod markdown;
pub mod passages;
pub mod question;
pub mod sensitive;
pub mod sites;
pub mod tags;
pub mod transcript;

use std::{cmp::Reverse, collections::HashMap};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use unicode_normalization::UnicodeNormalization;

/// For patterns that are written in the source.
pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}

/// The one place where bytes become text.
pub fn decode(bytes: &[u8]) -> String {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow).decode(bytes).0.into_owned()
}

/// Unifies line ends, and drops colour codes, control characters and runs of blank lines.
pub fn tidy(text: &str) -> String {
    let mut tidied = String::with_capacity(text.len());
    for line in console::strip_ansi_codes(text).replace("\r\n", "\n").split(['\n', '\r']) {
        let line = line.replace(|c: char| (c.is_control() && c != '\t') || c == '\u{feff}', "");
        let line = line.trim_end();
        if !(line.is_empty() && tidied.ends_with("\n\n")) {
            tidied.push_str(line);
            tidied.push('\n');
        }
    }
    tidied.trim().to_owned()
}

/// Puts text on one line of at most `max_chars` characters.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.chars().count() <= max_chars {
        return line;
    }
    let kept: String = line.chars().take(max_chars.saturating_sub(1)).collect();
    format!("{}…", kept.trim_end())
}

/// The first JSON object of this shape in a model's reply, whatever is wrapped around it.
pub fn json_within<T: serde::de::DeserializeOwned>(reply: &str) -> Option<T> {
    reply.match_indices('{').find_map(|(at, _)| {
        serde_json::Deserializer::from_str(&reply[at..]).into_iter().next()?.ok()
    })
}

/// Each name and how often it occurs, the most frequent first.
pub fn ranked(names: impl Iterator<Item = String>) -> Vec<(String, usize)> {
    let mut counts = HashMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts: Vec<(String, usize)> = counts.into_iter().collect();
    counts.sort_by_key(|(name, count)| (Reverse(*count), name.clone()));
    counts
}

/// `1:05` or `2:01:05`.
pub fn clock(seconds: f64) -> String {
    let seconds = seconds as u64;
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}

/// Reads what [`clock`] writes.
pub fn seconds_of(clock: &str) -> Option<f64> {
    let parts: Vec<u16> =
        clock.split([':', '：']).map(|part| part.parse().ok()).collect::<Option<_>>()?;
    (2..=3)
        .contains(&parts.len())
        .then(|| parts.iter().fold(0.0, |total, part| total * 60.0 + f64::from(*part)))
}

/// The two-letter code of the language that `text` is in, where that is clear.
pub fn language_of(text: &str) -> Option<String> {
    use whatlang::Lang::*;
    let opening = &text[..text.floor_char_boundary(4000)];
    // A few words in Latin letters could be any language. The other scripts speak for themselves.
    let is_clear =
        |guess: &whatlang::Info| guess.is_reliable() || guess.script() != whatlang::Script::Latin;
    let code = match whatlang::detect(&opening.nfc().collect::<String>()).filter(is_clear)?.lang() {
        Eng => "en",
        Cmn => "zh",
        Jpn => "ja",
        Kor => "ko",
        Fra => "fr",
        Deu => "de",
        Spa => "es",
        Rus => "ru",
        _ => return None,
    };
    Some(code.to_owned())
}

/// `zh` for `zh-Hans`, `zh_CN` and Bilibili's `ai-zh`.
pub fn primary_subtag(tag: &str) -> String {
    let tag = tag.trim_start_matches("ai-");
    tag.split(['-', '_']).next().unwrap_or(tag).to_lowercase()
}

/// Seeded strings made of the given pieces, for property tests.
#[cfg(test)]
pub fn samples(pieces: &[&str], count: u64, max_pieces: usize) -> impl Iterator<Item = String> {
    (0..count).map(move |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..random.usize(..max_pieces)).map(|_| pieces[random.usize(..pieces.len())]).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let text = "布光的第一步，是找到主光的位置。\n\n然后再补光。";
        let windows = text.replace('\n', "\r\n");
        let utf16: Vec<u8> =
            format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &encoding_rs::GBK.encode(&windows).0, &utf16] {
            assert_eq!(tidy(&decode(bytes)), text);
        }
    }

    #[test]
    fn a_language_is_named_only_where_it_is_clear() {
        assert_eq!(language_of("Café on the left"), None);
        assert_eq!(language_of("先定主光").unwrap(), "zh");
    }

    #[test]
    fn colour_codes_are_not_text() {
        assert_eq!(tidy("\x1b[32mgreen\x1b[0m"), "green");
    }

    #[test]
    fn times_read_as_on_a_player() {
        assert_eq!([clock(5.9), clock(65.0), clock(7265.0)], ["0:05", "1:05", "2:01:05"]);
    }
}
