//! Keeps tags from multiplying: `AI`, `ai` and `A.I.` are one.

use crate::{
    config::Script,
    text::{chinese, one_line},
};

const MAX_TAGS: usize = 6;

/// The proposed tags, each once, spelt as the library already spells them.
pub fn reuse(proposed: Vec<String>, existing: &[String]) -> Vec<String> {
    let mut tags: Vec<String> = Vec::new();
    for tag in proposed {
        let tag = one_line(tag.trim_start_matches('#'), 40);
        let wanted = essence(&tag);
        let is_same = |other: &&String| essence(other) == wanted;
        if !wanted.is_empty() && tags.len() < MAX_TAGS && !tags.iter().any(|kept| is_same(&kept)) {
            tags.push(existing.iter().find(is_same).cloned().unwrap_or(tag));
        }
    }
    tags
}

fn essence(tag: &str) -> String {
    // `+` and `#` are all that tell C from C++ and C#.
    let kept =
        tag.to_lowercase().replace(|c: char| !c.is_alphanumeric() && c != '+' && c != '#', "");
    if kept.is_ascii() { kept } else { chinese::convert(&kept, Script::Simplified) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_tag_become_the_librarys() {
        let proposed = ["ai", "A.I.", "#燈光", "C", "C++", "…"].map(String::from);
        assert_eq!(
            reuse(proposed.into(), &["AI".into(), "灯光".into()]),
            ["AI", "灯光", "C", "C++"]
        );
    }
}
