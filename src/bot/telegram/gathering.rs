//! Holds a chat's updates back while more of the same message may come, and no other chat's.
//!
//! A comment on a forward, and each part of an album, arrives as an update of its own.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

use serde_json::Value;

use super::{Me, update};

const WAIT_FOR_NEXT: Duration = Duration::from_millis(300);
const LONGEST_WAIT: Duration = Duration::from_millis(1200);

#[derive(Default)]
pub struct Gathering {
    /// By id, since when.
    held: HashMap<Option<i64>, Instant>,
    released: HashSet<Option<i64>>,
}

impl Gathering {
    /// Of all the updates that are not confirmed, those that are now whole. Each is given once.
    pub fn release(&mut self, me: &Me, updates: &[Value], now: Instant) -> Vec<Value> {
        let id = |update: &Value| update["update_id"].as_i64();
        let waiting: Vec<(&Value, Instant)> = (updates.iter())
            .filter(|update| !self.released.contains(&id(update)))
            .map(|update| (update, self.held.get(&id(update)).copied().unwrap_or(now)))
            .collect();
        let is_held = |(update, _): &(&Value, Instant)| {
            let mut neighbours =
                waiting.iter().filter(|(other, _)| update::chat(other) == update::chat(update));
            neighbours.clone().all(|(_, since)| now - *since < LONGEST_WAIT)
                && neighbours.next_back().is_some_and(|(last, since)| {
                    now - *since < WAIT_FOR_NEXT && update::may_continue(me, last)
                })
        };
        let (held, whole): (Vec<_>, Vec<_>) = waiting.iter().copied().partition(is_held);
        self.held = held.into_iter().map(|(update, since)| (id(update), since)).collect();
        self.released.extend(whole.iter().map(|(update, _)| id(update)));
        whole.into_iter().map(|(update, _)| update.clone()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn words_wait_for_a_forward_and_hold_up_no_other_chat() {
        let update = |id: i64, person: i64, text: &str| {
            let who = json!({"id": person, "type": "private", "is_bot": false, "first_name": "A"});
            json!({"update_id": id, "message": {"message_id": id, "date": 1, "chat": who, "from": who, "text": text}})
        };
        let updates = [update(1, 7, "for episode 3"), update(2, 8, "https://example.org/a")];
        let (mut gathering, start) = (Gathering::default(), Instant::now());
        let mut at = |milliseconds| {
            gathering.release(&Me::default(), &updates, start + Duration::from_millis(milliseconds))
        };
        assert_eq!([at(0), at(200), at(400)], [&updates[1..], &[], &updates[..1]]);
        assert!(gathering.is_empty());
    }
}
