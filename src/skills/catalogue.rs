//! The skills that there are now. The folder is looked at for each message, and only the headers
//! that have changed are read again.

use std::{
    collections::{BTreeMap, HashMap, btree_map::Entry},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock, Mutex},
};

use include_dir::{Dir, include_dir};
use walkdir::WalkDir;

use super::{
    Skill,
    skill::{self, Source},
};

pub static SHIPPED: Dir = include_dir!("$CARGO_MANIFEST_DIR/skills");
const FILE_NAMES: [&str; 2] = ["SKILL.md", "skill.md"];
const DEEPEST: usize = 5;

static BUNDLED: LazyLock<Vec<Arc<Skill>>> = LazyLock::new(|| {
    let files =
        SHIPPED.dirs().filter_map(|folder| folder.get_file(folder.path().join(FILE_NAMES[0])));
    files
        .map(|file| {
            Arc::new(
                Skill::read(Source::Bundled(file.contents()), file.path())
                    .expect("a valid bundled skill"),
            )
        })
        .collect()
});

#[derive(Default)]
pub struct Catalogue {
    pub skills: BTreeMap<String, Arc<Skill>>,
    /// Each SKILL.md that cannot be used, and why.
    pub broken: Vec<(PathBuf, String)>,
}

/// What a file held when it had this inode, size and time of change.
type Reading = ([i64; 4], Result<Arc<Skill>, String>);

#[derive(Default)]
pub struct Watcher(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    readings: HashMap<PathBuf, Reading>,
    broken: Vec<(PathBuf, String)>,
}

impl Watcher {
    /// The bundled skills, and those in `folder`, which win. Each new fault is a warning, once.
    pub fn catalogue(&self, folder: &Path) -> Catalogue {
        let mut seen = self.0.lock().expect("not poisoned");
        let Seen { readings: mut earlier, broken: warned } = std::mem::take(&mut *seen);
        let mut now = Catalogue::default();
        let mut found = Vec::new();
        for file in skill_files(folder) {
            let Ok(state) = file.metadata() else { continue };
            let stamp =
                [state.ino() as i64, state.size() as i64, state.ctime(), state.ctime_nsec()];
            let read = || {
                (stamp, Skill::on_disk(&file).map(Arc::new).map_err(|error| format!("{error:#}")))
            };
            let reading =
                earlier.remove(&file).filter(|known| known.0 == stamp).unwrap_or_else(read);
            match &reading.1 {
                Ok(skill) => found.push((file.clone(), Arc::clone(skill))),
                Err(fault) => now.broken.push((file.clone(), fault.clone())),
            }
            seen.readings.insert(file, reading);
        }
        // Of two with one name, a copy such as `backup-of-NAME` gives way.
        found.sort_by_key(|(_, skill)| !skill.is_in_own_folder());
        for (file, skill) in found {
            match now.skills.entry(skill.header.name.clone()) {
                Entry::Vacant(free) => _ = free.insert(skill),
                Entry::Occupied(taken) => {
                    now.broken.push((file, format!("another skill is named {}", taken.key())))
                }
            }
        }
        for (file, fault) in now.broken.iter().filter(|fault| !warned.contains(fault)) {
            tracing::warn!("skipping {}: {fault}", file.display());
        }
        seen.broken.clone_from(&now.broken);
        for skill in &*BUNDLED {
            now.skills.entry(skill.header.name.clone()).or_insert_with(|| Arc::clone(skill));
        }
        now
    }
}

/// The SKILL.md of each skill at or under `folder`, as repositories of skills lay them out.
pub fn skill_files(folder: &Path) -> Vec<PathBuf> {
    let (mut files, mut unread) = (Vec::new(), vec![(folder.to_owned(), 0)]);
    while let Some((folder, depth)) = unread.pop() {
        if let Some(file) =
            FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
        {
            files.push(file);
        } else if depth < DEEPEST {
            let is_searched = |name: &std::ffi::OsStr| {
                !skill::is_clutter(name) || name == ".agents" || name == ".claude"
            };
            let inner = WalkDir::new(folder).min_depth(1).max_depth(1).into_iter().flatten();
            unread.extend(
                inner
                    .filter(|entry| !entry.file_type().is_file() && is_searched(entry.file_name()))
                    .map(|entry| (entry.into_path(), depth + 1)),
            );
        }
    }
    files.sort();
    files
}
