//! What people can do on either platform, so that one conversation runs on both.

use async_trait::async_trait;

use super::eventually;

/// People are numbered from 1 to 9, and groups in tens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Private(i64),
    /// A group, and a topic, channel or thread of it. 0 is the general one.
    Group(i64, i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Gone,
    Member,
    /// On Discord, with a role that private channels may admit.
    Staff,
    Admin,
}

pub const NAMES: [&str; 10] =
    ["", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"];

/// A message of the bot's, as its readers see it.
#[derive(Clone, Debug)]
pub struct Shown {
    pub id: i64,
    pub place: Place,
    pub text: String,
    pub links: Vec<String>,
    /// Each one's label and data.
    pub buttons: Vec<(String, String)>,
    pub file_name: Option<String>,
    /// Whether only the person who pressed a button sees it.
    pub is_aside: bool,
}

impl Shown {
    #[track_caller]
    pub fn has(&self, part: &str) -> &Self {
        assert!(self.text.contains(part), "{part:?} is not in {:?}", self.text);
        self
    }

    #[track_caller]
    pub fn lacks(&self, part: &str) -> &Self {
        assert!(!self.text.contains(part), "{part:?} is in {:?}", self.text);
        self
    }

    pub fn last_line(&self) -> &str {
        self.text.lines().last().unwrap()
    }
}

/// What a person sends.
#[derive(Clone, Default)]
pub struct Post<'a> {
    pub text: &'a str,
    pub mentions_bot: bool,
    pub replies_to: Option<i64>,
    /// Someone else's words, with this link hidden behind them.
    pub forwards: Option<&'a str>,
    pub voice: Option<&'a [u8]>,
    pub pictures: &'a [&'a [u8]],
}

#[async_trait]
pub trait Messenger: Sync {
    /// How Krawl writes the account of a person, or of a group.
    fn account(&self, place: Place) -> String;
    /// The person becomes the group's first admin.
    fn add_bot(&self, group: i64, person: i64);
    fn set_role(&self, group: i64, person: i64, role: Role);
    /// Returns the message's id.
    fn send(&self, place: Place, person: i64, post: Post) -> i64;
    fn edit(&self, message: i64, text: &str);
    /// By the platform's own way of giving commands.
    fn order(&self, place: Place, person: i64, command: &str);
    fn send_press(&self, person: i64, message: &Shown, data: &str);
    /// The next message that is new or changed, and is not progress.
    fn unread(&self) -> Option<Shown>;
    fn reactions(&self, message: i64) -> Vec<String>;
    /// Refuses the next message with 429.
    fn throttle(&self);

    fn post(&self, place: Place, person: i64, text: &str) -> i64 {
        self.send(place, person, Post { text, ..Post::default() })
    }

    async fn next(&self) -> Shown {
        eventually("a reply", || self.unread()).await
    }

    async fn share(&self, place: Place, person: i64, text: &str) -> Shown {
        self.post(place, person, text);
        self.next().await
    }

    async fn ask(&self, place: Place, person: i64, text: &str) -> Shown {
        self.send(place, person, Post { text, mentions_bot: true, ..Post::default() });
        self.next().await
    }

    async fn answer(&self, person: i64, message: &Shown, text: &str) -> Shown {
        self.send(
            message.place,
            person,
            Post { text, replies_to: Some(message.id), ..Post::default() },
        );
        self.next().await
    }

    async fn command(&self, place: Place, person: i64, command: &str) -> Shown {
        self.order(place, person, command);
        self.next().await
    }

    async fn click(&self, person: i64, message: &Shown, label: &str) -> Shown {
        let button = message.buttons.iter().find(|(text, _)| text == label);
        self.send_press(
            person,
            message,
            &button.unwrap_or_else(|| panic!("no {label} on {message:?}")).1,
        );
        self.next().await
    }
}
