use std::sync::{Arc, Mutex};

use axum::extract::ws::{CloseFrame, Message, WebSocket};
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{APPLICATION, BOT, State, TOKEN, user};

/// Guilds, their messages, and direct messages.
const NEEDED_INTENTS: u64 = 1 | 1 << 9 | 1 << 12;
const CONTENT_INTENT: u64 = 1 << 15;

pub async fn serve(mut socket: WebSocket, state: Arc<Mutex<State>>) {
    let (events, mut queue) = unbounded_channel();
    let text = |frame: Value| Message::text(frame.to_string());
    let mut outgoing = text(json!({"op": 10, "d": {"heartbeat_interval": 41_250}}));
    let mut sequence = 0;
    while socket.send(outgoing).await.is_ok() {
        outgoing = loop {
            tokio::select! {
                Some((kind, event)) = queue.recv() => {
                    sequence += 1;
                    break text(json!({"op": 0, "s": sequence, "t": kind, "d": event}));
                }
                frame = socket.recv() => {
                    let Some(Ok(Message::Text(frame))) = frame else { return };
                    let frame: Value = serde_json::from_str(&frame).unwrap();
                    match frame["op"].as_u64().unwrap() {
                        1 => break text(json!({"op": 11})),
                        2 => if let Err(code) = identify(&mut state.lock().unwrap(), &frame["d"], &events) {
                            break Message::Close(Some(CloseFrame { code, reason: "".into() }));
                        },
                        // No session can be resumed.
                        6 => break text(json!({"op": 9, "d": false})),
                        _ => {}
                    }
                }
            }
        };
    }
}

fn identify(
    state: &mut State,
    identity: &Value,
    events: &UnboundedSender<(&'static str, Value)>,
) -> Result<(), u16> {
    let intents = identity["intents"].as_u64().unwrap();
    if !identity["token"].as_str().unwrap().ends_with(TOKEN) {
        return Err(4004);
    }
    if intents != NEEDED_INTENTS | if state.has_content_intent { CONTENT_INTENT } else { 0 } {
        state.faults.push(format!("the intents {intents} are not those that were granted"));
        return Err(4014);
    }
    state.connection = Some(events.clone());
    let guilds: Vec<Value> =
        state.servers.keys().map(|id| json!({"id": id.to_string(), "unavailable": true})).collect();
    let application = json!({"id": APPLICATION.to_string(), "flags": 0});
    let resume = format!("ws://{}", state.address);
    state.dispatch("READY", json!({"v": 10, "user": user(BOT), "guilds": guilds, "session_id": "s", "resume_gateway_url": resume, "application": application}));
    state.servers.values().for_each(|server| state.dispatch("GUILD_CREATE", server.announcement()));
    Ok(())
}
