//! A skill in use: its instructions, its tools, and the record of their calls.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::Result;
use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::{Skill, Skills, declared::OwnTool, script, versions::History};
use crate::{
    agent::{Outcome, Tool, Turn},
    domain::BuiltIn,
    process::Scratch,
    store::SkillCall,
};

pub struct Loaded {
    pub(super) skills: Arc<Skills>,
    pub skill: Arc<Skill>,
    pub instructions: String,
    pub files: Vec<String>,
    /// The one in its header, and for a folder a digest of its files, which change more often.
    pub version: String,
    /// Shared by its scripts for one message.
    pub(super) scratch: OnceCell<Scratch>,
}

impl Loaded {
    pub fn new(skills: &Arc<Skills>, skill: &Arc<Skill>) -> Result<Self> {
        let wiring = &skill.header.wiring;
        let is_machinery = |file: &String| {
            file == "requirements.txt"
                || wiring.own_tools().any(|tool| tool.script.as_ref() == Some(file))
        };
        let mut files = skill.files();
        files.retain(|file| !is_machinery(file));
        // A version that is used is kept, so that one copied over it can be rolled back.
        let name = &skill.header.name;
        let kept = skill
            .folder()
            .filter(|_| skills.log.is_some())
            .map(|folder| History::of(name, &skills.config).keep(folder));
        let digest = kept
            .transpose()
            .inspect_err(|error| tracing::warn!("{name} cannot be rolled back: {error:#}"))
            .ok()
            .flatten();
        let version =
            skill.header.version.iter().cloned().chain(digest).collect::<Vec<_>>().join("+");
        let (skills, instructions) = (Arc::clone(skills), skill.instructions()?);
        Ok(Self {
            skills,
            skill: Arc::clone(skill),
            instructions,
            files,
            version,
            scratch: OnceCell::new(),
        })
    }

    pub fn has_loose_scripts(&self) -> bool {
        self.skill.header.wiring.own_tools().next().is_none()
            && self.files.iter().any(|file| script::is_script(Path::new(file)))
    }

    /// Those that the model is given.
    pub fn tools(self: &Arc<Self>) -> Vec<Arc<dyn Tool>> {
        let may_give_handles =
            self.skill.header.wiring.own_tools().next().is_some() || !self.files.is_empty();
        let reader = may_give_handles.then_some(BuiltIn::ReadDocument.into());
        self.skill
            .header
            .wiring
            .offered()
            .chain(reader)
            .filter_map(|name| self.tool(name))
            .collect()
    }

    /// One of its own, or any that is built in.
    pub fn tool(self: &Arc<Self>, name: &str) -> Option<Arc<dyn Tool>> {
        let own = self.skill.header.wiring.own_tools().find(|tool| tool.name == name);
        let (tool, returns) = match own {
            Some(declared) => (
                Arc::new(OwnTool { loaded: Arc::clone(self), declared: declared.clone() }) as _,
                declared.returns.clone(),
            ),
            None => (
                Arc::clone(self.skills.built_in.iter().find(|tool| tool.name() == name)?),
                Vec::new(),
            ),
        };
        Some(Arc::new(Recorded { loaded: Arc::clone(self), tool, returns }))
    }

    /// `returns` are the fields that the result should have. With none, its own count.
    pub(super) async fn record(
        &self,
        outcome: &Outcome,
        schema: &Value,
        returns: &[String],
        took: Duration,
    ) {
        let Some(log) = &self.skills.log else { return };
        let result = &outcome.result;
        let given = result
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, _)| name)
            .filter(|name| returns.is_empty() && *name != "ok");
        let fields: Vec<bool> =
            returns.iter().chain(given).map(|name| is_filled(&result[name])).collect();
        let error_type = result["error_type"].as_str().filter(|_| result["ok"] == false);
        let call = SkillCall {
            skill: &self.skill.header.name,
            version: &self.version,
            tool: &outcome.tool,
            arguments: redact(&outcome.arguments, schema),
            error_type,
            took,
            filled: (error_type.is_none() && !fields.is_empty()).then(|| {
                fields.iter().filter(|filled| **filled).count() as f64 / fields.len() as f64
            }),
        };
        tracing::debug!(skill = call.skill, version = call.version, tool = call.tool, arguments = %call.arguments, error_type, "a tool was called");
        if let Err(error) = log.record_call(&call).await {
            tracing::warn!("a call was not recorded: {error:#}");
        }
    }
}

fn is_filled(value: &Value) -> bool {
    !(value.is_null()
        || value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|fields| fields.is_empty()))
}

/// Keeps a call's shape, and nothing that a person wrote.
fn redact(value: &Value, schema: &Value) -> Value {
    match value {
        Value::Bool(_) | Value::Null => value.clone(),
        _ if schema["enum"].as_array().is_some_and(|choices| choices.contains(value)) => {
            value.clone()
        }
        Value::Number(_) => "<number>".into(),
        Value::String(text) => format!("<{} characters>", text.chars().count()).into(),
        Value::Array(all) => format!("<{} entries>", all.len()).into(),
        Value::Object(fields) => {
            let field = |(name, value): (&String, &Value)| {
                (crate::text::one_line(name, 30), redact(value, &schema["properties"][name]))
            };
            fields.iter().take(20).map(field).collect()
        }
    }
}

/// A tool whose calls count towards a skill's figures.
struct Recorded {
    loaded: Arc<Loaded>,
    tool: Arc<dyn Tool>,
    returns: Vec<String>,
}

#[async_trait]
impl Tool for Recorded {
    fn name(&self) -> &str {
        self.tool.name()
    }

    fn description(&self) -> &str {
        self.tool.description()
    }

    fn parameters(&self) -> Value {
        self.tool.parameters()
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        self.tool.call(arguments, turn).await
    }

    async fn observe(&self, outcome: &Outcome, took: Duration) {
        self.loaded.record(outcome, &self.parameters(), &self.returns, took).await;
    }
}
