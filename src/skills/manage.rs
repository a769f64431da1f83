//! Making, installing, removing and rolling back skills.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result, bail};

use super::{
    Skill,
    catalogue::{SHIPPED, Watcher, skill_files},
    script,
    versions::{History, folder_name, place},
};
use crate::{
    config::Config,
    domain::{Cause, Failure, Progress, Stage},
    process::{self, Scratch},
    text::links,
};

const TEMPLATE: [(&str, &str); 2] = [
    ("SKILL.md", include_str!("template/SKILL.md")),
    ("scripts/main.py", include_str!("template/main.py")),
];

pub struct Manager<'a>(pub &'a Config);

/// Skills that can be installed. They last as long as this does.
pub struct Found {
    pub files: Vec<PathBuf>,
    _scratch: Scratch,
}

fn invalid(reason: impl ToString) -> Failure {
    Cause::InvalidInput.with(reason.to_string())
}

impl Manager<'_> {
    /// Writes a skill that works as it is, and returns its folder.
    pub fn create(&self, name: &str) -> Result<PathBuf> {
        if !super::advice::is_portable_name(name) {
            bail!(invalid("a name has up to 64 small letters, digits and hyphens"));
        }
        let folder = self.0.skills_dir().join(name);
        if folder.exists()
            || Watcher::default().catalogue(&self.0.skills_dir()).skills.contains_key(name)
        {
            bail!(invalid(format!("there is a skill named {name} already")));
        }
        fs::create_dir_all(folder.join("scripts"))
            .with_context(|| format!("cannot create {}", folder.display()))?;
        for (path, text) in TEMPLATE {
            fs::write(
                folder.join(path),
                text.replace("SKILL_NAME", name).replace("TOOL_NAME", &name.replace('-', "_")),
            )?;
        }
        Ok(folder)
    }

    /// `source` is a folder, a git repository, or the name of one of Krawl's examples.
    pub async fn find(&self, source: &str, progress: &Progress) -> Result<Found> {
        let scratch = Scratch::new(self.0).await?;
        let path = Path::new(source);
        let root = if path.exists() {
            let path = path.canonicalize()?;
            if path.is_file() { path.with_file_name("") } else { path }
        } else if let Some(example) = SHIPPED.get_dir(Path::new("examples").join(source)) {
            fs::create_dir_all(scratch.path().join(example.path()))?;
            example.extract(scratch.path())?;
            scratch.path().join(example.path())
        } else if source.contains("://") || source.starts_with("git@") {
            progress.begin(Stage::Downloading, "git");
            clone(source, scratch.path()).await?
        } else {
            let examples = SHIPPED.get_dir("examples").into_iter().flat_map(|all| all.dirs());
            let names: Vec<_> =
                examples.filter_map(|example| example.path().file_name()?.to_str()).collect();
            bail!(invalid(format!(
                "{source} is not a folder, a git address or an example ({})",
                names.join(", ")
            )));
        };
        let mut files = skill_files(&root);
        // Repositories have a blank to start from, and one that is linked to could be any file.
        files.retain(|file| {
            !file.is_symlink()
                && file.strip_prefix(&root).is_ok_and(|inner| !inner.starts_with("template"))
        });
        if files.is_empty() {
            bail!(invalid("it has no SKILL.md"));
        }
        Ok(Found { files, _scratch: scratch })
    }

    /// Its packages come first, so an update that cannot be had changes nothing.
    pub async fn install(&self, skill: &Skill, progress: &Progress) -> Result<Skill> {
        let (name, from) = (&skill.header.name, skill.folder().context("it has no folder")?);
        script::prepare(skill, self.0, progress).await?;
        let (history, to) = (History::of(name, self.0), self.folder_of(name)?);
        if to.exists() {
            history.set_aside(&to)?;
        }
        history.keep(from)?;
        place(from, &to)?;
        read(&to)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let folder = self.folder_of(name)?;
        if !folder.exists() {
            bail!(invalid(format!("no skill named {name} is installed")));
        }
        History::of(name, self.0).set_aside(&folder)?;
        Ok(fs::remove_dir_all(folder)?)
    }

    /// Goes back one version, or brings back a skill that was removed.
    pub fn roll_back(&self, name: &str) -> Result<Skill> {
        let (history, folder) = (History::of(name, self.0), self.folder_of(name)?);
        let current = Some(folder.as_path()).filter(|folder| folder.exists());
        let earlier = history
            .before(current)?
            .ok_or_else(|| invalid(format!("{name} has no earlier version")))?;
        current.map(|folder| history.set_aside(folder)).transpose()?;
        place(&earlier, &folder)?;
        history.go_back_to(&earlier)?;
        read(&folder)
    }

    /// The version before the one that is in use.
    pub fn previous(&self, skill: &Skill) -> Result<Option<Skill>> {
        let Some(folder) = skill.folder() else { return Ok(None) };
        let earlier = History::of(&skill.header.name, self.0).before(Some(folder))?;
        Ok(earlier
            .and_then(|folder| read(&folder).ok())
            .filter(|earlier| earlier.header.name == skill.header.name))
    }

    /// Where a skill of this name is, or would be put.
    fn folder_of(&self, name: &str) -> Result<PathBuf> {
        let root = self.0.skills_dir();
        let named = skill_files(&root)
            .into_iter()
            .filter_map(|file| Skill::on_disk(&file).ok())
            .filter(|skill| skill.header.name == name);
        let found = named
            .min_by_key(|skill| !skill.is_in_own_folder())
            .and_then(|skill| Some(skill.folder()?.to_owned()));
        let folder =
            found.filter(|folder| *folder != root).unwrap_or_else(|| root.join(folder_name(name)));
        let is_other = |file: &PathBuf| {
            file.parent() != Some(&folder)
                || Skill::on_disk(file).is_ok_and(|skill| skill.header.name != name)
        };
        if skill_files(&folder).iter().any(is_other) {
            bail!(invalid(format!("{} holds a skill of another name", folder.display())));
        }
        Ok(folder)
    }
}

fn read(folder: &Path) -> Result<Skill> {
    Skill::on_disk(skill_files(folder).first().context("it has no SKILL.md")?)
}

/// Returns the folder to look in, which an address such as `…/tree/main/skills/pdf` narrows.
async fn clone(address: &str, scratch: &Path) -> Result<PathBuf> {
    let (repository, inside) = address.split_once("/tree/").unwrap_or((address, ""));
    let (branch, inner) = inside.split_once('/').unwrap_or((inside, ""));
    let name = repository
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .rsplit('/')
        .next()
        .unwrap_or_default();
    let checkout = scratch.join(folder_name(name));
    // With the operator's own settings, and their terminal if it asks for a password.
    let mut git = tokio::process::Command::new(
        which::which("git").map_err(|_| invalid("git is not installed"))?,
    );
    git.args(["clone", "--quiet", "--depth=1"])
        .args((!branch.is_empty()).then(|| format!("--branch={branch}")));
    let ended = git
        .args(["--", repository])
        .arg(&checkout)
        .stdin(Stdio::inherit())
        .kill_on_drop(true)
        .output()
        .await?;
    if !ended.status.success() {
        let said = String::from_utf8_lossy(&ended.stderr);
        let reason = said
            .lines()
            .find(|line| line.starts_with("fatal"))
            .unwrap_or(process::last_line(&said));
        bail!(invalid(format!("git: {}", links::remove_addresses(reason))));
    }
    fs::remove_dir_all(checkout.join(".git"))?;
    Ok(checkout.join(inner))
}
