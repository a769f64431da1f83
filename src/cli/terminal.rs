//! Results on standard output; logs, errors and progress on standard error.

use std::{
    env,
    io::{self, IsTerminal, Write},
    process::ExitCode,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;
use tracing_subscriber::EnvFilter;

use crate::{
    config::{Config, LogFormat},
    domain::{Failure, Item, Language, Progress, Reply, RichText, Stage, Style},
    present,
};

pub struct Terminal {
    json: bool,
    pub language: Language,
    bars: MultiProgress,
    has_printed: AtomicBool,
    has_failed: AtomicBool,
}

impl Terminal {
    /// Also starts logging. `config` is `None` if the settings could not be read.
    pub fn new(json: bool, usual_log: &str, config: Option<&Config>) -> Self {
        let filter =
            EnvFilter::new(config.and_then(|config| config.log.as_deref()).unwrap_or(usual_log));
        let logs = tracing_subscriber::fmt()
            .with_env_filter(filter)
            .with_target(false)
            .with_writer(io::stderr);
        match config.map(|config| config.log_format) {
            Some(LogFormat::Json) => logs.json().flatten_event(true).with_span_list(false).init(),
            _ => logs.with_ansi(io::stderr().is_terminal()).init(),
        }
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"]
            .into_iter()
            .find_map(|name| env::var(name).ok().filter(|tag| !tag.is_empty()));
        let language = config
            .and_then(|config| config.language)
            .unwrap_or_else(|| Language::from_tag(&locale.unwrap_or_default()));
        Self {
            json,
            language,
            bars: MultiProgress::new(),
            has_printed: false.into(),
            has_failed: false.into(),
        }
    }

    /// One result: `row` with `--json`, and `text` without.
    pub fn print(&self, row: Value, text: impl Into<Reply>) {
        self.print_rows([row], text);
    }

    /// As [`Self::print`], with no blank line before it.
    pub fn print_line(&self, row: Value, line: &str) {
        self.has_printed.store(false, Relaxed);
        self.print(row, line.to_owned());
    }

    pub fn print_rows(&self, rows: impl IntoIterator<Item = Value>, text: impl Into<Reply>) {
        let output: String = if self.json {
            rows.into_iter().map(|row| format!("{row}\n")).collect()
        } else {
            let gap = if self.has_printed.swap(true, Relaxed) { "\n" } else { "" };
            match text.into() {
                Reply::Text { body, .. } => {
                    format!("{gap}{}\n", render(&body, io::stdout().is_terminal()))
                }
                Reply::File { contents, .. } => {
                    format!("{gap}{}", printable(&String::from_utf8_lossy(&contents)))
                }
                Reply::Refusal(reason) => format!("{gap}{}\n", printable(&reason)),
                Reply::Nod | Reply::Suggestions(_) => String::new(),
            }
        };
        // A reader that has had enough, as `head` has, is no failure. Lost output is.
        if let Err(error) = self.bars.suspend(|| io::stdout().write_all(output.as_bytes()))
            && error.kind() != io::ErrorKind::BrokenPipe
            && !self.has_failed.swap(true, Relaxed)
        {
            self.note(&format!("krawl: cannot write the output: {error}\n"));
        }
    }

    /// `subject` is the input that failed, if the whole command did not.
    pub fn fail(&self, subject: Option<&str>, failure: &Failure) {
        self.has_failed.store(true, Relaxed);
        if self.json {
            self.print(failure.to_json(self.language), String::new());
        } else {
            self.note(&format!(
                "{}: {}\n",
                subject.filter(|subject| !subject.is_empty()).unwrap_or("krawl"),
                failure.reason(self.language)
            ));
        }
    }

    /// A link that is kept in the library with its failure.
    pub fn fail_item(&self, item: &Item, failure: &Failure) {
        self.has_failed.store(true, Relaxed);
        let mut row = failure.to_json(self.language);
        row["id"] = item.id.0.into();
        if self.json {
            self.print(row, String::new());
        } else {
            let remedy =
                self.language.say_with("kept-as-failed", [("id", item.id.to_string().into())]);
            self.note(&format!("{}: {} {remedy}\n", item.title, failure.reason(self.language)));
        }
    }

    pub fn mark_failed(&self) {
        self.has_failed.store(true, Relaxed);
    }

    pub fn can_ask(&self) -> bool {
        io::stdin().is_terminal()
    }

    pub async fn confirm(&self, question: &str) -> bool {
        self.note(&format!("{question} [y/N] "));
        let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await;
        matches!(answer, Ok(Some(Ok(answer))) if answer.trim().starts_with(['y', 'Y', '是']))
    }

    /// The end of the input is an empty answer.
    pub async fn ask(&self, question: &str, is_secret: bool) -> io::Result<String> {
        self.note(&format!("\n{question}\n> "));
        let hides = is_secret && self.can_ask() && io::stderr().is_terminal();
        let read = move || match hides {
            true => console::Term::stderr().read_secure_line(),
            false => io::stdin().lines().next().unwrap_or(Ok(String::new())),
        };
        tokio::task::spawn_blocking(read).await?
    }

    pub fn exit_code(&self) -> ExitCode {
        if self.has_failed.load(Relaxed) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }

    /// Shown only to a person who is typing.
    pub fn prompt(&self, text: &str) {
        if self.can_ask() {
            self.note(text);
        }
    }

    pub fn note(&self, text: &str) {
        // There is nowhere left to report that standard error is closed.
        let _ = self.bars.suspend(|| io::stderr().write_all(printable(text).as_bytes()));
    }

    /// A bar that appears with the first step, and goes when this is dropped.
    pub fn progress(&self) -> Progress {
        let (bars, language) = (self.bars.clone(), self.language);
        let bar = std::sync::OnceLock::new();
        let announced = Mutex::new(Vec::new());
        Progress::new(move |step| {
            let text = printable(&present::step(&step, language).unwrap_or_default().text());
            // A log gets no bars, but should say why a first run takes minutes.
            if bars.is_hidden() {
                let mut announced = announced.lock().expect("not poisoned");
                if step.stage == Stage::Installing && !announced.contains(&text) {
                    let _ = writeln!(io::stderr(), "{text}");
                    announced.push(text);
                }
                return;
            }
            let bar: &ProgressBar = bar.get_or_init(|| {
                let bar = bars.add(ProgressBar::new(100).with_finish(ProgressFinish::AndClear));
                bar.enable_steady_tick(Duration::from_millis(120));
                bar
            });
            bar.set_style(style(if step.percent.is_some() {
                "{spinner} {msg} {bar:24} {pos}%"
            } else {
                "{spinner} {msg}"
            }));
            bar.set_position(step.percent.unwrap_or_default().into());
            bar.set_message(text);
        })
    }

    /// A bar that counts inputs, where there are several.
    pub fn tally(&self, total: usize) -> ProgressBar {
        if total < 2 {
            return ProgressBar::hidden();
        }
        self.bars.add(
            ProgressBar::new(total as u64)
                .with_style(style("{bar:24} {pos}/{len}"))
                .with_finish(ProgressFinish::AndClear),
        )
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("a valid template")
}

/// A link's address goes at the end of its line.
fn render(body: &RichText, styled: bool) -> String {
    let paint = |code: u8, text: &str| {
        if styled { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
    };
    let mut out = String::new();
    let mut addresses = String::new();
    for span in &body.0 {
        for (number, line) in printable(&span.text).split('\n').enumerate() {
            if number > 0 {
                out.extend([std::mem::take(&mut addresses).as_str(), "\n"]);
            }
            out.push_str(&match &span.style {
                Style::Bold | Style::Link(_) => paint(1, line),
                Style::Italic => paint(2, line),
                Style::Quote => format!("    {line}"),
                _ => line.to_owned(),
            });
        }
        if let Style::Link(url) = &span.style {
            addresses.push_str(&paint(2, &format!("  {url}")));
        }
    }
    out + &addresses
}

/// Saved text must not be able to drive the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}
