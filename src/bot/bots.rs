//! The bots that the settings have tokens for.

use std::sync::Arc;

use anyhow::Result;
use futures::future::OptionFuture;

use super::{Channel, discord::Discord, telegram::Telegram};
use crate::config::Config;

#[derive(Default)]
pub struct Bots {
    pub telegram: Option<Arc<Telegram>>,
    pub discord: Option<Arc<Discord>>,
}

impl Bots {
    /// Fails if a platform does not know its token.
    pub async fn connect(config: &Arc<Config>) -> Result<Self> {
        let (telegram, discord) = tokio::join!(Self::telegram(config), Self::discord(config));
        Ok(Self { telegram: telegram?, discord: discord? })
    }

    pub async fn telegram(config: &Arc<Config>) -> Result<Option<Arc<Telegram>>> {
        let bot = config
            .telegram_token
            .as_ref()
            .map(|token| Telegram::connect(Arc::clone(config), token));
        Ok(OptionFuture::from(bot).await.transpose()?.map(Arc::new))
    }

    pub async fn discord(config: &Arc<Config>) -> Result<Option<Arc<Discord>>> {
        let bot =
            config.discord_token.as_ref().map(|token| Discord::connect(Arc::clone(config), token));
        Ok(OptionFuture::from(bot).await.transpose()?.map(Arc::new))
    }

    pub fn channels(&self) -> Vec<Arc<dyn Channel>> {
        let telegram = self.telegram.clone().map(|bot| bot as Arc<dyn Channel>);
        telegram.into_iter().chain(self.discord.clone().map(|bot| bot as _)).collect()
    }
}
