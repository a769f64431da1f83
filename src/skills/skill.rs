//! One skill: its header, and the files that are read only when they are wanted.

use std::{
    fs::File,
    io::{BufRead, BufReader, Cursor},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use super::{Header, header, script};
use crate::{
    config::Config,
    domain::{Cause, LibraryId, Settings},
    process::Sandbox,
};

/// Krawl is of no use without these, so every library has them.
const CORE: [&str; 3] = ["link_ingest", "knowledge_query", "library_tidy"];
/// What follows this in a skill's instructions is for other agents.
const FOR_OTHERS: &str = "## Outside Krawl";

pub struct Skill {
    pub header: Header,
    pub source: Source,
}

pub enum Source {
    Bundled(&'static [u8]),
    /// The path of its SKILL.md.
    OnDisk(PathBuf),
}

impl Source {
    fn open(&self) -> Result<Box<dyn BufRead>> {
        Ok(match self {
            Self::Bundled(contents) => Box::new(Cursor::new(*contents)),
            Self::OnDisk(path) => Box::new(BufReader::new(File::open(path)?)),
        })
    }
}

impl Skill {
    /// `file` is the path of its SKILL.md.
    pub fn read(source: Source, file: &Path) -> Result<Self> {
        let folder = file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        Ok(Self { header: Header::read(&mut source.open()?, &folder)?, source })
    }

    pub fn on_disk(file: &Path) -> Result<Self> {
        Self::read(Source::OnDisk(file.to_owned()), file)
    }

    pub fn folder(&self) -> Option<&Path> {
        if let Source::OnDisk(file) = &self.source { file.parent() } else { None }
    }

    pub fn is_in_own_folder(&self) -> bool {
        self.folder().is_some_and(|folder| folder.ends_with(&self.header.name))
    }

    pub fn instructions(&self) -> Result<String> {
        let body = header::body(&mut self.source.open()?)
            .with_context(|| format!("cannot read the skill {}", self.header.name))?;
        Ok(body.split(FOR_OTHERS).next().unwrap_or_default().trim_end().to_owned())
    }

    /// The files beside its SKILL.md, the shallowest first.
    pub fn files(&self) -> Vec<String> {
        let Some(folder) = self.folder() else { return Vec::new() };
        let entries = WalkDir::new(folder)
            .max_depth(4)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !is_clutter(entry.file_name()));
        let mut files: Vec<_> = entries
            .flatten()
            .filter(|entry| {
                entry.file_type().is_file() && !entry.file_name().eq_ignore_ascii_case("SKILL.md")
            })
            .collect();
        files.sort_by_key(walkdir::DirEntry::depth);
        files
            .iter()
            .filter_map(|file| Some(file.path().strip_prefix(folder).ok()?.to_str()?.to_owned()))
            .collect()
    }

    /// Where a file of its own is. No link or `..` leads out of the folder, or to a hidden file.
    pub fn locate(&self, path: &str) -> Result<PathBuf> {
        let find = || {
            let folder = self.folder()?.canonicalize().ok()?;
            let file = folder.join(path).canonicalize().ok()?;
            (file.is_file() && !file.strip_prefix(folder).ok()?.iter().any(is_clutter))
                .then_some(file)
        };
        match find() {
            Some(file) => Ok(file),
            None => bail!(
                Cause::InvalidArguments.with(format!("{} has no file {path}", self.header.name))
            ),
        }
    }

    /// Why it cannot be used on this machine, if it cannot.
    pub fn obstacle(&self, config: &Config) -> Option<String> {
        let Header { wiring, systems, is_manual, .. } = &self.header;
        let scripts: Vec<&str> =
            wiring.own_tools().filter_map(|tool| tool.script.as_deref()).collect();
        let interpreters = scripts.iter().filter_map(|path| script::interpreter(Path::new(path)));
        let mut programs = wiring.needs.programs.iter().map(String::as_str).chain(interpreters);
        let this_system = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
        if *is_manual {
            Some("its header keeps it from models (disable-model-invocation)".into())
        } else if !systems.is_empty() && !systems.iter().any(|system| system == this_system) {
            Some(format!("it is for {}", systems.join(" or ")))
        } else if let Some(name) =
            wiring.needs.secrets.iter().find(|name| config.secret(name).is_none())
        {
            Some(format!("KRAWL_SECRET_{} is not set", name.to_uppercase()))
        } else if let Some(name) =
            programs.find(|name| !script::is_python(name) && which::which(name).is_err())
        {
            Some(format!("the program {name} is not installed"))
        } else if let Some(path) = scripts.iter().find(|path| self.locate(path).is_err()) {
            Some(format!("its script {path} is missing"))
        } else {
            no_sandbox(config).filter(|_| !scripts.is_empty())
        }
    }

    /// A skill that has the operator's secrets works for others only once it is listed for them.
    pub fn is_allowed(&self, library: LibraryId, settings: &Settings) -> bool {
        let name = &self.header.name;
        match &settings.skills {
            _ if CORE.contains(&name.as_str()) => true,
            Some(listed) => listed.contains(name),
            None => library == LibraryId::HOME || self.header.wiring.needs.secrets.is_empty(),
        }
    }
}

/// Why scripts are refused, if they are.
pub fn no_sandbox(config: &Config) -> Option<String> {
    Sandbox::obstacle()
        .filter(|_| config.sandbox)
        .map(|reason| format!("scripts run only in the sandbox, and {reason}"))
}

pub fn is_clutter(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "node_modules" || name == "__pycache__"
}
