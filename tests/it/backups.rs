//! A whole installation out to a file and in again, and data of other ages.

use std::io::{Cursor, Read};

use serde_json::{Value, json};

use crate::support::{FakeTelegram, Krawl, Site, files, subtitles};

const QUESTIONS: &str = "starter\nWhere does the lamp go?\n柔光箱\nstartr\n";
const LIBRARIES: [&str; 2] = ["1", "2"];

/// All that people can see of both libraries.
async fn appearance(krawl: &Krawl) -> Value {
    let mut seen = Vec::new();
    for library in LIBRARIES {
        for item in krawl.rows(&["list", "--library", library]).await {
            seen.push(krawl.row(&["show", &item["id"].to_string(), "--library", library]).await);
        }
        seen.extend(krawl.rows(&["glossary", "--library", library]).await);
        seen.extend(
            krawl
                .run_with_input(&["search", "-", "--json", "--library", library], QUESTIONS)
                .await
                .rows(),
        );
    }
    seen.extend(krawl.rows(&["tokens", "list"]).await);
    seen.into()
}

#[tokio::test]
async fn a_backup_taken_while_running_restores_items_members_settings_search_and_waiting_work() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let krawl = Krawl::new().with_telegram(&telegram).with_site(&site);
    let _servers = krawl.hold().await;
    let mut serving = krawl.serve().await;
    telegram
        .say(
            1,
            &format!(
                "{} for episode 3",
                site.article("/a", "Bread", "Feed the starter\ttwice\\n a day.")
            ),
        )
        .await;
    telegram.say(2, &site.article("/b", "布光", "柔光箱让阴影更柔和。")).await;
    krawl.write("lamps.srt", subtitles(&["Hello.", "The go docks lamp goes left."]));
    krawl.write("gone.txt", "This one is deleted.");
    for command in [
        &["save", "lamps.srt"][..],
        &["save", "gone.txt"],
        &["delete", "4"],
        &["glossary", "go docks", "Godox"],
        &["tokens", "new", "phone"],
        &["skills", "new", "counter"],
    ] {
        krawl.row(command).await;
    }
    telegram.say(1, "/settings zone Asia/Shanghai").await;
    telegram.say(1, "/invite telegram:3").await;
    let people =
        [telegram.say(1, "/people").await.text(), telegram.say(1, "/settings").await.text()];
    let before = appearance(&krawl).await;
    assert_eq!(krawl.row(&["backup", "quiet.zip"]).await["items"], 4);

    let stall = site.stall().await;
    telegram.deliver(1, json!({"text": site.article("/c", "Cake", "Whisk the eggs.")}));
    crate::support::eventually("its progress", || {
        (site.hits("/c") == 1 && telegram.state().sent.last().unwrap().html.starts_with('⏳'))
            .then_some(())
    })
    .await;
    krawl.row(&["backup", "busy.zip"]).await;
    assert_eq!(krawl.errors(&["restore", "busy.zip", "--force"]).await, ["in_use"]);
    serving.kill().await;
    drop(stall);

    let fresh = Krawl::new().with_telegram(&telegram).with_site(&site);
    let backup = krawl.folder.path().join("busy.zip").display().to_string();
    assert_eq!(fresh.row(&["restore", &backup]).await["items"], 4);
    assert_eq!(appearance(&fresh).await, before);
    assert!(fresh.rows(&["skills", "list"]).await.iter().any(|skill| skill["name"] == "counter"));
    let serving = fresh.serve().await;
    assert!(telegram.reply().await.text().contains("Item 5"));
    assert_eq!(
        [telegram.say(1, "/people").await.text(), telegram.say(1, "/settings").await.text()],
        people
    );
    drop(serving);

    assert_eq!(fresh.errors(&["restore", &backup]).await, ["not_empty"]);
    fresh.row(&["restore", &backup, "--force"]).await;
    assert_eq!(appearance(&fresh).await, before);
}

const FORMAT_1: &[u8] = include_bytes!("fixtures/backup-format-1.zip");

/// This backup is never made again: each release must open it as it is.
#[tokio::test]
async fn a_backup_of_the_first_format_opens_whole() {
    let krawl = Krawl::new();
    krawl.write("old.zip", FORMAT_1);
    assert_eq!(krawl.row(&["restore", "old.zip"]).await["items"], 4);
    let _servers = krawl.hold().await;
    let (bread, lamps) = (krawl.row(&["show", "1"]).await, krawl.row(&["show", "3"]).await);
    assert_eq!(
        json!([
            bread["title"],
            bread["notes"][0]["text"],
            lamps["segments"][1],
            krawl.row(&["list", "--library", "2"]).await["title"]
        ]),
        json!(["Bread", "for episode 3", {"start": 10.0, "end": 15.0, "text": "The Godox lamp goes left."}, "布光"])
    );
    assert_eq!(krawl.titles(&["startr", "Where does the lamp go?"]).await, [["Bread"], ["lamps"]]);
    assert_eq!(krawl.row(&["tokens", "list"]).await["name"], "phone");
    assert_eq!(
        krawl.sql("SELECT FROM accounts WHERE account = 'telegram:3' AND trust = 'admitted'").await,
        1
    );
    assert_eq!(
        krawl.sql("SELECT FROM libraries WHERE settings ->> 'zone' = 'Asia/Shanghai'").await,
        1
    );
    assert!(krawl.rows(&["skills", "list"]).await.iter().any(|skill| skill["name"] == "counter"));
}

#[tokio::test]
async fn damaged_or_newer_data_is_refused_and_changes_nothing() {
    let krawl = Krawl::new();
    krawl.save_all(&[("a.txt", "Feed the starter.")]).await;
    let altered = |name: &str, change: &dyn Fn(String) -> String| {
        let mut zip = zip::ZipArchive::new(Cursor::new(FORMAT_1)).unwrap();
        let parts = Vec::from_iter((0..zip.len()).map(|place| {
            let (mut file, mut text) = (zip.by_index(place).unwrap(), String::new());
            file.read_to_string(&mut text).unwrap();
            let own = file.enclosed_name().unwrap().display().to_string();
            let text = if own == name { change(text) } else { text };
            (own, text)
        }));
        files::zip(&Vec::from_iter(parts.iter().map(|(name, text)| (name.as_str(), text.as_str()))))
    };
    for (file, error) in [
        (FORMAT_1[..FORMAT_1.len() / 2].to_vec(), "unreadable_file"),
        (files::zip(&[("data/library.json", "{}")]), "unreadable_file"),
        (altered("tables/passages", &|rows| rows + "half a row\n"), "unreadable_file"),
        (altered("backup.json", &|_| r#"{"format": 9999}"#.into()), "newer_data"),
    ] {
        krawl.write("bad.zip", file);
        assert_eq!(krawl.errors(&["restore", "bad.zip", "--force"]).await, [error]);
    }
    let _servers = krawl.hold().await;
    assert_eq!(krawl.titles(&["starter"]).await, [["a"]]);
    krawl.sql("INSERT INTO _sqlx_migrations VALUES (9999, 'later', now(), true, '', 0)").await;
    assert!(krawl.run(&["list"]).await.stderr.contains("written by a newer Krawl"));
}
