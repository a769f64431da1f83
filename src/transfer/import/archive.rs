//! Zips: Krawl's own export, read an item at a time, and Pocket's, which holds CSV files.

use std::{fs::File, io::Read};

use anyhow::{Context, Result, bail};
use zip::ZipArchive;

use super::Entries;
use crate::{
    config::SizeLimit,
    domain::{Archived, Cause, Content, Entry, Failure, Manifest},
    transfer::{ITEMS, MANIFEST},
};

pub fn read(file: File, limit: SizeLimit) -> Result<Entries> {
    let mut zip = ZipArchive::new(file).context("the zip is damaged or cut off")?;
    let names: Vec<String> = (0..zip.len())
        .filter_map(|place| Some(zip.by_index_raw(place).ok()?.name().ok()?.into_owned()))
        .collect();
    let mut part = move |name: &str| -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        zip.by_name(name)?.take(limit.bytes().saturating_add(1)).read_to_end(&mut bytes)?;
        limit.check(bytes.len() as u64)?;
        Ok(bytes)
    };
    // An export that was unpacked and zipped again has a folder around it.
    let Some(root) = names.iter().find_map(|name| name.strip_suffix(MANIFEST)).map(str::to_owned)
    else {
        let (mut entries, mut unpacked) = (Vec::new(), 0);
        for name in
            names.iter().filter(|name| name.ends_with(".csv") && !name.starts_with("__MACOSX"))
        {
            let bytes = part(name)?;
            unpacked += bytes.len() as u64;
            limit.check(unpacked)?;
            entries.extend(super::parse(&bytes)?);
        }
        if entries.is_empty() {
            bail!("this zip is neither Krawl's export nor Pocket's; save a spreadsheet as CSV");
        }
        return Ok(Box::new(entries.into_iter()));
    };
    let manifest: serde_json::Value = serde_json::from_slice(&part(&format!("{root}{MANIFEST}"))?)?;
    if manifest["format"] != Manifest::FORMAT {
        bail!(
            "it has format {}, and this Krawl reads format {}; update Krawl",
            manifest["format"],
            Manifest::FORMAT
        );
    }
    let manifest = Entry::from(Content::Manifest(serde_json::from_value(manifest)?));
    let mut items: Vec<String> = names
        .into_iter()
        .filter(|name| name.starts_with(&format!("{root}{ITEMS}")) && name.ends_with(".json"))
        .collect();
    // Oldest first, so that they are numbered in the same order again.
    items.sort_by_key(|name| (name.len(), name.clone()));
    let count = items.len();
    let entry = move |place: usize| {
        let Some(name) = place.checked_sub(1).map(|place| &items[place]) else {
            return manifest.clone();
        };
        match part(name).and_then(|bytes| Ok(serde_json::from_slice::<Archived>(&bytes)?)) {
            Ok(item) => Entry {
                title: Some(item.title.clone()),
                ..Content::Archived(Box::new(item)).into()
            },
            Err(error) => Entry {
                title: Some(name.clone()),
                ..Content::Unusable(Failure::classify(&error, Cause::UnreadableFile)).into()
            },
        }
    };
    Ok(Box::new((0..count + 1).map(entry)))
}
