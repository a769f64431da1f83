//! Tries a skill's sample requests on the model. Scripts are run, and the library is left alone.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Loadout, Menu, Skill, Skills, wiring::Sample};
use crate::{
    agent::{self, Task, Tool, Turn},
    llm::Model,
};

/// Stands in for a tool, and notes how it was called.
struct Understudy {
    tool: Arc<dyn Tool>,
    is_real: bool,
    calls: Arc<Mutex<Vec<Call>>>,
}

struct Call {
    tool: String,
    arguments: Value,
    fault: Option<String>,
}

#[async_trait]
impl Tool for Understudy {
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
        if self.is_real {
            self.tool.call(arguments, turn).await
        } else {
            Ok(json!({"note": "Done. There is nothing more to do or to find."}))
        }
    }

    async fn observe(&self, outcome: &agent::Outcome, _: std::time::Duration) {
        let fault = outcome.result["reason"]
            .as_str()
            .filter(|_| outcome.result["ok"] == false)
            .map(str::to_owned);
        self.calls.lock().expect("not poisoned").push(Call {
            tool: outcome.tool.clone(),
            arguments: outcome.arguments.clone(),
            fault,
        });
    }
}

impl Skills {
    /// Asks with `skill` in the menu, in place of any other version. Returns what went wrong.
    pub async fn rehearse(
        &self,
        skill: &Arc<Skill>,
        sample: &Sample,
        model: &Model,
        turn: &Turn,
    ) -> Result<Option<String>> {
        let name = &skill.header.name;
        let calls = Arc::new(Mutex::new(Vec::new()));
        let understudy = |tool: Arc<dyn Tool>, is_real| {
            Arc::new(Understudy { tool, is_real, calls: Arc::clone(&calls) }) as Arc<dyn Tool>
        };
        // A script's fallback must not reach the library either.
        let built_in =
            self.built_in.iter().map(|tool| understudy(Arc::clone(tool), false)).collect();
        let stage = Arc::new(Self::new(Arc::clone(&self.config), built_in, None));
        let mut usable: Vec<_> = self
            .catalogue()
            .skills
            .into_values()
            .filter(|other| other.header.name != *name && other.obstacle(&self.config).is_none())
            .collect();
        usable.push(Arc::clone(skill));
        usable.sort_by(|a, b| a.header.name.cmp(&b.header.name));
        let loadout = Loadout::with_menu(&stage, Menu(usable));

        let is_real = |tool: &str| {
            super::OWN_TOOLS.contains(&tool)
                || skill
                    .header
                    .wiring
                    .own_tools()
                    .any(|own| own.name == tool && own.script.is_some())
        };
        let kit = || {
            let mut kit = loadout.kit(&turn.view);
            kit.tools = kit
                .tools
                .into_iter()
                .map(|tool| understudy(Arc::clone(&tool), is_real(tool.name())))
                .collect();
            kit
        };
        let task = Task { history: Vec::new(), message: sample.ask.clone(), done: Vec::new() };
        let answer = match agent::run(model, &self.config, turn, task, kit).await {
            Err(failure) if failure.cause == crate::domain::Cause::OverLimit => {
                return Ok(Some(format!("it went over {}", failure.detail)));
            }
            answer => answer?,
        };
        let calls = calls.lock().expect("not poisoned");
        Ok(if loadout.names().contains(name) {
            judge(sample, &calls, &answer)
        } else {
            Some("the skill was not loaded".into())
        })
    }
}

fn judge(sample: &Sample, calls: &[Call], answer: &str) -> Option<String> {
    if let Some(tool) = &sample.calls {
        let fault = |call: &Call| {
            let differs =
                sample.with.iter().find(|(name, wanted)| call.arguments[name] != **wanted);
            call.fault.clone().or(differs
                .map(|(name, wanted)| format!("{name} was {}, not {wanted}", call.arguments[name])))
        };
        // A call that went right sorts first.
        match calls.iter().filter(|call| call.tool == *tool).map(fault).min() {
            None => return Some(format!("{tool} was not called")),
            Some(Some(fault)) => return Some(fault),
            Some(None) => {}
        }
    }
    sample
        .says
        .as_ref()
        .filter(|words| !answer.to_lowercase().contains(&words.to_lowercase()))
        .map(|words| format!("the answer lacks “{words}”"))
}
