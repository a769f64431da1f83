//! Scripts' results, for as long as their tools say that they hold.

use std::{
    collections::HashMap,
    sync::Mutex,
    time::{Duration, Instant},
};

use serde_json::Value;
use sha2::{Digest, Sha256};

const MOST_BYTES: usize = 16_000_000;

#[derive(Default)]
pub struct Cache(Mutex<HashMap<[u8; 32], (Instant, String)>>);

impl Cache {
    pub fn get(&self, key: &str) -> Option<Value> {
        let entries = self.0.lock().expect("not poisoned");
        serde_json::from_str(
            &entries.get(&Sha256::digest(key).0).filter(|(until, _)| *until > Instant::now())?.1,
        )
        .ok()
    }

    pub fn put(&self, key: &str, result: &Value, lifetime: Duration) {
        let mut entries = self.0.lock().expect("not poisoned");
        entries.retain(|_, (until, _)| *until > Instant::now());
        if !lifetime.is_zero()
            && entries.values().map(|(_, kept)| kept.len()).sum::<usize>() < MOST_BYTES
        {
            entries.insert(Sha256::digest(key).0, (Instant::now() + lifetime, result.to_string()));
        }
    }
}
