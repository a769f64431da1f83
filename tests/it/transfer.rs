//! Import and export.

use std::io::Read;

use axum::{http::StatusCode, response::IntoResponse};
use serde_json::{Value, json};

use crate::{
    groups::{BREAD, CAKE},
    support::{
        Client, FakeModel, FakeTelegram, Krawl, Protocol, Say, Site, eventually, files::zip,
    },
};

fn counts(row: &Value) -> [u64; 4] {
    ["imported", "duplicates", "without_text", "skipped"].map(|name| row[name].as_u64().unwrap())
}

#[tokio::test]
async fn bookmarks_keep_their_labels_and_are_added_once() {
    let site = Site::start().await;
    let krawl = Krawl::new().with_site(&site);
    let _servers = krawl.hold().await;
    let (bread, blocked) = (
        site.article("/bread", "Bread", BREAD),
        site.respond("/blocked", || StatusCode::FORBIDDEN.into_response()),
    );
    let mark = |address: &str, title| {
        format!(
            "<DT><A HREF='{address}' ADD_DATE=1600000000 TAGS='slow food'>{title}</A><DD>A note\n"
        )
    };
    let marks = [
        mark(&bread, "Old title"),
        mark(&blocked, "Behind a login"),
        mark(&site.url("/gone"), "Gone"),
        mark("place:recent", "Recent"),
    ];
    krawl.write("marks.html", format!("<DL><DT><H3>Kitchen</H3><DL>{}</DL></DL>", marks.concat()));
    assert_eq!(krawl.row(&["import", "marks.html", "--dry-run"]).await["estimate"]["links"], 3);
    assert_eq!(site.requests().len(), 0);

    let first = krawl.row(&["import", "marks.html"]).await;
    let mut causes: Vec<&str> = first["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|problem| problem["error_type"].as_str().unwrap())
        .collect();
    causes.sort();
    assert_eq!(
        (counts(&first), causes),
        ([1, 0, 1, 2], vec!["blocked", "dead_link", "unsupported_scheme"])
    );
    let items = krawl.rows(&["list"]).await;
    for item in &items {
        assert_eq!(
            json!([item["category"], item["saved_at"], item["notes"][0]["text"]]),
            json!(["Kitchen", "2020-09-13T12:26:40Z", "A note"])
        );
        assert!(
            item["tags"].as_array().unwrap().contains(&json!("slow food"))
                && ["Bread", "Behind a login"].contains(&item["title"].as_str().unwrap())
        );
    }
    let kept = items.iter().find(|item| item["status"] == "blocked").unwrap()["id"].to_string();
    krawl.row(&["edit", &kept, "--title", "Mine", "--category", "Later"]).await;
    let items = krawl.rows(&["list"]).await;
    krawl.write("pocket.zip", zip(&[("part_000000.csv", &format!("title,url\nBread,{bread}/\n"))]));
    assert_eq!(
        [
            counts(&krawl.row(&["import", "marks.html"]).await),
            counts(&krawl.row(&["import", "pocket.zip"]).await)
        ],
        [[0, 1, 1, 2], [0, 1, 0, 0]]
    );
    assert_eq!((krawl.rows(&["list"]).await, site.hits("/bread")), (items, 1));

    for (name, contents, cause) in [
        ("a.json", "{\"bookmarks\": [", "cut off"),
        ("b.csv", "name;age\nx;1", "no links"),
        ("c.json", "{}", "neither"),
    ] {
        krawl.write(name, contents);
        assert!(krawl.run(&["import", name]).await.stderr.contains(cause), "{name}");
    }
}

#[tokio::test]
async fn a_large_import_says_its_cost_first_and_lets_a_forwarded_link_pass() {
    let (site, slow, chat) =
        (Site::start().await, Site::start().await, FakeTelegram::start().await);
    let krawl = Krawl::new().with_site(&site).allowing(&slow).with_telegram(&chat);
    let serving = krawl.serve().await;
    let owner = Client::operator(&krawl, &serving).await;
    let links: Vec<String> = (0..1500).map(|n| slow.url(&format!("/{n}"))).collect();
    let cost = owner.follow(owner.upload("/l/1/import", "links.txt", links.join("\n")).await).await;
    assert!(cost.contains("New links to fetch: 1500") && slow.requests().is_empty(), "{cost}");

    let stalled = slow.stall().await;
    owner.post("/l/1/tasks/1/start", &[]).await;
    eventually("the import", || (!slow.requests().is_empty()).then_some(())).await;
    assert!(chat.say(1, &site.article("/cake", "Cake", CAKE)).await.text().starts_with("Cake"));
    assert!(owner.get("/l/1/tasks/1").await.contains("0 / 1500") && slow.requests().len() <= 3);
    owner.post("/l/1/tasks/1/stop", &[]).await;
    drop(stalled);
    assert_eq!(chat.say(1, "/export").await.file_name.unwrap().rsplit('.').next(), Some("zip"));
}

#[tokio::test]
async fn an_export_restores_everything_without_the_network() {
    let (site, model) = (Site::start().await, FakeModel::start(Protocol::OpenAi).await);
    let old = Krawl::new().with_site(&site).with_model(&model);
    let _old_servers = old.hold().await;
    model.otherwise(|_| {
        Say::summary(
            "Summed up: [[not a link]].",
            json!([{"text": "A long lens flatters.", "start": 12}]),
        )
    });
    old.write("con.txt", BREAD);
    old.write("CON.md", "先定主光，再用反光板补光。");
    let blocked = site.respond("/blocked", || StatusCode::FORBIDDEN.into_response());
    for input in [
        &site.captioned_video("/watch"),
        &site.article("/a", "What? A/B: \"test\"*.", CAKE),
        "con.txt",
        "CON.md",
        &blocked,
    ] {
        old.rows(&["save", input]).await;
    }
    old.row(&["edit", "1", "--note", "0:12 try this", "--tags", "lens, 镜头"]).await;
    old.row(&["glossary", "flatters", "suits"]).await;
    assert_eq!(old.row(&["export", "all.zip"]).await["exported"], 5);

    let path = old.folder.path().join("all.zip");
    let mut archive = zip::ZipArchive::new(std::fs::File::open(&path).unwrap()).unwrap();
    for name in ["What A B test", "text con", "text CON (4)"] {
        assert!(archive.by_name(&format!("notes/{name}.md")).is_ok(), "{name}");
    }
    let mut note = String::new();
    archive.by_name("notes/Choosing a lens.md").unwrap().read_to_string(&mut note).unwrap();
    let parsed =
        gray_matter::Matter::<gray_matter::engine::YAML>::new().parse::<Value>(&note).unwrap();
    assert_eq!(parsed.data.unwrap()["tags"], json!(["lens", "镜头"]));
    assert!(
        note.contains(r"\[\[not a link]]")
            && note.contains("0:12 try this")
            && note.contains("Focus on the nearer eye"),
        "{note}"
    );

    let (new, requests) = (Krawl::new(), site.requests().len());
    let _new_servers = new.hold().await;
    let import = async || counts(&new.row(&["import", path.to_str().unwrap()]).await);
    assert_eq!([import().await, import().await], [[5, 0, 0, 0], [0, 5, 0, 0]]);
    let whole = async |krawl: &Krawl| {
        let mut all = Vec::new();
        for item in krawl.rows(&["list"]).await {
            for mut shown in [
                krawl.row(&["show", &item["id"].to_string()]).await,
                krawl.row(&["show", &item["id"].to_string(), "--original"]).await,
            ] {
                shown.as_object_mut().unwrap().retain(|name, _| name != "id" && name != "related");
                all.push(shown);
            }
        }
        (all, krawl.titles(&["where should I focus?", "主光"]).await)
    };
    assert_eq!(whole(&new).await, whole(&old).await);
    assert_eq!(
        (new.row(&["save", &site.url("/a")]).await["duplicate"].as_bool(), site.requests().len()),
        (Some(true), requests)
    );

    let with_stub = Krawl::new().with_site(&site);
    site.respond("/a", || StatusCode::FORBIDDEN.into_response());
    with_stub.rows(&["save", &site.url("/a")]).await;
    assert_eq!(counts(&with_stub.row(&["import", path.to_str().unwrap()]).await), [5, 0, 0, 0]);
    assert_eq!(with_stub.rows(&["list"]).await.len(), 5);

    new.write("later.zip", zip(&[("data/library.json", r#"{"format": 2}"#)]));
    assert!(new.run(&["import", "later.zip"]).await.stderr.contains("update Krawl"));
}
