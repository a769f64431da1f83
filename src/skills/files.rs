//! The tools with which the model reads a skill's files, and runs the scripts that it does not declare.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, bail};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Loadout,
    script::{self, Invocation},
};
use crate::{
    agent::{self, Outcome, Tool, Turn},
    domain::{Cause, Document},
    text,
};

pub struct ReadSkillFile(pub Arc<Loadout>);

#[derive(Deserialize)]
struct Arguments {
    skill_name: String,
    path: String,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    input: String,
    document: Option<String>,
}

impl Loadout {
    async fn record(&self, outcome: &Outcome, schema: &Value, took: Duration) {
        let name =
            outcome.arguments["skill_name"].as_str().filter(|name| self.menu.get(name).is_some());
        if let Some(Ok(loaded)) = name.map(|name| self.load(name)) {
            loaded.record(outcome, schema, &[], took).await;
        }
    }
}

#[async_trait]
impl Tool for ReadSkillFile {
    fn name(&self) -> &str {
        "read_skill_file"
    }

    fn description(&self) -> &str {
        "Read one of a skill's files."
    }

    fn parameters(&self) -> Value {
        let text = json!({"type": "string"});
        json!({"type": "object", "properties": {"skill_name": text, "path": text}, "required": ["skill_name", "path"]})
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        let Arguments { skill_name, path, .. } = agent::arguments(arguments)?;
        let file = self.0.load(&skill_name)?.skill.locate(&path)?;
        self.0.skills.config.page_limit().check(file.metadata()?.len())?;
        let text = text::tidy(&text::decode(&tokio::fs::read(file).await?));
        Ok(json!({"document": turn.keep(Document { title: path, text, ..Document::default() })}))
    }

    async fn observe(&self, outcome: &Outcome, took: Duration) {
        self.0.record(outcome, &self.parameters(), took).await;
    }
}

pub struct RunScript(pub Arc<Loadout>);

#[async_trait]
impl Tool for RunScript {
    fn name(&self) -> &str {
        "run_script"
    }

    fn description(&self) -> &str {
        "Run one of a skill's scripts, and get what it prints. There is no shell. Files that it writes last for this message."
    }

    fn parameters(&self) -> Value {
        let text = json!({"type": "string"});
        let properties = json!({
            "skill_name": text, "path": text, "arguments": {"type": "array", "items": text},
            "input": {"type": "string", "description": "Its standard input."},
            "document": {"type": "string", "description": "A handle, whose text is the input."},
        });
        json!({"type": "object", "properties": properties, "required": ["skill_name", "path"]})
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        let Arguments { skill_name, path, arguments, input, document } =
            agent::arguments(arguments)?;
        let loaded = self.0.load(&skill_name)?;
        if !loaded.has_loose_scripts() {
            bail!(Cause::InvalidArguments.with(format!("{skill_name} is used through its tools")));
        }
        let input = document
            .map(|handle| turn.document(&handle))
            .transpose()?
            .map_or(input, |document| document.text);
        let printed = script::run(
            &loaded,
            Invocation { path: &path, arguments: &arguments, input: &input, links: Vec::new() },
            turn,
        )
        .await?;
        let output =
            turn.keep(Document { title: path, text: printed.output, ..Document::default() });
        match printed.fault {
            Some(fault) => bail!(
                Cause::Script
                    .with(format!("{fault} {}", output["text"].as_str().unwrap_or_default()))
            ),
            None => Ok(json!({"document": output})),
        }
    }

    async fn observe(&self, outcome: &Outcome, took: Duration) {
        self.0.record(outcome, &self.parameters(), took).await;
    }
}
