//! The parsers that Krawl has of its own, each with what must hold for any input.
//!
//! `fuzz/run` feeds them, and a test runs them on all that it has ever found.

use serde_json::{Value, json};

use crate::{
    agent::arguments::conform,
    bot::split::{Limits, split},
    domain::{Command, Document, Item},
    extract::{feed, platforms, subtitles, ytdlp::info::Info},
    text::{self, intent, links, markdown, passages, question, sensitive, sites, transcript},
};

pub type Target = fn(&str);

pub const TARGETS: [(&str, Target); 6] = [
    ("links", links_are_web_addresses),
    ("share_text", share_text_is_read),
    ("subtitles", subtitles_are_timed),
    ("site_data", site_data_is_read),
    ("splitting", parts_fit_and_lose_nothing),
    ("arguments", arguments_fit_their_schema),
];

fn links_are_web_addresses(text: &str) {
    for link in links::find(text) {
        assert!(matches!(link.scheme(), "http" | "https") && link.has_host());
        let identity = sites::identify(&link);
        assert_eq!(sites::identify(&identity.url).key, identity.key);
        sensitive::is_sensitive(&link);
        sites::at_second(link.as_str(), false, 1.0);
    }
    links::remove(text);
    links::remove_addresses(text);
    links::defuse(text);
}

fn share_text_is_read(text: &str) {
    let text = text::tidy(text);
    for has_sources in [false, true] {
        intent::read(&text, has_sources);
    }
    intent::as_command(&text);
    Command::read(&text);
    let _ = question::read(&text, chrono::NaiveDate::default(), &["light".into()]);
    question::phrases(&text);
}

fn subtitles_are_timed(text: &str) {
    let segments = subtitles::parse(&text::tidy(text));
    let is_sound = |start: f64, end: f64| 0.0 <= start && start <= end && end.is_finite();
    assert!(segments.iter().all(|segment| is_sound(segment.start, segment.end)), "{segments:?}");
    assert!(segments.is_sorted_by(|a, b| a.start <= b.start), "{segments:?}");
    let (text, segments) = transcript::compose(segments);
    assert!(segments.iter().all(|segment| text.contains(&segment.text)));
    passages::cut(&Item::default(), &Document { text, segments, ..Document::default() });
}

fn site_data_is_read(text: &str) {
    platforms::parse_as_each(text);
    let _ = feed::read(text, &"https://example.org/feed".parse().expect("a valid URL"), 5);
    if let Ok(info) = serde_json::from_str::<Info>(text) {
        let _ = (info.collection(5), info.best_track(), info.describe(Document::default()));
    }
}

fn parts_fit_and_lose_nothing(text: &str) {
    let body = markdown::to_rich(text);
    let parts = split(&body, Limits { units: 40, styled: 3, address_bytes: 60 });
    let texts: Vec<String> = parts.iter().map(|part| part.text()).collect();
    assert!(
        texts.iter().all(|text| text.encode_utf16().count() <= 40 && !text.trim().is_empty()),
        "{texts:?}"
    );
    let visible = |text: &str| text.split_whitespace().collect::<String>();
    assert_eq!(visible(&texts.concat()), visible(&body.text()));
}

fn arguments_fit_their_schema(text: &str) {
    let schema = json!({"type": "object", "required": ["query"], "properties": {
        "query": {"type": "string", "maxLength": 20},
        "top_k": {"type": "integer", "minimum": 1, "maximum": 10, "default": 3},
        "share": {"type": "number"},
        "exact": {"type": "boolean"},
        "order": {"type": "string", "enum": ["new", "old"]},
        "ids": {"type": "array", "items": {"type": "integer"}},
    }});
    let given = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
    if let Ok(arguments) = conform(given, &schema) {
        assert!(jsonschema::is_valid(&schema, &arguments), "{arguments}");
    }
}

#[test]
fn every_seed_and_finding_passes() {
    for (name, target) in TARGETS {
        let folder = format!("{}/fuzz/cases/{name}", env!("CARGO_MANIFEST_DIR"));
        for case in std::fs::read_dir(folder).unwrap() {
            target(&String::from_utf8_lossy(&std::fs::read(case.unwrap().path()).unwrap()));
        }
    }
}
