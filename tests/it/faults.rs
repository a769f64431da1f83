//! Crashes and outages: nothing is lost, saved twice or left unanswered.
//!
//! `KRAWL_TEST_LINKS=1000` makes the fault run long, and `KRAWL_TEST_SEED` makes it another.

use std::{
    collections::{HashMap, HashSet},
    fs,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use nix::sys::signal::{Signal, kill};
use serde_json::json;

use crate::support::{
    FakeModel, FakeTelegram, Krawl, Protocol, Say, Site, eventually, files::repeated_recording,
    krawl::Serving, model::KEY, patience, telegram::TOKEN,
};

const CHATS: i64 = 50;
const LINK_SECRET: &str = "planted-link-secret";

#[derive(Clone, Copy, Debug, strum::VariantArray)]
enum Fault {
    Kill,
    Terminate,
    PostgresRestarts,
    PostgresCrashes,
    MeilisearchDies,
    MeilisearchIsWiped,
    MeilisearchIsOfAnotherVersion,
    ModelMisbehaves,
    PlatformThrottles,
    PlatformHangsUp,
    DiskFills,
}

fn setting(name: &str, usual: usize) -> usize {
    std::env::var(name).map_or(usual, |value| value.parse().unwrap())
}

struct Run {
    krawl: Krawl,
    serving: Option<Serving>,
    telegram: FakeTelegram,
    mischief: Arc<Mutex<Vec<Say>>>,
}

impl Run {
    async fn restart(&mut self) {
        self.serving = None;
        self.serving = Some(self.krawl.serve().await);
    }

    async fn inflict(&mut self, fault: Fault) {
        // A server that an earlier fault stopped may not be back yet.
        let signal = |name, signal| kill(self.krawl.server(name).0, signal).unwrap_or_default();
        let index = |file: &str| self.krawl.server_file("meilisearch").join(file);
        match fault {
            Fault::Kill => {
                self.serving.as_mut().unwrap().kill().await;
                self.restart().await;
            }
            Fault::Terminate => self.restart().await,
            Fault::PostgresRestarts => signal("postgres", Signal::SIGINT),
            Fault::PostgresCrashes => signal("postgres", Signal::SIGQUIT),
            Fault::MeilisearchDies => signal("meilisearch", Signal::SIGKILL),
            Fault::MeilisearchIsWiped => {
                signal("meilisearch", Signal::SIGKILL);
                drop(fs::remove_dir_all(index("data.ms")));
            }
            Fault::MeilisearchIsOfAnotherVersion => {
                drop(fs::write(index("data.ms/VERSION"), "0.1.0"));
                signal("meilisearch", Signal::SIGKILL);
            }
            Fault::ModelMisbehaves => {
                let each =
                    [Say::Status(429), Say::Status(500), Say::text("{nonsense"), Say::HalfAStream];
                self.mischief.lock().unwrap().extend(each.iter().cycle().take(8).cloned());
            }
            Fault::PlatformThrottles => self.telegram.state().throttle = true,
            Fault::PlatformHangsUp => self.telegram.state().hang_ups = 6,
            Fault::DiskFills => {
                self.serving = None;
                let full = self.krawl.twin().with("KRAWL_MIN_FREE_MB", u32::MAX);
                self.serving = Some(full.serve().await);
                tokio::time::sleep(Duration::from_secs(1)).await;
                self.restart().await;
            }
        }
    }

    /// Resident megabytes and open files of the process, and megabytes on the disk.
    fn footprint(&self) -> [usize; 3] {
        let process = format!("/proc/{}", self.serving.as_ref().unwrap().id());
        let status = fs::read_to_string(format!("{process}/status")).unwrap();
        let kilobytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        let files =
            walkdir::WalkDir::new(self.krawl.folder.path().join("data")).into_iter().flatten();
        let bytes: u64 = files.flat_map(|file| file.metadata()).map(|file| file.len()).sum();
        let kilobytes: usize = kilobytes.trim().trim_end_matches(" kB").parse().unwrap();
        [
            kilobytes / 1000,
            fs::read_dir(format!("{process}/fd")).unwrap().count(),
            bytes as usize / 1_000_000,
        ]
    }

    /// Waits until each link so far has had its card, and each question a reply.
    async fn settle(&self, links: usize, questions: &[i64]) {
        let deadline = Instant::now() + patience();
        loop {
            let sent = self.telegram.state().sent.clone();
            let finished = || sent.iter().filter(|sent| !sent.html.starts_with('⏳'));
            let cards: HashSet<&str> = finished()
                .filter_map(|sent| {
                    sent.html
                        .strip_prefix("<a")?
                        .split(['>', '<'])
                        .find(|text| text.starts_with("Lesson"))
                })
                .collect();
            let unsaved =
                Vec::from_iter((0..links).filter(|n| !cards.contains(&*format!("Lesson {n}"))));
            let unanswered = Vec::from_iter(
                questions.iter().filter(|id| finished().all(|sent| sent.reply_to != Some(**id))),
            );
            if unsaved.is_empty() && unanswered.is_empty() {
                return;
            }
            let odd =
                Vec::from_iter(sent.iter().filter(|sent| {
                    sent.html.starts_with(['⚠', '⏳']) || sent.html.starts_with("<i>")
                }));
            assert!(
                Instant::now() < deadline,
                "links {unsaved:?}, questions {unanswered:?}: {odd:#?}"
            );
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn under_kills_and_outages_every_link_is_saved_once_and_answered() {
    let links = setting("KRAWL_TEST_LINKS", 66);
    let mut random = fastrand::Rng::with_seed(setting("KRAWL_TEST_SEED", 1) as u64);
    let (telegram, site, model) = (
        FakeTelegram::start().await,
        Site::start().await,
        FakeModel::start(Protocol::OpenAi).await,
    );
    let mischief = Arc::new(Mutex::new(Vec::new()));
    let planned = Arc::clone(&mischief);
    model.otherwise(move |seen| {
        let usual = if seen.has("<source>") {
            Say::summary("On lamps.", json!([]))
        } else {
            Say::text("To the left [1].")
        };
        planned.lock().unwrap().pop().unwrap_or(usual)
    });
    let owners =
        Vec::from_iter((101..=100 + CHATS).map(|person| format!("telegram:{person}"))).join(",");
    let krawl = Krawl::new().with_telegram(&telegram).with_site(&site).with_model(&model);
    let krawl = krawl
        .with("KRAWL_OWNERS", owners)
        .with("KRAWL_RETRY_SECONDS", 2)
        .with("KRAWL_LOG", "krawl=trace");
    let mut run = Run { serving: Some(krawl.serve().await), krawl, telegram, mischief };

    // The faults fall in the first part. The rest runs in one process, to see it level off.
    let troubled = links * 2 / 3;
    let (mut faults, mut questions, mut footprints, mut libraries) =
        (Vec::new(), Vec::new(), Vec::new(), HashMap::new());
    let between_faults = (troubled / 11).min(20);
    for n in 0..links {
        let (person, page) = (
            100 + random.i64(1..=CHATS),
            site.article(&format!("/{n}"), &format!("Lesson {n}"), &format!("Lamp {n} goes left.")),
        );
        run.telegram.deliver(person, json!({"text": format!("{page}?token={LINK_SECRET}")}));
        libraries.insert(n, person - 100);
        if random.u8(..4) == 0 {
            questions
                .push(run.telegram.deliver(person, json!({"text": "Where does the lamp go?"})));
        }
        tokio::time::sleep(Duration::from_millis(random.u64(..300))).await;
        if n < troubled && (n + 1) % between_faults == 0 {
            if faults.is_empty() {
                faults = <Fault as strum::VariantArray>::VARIANTS.into();
                random.shuffle(&mut faults);
            }
            run.inflict(faults.pop().unwrap()).await;
        } else if n >= troubled && (links - 1 - n).is_multiple_of((links - troubled) / 4) {
            run.settle(n + 1, &questions).await;
            footprints.push(run.footprint());
        }
    }

    let Run { krawl, telegram, .. } = &run;
    assert_eq!(krawl.sql("SELECT FROM items").await, links as u64);
    assert_eq!(
        krawl.sql("SELECT DISTINCT title FROM items WHERE text LIKE '%goes left.'").await,
        links as u64
    );
    krawl
        .until_none(
            "SELECT FROM turns WHERE inbound IS NOT NULL UNION ALL SELECT FROM index_changes",
        )
        .await;
    for n in [0, troubled / 2, troubled - 1] {
        // The typo shows that the index has it too.
        let found = krawl
            .rows(&["search", &format!("lessom {n}"), "--library", &libraries[&n].to_string()])
            .await;
        assert_eq!(found[0]["results"][0]["title"], format!("Lesson {n}"));
    }
    eprintln!("megabytes of memory, open files and megabytes of disk: {footprints:?}");
    let ([memory, files, disk], [last_memory, last_files, last_disk]) =
        (footprints[1], *footprints.last().unwrap());
    assert!(
        last_memory <= memory + 30 && last_files <= files + 25 && last_disk <= disk + 70,
        "{footprints:?}"
    );

    let (logs, password) = (krawl.logs(), fs::read_to_string(krawl.server_file("secret")).unwrap());
    assert!(logs.contains("accepted"));
    for secret in [KEY, TOKEN, LINK_SECRET, &password, "goes left", "Where does", &site.url("/")] {
        assert!(
            !logs.contains(secret),
            "{secret}: {:?}",
            logs.lines().find(|line| line.contains(secret))
        );
    }
    telegram.state().forgive_haste();
    telegram.state().mark_all_read();
}

#[tokio::test]
async fn a_finished_summary_is_not_paid_for_again_and_a_turn_that_keeps_crashing_is_set_aside() {
    let (telegram, site, model) = (
        FakeTelegram::start().await,
        Site::start().await,
        FakeModel::start(Protocol::OpenAi).await,
    );
    let krawl = Krawl::new().with_telegram(&telegram).with_site(&site).with_model(&model);
    let mut serving = krawl.serve().await;
    model.script([Say::summary("On bread.", json!([]))]);
    telegram.state().hang_ups = usize::MAX;
    telegram.deliver(1, json!({"text": site.article("/a", "Bread", "Feed the starter.")}));
    while krawl.sql("SELECT FROM items WHERE summarised_by_model").await == 0 {}
    serving.kill().await;
    telegram.state().hang_ups = 0;
    let (mut serving, restarted) = (krawl.serve().await, Instant::now());
    assert!(telegram.reply().await.text().contains("On bread."));
    eprintln!("answered {:?} after the restart", restarted.elapsed());
    assert_eq!((model.take().len(), site.hits("/a")), (1, 1));

    let _stall = site.stall().await;
    telegram.deliver(1, json!({"text": site.article("/b", "Poison", "It kills.")}));
    for crashes in 1..=4 {
        eventually("another try", || (site.hits("/b") == crashes).then_some(())).await;
        serving.kill().await;
        // This is all that waiting would do.
        krawl.sql("UPDATE graphile_worker._private_workers SET last_heartbeat_at = now() - interval '1 minute'").await;
        serving = krawl.serve().await;
    }
    assert!(telegram.reply().await.text().contains("I tried this several times"));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn sigterm_hands_a_transcription_back_and_leaves_no_process_or_file() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let long = site.file("/talk.wav", "audio/wav", repeated_recording(40).await);
    let krawl = Krawl::new()
        .with_telegram(&telegram)
        .with_site(&site)
        .with_own_cache(&["programs", "models"]);
    let (_silent, address) = crate::support::silent_port().await;
    let serving =
        krawl.twin().with("KRAWL_SPEECH_URL", format!("http://{address}/v1")).serve().await;
    let scratch = krawl.folder.path().join("cache/scratch");
    let own_processes = || {
        let is_own = |process: &fs::DirEntry| {
            let named = fs::read(process.path().join("cmdline")).unwrap_or_default();
            String::from_utf8_lossy(&named).contains(krawl.folder.path().to_str().unwrap())
        };
        let commands = fs::read_dir("/proc").unwrap().flatten().filter(is_own);
        Vec::from_iter(
            commands.flat_map(|process| fs::read_to_string(process.path().join("cmdline"))),
        )
    };
    telegram.deliver(1, json!({"text": long}));
    eventually("its decoder", || {
        own_processes().iter().any(|command| command.contains("f32le")).then_some(())
    })
    .await;
    drop(serving);
    assert_eq!((own_processes(), fs::read_dir(scratch).unwrap().count()), (vec![], 0));

    site.file("/talk.wav", "audio/ogg", crate::support::RECORDING);
    let _serving = krawl.serve().await;
    assert!(telegram.reply().await.text().contains("white umbrella"));
}

#[tokio::test]
async fn an_index_that_has_missed_writes_is_found_out_and_rebuilt() {
    let krawl = Krawl::new();
    krawl.save_all(&[("a.txt", "Feed the starter."), ("b.txt", "Whisk the eggs.")]).await;
    let _servers = krawl.hold().await;
    krawl.sql("DELETE FROM items WHERE id = 2; DELETE FROM index_changes").await;
    let serving = krawl.serve().await;
    eventually("a rebuild", || serving.log().contains("differs from the database").then_some(()))
        .await;
    assert_eq!(krawl.titles(&["starter"]).await, [["a"]]);
    while krawl.titles(&["startr"]).await != [["a"]] {}
}
