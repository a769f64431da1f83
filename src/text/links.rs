//! Finds the links in a message, as people and apps really paste them.

use std::{ops::Range, sync::LazyLock};

use regex::{Captures, Regex};
use url::Url;

use super::sites;

/// A host name with or without a scheme, and all that may follow it. Letters of any script
/// may; spaces, emoji and full-width punctuation end it.
static CANDIDATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?x)
        (?: (?i-u:https?://) | (?-u:\b) (?:[A-Za-z0-9-]+\.)+ [A-Za-z]{2,} / )
        [ [!-~--["<>`]] \p{Letter} \p{Number} \p{Mark} ]+"#,
    )
    .expect("a valid pattern")
});

/// Each link in `text`, in order.
pub fn find(text: &str) -> Vec<Url> {
    locate(text).into_iter().map(|(_, url)| url).collect()
}

/// `text` with each link replaced by a space.
pub fn remove(text: &str) -> String {
    let mut rest = text.to_owned();
    for (bytes, _) in locate(text).into_iter().rev() {
        rest.replace_range(bytes, " ");
    }
    rest
}

/// Drops every address from a model's text, so that a saved page cannot plant one in a reply.
pub fn remove_addresses(text: &str) -> String {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"(?x)
            (?: (?i-u:[a-z]+://|\bwww\.) | (?-u:\b) (?:[A-Za-z0-9-]+\.)+ [A-Za-z]{2,} [/?] [A-Za-z0-9] )
            (?: [!-~--["<>`()\[\]]]* [A-Za-z0-9/=_-] )?"#,
        )
        .expect("a valid pattern")
    });
    ADDRESS.replace_all(text, "…").into_owned()
}

/// Swaps, one for one, the marks that would make a chat app link a bare host or an account.
pub fn defuse(text: &str) -> String {
    static LINKED: LazyLock<Regex> = LazyLock::new(|| {
        super::pattern(r"(?-u:\B)@[A-Za-z]|://|[\w-]+(?:\.[\w-]+)*\.([A-Za-z]{2,})(?-u:\b)")
    });
    let is_domain = |ending: &str| {
        let ending = ending.to_ascii_lowercase();
        ending == "example"
            || psl::suffix(format!("x.{ending}").as_bytes()).is_some_and(|suffix| suffix.is_known())
    };
    let swap = |found: &Captures| match found.get(1) {
        Some(_) if !found[0].split('.').skip(1).any(is_domain) => found[0].to_owned(),
        _ => found[0].replace('.', "․").replace('@', "＠").replace(':', "꞉"),
    };
    LINKED.replace_all(text, swap).into_owned()
}

fn locate(text: &str) -> Vec<(Range<usize>, Url)> {
    let mut links = Vec::new();
    let mut from = 0;
    while let Some(candidate) = CANDIDATE.find_at(text, from) {
        let written = trim(candidate.as_str());
        if let Some(url) = parse(written) {
            links.push((candidate.start()..candidate.start() + written.len(), url));
        }
        from = candidate.start() + written.len().max(1);
    }
    links
}

fn parse(written: &str) -> Option<Url> {
    let written = written.replace("&amp;", "&");
    if has_scheme(&written) {
        return Url::parse(&written).ok();
    }
    // `main.rs/` is a host name too, so only sites that we know may leave out the scheme.
    let url = Url::parse(&format!("https://{written}")).ok()?;
    (sites::is_known_host(&url) || written.starts_with("www.")).then_some(url)
}

fn has_scheme(written: &str) -> bool {
    let written = written.to_ascii_lowercase();
    written.starts_with("http://") || written.starts_with("https://")
}

/// Cuts off the words and marks of the sentence around a link.
fn trim(candidate: &str) -> &str {
    let mut link = candidate;
    // Chinese may be glued on with no space. It is part of the link only inside the path or
    // query of a site that can have it there.
    if let Some(foreign) = link.find(|c: char| !c.is_ascii())
        && let Some(url) = parse(&link[..foreign])
        && (sites::is_known_host(&url)
            || (url.path() == "/" && !link[..foreign].ends_with(['/', '=']))
            || ends_with_extension(&link[..foreign]))
    {
        link = &link[..foreign];
    }
    if let Some(next) =
        [",http", ";http", "](http"].iter().filter_map(|joint| link.find(joint)).min()
    {
        link = &link[..next];
    }
    let mut depth = 0_u32;
    for (offset, c) in link.char_indices() {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            ')' | ']' | '}' => {
                link = &link[..offset];
                break;
            }
            _ => {}
        }
    }
    link.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*', '(', '['])
}

fn ends_with_extension(link: &str) -> bool {
    [".html", ".htm", ".mp3", ".mp4", ".m4a"].iter().any(|extension| link.ends_with(extension))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::samples;

    fn found(text: &str) -> Vec<String> {
        find(text).into_iter().map(String::from).collect()
    }

    #[test]
    fn a_link_is_taken_without_what_surrounds_it() {
        for (text, link) in [
            ("三分钟学会布光 https://v.douyin.com/AbC123/，快来看", "https://v.douyin.com/AbC123/"),
            ("看https://b23.tv/Ab3讲得好", "https://b23.tv/Ab3"),
            ("看https://example.org这个", "https://example.org/"),
            ("https://example.org/a.html讲得好", "https://example.org/a.html"),
            ("(see https://example.org/a_(b)).", "https://example.org/a_(b)"),
            ("youtu.be/-abcdefghi_🎬", "https://youtu.be/-abcdefghi_"),
            ("HTTPS://Example.org/a?b=1&amp;c=2!", "https://example.org/a?b=1&c=2"),
            ("http://[::1]:8080/a", "http://[::1]:8080/a"),
        ] {
            assert_eq!(found(text), [link], "{text}");
        }
        assert_eq!(found("src/main.rs/x, v1.2 and me@example.org"), [""; 0]);
        assert_eq!(found("https://a.example/1,https://b.example/2").len(), 2);
    }

    #[test]
    fn addresses_are_dropped_from_a_models_text() {
        let text =
            "See https://evil.example/a?b=1, www.evil.example or evil.example/x [1]. Use Node.js.";
        assert_eq!(remove_addresses(text), "See …, … or … [1]. Use Node.js.");
        assert_eq!(
            defuse("evil.click, @evil_bot, Node.js, clip.mp4"),
            "evil․click, ＠evil_bot, Node.js, clip.mp4"
        );
    }

    #[test]
    fn any_text_gives_only_web_links_and_a_planted_one_is_found() {
        let pieces = [
            "http://", "https://", "b23.tv/", "a.b", "/", "(", ")", "]", "，", "中", "🎬", " ",
            "?", ":", "%",
        ];
        for noise in samples(&pieces, 400, 12) {
            let links = find(&format!("{noise} https://example.org/x {noise}"));
            assert!(links.iter().all(|url| url.scheme().starts_with("http")), "{noise}");
            assert!(links.iter().any(|url| url.as_str() == "https://example.org/x"), "{noise}");
            assert!(!remove(&format!("{noise} https://example.org/x")).contains("example.org"));
        }
    }
}
