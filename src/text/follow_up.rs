//! Tells which earlier items a question points to.

use std::sync::LazyLock;

use regex::Regex;

use super::{analysis, pattern};
use crate::domain::ItemId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// "the second one", counted from zero.
    Nth(usize),
    /// "these three"
    Latest(usize),
    /// "what happens next?"
    Sequel,
    /// "why does he say so?"
    Same,
}

/// How many "these" may be.
pub const SEVERAL: usize = 5;

const ORDINALS: [&str; 5] = ["first", "second", "third", "fourth", "fifth"];
const COUNTS: [&str; 5] = ["one", "two", "three", "four", "five"];
const NUMERALS: [&str; 5] = ["一", "二", "三", "四", "五"];

pub fn reference(words: &str) -> Option<Reference> {
    static POINTER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix) \bthe\ (?<nth>first|second|third|fourth|fifth)\ (?:one|video|article|link|item)\b
            | 第(?<zh_nth>[一二三四五1-5])(?:[篇条]|个(?:视频|文章|链接|[呢讲说是里的]|\W*$))
            | \b(?:these|those|all|the\ last)\ (?<latest>two|three|four|five|[2-5])\b | [这那](?<zh_latest>[两二三四五2-5])[个篇条]
            | (?<all> \b(?:both|them|these|those)\b | 这几[个篇条] | 它们 )",
        )
    });
    static SEQUEL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:next|after that|afterwards|and then|later|go on)\W*$|^(?:那|那么)?[他她它]?(?:后来|接下来|然后|后面|之后|继续)",
        )
    });
    static SAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(?:and|but|so|what about|how about|why\W*$)|\b(?:he|she|his|her|they|it|this|that)\b|^(?:for )?(?:how (?:long|much|many|often)|when|where|who)\W*$|^(?:要?多久|多少钱?|为什么|在哪里?)\W*$|^那|[他她它]|这[个篇条里]|呢\W*$",
        )
    });
    let number = |word: regex::Match| {
        let word = word.as_str().to_lowercase().replace('两', "二");
        let place = |names: [&str; 5]| names.iter().position(|name| *name == word);
        [ORDINALS, COUNTS, NUMERALS, ["1", "2", "3", "4", "5"]].into_iter().find_map(place)
    };
    match POINTER.captures(words) {
        Some(found) => {
            let place =
                |names: [&str; 2]| names.iter().find_map(|name| found.name(name)).and_then(number);
            let latest = place(["latest", "zh_latest"]).map_or(SEVERAL, |place| place + 1);
            Some(place(["nth", "zh_nth"]).map_or(Reference::Latest(latest), Reference::Nth))
        }
        None if SEQUEL.is_match(words.trim()) => Some(Reference::Sequel),
        None => SAME.is_match(words.trim()).then_some(Reference::Same),
    }
}

/// The item that a question names by its number. "合同法第3条" names a clause.
pub fn numbered_item(words: &str) -> Option<ItemId> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\bitem[ :#]*([0-9]+)|编号\s*([0-9]+)|^[^第]{0,4}第\s*([0-9]+)\s*条")
    });
    let found = NUMBER
        .captures(words)
        .filter(|found| found.get(3).is_none() || has_no_subject(&found[0]))?;
    found.iter().skip(1).flatten().next()?.as_str().parse().ok().map(ItemId)
}

/// Whether a question names no subject of its own, as "what is this video about?" does not.
pub fn has_no_subject(words: &str) -> bool {
    static EMPTY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix) \b(?: first | second | third | fourth | fifth | last | ones? | two | three | four | five | videos? | articles?
              | links? | items? | talks? | compare | differ\w* | summar\w* | main | key\ points? | points? | gist | happen\w* | next
              | later | afterwards | long | often | [0-9]+\W*$ | item\W*[0-9]+ | comes? | go | mean | explain | give )\b
            | 第?(?:[一二两三四五几]|[0-9]+)[个篇条] | 多久 | [这那][个篇条]? | 视频 | 文章 | 链接 | 内容 | 主要 | 重点 | 总结 | 对比 | 比较 | 区别 | 不同
            | 后来 | 接下来 | 后面 | 之后 | 继续 | 帮我 | [讲说][了的]?",
        )
    });
    analysis::terms(&EMPTY.replace_all(words, " ")).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_can_be_named_by_its_number() {
        let named = ["what is item 12 about?", "第12条讲了什么", "合同法第12条"].map(numbered_item);
        assert_eq!(named, [Some(ItemId(12)), Some(ItemId(12)), None]);
    }

    #[test]
    fn follow_ups_are_told_from_new_questions() {
        for (words, expected, is_bare) in [
            ("And the second one?", Some(Reference::Nth(1)), true),
            ("第三个呢", Some(Reference::Nth(2)), true),
            ("compare these three", Some(Reference::Latest(3)), true),
            ("对比一下这两个视频", Some(Reference::Latest(2)), true),
            ("那他后来怎么说？", Some(Reference::Sequel), true),
            ("这个视频主要讲了什么", Some(Reference::Same), true),
            ("Which lens does she use?", Some(Reference::Same), false),
            ("for how long?", Some(Reference::Same), true),
            ("Who was the first president?", None, false),
        ] {
            assert_eq!((reference(words), has_no_subject(words)), (expected, is_bare), "{words}");
        }
    }
}
