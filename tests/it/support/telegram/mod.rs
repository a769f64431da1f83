//! A Bot API server that keeps Telegram's rules on offsets, lengths, markup and rate.

mod groups;

use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use axum::{
    Json, Router,
    extract::{FromRequest, Multipart, Path, Request},
    http::StatusCode,
    response::IntoResponse,
    routing::{get, post},
};
use regex::Regex;
use serde_json::{Value, json};

use super::{
    eventually,
    messenger::{NAMES, Role},
};

pub const TOKEN: &str = "42:planted-telegram-token";

const BOT: i64 = 42;

/// A message of the bot's, as it now stands.
#[derive(Clone, Debug, Default)]
pub struct Sent {
    pub id: i64,
    pub chat: i64,
    pub topic: Option<i64>,
    pub reply_to: Option<i64>,
    pub html: String,
    /// What it said before each edit.
    pub earlier: Vec<String>,
    pub keyboard: Value,
    pub file_name: Option<String>,
    /// Whether it is an alert, or the results of an inline search.
    is_aside: bool,
    /// Whether a test has read it since it last changed.
    is_read: bool,
}

impl Sent {
    pub fn links(&self) -> Vec<String> {
        let address = Regex::new(r#"href="([^"]*)""#).unwrap();
        address
            .captures_iter(&self.html)
            .map(|found| html_escape::decode_html_entities(&found[1]).into())
            .collect()
    }

    pub fn text(&self) -> String {
        parse_html(&self.html).unwrap()
    }

    fn as_message(&self) -> Value {
        let mut message = json!({"message_id": self.id, "date": 1, "chat": chat(self.chat), "from": user(BOT), "text": "x"});
        if !self.keyboard.is_null() {
            message["reply_markup"] = self.keyboard.clone();
        }
        if let Some(topic) = self.topic {
            (message["message_thread_id"], message["is_topic_message"]) =
                (json!(topic), json!(true));
        }
        message
    }
}

#[derive(Default)]
pub struct State {
    /// Every update so far. Ids start at 1001.
    pub updates: Vec<Value>,
    /// How many of them the bot has confirmed.
    pub confirmed: usize,
    pub calls: Vec<(String, Value)>,
    pub sent: Vec<Sent>,
    /// Refuse the next message with 429.
    pub throttle: bool,
    pub is_in_privacy_mode: bool,
    /// Hang up on this many of the next calls that send a message.
    pub hang_ups: usize,
    /// Its address and secret. While it is set, polling is refused.
    pub webhook: Option<Value>,
    /// The long polls that are open, and the most that were at once.
    polls: Arc<()>,
    pub most_polls: usize,
    /// The messages that privacy mode kept from the bot.
    unheard: Vec<Value>,
    /// By chat and person.
    roles: HashMap<(i64, i64), Role>,
    upgrades: HashMap<i64, i64>,
    quiet_until: Option<Instant>,
    quiet_chat: Value,
    files: HashMap<String, Vec<u8>>,
    faults: Vec<String>,
}

pub struct FakeTelegram {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl FakeTelegram {
    pub async fn start() -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let (for_calls, for_files) = (Arc::clone(&state), Arc::clone(&state));
        let call = async move |Path((bot, method)): Path<(String, String)>, request: Request| {
            if method.to_lowercase().contains("message") && for_calls.lock().unwrap().hangs_up() {
                let broken =
                    futures::stream::iter([Err::<String, _>(std::io::Error::other("hung up"))]);
                return axum::body::Body::from_stream(broken).into_response();
            }
            let result = if bot == format!("bot{TOKEN}") {
                call(&for_calls, &method.to_lowercase(), parameters(request).await).await
            } else {
                Err((401, "Unauthorized".into()))
            };
            match result {
                Ok(result) => (StatusCode::OK, Json(json!({"ok": true, "result": result}))),
                Err((code, description)) => {
                    let mut body =
                        json!({"ok": false, "error_code": code, "description": description});
                    if code == 429 {
                        body["parameters"] = json!({"retry_after": 1});
                    }
                    if let Some((text, id)) =
                        description.split_once(" -").filter(|(text, _)| text.contains("upgraded"))
                    {
                        (body["description"], body["parameters"]) = (
                            json!(text),
                            json!({"migrate_to_chat_id": -id.parse::<i64>().unwrap()}),
                        );
                    }
                    (StatusCode::from_u16(code).unwrap(), Json(body))
                }
            }
            .into_response()
        };
        let file = async move |Path((_, name)): Path<(String, String)>| {
            for_files.lock().unwrap().files[&name].clone()
        };
        let router = Router::new()
            .route("/{bot}/{method}", post(call))
            .route("/file/{bot}/files/{name}", get(file));
        Self { address: super::listen(router).await, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// A message from `person` in their private chat, with these fields.
    pub fn deliver(&self, person: i64, fields: Value) -> i64 {
        let mut state = self.state();
        let id = 5000 + (state.updates.len() + state.unheard.len()) as i64;
        let mut message = json!({"message_id": id, "date": 1_700_000_000, "chat": chat(person), "from": user(person)});
        message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let chat = message["chat"]["id"].as_i64().unwrap();
        let is_heard = !state.is_in_privacy_mode
            || chat > 0
            || state.roles[&(chat, BOT)] == Role::Admin
            || message["text"].as_str().is_some_and(|text| text.starts_with('/'))
            || message["reply_to_message"]["from"] == user(BOT);
        if is_heard {
            state.push("message", message)
        } else {
            state.unheard.push(message)
        }
        id
    }

    pub fn forward(&self, person: i64, mut fields: Value) {
        fields["forward_origin"] =
            json!({"type": "hidden_user", "date": 1_600_000_000, "sender_user_name": "A channel"});
        self.deliver(person, fields);
    }

    /// Returns a `Voice` or `Document` object for the file.
    pub fn upload(&self, contents: &[u8]) -> Value {
        let mut state = self.state();
        let id = format!("file{}", state.files.len());
        state.files.insert(id.clone(), contents.to_vec());
        json!({"file_id": id, "file_unique_id": id})
    }

    /// Says something, and waits for the reply.
    pub async fn say(&self, person: i64, text: &str) -> Sent {
        self.deliver(person, json!({"text": text}));
        self.reply().await
    }

    /// Says something in reply to a message of the bot's, and waits for what follows.
    pub async fn reply_to(&self, person: i64, message: &Sent, text: &str) -> Sent {
        self.deliver(person, json!({"text": text, "reply_to_message": message.as_message()}));
        self.reply().await
    }

    /// Presses a button of `message` as `person`, and waits for what follows.
    pub async fn press(&self, person: i64, message: &Sent, label: &str) -> Sent {
        let buttons = message.keyboard["inline_keyboard"][0].as_array().unwrap();
        let data = &buttons.iter().find(|button| button["text"] == label).unwrap()["callback_data"];
        let mut on = message.as_message();
        on["chat"] = chat(person);
        self.state().press(person, on, data.clone());
        self.reply().await
    }

    /// The next message that is new or changed, and is not progress.
    pub async fn reply(&self) -> Sent {
        eventually("a reply", || self.take_unread()).await
    }

    fn take_unread(&self) -> Option<Sent> {
        let mut state = self.state();
        assert_eq!(state.faults, [""; 0]);
        let sent =
            state.sent.iter_mut().find(|sent| !sent.is_read && !sent.html.starts_with('⏳'))?;
        sent.is_read = true;
        Some(sent.clone())
    }
}

impl Drop for FakeTelegram {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let state = self.state();
            assert_eq!(state.faults, [""; 0]);
            assert!(
                state.sent.iter().all(|sent| sent.is_read),
                "a message was not expected: {:#?}",
                state.sent
            );
        }
    }
}

fn chat(id: i64) -> Value {
    match id {
        1.. => json!({"id": id, "type": "private"}),
        _ => json!({"id": id, "type": "supergroup", "title": format!("Team {}", -id)}),
    }
}

fn user(id: i64) -> Value {
    let name = NAMES.get(id as usize).unwrap_or(&"Krawl");
    json!({"id": id, "is_bot": id == BOT, "first_name": name, "username": name.to_lowercase(), "language_code": "en"})
}

async fn parameters(request: Request) -> Value {
    if !request.headers()["content-type"].to_str().unwrap().starts_with("multipart") {
        return Json::from_request(request, &()).await.map(|Json(parameters)| parameters).unwrap();
    }
    let mut form = Multipart::from_request(request, &()).await.unwrap();
    let mut parameters = json!({});
    while let Some(field) = form.next_field().await.unwrap() {
        let (name, file_name) =
            (field.name().unwrap().to_owned(), field.file_name().map(str::to_owned));
        let text = field.text().await.unwrap();
        match file_name {
            Some(file_name) => parameters["upload"] = json!([file_name, text]),
            None => parameters[name] = serde_json::from_str(&text).unwrap_or(text.into()),
        }
    }
    parameters
}

type Refusal = (u16, String);

async fn call(state: &Mutex<State>, method: &str, parameters: Value) -> Result<Value, Refusal> {
    state.lock().unwrap().calls.push((method.to_owned(), parameters.clone()));
    if method != "getupdates" {
        return state.lock().unwrap().answer(method, &parameters);
    }
    let _open = {
        let mut state = state.lock().unwrap();
        if state.webhook.is_some() {
            return Err((
                409,
                "Conflict: can't use getUpdates method while webhook is active".into(),
            ));
        }
        state.most_polls = state.most_polls.max(Arc::strong_count(&state.polls));
        Arc::clone(&state.polls)
    };
    if let Some(offset) = parameters["offset"].as_u64() {
        state.lock().unwrap().confirmed = offset as usize - 1001;
    }
    let waiting = || {
        let state = state.lock().unwrap();
        Some(json!(state.updates[state.confirmed..])).filter(|updates| updates != &json!([]))
    };
    let patience = Duration::from_secs(parameters["timeout"].as_u64().unwrap().min(50));
    Ok(super::within(patience, waiting).await.unwrap_or(json!([])))
}

impl State {
    pub fn push(&mut self, kind: &str, event: Value) {
        self.updates.push(json!({"update_id": 1001 + self.updates.len(), kind: event}));
    }

    fn hangs_up(&mut self) -> bool {
        let left = self.hang_ups;
        self.hang_ups = left.saturating_sub(1);
        left > 0
    }

    /// For a test that looks at the messages all together.
    pub fn mark_all_read(&mut self) {
        self.sent.iter_mut().for_each(|sent| sent.is_read = true);
    }

    /// A process that is killed, or has several replies to one chat under way, cannot honour every wait.
    pub fn forgive_haste(&mut self) {
        self.faults.retain(|fault| !fault.contains("retry_after"));
    }

    fn press(&mut self, person: i64, on: Value, data: Value) {
        let id = format!("{} {}", on["chat"]["id"], self.updates.len());
        self.push("callback_query", json!({"id": id, "chat_instance": "1", "from": user(person), "message": on, "data": data}));
    }

    fn show_aside(&mut self, id: &Value, html: String) -> Result<Value, Refusal> {
        let chat = id.as_str().unwrap().split(' ').next().unwrap().parse().unwrap();
        self.sent.push(Sent {
            id: self.sent.len() as i64 + 1,
            chat,
            html,
            is_aside: true,
            ..Sent::default()
        });
        Ok(json!(true))
    }

    fn answer(&mut self, method: &str, parameters: &Value) -> Result<Value, Refusal> {
        let chat = parameters["chat_id"].as_i64().unwrap_or_default();
        if let Some(new) = self.upgrades.get(&chat) {
            return Err((
                400,
                format!("Bad Request: group chat was upgraded to a supergroup chat {new}"),
            ));
        }
        match method {
            "getme" => Ok(
                json!({"id": 42, "is_bot": true, "first_name": "Krawl", "username": "krawl_test_bot", "can_read_all_group_messages": !self.is_in_privacy_mode}),
            ),
            "getchatmember" => {
                let person = parameters["user_id"].as_i64().unwrap();
                let status = match self.roles.get(&(chat, person)) {
                    Some(Role::Admin) => "administrator",
                    Some(Role::Member | Role::Staff) => "member",
                    Some(Role::Gone) => "left",
                    None => return Err((400, "Bad Request: PARTICIPANT_ID_INVALID".into())),
                };
                Ok(json!({"status": status, "user": user(person)}))
            }
            "answercallbackquery"
                if let Some(text) = parameters["text"].as_str()
                    && text.chars().count() <= 200 =>
            {
                self.show_aside(
                    &parameters["callback_query_id"],
                    html_escape::encode_text(text).into(),
                )
            }
            "answerinlinequery" if parameters["is_personal"] == true => {
                let results = parameters["results"].as_array().unwrap().iter();
                let texts: Vec<&str> = results
                    .map(|result| result["input_message_content"]["message_text"].as_str().unwrap())
                    .collect();
                self.show_aside(&parameters["inline_query_id"], texts.join("\n"))
            }
            "setwebhook" if parameters["url"].as_str().unwrap().starts_with("https://") => {
                self.webhook = Some(parameters.clone());
                Ok(json!(true))
            }
            "deletewebhook" => Ok(json!(self.webhook.take().is_some())),
            "setmycommands" | "sendchataction" | "answercallbackquery" => Ok(json!(true)),
            "setmessagereaction"
                if ["👀", "👌"].map(Value::from).contains(&parameters["reaction"][0]["emoji"]) =>
            {
                Ok(json!(true))
            }
            "getfile" => match parameters["file_id"].as_str().unwrap() {
                id if self.files.contains_key(id) => Ok(
                    json!({"file_id": id, "file_unique_id": id, "file_path": format!("files/{id}")}),
                ),
                _ => Err((400, "Bad Request: file is too big".into())),
            },
            "sendmessage" | "editmessagetext" | "senddocument" => self.post(parameters),
            _ => Err(self.fault(format!("{method} is not allowed with {parameters}"))),
        }
    }

    fn post(&mut self, parameters: &Value) -> Result<Value, Refusal> {
        if self.quiet_until.is_some_and(|until| Instant::now() < until) {
            if self.quiet_chat == parameters["chat_id"] {
                self.fault("retry_after was not honoured".into());
            }
            return Err((429, "Too Many Requests: retry after 1".into()));
        }
        if std::mem::take(&mut self.throttle) {
            self.quiet_chat = parameters["chat_id"].clone();
            self.quiet_until = Some(Instant::now() + Duration::from_secs(1));
            return Err((429, "Too Many Requests: retry after 1".into()));
        }
        let file_name = parameters["upload"][0].as_str().map(str::to_owned);
        let html =
            parameters["text"].as_str().or(parameters["upload"][1].as_str()).unwrap().to_owned();
        if file_name.is_none() {
            check_message(&html, parameters)
                .map_err(|fault| self.fault(format!("{fault}: {html}")))?;
        }
        let chat_id = parameters["chat_id"].as_i64().unwrap();
        let id = parameters["message_id"].as_i64().unwrap_or_else(|| {
            let (id, topic) =
                (self.sent.len() as i64 + 1, parameters["message_thread_id"].as_i64());
            let reply_to = parameters["reply_parameters"]["message_id"].as_i64();
            self.sent.push(Sent {
                id,
                chat: chat_id,
                topic,
                reply_to,
                file_name,
                ..Sent::default()
            });
            id
        });
        let Some(sent) = self.sent.iter_mut().find(|sent| (sent.id, sent.chat) == (id, chat_id))
        else {
            return Err((400, "Bad Request: message to edit not found".into()));
        };
        sent.earlier.extend(
            Some(std::mem::replace(&mut sent.html, html)).filter(|before| !before.is_empty()),
        );
        (sent.keyboard, sent.is_read) = (parameters["reply_markup"].clone(), false);
        Ok(json!({"message_id": id, "date": 1, "chat": chat(chat_id), "text": "x"}))
    }

    fn fault(&mut self, fault: String) -> Refusal {
        self.faults.push(fault.clone());
        (400, format!("Bad Request: {fault}"))
    }
}

fn check_message(html: &str, parameters: &Value) -> Result<(), &'static str> {
    let text = parse_html(html).ok_or("can't parse entities")?;
    let buttons = parameters["reply_markup"]["inline_keyboard"]
        .as_array()
        .into_iter()
        .flatten()
        .flat_map(|row| row.as_array().unwrap());
    let rules = [
        (parameters["parse_mode"] == "HTML", "the markup would show as text"),
        (!text.trim().is_empty(), "message text is empty"),
        (text.encode_utf16().count() <= 4096 && html.len() <= 32_768, "message is too long"),
        (html.matches("</").count() <= 100, "too many entities"),
        (
            buttons
                .clone()
                .all(|button| (1..=64).contains(&button["callback_data"].as_str().unwrap().len())),
            "BUTTON_DATA_INVALID",
        ),
    ];
    rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, fault)| Err(fault))
}

/// The visible text, or `None` for a tag, an entity or a nesting that Telegram refuses.
fn parse_html(html: &str) -> Option<String> {
    let token = Regex::new(r#"<(b|i|u|s|code|pre|blockquote)>|<(a) href="https?://[^"<>]+">|</(\w+)>|&(?:lt|gt|amp|quot|#\w+);|[^<>&]+|(.)"#).unwrap();
    let (mut open, mut text) = (Vec::new(), String::new());
    for found in token.captures_iter(html) {
        match (found.get(1).or(found.get(2)), found.get(3), found.get(4)) {
            (Some(tag), ..) => open.push(tag.as_str()),
            (_, Some(tag), _) => drop(open.pop().filter(|opened| *opened == tag.as_str())?),
            (.., Some(_)) => return None,
            _ => text.push_str(&html_escape::decode_html_entities(&found[0])),
        }
    }
    open.is_empty().then_some(text)
}
