//! The items that are on the same subject as one, or are the same talk.

use std::collections::HashSet;

use anyhow::Result;
use unicode_segmentation::UnicodeSegmentation;

use super::{Search, meaning::closeness};
use crate::{
    domain::{ItemId, Related, View},
    text::analysis::folded,
};

const SHOWN: i64 = 3;
/// Of the mean cosine between their passages, which unlike their centres' ignores their lengths.
const RELATED: f64 = 0.7;
/// Only items whose centres are this close have their words compared.
const MAYBE_SAME: f64 = 0.88;
/// Two transcripts of one talk differ in many words, and two talks share few runs of three.
const SAME_SHARE: f64 = 0.4;
const COMPARED_CHARS: i32 = 30_000;

impl Search {
    pub async fn related(&self, view: &View, id: ItemId) -> Result<Vec<Related>> {
        let Some(space) = self.meaning.known_space().await? else { return Ok(Vec::new()) };
        let mut related = Vec::new();
        for mut neighbour in self.store.neighbours(view, id, SHOWN).await? {
            if neighbour.cosine >= MAYBE_SAME {
                let texts =
                    self.store.openings(view, &[id, neighbour.item.id], COMPARED_CHARS).await?;
                neighbour.item.is_same = matches!(&texts[..], [a, b] if shared(a, b) >= SAME_SHARE);
            }
            if neighbour.item.is_same || closeness(space, neighbour.mean_cosine) >= RELATED {
                related.push(neighbour.item);
            }
        }
        Ok(related)
    }
}

/// The share of the longer text's runs of three words that the other has too.
fn shared(a: &str, b: &str) -> f64 {
    let texts = [a, b].map(folded);
    let words = texts.each_ref().map(|text| text.unicode_words().collect::<Vec<_>>());
    let [a, b] = words.each_ref().map(|words| words.windows(3).collect::<HashSet<_>>());
    a.intersection(&b).count() as f64 / a.len().max(b.len()).max(1) as f64
}
