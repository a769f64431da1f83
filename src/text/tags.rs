//! Keeps tags from multiplying: `AI`, `ai` and `A.I.` are one.

use super::{analysis::folded, one_line};

const MAX_TAGS: usize = 12;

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

/// The tags after a person's `a, b`, which replaces them, or `+a -b`, which adds and removes.
pub fn change(tags: &[String], written: &str, existing: &[String]) -> Vec<String> {
    const COMMAS: [char; 4] = [',', '，', '、', '；'];
    let has_commas = written.contains(COMMAS);
    let entries =
        written.split(|c: char| COMMAS.contains(&c) || (c.is_whitespace() && !has_commas));
    let mut changed =
        if written.trim_start().starts_with(['+', '-']) { tags.to_vec() } else { Vec::new() };
    for entry in entries.map(str::trim) {
        match entry.strip_prefix('-') {
            Some(unwanted) => changed.retain(|tag| essence(tag) != essence(unwanted)),
            None => changed.push(entry.trim_start_matches('+').to_owned()),
        }
    }
    reuse(changed, existing)
}

/// What the spellings of one label have in common.
pub fn essence(label: &str) -> String {
    // `+` and `#` are all that tell C from C++ and C#.
    folded(label)
        .trim_start_matches('#')
        .replace(|c: char| !c.is_alphanumeric() && c != '+' && c != '#', "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_person_replaces_adds_or_removes() {
        let tags = ["AI", "studio light"].map(String::from);
        assert_eq!(change(&tags, "key light，ai", &tags), ["key light", "AI"]);
        assert_eq!(change(&tags, "-#studio_light +布光 C++", &tags), ["AI", "布光", "C++"]);
    }

    #[test]
    fn spellings_of_a_tag_become_the_librarys() {
        let proposed = ["ai", "A.I.", "#燈光", "C", "C++", "…"].map(String::from);
        assert_eq!(
            reuse(proposed.into(), &["AI".into(), "灯光".into()]),
            ["AI", "灯光", "C", "C++"]
        );
    }
}
