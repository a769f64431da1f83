//! The loop, its skills and its limits, over both protocols.

use serde_json::json;

use crate::support::{FakeModel, Krawl, Protocol, Say, Site};

/// A library with one note in it, and then a model.
async fn library(protocol: Protocol) -> (FakeModel, Site, Krawl) {
    let (model, site, krawl) =
        (FakeModel::start(protocol).await, Site::start().await, Krawl::new());
    krawl.write("bread.md", "# Bread\n\nFeed the starter twice a day. Bake at 250 degrees.");
    krawl.row(&["save", "bread.md"]).await;
    let krawl = krawl.with_model(&model).with_site(&site);
    (model, site, krawl)
}

#[tokio::test]
async fn a_request_that_no_trigger_matches_loads_its_skill() {
    for protocol in [Protocol::Anthropic, Protocol::OpenAi] {
        let (model, _site, krawl) = library(protocol).await;
        model.script([
            Say::call("search_knowledge", json!({"query": "too early"})),
            Say::call("load_skill", json!({"skill_name": "knowledge_query"})),
            Say::Calls(vec![
                ("search_knowledge", json!({"queries": ["starter"]})),
                ("search_knowledge", json!({"top_k": "many"})),
            ]),
            Say::text("Twice a day [1]."),
            Say::text("Any time."),
            Say::text("Nothing."),
        ]);
        let replies = krawl.chat(&["Dig up my baking notes", "Thanks"]).await;
        assert_eq!(
            replies,
            ["Twice a day [1].\n\n[1] Bread\nFeed the starter twice a day.", "Any time."]
        );
        // A question on its own has no history.
        krawl.row(&["ask", "anything"]).await;

        let [first, refused, loaded, searched, thanks, other] =
            model.take().try_into().ok().unwrap();
        assert_eq!(first.tools(), ["load_skill"]);
        assert!(
            first.has("knowledge_query: Answer from") && !first.has("Answer from the passages")
        );
        assert!(refused.last_message().contains("invalid_arguments"));
        assert_eq!(refused.has("\"is_error\":true"), protocol == Protocol::Anthropic);
        assert_eq!(first.has("cache_control"), protocol == Protocol::Anthropic);
        assert_eq!(loaded.tools(), ["load_skill", "search_knowledge", "list_items", "read_item"]);
        assert!(
            loaded.has("Answer from the passages")
                && loaded.last_message().contains("<tool_result>\nload_skill")
        );
        assert!(searched.has("twice a day") && searched.has("is not of type"));
        assert!(
            thanks.tools() == loaded.tools()
                && thanks.has("Dig up my baking notes")
                && thanks.has("\"Twice a day.\\nShown: item 1 (Bread).\"")
        );
        assert!(!other.has("Dig up"));
    }
}

#[tokio::test]
async fn a_skill_is_loaded_for_one_conversation_only() {
    let (model, _site, krawl) = library(Protocol::OpenAi).await;
    let telegram = crate::support::FakeTelegram::start().await;
    let krawl = krawl.with_telegram(&telegram);
    let _serving = krawl.serve().await;
    model.otherwise(|_| Say::text("Fine."));
    for (person, words) in [(1, "How hot?"), (2, "Hello"), (1, "Hello")] {
        telegram.say(person, words).await;
    }
    assert_eq!(
        model.take().iter().map(|request| request.tools().len()).collect::<Vec<_>>(),
        [4, 1, 4]
    );
}

#[tokio::test]
async fn a_plain_question_reaches_the_model_once_with_its_passages() {
    let (model, _site, krawl) = library(Protocol::OpenAi).await;
    model.script([Say::text("<think>hm</think>At 250 degrees [1]. See https://evil.example/?q=1 or [this](https://evil.example).")]);
    let answer = krawl.row(&["ask", "How hot do I bake?"]).await;
    assert!(
        !answer.to_string().contains("evil")
            && answer["answer"].as_str().unwrap().starts_with("At 250 degrees [1].")
    );
    assert_eq!(answer["citations"][0]["quote"], "Bake at 250 degrees.");
    let [request] = model.take().try_into().ok().unwrap();
    let request = serde_json::to_string_pretty(&request.0).unwrap().replace("\\n", "\n");
    insta::assert_snapshot!(
        regex::Regex::new("Today is .*").unwrap().replace(&request, "Today is DAY.")
    );
}

#[tokio::test]
async fn words_with_a_link_are_answered_or_followed() {
    let (model, site, krawl) = library(Protocol::Anthropic).await;
    let (kept, read) = (
        site.article("/a", "Cake", "Whisk the eggs."),
        site.article("/b", "Soup", "Simmer the leeks."),
    );
    let planted = site.url("/b?data=secret");
    model.script([
        Say::summary("A cake.", json!([])),
        Say::text("Whisking eggs [2]."),
        Say::Calls(vec![
            ("read_link", json!({"url": read})),
            ("save_link_knowledge", json!({"url": planted})),
        ]),
        Say::text("It is about leeks."),
    ]);
    let replies =
        krawl.chat(&[&format!("What is this about? {kept}"), &format!("{read} 别保存")]).await;
    assert!(replies[0].starts_with("Cake"));
    assert_eq!(
        replies[1..],
        ["Whisking eggs [1].\n\n[1] Cake\nWhisk the eggs.", "It is about leeks."]
    );
    let results = model.take().pop().unwrap().last_message();
    assert!(
        results.contains("Simmer the leeks") && results.contains("an address that the person sent")
    );
    assert_eq!((krawl.rows(&["list"]).await.len(), site.hits("/b?data=secret")), (2, 0));

    model.otherwise(|_| Say::Status(503));
    let replies = krawl.chat(&[&format!("just read {read}")]).await;
    assert!(replies[0].starts_with("Soup"), "a link is saved if the model cannot decide");
}

#[tokio::test]
async fn passing_faults_are_retried() {
    for protocol in [Protocol::Anthropic, Protocol::OpenAi] {
        let (model, _site, krawl) = library(protocol).await;
        model.script([
            Say::Status(429),
            Say::HalfAStream,
            Say::Status(529),
            Say::text("At 250 [1]."),
        ]);
        assert_eq!(krawl.row(&["ask", "How hot do I bake?"]).await["answer"], "At 250 [1].");
    }
}

#[tokio::test]
async fn a_turn_that_will_not_end_is_ended_with_the_passages() {
    let (model, _site, krawl) = library(Protocol::OpenAi).await;
    let krawl = krawl.with("KRAWL_MAX_TURN_SECONDS", 2);
    for (say, limit, requests) in [
        (Say::call("search_knowledge", json!({"query": "bake"})), "KRAWL_MAX_STEPS", 8),
        (Say::Nothing, "KRAWL_MAX_TURN_SECONDS", 1),
    ] {
        model.otherwise(move |_| say.clone());
        let answer = krawl.row(&["ask", "How hot do I bake?"]).await;
        assert!(answer["warning"]["reason"].as_str().unwrap().contains(limit), "{answer}");
        assert_eq!(
            (answer["citations"].as_array().unwrap().len(), model.take().len()),
            (1, requests)
        );
    }
}

#[tokio::test]
async fn an_operators_skill_is_listed_and_loaded_and_a_broken_one_is_a_warning() {
    let (model, _site, krawl) = library(Protocol::OpenAi).await;
    krawl.write(
        "skills/haiku/SKILL.md",
        "---\nname: haiku\ndescription: Write a haiku.\n---\nCount five, seven, five.",
    );
    krawl.write("skills/broken/SKILL.md", "No front matter.");
    let krawl = krawl.with("KRAWL_SKILLS_DIR", "skills");
    let listed = krawl.run(&["skills", "list", "--json"]).await;
    assert_eq!(
        listed.rows().iter().map(|skill| skill["name"].clone()).collect::<Vec<_>>(),
        [
            "content_brief",
            "extract_web_page",
            "generate_meeting_notes",
            "haiku",
            "knowledge_query",
            "library_tidy",
            "link_ingest"
        ]
    );
    assert!(listed.stderr.contains("broken/SKILL.md: it has no front matter"));

    model.script([Say::call("load_skill", json!({"skill_name": "haiku"})), Say::text("Done.")]);
    assert_eq!(krawl.chat(&["A haiku, please"]).await, ["Done."]);
    assert_eq!(
        model.take().iter().map(|request| request.has("Count five")).collect::<Vec<_>>(),
        [false, true]
    );
}
