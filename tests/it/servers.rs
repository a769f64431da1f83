//! The local servers: shared, picked up after a kill, and mended.

use std::{fs, net::TcpStream};

use nix::sys::signal::{Signal, kill};

use crate::support::{FakeTelegram, Krawl, eventually};

const SERVERS: [&str; 2] = ["postgres", "meilisearch"];

fn running(krawl: &Krawl) -> [bool; 2] {
    SERVERS.map(|name| {
        fs::File::open(krawl.server_file(&format!("{name}.pid")))
            .unwrap()
            .try_lock_shared()
            .is_err()
    })
}

async fn with_a_note() -> Krawl {
    let krawl = Krawl::new();
    krawl.write("a.txt", "Feed the starter twice a day.");
    krawl.row(&["save", "a.txt"]).await;
    krawl
}

async fn finds_the_note(krawl: &Krawl) -> bool {
    krawl.row(&["search", "starter"]).await["results"][0]["title"] == "a"
}

#[tokio::test]
async fn commands_share_the_servers_which_stop_with_the_last_even_after_a_kill() {
    let telegram = FakeTelegram::start().await;
    let krawl = with_a_note().await.with_telegram(&telegram);
    assert_eq!(running(&krawl), [false; 2]);

    let mut serving = krawl.serve().await;
    let started = SERVERS.map(|name| krawl.server(name));
    assert!(finds_the_note(&krawl).await);
    serving.kill().await;
    assert_eq!(running(&krawl), [true; 2]);

    assert!(finds_the_note(&krawl).await);
    assert_eq!((SERVERS.map(|name| krawl.server(name)), running(&krawl)), (started, [false; 2]));
}

#[tokio::test]
async fn first_starts_can_race_and_follow_an_interrupted_one() {
    let krawl = Krawl::new();
    krawl.write("data/servers/postgres.new/data/half", "");
    krawl.write("a.txt", "Feed the starter twice a day.");
    let saves = futures::future::join_all((0..3).map(|_| krawl.row(&["save", "a.txt"]))).await;
    assert_eq!(saves.iter().filter(|row| row["duplicate"] == false).count(), 1);
    assert_eq!(running(&krawl), [false; 2]);
}

#[tokio::test]
async fn an_interrupted_install_is_finished() {
    let krawl = with_a_note().await;
    krawl.write("cache/programs/meilisearch/bin/meilisearch", "half a program");
    // The downloads and the rest are borrowed, to keep this quick.
    let krawl = krawl.with_own_cache(&[
        "conda",
        "models",
        "programs/postgresql-18",
        "programs/onnxruntime",
    ]);
    let output = krawl.run(&["search", "starter"]).await;
    assert!(
        output.stdout.contains("twice a day") && !output.stderr.contains("without Meilisearch"),
        "{}",
        output.stderr
    );
}

#[tokio::test]
async fn a_lost_or_unreadable_index_is_rebuilt_unasked() {
    let krawl = with_a_note().await;
    fs::write(krawl.server_file("meilisearch/data.ms/VERSION"), "0.1.0").unwrap();
    assert!(finds_the_note(&krawl).await);
    fs::remove_dir_all(krawl.server_file("meilisearch")).unwrap();
    let _servers = krawl.hold().await;
    assert!(finds_the_note(&krawl).await);
    // Only the index knows the word that a typo is near.
    while krawl.titles(&["startr"]).await != [["a"]] {}
}

#[tokio::test]
async fn search_goes_on_and_deletions_hold_while_meilisearch_is_down() {
    let telegram = FakeTelegram::start().await;
    let krawl = with_a_note().await.with_telegram(&telegram);
    krawl.write("b.txt", "Order code XK42 is the spare starter jar.");
    let _serving = krawl.serve().await;
    let turn = fs::File::open(krawl.server_file("turn.lock")).unwrap();
    krawl.row(&["save", "b.txt"]).await;
    turn.lock().unwrap();
    kill(krawl.server("meilisearch").0, Signal::SIGKILL).unwrap();

    assert!(telegram.say(1, "/search xk42").await.text().starts_with("[1] b"));
    let question = telegram.say(1, "/delete 2").await;
    telegram.press(1, &question, "Delete").await;
    assert_eq!(
        telegram.say(1, "/search starter xk42").await.text(),
        "[1] a\nFeed the starter twice a day."
    );
    // The index comes back with the deleted passage still in it.
    krawl.sql("DELETE FROM index_changes").await;
    drop(turn);
    assert_eq!(krawl.titles(&["starter", "\"XK42\""]).await, [vec!["a"], vec![]]);
}

#[tokio::test]
async fn a_message_that_cannot_be_stored_is_not_confirmed_and_is_answered_later() {
    let telegram = FakeTelegram::start().await;
    let krawl = with_a_note().await.with_telegram(&telegram);
    let _serving = krawl.serve().await;
    // Without the database, a process that does not poll yet cannot know that no other does.
    eventually("the first poll", || (telegram.state().most_polls > 0).then_some(())).await;
    // Holding this keeps Krawl from starting the database again.
    let turn = fs::File::open(krawl.server_file("turn.lock")).unwrap();
    turn.lock().unwrap();
    let (postgres, port) = krawl.server("postgres");
    kill(postgres, Signal::SIGQUIT).unwrap();
    eventually("the database to stop", || TcpStream::connect(("127.0.0.1", port)).err()).await;

    assert!(telegram.say(1, "/search starter").await.text().contains("Your message is waiting"));
    assert_eq!(telegram.state().confirmed, 0);
    drop(turn);
    assert!(telegram.reply().await.text().contains("twice a day"));
}

#[tokio::test]
async fn an_operators_servers_are_used_in_place_of_local_ones() {
    let telegram = FakeTelegram::start().await;
    let host = with_a_note().await.with_telegram(&telegram);
    let _serving = host.serve().await;
    let secret = fs::read_to_string(host.server_file("secret")).unwrap();
    let database = |password: &str| {
        format!("postgres://krawl:{password}@127.0.0.1:{}/postgres", host.server("postgres").1)
    };
    let guest = Krawl::new()
        .with("KRAWL_DATABASE_URL", database(&secret))
        .with("KRAWL_MEILI_URL", format!("http://127.0.0.1:{}/", host.server("meilisearch").1))
        .with("KRAWL_MEILI_KEY", &secret);
    assert!(finds_the_note(&guest).await && !guest.server_file("postgres").exists());

    let guest = guest.with("KRAWL_MEILI_KEY", "wrong");
    let answer = guest.run(&["ask", "starter"]).await;
    assert!(
        answer.stdout.contains("twice a day") && answer.stderr.contains("API key is invalid"),
        "{}",
        answer.stderr
    );
    let refused = guest.with("KRAWL_DATABASE_URL", database("hunter2")).run(&["list"]).await.stderr;
    assert!(
        refused.contains("password authentication failed") && !refused.contains("hunter2"),
        "{refused}"
    );
}

#[tokio::test]
async fn a_full_disk_refuses_new_items_and_still_answers() {
    let krawl = with_a_note().await.with("KRAWL_MIN_FREE_MB", u32::MAX);
    krawl.write("b.txt", "Another note.");
    let output = krawl.run(&["save", "b.txt"]).await;
    assert!(
        output.stderr.starts_with("b.txt: The disk is full") && output.stderr.lines().count() == 1,
        "{}",
        output.stderr
    );
    assert!(finds_the_note(&krawl).await);
}
