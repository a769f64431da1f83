//! Finds skills, and knows each by its front matter alone until it is needed.

mod header;
mod loadout;

use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufReader, Cursor},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
pub use header::{Header, Signal};
use include_dir::{Dir, include_dir};
pub use loadout::Loadout;

use crate::domain::{Cause, Failure};

static BUNDLED: Dir = include_dir!("$CARGO_MANIFEST_DIR/skills");
const FILE_NAMES: [&str; 2] = ["SKILL.md", "skill.md"];

pub struct Skill {
    pub header: Header,
    file: SkillFile,
}

enum SkillFile {
    Bundled(&'static [u8]),
    OnDisk(PathBuf),
}

impl SkillFile {
    fn open(&self) -> Result<Box<dyn std::io::BufRead>> {
        Ok(match self {
            Self::Bundled(contents) => Box::new(Cursor::new(*contents)),
            Self::OnDisk(path) => Box::new(BufReader::new(File::open(path)?)),
        })
    }
}

impl Skill {
    fn read(file: SkillFile, folder: &Path) -> Result<Self> {
        let folder = folder.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self { header: Header::read(&mut file.open()?, &folder)?, file })
    }

    fn instructions(&self) -> Result<String> {
        header::body(&mut self.file.open()?)
            .with_context(|| format!("cannot read the skill {}", self.header.name))
    }
}

/// Every skill, by name.
pub struct Skills(BTreeMap<String, Skill>);

impl Skills {
    /// The bundled skills and those in `folder`, which win. A broken one is a warning.
    pub fn discover(folder: Option<&Path>) -> Result<Self, Failure> {
        let bundled = BUNDLED.dirs().filter_map(|skill| {
            let file = skill.get_file(skill.path().join(FILE_NAMES[0]))?;
            Some((SkillFile::Bundled(file.contents()), file.path().to_owned()))
        });
        let own = folder.map(skill_files).transpose()?.unwrap_or_default();
        let mut skills = BTreeMap::new();
        for (file, path) in
            bundled.chain(own.into_iter().map(|path| (SkillFile::OnDisk(path.clone()), path)))
        {
            match Skill::read(file, path.parent().unwrap_or(&path)) {
                Ok(skill) => {
                    if let Some(Skill { header, file: SkillFile::OnDisk(other) }) =
                        skills.insert(skill.header.name.clone(), skill)
                    {
                        tracing::warn!(
                            "skipping {}: {} is also named {}",
                            other.display(),
                            path.display(),
                            header.name
                        );
                    }
                }
                Err(error) => tracing::warn!("skipping {}: {error:#}", path.display()),
            }
        }
        Ok(Self(skills))
    }

    pub fn headers(&self) -> impl Iterator<Item = &Header> {
        self.0.values().map(|skill| &skill.header)
    }
}

fn skill_files(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let entries = std::fs::read_dir(folder).map_err(|error| {
        Cause::Settings.with(format!(
            "cannot read {} (KRAWL_SKILLS_DIR): {}",
            folder.display(),
            error.kind()
        ))
    })?;
    let mut files: Vec<PathBuf> = (entries.flatten())
        .filter_map(|entry| {
            FILE_NAMES.iter().map(|name| entry.path().join(name)).find(|file| file.is_file())
        })
        .collect();
    files.sort();
    Ok(files)
}
