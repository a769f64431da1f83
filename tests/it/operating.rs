//! What an operator has: `init`, `doctor`, completions, health, metrics, logs and alerts.

use axum::{http::StatusCode, response::IntoResponse};
use serde_json::{Value, json};

use crate::support::{
    Client, FakeModel, FakeTelegram, Krawl, Protocol, RECORDING, Say, Site, eventually, model::KEY,
    telegram::TOKEN,
};

#[tokio::test]
async fn init_asks_again_until_it_works_and_writes_a_private_file() {
    let (telegram, model) = (FakeTelegram::start().await, FakeModel::start(Protocol::OpenAi).await);
    model.otherwise(|_| Say::text("Hello."));
    let krawl = Krawl::new().with("KRAWL_TELEGRAM_API_URL", format!("http://{}", telegram.address));
    let file = krawl.folder.path().join("settings/krawl.toml");
    let krawl = krawl.with("KRAWL_CONFIG", file.display());
    let url = format!("http://{}/v1", model.address);
    let answers = [
        "42:wrong",
        &format!(" {TOKEN}\r"),
        "",
        "openai",
        "m \"1\"",
        &url,
        "wrong",
        "OpenAI",
        "m \"1\"",
        &url,
        KEY,
    ];
    let output = krawl.run_with_input(&["init"], &answers.join("\n")).await;
    let verdicts = output
        .stderr
        .lines()
        .filter_map(|line| line.strip_prefix("> "))
        .filter(|line| !line.is_empty());
    insta::assert_snapshot!(Vec::from_iter(verdicts).join("\n"), @r#"
    ✗ Telegram does not accept the bot token (HTTP 401). Copy it again from @BotFather into KRAWL_TELEGRAM_TOKEN.
    ✓ @krawl_test_bot
    ✗ The language model's server does not accept the key (HTTP 401). Check KRAWL_LLM_KEY.
    ✓ m "1"
    "#);
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
    assert_eq!(krawl.errors(&["init"]).await, ["invalid_input"]);
    assert_eq!(krawl.serve().await.greeting["telegram"]["bot"], "krawl_test_bot");
    assert!(krawl.run(&["completions", "zsh"]).await.stdout.contains("'doctor:Check the servers"));
}

#[tokio::test]
async fn doctor_names_what_is_broken_and_tries_links_without_saving_them() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let model = FakeModel::start(Protocol::OpenAi).await;
    model.script([Say::text("Hello.")]);
    let krawl = Krawl::new().with_telegram(&telegram).with_model(&model).with_site(&site);
    let sound = site.file("/a.ogg", "audio/ogg", RECORDING);
    let rows = krawl.rows(&["doctor", &sound]).await;
    let checks = Vec::from_iter(
        rows.iter().filter(|row| row["ok"] == true).map(|row| row["check"].as_str().unwrap()),
    );
    assert_eq!(
        checks.join(" "),
        "disk sandbox telegram discord model database search embeddings speech skills queue ffmpeg yt-dlp pdfium 127.0.0.1"
    );
    assert_eq!(rows.last().unwrap()["found"], "its sound was downloaded");

    // The proxy has none of the well-known links.
    let krawl = krawl
        .with("KRAWL_LLM_KEY", "wrong")
        .with("KRAWL_TELEGRAM_TOKEN", "42:wrong")
        .with("KRAWL_MEILI_URL", site.url(""))
        .with("KRAWL_YTDLP_UPDATE", false)
        .with("ALL_PROXY", site.url(""))
        .with("HTTPS_PROXY", site.url(""));
    let rows = krawl.rows(&["doctor", "--sites"]).await;
    let broken = Vec::from_iter(
        rows.iter().filter(|row| row["ok"] == false).map(|row| row["check"].as_str().unwrap()),
    );
    assert_eq!(
        broken.join(" "),
        "telegram model search arxiv.org bilibili.com github.com x.com youtube.com"
    );
    assert_eq!(krawl.rows(&["list"]).await.len(), 0);
}

#[tokio::test]
async fn one_id_runs_from_a_message_to_its_reply_and_the_metrics_count_it() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let krawl =
        Krawl::new().with_telegram(&telegram).with_site(&site).with("KRAWL_LOG_FORMAT", "json");
    let krawl = krawl.with("KRAWL_PUBLIC_URL", "https://krawl.example.org");
    let serving = krawl.serve().await;
    telegram.say(1, "/recent").await;
    telegram.say(1, &site.article("/a", "Bread", "Feed the starter.")).await;
    let story = || {
        let lines =
            serving.log().lines().flat_map(serde_json::from_str::<Value>).collect::<Vec<_>>();
        let mut told = Vec::from_iter(
            lines
                .iter()
                .filter(|line| line["span"] == json!({"name": "turn", "id": 2}))
                .map(|line| line["message"].to_string()),
        );
        told.sort();
        Some(told.concat()).filter(|_| told.len() == 3)
    };
    assert_eq!(eventually("three lines", story).await, r#""accepted""replied""saved""#);

    let client = Client::stranger(&serving);
    while !client
        .get("/metrics")
        .await
        .contains(r#"krawl_job_seconds_count{kind="links",outcome="ok"} 1"#)
    {}
    let metrics = client.get("/metrics").await;
    assert!(
        metrics.contains("krawl_items 1\n")
            && metrics.contains(r#"krawl_uses_total{dependency="site",outcome="ok"} 1"#),
        "{metrics}"
    );
    for (name, value) in [("host", "krawl.example.org"), ("x-forwarded-for", "192.0.2.1")] {
        assert_eq!(
            client.bare("GET", "/metrics").header(name, value).send().await.unwrap().status(),
            404
        );
    }
    assert_eq!(client.status("GET", "/health").await, 200);
    let turn = std::fs::File::open(krawl.server_file("turn.lock")).unwrap();
    turn.lock().unwrap();
    nix::sys::signal::kill(krawl.server("postgres").0, nix::sys::signal::SIGQUIT).unwrap();
    while client.status("GET", "/health").await != 503 {}
    drop(turn);
    while client.status("GET", "/health").await != 200 {}
}

#[tokio::test]
async fn an_owner_is_told_once_of_a_bad_key_and_of_a_site_that_keeps_failing() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let model = FakeModel::start(Protocol::OpenAi).await;
    let krawl = Krawl::new().with_telegram(&telegram).with_site(&site).with_model(&model);
    let krawl = krawl.with("KRAWL_LLM_KEY", "wrong").with("KRAWL_OWNERS", "telegram:1");
    let _serving = krawl.serve().await;
    telegram.say(1, "/invite telegram:2").await;
    let replies = async |count| {
        let mut for_owner = Vec::new();
        for _ in 0..count {
            let reply = telegram.reply().await;
            for_owner.extend((reply.chat == 1).then(|| reply.text()));
        }
        for_owner
    };
    for n in 0..3 {
        telegram.deliver(
            2,
            json!({"text": site.article(&format!("/{n}"), "Bread", "Feed the starter.")}),
        );
    }
    insta::assert_snapshot!(replies(4).await.concat(), @r"
    ⚠️ Something that I depend on keeps failing.
    The language model's server does not accept the key (HTTP 401). Check KRAWL_LLM_KEY.

    I won't tell you of this again while it lasts. `krawl doctor` on my machine checks everything.
    ");
    for n in 0..7 {
        let link = site.respond(&format!("/shut{n}"), || StatusCode::FORBIDDEN.into_response());
        telegram.deliver(2, json!({"text": link}));
        let told = replies(if n == 4 { 2 } else { 1 }).await.concat();
        assert_eq!(
            told.starts_with("⚠️ The last 5 links on 127.0.0.1 have all failed."),
            n == 4,
            "{told}"
        );
    }
}

#[tokio::test]
async fn old_histories_and_long_logs_are_pruned() {
    let telegram = FakeTelegram::start().await;
    let krawl = Krawl::new().with_telegram(&telegram);
    let serving = krawl.serve().await;
    let _servers = krawl.hold().await;
    for _ in 0..2 {
        telegram.say(1, "/recent").await;
    }
    drop(serving);
    krawl.sql("UPDATE turns SET received_at = now() - interval '9 days' WHERE id = 1").await;
    krawl.sql("INSERT INTO upload_pieces VALUES (gen_random_uuid(), 0, '', now() - interval '2 days')").await;
    std::fs::write(krawl.server_file("postgres.log"), "x".repeat(3_000_000)).unwrap();
    let _serving = krawl.serve().await;
    while krawl.sql("SELECT FROM turns UNION ALL SELECT FROM upload_pieces").await > 1 {}
    assert_eq!(krawl.sql("SELECT FROM turns WHERE id = 2").await, 1);
    assert!(krawl.server_file("postgres.log").metadata().unwrap().len() < 1000);
}
