//! Names the cause behind yt-dlp's error text.

use crate::{
    domain::{Cause, Failure},
    process,
    text::{links, one_line},
};

/// In order: a rate limit may also say that the video is unavailable.
const SIGNS: &[(Cause, &[&str])] = &[
    (
        Cause::RateLimited,
        &["try again later", "rate-limited", "rate limit", "try later", "error 429", "error 412"],
    ),
    (Cause::Live, &["premieres in", "live event will begin", "not currently live"]),
    (
        Cause::Blocked,
        &[
            "not a bot",
            "captcha",
            "fresh cookies",
            "ip address is blocked",
            "registered users",
            "requires authentication",
            "inappropriate for some users",
            "confirm your age",
            "in your country",
            "geo restriction",
        ],
    ),
    (
        Cause::VideoGone,
        &[
            "private video",
            "members-only",
            "video unavailable",
            "video is unavailable",
            "has been removed",
            "may be deleted",
            "supporter-only",
            "do not have permission",
            "protected tweet",
            "drm protected",
            "error 404",
            "error 410",
        ],
    ),
    (
        Cause::UnsupportedFormat,
        &["unsupported url", "no video could be found", "no suitable extractor"],
    ),
    (Cause::Unreachable, &["error 5", "timed out", "connection reset", "incomplete"]),
];

pub fn classify(stderr: &str) -> Failure {
    let line = stderr
        .lines()
        .find_map(|line| line.strip_prefix("ERROR: "))
        .unwrap_or(process::last_line(stderr));
    let lower = line.to_lowercase();
    let known = SIGNS.iter().find(|(_, signs)| signs.iter().any(|sign| lower.contains(sign)));
    // "[site] id: reason. Advice for yt-dlp's own users (caused by …)"
    let reason = line
        .strip_prefix('[')
        .and_then(|line| line.split_once(": "))
        .map_or(line, |(_, reason)| reason);
    let reason = [". ", " (caused by", "; please report"]
        .iter()
        .fold(reason, |reason, end| reason.split(end).next().unwrap_or(reason));
    known
        .map_or(Cause::Extraction, |(cause, _)| *cause)
        .with(one_line(&links::remove_addresses(reason), 200))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_sorted_and_shortened() {
        for (stderr, failure) in [
            (
                "WARNING: x\nERROR: [youtube] abc: Video unavailable. This video has been removed",
                Cause::VideoGone.with("Video unavailable"),
            ),
            (
                "ERROR: [youtube] abc: Video unavailable. Try again later",
                Cause::RateLimited.with("Video unavailable"),
            ),
            (
                "ERROR: [youtube] a: Sign in to confirm you’re not a bot. Use --cookies",
                Cause::Blocked.with("Sign in to confirm you’re not a bot"),
            ),
            (
                "ERROR: Unsupported URL: https://example.org/a?token=1",
                Cause::UnsupportedFormat.with("Unsupported URL: …"),
            ),
            ("Traceback\nKeyError: 'x'", Cause::Extraction.with("KeyError: 'x'")),
        ] {
            assert_eq!(classify(stderr), failure);
        }
    }
}
