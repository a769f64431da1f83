//! `krawl skills`.

mod folders;
mod trials;

use clap::Subcommand;

#[derive(Subcommand)]
pub enum SkillsCommand {
    #[command(flatten)]
    OnFolders(FolderCommand),
    #[command(flatten)]
    OnLibrary(TrialCommand),
}

/// These start no server.
#[derive(Subcommand)]
pub enum FolderCommand {
    /// List the skills, and say why any cannot be used
    List,
    /// Write a working skill to start from
    New { name: String },
    /// Find faults, and descriptions that are vague or overlap
    Check {
        /// A skill's name or folder. Default: every skill
        skill: Option<String>,
    },
    /// Install or update the skills in a folder or a git repository, or one of Krawl's examples
    Install {
        source: String,
        /// Only these skills
        #[arg(long, value_name = "NAME", value_delimiter = ',')]
        only: Vec<String>,
    },
    /// Go back to a skill's previous version, or bring back a removed one
    Rollback { name: String },
    /// Remove a skill
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum TrialCommand {
    /// Print exactly what the model sees
    Prompt {
        /// With these skills loaded
        #[arg(value_name = "SKILL")]
        loaded: Vec<String>,
    },
    /// Call a tool, with no model
    Run {
        tool: String,
        /// One JSON object, or NAME=VALUE for each
        arguments: Vec<String>,
    },
    /// Print how each version of each skill has fared
    Stats {
        skill: Option<String>,
        #[arg(long, default_value_t = 30)]
        days: u16,
    },
    /// Try skills' samples on the model, and compare with their previous versions
    Eval { skills: Vec<String> },
    /// Choose the skills that a library may use. With none, go back to the default
    Allow { skills: Vec<String> },
}
