//! The pages and the API: who gets in, and what they can do.

use axum::{http::StatusCode, response::IntoResponse};
use regex::Regex;
use serde_json::{Value, json};

use crate::{
    groups::{BREAD, CAKE},
    support::{
        Client, FakeModel, Krawl, Protocol, Say, Site, Team,
        browser::{code_in, words_of},
        discord::Readers,
        messenger::{
            Place::{Group, Private},
            Role,
        },
        subtitles,
    },
};

/// Read from the router's source, so that a new page cannot be forgotten.
fn pages_of(library: i64) -> Vec<(String, String)> {
    let route = Regex::new(r#"\.route\("([^"]+)", (get|post)\("#).unwrap();
    let found = route.captures_iter(include_str!("../../src/web/pages/mod.rs"));
    let pages: Vec<_> = found
        .map(|found| {
            (
                found[2].to_uppercase(),
                format!("/l/{library}{}", found[1].trim_end_matches('/').replace("{id}", "1")),
            )
        })
        .collect();
    assert_eq!(pages.len(), include_str!("../../src/web/pages/mod.rs").matches(".route(").count());
    pages
}

async fn operations(client: &Client) -> Vec<(String, String)> {
    let description = client.json("GET", "/api/v1/openapi.json", json!({})).await;
    let of_path = |(path, methods): (&String, &Value)| {
        methods
            .as_object()
            .unwrap()
            .keys()
            .map(|method| (method.to_uppercase(), path.replace("{id}", "1")))
            .collect::<Vec<_>>()
    };
    let described = description["paths"].as_object().unwrap().iter().flat_map(of_path);
    described
        .chain(
            [("POST", "/mcp"), ("GET", "/api/v1/openapi.json")]
                .map(|(method, path)| (method.into(), path.into())),
        )
        .collect()
}

#[tokio::test]
async fn no_route_is_open_to_a_stranger_another_library_a_revoked_token_or_another_site() {
    let team = Team::start().await;
    let (chat, _) = team.group("telegram").await;
    let (owner, stranger) =
        (Client::operator(&team.krawl, &team.serving).await, Client::stranger(&team.serving));
    owner
        .follow(
            owner.post("/l/1/add", &[("text", &team.site.article("/bread", "Bread", BREAD))]).await,
        )
        .await;
    let made = team.krawl.row(&["tokens", "new", "script"]).await;
    let revoked = owner.with_token(made["token"].as_str().unwrap());
    let operations = operations(&revoked).await;
    assert_eq!(operations.len(), 12);
    team.krawl.row(&["tokens", "revoke", &made["id"].to_string()]).await;
    let member =
        Client::signed_in(&team.serving, &chat.command(Private(3), 3, "/web").await.text).await;
    let their_token = member.make_token(3, &[("name", "phone")]).await;

    for (method, path) in pages_of(1) {
        let statuses = [
            stranger.status(&method, &path).await,
            revoked.status(&method, &path).await,
            member.status(&method, &path).await,
        ];
        assert_eq!(statuses, [401, 401, 404], "{method} {path}");
        let rebound = owner.request(&method, &path).header("host", "evil.example");
        let forged = [
            owner.bare(&method, &path),
            owner.bare(&method, &path).header("origin", "http://127.0.0.1:1"),
        ];
        for request in [rebound].into_iter().chain(forged.into_iter().filter(|_| method == "POST"))
        {
            assert_eq!(request.send().await.unwrap().status(), 403, "{method} {path}");
        }
    }
    // Item 1 and task 1 are the owner's, under whichever library they are asked for.
    for (method, path) in pages_of(3).into_iter().filter(|(_, path)| path.contains("/1")) {
        let response = if path.ends_with("complete") {
            member.upload(&path, "a.txt", CAKE).await
        } else {
            member.request(&method, &path).form(&[("note", "x")]).send().await.unwrap()
        };
        assert_eq!(response.status(), 404, "{method} {path}");
    }
    for (method, path) in &operations {
        let statuses = [
            stranger.status(method, path).await,
            revoked.status(method, path).await,
            owner.status(method, path).await,
        ];
        assert_eq!(statuses, [401; 3], "{method} {path}");
        let response = their_token
            .request(method, &format!("{path}?q=bake"))
            .json(&json!({}))
            .send()
            .await
            .unwrap();
        assert!(!path.contains("/1") || response.status() == 404, "{method} {path}");
        assert!(!response.text().await.unwrap().contains("Bread"), "{method} {path}");
    }
    for (method, path, status) in [
        ("GET", "/", 401),
        ("GET", "/sign-in?code=x", 401),
        ("POST", "/sign-out", 401),
        ("GET", "/health", 200),
    ] {
        assert_eq!(stranger.status(method, path).await, status, "{path}");
    }
    assert_eq!(member.status("GET", "/l/3/status").await, 403);
}

#[tokio::test]
async fn access_follows_the_chat_and_ends_with_membership() {
    let team = Team::start().await;
    let (chat, hall) = team.group("discord").await;
    team.discord.restrict(10, 1, Readers::Staff);
    chat.share(hall, 3, &team.site.article("/bread", "Bread", BREAD)).await;
    chat.share(Group(10, 1), 2, &team.site.article("/cake", "Cake", CAKE)).await;
    chat.command(hall, 4, "/web").await.has("private chat").lacks("code=");

    let link = chat.command(Private(4), 4, "/web").await.text;
    let stranger = Client::stranger(&team.serving);
    for _preview in 0..2 {
        stranger.get(&format!("/sign-in?code={}", code_in(&link))).await;
    }
    let member = Client::signed_in(&team.serving, &link).await;
    assert_eq!(stranger.post("/sign-in", &[("code", &code_in(&link))]).await.status(), 401);
    let home = member.follow(member.request("GET", "/").send().await.unwrap()).await;
    assert!(home.contains("Bread") && !home.contains("Cake"));
    assert_eq!(
        [
            member.status("GET", "/l/3/items/2").await,
            member.status("POST", "/l/3/items/1/delete").await
        ],
        [404, 403]
    );
    member
        .follow(
            member
                .post(
                    "/l/3/add",
                    &[("text", &team.site.article("/pie", "Pie", "Chill the butter."))],
                )
                .await,
        )
        .await;
    chat.command(hall, 3, "/recent").await.has("Pie · 3 words").has("Four");

    team.krawl.row(&["export", "all.zip", "--library", "3"]).await;
    assert_eq!(team.krawl.row(&["import", "all.zip", "--library", "3"]).await["duplicates"], 3);
    team.group("telegram").await;
    assert_eq!(
        team.krawl.row(&["import", "all.zip", "--library", "5"]).await["problems"][0]["entry"],
        "Cake"
    );

    let token = member.make_token(3, &[("name", "phone")]).await;
    assert_eq!(token.json("GET", "/api/v1/items", json!({})).await["total"], 2);
    chat.set_role(10, 4, Role::Gone);
    assert_eq!(
        [member.status("GET", "/l/3").await, token.status("GET", "/api/v1/items").await],
        [404, 404]
    );

    let late = chat.command(Private(1), 1, "/web").await.text;
    team.krawl.sql("UPDATE passes SET expires_at = now() WHERE kind = 'sign_in'").await;
    assert_eq!(stranger.post("/sign-in", &[("code", &code_in(&late))]).await.status(), 401);
    let owner = Client::operator(&team.krawl, &team.serving).await;
    owner.post("/sign-out", &[]).await;
    assert_eq!(owner.status("GET", "/l/1").await, 401);
}

#[tokio::test]
async fn markup_stays_text_on_every_page() {
    const MARKUP: &str = "\"'><img src=x id=planted></title><script>go()</script>";
    let (site, model) = (Site::start().await, FakeModel::start(Protocol::OpenAi).await);
    let krawl = Krawl::new().with_site(&site).with_model(&model);
    let serving = krawl.serve().await;
    let owner = Client::operator(&krawl, &serving).await;
    let summary =
        json!({"summary": MARKUP, "key_points": [MARKUP], "tags": [MARKUP], "category": MARKUP});
    model.script([Say::text(summary), Say::text(format!("{MARKUP} [1]"))]);
    let link = site.article("/a", MARKUP, &format!("{BREAD}\n{MARKUP}"));
    assert!(owner.follow(owner.post("/l/1/add", &[("text", &link)]).await).await.contains(MARKUP));
    owner.post("/l/1/items/1/edit", &[("note", MARKUP)]).await;
    owner.make_token(1, &[("name", MARKUP)]).await;
    owner.upload("/l/1/import", &format!("{}.txt", &MARKUP[2..]), link).await;

    let query = url::form_urlencoded::byte_serialize(MARKUP.as_bytes()).collect::<String>();
    let mut pages = Vec::new();
    for path in [
        "",
        "/tasks/1",
        "/tasks/2",
        "/items/1",
        "/data",
        "?q=planted",
        &format!("?q={query}&tag={query}&from={query}"),
        &format!("/items/1?find={query}"),
    ] {
        pages.push(owner.get(&format!("/l/1{path}")).await);
    }
    let streamed = owner
        .post("/l/1/answer", &[("question", "how hot do I bake?")])
        .await
        .text()
        .await
        .unwrap();
    pages.push(serde_json::from_str(streamed.lines().last().unwrap()).unwrap());
    for page in pages {
        let parsed = dom_query::Document::from(page.as_str());
        assert!(
            page.contains("planted")
                && !parsed.select("#planted").exists()
                && parsed.select("script").length() <= 1,
            "{}",
            words_of(&page)
        );
    }
    let download = owner.request("GET", "/l/1/items/1/download").send().await.unwrap();
    assert!(
        download.headers()["content-disposition"]
            .to_str()
            .unwrap()
            .ends_with("script%20go%20script%2Emd")
    );
}

#[tokio::test]
async fn an_upload_completes_a_blocked_item_which_is_then_edited_and_downloaded() {
    let site = Site::start().await;
    let krawl = Krawl::new().with_site(&site).with("KRAWL_MAX_RECORDING_MB", 3);
    let serving = krawl.serve().await;
    let owner = Client::operator(&krawl, &serving).await;
    let blocked = site.respond("/talk", || StatusCode::FORBIDDEN.into_response());
    assert!(
        owner
            .follow(owner.post("/l/1/add", &[("text", &blocked)]).await)
            .await
            .contains("wants a login")
    );
    assert!(words_of(&owner.get("/l/1/status").await).contains("1failed"));
    assert!(
        owner.follow(owner.post("/l/1/items/1/retry", &[]).await).await.contains("wants a login")
    );

    let too_large = owner.upload("/l/1/items/1/complete", "talk.mp4", vec![0; 3_000_100]).await;
    assert!(too_large.text().await.unwrap().contains("KRAWL_MAX_RECORDING_MB"));
    let captions = subtitles(&["Put the lamp on the left.", "Then charge the batteries."]);
    owner.follow(owner.upload("/l/1/items/1/complete", "talk.srt", captions.clone()).await).await;
    krawl.until_none("SELECT FROM upload_pieces").await;
    assert_eq!(
        owner
            .get("/l/1/items/1/download?format=srt")
            .await
            .lines()
            .filter(|line| line.parse::<u8>().is_err())
            .collect::<Vec<_>>(),
        captions.lines().collect::<Vec<_>>()
    );

    let changes = [
        ("title", "Lamps"),
        ("tags", "key light"),
        ("category", "Film"),
        ("note", "0:10 try this"),
    ];
    assert!(
        owner
            .follow(owner.post("/l/1/items/1/edit", &changes).await)
            .await
            .contains("0:10try this")
    );
    for (query, is_found) in [
        ("q=Lam", true),
        ("q=battery", true),
        ("tag=key+light&category=Film&site=127.0.0.1", true),
        ("to=2020-01-01", false),
        ("q=battery&tag=other", false),
    ] {
        assert_eq!(
            owner.get(&format!("/l/1?partial=true&{query}")).await.contains("/items/1"),
            is_found,
            "{query}"
        );
    }
    assert!(owner.follow(owner.post("/l/1/items/1/delete", &[]).await).await.contains("Deleted."));
    assert!(owner.follow(owner.post("/l/1/items/1/undo", &[]).await).await.contains("Lamps"));
}

#[tokio::test]
async fn the_api_saves_and_answers_and_a_read_only_token_changes_nothing() {
    let site = Site::start().await;
    let krawl = Krawl::new().with_site(&site);
    let mut serving = krawl.serve().await;
    let token = krawl.row(&["tokens", "new", "phone"]).await["token"].as_str().unwrap().to_owned();
    let shared = json!({"url": format!("for episode 3 {}", site.article("/bread", "Bread", BREAD)), "tags": ["baking"]});

    let stalled = site.stall().await;
    assert_eq!(
        Client::stranger(&serving)
            .with_token(&token)
            .json("POST", "/api/v1/items", shared.clone())
            .await["done"],
        false
    );
    serving.kill().await;
    drop(stalled);
    let serving = krawl.serve().await;
    let api = Client::stranger(&serving).with_token(&token);
    assert_eq!(
        api.json("GET", "/api/v1/tasks/1?wait=120", json!({})).await["entries"][0]["status"],
        "saved"
    );
    assert_eq!(
        api.json("POST", "/api/v1/items?wait=120", shared.clone()).await["entries"][0]["status"],
        "duplicate"
    );
    let uploaded: Value =
        api.upload("/api/v1/files?wait=120", "cake.txt", CAKE).await.json().await.unwrap();
    assert_eq!(uploaded["entries"][0]["item_id"], 2);
    assert_eq!(
        api.json("PATCH", "/api/v1/items/2", json!({"tags": ["sweet things"]})).await["tags"],
        json!(["sweet things"])
    );
    assert_eq!(
        api.json("POST", "/api/v1/items", json!({"link": "x"})).await["error_type"],
        "invalid_input"
    );

    let reader = api.with_token(
        krawl.row(&["tokens", "new", "agent", "--read-only"]).await["token"].as_str().unwrap(),
    );
    let item = reader.json("GET", "/api/v1/items/1", json!({})).await;
    assert_eq!(
        (&item["notes"][0]["text"], item["tags"].as_array().unwrap().last().unwrap()),
        (&json!("for episode 3"), &json!("baking"))
    );
    assert_eq!(
        reader.json("GET", "/api/v1/search?q=whisk", json!({})).await["results"][0]["item_id"],
        2
    );
    let question = json!({"question": format!("how hot do I bake? {}", site.url("/other"))});
    assert_eq!(
        reader.json("POST", "/api/v1/ask", question).await["citations"][0]["title"],
        "Bread"
    );
    for (method, path, body) in
        [("POST", "", shared), ("PATCH", "/1", json!({"note": "x"})), ("DELETE", "/1", json!({}))]
    {
        assert_eq!(
            reader.json(method, &format!("/api/v1/items{path}"), body).await["error_type"],
            "read_only"
        );
    }
    assert_eq!(
        (reader.upload("/api/v1/files", "a.txt", "x").await.status().as_u16(), site.hits("/other")),
        (403, 0)
    );
    assert_eq!(
        (api.status("DELETE", "/api/v1/items/1").await, krawl.rows(&["list"]).await.len()),
        (204, 1)
    );
}
