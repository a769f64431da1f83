//! Files that bring a library in, and take it out.

mod backup;
mod export;
pub mod import;
mod note;

pub use backup::{Backup, back_up};
pub use export::export;

/// Where an export has its data. Each item is `ITEMS/NUMBER.json`.
const MANIFEST: &str = "data/library.json";
const ITEMS: &str = "data/items/";
