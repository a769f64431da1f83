//! A Discord with a WebSocket gateway and an HTTP API, which keeps the real one's rules on intents,
//! interactions, lengths, mentions and rate.

mod api;
mod gateway;
mod people;
mod server;

use std::{
    collections::{BTreeMap, HashMap},
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard},
    time::Instant,
};

use axum::{Router, extract::WebSocketUpgrade, routing::get};
use serde_json::{Value, json};
pub use server::{PRIVATE_THREAD, Readers, Server};
use tokio::sync::mpsc::UnboundedSender;

use super::{eventually, messenger::NAMES};

pub const TOKEN: &str = "planted.discord.token";
const BOT: i64 = 42;
const APPLICATION: i64 = 43;

#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    pub path: String,
    pub query: HashMap<String, String>,
    pub body: Value,
}

/// An interaction, by its token.
struct Pending {
    channel: i64,
    /// The message that was pressed, or that was made by deferring.
    original: Option<i64>,
    is_acknowledged: bool,
}

#[derive(Default)]
pub struct State {
    pub calls: Vec<Call>,
    pub servers: BTreeMap<i64, Server>,
    pub has_content_intent: bool,
    pub refuses_embeds: bool,
    /// Answer questions about servers with 503.
    pub is_failing: bool,
    address: String,
    /// By id, which is by time.
    messages: BTreeMap<i64, Value>,
    unread: Vec<i64>,
    interactions: HashMap<String, Pending>,
    commands: Value,
    files: Vec<Vec<u8>>,
    connection: Option<UnboundedSender<(&'static str, Value)>>,
    last_id: i64,
    throttle: bool,
    quiet_until: Option<(String, Instant)>,
    faults: Vec<String>,
}

pub struct FakeDiscord {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl FakeDiscord {
    pub async fn start() -> Self {
        let state = Arc::new(Mutex::new(State { has_content_intent: true, ..State::default() }));
        let (for_gateway, for_calls) = (Arc::clone(&state), Arc::clone(&state));
        let upgrade = async move |socket: WebSocketUpgrade| {
            socket.on_upgrade(|socket| gateway::serve(socket, for_gateway))
        };
        let router = Router::new()
            .route("/", get(upgrade))
            .fallback(move |request| api::answer(for_calls, request));
        let address = super::listen(router).await;
        state.lock().unwrap().address = address.to_string();
        Self { address, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub async fn connected(&self, wanted: bool) {
        let is_connected = |state: &State| {
            state.connection.as_ref().is_some_and(|events| !events.is_closed())
                && !state.commands.is_null()
        };
        eventually("the gateway", || (is_connected(&self.state()) == wanted).then_some(())).await
    }
}

impl Drop for FakeDiscord {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let state = self.state();
            assert_eq!(state.faults, [""; 0]);
            let unread: Vec<_> = state.unread.iter().map(|id| &state.messages[id]).collect();
            assert!(unread.is_empty(), "a message was not expected: {unread:#?}");
        }
    }
}

impl State {
    /// An event that finds the bot away is lost.
    fn dispatch(&self, kind: &'static str, event: Value) {
        if let Some(events) = &self.connection {
            let _ = events.send((kind, event));
        }
    }

    fn new_id(&mut self) -> i64 {
        let now = (chrono::Utc::now().timestamp_millis() - 1_420_070_400_000) << 22;
        self.last_id = now.max(self.last_id) + 1;
        self.last_id
    }

    fn new_message(&mut self, channel: i64, author: i64) -> i64 {
        let id = self.new_id();
        let message = json!({
            "id": id.to_string(), "channel_id": channel.to_string(), "author": user(author), "content": "", "type": 0,
            "timestamp": chrono::Utc::now(), "tts": false, "mention_everyone": false, "mentions": [], "mention_roles": [],
            "attachments": [], "embeds": [], "components": [], "pinned": false,
        });
        self.messages.insert(id, message);
        id
    }

    /// A message as the bot is allowed to see it.
    fn as_seen(&self, id: i64) -> Value {
        let mut message = self.messages[&id].clone();
        let is_for_bot = guild_of(number(&message["channel_id"])).is_none()
            || message["author"] == user(BOT)
            || message["mentions"].as_array().unwrap().contains(&user(BOT));
        if !self.has_content_intent && !is_for_bot {
            (message["content"], message["attachments"], message["message_snapshots"]) =
                (json!(""), json!([]), json!([]));
        }
        if let Some(replied) =
            message["message_reference"]["message_id"].as_str().and_then(|id| id.parse().ok())
        {
            message["referenced_message"] = self.as_seen(replied);
        }
        message
    }
}

fn user(id: i64) -> Value {
    let name = NAMES.get(id as usize).unwrap_or(&"Krawl");
    json!({"id": id.to_string(), "username": name.to_lowercase(), "global_name": name, "bot": id == BOT})
}

fn number(id: &Value) -> i64 {
    id.as_str().unwrap().parse().unwrap()
}

/// Server 10 has the id 1000, and its channel 7 has 1007. Person 1's direct chat has 101.
fn guild_of(channel: i64) -> Option<i64> {
    (channel >= 1000).then_some(channel / 100 * 100)
}
