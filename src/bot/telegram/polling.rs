//! Takes updates, and confirms each only after it is committed.
//!
//! teloxide's dispatcher confirms a batch once it is queued in memory, where a crash loses it.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use super::{Refusal, Telegram, gathering::Gathering, update};
use crate::{
    bot::Reception,
    domain::{Cause, Failure},
};

const POLL_SECONDS: u64 = 30;
/// While an update is held back, every poll returns at once.
const BETWEEN_LOOKS: Duration = Duration::from_millis(30);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

impl Telegram {
    /// Returns only if the token stops being accepted.
    pub(super) async fn poll(&self, reception: &Reception) -> Result<()> {
        self.take_overdue(reception).await;
        // With no offset Telegram starts from the first unconfirmed update, whatever its id.
        let mut offset = None;
        let mut pause = FIRST_PAUSE;
        loop {
            let Err(error) = self.take_batch(reception, &mut offset).await else {
                pause = FIRST_PAUSE;
                continue;
            };
            let wanted = error.downcast_ref::<Refusal>().and_then(|refusal| refusal.retry_after);
            let failure = Failure::from(error);
            if failure.cause == Cause::BadToken {
                return Err(failure.into());
            }
            // It was set by an earlier run, and shuts polling out.
            if failure.detail.contains("webhook is active") {
                let _: Result<Value> = self.call("deleteWebhook", json!({}), LONGEST_PAUSE).await;
            } else if pause == FIRST_PAUSE {
                tracing::warn!(
                    error = failure.detail,
                    "cannot take messages; trying until it works"
                );
            }
            tokio::time::sleep(wanted.unwrap_or(pause)).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    async fn take_batch(&self, reception: &Reception, offset: &mut Option<i64>) -> Result<()> {
        let (mut updates, mut gathering) =
            (self.updates(*offset, POLL_SECONDS).await?, Gathering::default());
        loop {
            self.take(&gathering.release(&self.me, &updates, Instant::now()), reception).await?;
            if gathering.is_empty() {
                break;
            }
            tokio::time::sleep(BETWEEN_LOOKS).await;
            updates = self.updates(*offset, 0).await?;
        }
        // After a quiet week ids restart at random, and an old offset would skip them.
        *offset = updates.last().and_then(|update| update["update_id"].as_i64()).map(|id| id + 1);
        Ok(())
    }

    async fn updates(&self, offset: Option<i64>, seconds: u64) -> Result<Vec<Value>> {
        let mut parameters = json!({"timeout": seconds, "allowed_updates": update::KINDS});
        if let Some(offset) = offset {
            parameters["offset"] = offset.into();
        }
        self.call("getUpdates", parameters, Duration::from_secs(seconds + 15)).await
    }
}
