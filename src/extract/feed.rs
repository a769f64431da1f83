//! Podcast feeds. An episode's link is its feed's, with `#!episode=` and a hash of its id.

use anyhow::{Result, bail};
use chrono::DateTime;
use regex::Captures;
use roxmltree::Node;
use sha2::{Digest, Sha256};
use url::Url;

use super::{
    archive::{named, parse_xml},
    html,
    post::Post,
};
use crate::{
    domain::{Cause, Collection, Details, Document},
    text::{pattern, seconds_of, sites},
};

const EPISODE: &str = "!episode=";

/// The episode that `link` names, or the only one. Otherwise the feed is a [`Collection`].
pub fn read(source: &str, link: &Url, max_entries: usize) -> Result<Post> {
    // Feeds that are written by hand have HTML's entities and bare ampersands, which XML forbids.
    let mend = |found: &Captures| match &found[0] {
        kept if kept.starts_with("<!") => kept.to_owned(),
        entity => html_escape::encode_safe(&html_escape::decode_html_entities(entity)).into_owned(),
    };
    let source = pattern(r"(?s)<!\[CDATA\[.*?\]\]>|&(?:#?\w+;)?").replace_all(source, mend);
    let xml =
        parse_xml(&source).map_err(|_| Cause::UnsupportedFormat.with("XML that is damaged"))?;
    let Some(channel) = named(xml.root(), "channel").next() else {
        bail!(Cause::UnsupportedFormat.with("XML that is no podcast feed"));
    };
    let episodes: Vec<(Node, &str)> = children(channel, "item")
        .filter_map(|item| Some((item, attribute(item, "enclosure", "url")?)))
        .collect();
    let wanted = link.fragment().and_then(|fragment| fragment.strip_prefix(EPISODE));
    match (wanted, &episodes[..]) {
        (Some(wanted), _) => match episodes
            .iter()
            .find(|(item, sound)| hash(text(*item, "guid").unwrap_or(sound)) == wanted)
        {
            Some((item, sound)) => episode(channel, *item, sound),
            None => bail!(Cause::VideoGone.with("the feed no longer has this episode")),
        },
        (None, []) => bail!(Cause::UnsupportedFormat.with("a feed with no recordings")),
        (None, [(item, sound)]) => episode(channel, *item, sound),
        (None, _) => bail!(Collection {
            title: text(channel, "title").unwrap_or_default().into(),
            entries: episodes
                .iter()
                .take(max_entries)
                .map(|(item, sound)| episode_link(link, text(*item, "guid").unwrap_or(sound)))
                .collect(),
            has_more: episodes.len() > max_entries,
        }),
    }
}

pub fn episode_link(feed: &Url, guid: &str) -> Url {
    let mut link = feed.clone();
    link.set_fragment(Some(&format!("{EPISODE}{}", hash(guid))));
    link
}

fn hash(guid: &str) -> String {
    hex::encode(&Sha256::digest(guid)[..8])
}

fn episode(channel: Node, item: Node, sound: &str) -> Result<Post> {
    let language = text(channel, "language");
    let is_usable = |transcript: &Node| {
        let is_timed = ["vtt", "srt", "subrip", "json"]
            .iter()
            .any(|kind| transcript.attribute("type").unwrap_or_default().contains(kind));
        let primary = crate::text::primary_subtag;
        is_timed
            && transcript
                .attribute("language")
                .zip(language)
                .is_none_or(|(its, spoken)| primary(its) == primary(spoken))
    };
    let notes = ["encoded", "description", "summary"].into_iter().find_map(|name| text(item, name));
    let about = Document {
        title: text(item, "title").or(text(channel, "title")).unwrap_or_default().into(),
        author: text(channel, "title").map(String::from),
        // The recording is what can be opened at a second.
        url: sound
            .parse()
            .ok()
            .filter(|url: &Url| url.scheme().starts_with("http"))
            .as_ref()
            .map(sites::shown),
        direct_media: true,
        duration: text(item, "duration")
            .and_then(|length| seconds_of(length).or(length.parse::<u32>().ok().map(f64::from))),
        text: html::read(&html::parse(notes.unwrap_or_default())?).0,
        details: Details {
            published: text(item, "pubDate")
                .and_then(|date| DateTime::parse_from_rfc2822(date).ok())
                .map(|date| date.date_naive()),
            cover: attribute(item, "image", "href")
                .or(attribute(channel, "image", "href"))
                .map(String::from),
            ..Details::default()
        },
        aliases: sound.parse().iter().map(|url| sites::identify(url).key).collect(),
        ..Document::default()
    };
    let transcripts = children(item, "transcript")
        .filter(is_usable)
        .filter_map(|transcript| transcript.attribute("url"));
    Ok(Post {
        about,
        transcripts: transcripts.map(String::from).collect(),
        files: vec![sound.into()],
        ..Post::default()
    })
}

fn children<'a, 'x>(node: Node<'a, 'x>, name: &'a str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn text<'a>(node: Node<'a, '_>, name: &'a str) -> Option<&'a str> {
    children(node, name)
        .filter_map(|child| child.text())
        .map(str::trim)
        .find(|text| !text.is_empty())
}

fn attribute<'a>(node: Node<'a, '_>, name: &'a str, attribute: &str) -> Option<&'a str> {
    children(node, name).find_map(|child| child.attribute(attribute)).map(str::trim)
}
