//! Every server has the same rooms: channels 0 to 2, forum 3, and these threads.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{BOT, user};
use crate::support::messenger::Role;

pub const PRIVATE_THREAD: i64 = 9;
/// Each thread and its parent.
const THREADS: [(i64, i64); 4] = [(5, 1), (7, 0), (8, 3), (PRIVATE_THREAD, 0)];
const VIEW: u64 = 1 << 10;
const HISTORY: u64 = 1 << 16;
const ADMINISTRATOR: u64 = 1 << 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Readers {
    #[default]
    Everyone,
    Staff,
    Only(Vec<i64>),
    AllBut(i64),
}

#[derive(Default)]
pub struct Server {
    pub id: i64,
    pub adder: i64,
    pub joined_at: chrono::DateTime<chrono::Utc>,
    pub roles: HashMap<i64, Role>,
    /// For a channel, or for the private thread.
    pub readers: HashMap<i64, Readers>,
}

impl Server {
    pub fn parent_of(room: i64) -> Option<i64> {
        THREADS.iter().find(|(thread, _)| *thread == room).map(|(_, parent)| *parent)
    }

    pub fn is_in_thread(&self, person: i64) -> bool {
        matches!(self.readers.get(&PRIVATE_THREAD), Some(Readers::Only(people)) if people.contains(&person))
    }

    pub(super) fn guild(&self) -> Value {
        let role = |offset: i64, permissions: u64| {
            json!({"id": (self.id + offset).to_string(), "name": "role", "permissions": permissions.to_string(), "position": offset,
                   "color": 0, "colors": {"primary_color": 0}, "hoist": false, "managed": false})
        };
        let mut own = role(52, 0);
        own["tags"] = json!({"bot_id": BOT.to_string()});
        json!({
            "id": self.id.to_string(), "name": format!("Team {}", self.id / 100), "owner_id": "99", "preferred_locale": "en-US",
            "roles": [role(0, VIEW | HISTORY), role(50, 0), role(51, ADMINISTRATOR), own],
            "verification_level": 0, "default_message_notifications": 0, "explicit_content_filter": 0, "emojis": [], "features": [],
            "mfa_level": 0, "system_channel_flags": 0, "premium_tier": 0, "nsfw_level": 0, "stickers": [], "premium_progress_bar_enabled": false,
        })
    }

    /// What the gateway sends.
    pub(super) fn announcement(&self) -> Value {
        let mut guild = self.guild();
        for list in [
            "voice_states",
            "members",
            "threads",
            "presences",
            "stage_instances",
            "guild_scheduled_events",
        ] {
            guild[list] = json!([]);
        }
        (guild["joined_at"], guild["large"], guild["member_count"]) =
            (json!(self.joined_at), json!(false), json!(9));
        guild["channels"] = (0..3).map(|room| self.channel(room)).collect();
        guild
    }

    pub(super) fn member(&self, person: i64) -> Option<Value> {
        let offsets: &[i64] = match self.roles.get(&person)? {
            Role::Gone => return None,
            Role::Member => &[],
            Role::Staff => &[50],
            Role::Admin => &[51],
        };
        let roles: Vec<String> =
            offsets.iter().map(|offset| (self.id + offset).to_string()).collect();
        Some(
            json!({"user": user(person), "roles": roles, "deaf": false, "mute": false, "flags": 0}),
        )
    }

    pub(super) fn threads() -> impl Iterator<Item = i64> {
        THREADS.iter().map(|(thread, _)| *thread)
    }

    pub(super) fn channel(&self, room: i64) -> Value {
        let mut channel = json!({"id": (self.id + room).to_string(), "guild_id": self.id.to_string(), "name": "room", "position": room});
        if let Some(parent) = Self::parent_of(room) {
            channel["type"] = json!(if room == PRIVATE_THREAD { 12 } else { 11 });
            channel["parent_id"] = json!((self.id + parent).to_string());
            channel["thread_metadata"] = json!({"archived": false, "auto_archive_duration": 60});
            return channel;
        }
        let rule = |id: i64, is_member: bool, allows: bool| {
            let (allow, deny) = if allows { (VIEW, 0) } else { (0, VIEW) };
            json!({"id": id.to_string(), "type": u8::from(is_member), "allow": allow.to_string(), "deny": deny.to_string()})
        };
        let private = [rule(self.id, false, false), rule(BOT, true, true)].into_iter();
        channel["type"] = json!(if room == 3 { 15 } else { 0 });
        if room == 3 {
            channel["default_reaction_emoji"] = json!({"emoji_id": null, "emoji_name": null});
        }
        channel["permission_overwrites"] =
            match self.readers.get(&room).unwrap_or(&Readers::Everyone) {
                Readers::Everyone => json!([]),
                Readers::Staff => private.chain([rule(self.id + 50, false, true)]).collect(),
                Readers::Only(people) => {
                    private.chain(people.iter().map(|person| rule(*person, true, true))).collect()
                }
                Readers::AllBut(person) => json!([rule(*person, true, false)]),
            };
        channel
    }
}
