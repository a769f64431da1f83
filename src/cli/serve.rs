//! `serve`: starts the bot, and tells the operator how to reach it.

use std::sync::Arc;

use anyhow::Result;
use futures::future::OptionFuture;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::Terminal;
use crate::{
    app::App,
    bot::{Access, Channel, Reception, discord::Discord, telegram::Telegram},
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
        let listener = tokio::net::TcpListener::bind(config.listen).await;
        let listener = listener.map_err(|error| {
            Cause::Settings.with(format!(
                "cannot listen on {} (KRAWL_LISTEN): {}",
                config.listen,
                error.kind()
            ))
        })?;
        let (telegram, discord) = tokio::join!(
            OptionFuture::from(
                config
                    .telegram_token
                    .as_ref()
                    .map(|token| Telegram::connect(Arc::clone(&config), token))
            ),
            OptionFuture::from(
                config
                    .discord_token
                    .as_ref()
                    .map(|token| Discord::connect(Arc::clone(&config), token))
            )
        );
        let (telegram, discord) =
            (telegram.transpose()?.map(Arc::new), discord.transpose()?.map(Arc::new));
        let channels: [Option<Arc<dyn Channel>>; 2] =
            [telegram.clone().map(|bot| bot as _), discord.clone().map(|bot| bot as _)];
        let app = App::start(Arc::clone(&config), &terminal.progress()).await?;
        let access = Access::new(
            Arc::clone(&config),
            app.assistant.store.clone(),
            channels.into_iter().flatten().collect(),
        );
        anyhow::Ok((listener, telegram, discord, app, Reception::open(Arc::new(access)).await?))
    };
    let Some((listener, telegram, discord, app, reception)) =
        shutdown.run_until_cancelled(start).await.transpose()?
    else {
        return Ok(());
    };

    let has_bot = !reception.access.channels.is_empty();
    let code = reception.claim_code().filter(|_| has_bot);
    let (mut row, mut lines) =
        (json!({"ok": true, "claim_code": code, "listen": listener.local_addr()?}), Vec::new());
    if let Some(Telegram { me, .. }) = telegram.as_deref() {
        let start = code.as_ref().map(|code| format!("?start={code}")).unwrap_or_default();
        let link = format!("https://t.me/{}{start}", me.username);
        lines.push(language.say_with(
            "serving-telegram",
            [("bot", me.username.as_str().into()), ("link", link.as_str().into())],
        ));
        lines.extend((!me.can_read_all_group_messages).then(|| language.say("privacy-mode")));
        row["telegram"] = json!({"bot": me.username, "link": link, "reads_groups": me.can_read_all_group_messages});
    }
    if let Some(discord) = discord {
        let (bot, link) = (discord.me.name.as_str(), discord.invite_link());
        lines.push(
            language
                .say_with("serving-discord", [("bot", bot.into()), ("link", link.as_str().into())]),
        );
        lines.extend((!discord.reads_content()).then(|| language.say("no-content-intent")));
        row["discord"] = json!({"bot": bot, "link": link, "reads_groups": discord.reads_content()});
    }
    lines.extend((!has_bot).then(|| language.say("no-bot")));
    lines.push(
        language.say_with("serving-web", [("link", config.web_address().to_string().into())]),
    );
    lines.extend(app.assistant.model.is_none().then(|| language.say("no-model")));
    lines.extend(code.as_deref().map(|code| language.say_with("claim", [("code", code.into())])));
    lines.push(language.say("serving"));
    terminal.print(row, lines.join("\n"));
    app.serve(listener, &reception, shutdown).await
}
