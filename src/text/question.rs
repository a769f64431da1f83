//! Takes the filters out of a question, so that the usual ones need no model.

use std::sync::LazyLock;

use chrono::{Datelike, Days, NaiveDate};
use regex::{Captures, Regex};

use super::{one_line, pattern, tags::essence};
use crate::domain::{Cause, Failure, Filter, ItemId};

#[derive(Debug, PartialEq)]
pub struct Question {
    /// What is left to search for.
    pub topic: String,
    pub filter: Filter,
    /// Whether it asks which items there are, and not what one says.
    pub wants_items: bool,
}

static OPERATOR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(?:^|\s)(#|(?:tag|category|site|by|from|to|item)[:：])(?:"([^"]+)"|([^\s?？，。]+))"#,
    )
});

/// In the past tense, unlike "how do I save a file?".
static SAVING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \b(?: did\ (?:i|we)\ (?:save|forward|bookmark) | (?:have\ )?(?:i|we)(?:['’]ve|\ have)?\ (?:saved|forwarded|bookmarked) )\b
        | (?:^|我们?|咱们)[^，。]{0,8}?(?:保存|收藏|转发|存)[了过的]",
    )
});

static MYSELF: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bi\b|我[^们]"));

static PERIOD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \b(?: (?:in|over|during)\ )?(?: the\ (?:last|past) | past )\ (?<count>[0-9]{1,3}\ )?(?<span>day|week|month)s?\b
        | (?:最近|过去)\s*(?<zh_count>[0-9]{1,3}|一)\s*个?(?<zh_span>天|周|星期|月)
        | \b(?: today | yesterday | (?:this|last)\ (?:week|month|year) )\b
        | 今天 | 昨天 | [这本上]个?(?:周|星期|礼拜|月) | 今年 | 去年",
    )
});

static LISTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^(?: what | which | (?:show|list)(?:\ me)?(?:\ what)? )(?:\ (?:the|all|items|videos|articles|links|things|everything))*\s*§
        | §.{0,12}(?:什么|哪些|啥)(?:(?:视频|文章|内容|东西|链接)?(?:关于.*)?|.{1,12}(?:视频|文章|内容))\W*$",
    )
});

static EVERYTHING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \b(?:everything|all\ (?:my\ |the\ )?(?:items|videos|articles))\ (?:(?:i|we)(?:['’]ve|\ have)?\ (?:saved|have)\ )?(?:on|about)\ (.+?)\W*$
        | (?:所有|全部)(?:关于|有关)(.+?)的?(?:视频|文章|内容|资料)?\W*$",
    )
});

/// What is left of "what did I save about…" besides its subject.
static LISTING_FILLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^.*§|\b(?:about|on|regarding|recently|lately|so far|last|ever|here|there)\b|关于|有关|有?(?:什么|哪些|啥)|的?(?:视频|文章|内容|东西|链接)|的\W*$|[?？。.]",
    )
});

/// `tags` are the library's. Any other `#word` is just a word.
pub fn read(text: &str, today: NaiveDate, tags: &[String]) -> Result<Question, Failure> {
    let mut filter = Filter::default();
    let mut bad_day = None;
    let rest = OPERATOR.replace_all(text, |found: &Captures| {
        let value = found.get(2).or(found.get(3)).map_or("", |value| value.as_str());
        let name = found[1].trim_end_matches([':', '：']).to_lowercase();
        match (name.as_str(), value.parse(), value.parse()) {
            ("#", ..) if tags.iter().any(|tag| essence(tag) == essence(value)) => {
                filter.tag = Some(value.into())
            }
            ("tag", ..) => filter.tag = Some(value.into()),
            ("category", ..) => filter.category = Some(value.into()),
            ("site", ..) => filter.site = Some(value.into()),
            ("by", ..) => filter.saved_by = Some(value.into()),
            ("from", Ok(day), _) => filter.saved_from = Some(day),
            ("to", Ok(day), _) => filter.saved_to = Some(day),
            ("from" | "to", ..)
                if value.starts_with(|c: char| c.is_ascii_digit())
                    && value.contains(['-', '/']) =>
            {
                bad_day = Some(value.to_owned())
            }
            ("item", _, Ok(id)) => filter.item_ids.get_or_insert_default().push(ItemId(id)),
            _ => return found[0].to_owned(),
        }
        " ".to_owned()
    });
    if let Some(day) = bad_day {
        return Err(Cause::InvalidInput.with(format!("{day} is not a day such as 2027-01-31")));
    }
    let mut topic = rest.trim().to_owned();
    let mut wants_items = false;
    if let Some(subject) =
        EVERYTHING.captures(&topic).and_then(|found| found.get(1).or(found.get(2)))
    {
        (topic, wants_items) = (subject.as_str().to_owned(), true);
    } else if is_about_saving(&topic) {
        if let Some((from, to)) = PERIOD.captures(&topic).and_then(|period| days(&period, today)) {
            (filter.saved_from, filter.saved_to) = (Some(from), Some(to));
            topic = PERIOD.replace(&topic, "").into_owned();
        }
        let marked = SAVING.replace(topic.trim(), "§");
        wants_items = LISTING.is_match(&marked);
        filter.is_own = wants_items
            && SAVING.find(&topic).is_some_and(|saving| MYSELF.is_match(saving.as_str()));
        topic = if wants_items {
            LISTING_FILLER.replace_all(&marked, " ").into()
        } else {
            marked.replace('§', " ")
        };
    }
    let topic = one_line(&topic, usize::MAX);
    Ok(Question {
        wants_items: wants_items || (topic.is_empty() && !filter.is_empty()),
        topic,
        filter,
    })
}

/// "博物馆保存了哪些文物" is about a museum: the saver is "I", or is left unsaid.
fn is_about_saving(text: &str) -> bool {
    SAVING.find(text).is_some_and(|found| {
        let before_verb = PERIOD.replace(found.as_str(), "");
        before_verb.is_ascii()
            || before_verb.contains(['我', '咱', '’'])
            || before_verb.chars().count() <= 3
    })
}

/// The first and last day of a period. Weeks start on Monday.
fn days(period: &Captures, today: NaiveDate) -> Option<(NaiveDate, NaiveDate)> {
    let words = period[0].to_lowercase();
    let has = |names: &[&str]| names.iter().any(|name| words.contains(name));
    let (is_week, is_month) = (has(&["week", "周", "星期", "礼拜"]), has(&["month", "月"]));
    if period.name("span").or(period.name("zh_span")).is_some() {
        let count = period.name("count").or(period.name("zh_count"));
        let count: u64 = count.and_then(|count| count.as_str().trim().parse().ok()).unwrap_or(1);
        let unit = if is_week {
            7
        } else if is_month {
            31
        } else {
            1
        };
        return Some((today - Days::new(count * unit), today));
    }
    let start = |day: NaiveDate| match () {
        () if is_week => Some(day.week(chrono::Weekday::Mon).first_day()),
        () if is_month => day.with_day(1),
        () if has(&["year", "年"]) => day.with_ordinal(1),
        () => Some(day),
    };
    let last = if has(&["last", "yesterday", "上", "昨", "去"]) {
        start(today)?.pred_opt()?
    } else {
        today
    };
    Some((start(last)?, last))
}

/// The phrases in quotation marks, and whether the text is nothing else.
pub fn phrases(text: &str) -> (Vec<String>, bool) {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"["“”「＂]([^"“”「」＂]+)["“”」＂]"#));
    let quoted = QUOTED.captures_iter(text).map(|found| found[1].to_owned());
    let phrases: Vec<String> =
        quoted.filter(|phrase| phrase.contains(char::is_alphanumeric)).take(4).collect();
    let is_all =
        !phrases.is_empty() && !QUOTED.replace_all(text, "").contains(char::is_alphanumeric);
    (phrases, is_all)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::samples;

    fn asked(text: &str) -> Question {
        read(text, "2027-03-10".parse().unwrap(), &["studio light".into()]).unwrap()
    }

    #[test]
    fn a_period_counts_only_where_it_is_the_time_of_saving() {
        for (text, topic, days, wants_items) in [
            ("What did I save last week about lighting?", "lighting", "03-01 03-07", true),
            ("我上周保存了哪些关于布光的视频？", "布光", "03-01 03-07", true),
            ("what have I saved so far?", "", "", true),
            ("我存过哪些做饭的视频", "做饭", "", true),
            ("上个月存了什么", "", "02-01 02-28", true),
            ("Summarise everything on lighting.", "lighting", "", true),
            ("总结所有关于布光的内容", "布光", "", true),
            ("which videos have we saved in the past 3 days", "", "03-07 03-10", true),
            (
                "Which lens is in the video I saved yesterday?",
                "Which lens is in the video ?",
                "03-09 03-09",
                false,
            ),
            ("How do I save a file today?", "How do I save a file today?", "", false),
            ("博物馆去年保存了哪些文物", "博物馆去年保存了哪些文物", "", false),
        ] {
            let question = asked(text);
            let period =
                [question.filter.saved_from, question.filter.saved_to].into_iter().flatten();
            let period: Vec<String> = period.map(|day| day.format("%m-%d").to_string()).collect();
            assert_eq!(
                (question.topic.as_str(), period.join(" ").as_str(), question.wants_items),
                (topic, days, wants_items)
            );
        }
    }

    #[test]
    fn operators_become_filters_and_the_rest_stays_text() {
        let question = asked(r#"#studio_light site：B站 by:"Ann Lee" C# #metoo to:me"#);
        let (tag, site, saved_by) =
            (Some("studio_light".into()), Some("B站".into()), Some("Ann Lee".into()));
        assert_eq!(question.filter, Filter { tag, site, saved_by, ..Filter::default() });
        assert_eq!(question.topic, "C# #metoo to:me");
    }

    #[test]
    fn a_period_never_ends_before_it_starts_or_after_today() {
        let pieces = [
            "I saved ", "我", "存了", "last ", "past ", "999 ", "week ", "month ", "year ", "上",
            "最近", "一", "周", "月", "§",
        ];
        for text in samples(&pieces, 500, 8) {
            let filter = asked(&text).filter;
            assert!(
                filter.saved_from <= filter.saved_to
                    && filter.saved_to <= "2027-03-10".parse().ok(),
                "{text}"
            );
        }
    }
}
