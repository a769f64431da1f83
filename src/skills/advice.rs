//! What `krawl skills check` says of a skill that loads.

use std::collections::HashSet;

use super::Skill;
use crate::text::{analysis, pattern};

const FEWEST_TERMS: usize = 6;
/// The share of their terms that two descriptions have in common, at which a model confuses them.
const OVERLAP: f64 = 0.5;

pub fn is_portable_name(name: &str) -> bool {
    name.len() <= 64 && pattern("^[a-z0-9]+(?:[-_][a-z0-9]+)*$").is_match(name)
}

/// For each of the first `count` skills, what would make a model use it better. The rest are its rivals.
pub fn advise(skills: &[&Skill], count: usize) -> Vec<Vec<String>> {
    let says_when =
        pattern(r"(?i)\b(?:use[sd]?|when(?:ever)?|if|triggers?)\b|当|时|用于|适用|触发");
    let terms: Vec<HashSet<String>> = skills
        .iter()
        .map(|skill| analysis::terms(&skill.header.description).into_iter().collect())
        .collect();
    let advise_one = |(skill, own): (&&Skill, &HashSet<String>)| {
        let (header, wiring) = (&skill.header, &skill.header.wiring);
        let rules = [
            (
                own.len() >= FEWEST_TERMS,
                "its description is too vague: say what it does, when to use it, and give an example",
            ),
            (
                says_when.is_match(&header.description),
                "its description does not say when to use it",
            ),
            (!header.description.ends_with('…'), "its description is cut off at 1,024 characters"),
            (
                is_portable_name(&header.name),
                "its name should have only small letters, digits and hyphens",
            ),
            (header.version.is_some(), "it has no metadata.version"),
            (
                (3..=5).contains(&wiring.samples.len()),
                "it should have three to five samples, for `krawl skills eval`",
            ),
        ];
        let mut advice: Vec<String> =
            rules.iter().filter(|(holds, _)| !holds).map(|(_, advice)| (*advice).into()).collect();
        for (rival, theirs) in
            skills.iter().zip(&terms).filter(|(rival, _)| rival.header.name != header.name)
        {
            if own.intersection(theirs).count() as f64
                >= OVERLAP * own.union(theirs).count().max(1) as f64
            {
                advice.push(format!("its description overlaps with that of {}", rival.header.name));
            }
            let shared = wiring.own_tools().filter(|tool| {
                rival.header.wiring.own_tools().any(|other| other.name == tool.name)
            });
            advice.extend(
                shared.map(|tool| {
                    format!("{} also has a tool named {}", rival.header.name, tool.name)
                }),
            );
        }
        advice
    };
    skills.iter().zip(&terms).take(count).map(advise_one).collect()
}
