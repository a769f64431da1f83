//! The command line.

mod chat;
mod inputs;
mod library;
mod passes;
mod save;
mod serve;
mod skills;
mod terminal;
mod tidy;
mod transfer;

use std::{ffi::OsString, path::PathBuf, process::ExitCode, sync::Arc};

use anyhow::Result;
use clap::{Parser, Subcommand};
use futures::FutureExt;
use library::Library;
use skills::SkillsCommand;
use terminal::Terminal;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::{
    app::App,
    config::Config,
    domain::{ItemId, LibraryId},
};

/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Keeps what videos and articles say, and answers with the second at which it is said.
#[derive(Parser)]
#[command(
    version,
    after_help = "Settings come from KRAWL_* variables or krawl.toml. None is needed to start."
)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    json: bool,
    /// The library to use; 1 is the first owner's
    #[arg(long, global = true, value_name = "ID", default_value_t = LibraryId::HOME.0)]
    library: i64,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    OnLibrary(LibraryCommand),
    /// Print the text of links or files, and save nothing
    Extract {
        #[arg(required = true, value_name = "INPUT")]
        inputs: Vec<OsString>,
    },
    /// Run the bots, the web pages and the API
    Serve,
    #[command(hide = true)]
    ReadArchive { name: String },
    /// Work with skills
    #[command(subcommand)]
    Skills(SkillsCommand),
}

#[derive(Subcommand)]
enum LibraryCommand {
    /// Save links, share texts or files, and print their summaries
    Save {
        #[arg(required = true, value_name = "INPUT")]
        inputs: Vec<OsString>,
        /// Save every entry of a playlist or feed, without asking
        #[arg(long)]
        all: bool,
        /// Complete this item, whose text is missing or partial
        #[arg(long, value_name = "ID", conflicts_with = "all")]
        into: Option<i64>,
    },
    /// Fetch failed links again: these, or else all of them
    Retry {
        #[arg(value_name = "ID")]
        ids: Vec<i64>,
    },
    /// Answer a question from the library, with citations
    Ask {
        #[arg(required = true)]
        question: Vec<String>,
    },
    /// Print the passages that best match a question
    Search {
        /// With -, one question a line from standard input
        #[arg(required = true)]
        question: Vec<String>,
        /// How many passages
        #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=100))]
        top_k: u8,
    },
    /// List saved items, newest first
    List,
    /// Print an item's summary and text
    Show {
        id: i64,
        /// Without the glossary's corrections
        #[arg(long)]
        original: bool,
    },
    /// Rename, retag or annotate an item
    Edit {
        id: i64,
        #[command(flatten)]
        changes: tidy::Changes,
    },
    /// Delete items
    Delete {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<i64>,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Bring back a deleted item: this one, or else the last
    Undo { id: Option<i64> },
    /// Correct a misheard name in every transcript, or list the corrections
    Glossary {
        heard: Option<String>,
        /// Leave it out to remove the correction
        meant: Option<String>,
    },
    /// Bring in bookmarks, another service's export, a list of links, or Krawl's own export
    Import {
        file: PathBuf,
        /// Do not ask before a large one
        #[arg(long, short)]
        yes: bool,
        /// Only say what it would take
        #[arg(long)]
        dry_run: bool,
    },
    /// Write the library to a zip, with a Markdown note for each item
    Export {
        #[arg(value_name = "FILE.zip")]
        file: PathBuf,
    },
    /// Print a link that signs you in to the web pages
    Web,
    /// Work with tokens for the API
    #[command(subcommand)]
    Tokens(passes::TokensCommand),
    /// Offer the skills' tools to another agent, over standard input and output
    Mcp {
        #[arg(long)]
        read_only: bool,
    },
    /// Rebuild the search index, and make the vectors that are missing
    Reindex,
    /// Talk to the bot in this terminal
    Chat,
}

impl Arguments {
    pub async fn run(self) -> ExitCode {
        crate::process::keep_little_in_reserve();
        let config = Config::load();
        let log = if matches!(self.command, Command::Serve) { "krawl=info" } else { "krawl=warn" };
        let terminal = Terminal::new(self.json, log, config.as_ref().ok());
        let shutdown = CancellationToken::new();
        let result = async {
            let mut config = config?;
            config.is_serving = matches!(self.command, Command::Serve);
            let config = Arc::new(config);
            cancel_on_signal(shutdown.clone())?;
            let library = LibraryId(self.library);
            // `serve` winds down by itself. The others are dropped, which ends their children.
            let work = match self.command {
                Command::Serve => return serve::run(config, &terminal, &shutdown).await.map(Some),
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
