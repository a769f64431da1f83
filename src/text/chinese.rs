//! Telling Chinese characters from others, and converting between their two scripts.

use std::sync::LazyLock;

use ferrous_opencc::{OpenCC, config::BuiltinConfig};

use crate::config::Script;

pub fn is_han(c: char) -> bool {
    matches!(c, '〇' | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Whether `c` belongs to writing that has no spaces: Chinese, Japanese and their punctuation.
pub fn is_unspaced(c: char) -> bool {
    is_han(c) || matches!(c, '\u{3000}'..='\u{30ff}' | '\u{ff00}'..='\u{ffef}')
}

pub fn convert(text: &str, script: Script) -> String {
    fn load(config: BuiltinConfig) -> OpenCC {
        OpenCC::from_config(config).expect("the tables are built in")
    }
    static TO_SIMPLIFIED: LazyLock<OpenCC> = LazyLock::new(|| load(BuiltinConfig::T2s));
    static TO_TRADITIONAL: LazyLock<OpenCC> = LazyLock::new(|| load(BuiltinConfig::S2t));
    match script {
        Script::Simplified => TO_SIMPLIFIED.convert(text),
        Script::Traditional => TO_TRADITIONAL.convert(text),
    }
}

/// Appends `next` to `text`, with a space between them unless their script uses none.
pub fn append(text: &mut String, next: &str) {
    let (before, after) = (text.chars().next_back(), next.chars().next());
    if let Some((before, after)) = before.zip(after)
        && !before.is_whitespace()
        && !is_unspaced(before)
        && !is_unspaced(after)
    {
        text.push(' ');
    }
    text.push_str(next);
}
