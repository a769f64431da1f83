//! What a tool is, and how one is called.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Outcome, Turn};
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

    /// Returns an object, to which `ok` is added.
    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value>;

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
    let called = match tools.iter().find(|tool| tool.name() == name) {
        Some(tool) => tool.call(arguments.clone(), turn).await.map_err(Failure::from),
        None => Err(Cause::InvalidArguments
            .with(format!("no tool named {name} is available; load the skill that has it"))),
    };
    let result = match called {
        Ok(mut result) => {
            result["ok"] = true.into();
            result
        }
        Err(failure) => {
            tracing::info!(tool = name, error_type = %failure.cause, "a tool failed");
            turn.findings().failure = Some(failure.clone());
            failure.to_json(Language::English)
        }
    };
    Outcome { tool: name.to_owned(), arguments, result }
}
