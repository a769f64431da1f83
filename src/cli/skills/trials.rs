//! The commands that show what skills do.

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::TrialCommand;
use crate::{
    agent::Turn,
    cli::library::Library,
    domain::{Cause, Choice, Event, Outbox, Source},
    present,
    skills::{Loadout, Manager, Sample, Skill},
    store::SkillFigures,
    text::links,
};

impl Library<'_> {
    pub async fn try_skills(&self, command: TrialCommand) -> Result<()> {
        match command {
            TrialCommand::Prompt { loaded } => self.prompt(&loaded),
            TrialCommand::Run { tool, arguments } => self.run_tool(&tool, &arguments).await,
            TrialCommand::Stats { skill, days } => self.stats(skill.as_deref(), days).await,
            TrialCommand::Eval { skills } => self.evaluate(&skills).await,
            TrialCommand::Allow { skills } => {
                let choice = Choice::Skills((!skills.is_empty()).then_some(skills));
                let settings = self.assistant.apply(self.view.library, choice.clone()).await?;
                self.terminal.print(
                    json!({"ok": true, "skills": settings.skills}),
                    present::choice(&choice, self.terminal.language),
                );
                Ok(())
            }
        }
    }

    fn prompt(&self, loaded: &[String]) -> Result<()> {
        let loadout = Loadout::new(&self.assistant.skills, &self.view, &[]);
        loaded.iter().try_for_each(|name| loadout.load(name).map(drop))?;
        let kit = loadout.kit(&self.view);
        let tools = kit.tools.iter().map(|tool| json!({"name": tool.name(), "description": tool.description(), "parameters": tool.parameters()}));
        let tools: Vec<Value> = tools.collect();
        let text = format!("{}\n{:#}", kit.system, json!(tools));
        self.terminal.print(json!({"system": kit.system, "tools": tools}), text);
        Ok(())
    }

    /// A turn in which `words` are all that the operator has sent.
    fn turn_for(&self, words: &str, outbox: Outbox) -> Turn {
        let sources = links::find(words).into_iter().map(Source::Link).collect();
        Turn {
            sources,
            may_change: true,
            ..self.assistant.blank_turn(self.view.clone(), self.terminal.language, outbox)
        }
    }

    async fn run_tool(&self, name: &str, words: &[String]) -> Result<()> {
        let arguments = match words {
            [object] if !object.starts_with(char::is_alphabetic) => {
                serde_json::from_str(object).unwrap_or(Value::from(object.as_str()))
            }
            pairs => {
                let pair = |pair: &'_ String| {
                    pair.split_once('=').map(|(name, value)| (name.to_owned(), Value::from(value)))
                };
                pairs
                    .iter()
                    .map(pair)
                    .collect::<Option<_>>()
                    .ok_or(Cause::InvalidInput.with("an argument is written NAME=VALUE"))?
            }
        };
        let (outbox, mut events) = Outbox::open(self.meter.clone());
        let call = async {
            self.assistant
                .call_tool(name, arguments, &self.turn_for(&words.join(" "), outbox))
                .await
        };
        let show = async {
            let progress = self.terminal.progress();
            while let Some(event) = events.recv().await {
                match event {
                    Event::Step(step) => progress.report(step),
                    Event::Reply(reply) | Event::Outage(reply) => {
                        self.terminal.print_rows([], reply)
                    }
                }
            }
        };
        let result = tokio::join!(call, show).0?;
        self.terminal.print(result.clone(), format!("{result:#}"));
        Ok(())
    }

    async fn stats(&self, skill: Option<&str>, days: u16) -> Result<()> {
        let (all, language) =
            (self.assistant.store.skill_figures(skill, days, false).await?, self.terminal.language);
        let percent = |rate: f64| format!("{:.0}%", rate * 100.0);
        let line = |one: &SkillFigures| {
            let values = [
                ("calls", one.calls.into()),
                ("success", percent(one.success_rate).into()),
                ("invalid", percent(one.invalid_argument_rate).into()),
                ("median", one.median_ms.round().into()),
                ("slow", one.p95_ms.round().into()),
                ("filled", one.filled_rate.map_or("–".into(), percent).into()),
            ];
            format!(
                "{} {}\n  {}",
                one.skill,
                one.version,
                language.say_with("skill-figures", values)
            )
        };
        let text = if all.is_empty() {
            language.say("skill-no-calls")
        } else {
            all.iter().map(line).collect::<Vec<_>>().join("\n")
        };
        self.terminal.print_rows(all.iter().map(|one| json!(one)), text);
        Ok(())
    }

    async fn evaluate(&self, names: &[String]) -> Result<()> {
        let (mut skills, language) =
            (self.assistant.skills.catalogue().skills, self.terminal.language);
        self.assistant.require_skills(names)?;
        skills.retain(|name, skill| {
            names.contains(name) || (names.is_empty() && !skill.header.wiring.samples.is_empty())
        });
        for (name, skill) in skills {
            let samples = &skill.header.wiring.samples;
            if let Some(reason) = skill
                .obstacle(&self.assistant.config)
                .or(samples.is_empty().then(|| "it has no samples".into()))
            {
                self.terminal.fail(None, &Cause::InvalidInput.with(format!("{name}: {reason}")));
                continue;
            }
            let passed =
                |faults: &[Option<String>]| faults.iter().filter(|fault| fault.is_none()).count();
            let faults = self.rehearse(&skill, samples).await?;
            let mut text = format!(
                "{name} {}: {}/{}",
                skill.header.version.as_deref().unwrap_or_default(),
                passed(&faults),
                samples.len()
            );
            let mut previous = Value::Null;
            if let Some(earlier) = Manager(&self.assistant.config).previous(&skill)? {
                let version = earlier.header.version.clone();
                let count = passed(&self.rehearse(&Arc::new(earlier), samples).await?);
                text += &language.say_with(
                    "skill-before",
                    [("passed", format!("{count}/{}", samples.len()).into())],
                );
                previous = json!({"version": version, "passed": count});
            }
            let failed: Vec<_> = samples
                .iter()
                .zip(&faults)
                .filter_map(|(sample, fault)| Some((&sample.ask, fault.as_ref()?)))
                .collect();
            text.extend(failed.iter().map(|(ask, fault)| format!("\n  ✗ {ask}\n    {fault}")));
            let failures: Value =
                failed.iter().map(|(ask, reason)| json!({"ask": ask, "reason": reason})).collect();
            let row = json!({"ok": failed.is_empty(), "name": name, "version": skill.header.version, "passed": passed(&faults), "samples": samples.len(), "previous": previous, "failures": failures});
            self.terminal.print(row, text);
            if !failed.is_empty() {
                self.terminal.mark_failed();
            }
        }
        Ok(())
    }

    /// What went wrong with each sample, if anything.
    async fn rehearse(
        &self,
        skill: &Arc<Skill>,
        samples: &[Sample],
    ) -> Result<Vec<Option<String>>> {
        let model = self
            .assistant
            .model
            .as_ref()
            .ok_or(Cause::Settings.with("this needs a language model (KRAWL_LLM_PROVIDER)"))?;
        let mut faults = Vec::new();
        for sample in samples {
            let turn = self.turn_for(&sample.ask, Outbox::open(self.meter.clone()).0);
            faults.push(self.assistant.skills.rehearse(skill, sample, model, &turn).await?);
        }
        Ok(faults)
    }
}
