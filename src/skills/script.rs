//! Runs a skill's script in the sandbox, with what the skill declares and nothing more.

use std::{
    env,
    io::{Seek, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, bail};
use serde_json::Value;
use tokio::process::Command;
use url::Url;

use super::{Loaded, Skill, skill::no_sandbox};
use crate::{
    agent::Turn,
    config::Config,
    domain::{Cause, Failure, Progress},
    install::{Program, python},
    net::{Gate, Guard, Hosts},
    process::{self, Census, Running, Sandbox, Scratch},
    text::{self, links, one_line},
};

const MOST_PROCESSES: usize = 64;
const MOST_CONNECTIONS: usize = 100;
const BETWEEN_CHECKS: Duration = Duration::from_millis(100);
/// A shorter secret would be found in ordinary words.
const SHORTEST_HIDDEN: usize = 6;

#[derive(Clone)]
pub struct Invocation<'a> {
    pub path: &'a str,
    pub arguments: &'a [String],
    pub input: &'a str,
    /// The addresses among its arguments, by name.
    pub links: Vec<(String, Url)>,
}

/// With the skill's secrets blotted out.
pub struct Printed {
    pub output: String,
    /// Why it ended badly, if it did.
    pub fault: Option<String>,
}

/// With none, a script is a program, or names its interpreter in its first line.
pub fn interpreter(script: &Path) -> Option<&'static str> {
    match script.extension()?.to_str()? {
        "py" => Some("python"),
        "sh" | "bash" => Some("bash"),
        "js" | "mjs" | "cjs" | "ts" => Some("node"),
        "rb" => Some("ruby"),
        "pl" => Some("perl"),
        _ => None,
    }
}

pub fn is_script(file: &Path) -> bool {
    interpreter(file).is_some() || file.starts_with("scripts")
}

/// Krawl brings its own.
pub fn is_python(program: &str) -> bool {
    matches!(program, "python" | "python3")
}

/// Installs Python and a skill's packages if it needs them, and returns the folder of each.
pub async fn prepare(
    skill: &Skill,
    config: &Config,
    progress: &Progress,
) -> Result<(Option<PathBuf>, Option<PathBuf>)> {
    let requirements = ["requirements.txt", "scripts/requirements.txt"]
        .iter()
        .find_map(|path| skill.locate(path).ok());
    let wiring = &skill.header.wiring;
    let has_python = skill.files().iter().any(|file| file.ends_with(".py"))
        || wiring.needs.programs.iter().any(|name| is_python(name));
    if requirements.is_none() && !has_python {
        return Ok((None, None));
    }
    let packages = match requirements {
        Some(file) => Some(python::environment(&file, &skill.header.name, config, progress).await?),
        None => None,
    };
    Ok((Some(Program::Python.install(config, progress).await?), packages))
}

pub async fn run(loaded: &Loaded, invocation: Invocation<'_>, turn: &Turn) -> Result<Printed> {
    let (config, skill) = (&*loaded.skills.config, &*loaded.skill);
    let (needs, path) = (&skill.header.wiring.needs, invocation.path);
    if let Some(reason) = no_sandbox(config) {
        bail!(Cause::Script.with(reason));
    }
    let scratch = loaded.scratch.get_or_try_init(|| workplace(skill, config)).await?.path();
    let (mut command, mut sandbox) = launch(skill, path, config, &turn.outbox.progress()).await?;
    let mut input = tempfile::tempfile_in(scratch)?;
    input.write_all(invocation.input.as_bytes())?;
    input.rewind()?;
    command.args(invocation.arguments).stdin(input).current_dir(scratch);
    command.envs([("HOME", scratch), ("TMPDIR", scratch)]).envs([
        ("LANG", "C.UTF-8"),
        ("PYTHONUTF8", "1"),
        ("PYTHONDONTWRITEBYTECODE", "1"),
    ]);
    command.envs(
        turn.view
            .settings
            .zone
            .map(|zone| zone.name().into())
            .or(env::var("TZ").ok())
            .map(|zone| ("TZ", zone)),
    );
    let secrets: Vec<(&String, &str)> =
        needs.secrets.iter().filter_map(|name| Some((name, config.secret(name)?))).collect();
    command.envs(secrets.iter().copied());

    let named =
        secrets.iter().filter_map(|(name, value)| Some(((*name).clone(), value.parse().ok()?)));
    let hosts = Hosts::new(&needs.hosts, named.chain(invocation.links));
    let gate = match needs.hosts.is_empty() {
        true => None,
        false => {
            Some(Gate::open(Arc::new(Guard::new(config.fetch_allow.clone()).only(hosts))).await?)
        }
    };
    if let Some(gate) = &gate {
        command
            .envs(
                ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"]
                    .map(|name| (name, gate.url())),
            )
            .env("NODE_USE_ENV_PROXY", "1");
        sandbox.reach(&mut command, gate.address, MOST_CONNECTIONS);
    }
    sandbox.write.push(scratch.to_owned());
    sandbox.enclose(&mut command, config)?;
    process::limit(&mut command, needs.memory_mb.into(), config.max_document_mb);

    let running = Running::start(&mut command)
        .map_err(|error| Cause::Script.with(format!("{path}: {}", error.root_cause())))?;
    let (group, seconds) = (running.group, needs.seconds);
    let ended = tokio::select! {
        ended = running.output_within(config.page_limit()) => ended.map_err(Failure::from),
        excess = watch(group, needs.memory_mb.into(), scratch, config) => Err(excess),
        () = tokio::time::sleep(Duration::from_secs(seconds.into())) => Err(Cause::OverLimit.with(format!("{seconds} s"))),
    };
    let hide = |text: &str| {
        let long = secrets.iter().filter(|(_, value)| value.len() >= SHORTEST_HIDDEN);
        long.fold(text.to_owned(), |text, (name, value)| {
            let quoted = Value::from(*value).to_string();
            text.replace(value, &format!("[{name}]"))
                .replace(&quoted[1..quoted.len() - 1], &format!("[{name}]"))
        })
    };
    Ok(match ended {
        Ok((output, exit)) => {
            let reason = gate.and_then(|gate| gate.take_refusal()).map_or_else(
                || links::remove_addresses(&hide(process::last_line(&exit.stderr))),
                |refusal| refusal.reason(crate::domain::Language::English),
            );
            let fault = (!exit.status.success())
                .then(|| format!("{} ({})", one_line(&reason, 300), exit.status));
            let output = text::decode(&output);
            // Each language has its own JSON escapes, which would hide a secret from the search for it.
            let plain = serde_json::from_str::<Value>(&output)
                .ok()
                .filter(|_| !secrets.is_empty())
                .map(|json| json.to_string());
            Printed { output: hide(&plain.unwrap_or(output)), fault }
        }
        Err(excess) if excess.cause == Cause::OverLimit => Printed {
            output: String::new(),
            fault: Some(format!("it was stopped at its limit of {}", excess.detail)),
        },
        Err(failure) => bail!(failure),
    })
}

/// A folder to write in, where the skill's own files are found by the same relative paths.
async fn workplace(skill: &Skill, config: &Config) -> Result<Scratch> {
    let scratch = Scratch::new(config).await?;
    for entry in skill.folder().map(std::fs::read_dir).transpose()?.into_iter().flatten().flatten()
    {
        std::os::unix::fs::symlink(
            entry.path().canonicalize().unwrap_or_default(),
            scratch.path().join(entry.file_name()),
        )
        .ok();
    }
    Ok(scratch)
}

/// The command for a script, and all that it may read.
async fn launch(
    skill: &Skill,
    path: &str,
    config: &Config,
    progress: &Progress,
) -> Result<(Command, Sandbox)> {
    let script = skill.locate(path)?;
    let (python, packages) = prepare(skill, config, progress).await?;
    let mut sandbox = Sandbox::reading(skill.folder());
    sandbox.read.extend(
        python
            .iter()
            .flat_map(|prefix| ["bin", "lib", "share", "ssl"].map(|part| prefix.join(part)))
            .chain(packages.clone()),
    );
    let mut folders: Vec<PathBuf> =
        python.iter().chain(&packages).map(|prefix| prefix.join("bin")).collect();
    let declared = skill.header.wiring.needs.programs.iter().map(String::as_str);
    for name in declared.chain(interpreter(&script)).filter(|name| !is_python(name)) {
        let program = which::which(name)
            .map_err(|_| Cause::Script.with(format!("the program {name} is not installed")))?;
        let real = program.canonicalize()?;
        folders.extend(program.parent().map(Path::to_owned));
        sandbox.read.extend([real.with_file_name("../lib"), real]);
    }
    if config.sandbox && config.has_secrets_in(&sandbox.readable()) {
        bail!(
            Cause::Script
                .with("Krawl's data or settings lie in a folder that the script could read")
        );
    }
    let search = env::join_paths(
        folders.into_iter().chain(["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from)),
    )?;
    let mut command = match interpreter(&script) {
        Some(name) => process::command(which::which_in(name, Some(&search), "/")?),
        None => process::command(&script),
    };
    command.args(interpreter(&script).map(|_| &script)).env("PATH", search);
    // Published scripts import each other from the skill's root.
    command
        .env("PYTHONPATH", env::join_paths(packages.as_deref().into_iter().chain(skill.folder()))?);
    Ok((command, sandbox))
}

/// Returns when a script and its children take more than is theirs.
async fn watch(group: u32, megabytes: u64, scratch: &Path, config: &Config) -> Failure {
    loop {
        tokio::time::sleep(BETWEEN_CHECKS).await;
        let census = Census::of_group(group);
        let files = walkdir::WalkDir::new(scratch).into_iter().flatten();
        let written: u64 =
            files.filter_map(|file| file.metadata().ok()).map(|file| file.len().max(4096)).sum();
        if census.megabytes > megabytes {
            return Cause::OverLimit.with(format!("{megabytes} MB of memory"));
        } else if census.processes > MOST_PROCESSES {
            return Cause::OverLimit.with(format!("{MOST_PROCESSES} processes"));
        } else if let Err(excess) = config.document_limit().check(written) {
            return excess;
        }
    }
}
