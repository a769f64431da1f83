use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use axum::{
    Json,
    extract::{FromRequest, Multipart, Query, Request},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use super::{APPLICATION, BOT, Call, Server, State, TOKEN, guild_of, number, user};

const CONTENT_FLAG: u64 = 1 << 19;

pub async fn answer(state: Arc<Mutex<State>>, request: Request) -> Response {
    let (method, uri) = (request.method().to_string(), request.uri().clone());
    let headers = request.headers().clone();
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap().to_owned());
    if let Some(file) = uri.path().strip_prefix("/attachments/") {
        assert_eq!(header("authorization"), None);
        return state.lock().unwrap().files[file.parse::<usize>().unwrap()].clone().into_response();
    }
    if header("authorization") != Some(format!("Bot {TOKEN}")) {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    let (mut body, mut file) = (Value::Null, None);
    match header("content-type") {
        Some(kind) if kind.starts_with("multipart") => {
            let mut form = Multipart::from_request(request, &()).await.unwrap();
            while let Some(field) = form.next_field().await.unwrap() {
                match field.name().unwrap() {
                    "payload_json" => {
                        body = serde_json::from_str(&field.text().await.unwrap()).unwrap()
                    }
                    "files[0]" => file = Some(field.text().await.unwrap()),
                    other => panic!("there is no field {other}"),
                }
            }
        }
        Some(_) => body = Json::from_request(request, &()).await.map(|Json(body)| body).unwrap(),
        None => {}
    }
    let path = uri.path().strip_prefix("/api/v10").unwrap();
    let path = percent_encoding::percent_decode_str(path).decode_utf8().unwrap().into_owned();
    let call = Call { method, path, query: Query::try_from_uri(&uri).unwrap().0, body };
    let mut state = state.lock().unwrap();
    state.calls.push(call.clone());
    match state.route(&call, file) {
        Ok(Value::Null) => StatusCode::NO_CONTENT.into_response(),
        Ok(result) => Json(result).into_response(),
        Err(status) => (
            StatusCode::from_u16(status).unwrap(),
            Json(json!({"message": "No.", "retry_after": 0.5, "global": false})),
        )
            .into_response(),
    }
}

impl State {
    fn route(&mut self, call: &Call, file: Option<String>) -> Result<Value, u16> {
        let parts: Vec<&str> = call.path.split('/').skip(1).collect();
        let id = |part: &str| part.parse::<i64>().unwrap();
        Ok(match (call.method.as_str(), &parts[..]) {
            ("GET", ["users", "@me"]) => user(BOT),
            ("GET", ["oauth2", "applications", "@me"]) => {
                json!({"id": APPLICATION.to_string(), "flags": if self.has_content_intent { CONTENT_FLAG } else { 0 }})
            }
            ("GET", ["gateway"]) => json!({"url": format!("ws://{}", self.address)}),
            ("PUT", ["applications", _, "commands"]) => {
                self.commands = call.body.clone();
                json!([])
            }
            ("GET", ["guilds", ..]) if self.is_failing => return Err(503),
            ("GET", ["guilds", guild, rest @ ..]) => {
                self.about(self.servers.get(&id(guild)).ok_or(404_u16)?, rest).ok_or(404_u16)?
            }
            ("GET", ["channels", channel]) => {
                self.server_of(id(channel))?.channel(id(channel) % 100)
            }
            ("GET", ["channels", channel, "thread-members", person]) => self
                .server_of(id(channel))?
                .is_in_thread(id(person))
                .then(|| json!({}))
                .ok_or(404_u16)?,
            ("GET", ["channels", channel, "messages"]) => {
                let later = self
                    .messages
                    .range(id(&call.query["after"]) + 1..)
                    .filter(|(_, message)| message["channel_id"] == *channel);
                let page: Vec<Value> = later
                    .take(id(&call.query["limit"]).min(100) as usize)
                    .map(|(id, _)| self.as_seen(*id))
                    .collect();
                page.into_iter().rev().collect()
            }
            ("GET", ["channels", _, "messages", message]) => self.as_seen(id(message)),
            ("POST", ["channels", _, "typing"])
            | ("PUT", ["channels", _, "messages", _, "reactions", _, "@me"]) => Value::Null,
            ("POST", ["channels", channel, "messages"]) => {
                self.write(id(channel), None, call, file)?
            }
            ("PATCH", ["channels", channel, "messages", message]) => {
                self.write(id(channel), Some(id(message)), call, file)?
            }
            ("POST", ["interactions", _, token, "callback"]) => {
                let pending = &self.interactions[*token];
                let (channel, original) = (pending.channel, pending.original);
                if pending.is_acknowledged
                    || call.body["type"] != if original.is_some() { 6 } else { 5 }
                {
                    return Err(self.fault("the interaction cannot be answered so", call));
                }
                let original = original.unwrap_or_else(|| self.new_message(channel, BOT));
                let pending = self.interactions.get_mut(*token).unwrap();
                (pending.original, pending.is_acknowledged) = (Some(original), true);
                Value::Null
            }
            (method, ["webhooks", _, token, rest @ ..]) => {
                let pending = self.interactions.get(*token).ok_or(401_u16)?;
                let message = match (method, rest) {
                    _ if !pending.is_acknowledged => {
                        return Err(self.fault("the interaction has no response", call));
                    }
                    ("POST", []) => None,
                    ("PATCH", ["messages", "@original"]) => pending.original,
                    ("PATCH", ["messages", message]) => Some(id(message)),
                    _ => return Err(self.fault("there is no such route", call)),
                };
                self.write(pending.channel, message, call, file)?
            }
            _ => return Err(self.fault("there is no such route", call)),
        })
    }

    fn server_of(&self, channel: i64) -> Result<&Server, u16> {
        guild_of(channel).and_then(|guild| self.servers.get(&guild)).ok_or(404)
    }

    fn about(&self, server: &Server, path: &[&str]) -> Option<Value> {
        let channel = |room| {
            let mut channel = server.channel(room);
            let last =
                self.messages.values().rfind(|message| message["channel_id"] == channel["id"]);
            channel["last_message_id"] = last.map(|last| last["id"].clone()).into();
            channel
        };
        Some(match path {
            [] => server.guild(),
            ["channels"] => (0..4).map(channel).collect(),
            ["threads", "active"] => {
                json!({"threads": Server::threads().map(channel).collect::<Value>()})
            }
            ["members", person] => server.member(person.parse().unwrap())?,
            ["audit-logs"] => {
                json!({"audit_log_entries": [{"target_id": BOT.to_string(), "user_id": server.adder.to_string()}]})
            }
            _ => panic!("there is no route {path:?}"),
        })
    }

    fn write(
        &mut self,
        channel: i64,
        message: Option<i64>,
        call: &Call,
        file: Option<String>,
    ) -> Result<Value, u16> {
        if self
            .quiet_until
            .as_ref()
            .is_some_and(|(path, until)| *path == call.path && Instant::now() < *until)
        {
            return Err(self.fault("retry_after was not honoured", call));
        }
        if std::mem::take(&mut self.throttle) {
            self.quiet_until =
                Some((call.path.clone(), Instant::now() + Duration::from_millis(500)));
            return Err(429);
        }
        if let Err(fault) = check(&call.body, file.is_some()) {
            return Err(self.fault(fault, call));
        }
        if self.refuses_embeds && call.body["embeds"][0].is_object() {
            return Err(403);
        }
        let id = message.unwrap_or_else(|| self.new_message(channel, BOT));
        let message = self
            .messages
            .get_mut(&id)
            .filter(|message| number(&message["channel_id"]) == channel)
            .ok_or(404_u16)?;
        for field in ["content", "embeds", "components", "flags"] {
            if let Some(value) = call.body.get(field) {
                message[field] = value.clone();
            }
        }
        if let Some(contents) = file {
            message["upload"] = json!([call.body["attachments"][0]["filename"], contents]);
        }
        let written = message.clone();
        self.unread.retain(|unread| *unread != id);
        if ![&written["content"], &written["embeds"][0]["description"]]
            .iter()
            .any(|text| text.as_str().is_some_and(|text| text.starts_with('⏳')))
        {
            self.unread.push(id);
        }
        // A bot hears its own messages.
        self.announce(if call.method == "POST" { "MESSAGE_CREATE" } else { "MESSAGE_UPDATE" }, id);
        Ok(written)
    }

    fn fault(&mut self, fault: &str, call: &Call) -> u16 {
        self.faults.push(format!("{fault}: {call:?}"));
        400
    }
}

fn check(body: &Value, has_file: bool) -> Result<(), &'static str> {
    let length = |text: &Value| text.as_str().unwrap_or_default().encode_utf16().count();
    let (content, embed) = (length(&body["content"]), length(&body["embeds"][0]["description"]));
    let rows: Vec<&Vec<Value>> = body["components"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|row| row["components"].as_array().unwrap())
        .collect();
    let fits = |button: &Value| {
        (1..=100).contains(&length(&button["custom_id"]))
            && (1..=80).contains(&length(&button["label"]))
    };
    let rules = [
        (body["allowed_mentions"] == json!({"parse": [], "replied_user": false}), "it would ping"),
        (content + embed > 0 || has_file, "it is empty"),
        (content <= 2000 && embed <= 4096, "it is too long"),
        (
            rows.len() <= 5 && rows.iter().all(|row| row.len() <= 5 && row.iter().all(fits)),
            "its buttons are invalid",
        ),
        (length(&body["nonce"]) <= 25, "its nonce is too long"),
    ];
    rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, fault)| Err(fault))
}
