//! The front matter of a SKILL.md. `docs/skills.md` describes it.

use std::io::BufRead;

use anyhow::{Context, Result, bail};
use gray_matter::{Matter, engine::YAML};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::wiring::Wiring;
use crate::text::{self, one_line};

const MAX_DESCRIPTION_CHARS: usize = 1024;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Header {
    pub name: String,
    pub description: String,
    pub version: Option<String>,
    #[serde(skip)]
    pub wiring: Wiring,
    /// The systems that it is for. None means any.
    #[serde(skip)]
    pub systems: Vec<String>,
    #[serde(skip)]
    pub is_manual: bool,
}

impl Header {
    /// Reads no further than the front matter. `folder` is the name if it gives none.
    pub fn read(file: &mut dyn BufRead, folder: &str) -> Result<Self> {
        let yaml = front_matter(file)?;
        let parse =
            |yaml: &str| Matter::<YAML>::new().parse::<Value>(&format!("---\n{yaml}\n---\n"));
        let fields = parse(&yaml)
            .or_else(|error| parse(&quote_description(&yaml)).map_err(|_| error))?
            .data
            .unwrap_or_default();
        let description = fields["description"].as_str().filter(|text| !text.trim().is_empty());
        let version = [&fields["metadata"]["version"], &fields["version"]]
            .into_iter()
            .find(|version| !version.is_null());
        let mut wiring: Wiring =
            Option::deserialize(&fields["krawl"]).context("under `krawl`")?.unwrap_or_default();
        wiring.check()?;
        // Other agents keep a skill's needs under their own names.
        let foreign = |path: &str| -> Vec<String> {
            let sections = fields["metadata"]
                .as_object()
                .into_iter()
                .flatten()
                .filter_map(|(_, section)| section.pointer(path)?.as_array());
            sections.flatten().filter_map(|name| Some(name.as_str()?.to_owned())).collect()
        };
        wiring.needs.programs.extend(foreign("/requires/bins"));
        wiring.needs.secrets.extend(foreign("/requires/env"));
        wiring.group = wiring.group.or(fields["metadata"]["category"].as_str().map(str::to_owned));
        Ok(Self {
            systems: foreign("/os"),
            is_manual: fields["disable-model-invocation"] == true,
            name: one_line(
                fields["name"].as_str().filter(|name| !name.trim().is_empty()).unwrap_or(folder),
                64,
            ),
            description: one_line(
                description.context("it has no description")?,
                MAX_DESCRIPTION_CHARS,
            ),
            version: version
                .map(|version| version.as_str().map_or_else(|| version.to_string(), str::to_owned)),
            wiring,
        })
    }
}

/// All that follows the front matter.
pub fn body(file: &mut dyn BufRead) -> Result<String> {
    front_matter(file)?;
    let mut rest = Vec::new();
    file.read_to_end(&mut rest)?;
    Ok(text::tidy(&text::decode(&rest)))
}

fn front_matter(file: &mut dyn BufRead) -> Result<String> {
    let mut yaml: Option<String> = None;
    for line in file.lines() {
        match (line?.trim_start_matches('\u{feff}').trim_end(), &mut yaml) {
            ("", None) => {}
            ("---", None) => yaml = Some(String::new()),
            (_, None) => break,
            ("---", Some(yaml)) => return Ok(std::mem::take(yaml)),
            (line, Some(yaml)) => yaml.extend([line, "\n"]),
        }
    }
    bail!("it has no front matter between two `---` lines")
}

/// Many published descriptions hold an unquoted `: `, which is not YAML.
fn quote_description(yaml: &str) -> String {
    let quote = |line: &str| match line.strip_prefix("description: ") {
        Some(text) => format!("description: {}", Value::from(text)),
        None => line.to_owned(),
    };
    yaml.lines().map(quote).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_front_matter_is_read() {
        let mut file =
            "\u{feff}\r\n---\r\ndescription: Use when: asked\r\nversion: 2\r\n---\r\nThe body"
                .as_bytes();
        let header = Header::read(&mut file, "folder").unwrap();
        let (name, description) = ("folder".into(), "Use when: asked".into());
        assert_eq!(
            header,
            Header { name, description, version: Some("2".into()), ..Header::default() }
        );
        assert_eq!(file, b"The body");
    }

    #[test]
    fn a_broken_header_names_its_fault() {
        let error =
            |text: &str| format!("{:#}", Header::read(&mut text.as_bytes(), "x").unwrap_err());
        assert!(error("# Title").contains("no front matter"));
        assert!(error("---\nname: x\n---").contains("no description"));
        assert!(
            error("---\ndescription: d\nkrawl:\n  triggers: [{when: noon}]\n---").contains("noon")
        );
    }
}
