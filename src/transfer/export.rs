//! A library as one zip: a note for each item, and the data from which it can be restored.

use std::{
    collections::HashSet,
    io::{Seek, Write},
};

use anyhow::Result;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{ITEMS, MANIFEST, note};
use crate::{
    domain::{Filter, Manifest, View},
    present,
    store::Store,
};

/// Items in memory at once.
const AT_ONCE: usize = 100;

/// Returns how many items it wrote.
pub async fn export(store: &Store, view: &View, to: impl Write + Seek) -> Result<usize> {
    let mut zip = ZipWriter::new(to);
    let mut add = |name: &str, contents: &[u8]| {
        zip.start_file(name, SimpleFileOptions::default().compression_level(Some(3)))?;
        anyhow::Ok(zip.write_all(contents)?)
    };
    let glossary = store.glossary(view).await?.entries;
    add(
        MANIFEST,
        &serde_json::to_vec_pretty(&Manifest {
            format: Manifest::FORMAT,
            settings: view.settings.clone(),
            glossary,
        })?,
    )?;

    let mut ids = store.matching(view, &Filter::default()).await?;
    ids.reverse();
    let mut taken = HashSet::new();
    for ids in ids.chunks(AT_ONCE) {
        for (item, document, archived) in store.whole_items(view, ids).await? {
            let mut name = present::file_name(&item.title);
            // Windows and macOS take names that differ only in case for the same.
            while !taken.insert(name.to_lowercase()) {
                name = format!("{name} ({})", item.id);
            }
            add(
                &format!("notes/{name}.md"),
                note::write(&item, &document, view.settings.language).as_bytes(),
            )?;
            add(&format!("{ITEMS}{}.json", item.id), &serde_json::to_vec(&archived)?)?;
        }
    }
    zip.finish()?.flush()?;
    Ok(taken.len())
}
