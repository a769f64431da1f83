//! The list of skills in the prompt, which stops growing at about twenty.

use std::{cmp::Reverse, collections::BTreeMap, fmt::Write, sync::Arc};

use super::Skill;
use crate::text::{analysis, one_line};

/// Besides the bundled ones, which are always listed.
const MOST_LISTED: usize = 20;
const LISTED_GROUPS: usize = 12;
const FOUND: usize = 8;

pub struct Menu(pub Vec<Arc<Skill>>);

impl Menu {
    pub fn is_long(&self) -> bool {
        self.0.iter().filter(|skill| skill.folder().is_some()).count() > MOST_LISTED
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Skill>> {
        self.0.iter().find(|skill| skill.header.name == name)
    }

    pub fn text(&self) -> String {
        let (mut text, mut groups) = (String::new(), BTreeMap::<String, usize>::new());
        let is_long = self.is_long();
        for skill in &self.0 {
            if is_long && skill.folder().is_some() {
                *groups.entry(group(skill)).or_default() += 1;
            } else {
                let _ = writeln!(text, "- {}: {}", skill.header.name, skill.header.description);
            }
        }
        if is_long {
            let mut groups: Vec<_> = groups.into_iter().collect();
            groups.sort_by_key(|(_, count)| Reverse(*count));
            let names: Vec<&str> =
                groups.iter().take(LISTED_GROUPS).map(|(name, _)| name.as_str()).collect();
            let _ = writeln!(
                text,
                "\nSearch for others with find_skills. The largest groups: {}.",
                names.join(", ")
            );
        }
        text
    }

    /// The skills that have the most of these words, where a rare word counts for more.
    pub fn find(&self, words: &str) -> Vec<&Arc<Skill>> {
        let described = |skill: &Arc<Skill>| {
            analysis::terms(&format!(
                "{} {} {}",
                skill.header.name.replace(['_', '-'], " "),
                group(skill),
                skill.header.description
            ))
        };
        let all: Vec<Vec<String>> = self.0.iter().map(described).collect();
        let mut scores = vec![0.0; all.len()];
        for term in analysis::terms(&words.replace(['_', '-'], " ")) {
            let having: Vec<usize> =
                (0..all.len()).filter(|place| all[*place].contains(&term)).collect();
            having.iter().for_each(|place| {
                scores[*place] += (1.0 + all.len() as f64 / having.len() as f64).ln()
            });
        }
        let mut found: Vec<_> =
            self.0.iter().zip(scores).filter(|(_, score)| *score > 0.0).collect();
        found.sort_by(|a, b| b.1.total_cmp(&a.1));
        found.into_iter().take(FOUND).map(|(skill, _)| skill).collect()
    }
}

/// The one that it names, or else the first word of its name.
fn group(skill: &Skill) -> String {
    let header = &skill.header;
    one_line(
        header
            .wiring
            .group
            .as_deref()
            .or(header.name.split(['-', '_', ' ']).next())
            .unwrap_or_default(),
        20,
    )
}
