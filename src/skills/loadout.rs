//! The skills that one conversation has loaded, and the prompt and tools that follow from them.

use std::{
    collections::BTreeMap,
    fmt::Write,
    sync::{Arc, Mutex, MutexGuard},
};

use anyhow::Result;
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Signal, Skills};
use crate::{
    agent::{self, Kit, Outcome, Tool, Turn},
    domain::Cause,
};

const PREAMBLE: &str = include_str!("system_prompt.md");

pub struct Loadout {
    skills: Arc<Skills>,
    /// Every built-in tool. Only those that a loaded skill names are offered.
    built_in: Vec<Arc<dyn Tool>>,
    /// Instructions by skill, in an order that keeps the prompt the same for the cache.
    loaded: Mutex<BTreeMap<String, String>>,
}

impl Loadout {
    /// Skills that have gone since the conversation loaded them are left out.
    pub fn new(
        skills: Arc<Skills>,
        built_in: Vec<Arc<dyn Tool>>,
        already_loaded: &[String],
    ) -> Arc<Self> {
        let instructions =
            |name: &String| Some((name.clone(), skills.0.get(name)?.instructions().ok()?));
        let loaded = Mutex::new(already_loaded.iter().filter_map(instructions).collect());
        Arc::new(Self { skills, built_in, loaded })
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
        for skill in self.skills.0.values() {
            for trigger in &skill.header.wiring.triggers {
                if trigger.when != signal {
                    continue;
                }
                self.load(&skill.header.name)?;
                let Some(run) = &trigger.run else { continue };
                for value in values {
                    outcomes.push(
                        agent::invoke(
                            &self.kit(turn).tools,
                            &run.tool,
                            json!({ &run.argument: value }),
                            turn,
                        )
                        .await,
                    );
                }
            }
        }
        Ok(outcomes)
    }

    pub fn kit(self: &Arc<Self>, turn: &Turn) -> Kit {
        let loaded = self.loaded();
        let today = turn.view.settings.today().format("%A, %Y-%m-%d");
        let mut system = format!("{PREAMBLE}- Today is {today}.\n\n# Skills\n\n");
        for header in self.skills.headers() {
            let _ = writeln!(system, "- {}: {}", header.name, header.description);
        }
        for (name, instructions) in loaded.iter() {
            let _ = write!(system, "\n# Loaded skill: {name}\n\n{instructions}\n");
        }
        let is_offered = |tool: &&Arc<dyn Tool>| {
            let mut headers =
                self.skills.headers().filter(|header| loaded.contains_key(&header.name));
            headers.any(|header| header.wiring.tools.iter().any(|name| name == tool.name()))
        };
        let mut tools: Vec<Arc<dyn Tool>> = vec![Arc::new(LoadSkill(Arc::clone(self)))];
        tools.extend(self.built_in.iter().filter(is_offered).cloned());
        Kit { system, tools }
    }

    fn load(&self, name: &str) -> Result<()> {
        let skill = self.skills.0.get(name).ok_or_else(|| {
            Cause::InvalidArguments.with(format!("there is no skill named {name}"))
        })?;
        if !self.loaded().contains_key(name) {
            let instructions = skill.instructions()?;
            self.loaded().insert(name.to_owned(), instructions);
        }
        Ok(())
    }

    fn loaded(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.loaded.lock().expect("not poisoned")
    }
}

struct LoadSkill(Arc<Loadout>);

#[async_trait]
impl Tool for LoadSkill {
    fn name(&self) -> &str {
        "load_skill"
    }

    fn description(&self) -> &str {
        "Load a skill from the list, to get its instructions and tools."
    }

    fn parameters(&self) -> Value {
        let names: Vec<&String> = self.0.skills.0.keys().collect();
        json!({"type": "object", "properties": {"skill_name": {"type": "string", "enum": names}}, "required": ["skill_name"]})
    }

    async fn call(&self, arguments: Value, _: &Turn) -> Result<Value> {
        #[derive(Deserialize)]
        struct Arguments {
            skill_name: String,
        }
        let Arguments { skill_name } = agent::arguments(arguments)?;
        self.0.load(&skill_name)?;
        Ok(json!({"loaded": skill_name}))
    }
}
