//! A scripted model that speaks both protocols, and refuses what their servers refuse:
//! unanswered calls, reasoning that is not sent back (DeepSeek), and reasoning that is sent
//! back under another prompt, tool list or history (Anthropic).

use std::{
    collections::VecDeque,
    hash::{DefaultHasher, Hash, Hasher},
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::post,
};
use futures::StreamExt;
use serde_json::{Value, json};

pub const KEY: &str = "sk-planted-model-key";

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Protocol {
    Anthropic,
    OpenAi,
}

#[derive(Clone)]
pub enum Say {
    Text(String),
    Calls(Vec<(&'static str, Value)>),
    Status(u16),
    /// A stream that stops before its end.
    HalfAStream,
    /// Text whose second half waits until it is let go.
    Held(String, Arc<tokio::sync::Notify>),
    /// A stream that never ends.
    Nothing,
}

impl Say {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn call(tool: &'static str, arguments: Value) -> Self {
        Self::Calls(vec![(tool, arguments)])
    }

    pub fn summary(text: &str, key_points: Value) -> Self {
        Self::text(
            json!({"summary": text, "key_points": key_points, "tags": ["studio light"], "category": "photography"}),
        )
    }
}

/// A request that the model accepted.
#[derive(Clone)]
pub struct Seen(pub Value);

impl Seen {
    pub fn tools(&self) -> Vec<&str> {
        let tools = self.0["tools"].as_array().into_iter().flatten();
        tools
            .filter_map(|tool| tool["name"].as_str().or(tool["function"]["name"].as_str()))
            .collect()
    }

    pub fn has(&self, text: &str) -> bool {
        self.0.to_string().contains(text)
    }

    pub fn last_message(&self) -> String {
        let content = &self.0["messages"].as_array().unwrap().last().unwrap()["content"];
        content.as_str().map_or_else(|| content.to_string(), str::to_owned)
    }
}

type Rule = Box<dyn Fn(&Seen) -> Say + Send>;

#[derive(Default)]
struct State {
    script: VecDeque<Say>,
    otherwise: Option<Rule>,
    seen: Vec<Seen>,
    faults: Vec<String>,
}

pub struct FakeModel {
    pub protocol: Protocol,
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl FakeModel {
    pub async fn start(protocol: Protocol) -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = Arc::clone(&state);
        let path =
            if protocol == Protocol::Anthropic { "/v1/messages" } else { "/v1/chat/completions" };
        let handler = async move |headers: HeaderMap, Json(body): Json<Value>| {
            answer(protocol, &mut shared.lock().unwrap(), &headers, body)
        };
        Self {
            protocol,
            address: super::listen(Router::new().route(path, post(handler))).await,
            state,
        }
    }

    pub fn script(&self, replies: impl IntoIterator<Item = Say>) {
        self.state.lock().unwrap().script.extend(replies);
    }

    /// What to say once the script has run out. Without this, such a request fails the test.
    pub fn otherwise(&self, rule: impl Fn(&Seen) -> Say + Send + 'static) {
        self.state.lock().unwrap().otherwise = Some(Box::new(rule));
    }

    /// The requests since this was last called.
    pub fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut self.state.lock().unwrap().seen)
    }
}

impl Drop for FakeModel {
    fn drop(&mut self) {
        let state = self.state.lock().unwrap();
        assert!(
            std::thread::panicking() || (state.faults.is_empty() && state.script.is_empty()),
            "{:#?}",
            state.faults
        );
    }
}

fn answer(protocol: Protocol, state: &mut State, headers: &HeaderMap, body: Value) -> Response {
    let refuse = |status: u16, message: &str| {
        let body = Json(json!({"error": {"message": message}}));
        (StatusCode::from_u16(status).unwrap(), [("retry-after", "0")], body).into_response()
    };
    let key = headers.get("x-api-key").or(headers.get("authorization")).unwrap().to_str().unwrap();
    if !key.ends_with(KEY) {
        return refuse(401, &format!("Incorrect API key: {key}"));
    }
    let checked = match protocol {
        Protocol::Anthropic => check_anthropic(headers, &body),
        Protocol::OpenAi => check_openai(&body),
    };
    let seen = Seen(body);
    let say = checked.and_then(|()| {
        state
            .script
            .pop_front()
            .or_else(|| state.otherwise.as_ref().map(|rule| rule(&seen)))
            .ok_or("a request that was not expected")
    });
    state.seen.push(seen.clone());
    let events = |text: &str, calls: &[(&str, Value)]| match protocol {
        Protocol::Anthropic => anthropic_events(&seen.0, text, calls),
        Protocol::OpenAi => openai_events(text, calls),
    };
    let body = match say {
        Ok(Say::Text(text)) => events(&text, &[]).concat().into(),
        Ok(Say::Calls(calls)) => events("", &calls).concat().into(),
        Ok(Say::HalfAStream) => events("Half of an ans", &[])[..3].concat().into(),
        Ok(Say::Held(text, gate)) => {
            let events = events(&text, &[]);
            let half = events
                .iter()
                .position(|event| event.contains(&json!(halves(&text)[0]).to_string()))
                .unwrap()
                + 1;
            let (first, rest) = (events[..half].concat(), events[half..].concat());
            let rest = async move {
                gate.notified().await;
                std::io::Result::Ok(rest)
            };
            axum::body::Body::from_stream(
                futures::stream::iter([Ok(first)]).chain(futures::stream::once(rest)),
            )
        }
        Ok(Say::Nothing) => {
            axum::body::Body::from_stream(futures::stream::pending::<std::io::Result<String>>())
        }
        Ok(Say::Status(status)) => {
            return refuse(status, "maximum context length or capacity exceeded");
        }
        Err(fault) => {
            state.faults.push(format!("{fault}: {}", seen.0));
            return refuse(400, fault);
        }
    };
    ([("content-type", "text/event-stream")], body).into_response()
}

fn require(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(fault)
}

fn signature(body: &Value, earlier_messages: &[Value]) -> String {
    let mut hasher = DefaultHasher::new();
    json!([body["system"], body["tools"], earlier_messages]).to_string().hash(&mut hasher);
    hasher.finish().to_string()
}

fn check_anthropic(headers: &HeaderMap, body: &Value) -> Result<(), &'static str> {
    require(
        headers.contains_key("anthropic-version") && body["max_tokens"].is_u64(),
        "a required field is missing",
    )?;
    require(body["stream"] == true && body["temperature"].is_null(), "an option is wrong")?;
    let messages = body["messages"].as_array().unwrap();
    require(messages.len() % 2 == 1, "the last message is not the user's")?;
    let mut open_calls = Vec::new();
    for (place, message) in messages.iter().enumerate() {
        require(message["role"] == ["user", "assistant"][place % 2], "the roles do not alternate")?;
        require(message["content"] != "", "a message is empty")?;
        let blocks = message["content"].as_array().cloned().unwrap_or_default();
        let ids = |kind: &str, field: &str| -> Vec<Value> {
            blocks
                .iter()
                .filter(|block| block["type"] == kind)
                .map(|block| block[field].clone())
                .collect()
        };
        require(ids("tool_result", "tool_use_id") == open_calls, "calls and results do not match")?;
        open_calls = ids("tool_use", "id");
        let expected =
            (!open_calls.is_empty()).then(|| Value::from(signature(body, &messages[..place])));
        require(
            ids("thinking", "signature") == Vec::from_iter(expected),
            "thinking is missing or out of its context",
        )?;
    }
    Ok(())
}

fn check_openai(body: &Value) -> Result<(), &'static str> {
    require(body["stream"] == true && body["response_format"].is_null(), "an option is wrong")?;
    let mut open_calls = VecDeque::new();
    let messages = body["messages"].as_array().unwrap();
    for (place, message) in messages.iter().enumerate() {
        require(
            (message["role"] == "system") == (place == 0),
            "there must be one system message, first",
        )?;
        if message["role"] == "tool" {
            require(
                open_calls.pop_front() == Some(&message["tool_call_id"]),
                "a result has no call",
            )?;
            continue;
        }
        require(open_calls.is_empty(), "a call has no result")?;
        open_calls
            .extend(message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["id"]));
        require(
            open_calls.is_empty() || message["reasoning_content"] == "Let me see.",
            "reasoning_content is missing",
        )?;
    }
    require(
        open_calls.is_empty() && messages.last().unwrap()["role"] != "assistant",
        "it is not the model's turn",
    )
}

/// Cut in two, as a stream may cut it anywhere.
fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn anthropic_events(request: &Value, text: &str, calls: &[(&str, Value)]) -> Vec<String> {
    let signed = signature(request, request["messages"].as_array().unwrap());
    let mut blocks = vec![(
        json!({"type": "thinking", "thinking": ""}),
        [
            json!({"type": "thinking_delta", "thinking": "Let me see."}),
            json!({"type": "signature_delta", "signature": signed}),
        ],
    )];
    if !text.is_empty() {
        blocks.push((
            json!({"type": "text", "text": ""}),
            halves(text).map(|text| json!({"type": "text_delta", "text": text})),
        ));
    }
    for (n, (name, arguments)) in calls.iter().enumerate() {
        let deltas = halves(&arguments.to_string())
            .map(|part| json!({"type": "input_json_delta", "partial_json": part}));
        blocks.push((json!({"type": "tool_use", "id": format!("toolu_{signed}_{n}"), "name": name, "input": {}}), deltas));
    }
    let mut events = vec![
        json!({"type": "message_start", "message": {"id": "msg", "usage": {"input_tokens": 1}}}),
        json!({"type": "ping"}),
    ];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(
            deltas.map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let stop = if calls.is_empty() { "end_turn" } else { "tool_use" };
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 1}}));
    events.push(json!({"type": "message_stop"}));
    events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
        .collect()
}

fn openai_events(text: &str, calls: &[(&str, Value)]) -> Vec<String> {
    let mut deltas = vec![json!({"role": "assistant", "reasoning_content": "Let me see."})];
    deltas.extend(halves(text).map(|text| json!({"content": text})));
    for (index, (name, arguments)) in calls.iter().enumerate() {
        deltas.push(json!({"tool_calls": [{"index": index, "id": format!("call_{index}"), "function": {"name": name}}]}));
        deltas.extend(halves(&arguments.to_string()).map(
            |part| json!({"tool_calls": [{"index": index, "function": {"arguments": part}}]}),
        ));
    }
    let chunks = deltas
        .into_iter()
        .map(|delta| json!({"choices": [{"index": 0, "delta": delta}]}).to_string());
    let end = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}).to_string();
    chunks.chain([end, "[DONE]".into()]).map(|data| format!("data: {data}\n\n")).collect()
}
