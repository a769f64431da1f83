//! Several processes, on what might be several machines, with one database.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{Client, FakeTelegram, Krawl, RECORDING, Site, eventually};

#[tokio::test]
async fn three_workers_share_the_links_and_outlive_one_that_is_killed() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let krawl = Krawl::new().with_telegram(&telegram).with_site(&site);
    let _servers = krawl.hold().await;
    let machines = [(); 3].map(|()| krawl.elsewhere());
    let krawl = krawl.with("KRAWL_JOBS", "questions");
    let _serving = krawl.serve().await;
    let send = |n: i64| {
        let link =
            site.article(&format!("/{n}"), &format!("Lesson {n}"), &format!("Lamp {n} goes left."));
        telegram.deliver(1 + n % 2, json!({"text": link}));
    };

    // The first has links in hand when it dies.
    let (mut doomed, stall) = (machines[0].worker(&[]).await, site.stall().await);
    (0..2).for_each(send);
    eventually("two requests", || (site.requests().len() == 2).then_some(())).await;
    let survivors = [machines[1].worker(&[]).await, machines[2].worker(&[]).await];
    doomed.kill().await;
    drop(stall);
    (2..16).for_each(send);
    let mut titles = BTreeSet::new();
    for _ in 0..16 {
        titles.insert(telegram.reply().await.text().lines().next().unwrap().to_owned());
    }
    assert_eq!(titles, (0..16).map(|n| format!("Lesson {n}")).collect());
    assert_eq!(krawl.sql("SELECT FROM items").await, 16);
    assert_eq!(
        survivors.map(|worker| worker.log().matches("saved item").count()).iter().sum::<usize>(),
        16
    );
    assert_eq!(krawl.titles(&["lamp 14"]).await[0][0], "Lesson 14");
}

#[tokio::test]
async fn an_upload_is_read_on_one_machine_and_transcribed_on_another() {
    let krawl = Krawl::new().with("KRAWL_JOBS", "questions");
    let serving = krawl.serve().await;
    // Only the last has a model that exists.
    let reader = krawl.elsewhere().with("KRAWL_SPEECH_MODEL", "/nowhere");
    let (_reading, hearer) = (reader.worker(&["--only", "links"]).await, krawl.elsewhere());
    let hearing = hearer.worker(&["--only", "speech", "--listen", "127.0.0.1:0"]).await;
    let token = krawl.row(&["tokens", "new", "test"]).await;
    let api = Client::stranger(&serving).with_token(token["token"].as_str().unwrap());
    let file = reqwest::multipart::Part::bytes(RECORDING).file_name("talk.ogg");
    let sent = api
        .bare("POST", "/api/v1/files")
        .multipart(reqwest::multipart::Form::new().part("file", file));
    assert!(sent.send().await.unwrap().status().is_success());

    krawl
        .until_none("SELECT FROM entries WHERE fate IS NULL UNION ALL SELECT FROM upload_pieces")
        .await;
    let item = krawl.row(&["show", "1"]).await;
    let last = item["segments"].as_array().unwrap().last().unwrap();
    assert!(
        last["text"].as_str().unwrap().starts_with("Always charge")
            && last["start"].as_f64().unwrap().round() == 34.0,
        "{item}"
    );
    assert_eq!(krawl.sql("SELECT FROM hearings").await, 0);
    let metrics = Client::stranger(&hearing).get("/metrics").await;
    assert!(
        metrics.contains(r#"krawl_job_seconds_count{kind="speech",outcome="ok"} 1"#)
            && !metrics.contains(r#"count{kind="links""#),
        "{metrics}"
    );
}

#[tokio::test]
async fn a_second_serve_stands_by_and_takes_over() {
    let telegram = FakeTelegram::start().await;
    let krawl = Krawl::new().with_telegram(&telegram);
    let _servers = krawl.hold().await;
    let mut first = krawl.serve().await;
    assert!(telegram.say(1, "/recent").await.text().contains("Nothing is saved"));
    let second = krawl.elsewhere().serve().await;
    eventually("the second to stand by", || second.log().contains("standing by").then_some(()))
        .await;
    telegram.say(1, "/recent").await;
    assert_eq!(telegram.state().most_polls, 1);
    krawl.until_none("SELECT FROM graphile_worker.jobs").await;
    first.kill().await;
    assert!(telegram.say(1, "/recent").await.text().contains("Nothing is saved"));

    let without_token = krawl.elsewhere().with("KRAWL_TELEGRAM_TOKEN", "");
    assert!(without_token.run(&["worker"]).await.stderr.contains("the same KRAWL_TELEGRAM_TOKEN"));
}

#[tokio::test]
async fn a_webhook_wants_its_secret_and_joins_a_comment_to_its_forward() {
    const SECRET: &str = "planted-webhook-secret";
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let krawl = Krawl::new()
        .with_telegram(&telegram)
        .with_site(&site)
        .with("KRAWL_TELEGRAM_WEBHOOK_SECRET", SECRET);
    assert_eq!(krawl.errors(&["serve"]).await, ["settings"]);
    let krawl = krawl.with("KRAWL_PUBLIC_URL", "https://krawl.example.org");
    let serving = krawl.serve().await;
    let hook = eventually("a webhook", || telegram.state().webhook.clone()).await;
    assert_eq!(
        json!([hook["url"], hook["secret_token"]]),
        json!(["https://krawl.example.org/telegram", SECRET])
    );
    let post = async |place: usize, secret: &str| {
        let update = telegram.state().updates[place].clone();
        let request = Client::stranger(&serving).bare("POST", "/telegram").json(&update);
        request
            .header("x-telegram-bot-api-secret-token", secret)
            .send()
            .await
            .unwrap()
            .status()
            .as_u16()
    };
    telegram.deliver(1, json!({"text": "for episode 3"}));
    telegram.forward(1, json!({"text": site.article("/a", "Bread", "Feed the starter.")}));
    assert_eq!(
        [post(1, "wrong").await, post(0, SECRET).await, post(1, SECRET).await],
        [401, 200, 200]
    );
    let card = telegram.reply().await.text();
    assert!(card.starts_with("Bread") && card.contains("for episode 3"), "{card}");

    // The forward comes a second time, and then words that nothing follows.
    telegram.deliver(1, json!({"text": "What about the starter?"}));
    assert_eq!([post(1, SECRET).await, post(2, SECRET).await], [200, 200]);
    assert!(telegram.reply().await.text().contains("[1]"));

    drop(serving);
    telegram.state().confirmed = 3;
    let krawl = krawl.with("KRAWL_TELEGRAM_WEBHOOK_SECRET", "");
    let _polling = krawl.serve().await;
    assert!(telegram.say(1, "/recent").await.text().contains("Bread"));
}
