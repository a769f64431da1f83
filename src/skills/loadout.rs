//! The skills that one conversation has loaded, and the prompt and tools that follow from them.

use std::{
    collections::BTreeMap,
    fmt::Write,
    sync::{Arc, Mutex, MutexGuard},
};

use anyhow::Result;
use serde_json::json;

use super::{
    Loaded, Menu, Signal, Skills,
    files::{ReadSkillFile, RunScript},
    finding::{FindSkills, LoadSkill},
};
use crate::{
    agent::{self, Kit, Outcome, Tool, Turn},
    domain::{Cause, View},
};

const LISTED_FILES: usize = 60;
const PREAMBLE: &str = include_str!("system_prompt.md");

pub struct Loadout {
    pub(super) skills: Arc<Skills>,
    /// The skills that this library may use, and this machine can.
    pub menu: Menu,
    /// In an order that keeps the prompt the same for the cache.
    loaded: Mutex<BTreeMap<String, Arc<Loaded>>>,
}

impl Loadout {
    /// Skills that have gone since the conversation loaded them are left out.
    pub fn new(skills: &Arc<Skills>, view: &View, already_loaded: &[String]) -> Arc<Self> {
        let usable = skills.catalogue().skills.into_values();
        let usable = usable.filter(|skill| {
            skill.is_allowed(view.library, &view.settings)
                && skill.obstacle(&skills.config).is_none()
        });
        let loadout = Self::with_menu(skills, Menu(usable.collect()));
        already_loaded.iter().for_each(|name| drop(loadout.load(name)));
        loadout
    }

    pub fn with_menu(skills: &Arc<Skills>, menu: Menu) -> Arc<Self> {
        Arc::new(Self { skills: Arc::clone(skills), menu, loaded: Mutex::default() })
    }

    pub fn names(&self) -> Vec<String> {
        self.loaded().keys().cloned().collect()
    }

    /// Loads each skill that `signal` triggers, and runs its tool on each of `values` in turn.
    pub async fn fire(
        self: &Arc<Self>,
        signal: Signal,
        values: &[String],
        turn: &Turn,
    ) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        for skill in &self.menu.0 {
            for trigger in
                skill.header.wiring.triggers.iter().filter(|trigger| trigger.when == signal)
            {
                let tools = self.load(&skill.header.name)?.tools();
                let Some(run) = &trigger.run else { continue };
                for value in values {
                    outcomes.push(
                        agent::invoke(&tools, &run.tool, json!({ &run.argument: value }), turn)
                            .await,
                    );
                }
            }
        }
        Ok(outcomes)
    }

    pub fn kit(self: &Arc<Self>, view: &View) -> Kit {
        let loaded = self.loaded();
        let today = view.settings.today().format("%A, %Y-%m-%d");
        let mut system =
            format!("{PREAMBLE}- Today is {today}.\n\n# Skills\n\n{}", self.menu.text());
        let mut tools: Vec<Arc<dyn Tool>> = vec![Arc::new(LoadSkill(Arc::clone(self)))];
        if self.menu.is_long() {
            tools.push(Arc::new(FindSkills(Arc::clone(self))));
        }
        for (name, skill) in loaded.iter() {
            let _ = write!(system, "\n# Loaded skill: {name}\n\n{}\n", skill.instructions);
            if !skill.files.is_empty() {
                let _ = writeln!(
                    system,
                    "\nIts files: {}",
                    skill.files[..skill.files.len().min(LISTED_FILES)].join(", ")
                );
            }
            let mut offered = skill.tools();
            offered.extend(
                (!skill.files.is_empty()).then(|| Arc::new(ReadSkillFile(Arc::clone(self))) as _),
            );
            offered.extend(
                skill.has_loose_scripts().then(|| Arc::new(RunScript(Arc::clone(self))) as _),
            );
            for tool in offered {
                tools.extend(tools.iter().all(|known| known.name() != tool.name()).then_some(tool));
            }
        }
        Kit { system, tools }
    }

    pub fn load(&self, name: &str) -> Result<Arc<Loaded>> {
        if let Some(loaded) = self.loaded().get(name) {
            return Ok(Arc::clone(loaded));
        }
        let skill = self.menu.get(name).ok_or_else(|| {
            Cause::InvalidArguments.with(format!("there is no skill named {name}"))
        })?;
        let loaded = Arc::new(Loaded::new(&self.skills, skill)?);
        self.loaded().insert(name.to_owned(), Arc::clone(&loaded));
        Ok(loaded)
    }

    fn loaded(&self) -> MutexGuard<'_, BTreeMap<String, Arc<Loaded>>> {
        self.loaded.lock().expect("not poisoned")
    }
}
