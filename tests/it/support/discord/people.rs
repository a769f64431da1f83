//! What people do on Discord, and what they see.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use super::{APPLICATION, BOT, FakeDiscord, Pending, Server, State, guild_of, number, user};
use crate::support::messenger::{Messenger, Place, Post, Role, Shown};

fn channel_of(place: Place) -> i64 {
    match place {
        Place::Private(person) => 100 + person,
        Place::Group(group, room) => group * 100 + room,
    }
}

impl FakeDiscord {
    pub fn restrict(&self, group: i64, room: i64, readers: super::Readers) {
        self.state().servers.get_mut(&(group * 100)).unwrap().readers.insert(room, readers);
    }

    /// Apps › Save to Krawl. Its target comes whole, whatever the intents.
    pub fn save_from_menu(&self, person: i64, message: i64) {
        let mut state = self.state();
        let command =
            state.commands.as_array().unwrap().iter().find(|command| command["type"] == 3).unwrap();
        let target = state.messages[&message].clone();
        let data = json!({"id": "1", "type": 3, "name": command["name"], "target_id": target["id"], "resolved": {"messages": {message.to_string(): target}}});
        state.interact(number(&target["channel_id"]), person, data, None);
    }

    /// As after fifteen minutes.
    pub fn expire_interactions(&self) {
        self.state().interactions.clear();
    }
}

impl State {
    pub(super) fn announce(&self, kind: &'static str, id: i64) {
        let mut message = self.as_seen(id);
        message["guild_id"] =
            guild_of(number(&message["channel_id"])).map(|guild| guild.to_string()).into();
        self.dispatch(kind, message);
    }

    fn attach(&mut self, contents: &[u8], name: &str, kind: &str) -> Value {
        let url = format!("http://{}/attachments/{}", self.address, self.files.len());
        self.files.push(contents.to_vec());
        json!({"id": self.new_id().to_string(), "filename": name, "content_type": kind, "size": contents.len(), "url": url, "proxy_url": url})
    }

    fn interact(&mut self, channel: i64, person: i64, data: Value, pressed: Option<i64>) {
        let id = self.new_id().to_string();
        let mut interaction = json!({
            "id": id, "token": format!("token{id}"), "application_id": APPLICATION.to_string(), "version": 1, "data": data,
            "type": if pressed.is_some() { 3 } else { 2 }, "message": pressed.map(|id| &self.messages[&id]),
            "channel_id": channel.to_string(), "locale": "en-US", "entitlements": [], "attachment_size_limit": 10_485_760,
        });
        match guild_of(channel) {
            Some(guild) => {
                interaction["guild_id"] = json!(guild.to_string());
                interaction["member"] = json!({"user": user(person), "roles": [], "deaf": false, "mute": false, "flags": 0});
            }
            None => interaction["user"] = user(person),
        }
        self.interactions.insert(
            format!("token{id}"),
            Pending { channel, original: pressed, is_acknowledged: false },
        );
        self.dispatch("INTERACTION_CREATE", interaction);
    }
}

impl Messenger for FakeDiscord {
    fn account(&self, place: Place) -> String {
        match place {
            Place::Private(person) => format!("discord:{person}"),
            Place::Group(group, _) => format!("discord:{}", group * 100),
        }
    }

    fn add_bot(&self, group: i64, person: i64) {
        let mut state = self.state();
        let server = Server {
            id: group * 100,
            adder: person,
            joined_at: chrono::Utc::now(),
            roles: [(person, Role::Admin)].into(),
            ..Server::default()
        };
        state.dispatch("GUILD_CREATE", server.announcement());
        state.servers.insert(server.id, server);
    }

    fn set_role(&self, group: i64, person: i64, role: Role) {
        self.state().servers.get_mut(&(group * 100)).unwrap().roles.insert(person, role);
    }

    fn send(&self, place: Place, person: i64, post: Post) -> i64 {
        let mut state = self.state();
        let id = state.new_message(channel_of(place), person);
        let mut message = state.messages[&id].clone();
        message["content"] = json!(post.text);
        if post.mentions_bot {
            (message["content"], message["mentions"]) =
                (json!(format!("<@{BOT}> {}", post.text)), json!([user(BOT)]));
        }
        if let Some(replied) = post.replies_to {
            message["type"] = json!(19);
            message["message_reference"] =
                json!({"message_id": replied.to_string(), "channel_id": message["channel_id"]});
            // Unless it is switched off, a reply mentions whoever it is to.
            let author = state.messages[&replied]["author"].clone();
            message["mentions"].as_array_mut().unwrap().push(author);
        }
        if let Some(link) = post.forwards {
            let mut snapshot = message.clone();
            snapshot["content"] = json!(format!("🎬 ||[原文](<{link}>)||"));
            message["message_snapshots"] = json!([{"message": snapshot}]);
        }
        message["attachments"] = post
            .pictures
            .iter()
            .map(|picture| state.attach(picture, "image.png", "image/png"))
            .collect();
        if let Some(voice) = post.voice {
            let mut voice = state.attach(voice, "voice-message.ogg", "audio/ogg");
            voice["waveform"] = json!("AAAA");
            (message["attachments"], message["flags"]) = (json!([voice]), json!(1 << 13));
        }
        state.messages.insert(id, message);
        state.announce("MESSAGE_CREATE", id);
        id
    }

    fn edit(&self, id: i64, text: &str) {
        let mut state = self.state();
        let edited = chrono::Utc::now() + chrono::TimeDelta::seconds(state.calls.len() as i64);
        let message = state.messages.get_mut(&id).unwrap();
        (message["content"], message["edited_timestamp"]) = (json!(text), json!(edited));
        state.announce("MESSAGE_UPDATE", id);
    }

    fn order(&self, place: Place, person: i64, command: &str) {
        let mut state = self.state();
        let (name, words) = command[1..].split_once(' ').unwrap_or((&command[1..], ""));
        let listed = state
            .commands
            .as_array()
            .unwrap()
            .iter()
            .find(|listed| listed["name"] == name)
            .unwrap();
        let option = (!words.is_empty()).then(|| json!({"name": listed["options"][0]["name"].as_str().unwrap(), "type": 3, "value": words}));
        let data = json!({"id": "1", "type": 1, "name": name, "options": Vec::from_iter(option)});
        state.interact(channel_of(place), person, data, None);
    }

    fn send_press(&self, person: i64, message: &Shown, data: &str) {
        let data = json!({"custom_id": data, "component_type": 2});
        self.state().interact(channel_of(message.place), person, data, Some(message.id));
    }

    fn unread(&self) -> Option<Shown> {
        let mut state = self.state();
        assert_eq!(state.faults, [""; 0]);
        let id = *state.unread.first()?;
        state.unread.remove(0);
        let message = &state.messages[&id];
        let string = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (text, links) =
            read(&(string(&message["content"]) + &string(&message["embeds"][0]["description"])));
        let buttons = message["components"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|row| row["components"].as_array().unwrap());
        let channel = number(&message["channel_id"]);
        Some(Shown {
            id,
            place: guild_of(channel).map_or(Place::Private(channel - 100), |_| {
                Place::Group(channel / 100, channel % 100)
            }),
            text: text + &string(&message["upload"][1]),
            links,
            buttons: buttons
                .map(|button| (string(&button["label"]), string(&button["custom_id"])))
                .collect(),
            file_name: message["upload"][0].as_str().map(str::to_owned),
            is_aside: message["flags"] == 64,
        })
    }

    fn reactions(&self, message: i64) -> Vec<String> {
        let (state, start) = (self.state(), format!("/{message}/reactions/"));
        state
            .calls
            .iter()
            .filter_map(|call| {
                Some(call.path.split_once(&start)?.1.trim_end_matches("/@me").to_owned())
            })
            .collect()
    }

    fn throttle(&self) {
        self.state().throttle = true;
    }
}

/// The visible text and the links. The bot means to make no heading, list or mention.
fn read(markdown: &str) -> (String, Vec<String>) {
    let (mut text, mut links) = (String::new(), Vec::new());
    for event in Parser::new(markdown) {
        match event {
            Event::Text(words) | Event::Code(words) => text.push_str(&words),
            Event::SoftBreak | Event::HardBreak => text.push('\n'),
            Event::End(TagEnd::Paragraph) => text.push_str("\n\n"),
            Event::Start(Tag::BlockQuote(_)) => drop(text.pop()),
            Event::Start(Tag::Link { dest_url, .. }) => links.push(dest_url.into_string()),
            Event::Start(Tag::Paragraph | Tag::Strong | Tag::Emphasis | Tag::CodeBlock(_))
            | Event::End(_) => {}
            markup => panic!("{markup:?} in {markdown}"),
        }
    }
    (text.trim().to_owned(), links)
}
