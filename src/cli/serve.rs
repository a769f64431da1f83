//! `serve` and `worker`: each starts, and tells the operator what it does.

use std::{net::SocketAddr, sync::Arc};

use anyhow::Result;
use futures::future::OptionFuture;
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::Terminal;
use crate::{
    app::App,
    assistant::Assistant,
    bot::{Access, Bots, Reception},
    config::Config,
    domain::{Cause, Failure, JobKind},
};

pub async fn run(
    config: Arc<Config>,
    terminal: &Terminal,
    shutdown: &CancellationToken,
) -> Result<()> {
    let language = terminal.language;
    let start = async {
        let (listener, bots) =
            (listen(config.listen, "KRAWL_LISTEN").await?, Bots::connect(&config).await?);
        let app = App::start(Arc::clone(&config), &terminal.progress()).await?;
        let reception = Arc::new(Reception::open(access(&app, &bots)).await?);
        anyhow::Ok((listener, bots, app, reception))
    };
    let Some((listener, bots, app, reception)) =
        shutdown.run_until_cancelled(start).await.transpose()?
    else {
        return Ok(());
    };

    let has_bot = !reception.access.channels.is_empty();
    let code = reception.claim_code().filter(|_| has_bot);
    let (mut row, mut lines) =
        (json!({"ok": true, "claim_code": code, "listen": listener.local_addr()?}), Vec::new());
    if let Some(me) = bots.telegram.as_ref().map(|telegram| &telegram.me) {
        let start = code.as_ref().map(|code| format!("?start={code}")).unwrap_or_default();
        let link = format!("https://t.me/{}{start}", me.username);
        lines.push(language.say_with(
            "serving-telegram",
            [("bot", me.username.as_str().into()), ("link", link.as_str().into())],
        ));
        lines.extend((!me.can_read_all_group_messages).then(|| language.say("privacy-mode")));
        row["telegram"] = json!({"bot": me.username, "link": link, "reads_groups": me.can_read_all_group_messages});
    }
    if let Some(discord) = &bots.discord {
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

pub async fn work(
    config: Arc<Config>,
    address: Option<SocketAddr>,
    terminal: &Terminal,
    shutdown: &CancellationToken,
) -> Result<()> {
    let start = async {
        let listener = OptionFuture::from(address.map(|address| listen(address, "--listen")))
            .await
            .transpose()?;
        let replies = !config.only_transcribes();
        let bots = if replies { Bots::connect(&config).await? } else { Bots::default() };
        let app = App::start(Arc::clone(&config), &terminal.progress()).await?;
        let access = access(&app, &bots);
        // It would take that platform's jobs, and fail each of them.
        for party in app
            .assistant
            .store
            .all_parties()
            .await?
            .iter()
            .filter(|party| replies && !party.name.is_empty())
        {
            let platform = party.account.platform;
            access.channel(platform).map_err(|_| {
                let setting = format!("KRAWL_{platform}_TOKEN").to_uppercase();
                Cause::Settings.with(format!("a worker needs the same {setting} as `serve`"))
            })?;
        }
        anyhow::Ok((listener, app, access))
    };
    let Some((listener, app, access)) = shutdown.run_until_cancelled(start).await.transpose()?
    else {
        return Ok(());
    };
    let kinds: Vec<&str> = config.jobs.iter().map(JobKind::into_str).collect();
    let address = listener.as_ref().map(TcpListener::local_addr).transpose()?;
    terminal.print(
        json!({"ok": true, "jobs": kinds, "listen": address}),
        terminal.language.say_with("working", [("kinds", kinds.join(", ").into())]),
    );
    app.work(listener, &access, shutdown).await
}

async fn listen(address: SocketAddr, setting: &str) -> Result<TcpListener, Failure> {
    TcpListener::bind(address).await.map_err(|error| {
        Cause::Settings.with(format!("cannot listen on {address} ({setting}): {}", error.kind()))
    })
}

fn access(app: &App, bots: &Bots) -> Arc<Access> {
    let Assistant { config, store, .. } = &*app.assistant;
    Arc::new(Access::new(Arc::clone(config), store.clone(), bots.channels()))
}
