//! What Krawl adds to the Agent Skills format, under the key `krawl`. `docs/skill-reference.md`
//! describes it.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Map, Value, json};

use crate::domain::BuiltIn;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wiring {
    pub group: Option<String>,
    pub tools: Vec<Entry>,
    pub triggers: Vec<Trigger>,
    pub needs: Needs,
    pub samples: Vec<Sample>,
}

#[derive(Debug, PartialEq)]
pub enum Entry {
    BuiltIn(BuiltIn),
    Own(Box<Declared>),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    pub name: String,
    pub description: String,
    #[serde(default = "no_parameters")]
    pub parameters: Value,
    pub script: Option<String>,
    #[serde(default)]
    pub steps: Vec<Step>,
    /// What the steps give, if not the last one's result.
    pub result: Option<Map<String, Value>>,
    /// The result's fields.
    #[serde(default)]
    pub returns: Vec<String>,
    /// Those of them whose addresses may then be fetched.
    #[serde(default)]
    pub links: Vec<String>,
    pub fallback: Option<String>,
    #[serde(default)]
    pub cache_seconds: u32,
    /// Whether it is only for other tools' steps and fallbacks.
    #[serde(default)]
    pub internal: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub tool: String,
    #[serde(default)]
    pub with: Map<String, Value>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Needs {
    pub programs: Vec<String>,
    pub secrets: Vec<String>,
    pub hosts: Vec<String>,
    pub seconds: u32,
    pub memory_mb: u32,
    pub retries: u8,
}

impl Default for Needs {
    fn default() -> Self {
        Self {
            programs: Vec::new(),
            secrets: Vec::new(),
            hosts: Vec::new(),
            seconds: 30,
            memory_mb: 1000,
            retries: 0,
        }
    }
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    pub ask: String,
    pub calls: Option<String>,
    #[serde(default)]
    pub with: Map<String, Value>,
    pub says: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    pub when: Signal,
    pub run: Option<Run>,
}

/// A tool to call before the model is asked, and the argument that takes the link or question.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    pub tool: String,
    pub argument: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// A link or file arrived, to be kept.
    Link,
    /// A link or file arrived with words that ask for something else.
    LinkWithInstruction,
    Question,
}

fn no_parameters() -> Value {
    json!({"type": "object", "properties": {}})
}

/// By hand, because an untagged enum would not say what is wrong with an entry.
impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(name) => name
                .parse()
                .map(Self::BuiltIn)
                .map_err(|_| D::Error::custom(format!("there is no built-in tool `{name}`"))),
            mut fields => {
                if let Some(schema) = fields.get_mut("parameters").and_then(Value::as_object_mut) {
                    schema.entry("type").or_insert("object".into());
                }
                serde_json::from_value(fields).map(Self::Own).map_err(D::Error::custom)
            }
        }
    }
}

impl Wiring {
    pub fn own_tools(&self) -> impl Iterator<Item = &Declared> {
        self.tools
            .iter()
            .filter_map(|entry| if let Entry::Own(tool) = entry { Some(&**tool) } else { None })
    }

    /// The names of the tools that the model is given.
    pub fn offered(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().filter_map(|entry| match entry {
            Entry::BuiltIn(tool) => Some(tool.into()),
            Entry::Own(tool) => (!tool.internal).then_some(tool.name.as_str()),
        })
    }

    pub fn check(&self) -> Result<()> {
        let tools: Vec<&Declared> = self.own_tools().collect();
        for (place, tool) in tools.iter().enumerate() {
            tool.check(&tools[..place]).with_context(|| format!("the tool `{}`", tool.name))?;
        }
        let triggered =
            self.triggers.iter().filter_map(|trigger| Some(&trigger.run.as_ref()?.tool));
        for name in triggered.chain(self.samples.iter().filter_map(|sample| sample.calls.as_ref()))
        {
            ensure!(
                self.offered().any(|offered| offered == name) || name == "run_script",
                "`{name}` is not under `tools`"
            );
        }
        ensure!(
            (1..=3600).contains(&self.needs.seconds) && self.needs.retries <= 5,
            "`seconds` may be up to 3600, and `retries` up to 5"
        );
        Ok(())
    }
}

impl Declared {
    /// A tool may use only those before it, so none can come back to itself.
    fn check(&self, earlier: &[&Self]) -> Result<()> {
        let find = |name: &str| earlier.iter().find(|tool| tool.name == name);
        let is_known = |name: &str| find(name).is_some() || name.parse::<BuiltIn>().is_ok();
        let is_name = (1..=64).contains(&self.name.len())
            && self.name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        ensure!(is_name, "its name may have up to 64 letters, digits, `_` and `-`");
        ensure!(
            !is_known(&self.name) && !super::OWN_TOOLS.contains(&&*self.name),
            "its name is taken"
        );
        ensure!(
            self.script.is_some() == self.steps.is_empty(),
            "it needs either `script` or `steps`"
        );
        ensure!(
            self.cache_seconds == 0 || self.script.is_some(),
            "only a script's result can be cached"
        );
        if let Some(name) = self
            .steps
            .iter()
            .map(|step| &step.tool)
            .chain(&self.fallback)
            .find(|name| !is_known(name))
        {
            bail!("`{name}` is neither built in nor listed above it");
        }
        let fallback = self.fallback.as_deref().and_then(find);
        ensure!(
            fallback.is_none_or(|fallback| fallback.returns == self.returns),
            "its fallback must have the same `returns`"
        );

        let properties = self.parameters["properties"]
            .as_object()
            .filter(|_| self.parameters["type"] == "object");
        for (name, property) in
            properties.context("its `parameters` must be a JSON Schema with `properties`")?
        {
            ensure!(
                property["type"] != "object" && property["items"]["type"] != "object",
                "`{name}` is an object, and parameters must be flat"
            );
        }
        jsonschema::meta::validate(&self.parameters)
            .map_err(|error| anyhow::anyhow!("its `parameters`: {error}"))
    }
}
