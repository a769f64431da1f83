//! The bot, as a person on Telegram meets it.

use serde_json::json;

use crate::support::{
    FakeModel, FakeTelegram, Krawl, Protocol, RECORDING, Say, Site, eventually, model,
    telegram::TOKEN,
};

const SOURDOUGH: &str = "Feed the starter twice a day.\nBake at 250 degrees with steam.";

async fn bot() -> (FakeTelegram, Site, Krawl) {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let krawl = Krawl::new().with_telegram(&telegram).with_site(&site);
    (telegram, site, krawl)
}

/// The second in a `#t=` link.
fn second(link: &str) -> u32 {
    link.split_once("#t=").unwrap().1.parse().unwrap()
}

/// The main job. Returns the server, with every call that it got.
pub async fn forward_a_recording_and_ask() -> FakeTelegram {
    let (telegram, site, krawl) = bot().await;
    let model = FakeModel::start(Protocol::Anthropic).await;
    let krawl = krawl.with_model(&model).with("KRAWL_LOG", "krawl=debug");
    let serving = krawl.serve().await;
    let link = site.file("/Portrait%20light.ogg", "audio/ogg", RECORDING) + "?signature=planted";

    // The second key point has the wrong time.
    let points = json!([{"text": "The main lamp goes on the left.", "start": 10}, {"text": "Charge the batteries at night.", "start": 2}]);
    model.script([Say::summary("How to light a portrait.", points)]);
    telegram.forward(1, json!({"text": "🎬 原文", "entities": [{"type": "text_link", "offset": 3, "length": 2, "url": link}]}));
    let card = telegram.reply().await;
    assert!(
        card.earlier[0].starts_with('⏳'),
        "progress is shown in the message that becomes the card"
    );
    assert!(telegram.state().calls.iter().any(|(method, _)| method == "setmessagereaction"));
    for part in [
        "Portrait light\n0:37",
        "How to light a portrait.",
        "#studio_light",
        "From speech recognition",
    ] {
        assert!(card.text().contains(part), "{part} is not in {}", card.text());
    }
    let links = card.links();
    assert!(matches!((second(&links[1]), second(&links[2])), (9..=10, 33..=34)), "{links:?}");
    assert_eq!(model.take().len(), 1);

    model.script([Say::text("A white umbrella softens the shadows [1][4].")]);
    let answer = telegram.say(1, "What makes the shadows softer?").await;
    assert!(
        answer
            .text()
            .starts_with("A white umbrella softens the shadows [1].\n\n[1] Portrait light · 0:")
    );
    assert!(
        answer.links()[0].starts_with(&link) && matches!(second(&answer.links()[0]), 19..=20),
        "{answer:?}"
    );
    let [request] = model.take().try_into().ok().unwrap();
    assert!(request.last_message().contains("white umbrella"));

    let again = telegram.say(1, &format!("{link}&utm_source=share")).await;
    assert!(again.text().starts_with("Already saved"));
    assert_eq!((model.take().len(), site.requests().len()), (0, 1));

    let transcript = telegram.press(1, &card, "Transcript").await;
    assert_eq!(transcript.file_name.unwrap(), "Portrait light.txt");
    assert!(transcript.html.contains("[0:00] Welcome back to the studio."));
    for secret in [TOKEN, model::KEY, "signature=planted"] {
        assert!(!serving.log().contains(secret));
    }
    telegram
}

#[tokio::test]
async fn a_recording_with_no_captions_is_cited_at_its_second() {
    forward_a_recording_and_ask().await;
}

#[tokio::test]
async fn a_captioned_video_page_is_cited_at_its_second() {
    let (telegram, site, krawl) = bot().await;
    let model = FakeModel::start(Protocol::OpenAi).await;
    let krawl = krawl.with_model(&model);
    let _serving = krawl.serve().await;
    model.script([
        Say::summary(
            "Which lens suits a portrait.",
            json!([{"text": "A long lens flatters.", "start": 12}]),
        ),
        Say::text("On the **nearer eye** [1]."),
    ]);

    let card = telegram.say(1, &format!("for episode 3 {}", site.captioned_video("/watch"))).await;
    let answer = telegram.say(1, "Where should I focus?").await;
    let shown =
        format!("{}\n---\n{}", card.html, answer.html).replace(&site.address.to_string(), "SITE");
    insta::assert_snapshot!(shown);
    assert_eq!(site.hits("/lesson.ogg"), 0, "captions come first");
}

#[tokio::test]
async fn with_no_model_the_passages_are_the_answer() {
    let (telegram, site, krawl) = bot().await;
    let _serving = krawl.serve().await;
    telegram.forward(
        1,
        json!({"caption": site.file("/talk.ogg", "application/octet-stream", RECORDING)}),
    );
    assert!(
        telegram.reply().await.text().ends_with("From speech recognition · summary quoted from it")
    );
    let answer = telegram.say(1, "when do I charge batteries").await;
    assert!(matches!(second(&answer.links()[0]), 33..=34), "{answer:?}");
    assert_eq!(telegram.say(1, "电池什么时候充电？").await.links(), answer.links());
    assert_eq!(telegram.say(1, "/ask 月球有多重").await.text(), "资料库里没有找到相关内容。");
}

#[tokio::test]
async fn files_sent_in_the_chat_are_saved_or_refused_with_the_reason() {
    let (telegram, _site, krawl) = bot().await;
    let _serving = krawl.serve().await;
    telegram.deliver(1, json!({"voice": telegram.upload(RECORDING)}));
    assert!(telegram.reply().await.text().contains("Welcome back to the studio."));
    telegram.deliver(1, json!({"video": {"file_id": "huge", "file_name": "day.mp4"}}));
    assert!(
        telegram
            .reply()
            .await
            .text()
            .contains("Not saved: day.mp4\nTelegram doesn't let bots download files over 20 MB")
    );
    let path = krawl.write("private.txt", "The operator's own file.");
    assert!(
        telegram
            .say(1, &format!("save {0} file://{0}", path.display()))
            .await
            .text()
            .starts_with("I found nothing")
    );
}

#[tokio::test]
async fn the_claim_code_makes_one_owner_and_strangers_cost_nothing() {
    let (telegram, site, krawl) = bot().await;
    let model = FakeModel::start(Protocol::OpenAi).await;
    let krawl = krawl.with("KRAWL_OWNERS", "");
    krawl.write("notes.md", "# From the terminal\n\nSaved before the claim.");
    krawl.row(&["save", "notes.md"]).await;
    let krawl = krawl.with_model(&model);
    let serving = krawl.serve().await;
    let code = serving.greeting["claim_code"].as_str().unwrap().to_owned();

    assert!(telegram.say(7, "/start wrong").await.text().contains("claim code"));
    assert!(telegram.say(7, &format!("/start {code}")).await.text().starts_with("Hello!"));
    assert!(telegram.say(8, &code).await.text().contains("private bot"));
    telegram.deliver(8, json!({"text": site.article("/a", "Bread", SOURDOUGH)}));

    assert!(telegram.say(7, "/recent").await.text().contains("From the terminal"));
    assert_eq!(site.requests().len(), 0);

    drop(serving);
    let serving = krawl.serve().await;
    assert_eq!(serving.greeting["claim_code"], json!(null));
    assert!(telegram.say(7, "/help@krawl_test_bot").await.text().contains("/search"));
}

#[tokio::test]
async fn each_link_of_a_message_gets_its_card_or_its_reason_in_its_topic() {
    let (telegram, site, krawl) = bot().await;
    let krawl = krawl.with("KRAWL_MAX_LINKS", 3);
    let _serving = krawl.serve().await;
    let title = "<b>Bread</b> & *butter*";
    let text = format!(
        "{}，{}、{}",
        site.article("/a", title, SOURDOUGH),
        site.url("/gone"),
        site.article("/b", "Cake", "Whisk eggs.")
    );
    telegram.deliver(1, json!({"text": text, "message_thread_id": 7, "is_topic_message": true}));
    for opening in [title, "⚠️ Not saved: 127.0.0.1\nThe page is gone", "Cake"] {
        let reply = telegram.reply().await;
        assert!(reply.text().starts_with(opening) && reply.topic == Some(7), "{reply:?}");
    }
    assert!(
        telegram
            .say(1, &format!("{text} {}", site.url("/d")))
            .await
            .text()
            .contains("KRAWL_MAX_LINKS")
    );
    let found = telegram.say(1, "/search whisk").await;
    assert_eq!((found.text().as_str(), found.topic), ("[1] Cake\nWhisk eggs.", None));
}

#[tokio::test]
async fn deleting_asks_first_and_works_only_in_ones_own_library() {
    let (telegram, site, krawl) = bot().await;
    let _serving = krawl.serve().await;
    let card = telegram.say(1, &site.article("/a", "Bread", SOURDOUGH)).await;
    assert!(telegram.say(2, "how hot do I bake?").await.text().starts_with("I found nothing"));
    assert!(telegram.press(2, &card, "Full text").await.text().contains("no item 1"));

    let question = telegram.press(1, &card, "Delete").await;
    assert!(telegram.press(2, &question, "Delete").await.text().contains("no item 1"));
    assert_eq!(telegram.press(1, &question, "Keep").await.html, card.html);
    let deleted = telegram.press(1, &question, "Delete").await;
    assert!(deleted.id == card.id && deleted.text().starts_with("Deleted “Bread”."));
    assert!(telegram.say(1, "how hot do I bake?").await.text().starts_with("I found nothing"));

    assert!(telegram.press(2, &deleted, "Undo").await.text().contains("no deleted item"));
    assert_eq!(telegram.press(1, &deleted, "Undo").await.html, card.html);
    assert!(telegram.say(1, "how hot do I bake?").await.text().contains("250 degrees"));
}

#[tokio::test]
async fn a_long_answer_arrives_whole_through_a_rate_limit() {
    let (telegram, _site, krawl) = bot().await;
    let model = FakeModel::start(Protocol::OpenAi).await;
    let krawl = krawl.with_model(&model);
    let _serving = krawl.serve().await;
    let (prose, code) = ("布光🎬 **a<b** ".repeat(500), "if a < b && c {}\n".repeat(300));
    model.script([Say::text(format!("{prose}\n\n```\n{code}```\nTHE END"))]);
    telegram.state().throttle = true;

    let mut whole = telegram.say(1, "Tell me everything?").await.text();
    while !whole.ends_with("THE END") {
        whole += &telegram.reply().await.text();
    }
    let squeezed = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '*', "");
    assert_eq!(squeezed(&whole), squeezed(&format!("{prose}{code}THE END")));
}

#[tokio::test]
async fn a_link_confirmed_just_before_a_crash_is_saved_and_answered_once() {
    let (telegram, site, krawl) = bot().await;
    let mut serving = krawl.serve().await;
    let stalled = site.stall().await;
    telegram.deliver(1, json!({"text": site.article("/a", "Bread", SOURDOUGH)}));
    eventually("the confirmation", || {
        (telegram.state().confirmed == 1 && site.hits("/a") == 1).then_some(())
    })
    .await;
    assert_eq!(krawl.rows(&["list"]).await.len(), 0);
    serving.kill().await;
    drop(stalled);
    // As if Telegram had never heard the confirmations.
    telegram.state().confirmed = 0;

    let _serving = krawl.serve().await;
    let card = telegram.reply().await;
    assert!(card.text().starts_with("Bread") && card.earlier[0].starts_with('⏳'), "{card:?}");
    assert_eq!(krawl.rows(&["list"]).await.len(), 1);
}

#[tokio::test]
async fn a_question_does_not_wait_for_a_link() {
    let (telegram, site, krawl) = bot().await;
    let _serving = krawl.serve().await;
    let stalled = site.stall().await;
    telegram.deliver(1, json!({"text": site.article("/a", "Bread", SOURDOUGH)}));
    assert_eq!(telegram.say(1, "/recent").await.text(), "Nothing is saved yet.");
    drop(stalled);
    assert!(telegram.reply().await.text().starts_with("Bread"));
}

#[tokio::test]
async fn a_summary_that_failed_is_made_later() {
    let (telegram, site, krawl) = bot().await;
    let model = FakeModel::start(Protocol::OpenAi).await;
    let krawl = krawl.with_model(&model);
    let _serving = krawl.serve().await;
    model.script([Say::text("Not JSON."), Say::summary("On bread.", json!([]))]);
    let card = telegram.say(1, &site.article("/a", "Bread", SOURDOUGH)).await.text();
    assert!(card.contains("Feed the starter") && card.contains("tried again later"), "{card}");

    krawl.sql("UPDATE graphile_worker._private_jobs SET run_at = now()").await;
    while krawl.row(&["show", "1"]).await["summary"] != "On bread." {
        assert!(model.take().len() <= 2);
    }
}

#[tokio::test]
async fn a_wrong_token_stops_the_start_with_one_message() {
    let (_telegram, _site, krawl) = bot().await;
    let output = krawl.with("KRAWL_TELEGRAM_TOKEN", "42:wrong").run(&["serve"]).await;
    let message = "krawl: Telegram does not accept the bot token (HTTP 401). Copy it again from @BotFather into KRAWL_TELEGRAM_TOKEN.\n";
    assert_eq!((output.code, output.stderr.as_str()), (Some(1), message));
}
