//! Fetches the files that people send.

use std::path::Path;

use anyhow::{Result, bail};
use teloxide::{prelude::*, types::FileId};

use super::{Telegram, sending::describe};
use crate::{
    domain::{Attachment, Cause},
    net,
};

impl Telegram {
    pub(super) async fn fetch(&self, attachment: &Attachment, to: &Path) -> Result<()> {
        let file = match self.bot.get_file(FileId(attachment.id.clone())).await {
            Ok(file) => file,
            Err(error) if describe(&error).contains("file is too big") => {
                bail!(Cause::FileTooBig.with("20 MB"))
            }
            Err(error) => bail!(Cause::Unreachable.with(format!("Telegram: {}", describe(&error)))),
        };
        let limit = self.config.recording_limit();
        // A Bot API server in local mode gives a path on its own disk.
        if file.path.starts_with('/') {
            limit.check(file.size.into())?;
            return Ok(tokio::fs::symlink(&file.path, to).await?);
        }
        let url = net::endpoint(
            &self.config.telegram_api_url,
            &format!("file/bot{}/{}", self.bot.token(), file.path),
        );
        net::download(self.bot.client().get(url), "Telegram", to, limit).await
    }
}
