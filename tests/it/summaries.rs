//! The model's summary, and saving without it.

use serde_json::json;

use crate::support::{FakeModel, Krawl, Protocol, Say, Site, closed_port};

#[tokio::test]
async fn spellings_of_a_link_make_one_item_and_one_summary() {
    let (model, site) = (FakeModel::start(Protocol::OpenAi).await, Site::start().await);
    let krawl = Krawl::new().with_model(&model).with_site(&site);
    site.article("/a", "Bread", "Feed the starter.");
    let reply = |tag| {
        Say::text(format!(
            "<think>maybe {{x}}</think>\n```json\n{}\n```",
            json!({"summary": "Bread.", "tags": [tag]})
        ))
    };
    model.script([reply("AI"), reply("a.i.")]);

    let mut rows = krawl
        .rows(&["save", &site.url("/a"), &site.url("/a/"), &site.url("/a?utm_source=x")])
        .await;
    rows.extend(krawl.rows(&["save", &site.redirect("/short", "/a"), &site.url("/a?id=2")]).await);
    let outcomes: Vec<_> = rows
        .iter()
        .map(|row| json!([row["id"], row["duplicate"], row["summary"], row["tags"]]))
        .collect();
    let expected = [(1, false), (1, true), (1, true), (1, true), (2, false)]
        .map(|(id, duplicate)| json!([id, duplicate, "Bread.", ["AI"]]));
    assert_eq!(outcomes, expected);
    assert_eq!(model.take().len(), 2);
}

#[tokio::test]
async fn a_long_text_is_summarised_to_its_end_in_requests_that_fit() {
    let text = "布光需要耐心，也需要反复练习。".repeat(2000) + "最后的暗号是蓝色海豚。";
    // The second model is smaller than Krawl expects, and says so.
    for (most_characters, refusals_expected) in [(8000, false), (2500, true)] {
        let model = FakeModel::start(Protocol::OpenAi).await;
        let krawl = Krawl::new().with_model(&model).with("KRAWL_LANGUAGE", "zh");
        krawl.write("long.txt", &text);
        let is_too_long = move |request: &crate::support::model::Seen| {
            request.last_message().chars().count() > most_characters
        };
        model.otherwise(move |request| match request.has("蓝色海豚") {
            _ if is_too_long(request) => Say::Status(400),
            true => Say::summary("暗号是蓝色海豚。", json!([])),
            false => Say::summary("多练习。", json!([])),
        });
        assert_eq!(krawl.row(&["save", "long.txt"]).await["summary"], "暗号是蓝色海豚。");
        let requests = model.take();
        assert_eq!(requests.iter().any(is_too_long), refusals_expected);
        assert!(requests.iter().all(|request| request.has("Write in Chinese")));
        assert!(
            krawl.row(&["search", "暗号是什么"]).await["results"][0]["text"]
                .as_str()
                .unwrap()
                .contains("蓝色海豚")
        );
    }
}

#[tokio::test]
async fn a_link_is_saved_with_the_model_down_or_its_key_wrong() {
    let (model, site) = (FakeModel::start(Protocol::Anthropic).await, Site::start().await);
    let (_socket, nowhere) = closed_port();
    let faults = [
        ("KRAWL_LLM_KEY", "sk-wrong".to_owned(), "model_key"),
        ("KRAWL_LLM_URL", format!("http://{nowhere}/v1"), "model_down"),
    ];
    for (setting, value, error_type) in faults {
        let krawl = Krawl::new().with_model(&model).with_site(&site).with(setting, value);
        let saved = krawl.row(&["save", &site.article("/a", "Bread", "Feed the starter.")]).await;
        assert_eq!(
            json!([saved["summary"], saved["warning"]["error_type"]]),
            json!(["Feed the starter.", error_type])
        );
        let answer = krawl.run(&["ask", "What do I feed?"]).await.stdout;
        assert!(
            answer.contains("Feed the starter.")
                && answer.matches('⚠').count() == 1
                && !answer.contains("sk-wrong"),
            "{answer}"
        );
    }
}

#[tokio::test]
async fn a_page_with_no_text_or_only_a_notice_costs_no_call() {
    let (model, site) = (FakeModel::start(Protocol::OpenAi).await, Site::start().await);
    let krawl = Krawl::new().with_model(&model).with_site(&site);
    let empty = krawl.row(&["save", &site.page("/app", "An app", "<div id=root></div>")]).await;
    assert_eq!(
        json!([empty["title"], empty["status"], empty["summary"]]),
        json!(["An app", "no_text", ""])
    );

    assert_eq!(
        krawl.errors(&["save", &site.article("/a", "Wait", "Please verify you are human.")]).await,
        ["blocked"]
    );
    model.script([Say::summary("Bread.", json!([]))]);
    assert_eq!(
        krawl.row(&["save", &site.article("/a", "Bread", "Feed the starter.")]).await["duplicate"],
        false
    );
}
