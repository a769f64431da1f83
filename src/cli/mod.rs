//! The command line.

mod arguments;
mod chat;
mod doctor;
mod init;
mod inputs;
mod library;
mod passes;
mod save;
mod serve;
mod skills;
mod terminal;
mod tidy;
mod transfer;

use std::{process::ExitCode, sync::Arc};

use anyhow::Result;
pub use arguments::Arguments;
use arguments::{Command, LibraryCommand};
use clap::CommandFactory;
use futures::FutureExt;
use library::Library;
use skills::SkillsCommand;
use terminal::Terminal;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::{
    app::App,
    config::{Config, Role},
    domain::{ItemId, LibraryId},
};

/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

impl Arguments {
    pub async fn run(self) -> ExitCode {
        crate::process::keep_little_in_reserve();
        let config = self.command.settings();
        let log = if self.command.role() == Role::Command { "krawl=warn" } else { "krawl=info" };
        let terminal = Terminal::new(self.json, log, config.as_ref().ok());
        let shutdown = CancellationToken::new();
        let result = async {
            let config = Arc::new(config?);
            cancel_on_signal(shutdown.clone())?;
            let library = LibraryId(self.library);
            // `serve` and `worker` wind down by themselves. The others are dropped, which ends their children.
            let work = match self.command {
                Command::Serve => return serve::run(config, &terminal, &shutdown).await.map(Some),
                Command::Worker { listen, .. } => {
                    return serve::work(config, listen, &terminal, &shutdown).await.map(Some);
                }
                Command::Completions { shell } => {
                    let mut script = Vec::new();
                    clap_complete::generate(shell, &mut Self::command(), "krawl", &mut script);
                    terminal.print(
                        serde_json::json!({"script": String::from_utf8_lossy(&script)}),
                        String::from_utf8(script)?,
                    );
                    return Ok(Some(()));
                }
                Command::Init => init::run(&terminal).boxed_local(),
                Command::Doctor(wishes) => {
                    doctor::run(config, library, wishes, &terminal).boxed_local()
                }
                Command::Restore { file, force } => {
                    let terminal = &terminal;
                    async move { transfer::restore(config, terminal, &file, force).await }
                        .boxed_local()
                }
                Command::ReadArchive { name } => {
                    return crate::extract::read_archive_on_stdin(&name, &config).map(Some);
                }
                Command::Extract { inputs } => {
                    inputs::extract(config, library, &terminal, inputs).boxed_local()
                }
                Command::Skills(SkillsCommand::OnFolders(command)) => {
                    command.run(config, &terminal).boxed_local()
                }
                Command::Skills(SkillsCommand::OnLibrary(command)) => {
                    on_library(library, config, &terminal, async |library, _| {
                        library.try_skills(command).await
                    })
                    .boxed_local()
                }
                Command::OnLibrary(command) => {
                    on_library(library, config, &terminal, async |library, app| {
                        perform(command, library, app).await
                    })
                    .boxed_local()
                }
            };
            shutdown.run_until_cancelled(work).await.transpose()
        };
        match result.await {
            Ok(Some(())) => {}
            Ok(None) => return INTERRUPTED.into(),
            Err(error) => terminal.fail(None, &error.into()),
        }
        terminal.exit_code()
    }
}

async fn on_library(
    library: LibraryId,
    config: Arc<Config>,
    terminal: &Terminal,
    work: impl AsyncFnOnce(Library<'_>, &App) -> Result<()>,
) -> Result<()> {
    let app = App::start(config, &terminal.progress()).await?;
    let (assistant, view) = (&*app.assistant, app.assistant.store.whole_library(library).await?);
    let payer = view.shelf;
    let work = async |meter| work(Library { assistant, view, meter, terminal }, &app).await;
    let done = assistant.metered(payer, work).await;
    assistant.search.settle().await;
    done
}

async fn perform(command: LibraryCommand, library: Library<'_>, app: &App) -> Result<()> {
    match command {
        LibraryCommand::Save { inputs, all, into } => {
            library.save(inputs, all, into.map(ItemId)).await
        }
        LibraryCommand::Retry { ids } => library.retry(ids.into_iter().map(ItemId).collect()).await,
        LibraryCommand::Ask { question } => library.ask(&question.join(" ")).await,
        LibraryCommand::Search { question, top_k } => {
            library.search(&question.join(" "), top_k.into()).await
        }
        LibraryCommand::List => library.list().await,
        LibraryCommand::Show { id, original } => library.show(ItemId(id), original).await,
        LibraryCommand::Edit { id, changes } => library.edit(ItemId(id), changes).await,
        LibraryCommand::Undo { id } => library.undo(id.map(ItemId)).await,
        LibraryCommand::Glossary { heard, meant } => library.glossary(heard, meant).await,
        LibraryCommand::Import { file, yes, dry_run } => library.import(&file, yes, dry_run).await,
        LibraryCommand::Export { file } => library.export(&file).await,
        LibraryCommand::Backup { file } => library.back_up(&file).await,
        LibraryCommand::Web => library.web().await,
        LibraryCommand::Tokens(command) => library.tokens(command).await,
        LibraryCommand::Mcp { read_only } => {
            crate::web::serve_mcp_on_stdio(&app.assistant, library.view.library, read_only).await
        }
        LibraryCommand::Reindex => library.reindex().await,
        LibraryCommand::Delete { ids, yes } => {
            library.delete(ids.into_iter().map(ItemId), yes).await
        }
        LibraryCommand::Chat => tokio::select! {
            ended = library.chat() => ended,
            never = app.keep_search_whole() => never,
        },
    }
}

fn cancel_on_signal(shutdown: CancellationToken) -> Result<()> {
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signals, shutdown) = (signal(kind)?, shutdown.clone());
        tokio::spawn(async move {
            signals.recv().await;
            shutdown.cancel();
        });
    }
    Ok(())
}
