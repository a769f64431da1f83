//! One-time codes, as they are given out and typed back.

/// 48 bits, which cannot be guessed at a chat's rate of messages.
const LENGTH: usize = 12;

pub fn fresh() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..LENGTH].to_owned()
}

/// The code that `words` are, if they are one.
pub fn read(words: &str) -> Option<String> {
    let code = words.trim_matches(|c: char| !c.is_alphanumeric());
    (code.len() == LENGTH && code.chars().all(|c| c.is_ascii_hexdigit()))
        .then(|| code.to_lowercase())
}
