//! What a tool is, and how one is called.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Outcome, Turn, arguments::conform};
use crate::{
    domain::{Cause, Failure, Language},
    llm::ToolSpec,
};

#[async_trait]
pub trait Tool: Send + Sync {
    fn name(&self) -> &str;

    fn description(&self) -> &str;

    /// A flat JSON Schema.
    fn parameters(&self) -> Value;

    /// `arguments` fit the schema. Returns an object, to which `ok` is added.
    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value>;

    /// Is told of each call, also of one that was refused for its arguments.
    async fn observe(&self, _outcome: &Outcome, _took: Duration) {}

    fn spec(&self) -> ToolSpec {
        ToolSpec::new(self.name())
            .with_description(self.description())
            .with_schema(self.parameters())
    }
}

pub fn arguments<T: DeserializeOwned>(arguments: Value) -> Result<T, Failure> {
    serde_json::from_value(arguments).map_err(|error| Cause::InvalidArguments.with(error))
}

/// Never fails: a failure is a result that the model can read and act on.
pub async fn invoke(tools: &[Arc<dyn Tool>], name: &str, arguments: Value, turn: &Turn) -> Outcome {
    let is_meant = |tool: &&Arc<dyn Tool>| {
        tool.name().replace('-', "_").eq_ignore_ascii_case(&name.replace('-', "_"))
    };
    let (outcome, called) = match tools.iter().find(is_meant) {
        Some(tool) => attempt(&**tool, arguments, turn).await,
        None => {
            let failure = Cause::InvalidArguments
                .with(format!("no tool named {name} is available; load the skill that has it"));
            (
                Outcome {
                    tool: name.to_owned(),
                    arguments,
                    result: failure.to_json(Language::English),
                },
                Err(failure),
            )
        }
    };
    if let Err(failure) = called {
        tracing::info!(tool = name, error_type = %failure.cause, "a tool failed");
        turn.findings().failure = Some(failure);
    }
    Outcome { result: turn.shorten(outcome.result), ..outcome }
}

/// Mends and checks the arguments, and calls the tool.
pub async fn attempt(
    tool: &dyn Tool,
    given: Value,
    turn: &Turn,
) -> (Outcome, Result<Value, Failure>) {
    let began = Instant::now();
    let (arguments, called) = match conform(given.clone(), &tool.parameters()) {
        Ok(arguments) => {
            (arguments.clone(), tool.call(arguments, turn).await.map_err(Failure::from))
        }
        Err(failure) => (given, Err(failure)),
    };
    let mut result = called.clone().unwrap_or_else(|failure| failure.to_json(Language::English));
    result["ok"] = called.is_ok().into();
    let outcome = Outcome { tool: tool.name().to_owned(), arguments, result };
    tool.observe(&outcome, began.elapsed()).await;
    (outcome, called)
}
