//! `serve`: starts the bot, and tells the operator how to reach it.

use std::sync::Arc;

use anyhow::Result;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::Terminal;
use crate::{
    app::App,
    bot::{Reception, telegram::Telegram},
    config::Config,
    domain::Cause,
};

pub async fn run(
    config: Arc<Config>,
    terminal: &Terminal,
    shutdown: &CancellationToken,
) -> Result<()> {
    let language = terminal.language;
    let start = async {
        let token = config
            .telegram_token
            .as_ref()
            .ok_or_else(|| Cause::Settings.with(language.say("token-missing")))?;
        let telegram = Telegram::connect(Arc::clone(&config), token).await?;
        let app = App::start(Arc::clone(&config), &terminal.progress()).await?;
        let reception = Reception::open(Arc::clone(&config), app.assistant.store.clone()).await?;
        anyhow::Ok((telegram, app, reception))
    };
    let Some((telegram, app, reception)) = shutdown.run_until_cancelled(start).await.transpose()?
    else {
        return Ok(());
    };

    let bot = telegram.me.username.as_str();
    let code = reception.claim_code();
    let mut lines = vec![language.say_with("serving", [("bot", bot.into())])];
    lines.extend(app.assistant.model.is_none().then(|| language.say("no-model")));
    lines.extend(
        code.as_deref()
            .map(|code| language.say_with("claim", [("bot", bot.into()), ("code", code.into())])),
    );
    terminal.print(json!({"ok": true, "bot": bot, "claim_code": code}), lines.join("\n"));
    app.serve(Arc::new(telegram), &reception, shutdown).await
}
