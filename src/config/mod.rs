//! Settings, read from `krawl.toml` and `KRAWL_*` variables and checked once.
//!
//! `docs/settings.md` describes each field.

mod values;

use std::{
    collections::BTreeMap,
    env,
    net::SocketAddr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use config::{FileFormat, Source, Value};
use directories::ProjectDirs;
use serde::Deserialize;
use strum::VariantArray;
use url::Url;
use values::list;
pub use values::{Allowed, LogFormat, Role, Script, Secret, SizeLimit};

use crate::domain::{
    Account, Budget, Cause, Failure, JobKind, Language, LibraryId, Settings, Trust,
};

#[derive(Debug, Deserialize)]
#[serde(default)]
pub struct Config {
    pub data_dir: PathBuf,
    pub cache_dir: PathBuf,
    skills_dir: Option<PathBuf>,
    pub sandbox: bool,
    /// For skills, from `KRAWL_SECRET_NAME`.
    #[serde(skip)]
    secrets: BTreeMap<String, Secret>,
    pub language: Option<Language>,
    pub log: Option<String>,
    pub log_format: LogFormat,

    pub listen: SocketAddr,
    pub public_url: Option<Url>,

    pub database_url: Option<Secret>,
    pub meili_url: Option<Url>,
    pub meili_key: Option<Secret>,
    pub conda_channel: String,

    pub telegram_token: Option<Secret>,
    pub telegram_api_url: Url,
    pub telegram_webhook_secret: Option<Secret>,
    pub discord_token: Option<Secret>,
    pub discord_api_url: Url,
    #[serde(deserialize_with = "list")]
    pub owners: Vec<Account>,

    pub llm_provider: Option<String>,
    pub llm_model: Option<String>,
    pub llm_url: Option<Url>,
    pub llm_key: Option<Secret>,
    pub llm_context_tokens: Option<usize>,

    pub embedding_model: Option<String>,
    pub embedding_url: Option<Url>,
    pub embedding_key: Option<Secret>,

    pub speech_model: Option<String>,
    pub speech_url: Option<Url>,
    pub speech_key: Option<Secret>,
    pub speech_language: Option<String>,
    pub chinese_script: Script,
    pub gpu: bool,
    pub idle_seconds: u64,
    #[serde(skip)]
    pub role: Role,
    #[serde(deserialize_with = "list")]
    pub jobs: Vec<JobKind>,

    pub cookies_file: Option<PathBuf>,
    #[serde(deserialize_with = "list")]
    pub cookie_libraries: Vec<LibraryId>,
    pub resolver_command: Option<PathBuf>,
    pub resolver_url: Option<Url>,
    pub resolver_key: Option<Secret>,
    pub ytdlp_update: bool,
    pub site_pause_seconds: f64,
    pub card_pause_seconds: f64,
    pub retry_seconds: u32,

    #[serde(deserialize_with = "list")]
    pub fetch_allow: Vec<Allowed>,
    pub max_recording_hours: f64,
    pub max_recording_mb: u64,
    pub max_page_mb: u64,
    pub max_page_seconds: u64,
    pub max_redirects: usize,
    pub max_document_mb: u64,
    pub max_links: usize,
    pub max_entries: usize,
    pub max_pictures: usize,
    pub max_steps: usize,
    pub max_turn_seconds: u64,
    pub min_free_mb: u64,
    pub daily_tokens: u32,
    pub daily_audio_minutes: u32,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            data_dir: usual_folder("/var/lib/krawl", ProjectDirs::data_dir),
            cache_dir: usual_folder("/var/cache/krawl", ProjectDirs::cache_dir),
            skills_dir: None,
            sandbox: true,
            secrets: BTreeMap::new(),
            language: None,
            log: None,
            log_format: LogFormat::Text,
            listen: ([127, 0, 0, 1], 8484).into(),
            public_url: None,
            database_url: None,
            meili_url: None,
            meili_key: None,
            conda_channel: "conda-forge".into(),
            telegram_token: None,
            telegram_api_url: Url::parse("https://api.telegram.org").expect("a valid URL"),
            telegram_webhook_secret: None,
            discord_token: None,
            discord_api_url: Url::parse("https://discord.com").expect("a valid URL"),
            owners: Vec::new(),
            llm_provider: None,
            llm_model: None,
            llm_url: None,
            llm_key: None,
            llm_context_tokens: None,
            embedding_model: None,
            embedding_url: None,
            embedding_key: None,
            speech_model: None,
            speech_url: None,
            speech_key: None,
            speech_language: None,
            chinese_script: Script::Simplified,
            gpu: true,
            idle_seconds: 120,
            role: Role::Command,
            jobs: JobKind::VARIANTS.into(),
            cookies_file: None,
            cookie_libraries: vec![LibraryId::HOME],
            resolver_command: None,
            resolver_url: None,
            resolver_key: None,
            ytdlp_update: true,
            site_pause_seconds: 2.0,
            card_pause_seconds: 6.0,
            retry_seconds: 120,
            fetch_allow: Vec::new(),
            max_recording_hours: 6.0,
            max_recording_mb: 2000,
            max_page_mb: 20,
            max_page_seconds: 60,
            max_redirects: 10,
            max_document_mb: 200,
            max_links: 50,
            max_entries: 200,
            max_pictures: 20,
            max_steps: 8,
            max_turn_seconds: 180,
            min_free_mb: 100,
            daily_tokens: 2_000_000,
            daily_audio_minutes: 600,
        }
    }
}

impl Config {
    pub fn load() -> Result<Self, Failure> {
        Self::with_file(
            &settings_file().map_err(|error| Failure::classify(&error, Cause::Settings))?,
        )
    }

    /// The settings if `krawl.toml` had this in it.
    pub fn with_file(file: &str) -> Result<Self, Failure> {
        let variables = env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self::parse(file, variables).map_err(|error| Failure::classify(&error, Cause::Settings))
    }

    fn parse(file: &str, variables: impl Iterator<Item = (String, String)>) -> Result<Self> {
        let key = |name: &str| name.to_lowercase().trim_start_matches("krawl_").to_owned();
        let from_file: BTreeMap<String, Value> = config::File::from_str(file, FileFormat::Toml)
            .collect()
            // The parser quotes the faulty line, which may hold a secret.
            .map_err(|error| {
                anyhow::anyhow!(
                    "krawl.toml: {}",
                    error.to_string().lines().next().unwrap_or_default()
                )
            })?
            .into_iter()
            .map(|(name, value)| (key(&name), value))
            .collect();
        let mut merged = from_file.clone();
        merged.extend(
            variables
                .filter(|(name, _)| name.starts_with("KRAWL_"))
                .map(|(name, value)| (key(&name), value.trim().into())),
        );
        merged.retain(|_, value| !value.to_string().is_empty());

        let secrets: Vec<_> =
            merged.extract_if(.., |name, _| name.starts_with("secret_")).collect();

        // Only the file is held to known keys: other programs set `KRAWL_*` variables too.
        let mut unknown = Vec::new();
        let table = Value::from(merged.into_iter().collect::<config::Map<_, _>>());
        let mut config: Self =
            serde_ignored::deserialize(table, |name| unknown.push(name.to_string()))?;
        if let Some(name) = unknown.iter().find(|name| from_file.contains_key(*name)) {
            bail!("krawl.toml: there is no setting named `{name}`");
        }
        for (name, value) in secrets {
            config.secrets.insert(name, Secret::deserialize(value)?);
        }
        if let Some(folder) = &config.skills_dir {
            ensure!(folder.is_dir(), "there is no folder {} (KRAWL_SKILLS_DIR)", folder.display());
        }
        ensure!(
            config
                .public_url
                .as_ref()
                .is_none_or(|url| url.path() == "/" && url.scheme().starts_with("http")),
            "KRAWL_PUBLIC_URL must be like https://krawl.example.org, with no path"
        );
        if let Some(secret) = &config.telegram_webhook_secret {
            ensure!(
                config.public_url.as_ref().is_some_and(|url| url.scheme() == "https"),
                "Telegram's webhook needs a KRAWL_PUBLIC_URL that starts with https://"
            );
            let (secret, is_allowed) =
                (secret.expose(), |c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
            ensure!(
                (16..=256).contains(&secret.len()) && secret.chars().all(is_allowed),
                "KRAWL_TELEGRAM_WEBHOOK_SECRET must be 16 to 256 letters, digits, `_` or `-`"
            );
        }
        ensure!(config.max_steps > 0, "KRAWL_MAX_STEPS must be at least 1");
        for (name, pause) in
            [("SITE", config.site_pause_seconds), ("CARD", config.card_pause_seconds)]
        {
            ensure!(
                (0.0..=3600.0).contains(&pause),
                "KRAWL_{name}_PAUSE_SECONDS must be from 0 to 3600"
            );
        }
        if let Some(file) = &config.cookies_file {
            ensure!(file.is_file(), "there is no file {} (KRAWL_COOKIES_FILE)", file.display());
        }
        // The servers run in folders of their own, where a relative path means something else.
        config.data_dir = std::path::absolute(&config.data_dir)?;
        config.cache_dir = std::path::absolute(&config.cache_dir)?;
        config.skills_dir = config.skills_dir.map(std::path::absolute).transpose()?;
        Ok(config)
    }

    pub fn skills_dir(&self) -> PathBuf {
        self.skills_dir.clone().unwrap_or_else(|| self.data_dir.join("skills"))
    }

    /// NVIDIA's driver makes this device.
    pub fn wants_gpu(&self) -> bool {
        self.gpu && Path::new("/dev/nvidiactl").exists()
    }

    /// Such a worker needs no bot, index or skill.
    pub fn only_transcribes(&self) -> bool {
        self.jobs == [JobKind::Speech]
    }

    /// Whether this process runs such jobs. With a transcription API, there are none for speech.
    pub fn takes(&self, kind: JobKind) -> bool {
        self.jobs.contains(&kind) && (kind != JobKind::Speech || self.speech_url.is_none())
    }

    /// On another machine, a worker's own index would take changes that were meant for the others'.
    pub fn runs_meilisearch(&self) -> bool {
        self.meili_url.is_none() && (self.role != Role::Worker || self.database_url.is_none())
    }

    /// Where `krawl.toml` is, or else where it is looked for last.
    pub fn file() -> PathBuf {
        settings_path().unwrap_or_else(|| {
            usual_folder("/etc/krawl", ProjectDirs::config_dir).join("krawl.toml")
        })
    }

    /// Where a browser finds the web pages.
    pub fn web_address(&self) -> Url {
        let local = if self.listen.ip().is_unspecified() {
            ([127, 0, 0, 1], self.listen.port()).into()
        } else {
            self.listen
        };
        self.public_url.clone().unwrap_or_else(|| {
            format!("http://{local}").parse().expect("an address is a valid host")
        })
    }

    /// Only what was set for skills, so that none can ask for Krawl's own keys.
    pub fn secret(&self, name: &str) -> Option<&str> {
        self.secrets.get(&format!("secret_{}", name.to_lowercase())).map(Secret::expose)
    }

    /// Whether Krawl's data, settings or cookies lie in any of these folders, which have no links in their paths.
    pub fn has_secrets_in(&self, folders: &[PathBuf]) -> bool {
        let own = [Some(self.data_dir.clone()), settings_path(), self.cookies_file.clone()];
        own.iter()
            .flatten()
            .filter_map(|path| path.canonicalize().ok())
            .any(|path| folders.iter().any(|folder| path.starts_with(folder)))
    }

    /// The owners are those in the settings, or else whoever has used the claim code.
    pub fn trust(&self, account: Account, stored: Trust) -> Trust {
        match &self.owners {
            owners if owners.contains(&account) => Trust::Owner,
            owners if owners.is_empty() => stored,
            _ => stored.min(Trust::Admitted),
        }
    }

    /// The operator's own library has a budget only if it is given one.
    pub fn budget(&self, library: LibraryId, settings: &Settings) -> Budget {
        let usual = |limit| (library != LibraryId::HOME).then_some(limit);
        Budget {
            tokens: settings.tokens.or(usual(self.daily_tokens)),
            minutes: settings.minutes.or(usual(self.daily_audio_minutes)),
        }
    }

    pub fn page_limit(&self) -> SizeLimit {
        SizeLimit { megabytes: self.max_page_mb, setting: "KRAWL_MAX_PAGE_MB" }
    }

    pub fn document_limit(&self) -> SizeLimit {
        SizeLimit { megabytes: self.max_document_mb, setting: "KRAWL_MAX_DOCUMENT_MB" }
    }

    pub fn recording_limit(&self) -> SizeLimit {
        SizeLimit { megabytes: self.max_recording_mb, setting: "KRAWL_MAX_RECORDING_MB" }
    }

    /// Runs work that a page's time limit applies to.
    pub async fn in_page_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let limit = format!("{} s (KRAWL_MAX_PAGE_SECONDS)", self.max_page_seconds);
        let time = std::time::Duration::from_secs(self.max_page_seconds);
        tokio::time::timeout(time, work).await.map_err(|_| Cause::OverLimit.with(limit))?
    }

    pub fn check_duration(&self, seconds: f64) -> Result<(), Failure> {
        if seconds > self.max_recording_hours * 3600.0 {
            let limit = format!("{} h (KRAWL_MAX_RECORDING_HOURS)", self.max_recording_hours);
            return Err(Cause::OverLimit.with(limit));
        }
        Ok(())
    }
}

fn settings_path() -> Option<PathBuf> {
    let usual = [PathBuf::from("."), usual_folder("/etc/krawl", ProjectDirs::config_dir)];
    env::var_os("KRAWL_CONFIG")
        .map(PathBuf::from)
        .or_else(|| usual.iter().map(|folder| folder.join("krawl.toml")).find(|file| file.exists()))
}

fn settings_file() -> Result<String> {
    settings_path().map_or(Ok(String::new()), |path| {
        std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
    })
}

/// Root gets system folders, because the account that runs Postgres cannot enter its home.
fn usual_folder(system: &str, personal: fn(&ProjectDirs) -> &Path) -> PathBuf {
    ProjectDirs::from("", "", "krawl")
        .filter(|_| !nix::unistd::geteuid().is_root())
        .map_or_else(|| system.into(), |folders| personal(&folders).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(file: &str, variables: &[(&str, &str)]) -> Result<Config> {
        Config::parse(
            file,
            variables.iter().map(|(name, value)| (name.to_string(), value.to_string())),
        )
    }

    #[test]
    fn variables_beat_the_file_and_keys_stay_text() {
        let file =
            "\u{feff}max_links = 3\r\nKRAWL_MAX_STEPS = 4\r\nowners = ['telegram:1', 'discord:2']";
        let variables =
            [("KRAWL_MAX_LINKS", "7"), ("KRAWL_LLM_KEY", "00123\n"), ("KRAWL_LLM_URL", "")];
        let config = parse(file, &variables).unwrap();
        assert_eq!((config.max_links, config.max_steps, config.owners.len()), (7, 4, 2));
        assert_eq!(config.llm_key.unwrap().expose(), "00123");
        assert_eq!(config.llm_url, None);
    }

    #[test]
    fn mistakes_are_named() {
        let error = |file, variables| parse(file, variables).unwrap_err().to_string();
        assert!(error("llm_modle = 'x'", &[]).contains("llm_modle"));
        assert!(error("", &[("KRAWL_MAX_LINKS", "many")]).contains("max_links"));
        assert!(error("", &[("KRAWL_OWNERS", "telegram:1, @me")]).contains("`@me`"));
        assert!(!error("llm_key = sk-hunter2", &[]).contains("hunter2"));
    }
}
