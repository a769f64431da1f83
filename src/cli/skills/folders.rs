//! The commands that work on skills' folders.

use std::{path::Path, sync::Arc};

use anyhow::{Result, bail};
use serde_json::json;

use super::FolderCommand;
use crate::{
    cli::Terminal,
    config::Config,
    domain::{Cause, Failure, RichText, Style},
    skills::{Manager, Skill, Skills, advice},
    text::one_line,
};

struct Folders<'a> {
    config: &'a Config,
    terminal: &'a Terminal,
    skills: Skills,
}

impl FolderCommand {
    pub async fn run(self, config: Arc<Config>, terminal: &Terminal) -> Result<()> {
        let folders = Folders {
            skills: Skills::new(Arc::clone(&config), Vec::new(), None),
            config: &config,
            terminal,
        };
        let (manager, language) = (Manager(&config), terminal.language);
        match self {
            Self::List => folders
                .skills
                .catalogue()
                .skills
                .values()
                .for_each(|skill| folders.show(skill, None, &[])),
            Self::New { name } => {
                let folder = manager.create(&name)?.display().to_string();
                let values =
                    [("folder", folder.as_str().into()), ("tool", name.replace('-', "_").into())];
                terminal.print(
                    json!({"ok": true, "name": name, "folder": folder}),
                    language.say_with("skill-created", values),
                );
            }
            Self::Check { skill } => folders.check(skill.as_deref()).await?,
            Self::Install { source, only } => folders.install(&source, &only).await?,
            Self::Rollback { name } => {
                folders.show(&manager.roll_back(&name)?, Some("skill-restored"), &[])
            }
            Self::Remove { name } => {
                manager.remove(&name)?;
                terminal.print(
                    json!({"ok": true, "name": name}),
                    language.say_with("skill-removed", [("name", name.as_str().into())]),
                );
            }
        }
        Ok(())
    }
}

impl Folders<'_> {
    async fn install(&self, source: &str, only: &[String]) -> Result<()> {
        let manager = Manager(self.config);
        let found = manager.find(source, &self.terminal.progress()).await?;
        let mut missing = only.to_vec();
        for file in &found.files {
            let skill = Skill::on_disk(file);
            let name =
                skill.as_ref().map_or_else(|_| short(file), |skill| skill.header.name.clone());
            if !only.is_empty() && !only.contains(&name) {
                continue;
            }
            missing.retain(|wanted| *wanted != name);
            match async { manager.install(&skill?, &self.terminal.progress()).await }.await {
                Ok(skill) => self.show(&skill, Some("skill-installed"), &[]),
                Err(error) => self
                    .terminal
                    .fail(None, &Failure::classify(&error.context(name), Cause::InvalidInput)),
            }
        }
        if !missing.is_empty() {
            bail!(
                Cause::InvalidInput.with(format!("it has no skill named {}", missing.join(" or ")))
            );
        }
        Ok(())
    }

    async fn check(&self, wanted: Option<&str>) -> Result<()> {
        let mut catalogue = self.skills.catalogue();
        let mut checked: Vec<Arc<Skill>> = Vec::new();
        match wanted {
            None => checked.extend(std::mem::take(&mut catalogue.skills).into_values()),
            Some(name)
                if let Some(skill) =
                    catalogue.skills.remove(name).filter(|_| !Path::new(name).exists()) =>
            {
                checked.push(skill);
                catalogue.broken.clear();
            }
            Some(name) => {
                catalogue.broken.clear();
                let installed = self.config.skills_dir().join(name);
                let folder =
                    [Path::new(name), &installed].into_iter().find(|folder| folder.exists());
                let folder = folder.ok_or_else(|| {
                    Cause::InvalidInput.with(format!("there is no skill or folder named {name}"))
                })?;
                for file in Manager(self.config)
                    .find(&folder.to_string_lossy(), &self.terminal.progress())
                    .await?
                    .files
                {
                    match Skill::on_disk(&file) {
                        Ok(skill) => checked.push(Arc::new(skill)),
                        Err(error) => catalogue.broken.push((file, format!("{error:#}"))),
                    }
                }
            }
        }
        for (file, fault) in &catalogue.broken {
            self.terminal
                .fail(None, &Cause::InvalidInput.with(format!("{}: {fault}", file.display())));
        }
        let all: Vec<&Skill> =
            checked.iter().chain(catalogue.skills.values()).map(Arc::as_ref).collect();
        for (skill, advice) in checked.iter().zip(advice::advise(&all, checked.len())) {
            self.show(
                skill,
                Some(if advice.is_empty() { "skill-sound" } else { "skill-loads" }),
                &advice,
            );
        }
        Ok(())
    }

    /// With what it is given, which an owner should know before its first use.
    fn show(&self, skill: &Skill, news: Option<&str>, advice: &[String]) {
        let (header, language, obstacle) =
            (&skill.header, self.terminal.language, skill.obstacle(self.config));
        let needs = &header.wiring.needs;
        let mut text = RichText::default();
        text.push(Style::Bold, &header.name).plain(
            header.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default(),
        );
        match news {
            Some(key) => text.plain(format!(": {}", language.say(key))),
            None => text.line().plain(one_line(&header.description, 200)),
        };
        for (key, names) in [("skill-hosts", &needs.hosts), ("skill-secrets", &needs.secrets)]
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
        {
            text.line().plain(language.say_with(key, [("names", names.join(", ").into())]));
        }
        let unavailable = obstacle.as_ref().map(|reason| {
            language.say_with("skill-unavailable", [("reason", reason.as_str().into())])
        });
        for warning in unavailable.iter().chain(advice) {
            text.line().plain(format!("⚠️ {warning}"));
        }
        let mut row = json!(header);
        (row["ok"], row["unavailable"], row["folder"], row["warnings"]) = (
            json!(true),
            json!(obstacle),
            json!(skill.folder().map(Path::to_string_lossy)),
            json!(advice),
        );
        (row["tools"], row["hosts"], row["secrets"]) =
            (header.wiring.offered().collect(), json!(needs.hosts), json!(needs.secrets));
        self.terminal.print(row, text);
    }
}

/// The name of a SKILL.md's folder.
fn short(file: &Path) -> String {
    file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
}
