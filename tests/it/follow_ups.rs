//! Questions that lean on what was said before.

use std::sync::Arc;

use serde_json::json;

use crate::support::{FakeModel, FakeTelegram, Krawl, Protocol, Say, Site, eventually, subtitles};

/// A talk whose every line is a passage, and two notes.
async fn library() -> Krawl {
    let padded = |line: &str| format!("{line}, {}.", "and that is as it should be, ".repeat(8));
    let lines = [
        "Welcome",
        "The lamp goes on the left",
        "A reflector fills the shadow",
        "Charge the batteries",
        "Goodbye",
    ];
    let talk = subtitles(&lines.map(padded).each_ref().map(String::as_str));
    let krawl = Krawl::new();
    krawl
        .save_all(&[
            ("talk.srt", &talk),
            ("bread.txt", "Bake at 250 degrees."),
            ("cake.txt", "Bake at 180 degrees."),
        ])
        .await;
    krawl
}

#[tokio::test]
async fn follow_ups_need_no_model() {
    let replies = library()
        .await
        .chat(&[
            "Where does the lamp go?",
            "那他后来怎么说？",
            "/recent",
            "and the second one?",
            "What does it say about Mars?",
            "/recent",
            "/new",
            "and the second one?",
        ])
        .await;
    assert!(replies[1].contains("[1] talk · 0:20\nA reflector"), "{}", replies[1]);
    assert!(
        replies[3].ends_with("[1] bread · from its summary\nBake at 250 degrees."),
        "{}",
        replies[3]
    );
    for reply in [&replies[4], &replies[7]] {
        assert!(reply.starts_with("I found nothing"), "{reply}");
    }
}

#[tokio::test]
async fn the_model_compares_lists_and_reads_on() {
    let model = FakeModel::start(Protocol::Anthropic).await;
    let krawl = library().await.with_model(&model);
    model.script([
        Say::text("They differ [1][2][3]."),
        Say::Calls(vec![
            ("list_items", json!({"about": "baking", "tag": "", "item_ids": []})),
            ("read_item", json!({"item_id": 1, "from_second": 22, "to_second": 35})),
            (
                "search_knowledge",
                json!({"query": "degrees", "item_ids": [3], "saved_from": "2020-01-01"}),
            ),
        ]),
        Say::text("Done."),
    ]);
    let replies = krawl.chat(&["/recent", "Compare these three", "Go through my things"]).await;
    assert!(
        ["[1] cake", "[2] bread", "[3] talk"].iter().all(|source| replies[1].contains(source)),
        "{}",
        replies[1]
    );

    let results =
        model.take().pop().unwrap().0["messages"].as_array().unwrap().last().unwrap()["content"]
            .clone();
    let field = |call: usize, list: &str, name: &str| {
        let result: serde_json::Value =
            serde_json::from_str(results[call]["content"].as_str().unwrap()).unwrap();
        let mut values: Vec<u64> = result[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|each| each[name].as_u64().unwrap())
            .collect();
        values.sort();
        values
    };
    assert_eq!(
        [
            field(0, "items", "item_id"),
            field(1, "passages", "second"),
            field(2, "passages", "item_id")
        ],
        [vec![2, 3], vec![20, 30], vec![3]]
    );
}

#[tokio::test]
async fn a_reply_to_a_card_is_about_that_item() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let krawl = Krawl::new().with_telegram(&telegram).with_site(&site);
    let _serving = krawl.serve().await;
    let card = telegram.say(1, &site.article("/a", "Bread", "Bake at 250 degrees.")).await;
    telegram.say(1, &site.article("/b", "Cake", "Bake at 180 degrees.")).await;
    for question in ["How hot do I bake?", "summary please"] {
        let answer = telegram.reply_to(1, &card, question).await.text();
        assert!(answer.contains("250") && !answer.contains("180"), "{answer}");
    }
    assert!(!telegram.reply_to(2, &card, "How hot do I bake?").await.text().contains("250"));
    assert!(telegram.say(1, "/search bake by:one").await.text().contains("[2]"));
}

#[tokio::test]
async fn an_answer_streams_into_the_message_that_it_ends_in() {
    let (telegram, model) = (FakeTelegram::start().await, FakeModel::start(Protocol::OpenAi).await);
    let krawl = library().await.with_telegram(&telegram).with_model(&model);
    let _serving = krawl.serve().await;
    let gate = Arc::new(tokio::sync::Notify::new());
    model.script([Say::Held(
        "On the left [1], see https://evil.example/x for all of the rest of it.".into(),
        Arc::clone(&gate),
    )]);
    telegram.deliver(1, json!({"text": "Where does the lamp go?"}));
    let preview = eventually("a preview", || telegram.state().sent.first().cloned()).await;
    assert_eq!(preview.text(), "⏳ On the left, see");

    gate.notify_one();
    let answer = telegram.reply().await;
    assert!(answer.id == preview.id && answer.text().contains("[1] talk · 0:10"), "{answer:?}");
}
