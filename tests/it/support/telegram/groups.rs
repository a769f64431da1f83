//! People in Telegram's groups. The bot hears what its privacy mode lets through.

use serde_json::{Value, json};

use super::{BOT, FakeTelegram, Sent, chat, user};
use crate::support::messenger::{Messenger, Place, Post, Role, Shown};

impl FakeTelegram {
    /// A message's `chat`, and its topic.
    pub fn in_place(&self, place: Place) -> Value {
        match place {
            Place::Private(person) => json!({"chat": chat(person)}),
            Place::Group(group, 0) => json!({"chat": chat(-group)}),
            Place::Group(group, topic) => {
                let created = json!({"message_id": topic, "date": 1, "chat": chat(-group), "forum_topic_created": {"name": "Topic", "icon_color": 0}});
                json!({"chat": chat(-group), "message_thread_id": topic, "is_topic_message": true, "reply_to_message": created})
            }
        }
    }

    /// Both chats are told.
    pub fn upgrade(&self, group: i64, supergroup: i64) {
        let mut state = self.state();
        state.upgrades.insert(-group, -supergroup);
        let moved: Vec<_> = state
            .roles
            .iter()
            .filter(|((chat, _), _)| *chat == -group)
            .map(|((_, person), role)| ((-supergroup, *person), *role))
            .collect();
        state.roles.extend(moved);
        drop(state);
        self.deliver(1, json!({"chat": chat(-group), "migrate_to_chat_id": -supergroup}));
        self.deliver(1, json!({"chat": chat(-supergroup), "migrate_from_chat_id": -group}));
    }

    /// The results are shown as a message in the person's own chat.
    pub fn search_inline(&self, person: i64, words: &str) {
        self.state().push(
            "inline_query",
            json!({"id": person.to_string(), "from": user(person), "query": words, "offset": ""}),
        );
    }

    fn message(&self, id: i64) -> Value {
        let state = self.state();
        let theirs = state
            .updates
            .iter()
            .map(|update| &update["message"])
            .chain(&state.unheard)
            .find(|message| message["message_id"] == id);
        theirs
            .cloned()
            .unwrap_or_else(|| state.sent.iter().find(|sent| sent.id == id).unwrap().as_message())
    }
}

impl Messenger for FakeTelegram {
    fn account(&self, place: Place) -> String {
        format!("telegram:{}", self.in_place(place)["chat"]["id"])
    }

    fn add_bot(&self, group: i64, person: i64) {
        self.set_role(group, person, Role::Admin);
        self.set_role(group, BOT, Role::Member);
        let status = |status| json!({"status": status, "user": user(BOT)});
        let change = json!({"chat": chat(-group), "from": user(person), "date": 1, "old_chat_member": status("left"), "new_chat_member": status("member")});
        self.state().push("my_chat_member", change);
    }

    fn set_role(&self, group: i64, person: i64, role: Role) {
        self.state().roles.insert((-group, person), role);
    }

    fn send(&self, place: Place, person: i64, post: Post) -> i64 {
        let mut fields = self.in_place(place);
        if let Some(id) = post.replies_to {
            fields["reply_to_message"] = self.message(id);
        }
        let text =
            format!("{}{}", if post.mentions_bot { "@krawl_test_bot " } else { "" }, post.text);
        if let Some(link) = post.forwards {
            fields["forward_origin"] =
                json!({"type": "hidden_user", "date": 1, "sender_user_name": "A channel"});
            fields["text"] = json!("🎬 原文");
            fields["entities"] =
                json!([{"type": "text_link", "offset": 3, "length": 2, "url": link}]);
        } else if let Some(voice) = post.voice {
            (fields["voice"], fields["caption"]) = (self.upload(voice), json!(text));
            fields["voice"]["duration"] = json!(1);
        } else if let [first, rest @ ..] = post.pictures {
            fields["media_group_id"] = json!(self.state().updates.len().to_string());
            let part = |picture, caption: &str| {
                let (mut part, mut photo) = (fields.clone(), self.upload(picture));
                (photo["width"], photo["height"]) = (json!(1), json!(1));
                (part["photo"], part["caption"]) = (json!([photo]), json!(caption));
                self.deliver(person, part)
            };
            return rest.iter().fold(part(first, &text), |id, picture| id.min(part(picture, "")));
        } else {
            fields["text"] = json!(text);
        }
        self.deliver(person, fields)
    }

    fn edit(&self, message: i64, text: &str) {
        let mut edited = self.message(message);
        (edited["text"], edited["edit_date"]) = (json!(text), json!(1_700_000_060));
        self.state().push("edited_message", edited);
    }

    fn order(&self, place: Place, person: i64, command: &str) {
        let (name, words) = command.split_once(' ').unwrap_or((command, ""));
        self.post(place, person, format!("{name}@krawl_test_bot {words}").trim());
    }

    fn send_press(&self, person: i64, message: &Shown, data: &str) {
        let on = self.message(message.id);
        self.state().press(person, on, json!(data));
    }

    fn unread(&self) -> Option<Shown> {
        let sent: Sent = self.take_unread()?;
        let rows = sent.keyboard["inline_keyboard"].as_array().into_iter().flatten();
        let button = |button: &Value| {
            ["text", "callback_data"].map(|field| button[field].as_str().unwrap().to_owned()).into()
        };
        Some(Shown {
            id: sent.id,
            place: if sent.chat > 0 {
                Place::Private(sent.chat)
            } else {
                Place::Group(-sent.chat, sent.topic.unwrap_or(0))
            },
            text: if sent.file_name.is_some() { sent.html.clone() } else { sent.text() },
            links: sent.links(),
            buttons: rows.flat_map(|row| row.as_array().unwrap()).map(button).collect(),
            file_name: sent.file_name.clone(),
            is_aside: sent.is_aside,
        })
    }

    fn reactions(&self, message: i64) -> Vec<String> {
        let state = self.state();
        let calls = state.calls.iter().filter(|(method, call)| {
            method == "setmessagereaction" && call["message_id"] == message
        });
        calls.map(|(_, call)| call["reaction"][0]["emoji"].as_str().unwrap().to_owned()).collect()
    }

    fn throttle(&self) {
        self.state().throttle = true;
    }
}
