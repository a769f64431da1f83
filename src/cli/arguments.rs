//! The commands and their arguments. The comments on them are the help text.

use std::{ffi::OsString, net::SocketAddr, path::PathBuf};

use clap::{Parser, Subcommand};

use super::{doctor, passes, skills::SkillsCommand, tidy};
use crate::{
    config::{Config, Role},
    domain::{Failure, JobKind, LibraryId},
};

/// Keeps what videos and articles say, and answers with the second at which it is said.
#[derive(Parser)]
#[command(
    version,
    after_help = "Settings come from KRAWL_* variables or krawl.toml. None is needed to start."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub(super) command: Command,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub(super) json: bool,
    /// The library to use; 1 is the first owner's
    #[arg(long, global = true, value_name = "ID", default_value_t = LibraryId::HOME.0)]
    pub(super) library: i64,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    OnLibrary(LibraryCommand),
    /// Print the text of links or files, and save nothing
    Extract {
        #[arg(required = true, value_name = "INPUT")]
        inputs: Vec<OsString>,
    },
    /// Run the bots, the web pages and the API
    Serve,
    /// Run queued jobs for a `serve` on this machine or another
    Worker {
        /// Only these kinds: questions, links, imports, speech
        #[arg(long, value_name = "KIND", value_delimiter = ',')]
        only: Vec<JobKind>,
        /// Serve /health and /metrics here
        #[arg(long, value_name = "ADDRESS")]
        listen: Option<SocketAddr>,
    },
    /// Ask for the bots' tokens and a language model, and write the settings file
    Init,
    /// Check the servers, programs, tokens and models, and install what is missing
    Doctor(doctor::Wishes),
    /// Put a backup into this installation, which must be stopped
    Restore {
        #[arg(value_name = "FILE.zip")]
        file: PathBuf,
        /// Replace all that it has now
        #[arg(long)]
        force: bool,
    },
    /// Print the script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    ReadArchive { name: String },
    /// Work with skills
    #[command(subcommand)]
    Skills(SkillsCommand),
}

#[derive(Subcommand)]
pub enum LibraryCommand {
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
    /// Write every library, with its members and settings, to a zip. Krawl may be running
    Backup {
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

impl Command {
    pub fn role(&self) -> Role {
        match self {
            Self::Serve => Role::Serve,
            Self::Worker { .. } => Role::Worker,
            _ => Role::Command,
        }
    }

    pub fn settings(&self) -> Result<Config, Failure> {
        let needs_no_file = matches!(self, Self::Init | Self::Completions { .. });
        let mut config = if needs_no_file { Config::with_file("") } else { Config::load() }?;
        config.role = self.role();
        if let Self::Worker { only, .. } = self
            && !only.is_empty()
        {
            config.jobs.clone_from(only);
        }
        Ok(config)
    }
}
