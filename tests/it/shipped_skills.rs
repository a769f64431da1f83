//! The skills that come with Krawl, and its examples.

use axum::{http::StatusCode, response::IntoResponse};
use serde_json::json;

use crate::support::{FakeModel, FakeTelegram, Internet, Krawl, Protocol, Say, Site, subtitles};

fn load(name: &str) -> (&'static str, serde_json::Value) {
    ("load_skill", json!({"skill_name": name}))
}

#[tokio::test]
async fn the_to_dos_of_this_afternoons_meeting_come_through_three_skills() {
    let (site, model) = (Site::start().await, FakeModel::start(Protocol::Anthropic).await);
    let recording = site.captioned_video("/meeting");
    site.file("/lesson.vtt", "text/vtt", "WEBVTT\n\n00:01.000 --> 00:05.000\nWe will shoot on Friday.\n\n00:30.000 --> 00:36.000\nThe editor books the studio by Wednesday.\n");
    let event = |title: &str, hour: u8, more: &str| {
        format!(
            "BEGIN:VEVENT\r\nUID:{title}\r\nSUMMARY:{title}\r\nDTSTART;TZID=Asia/Shanghai:20200106T{hour:02}0000\r\nDURATION:PT30M\r\nRRULE:FREQ=DAILY\r\n{more}END:VEVENT\r\n"
        )
    };
    // Long lines are folded, wherever that falls.
    let described = format!(
        "DESCRIPTION:Recording: {}\r\n {}\\, thanks\r\n",
        &recording[..12],
        &recording[12..]
    );
    let feed = format!(
        "BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{}{}END:VCALENDAR\r\n",
        event("Standup", 9, ""),
        event("Planning", 15, &described)
    );
    let krawl = Krawl::new().with_site(&site).with_model(&model);
    assert_eq!(
        krawl.row(&["skills", "install", "query_calendar"]).await["unavailable"],
        "KRAWL_SECRET_CALENDAR_URL is not set"
    );
    let krawl = krawl
        .with("KRAWL_SECRET_CALENDAR_URL", site.file("/private-key.ics", "text/calendar", feed));

    model.script([
        Say::Calls(vec![load("query_calendar")]),
        Say::call("query_calendar", json!({"part": "afternoon"})),
        Say::Calls(vec![load("link_ingest"), load("generate_meeting_notes")]),
        Say::call("save_link_knowledge", json!({"url": recording})),
        Say::summary("A planning meeting.", json!([])),
        Say::call("generate_meeting_notes", json!({"item_id": 1})),
        Say::text("Editor: book the studio, by Wednesday [1]"),
    ]);
    let replies = krawl
        .chat(&["/settings zone Asia/Shanghai", "Get the to-dos from this afternoon's meeting"])
        .await;
    assert!(
        replies[2]
            .starts_with("Editor: book the studio, by Wednesday [1]\n\n[1] Choosing a lens · 0:30"),
        "{replies:?}"
    );

    let requests = model.take();
    let events = requests[2].last_message();
    assert!(
        events.contains("Planning") && events.contains(" 15:00") && !events.contains("Standup"),
        "{events}"
    );
    // The transcript reaches the model to be summarised and as the last tool's result, and no other way.
    let has_transcript: Vec<bool> =
        requests.iter().map(|request| request.has("shoot on Friday")).collect();
    assert_eq!(has_transcript, [false, false, false, false, true, false, true]);
    assert!(requests.iter().all(|request| !request.has("private-key")));
}

#[tokio::test]
async fn a_long_meeting_is_gone_through_to_its_end_and_videos_are_studied() {
    let (krawl, model) = (Krawl::new(), FakeModel::start(Protocol::OpenAi).await);
    let mut lines: Vec<String> =
        (0..300).map(|n| format!("We talked about topic number {n} for a while.")).collect();
    lines.push("The producer sends the invoice tomorrow.".into());
    krawl
        .save_all(&[(
            "call.srt",
            &subtitles(&lines.iter().map(String::as_str).collect::<Vec<_>>()),
        )])
        .await;
    let krawl = krawl.with_model(&model).with("KRAWL_LLM_CONTEXT_TOKENS", 4000);
    model.otherwise(|request| {
        let message = request.last_message();
        let line = message.lines().find(|line| line.contains("invoice")).and_then(|line| line.split(':').next()?.parse::<u32>().ok());
        Say::text(json!({"findings": Vec::from_iter(line.map(|line| json!({"line": line, "text": "Producer: invoice."})))}))
    });
    let notes = krawl.row(&["skills", "run", "generate_meeting_notes", "item_id=1"]).await;
    assert_eq!(notes["passages"], json!([{"cite_as": "[1]", "note": "Producer: invoice."}]));
    assert!(
        model.take().iter().map(|request| request.last_message().len()).all(|bytes| bytes < 4500)
    );

    let study = krawl.row(&["skills", "run", "study_item", "item_id=1"]).await;
    assert!(
        study["opening"][0]["text"].as_str().unwrap().contains("number 0")
            && study["structure"][0]["title"] == "call",
        "{study}"
    );
}

#[tokio::test]
async fn a_page_is_sent_as_a_file_and_not_saved() {
    let (site, model, chat) = (
        Site::start().await,
        FakeModel::start(Protocol::OpenAi).await,
        FakeTelegram::start().await,
    );
    let krawl = Krawl::new().with_site(&site).with_model(&model).with_telegram(&chat);
    let _serving = krawl.serve().await;
    let prose = "<p>Feed the starter twice a day, and keep it somewhere warm.</p>".repeat(9);
    let link = site.page(
        "/bread",
        "Bread",
        &format!("<article>{prose}<h2>Baking</h2><p>Use <b>steam</b> for the crust.</p></article>"),
    );
    for (format, name, part) in [
        ("markdown", "Bread.md", "## Baking"),
        ("json", "Bread.json", "\"title\": \"Bread\""),
        ("text", "Bread.txt", "Use steam for"),
    ] {
        model.script([
            Say::call("extract_web_page", json!({"url": link, "format": format})),
            Say::text("Here it is."),
        ]);
        let file = chat.say(1, &format!("Extract {link} as {format}")).await;
        let mut replies = [file, chat.reply().await];
        replies.sort_by_key(|reply| reply.file_name.is_none());
        assert!(
            replies[0].file_name.as_deref() == Some(name) && replies[0].html.contains(part),
            "{replies:?}"
        );
    }
    assert_eq!(krawl.rows(&["list"]).await.len(), 0);
}

#[tokio::test]
async fn a_products_facts_are_found_by_its_script_or_by_the_fallback() {
    let site = Site::start().await;
    let krawl = Krawl::new().with_site(&site);
    let _servers = krawl.hold().await;
    krawl.row(&["skills", "install", "extract_product_page"]).await;
    let data = json!({"@graph": [{"@type": "Product", "name": "Lamp 60", "dateModified": "2026-11-02", "offers": {"price": "149.00", "priceCurrency": "USD"}}]});
    let body = "<nav><li>Home</li></nav><article><h1>补光灯</h1><p>这是一盏适合小型工作室的补光灯，体积很小。</p><ul><li>无风扇</li><li>显色指数 97</li></ul><p>售价 ¥899</p><p>更新于 2026年3月1日</p></article>";
    let plain = site.page("/plain", "补光灯", body);
    let for_browsers =
        site.answer("/picky", move |request| match request.headers().get("accept") {
            Some(_) => axum::response::Html(format!("<title>补光灯</title>{body}")).into_response(),
            None => StatusCode::FORBIDDEN.into_response(),
        });
    let shown = json!(["补光灯", ["无风扇", "显色指数 97"], ["售价 ¥899"], "2026年3月1日"]);
    let marked = site.page(
        "/marked",
        "Shop",
        &format!("<script type='application/ld+json'>{data}</script><ul><li>Silent</li></ul>"),
    );
    for (link, facts) in [
        (marked, json!(["Lamp 60", ["Silent"], ["149.00 USD"], "2026-11-02"])),
        (plain, shown.clone()),
        (for_browsers, shown),
    ] {
        let found =
            krawl.row(&["skills", "run", "extract_product_page", &format!("url={link}")]).await;
        assert_eq!(
            json!([found["name"], found["selling_points"], found["pricing"], found["last_update"]]),
            facts,
            "{link}"
        );
    }
}

#[tokio::test]
async fn a_coze_workflows_transcript_is_saved_by_its_handle() {
    let (internet, model) = (Internet::start().await, FakeModel::start(Protocol::OpenAi).await);
    let krawl = internet
        .krawl()
        .await
        .with_model(&model)
        .with("KRAWL_SECRET_COZE_TOKEN", "coze-token")
        .with("KRAWL_SECRET_COZE_WORKFLOW_ID", "7000000001");
    krawl.row(&["skills", "install", "douyin-summary"]).await;
    internet.answer("/v1/workflow/run", |request| {
        assert!(request.method() == "POST" && request.headers()["authorization"] == "Bearer coze-token");
        json!({"code": 0, "msg": "Success", "data": json!({"output": "先定主光，再用反光板补光。", "title": "布光"}).to_string()}).to_string().into_response()
    });
    let link = "https://www.douyin.com/video/7100";
    model.script([
        Say::Calls(vec![load("douyin-summary")]),
        Say::Calls(vec![
            ("douyin_transcript", json!({"url": link})),
            ("douyin_transcript", json!({"url": "https://www.douyin.com/video/9"})),
        ]),
        Say::call("save_document", json!({"document": "doc:1"})),
        Say::summary("讲布光的顺序。", json!([])),
        Say::text("已保存。"),
    ]);
    let replies = krawl.chat(&[&format!("提取这条的文案 {link}"), link]).await;
    assert!(
        replies[0].starts_with("布光")
            && replies[0].contains("来自技能")
            && replies[2].starts_with("Already saved"),
        "{replies:?}"
    );
    assert_eq!(internet.requests().len(), 1);
}

#[tokio::test]
async fn the_commands_that_other_agents_are_told_to_run_work() {
    let krawl = Krawl::new();
    krawl.write("bread.md", "# Bread\n\nBake at 250 degrees.");
    let _servers = krawl.hold().await;
    let instructions = [
        include_str!("../../skills/link_ingest/SKILL.md"),
        include_str!("../../skills/knowledge_query/SKILL.md"),
    ]
    .concat();
    let commands: Vec<&str> =
        instructions.lines().filter_map(|line| line.strip_prefix("krawl ")).collect();
    assert_eq!(commands.len(), 5);
    for command in commands {
        let filled = command
            .replace("'LINK OR FILE'", "bread.md")
            .replace("'QUESTION'", "bake")
            .replace("ID", "1");
        assert!(
            krawl
                .run(&filled.split(' ').collect::<Vec<_>>())
                .await
                .stdout
                .contains("\"title\":\"Bread\""),
            "{command}"
        );
    }
}
