//! A tool that a skill declares: a script with JSON in and out, or a fixed run of other tools.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

use super::{
    Loaded,
    script::{self, Invocation},
    wiring::Declared,
};
use crate::{
    agent::{self, Tool, Turn},
    domain::{Cause, Document, Failure, Origin, Segment, Source},
    text::{links, one_line, sites, tidy, transcript},
};

const BETWEEN_TRIES: Duration = Duration::from_millis(500);

pub struct OwnTool {
    pub loaded: Arc<Loaded>,
    pub declared: Declared,
}

/// The shape in which scripts take and give documents. It is part of what `krawl extract` prints.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Paper {
    title: String,
    author: Option<String>,
    url: Option<String>,
    text: String,
    segments: Vec<Segment>,
}

#[async_trait]
impl Tool for OwnTool {
    fn name(&self) -> &str {
        &self.declared.name
    }

    fn description(&self) -> &str {
        &self.declared.description
    }

    /// Some servers refuse a `format` that they do not know.
    fn parameters(&self) -> Value {
        let mut schema = self.declared.parameters.clone();
        for (name, format) in self.formats() {
            let hint = if format == "uri" {
                "An address that the person sent."
            } else {
                "A document's handle."
            };
            if let Some(property) = schema["properties"][name].as_object_mut() {
                property.remove("format");
                property.entry("description").or_insert(hint.into());
            }
        }
        schema
    }

    async fn call(&self, arguments: Value, turn: &Turn) -> Result<Value> {
        let attempt = match &self.declared.script {
            Some(path) => self.run_script(path, arguments.clone(), turn).await,
            None => self.run_steps(&arguments, turn).await,
        };
        let result = match (attempt, &self.declared.fallback) {
            (Err(error), Some(fallback)) if Cause::of(&error) != Cause::InvalidArguments => {
                self.step(fallback, arguments, turn).await?
            }
            (result, _) => result?,
        };
        for path in &self.declared.links {
            let addresses =
                select(&result, path).into_iter().filter_map(Value::as_str).flat_map(links::find);
            turn.findings().links.extend(addresses.map(Source::Link));
        }
        Ok(result)
    }
}

impl OwnTool {
    /// The parameters that take an address or a handle.
    fn formats(&self) -> impl Iterator<Item = (&String, &str)> {
        let properties = self.declared.parameters["properties"].as_object().into_iter().flatten();
        properties.filter_map(|(name, property)| {
            Some((
                name,
                property["format"]
                    .as_str()
                    .filter(|format| ["uri", "document"].contains(format))?,
            ))
        })
    }

    async fn run_script(&self, path: &str, mut arguments: Value, turn: &Turn) -> Result<Value> {
        let mut links: Vec<(String, Url)> = Vec::new();
        for (name, format) in self.formats() {
            let Some(given) = arguments[name].as_str() else { continue };
            arguments[name] = match format {
                "document" => json!(turn.document(given)?),
                _ => {
                    let Source::Link(link) = turn.sent(given)? else {
                        bail!(Cause::InvalidArguments.with(format!("{name} must be a link")))
                    };
                    links.push((name.clone(), link.clone()));
                    link.as_str().into()
                }
            };
        }
        let input = arguments.to_string();
        let Loaded { skills, skill, version, .. } = &*self.loaded;
        let key = format!(
            "{} {version} {path} {} {:?} {input}",
            skill.header.name, turn.view.shelf, turn.view.settings.zone
        );
        let mut result = match skills.cache.get(&key) {
            Some(result) => result,
            None => {
                let result = self
                    .with_retries(Invocation { path, arguments: &[], input: &input, links }, turn)
                    .await?;
                skills.cache.put(
                    &key,
                    &result,
                    Duration::from_secs(self.declared.cache_seconds.into()),
                );
                result
            }
        };
        if let Some(paper) = result.get_mut("document").filter(|paper| paper.is_object()) {
            let read = Paper::deserialize(&*paper).map_err(|error| {
                Cause::Script.with(format!("{path}: its document is wrong: {error}"))
            })?;
            *paper = turn.keep(read.into_document(turn));
        }
        Ok(result)
    }

    async fn with_retries(&self, invocation: Invocation<'_>, turn: &Turn) -> Result<Value> {
        let mut retries = self.loaded.skill.header.wiring.needs.retries;
        loop {
            let printed = script::run(&self.loaded, invocation.clone(), turn).await?;
            let result = serde_json::from_str::<Map<String, Value>>(printed.output.trim())
                .map(Value::Object);
            let (fault, may_pass) = match (result, printed.fault) {
                (Ok(result), _) if result["ok"] == false => (
                    result["reason"].as_str().unwrap_or("it gave no reason").to_owned(),
                    result["retryable"] == true,
                ),
                (_, Some(fault)) => (fault, true),
                (Ok(result), None) => return Ok(result),
                (Err(_), None) => ("it did not print one JSON object".to_owned(), false),
            };
            if !may_pass || retries == 0 {
                bail!(Cause::Script.with(format!("{}: {fault}", invocation.path)));
            }
            retries -= 1;
            tokio::time::sleep(BETWEEN_TRIES).await;
        }
    }

    async fn run_steps(&self, arguments: &Value, turn: &Turn) -> Result<Value> {
        // `$name` is an argument, and `$1.field` is from the first step's result.
        let (mut known, mut last) = (arguments.clone(), Value::Null);
        let fill = |template: &Map<String, Value>, known: &Value| -> Value {
            let value = |value: &Value| match value.as_str().and_then(|text| text.strip_prefix('$'))
            {
                Some(path) => known
                    .pointer(&format!("/{}", path.replace('.', "/")))
                    .cloned()
                    .unwrap_or_default(),
                None => value.clone(),
            };
            template.iter().map(|(name, given)| (name.clone(), value(given))).collect()
        };
        for (step, number) in self.declared.steps.iter().zip(1..) {
            last = self.step(&step.tool, fill(&step.with, &known), turn).await?;
            known[format!("{number}")] = last.clone();
        }
        Ok(self.declared.result.as_ref().map_or(last, |template| fill(template, &known)))
    }

    async fn step(&self, name: &str, arguments: Value, turn: &Turn) -> Result<Value, Failure> {
        let tool = self.loaded.tool(name).with_context(|| format!("there is no tool {name}"))?;
        agent::attempt(&*tool, arguments, turn).await.1
    }
}

impl Paper {
    /// Its address is shown to people, so it is kept only if it is one that they sent.
    fn into_document(self, turn: &Turn) -> Document {
        let url = self.url.and_then(|url| match turn.sent(&url) {
            Ok(Source::Link(link)) => Some(sites::shown(&link)),
            _ => None,
        });
        let (text, segments) = if self.segments.is_empty() {
            (tidy(&self.text), Vec::new())
        } else {
            transcript::compose(self.segments)
        };
        let title = one_line(if self.title.trim().is_empty() { &text } else { &self.title }, 100);
        Document {
            title,
            author: self.author,
            url,
            duration: segments.last().map(|last| last.end),
            origin: Origin::Skill,
            text,
            segments,
            ..Document::default()
        }
    }
}

/// The values at a path such as `events.links`, through any arrays on the way.
fn select<'a>(value: &'a Value, path: &str) -> Vec<&'a Value> {
    match (value, path.split_once('.').unwrap_or((path, ""))) {
        (Value::Array(all), _) => all.iter().flat_map(|each| select(each, path)).collect(),
        (_, ("", _)) => vec![value],
        (_, (name, rest)) => select(&value[name], rest),
    }
}
