//! A whole installation in one zip: `backup.json`, a file for each table, and the installed skills.

use std::{
    fs::{self, File},
    io::{BufReader, Seek, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use anyhow::{Context, Result};
use walkdir::WalkDir;
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::{
    config::{Config, Secret},
    domain::{Cause, Failure},
    store::{self, Contents, Restoration, Store},
};

const CONTENTS: &str = "backup.json";
const SKILLS: &str = "skills";

/// Returns the number of items, with those that can still be brought back.
pub async fn back_up(store: &Store, config: &Config, to: impl Write + Seek) -> Result<usize> {
    let options = SimpleFileOptions::default().compression_level(Some(1)).large_file(true);
    let (mut zip, mut snapshot, mut items) = (ZipWriter::new(to), store.snapshot().await?, 0);
    zip.start_file(CONTENTS, options)?;
    serde_json::to_writer(&mut zip, &snapshot.contents().await?)?;
    for table in snapshot.tables().await? {
        zip.start_file(format!("tables/{table}"), options)?;
        let rows = snapshot.copy(&table, &mut zip).await?;
        items += if table == "items" { rows } else { 0 };
    }
    let skills = config.skills_dir();
    for file in
        WalkDir::new(&skills).into_iter().flatten().filter(|entry| entry.file_type().is_file())
    {
        let options = options.unix_permissions(file.metadata()?.permissions().mode());
        zip.start_file_from_path(
            Path::new(SKILLS).join(file.path().strip_prefix(&skills)?),
            options,
        )?;
        std::io::copy(&mut File::open(file.path())?, &mut zip)?;
    }
    zip.finish()?.flush()?;
    Ok(items)
}

pub struct Backup {
    name: String,
    zip: ZipArchive<BufReader<File>>,
    contents: Contents,
}

impl Backup {
    /// Reads all of it once, so that damage is found before anything is touched.
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let name = path.display().to_string();
        let open = || {
            let mut zip = ZipArchive::new(BufReader::new(File::open(path)?))
                .context("it is not a whole zip")?;
            for place in 0..zip.len() {
                std::io::copy(&mut zip.by_index(place)?, &mut std::io::sink())
                    .context("it is damaged")?;
            }
            let described = zip
                .by_name(CONTENTS)
                .ok()
                .context("it is no backup; an export goes to `krawl import`")?;
            let contents = Contents::read(described)?;
            anyhow::Ok(Self { name: name.clone(), zip, contents })
        };
        open().map_err(|error| match error.downcast() {
            Ok(failure) => failure,
            Err(error) => Cause::UnreadableFile.with(format!("{name}: {error}")),
        })
    }

    /// Returns the number of items.
    pub async fn restore(
        mut self,
        database: &Secret,
        config: &Config,
        replaces_data: bool,
    ) -> Result<u64> {
        let mut restoration = Restoration::begin(database, self.contents, replaces_data).await?;
        let mut items = 0;
        for table in restoration.tables().await? {
            let damaged = || {
                Cause::UnreadableFile.with(format!("{}: its table {table} is damaged", self.name))
            };
            let rows = self.zip.by_name(&format!("tables/{table}")).map_err(|_| damaged())?;
            let loaded = restoration.load(&table, rows).await;
            let rows = loaded.map_err(|error| {
                if store::is_bad_data(&error) { damaged().into() } else { error }
            })?;
            items += if table == "items" { rows } else { 0 };
        }
        restoration.finish().await?;

        for place in 0..self.zip.len() {
            let mut file = self.zip.by_index(place)?;
            let within = file
                .enclosed_name()
                .and_then(|name| Some(name.strip_prefix(SKILLS).ok()?.to_owned()));
            let Some(path) = within.map(|within| config.skills_dir().join(within)) else {
                continue;
            };
            if replaces_data || !path.exists() {
                fs::create_dir_all(path.parent().unwrap_or(&path))?;
                std::io::copy(&mut file, &mut File::create(&path)?)?;
                fs::set_permissions(
                    path,
                    fs::Permissions::from_mode(file.unix_mode().unwrap_or(0o644) & 0o755),
                )?;
            }
        }
        Ok(items)
    }
}
