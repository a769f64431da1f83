//! Reads what the words of a message ask for, so that the usual cases need no routing call.

use std::sync::LazyLock;

use regex::Regex;

use super::{links, one_line, pattern};
use crate::domain::Command;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Intent {
    /// Save the links, with the sender's remark if there is one.
    Save {
        note: Option<String>,
    },
    /// Save the links, then answer this about them.
    SaveAndAsk(String),
    /// Links with an instruction that only a model can follow.
    Instruct,
    Ask(String),
    /// No link and no plain question.
    Other,
}

/// What apps wrap around a link. The title in it may be a question, but not the sender's.
static SHARE_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) 复制(?:打开|此链接|本条信息|后打开|链接) | 打开(?:抖音|Dou音|【小红书】) | 发布了一篇小红书笔记
        | -\s*(?:哔哩哔哩|知乎|小红书) | ^【.*】$ | ^Watch\ .*\ on\ YouTube",
    )
});

static PLAIN_SAVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^(?: (?:can|could|would)\ you | please | pls | just | and | save | keep | store | add | bookmark
            | summari[sz]e | this | that | these | it | them | link | links | video | article | one | for\ me | for\ later
            | to\ (?:my|the)\ library | thanks
            | 请 | 能 | 可以 | 麻烦 | 帮我 | 帮忙 | 把 | 保存 | 收藏 | 总结 | 存 | 一下 | 下来 | 起来 | 下 | 这个 | 这篇
            | 这条 | 这些 | 链接 | 视频 | 文章 | 吗 | 吧 | 谢谢 | \W )*$",
    )
});

static NO_SAVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:don['’]?t|do not|no need to|without|never) (?:sav|keep|stor)|(?:别|不要|不用|无需|不必|不)(?:保存|存(?:$|[^在])|收藏|入库)",
    )
});

static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \b (?:just|only)\ (?:read|look|tell|summari[sz]e) \b
        | (?:^|[.!,:;]\s*|please\ |you\ ) (?: compare | translate | rewrite | explain | write | draft | turn | list | extract | make | give\ me | tell\ me )\b
        | 只(?:读|看|要|是看) | (?:对比|比较)(?:一下|下) | [和与跟].+(?:对比|做比较|作比较)
        | (?:^|帮我|请|把.*)(?:对比|翻译|改写|解释|提取|列出|整理|写)",
    )
});

static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) [?？]
        | ^(?: who | whom | whose | when | where | why | how | which | what(?:['’]s)? | is | are | was | were | does | did | do\ (?:i|you|we) )\b
        | ^(?: summari[sz]e | compare | list | show\ me )\b | ^(?:总结|对比|比较一?下)
        | 什么 | 怎么 | 怎样 | 如何 | 为何 | 为啥 | 多少 | 多久 | 哪 | 谁 | 是否 | 有没有 | 是不是 | [吗呢]\W*$",
    )
});

/// A remark that opens like a question: "what a shot", "how to light a face".
static EXCLAMATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:what an?|how to)\b[^?]*$|^(?:讲|教你|关于|介绍)[^?？]*(?:如何|怎么|怎样)[^?？]*$",
    )
});

/// Plain words that stand for a command, and the start of its argument.
static SHORTHANDS: LazyLock<Vec<(Command, &str, Regex)>> = LazyLock::new(|| {
    let whole = |source: &str| {
        let source = source
            .replace("THIS", "(?:this|that|it)(?: (?:one|item|video|article))?")
            .replace("此", "(?:它|这个|这条|这篇)(?:视频|文章)?");
        pattern(&format!("(?is)^(?:please |请|帮我)*(?:{source})$"))
    };
    vec![
        (
            Command::Delete,
            "",
            whole(
                r"(?:delete|remove) (?:THIS|item [0-9]+)\W*|删除第 ?[0-9]+ ?条\W*|(?:把?此)?(?:删除|删掉|删了)(?:此)?吧?\W*",
            ),
        ),
        (Command::Undo, "", whole(r"(?:undo(?: THIS)?|撤销(?:删除)?)\W*")),
        (
            Command::Rename,
            "",
            whole(
                "(?:rename|retitle) THIS (?:to|as) (.+)|(?:把?此)?(?:改名|重命名|标题改)[为成叫](.+)",
            ),
        ),
        (Command::Tag, "", whole("retag THIS(?: as| with)? (.+)|(?:把?此的?)?标签改[为成](.+)")),
        (
            Command::Tag,
            "+",
            whole("tag THIS(?: as| with)? (.+)|(?:给此)?[加打][个上]?标签[:： ](.+)"),
        ),
        (
            Command::Note,
            "",
            whole(
                r"(?:add a )?note(?: at ([0-9:]+))? ?[:：](.+)|(?:在([0-9:：]+)处?)?(?:加个?)?备注[:：](.+)",
            ),
        ),
    ]
});

/// The command and argument that plain words such as "delete this" stand for.
pub fn as_command(words: &str) -> Option<(Command, String)> {
    // "改名为什么不行？" is not about an item named "什么不行？".
    let asks = |text: &str| {
        ["什么", "怎么", "吗"].iter().any(|word| text.contains(word)) && !text.contains([':', '：'])
    };
    SHORTHANDS.iter().filter(|_| !asks(words)).find_map(|(name, opening, shorthand)| {
        let found = shorthand.captures(words.trim())?;
        let parts: Vec<&str> =
            found.iter().skip(1).flatten().map(|part| part.as_str().trim()).collect();
        Some((*name, format!("{opening}{}", parts.join(" "))))
    })
}

/// Whether words that were not for the bot ask it to leave their link alone. No model is there to judge.
pub fn declines_saving(words: &str) -> bool {
    static PLAINLY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:don['’]?t|do not) save(?: (?:this|that|it)\b|\s*(?:$|[^\w\s]))|(?:(?:^|[^分特个])别|不要|不用|无需)(?:保存|收藏|入库|存(?:$|[^在款钱]))",
        )
    });
    PLAINLY.is_match(links::remove(words).trim())
}

pub fn is_small_talk(words: &str) -> bool {
    static SMALL_TALK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(?:hi|hello|hey|thanks|thank you|ok|okay|yes|no|cancel|你好|您好|在吗|谢谢|好的?|是的?|嗯|取消)?\W*$",
        )
    });
    SMALL_TALK.is_match(words.trim())
}

/// Whether a person's own words ask to change the library. Without that, no tool does.
pub fn asks_for_change(words: &str) -> bool {
    static CHANGE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix) (?: ^ | [.!?,;]\s* | (?:please|you|and|then|now|to)\s+ )
              (?: delete | remove | get\ rid | rename | retitle | retag | tag | label | note | correct | fix | replace
                | (?:add|attach|put|change|set|give|move|file|update)\b.*\b(?:note|tag|title|name|category|glossary)s? )\b
            | mishear | misspel | 删 | 移除 | 改名 | 重命名 | 纠正 | 更正 | 听错 | 改[成为] | [加打改换].*(?:标签|备注|标题|分类)",
        )
    });
    // "How do I remove a background?" is about the videos, and not about the library.
    static HOW: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)^(?:how|what|why|where|when|which)\b|怎么|怎样|如何|什么"));
    CHANGE.is_match(words.trim()) && !HOW.is_match(words.trim())
}

/// `words` are the sender's own, links included.
pub fn read(words: &str, has_sources: bool) -> Intent {
    if !has_sources {
        let words = words.trim();
        return if QUESTION.is_match(words) {
            Intent::Ask(words.to_owned())
        } else {
            Intent::Other
        };
    }
    let rest = links::remove(words);
    // A share text is one line or two; what the sender adds stands on a line of its own.
    let own = rest.lines().map(str::trim).filter(|line| !SHARE_TEXT.is_match(line));
    let own = one_line(&own.collect::<Vec<_>>().join(" "), usize::MAX);
    let own = own.trim_matches(|c: char| " ,，、:：".contains(c));
    if PLAIN_SAVE.is_match(own) {
        Intent::Save { note: None }
    } else if NO_SAVE.is_match(own) || INSTRUCTION.is_match(own) {
        Intent::Instruct
    } else if QUESTION.is_match(own) && !EXCLAMATION.is_match(own) {
        Intent::SaveAndAsk(own.to_owned())
    } else {
        Intent::Save { note: Some(own.to_owned()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_link(words: &str) -> Intent {
        read(&words.replace("URL", "https://example.org/a?b"), true)
    }

    #[test]
    fn share_text_and_plain_requests_just_save() {
        for words in [
            "URL",
            "Can you save this? URL",
            "帮我存一下 URL",
            "3.1 复制打开抖音，看看【某人的作品】怎么布光？ URL 01/02 a@b.cD",
            "【为什么要补光？-哔哩哔哩】 URL",
            "如何学习？ - 某人的回答 - 知乎\nURL",
        ] {
            assert_eq!(with_link(words), Intent::Save { note: None }, "{words}");
        }
    }

    #[test]
    fn plain_words_tidy_and_questions_do_not() {
        for (words, name, argument) in [
            ("Please delete this video.", Command::Delete, ""),
            ("把它删了", Command::Delete, ""),
            ("rename it to Key light", Command::Rename, "Key light"),
            ("加个标签：灯光", Command::Tag, "+灯光"),
            ("note at 1:05: try this", Command::Note, "1:05 try this"),
        ] {
            assert_eq!(as_command(words), Some((name, argument.into())), "{words}");
        }
        for words in ["Could you delete the bread article?", "add a tag to both", "把面包那篇删掉"]
        {
            assert!(as_command(words).is_none() && asks_for_change(words), "{words}");
        }
        for words in [
            "How to remove a background",
            "What did my note say?",
            "怎么删除图层",
            "加标签是什么意思？",
            "Sum it up",
        ] {
            assert!(as_command(words).is_none() && !asks_for_change(words), "{words}");
        }
    }

    #[test]
    fn only_a_plain_request_keeps_a_posted_link_unsaved() {
        for words in ["don't save", "Do not save this one", "别存", "这个不用保存"] {
            assert!(declines_saving(&format!("{words} https://example.org")), "{words}");
        }
        for words in [
            "Never store passwords",
            "don't save money on lights",
            "这个问题不存在",
            "分别保存两份",
        ] {
            assert!(!declines_saving(words), "{words}");
        }
    }

    #[test]
    fn a_remark_becomes_the_note() {
        for note in ["good for episode 3", "What a shot", "比较好的布光教程", "教你怎么布光"]
        {
            assert_eq!(
                with_link(&format!("URL，{note}")),
                Intent::Save { note: Some(note.into()) }
            );
        }
    }

    #[test]
    fn questions_and_instructions_are_told_apart() {
        assert_eq!(with_link("URL 他用了什么灯"), Intent::SaveAndAsk("他用了什么灯".into()));
        for words in [
            "just read this URL",
            "URL 别保存",
            "URL compare it with my notes",
            "把 URL 翻译成英文",
        ] {
            assert_eq!(with_link(words), Intent::Instruct, "{words}");
        }
        assert_eq!(read("where is the fill", false), Intent::Ask("where is the fill".into()));
        assert_eq!(read("dig up my lighting notes", false), Intent::Other);
    }
}
