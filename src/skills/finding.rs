//! The tools with which the model finds and loads skills.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use serde_json::{Value, json};

use super::Loadout;
use crate::agent::{Tool, Turn};

pub struct LoadSkill(pub Arc<Loadout>);

#[async_trait]
impl Tool for LoadSkill {
    fn name(&self) -> &str {
        "load_skill"
    }

    fn description(&self) -> &str {
        "Load a skill from the list, to get its instructions and tools."
    }

    fn parameters(&self) -> Value {
        let mut name = json!({"type": "string"});
        if !self.0.menu.is_long() {
            name["enum"] = self.0.menu.0.iter().map(|skill| skill.header.name.as_str()).collect();
        }
        json!({"type": "object", "properties": {"skill_name": name}, "required": ["skill_name"]})
    }

    async fn call(&self, arguments: Value, _: &Turn) -> Result<Value> {
        let loaded = self.0.load(arguments["skill_name"].as_str().unwrap_or_default())?;
        Ok(json!({"loaded": loaded.skill.header.name}))
    }
}

pub struct FindSkills(pub Arc<Loadout>);

#[async_trait]
impl Tool for FindSkills {
    fn name(&self) -> &str {
        "find_skills"
    }

    fn description(&self) -> &str {
        "Find skills by a group, or by words in English and Chinese."
    }

    fn parameters(&self) -> Value {
        json!({"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]})
    }

    async fn call(&self, arguments: Value, _: &Turn) -> Result<Value> {
        let found = self.0.menu.find(arguments["query"].as_str().unwrap_or_default());
        Ok(json!({"skills": found.iter().map(|skill| &skill.header).collect::<Vec<_>>()}))
    }
}
