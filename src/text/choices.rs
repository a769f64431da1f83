//! Reads what is typed after `/settings` and `/digest`.

use chrono::{NaiveTime, Weekday};
use unicode_normalization::UnicodeNormalization;

use super::one_line;
use crate::domain::{Cards, Choice, Detail, Language, Saving, Schedule};

const MAX_CATEGORIES: usize = 30;
const USUAL_HOUR: u32 = 9;

/// `language zh`, `categories a, b` and the like, in either language.
pub fn setting(words: &str) -> Option<Choice> {
    let words: String = words.trim().nfkc().collect();
    let is_gap = |c: char| c.is_whitespace() || ":=".contains(c);
    let (name, value) = words.split_once(is_gap)?;
    let value = value.trim_start_matches(is_gap);
    let word = value.to_lowercase();
    let is_unset = matches!(&*word, "auto" | "default" | "none" | "自动" | "默认" | "无");
    let amount = || word.replace([',', '_', ' '], "").parse().ok();
    Some(match (&*name.to_lowercase(), &*word) {
        (_, "") => return None,
        ("language" | "语言", _) if is_unset => Choice::Language(None),
        ("language" | "语言", "en" | "english" | "英文" | "英语") => {
            Choice::Language(Some(Language::English))
        }
        ("language" | "语言", "zh" | "chinese" | "中文") => {
            Choice::Language(Some(Language::Chinese))
        }
        ("summaries" | "summary" | "摘要", detail) => Choice::Summaries(match detail {
            "brief" | "简短" => Detail::Brief,
            "standard" | "标准" => Detail::Standard,
            "detailed" | "详细" => Detail::Detailed,
            _ => return None,
        }),
        ("categories" | "分类", _) if is_unset => Choice::Categories(Vec::new()),
        ("categories" | "分类", _) => {
            let names = value.split([',', '、', ';', '\n']).map(|name| one_line(name, 40));
            let names: Vec<String> = names.filter(|name| !name.is_empty()).collect();
            (names.len() <= MAX_CATEGORIES).then_some(Choice::Categories(names))?
        }
        ("zone" | "timezone" | "时区", _) if is_unset => Choice::Zone(None),
        ("zone" | "timezone" | "时区", "北京" | "北京时间" | "beijing" | "asia/beijing") => {
            Choice::Zone(Some(chrono_tz::Asia::Shanghai))
        }
        ("zone" | "timezone" | "时区", _) => {
            Choice::Zone(Some(chrono_tz::Tz::from_str_insensitive(&value.replace(' ', "_")).ok()?))
        }
        ("saving" | "保存", "all" | "全部") => Choice::Saving(Saving::All),
        ("saving" | "保存", "asked" | "按需") => Choice::Saving(Saving::Asked),
        ("cards" | "卡片", "compact" | "简洁") => Choice::Cards(Cards::Compact),
        ("cards" | "卡片", "reaction" | "表情") => Choice::Cards(Cards::Reaction),
        ("skills" | "技能", _) if is_unset && word != "none" => Choice::Skills(None),
        ("skills" | "技能", _) => Choice::Skills(Some(
            value
                .split([',', '、', ' '])
                .filter(|name| !matches!(*name, "" | "none"))
                .map(String::from)
                .collect(),
        )),
        ("tokens", _) => Choice::Tokens(if is_unset { None } else { Some(amount()?) }),
        ("minutes" | "分钟", _) => Choice::Minutes(if is_unset { None } else { Some(amount()?) }),
        _ => return None,
    })
}

#[derive(Debug, PartialEq, Eq)]
pub enum Digest {
    /// Now, of so many days up to today.
    Days(u16),
    /// From now on, or no more.
    Scheduled(Option<Schedule>),
}

pub fn digest(words: &str) -> Option<Digest> {
    let words = words.nfkc().collect::<String>().to_lowercase();
    let words = words.replace("every", "").replace(" at ", " ");
    let (when, time) =
        words.split_at(words.find(|c: char| c.is_ascii_digit()).unwrap_or(words.len()));
    let days = |count| Some(Digest::Days(count));
    let weekday = match (when.trim(), time.trim()) {
        ("" | "week" | "本周" | "一周", "") => return days(7),
        ("today" | "今天", "") => return days(1),
        ("month" | "本月" | "一个月", "") => return days(30),
        ("off" | "stop" | "关闭" | "取消", "") => return Some(Digest::Scheduled(None)),
        ("", count) => {
            let count = count.trim_end_matches(['d', 'a', 'y', 's', '天', ' ']);
            return days(count.parse().ok().filter(|count| *count > 0)?);
        }
        ("daily" | "day" | "每天" | "每日", _) => None,
        ("weekly" | "每周", _) => Some(Weekday::Mon),
        (day, _) => Some(weekday(day.trim_start_matches("weekly").trim())?),
    };
    Some(Digest::Scheduled(Some(Schedule { weekday, time: time_of_day(time.trim())? })))
}

fn weekday(name: &str) -> Option<Weekday> {
    let chinese = name.trim_start_matches(['每', '周', '星', '期']).replace('天', "日");
    let place = ["一", "二", "三", "四", "五", "六", "日"].iter().position(|day| *day == chinese);
    place.map_or(name.trim_end_matches('s').parse().ok(), |place| (place as u8).try_into().ok())
}

/// `9`, `18:30`, `6pm` or `9点`.
fn time_of_day(written: &str) -> Option<NaiveTime> {
    if written.is_empty() {
        return NaiveTime::from_hms_opt(USUAL_HOUR, 0, 0);
    }
    let clock = written.trim_end_matches(['a', 'p', 'm', ' ', '点', '分']);
    let (hour, minute) = clock.split_once([':', '.', '点']).unwrap_or((clock, "0"));
    let hour: u32 = hour.parse().ok()?;
    let hour = match written[clock.len()..].trim() {
        "am" if hour <= 12 => hour % 12,
        "pm" if hour <= 12 => hour % 12 + 12,
        _ => hour,
    };
    NaiveTime::from_hms_opt(hour, minute.parse().ok()?, 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::samples;

    #[test]
    fn settings_are_read_as_people_type_them() {
        for (words, choice) in [
            ("Language: ZH", Choice::Language(Some(Language::Chinese))),
            (
                "分类：灯光，剪辑、 Sound",
                Choice::Categories(["灯光", "剪辑", "Sound"].map(String::from).into()),
            ),
            ("zone america/new york", Choice::Zone(Some(chrono_tz::America::New_York))),
            ("tokens = 50,000", Choice::Tokens(Some(50_000))),
            ("minutes default", Choice::Minutes(None)),
        ] {
            assert_eq!(setting(words), Some(choice), "{words}");
        }
        for words in ["language", "categories ", "zone Mars", "tokens -1", "colour red"] {
            assert_eq!(setting(words), None, "{words}");
        }
    }

    #[test]
    fn a_digest_is_for_some_days_or_on_a_schedule() {
        let at = |weekday, time: &str| {
            Digest::Scheduled(Some(Schedule { weekday, time: time.parse().unwrap() }))
        };
        for (words, meant) in [
            ("", Digest::Days(7)),
            ("3 days", Digest::Days(3)),
            ("daily", at(None, "09:00")),
            ("every Friday at 6pm", at(Some(Weekday::Fri), "18:00")),
            ("每周日 ９：３０", at(Some(Weekday::Sun), "09:30")),
            ("每天18点", at(None, "18:00")),
        ] {
            assert_eq!(digest(words), Some(meant), "{words}");
        }
        for words in ["0", "daily 25:00", "someday", "9:00"] {
            assert_eq!(digest(words), None, "{words}");
        }
    }

    #[test]
    fn stray_words_never_set_a_weekly_schedule() {
        for words in
            samples(&["daily", " ", "9", ":", "pm", "点", "🎬", "İ", "99999999999"], 500, 6)
        {
            let weekly = matches!(
                digest(&words),
                Some(Digest::Scheduled(Some(Schedule { weekday: Some(_), .. })))
            );
            assert!(!weekly && setting(&words).is_none(), "{words}");
        }
    }
}
