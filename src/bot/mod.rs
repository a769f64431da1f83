//! Chat platforms. An adapter normalises what arrives and renders what is sent, and no more.

mod reception;
mod split;
pub mod telegram;

use std::path::Path;

use anyhow::Result;
use async_trait::async_trait;
pub use reception::Reception;

use crate::domain::{Attachment, Inbound, Reply};

#[async_trait]
pub trait Channel: Send + Sync {
    /// Shows the sender at once that the message was taken.
    async fn acknowledge(&self, inbound: &Inbound);

    /// Answers `inbound`, in place of the message `replacing` if one is given.
    ///
    /// Returns the id of the first message, or `None` if the chat takes no messages from the
    /// bot. An error means that trying later may work.
    async fn send(
        &self,
        inbound: &Inbound,
        reply: &Reply,
        replacing: Option<i64>,
    ) -> Result<Option<i64>>;

    async fn download(&self, attachment: &Attachment, to: &Path) -> Result<()>;
}
