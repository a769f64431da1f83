//! Finds skills, and knows each by its front matter alone until it is needed.

pub mod advice;
mod cache;
mod catalogue;
mod declared;
mod files;
mod finding;
mod header;
mod loaded;
mod loadout;
mod manage;
mod menu;
mod rehearsal;
mod script;
mod skill;
mod versions;
mod wiring;

use std::sync::Arc;

pub use catalogue::Catalogue;
pub use header::Header;
use loaded::Loaded;
pub use loadout::Loadout;
pub use manage::Manager;
use menu::Menu;
pub use skill::Skill;
pub use wiring::{Sample, Signal};

use crate::{agent::Tool, config::Config, store::Store};

/// The tools that are about skills themselves.
const OWN_TOOLS: [&str; 4] = ["load_skill", "find_skills", "read_skill_file", "run_script"];

pub struct Skills {
    config: Arc<Config>,
    /// Only those that a loaded skill names are offered.
    built_in: Vec<Arc<dyn Tool>>,
    /// Where calls are recorded. With none, they do not count as use.
    log: Option<Store>,
    watcher: catalogue::Watcher,
    cache: cache::Cache,
}

impl Skills {
    pub fn new(config: Arc<Config>, built_in: Vec<Arc<dyn Tool>>, log: Option<Store>) -> Self {
        Self { config, built_in, log, watcher: Default::default(), cache: Default::default() }
    }

    pub fn catalogue(&self) -> Catalogue {
        self.watcher.catalogue(&self.config.skills_dir())
    }
}
