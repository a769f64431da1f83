//! The real binary, on a data folder of its own.

use std::{collections::BTreeMap, path::PathBuf, process::Stdio, sync::Arc};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{Child, Command},
};

use super::{FakeDiscord, FakeModel, FakeTelegram, PATIENCE, Site, telegram::TOKEN};

pub struct Krawl {
    pub folder: Arc<TempDir>,
    settings: BTreeMap<String, String>,
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn rows(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

pub fn usual_cache() -> PathBuf {
    std::env::var_os("KRAWL_CACHE_DIR")
        .map_or_else(|| krawl::config::Config::default().cache_dir, PathBuf::from)
}

impl Krawl {
    pub fn new() -> Self {
        // Under root the servers run as another account, which must get through this folder.
        let passable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
        let folder = tempfile::Builder::new().permissions(passable).tempdir().unwrap();
        let data = folder.path().join("data");
        let krawl = Self { folder: Arc::new(folder), settings: BTreeMap::new() };
        krawl
            .with("KRAWL_DATA_DIR", data.display())
            .with("KRAWL_SPEECH_MODEL", "base")
            .with("KRAWL_CONFIG", "/dev/null")
            .with("KRAWL_SITE_PAUSE_SECONDS", 0)
            .with("KRAWL_LISTEN", "127.0.0.1:0")
            .with("TZ", "UTC")
            .with("LC_ALL", "C")
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.settings.insert(name.into(), value.to_string());
        self
    }

    pub fn with_site(self, site: &Site) -> Self {
        self.with("KRAWL_FETCH_ALLOW", site.address)
    }

    pub fn with_model(self, model: &FakeModel) -> Self {
        self.with("KRAWL_LLM_PROVIDER", model.protocol)
            .with("KRAWL_LLM_MODEL", "test-model")
            .with("KRAWL_LLM_URL", format!("http://{}/v1", model.address))
            .with("KRAWL_LLM_KEY", super::model::KEY)
    }

    pub fn without_model(mut self) -> Self {
        self.settings.retain(|name, _| !name.starts_with("KRAWL_LLM"));
        self
    }

    /// A second site.
    pub fn allowing(self, site: &Site) -> Self {
        let both = format!("{},{}", self.settings["KRAWL_FETCH_ALLOW"], site.address);
        self.with("KRAWL_FETCH_ALLOW", both)
    }

    pub fn with_telegram(self, telegram: &FakeTelegram) -> Self {
        self.with("KRAWL_TELEGRAM_TOKEN", TOKEN)
            .with("KRAWL_TELEGRAM_API_URL", format!("http://{}", telegram.address))
            .with("KRAWL_OWNERS", "telegram:1,telegram:2")
    }

    pub fn with_discord(self, discord: &FakeDiscord) -> Self {
        self.with("KRAWL_DISCORD_TOKEN", super::discord::TOKEN)
            .with("KRAWL_DISCORD_API_URL", format!("http://{}", discord.address))
    }

    /// Writes a file into the folder in which commands run.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    /// A cache folder of its own, which borrows these parts of the usual one.
    pub fn with_own_cache(self, borrowed: &[&str]) -> Self {
        let cache = self.folder.path().join("cache");
        let usual = usual_cache();
        for part in borrowed {
            std::fs::create_dir_all(cache.join(part).parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(usual.join(part), cache.join(part)).unwrap();
        }
        self.with("KRAWL_CACHE_DIR", cache.display())
    }

    /// A file of the local servers.
    pub fn server_file(&self, name: &str) -> PathBuf {
        self.folder.path().join("data/servers").join(name)
    }

    /// The process id and port of a local server.
    pub fn server(&self, name: &str) -> (Pid, u16) {
        let record = std::fs::read_to_string(self.server_file(&format!("{name}.pid"))).unwrap();
        let (id, port) = record.trim().split_once(' ').unwrap();
        (Pid::from_raw(id.parse().unwrap()), port.parse().unwrap())
    }

    /// While the local database runs, does to it what only time or a fault would.
    pub async fn sql(&self, statement: &'static str) -> u64 {
        let secret = std::fs::read_to_string(self.server_file("secret")).unwrap();
        let url = format!(
            "postgres://krawl:{secret}@127.0.0.1:{}/postgres?sslmode=disable",
            self.server("postgres").1
        );
        let mut connection = <sqlx::PgConnection as sqlx::Connection>::connect(&url).await.unwrap();
        sqlx::raw_sql(statement).execute(&mut connection).await.unwrap().rows_affected()
    }

    /// Waits until the query has no rows.
    pub async fn until_none(&self, query: &'static str) {
        let wait = async {
            while self.sql(query).await > 0 {
                tokio::time::sleep(std::time::Duration::from_millis(50)).await;
            }
        };
        tokio::time::timeout(super::patience(), wait).await.expect(query);
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_krawl"));
        let shared = ["KRAWL_CACHE_DIR", "KRAWL_CONDA_CHANNEL"];
        for (name, _) in std::env::vars()
            .filter(|(name, _)| name.starts_with("KRAWL_") && !shared.contains(&name.as_str()))
        {
            command.env_remove(name);
        }
        command.envs(&self.settings).args(arguments).current_dir(self.folder.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub async fn run_with_input(&self, arguments: &[&str], input: &str) -> Output {
        let mut child = self.command(arguments).kill_on_drop(true).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
        let output =
            tokio::time::timeout(PATIENCE, child.wait_with_output()).await.unwrap().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Output {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub async fn run(&self, arguments: &[&str]) -> Output {
        self.run_with_input(arguments, "").await
    }

    /// The lines of `--json`, whether or not the inputs failed.
    pub async fn rows(&self, arguments: &[&str]) -> Vec<Value> {
        let output = self.run(&[arguments, &["--json"]].concat()).await;
        let rows = output.rows();
        let any_failed = rows.iter().any(|row| row["ok"] == false);
        assert_eq!(output.code, Some(any_failed.into()), "{}{}", output.stdout, output.stderr);
        rows
    }

    /// The one line of a command that succeeds.
    pub async fn row(&self, arguments: &[&str]) -> Value {
        let [row] = self.rows(arguments).await.try_into().unwrap();
        assert_ne!(row["ok"], false, "{row}");
        row
    }

    /// The `error_type` of each line.
    pub async fn errors(&self, arguments: &[&str]) -> Vec<String> {
        self.rows(arguments)
            .await
            .iter()
            .map(|row| row["error_type"].as_str().unwrap_or("none").to_owned())
            .collect()
    }

    /// Saves each text under its file name, one at a time, so that the ids count from 1.
    pub async fn save_all(&self, files: &[(&str, &str)]) {
        let _servers = self.hold().await;
        for (name, text) in files {
            self.write(name, text);
            self.row(&["save", name]).await;
        }
    }

    /// Keeps the servers up between commands, and does no work of its own.
    pub async fn hold(&self) -> Serving {
        self.start(&["search", "-", "--json"], "\n").await
    }

    /// For each question, the titles of the results that scored as answers.
    pub async fn titles(&self, questions: &[&str]) -> Vec<Vec<String>> {
        let output = self.run_with_input(&["search", "-", "--json"], &questions.join("\n")).await;
        let titles = |row: Value| {
            let results = row["results"].as_array().unwrap_or_else(|| panic!("{row}")).iter();
            let relevant = results.filter(|result| result["relevant"] == true);
            relevant.map(|result| result["title"].as_str().unwrap().to_owned()).collect()
        };
        output.rows().into_iter().map(titles).collect()
    }

    /// Says each line in one conversation, and returns the replies.
    pub async fn chat(&self, lines: &[&str]) -> Vec<String> {
        let output = self.run_with_input(&["chat", "--json"], &lines.join("\n")).await;
        output.rows().iter().map(|row| row["text"].as_str().unwrap().to_owned()).collect()
    }

    pub async fn serve(&self) -> Serving {
        self.start(&["serve", "--json"], "").await
    }

    pub async fn worker(&self, arguments: &[&str]) -> Serving {
        self.start(&[&["worker", "--json"], arguments].concat(), "").await
    }

    /// The same installation, whose settings can be changed apart.
    pub fn twin(&self) -> Self {
        Self { folder: Arc::clone(&self.folder), settings: self.settings.clone() }
    }

    /// The same settings on another machine, which has only this one's servers in common with it.
    pub fn elsewhere(&self) -> Self {
        let secret = std::fs::read_to_string(self.server_file("secret")).unwrap();
        let mut other = Self::new();
        other.settings = self.settings.clone().into_iter().chain(other.settings).collect();
        other
            .with(
                "KRAWL_DATABASE_URL",
                format!(
                    "postgres://krawl:{secret}@127.0.0.1:{}/postgres",
                    self.server("postgres").1
                ),
            )
            .with("KRAWL_MEILI_URL", format!("http://127.0.0.1:{}", self.server("meilisearch").1))
            .with("KRAWL_MEILI_KEY", secret)
    }

    /// What Krawl's processes and its servers have logged.
    pub fn logs(&self) -> String {
        let files = walkdir::WalkDir::new(self.folder.path()).max_depth(3).into_iter().flatten();
        let logs = files.filter(|file| file.file_name().to_string_lossy().contains(".log"));
        logs.map(|file| String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned())
            .collect()
    }

    async fn start(&self, arguments: &[&str], input: &str) -> Serving {
        let log = self.folder.path().join(format!("{}-{}.log", arguments[0], uuid::Uuid::new_v4()));
        let mut child =
            self.command(arguments).stderr(std::fs::File::create(&log).unwrap()).spawn().unwrap();
        child.stdin.as_mut().unwrap().write_all(input.as_bytes()).await.unwrap();
        let line = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next_line()
            .await
            .unwrap()
            .unwrap();
        let greeting: Value = serde_json::from_str(&line).unwrap();
        assert_ne!(greeting["ok"], false, "{greeting}");
        Serving { child, greeting, log, _folder: Arc::clone(&self.folder) }
    }
}

pub struct Serving {
    child: Child,
    pub greeting: Value,
    log: PathBuf,
    /// It finds its servers by their files, to stop them.
    _folder: Arc<TempDir>,
}

impl Serving {
    pub fn id(&self) -> u32 {
        self.child.id().unwrap()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }
}

impl Drop for Serving {
    /// Stops it as an operator would, so that it stops its servers.
    fn drop(&mut self) {
        if let Some(id) = self.child.id() {
            kill(Pid::from_raw(id.cast_signed()), Signal::SIGTERM).unwrap();
            while self.child.try_wait().unwrap().is_none() {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        }
        if std::thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}
