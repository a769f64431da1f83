//! What a library's admins can choose.

use chrono::{DateTime, Datelike, Days, Local, NaiveDate, NaiveDateTime, NaiveTime, Utc, Weekday};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::Language;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// `None` for each person's own.
    pub language: Option<Language>,
    pub summaries: Detail,
    /// The ones to choose from. With none, the model names its own.
    pub categories: Vec<String>,
    /// `None` for this machine's.
    pub zone: Option<Tz>,
    pub saving: Saving,
    pub cards: Cards,
    /// In place of the operator's daily limits.
    pub tokens: Option<u32>,
    pub minutes: Option<u32>,
    /// `None` for every skill that needs none of the operator's secrets.
    pub skills: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Detail {
    Brief,
    #[default]
    Standard,
    Detailed,
}

/// Which of the links posted in a group are saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Saving {
    #[default]
    All,
    Asked,
}

/// How a group is told of a link that was saved unasked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cards {
    #[default]
    Compact,
    Reaction,
}

/// A new value for one setting.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Language(Option<Language>),
    Summaries(Detail),
    Categories(Vec<String>),
    Zone(Option<Tz>),
    Saving(Saving),
    Cards(Cards),
    Tokens(Option<u32>),
    Minutes(Option<u32>),
    Skills(Option<Vec<String>>),
}

impl Choice {
    /// It is the owners who pay, and whose secrets skills use.
    pub fn is_for_owners(&self) -> bool {
        matches!(self, Self::Tokens(_) | Self::Minutes(_) | Self::Skills(_))
    }
}

impl Settings {
    pub fn choose(&mut self, choice: Choice) {
        match choice {
            Choice::Language(language) => self.language = language,
            Choice::Summaries(detail) => self.summaries = detail,
            Choice::Categories(categories) => self.categories = categories,
            Choice::Zone(zone) => self.zone = zone,
            Choice::Saving(saving) => self.saving = saving,
            Choice::Cards(cards) => self.cards = cards,
            Choice::Tokens(tokens) => self.tokens = tokens,
            Choice::Minutes(minutes) => self.minutes = minutes,
            Choice::Skills(skills) => self.skills = skills,
        }
    }

    /// What the library's clock showed at that moment.
    pub fn clock(&self, at: DateTime<Utc>) -> NaiveDateTime {
        match self.zone {
            Some(zone) => at.with_timezone(&zone).naive_local(),
            None => at.with_timezone(&Local).naive_local(),
        }
    }

    pub fn today(&self) -> NaiveDate {
        self.clock(Utc::now()).date()
    }
}

/// When a digest is due, by the library's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    /// `None` for every day.
    pub weekday: Option<Weekday>,
    pub time: NaiveTime,
}

impl Schedule {
    /// The last time that it was due, up to `now`.
    pub fn last_due(self, now: NaiveDateTime) -> NaiveDateTime {
        let (back, period) = self.weekday.map_or((0, 1), |day| (now.weekday().days_since(day), 7));
        let due = (now.date() - Days::new(back.into())).and_time(self.time);
        if due <= now { due } else { due - Days::new(period) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_is_due_by_the_librarys_clock() {
        let settings = Settings { zone: Some(Tz::Asia__Shanghai), ..Settings::default() };
        let due = |weekday, at: &str| {
            let schedule = Schedule { weekday, time: "09:00".parse().unwrap() };
            schedule.last_due(settings.clock(at.parse().unwrap())).to_string()
        };
        assert_eq!(due(None, "2027-01-04T00:59:00Z"), "2027-01-03 09:00:00");
        assert_eq!(due(None, "2027-01-04T01:00:00Z"), "2027-01-04 09:00:00");
        assert_eq!(due(Some(Weekday::Mon), "2027-01-04T00:59:00Z"), "2026-12-28 09:00:00");
        assert_eq!(due(Some(Weekday::Mon), "2027-01-06T20:00:00Z"), "2027-01-04 09:00:00");
    }
}
