//! Other people's clients: Chromium through Playwright, and the official one for MCP.
//! `KRAWL_TEST_SCREENSHOTS=FOLDER` keeps a picture of every page.

use std::{process::Stdio, sync::Arc};

use axum::{http::StatusCode, response::IntoResponse};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
    sync::Notify,
};

use crate::{
    groups::BREAD,
    support::{Client, FakeModel, Krawl, Protocol, Say, Site, browser::code_in},
};

const LIBRARY: [(&str, &str, [&str; 2]); 7] = [
    (
        "Colour grading in three passes",
        "Fix exposure first, then match the shots, and only then add a look.",
        ["editing", "colour"],
    ),
    ("口播视频的前三秒", "开头先给结论，再讲原因；用一个具体的数字留住观众。", ["脚本", "开头"]),
    (
        "Recording clean sound in a small room",
        "Move the microphone closer before you buy anything, and hang blankets behind you.",
        ["sound", "studio"],
    ),
    ("一盏灯拍出电影感", "把主光放在侧后方，用白墙反光补亮面部，背景留暗。", ["布光", "studio"]),
    (
        "A week of shorts from one interview",
        "Mark the answers that stand alone, and cut each to a single idea.",
        ["editing", "shorts"],
    ),
    (
        "Thumbnails that read at phone size",
        "One face, three words and strong contrast survive being made small.",
        ["design", "shorts"],
    ),
    (
        "Three-point lighting, step by step",
        "Set the key light, soften it, then add only as much fill as the mood allows.",
        ["lighting", "studio"],
    ),
];

fn node(krawl: &Krawl, script: &str) -> Command {
    let mut node = Command::new("node");
    let settings = krawl.command(&[]);
    node.envs(settings.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))));
    node.arg(format!("{}/tests/it/drivers/{script}", env!("CARGO_MANIFEST_DIR")))
        .kill_on_drop(true);
    node
}

/// A BMP of soft lights on a dark ground.
fn cover(seed: usize) -> Vec<u8> {
    let (width, height, mut random) = (320_u32, 160_u32, fastrand::Rng::with_seed(seed as u64));
    let tint =
        [[0.5, 0.8, 1.0], [1.0, 0.8, 0.35], [0.7, 0.45, 1.0], [0.75, 1.0, 0.4]][seed / 2 % 4];
    let lights: Vec<[f32; 3]> = (0..9)
        .map(|_| [random.f32() * 320.0, random.f32() * 160.0, 14.0 + random.f32() * 40.0])
        .collect();
    let mut file = b"BM".to_vec();
    file.extend(
        [54 + width * height * 3, 0, 54, 40, width, height, 24 << 16 | 1, 0, 0, 0, 0, 0, 0]
            .into_iter()
            .flat_map(u32::to_le_bytes),
    );
    for (x, y) in (0..width * height).map(|place| ((place % width) as f32, (place / width) as f32))
    {
        let glow: f32 = lights
            .iter()
            .map(|[across, up, radius]| {
                ((radius - (x - across).hypot(y - up)) / 3.0).clamp(0.0, 1.0) * 45.0
            })
            .sum();
        file.extend(tint.map(|share: f32| ((35.0 + x / 5.0 + glow) * share) as u8));
    }
    file
}

#[tokio::test]
#[ignore = "needs Chromium and playwright-core"]
async fn a_person_signs_in_adds_searches_reads_and_asks() {
    let (site, model) = (Site::start().await, FakeModel::start(Protocol::OpenAi).await);
    let krawl = Krawl::new().with_site(&site).with_model(&model);
    let serving = krawl.serve().await;
    krawl
        .rows(&["save", &site.respond("/members-only", || StatusCode::FORBIDDEN.into_response())])
        .await;
    for (place, (title, summary, tags)) in LIBRARY.into_iter().enumerate() {
        let cover = site.file(&format!("/{place}.bmp"), "image/bmp", cover(place));
        let picture = if place % 2 == 0 {
            format!("<meta property='og:image' content='{cover}'>")
        } else {
            String::new()
        };
        model.script([Say::text(json!({"summary": summary, "tags": tags, "category": tags[0]}))]);
        krawl
            .row(&[
                "save",
                &site.page(
                    &format!("/{place}"),
                    title,
                    &format!(
                        "{picture}<article>{}</article>",
                        format!("<p>{summary}</p>").repeat(20 + place)
                    ),
                ),
            ])
            .await;
    }
    let gate = Arc::new(Notify::new());
    let points = json!([{"text": "A long lens flatters the face.", "start": 12}, {"text": "Focus on the nearer eye.", "start": 75}]);
    let summary = json!({"summary": "Which lens suits a portrait, and where to focus it.", "key_points": points, "tags": ["lenses", "portraits"]});
    model.script(
        [
            summary.to_string(),
            "Focus on the **nearer eye**, since that is where a viewer looks first [1].".into(),
        ]
        .map(|text| Say::Held(text, Arc::clone(&gate))),
    );

    let link = format!(
        "{}/sign-in?code={}",
        Client::stranger(&serving).origin,
        code_in(krawl.row(&["web"]).await["link"].as_str().unwrap())
    );
    let mut browser = node(&krawl, "browser.cjs");
    browser
        .args([link, site.captioned_video("/watch")])
        .args(std::env::var("KRAWL_TEST_SCREENSHOTS"));
    let mut browser = browser.stdout(Stdio::piped()).spawn().unwrap();
    // It prints a line when it has seen the work in progress.
    let mut lines = BufReader::new(browser.stdout.take().unwrap()).lines();
    while lines.next_line().await.unwrap().is_some() {
        gate.notify_one();
    }
    assert!(browser.wait().await.unwrap().success());
}

#[tokio::test]
#[ignore = "needs @modelcontextprotocol/sdk"]
async fn the_official_mcp_client_lists_saves_and_searches() {
    let site = Site::start().await;
    let krawl = Krawl::new().with_site(&site);
    let serving = krawl.serve().await;
    let mut client = node(&krawl, "mcp.cjs");
    client.args([site.article("/bread", "Bread", BREAD), Client::stranger(&serving).origin]);
    for command in [&["tokens", "new", "agent"][..], &["tokens", "new", "reader", "--read-only"]] {
        client.arg(krawl.row(command).await["token"].as_str().unwrap());
    }
    assert!(client.arg(env!("CARGO_BIN_EXE_krawl")).status().await.unwrap().success());
}
