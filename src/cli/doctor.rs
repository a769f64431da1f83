//! `doctor`: tries each thing that Krawl depends on, and says what to do about those that fail.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Result, bail};
use serde_json::json;
use strum::VariantArray;
use url::Url;

use super::Terminal;
use crate::{
    app::App,
    assistant::Assistant,
    bot::Bots,
    config::Config,
    domain::{Budget, Cause, Failure, JobKind, LibraryId, Meter, Source, Usage},
    install::Program,
    llm::Model,
    net,
    process::{self, Sandbox},
    text::sites,
    vitals::Vitals,
};

/// Old and well known, so likely to stay. Other sites have no such links, and need the operator's.
const SAMPLE_LINKS: [&str; 5] = [
    "https://www.youtube.com/watch?v=jNQXAC9IVRw",
    "https://www.bilibili.com/video/BV17x411w7KC?p=1",
    "https://x.com/jack/status/20",
    "https://arxiv.org/abs/1706.03762",
    "https://github.com/rust-lang/rust",
];
/// A job that is due for this long has no process to take it.
const STUCK_SECONDS: i64 = 900;

#[derive(clap::Args)]
pub struct Wishes {
    /// Also try these links. Nothing is saved or transcribed
    #[arg(value_name = "LINK")]
    links: Vec<Url>,
    /// Also try a link on each site: the last that you saved from it, or a well-known one
    #[arg(long)]
    sites: bool,
}

struct Doctor<'a> {
    config: &'a Arc<Config>,
    terminal: &'a Terminal,
}

pub async fn run(
    config: Arc<Config>,
    library: LibraryId,
    wishes: Wishes,
    terminal: &Terminal,
) -> Result<()> {
    let doctor = Doctor { config: &config, terminal };
    doctor.check_machine();
    doctor.check_accounts().await;
    let app = App::start(Arc::clone(&config), &terminal.progress()).await;
    let Some(app) = doctor.tell_of("database", app, |_| "PostgreSQL".into()) else { return Ok(()) };
    doctor.check_installation(&app.assistant).await?;
    doctor.check_programs().await;
    doctor.check_sites(&app.assistant, library, wishes).await
}

impl Doctor<'_> {
    fn check_machine(&self) {
        let Config { data_dir, cache_dir, sandbox, .. } = &**self.config;
        let room = process::ensure_room(data_dir, self.config)
            .and(process::ensure_room(cache_dir, self.config));
        self.tell(
            "disk",
            room.map(|()| format!("{}, {}", data_dir.display(), cache_dir.display())),
        );
        self.tell(
            "sandbox",
            match Sandbox::obstacle() {
                _ if !sandbox => Ok("KRAWL_SANDBOX=false".into()),
                Some(obstacle) => Err(Cause::Settings
                    .with(format!("skills' scripts cannot be run, as {obstacle}"))
                    .into()),
                None => Ok("Landlock, seccomp".into()),
            },
        );
    }

    async fn check_accounts(&self) {
        let unset = || self.terminal.language.say("doctor-unset");
        let (telegram, discord) =
            tokio::join!(Bots::telegram(self.config), Bots::discord(self.config));
        self.tell(
            "telegram",
            telegram.map(|bot| bot.map_or_else(unset, |bot| format!("@{}", bot.me.username))),
        );
        self.tell("discord", discord.map(|bot| bot.map_or_else(unset, |bot| bot.me.name.clone())));
        let model = async {
            let Some(model) = Model::from_config(self.config, &Vitals::default())? else {
                return Ok(unset());
            };
            model.greet().await?;
            Ok(self.config.llm_model.clone().unwrap_or_default())
        };
        self.tell("model", model.await);
    }

    async fn check_installation(&self, assistant: &Assistant) -> Result<()> {
        let Assistant { store, search, ingest, skills, .. } = assistant;
        let (language, progress) = (self.terminal.language, self.terminal.progress());
        self.tell("search", search.reconcile().await.map(|()| "Meilisearch".into()));
        self.tell("embeddings", search.try_embedding(&progress).await.map(String::from));
        if self.config.jobs.contains(&JobKind::Speech) || self.config.speech_url.is_some() {
            let heard =
                async { ingest.extractor.speech.recogniser(&progress).await?.try_out().await };
            let name = self.config.speech_model.clone().unwrap_or_else(|| "Whisper".into());
            self.tell("speech", heard.await.map(|()| name));
        }
        let catalogue = skills.catalogue();
        self.tell(
            "skills",
            match catalogue.broken.first() {
                Some((path, reason)) => {
                    Err(Cause::UnreadableFile.with(format!("{}: {reason}", path.display())).into())
                }
                None => Ok(catalogue.skills.len().to_string()),
            },
        );
        let queue = async {
            let mut waiting = 0;
            for kind in JobKind::VARIANTS {
                let backlog = store.backlog(*kind).await?;
                // An import waits for its own earlier entries.
                if backlog.oldest_seconds > STUCK_SECONDS && *kind != JobKind::Imports {
                    bail!(Cause::Unattended.with(kind.into_str()));
                }
                waiting += backlog.jobs;
            }
            Ok(language.say_with("doctor-waiting", [("count", waiting.into())]))
        };
        self.tell("queue", queue.await);
        // The others have just been tried.
        for fault in store
            .lasting_faults()
            .await?
            .into_iter()
            .filter(|fault| fault.failure.cause.is_obstacle())
        {
            self.tell(&fault.dependency, Err(fault.failure.into()));
        }
        Ok(())
    }

    async fn check_programs(&self) {
        for (program, executable, arguments) in [
            (Program::Ffmpeg, "ffmpeg", &["-version"][..]),
            (Program::YtDlp, "python", &["-m", "yt_dlp", "--version"]),
            (Program::Pdfium, "python", &["-c", "import pypdfium2; print(pypdfium2.PDFIUM_INFO)"]),
        ] {
            let run = async {
                let prefix = program.install(self.config, &self.terminal.progress()).await?;
                let output = process::command(prefix.join("bin").join(executable))
                    .args(arguments)
                    .output()
                    .await;
                let output = output.ok().filter(|output| output.status.success());
                let broken = || {
                    Cause::Install.with(format!("it does not start; delete {}", prefix.display()))
                };
                let said = crate::text::decode(&output.ok_or_else(broken)?.stdout);
                Ok(said
                    .split_whitespace()
                    .find(|word| word.contains('.'))
                    .unwrap_or_default()
                    .to_owned())
            };
            self.tell(program.into(), run.await);
        }
    }

    async fn check_sites(
        &self,
        assistant: &Assistant,
        library: LibraryId,
        wishes: Wishes,
    ) -> Result<()> {
        let mut by_site = BTreeMap::new();
        if wishes.sites {
            let saved = assistant
                .store
                .latest_links(&assistant.store.whole_library(library).await?)
                .await?;
            let links = SAMPLE_LINKS
                .map(String::from)
                .into_iter()
                .chain(saved)
                .flat_map(|link| Url::parse(&link));
            let identities = links.map(|link| sites::identify(&link));
            let known = identities.filter(sites::Identity::has_id);
            by_site.extend(
                known.map(|identity| (net::site_of(&identity.url).to_owned(), identity.url)),
            );
        }
        // With nothing to spend, it stops once it has the sound.
        let meter = Meter::new(Budget { tokens: Some(0), minutes: Some(0) }, Usage::default());
        for link in by_site.into_values().chain(wishes.links) {
            let (site, progress) =
                (net::site_of(&link).to_owned(), self.terminal.progress().metered(&meter));
            let language = self.terminal.language;
            self.tell(
                &site,
                match assistant.ingest.read(&Source::Link(link), library, &progress).await {
                    Ok(document) => Ok(language.say(&format!("origin-{}", document.origin))),
                    Err(error) if Cause::of(&error) == Cause::AudioBudget => {
                        Ok(language.say("doctor-sound"))
                    }
                    Err(error) => Err(error),
                },
            );
        }
        Ok(())
    }

    fn tell(&self, check: &str, found: Result<String>) {
        self.tell_of(check, found, String::clone);
    }

    fn tell_of<T>(
        &self,
        check: &str,
        found: Result<T>,
        describe: impl Fn(&T) -> String,
    ) -> Option<T> {
        let (found, language) = (found.map_err(Failure::from), self.terminal.language);
        let (mut row, line) = match &found {
            Ok(found) => (
                json!({"ok": true, "found": describe(found)}),
                format!("✓ {check}: {}", describe(found)),
            ),
            Err(failure) => {
                self.terminal.mark_failed();
                (failure.to_json(language), format!("✗ {check}: {}", failure.reason(language)))
            }
        };
        row["check"] = check.into();
        self.terminal.print_line(row, &line);
        found.ok()
    }
}
