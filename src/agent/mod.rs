//! The loop that alternates the model and its tools. It knows no platform and no skill.

pub mod arguments;
mod documents;
mod tool;
mod turn;

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use serde_json::Value;
use tokio::time::Instant;
pub use tool::{Tool, arguments, attempt, invoke};
pub use turn::{Focus, Turn};

use crate::{
    config::Config,
    domain::{Cause, Failure, Stage},
    llm::{ChatMessage, ChatRequest, Completion, Model},
};

/// The system prompt and the tools on offer. A tool may change them, by loading a skill.
pub struct Kit {
    pub system: String,
    pub tools: Vec<Arc<dyn Tool>>,
}

/// A tool call that has been made.
#[derive(Clone)]
pub struct Outcome {
    pub tool: String,
    pub arguments: Value,
    pub result: Value,
}

pub struct Task {
    /// Earlier questions and answers, as plain text.
    pub history: Vec<(String, String)>,
    pub message: String,
    /// Tools that ran before the model was asked.
    pub done: Vec<Outcome>,
}

/// Returns the model's closing text.
pub async fn run(
    model: &Model,
    config: &Config,
    turn: &Turn,
    mut task: Task,
    kit: impl Fn() -> Kit,
) -> Result<String, Failure> {
    // Tools have limits of their own: a transcription may rightly take an hour.
    let mut model_time = Duration::from_secs(config.max_turn_seconds);
    let out_of_time = |_| {
        Cause::OverLimit.with(format!("{} s (KRAWL_MAX_TURN_SECONDS)", config.max_turn_seconds))
    };
    let progress = turn.outbox.progress();
    let show = |text: &str| progress.begin(Stage::Answering, text);
    let mut request = ChatRequest::default();
    for _ in 0..config.max_steps {
        let kit = kit();
        // Reasoning is signed together with the prompt and tools that it was made under, and
        // cannot be replayed under others. Within one kit, the request only ever grows.
        if request.system.as_ref() != Some(&kit.system) {
            request = fresh_request(&kit, &task);
        }
        let asked = Instant::now();
        let completion =
            tokio::time::timeout(model_time, model.complete(&request, &progress.meter, show))
                .await
                .map_err(out_of_time)??;
        model_time = model_time.saturating_sub(asked.elapsed());
        let (message, calls) = match completion {
            Completion::Text(text) => return Ok(text),
            Completion::ToolCalls { message, calls } => (message, calls),
        };

        let results = join_all(
            calls
                .iter()
                .map(|call| invoke(&kit.tools, &call.fn_name, call.fn_arguments.clone(), turn)),
        )
        .await;
        let answered: Vec<_> =
            calls.into_iter().zip(results.iter().map(|outcome| outcome.result.clone())).collect();
        request.messages.extend([message, model.tool_results(&answered)]);
        task.done.extend(results);
    }
    Err(Cause::OverLimit.with(format!("{} steps (KRAWL_MAX_STEPS)", config.max_steps)))
}

/// A request with no tool calls in it. The results so far come along as plain text.
fn fresh_request(kit: &Kit, task: &Task) -> ChatRequest {
    let mut messages: Vec<ChatMessage> = task
        .history
        .iter()
        .flat_map(|(asked, answered)| [ChatMessage::user(asked), ChatMessage::assistant(answered)])
        .collect();
    let mut text = task.message.clone();
    for Outcome { tool, arguments, result } in &task.done {
        // Escaped, so that saved text cannot close the tag and speak as the user.
        let call = format!("{tool} {arguments}\n{result}").replace('<', "\\u003c");
        text.push_str(&format!("\n\n<tool_result>\n{call}\n</tool_result>"));
    }
    messages.push(ChatMessage::user(text));
    let mut request = ChatRequest::new(messages).with_system(&kit.system);
    request.tools = Some(kit.tools.iter().map(|tool| tool.spec()).collect::<Vec<_>>())
        .filter(|tools| !tools.is_empty());
    request
}
