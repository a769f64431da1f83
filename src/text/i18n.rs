//! Everything Krawl says to people, from `locales/`.

use std::{borrow::Cow, collections::HashMap};

use fluent_templates::{Loader, fluent_bundle::FluentValue, langid, static_loader};
use serde_json::{Value, json};

use crate::domain::{Failure, Language, Step};

static_loader! {
    static LOCALES = {
        locales: "./locales",
        fallback_language: "en",
        // Isolation marks would show in terminals and be copied along with codes.
        customise: |bundle| bundle.set_use_isolating(false),
    };
}

impl Language {
    pub fn say(self, key: &str) -> String {
        self.say_with(key, [])
    }

    pub fn say_with<const N: usize>(
        self,
        key: &str,
        values: [(&'static str, FluentValue<'_>); N],
    ) -> String {
        let locale = match self {
            Self::English => langid!("en"),
            Self::Chinese => langid!("zh"),
        };
        let values: HashMap<_, _> =
            values.into_iter().map(|(name, value)| (Cow::from(name), value)).collect();
        LOCALES.lookup_with_args(&locale, key, &values)
    }
}

impl Failure {
    /// What went wrong and what to do about it.
    pub fn reason(&self, language: Language) -> String {
        let detail = super::one_line(&self.detail, 400);
        language.say_with(
            &format!("failure-{}", self.cause),
            [("detail", detail.trim_end_matches('.').into())],
        )
    }

    /// The shape in which tools and `--json` report a failure.
    pub fn to_json(&self, language: Language) -> Value {
        json!({
            "ok": false,
            "error_type": self.cause.to_string(),
            "reason": self.reason(language),
            "retryable": self.cause.is_retryable(),
        })
    }
}

impl Step {
    pub fn describe(&self, language: Language) -> String {
        let subject = super::one_line(&self.subject, 60);
        let stage =
            language.say_with(&format!("stage-{}", self.stage), [("subject", subject.into())]);
        let left = |minutes: u32| language.say_with("time-left", [("minutes", minutes.into())]);
        [stage].into_iter().chain(self.minutes_left.map(left)).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use strum::IntoEnumIterator;

    use crate::domain::{Cause, Command, Gap, Origin, Platform, Stage};

    fn keys(file: &str) -> BTreeSet<String> {
        file.lines()
            .filter(|line| !line.starts_with(' '))
            .filter_map(|line| line.split_once(" ="))
            .map(|(key, _)| key.to_owned())
            .collect()
    }

    #[test]
    fn every_key_that_the_code_spells_out_exists() {
        let (english, used) = (
            keys(include_str!("../../locales/en/main.ftl")),
            crate::text::pattern(r#"\.say(?:_with)?\(\s*"([^"]+)""#),
        );
        let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src"))
            .into_iter()
            .flatten();
        for source in files.filter_map(|file| std::fs::read_to_string(file.path()).ok()) {
            used.captures_iter(&source)
                .for_each(|found| assert!(english.contains(&found[1]), "{}", &found[1]));
        }
    }

    #[test]
    fn every_message_is_in_both_languages() {
        let english = keys(include_str!("../../locales/en/main.ftl"));
        assert_eq!(english, keys(include_str!("../../locales/zh/main.ftl")));
        let named_by_code = (Cause::iter().map(|cause| format!("failure-{cause}")))
            .chain(Command::all().map(|command| format!("command-{command}")))
            .chain(
                Command::all()
                    .filter(|command| command.takes_words())
                    .map(|command| format!("argument-{command}")),
            )
            .chain(Stage::iter().map(|stage| format!("stage-{stage}")))
            .chain(Gap::iter().map(|gap| format!("partial-{gap}")))
            .chain(Origin::iter().map(|origin| format!("origin-{origin}")));
        for key in named_by_code.chain(Platform::iter().map(|platform| format!("deaf-{platform}")))
        {
            assert!(english.contains(&key), "{key}");
        }
    }
}
