//! What a program and all that it has started take up. A process's own limits say nothing of its children.

use std::fs;

#[derive(Default)]
pub struct Census {
    pub processes: usize,
    pub megabytes: u64,
}

impl Census {
    /// Empty on a system with no `/proc`.
    pub fn of_group(group: u32) -> Self {
        let page_bytes =
            nix::unistd::sysconf(nix::unistd::SysconfVar::PAGE_SIZE).ok().flatten().unwrap_or(4096)
                as u64;
        let resident_pages = |process: fs::DirEntry| {
            let status = fs::read_to_string(process.path().join("stat")).ok()?;
            // Counted from after the name, which may hold anything.
            let fields: Vec<&str> = status.rsplit_once(") ")?.1.split(' ').collect();
            (fields.get(2)?.parse() == Ok(group)).then(|| fields.get(21)?.parse::<u64>().ok())?
        };
        let pages: Vec<u64> = fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(resident_pages)
            .collect();
        Self {
            processes: pages.len(),
            megabytes: pages.iter().sum::<u64>() * page_bytes / 1_000_000,
        }
    }
}
