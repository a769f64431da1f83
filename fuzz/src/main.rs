//! Feeds the parser that `TARGET` names. Start it with `fuzz/run`.

#![no_main]

use std::sync::LazyLock;

use krawl::fuzzing::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("TARGET").expect("TARGET is set");
    TARGETS.iter().find(|(name, _)| *name == wanted).expect("there is such a target").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(&String::from_utf8_lossy(bytes)));
