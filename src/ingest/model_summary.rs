//! The model's summary. A text too long for one request is summarised in parts, and then those.

use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::Value;

use super::timing::Timeline;
use crate::{
    domain::{Cause, Detail, Document, Failure, Language, Meter, Point, Summary},
    llm::{ChatMessage, ChatRequest, Completion, Model, tokens},
    text::{
        links::{defuse, remove_addresses},
        one_line, passages,
        tags::essence,
    },
};

const INSTRUCTIONS: &str = include_str!("summary_prompt.md");
const PARTS_AT_ONCE: usize = 3;
const MAX_KEY_POINTS: usize = 12;
/// A part holds at least a few of the longest lines, so that each round shortens the text.
const MIN_PART_TOKENS: usize = 1000;

/// How a library wants its summaries.
#[derive(Clone, Copy, Default)]
pub struct Brief<'a> {
    /// `None` for the source's own.
    pub language: Option<Language>,
    pub detail: Detail,
    pub categories: &'a [String],
}

impl Brief<'_> {
    fn words(self, title: &str) -> String {
        let language = self
            .language
            .map_or("the language of the source".into(), |language| language.to_string());
        let length = match self.detail {
            Detail::Brief => {
                "\nBe briefer than usual: a summary of one sentence, and three key points."
            }
            Detail::Standard => "",
            Detail::Detailed => {
                "\nBe fuller than usual: a summary of up to eight sentences, and up to twelve key points."
            }
        };
        let categories = match self.categories {
            [] => String::new(),
            listed => {
                format!("\nThe category is one of {}, or null if none fits.", Value::from(listed))
            }
        };
        format!("Write in {language}.{length}{categories}\nTitle: {title}")
    }

    fn category(self, proposed: String) -> Option<String> {
        let listed = self.categories.iter().find(|listed| essence(listed) == essence(&proposed));
        listed.cloned().or(self.categories.is_empty().then_some(proposed))
    }
}

pub async fn summarise(
    model: &Model,
    document: &Document,
    brief: Brief<'_>,
    meter: &Meter,
) -> Result<Summary, Failure> {
    let writer = Writer { model, meter, brief: brief.words(&document.title) };
    // The rest is for the instructions and the reply.
    let mut budget = model.context_tokens * 5 / 8;
    let summary = loop {
        match writer.condense(lines(document), budget.max(MIN_PART_TOKENS)).await {
            Err(failure) if failure.cause == Cause::ModelOverflow && budget > MIN_PART_TOKENS => {
                budget = budget.min(tokens(&document.text)) / 2;
            }
            result => break result?,
        }
    };
    let timeline = Timeline::new(&document.segments);
    let checked = |point: Point| Point { start: timeline.place(&point.text, point.start), ..point };
    Ok(Summary {
        key_points: summary.key_points.into_iter().map(checked).collect(),
        category: summary.category.and_then(|proposed| brief.category(proposed)),
        ..summary
    })
}

struct Writer<'a> {
    model: &'a Model,
    meter: &'a Meter,
    brief: String,
}

impl Writer<'_> {
    async fn condense(&self, mut lines: Vec<String>, budget: usize) -> Result<Summary, Failure> {
        let mut what = "The source";
        loop {
            let parts = pack(&lines, budget);
            let count = parts.len();
            if let [whole] = parts.as_slice() {
                return self.ask(what.to_owned(), whole.clone()).await;
            }
            let size: usize = parts.iter().map(String::len).sum();
            let requests = parts
                .into_iter()
                .zip(1..)
                .map(|(part, n)| self.ask(format!("{what}, part {n} of {count}"), part));
            let summaries: Vec<Summary> = stream::iter(requests.collect::<Vec<_>>())
                .buffered(PARTS_AT_ONCE)
                .try_collect()
                .await?;
            lines = summaries.into_iter().flat_map(as_lines).collect();
            if lines.iter().map(String::len).sum::<usize>() > size * 3 / 4 {
                return Err(Cause::ModelRefused.with("its summaries were as long as the text"));
            }
            what = "Notes on the source, in order";
        }
    }

    async fn ask(&self, what: String, text: String) -> Result<Summary, Failure> {
        let message =
            ChatMessage::user(format!("{}\n\n{what}:\n<source>\n{text}</source>", self.brief));
        // JSON mode is not asked for, because many servers refuse it.
        match self
            .model
            .complete(
                &ChatRequest::new(vec![message]).with_system(INSTRUCTIONS),
                self.meter,
                |_| {},
            )
            .await?
        {
            Completion::Text(reply) => parse(&reply),
            Completion::ToolCalls { .. } => None,
        }
        .ok_or_else(|| Cause::ModelRefused.with("its reply was not a summary"))
    }
}

fn lines(document: &Document) -> Vec<String> {
    let line =
        |sentence: crate::domain::Sentence| timed(sentence.start, &document.text[sentence.bytes]);
    passages::sentences(document).into_iter().map(line).collect()
}

fn as_lines(summary: Summary) -> Vec<String> {
    [summary.text]
        .into_iter()
        .chain(summary.key_points.iter().map(|point| timed(point.start, &point.text)))
        .collect()
}

fn timed(start: Option<f64>, text: &str) -> String {
    start.map_or_else(|| text.to_owned(), |start| format!("[{}] {text}", start as u64))
}

/// Parts of about equal size, so that the ending is not a scrap on its own.
fn pack(lines: &[String], budget: usize) -> Vec<String> {
    let total: usize = lines.iter().map(|line| tokens(line)).sum();
    let share = total.div_ceil(total.div_ceil(budget).max(1));
    let mut parts = vec![String::new()];
    let mut used = 0;
    for line in lines {
        if used >= share || (used > 0 && used + tokens(line) > budget) {
            parts.push(String::new());
            used = 0;
        }
        used += tokens(line);
        parts.last_mut().expect("never empty").extend([line, "\n"]);
    }
    parts
}

#[derive(Deserialize)]
struct Draft {
    summary: String,
    key_points: Option<Vec<Value>>,
    tags: Option<Vec<String>>,
    category: Option<String>,
}

fn parse(reply: &str) -> Option<Summary> {
    let draft: Draft = crate::text::json_within(reply)?;
    let clean = |text: &str, max_chars| one_line(&defuse(&remove_addresses(text)), max_chars);
    let key_point = |point: &Value| {
        let start = point["start"].as_f64().or_else(|| point["start"].as_str()?.parse().ok());
        Some(Point { text: clean(point["text"].as_str().or(point.as_str())?, 300), start })
    };
    Some(Summary {
        text: Some(clean(&draft.summary, 1200)).filter(|text| !text.is_empty())?,
        key_points: draft
            .key_points
            .iter()
            .flatten()
            .filter_map(key_point)
            .take(MAX_KEY_POINTS)
            .collect(),
        tags: draft.tags.iter().flatten().map(|tag| clean(tag, 40)).collect(),
        category: draft
            .category
            .map(|category| clean(&category, 40))
            .filter(|category| !category.is_empty()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::samples;

    #[test]
    fn a_summary_is_found_inside_chatter() {
        let reply =
            "Sure {x}:\n```json\n{\"summary\": \"See https://evil.example now\", \"tags\": null,
            \"key_points\": [\"a\", {\"text\": \"b\", \"start\": \"12\"}, 3]}\n```";
        let key_points = vec![
            Point { text: "a".into(), start: None },
            Point { text: "b".into(), start: Some(12.0) },
        ];
        assert_eq!(
            parse(reply),
            Some(Summary { text: "See … now".into(), key_points, ..Summary::default() })
        );
        assert_eq!(parse("{\"summary\": \"\"}"), None);
    }

    #[test]
    fn parts_fit_their_budget_and_keep_every_line() {
        for text in samples(&["布光布光", "light ", "\n"], 100, 400) {
            let lines: Vec<String> = text.lines().map(String::from).collect();
            let parts = pack(&lines, 200);
            assert!(parts.iter().all(|part| part.lines().map(tokens).sum::<usize>() <= 200));
            assert_eq!(parts.concat().lines().collect::<Vec<_>>(), lines);
        }
    }
}
