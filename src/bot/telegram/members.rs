//! Who is in a group, and whether the bot hears it.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Me, Refusal, Telegram};
use crate::bot::Rank;

const PATIENCE: Duration = Duration::from_secs(10);

impl Telegram {
    /// `otherwise` is for when Telegram will not say, as it need not to a bot that is no admin.
    pub(super) async fn rank_of(&self, person: i64, group: i64, otherwise: Rank) -> Result<Rank> {
        // Only admins can post as the group. Anyone can post as a channel of their own.
        if person < 0 {
            return Ok(if person == group { Rank::Admin } else { Rank::Outsider });
        }
        match self
            .call("getChatMember", json!({"chat_id": group, "user_id": person}), PATIENCE)
            .await
        {
            Ok(member) => Ok(rank(&member)),
            Err(error) if error.downcast_ref::<Refusal>().is_some_and(Refusal::is_final) => {
                Ok(otherwise)
            }
            Err(error) => Err(error),
        }
    }

    /// Asked afresh, so that the advice ends when it has been followed.
    pub(super) async fn is_in_privacy_mode(&self, group: i64) -> bool {
        let (me, rank) = tokio::join!(
            self.call::<Me>("getMe", json!({}), PATIENCE),
            self.rank_of(self.me.id, group, Rank::Member)
        );
        me.is_ok_and(|me| !me.can_read_all_group_messages)
            && rank.is_ok_and(|rank| rank < Rank::Admin)
    }
}

/// Reads a `ChatMember`.
pub fn rank(member: &Value) -> Rank {
    match member["status"].as_str() {
        Some("creator" | "administrator") => Rank::Admin,
        Some("member") => Rank::Member,
        Some("restricted") if member["is_member"] == true => Rank::Member,
        _ => Rank::Outsider,
    }
}
