//! Retagging, renaming, notes, deleting and the glossary.

use serde_json::json;

use crate::support::{FakeModel, FakeTelegram, Krawl, Protocol, Say, Site, subtitles};

#[tokio::test]
async fn an_item_is_edited_by_button_command_and_plain_words() {
    let (telegram, site) = (FakeTelegram::start().await, Site::start().await);
    let krawl = Krawl::new().with_telegram(&telegram).with_site(&site);
    let _serving = krawl.serve().await;
    let talk = subtitles(&["The lamp goes left.", "A reflector fills the shadow."]);
    let card = telegram.say(1, &site.file("/talk.srt", "text/plain", talk)).await;

    let choices = telegram.press(1, &card, "Edit").await;
    let prompt = telegram.press(1, &choices, "Title").await;
    assert!(telegram.say(1, "<b>Rembrandt</b>?").await.text().starts_with("<b>Rembrandt</b>?\n"));
    telegram.press(1, &choices, "Tags").await;
    telegram.press(1, &prompt, "Cancel").await;
    assert!(telegram.say(1, "reflector").await.text().starts_with("The closest"));

    telegram.say(1, "/tag 1 Workshop, 人像").await;
    telegram.reply_to(1, &card, "加个标签：婚礼").await;
    telegram.reply_to(1, &card, "/tag -workshop").await;
    let edited = telegram.reply_to(1, &card, "/note 0:10 borrow one from Ingrid").await.text();
    assert!(edited.contains("Note: 0:10 borrow one from Ingrid\n\n#人像 #婚礼\n"), "{edited}");
    assert!(telegram.say(1, "/search Ingrid").await.text().contains("· 0:10 · from a note"));
    assert_eq!(
        krawl
            .titles(&["rembrandt", "婚礼", "\"talk\""])
            .await
            .iter()
            .map(|titles| titles.is_empty())
            .collect::<Vec<_>>(),
        [false, false, true]
    );

    telegram.say(1, &site.article("/b", "Other", "Whisk the eggs.")).await;
    assert!(
        telegram
            .say(1, "/rename 1 <b>Rembrandt")
            .await
            .text()
            .ends_with("Replaced: <b>Rembrandt</b>?")
    );
    assert!(telegram.say(2, "/rename 1 Mine").await.text().contains("no item 1"));
    assert!(telegram.say(2, "delete this").await.text().starts_with("Which item?"));
    assert!(telegram.say(1, "delete this").await.text().starts_with("Delete “<b>Rembrandt"));
}

#[tokio::test]
async fn the_model_tidies_when_asked_and_leaves_deleting_to_the_person() {
    let (model, krawl) = (FakeModel::start(Protocol::Anthropic).await, Krawl::new());
    krawl
        .save_all(&[("bread.txt", "Bake at 250 degrees."), ("lamp.txt", "The lamp goes left.")])
        .await;
    krawl.row(&["edit", "2", "--tags", "AI"]).await;
    let krawl = krawl.with_model(&model);
    model.script([
        Say::call("load_skill", json!({"skill_name": "library_tidy"})),
        Say::call(
            "edit_item",
            json!({"item_id": 1, "title": "Loaf", "add_tags": ["a.i.", "home baking"]}),
        ),
        Say::call("delete_item", json!({"item_id": 2})),
        Say::text("Done."),
    ]);
    let replies = krawl.chat(&["Rename the bread note, tag it, and delete the other"]).await;
    assert!(
        replies[0].starts_with("Loaf") && replies[0].contains("#AI #home_baking"),
        "{}",
        replies[0]
    );
    assert_eq!((replies[1].as_str(), krawl.rows(&["list"]).await.len()), ("Delete “lamp”?", 2));
}

#[tokio::test]
async fn a_deleted_item_is_gone_from_history_can_be_saved_again_and_is_erased_in_time() {
    let (model, krawl) = (FakeModel::start(Protocol::OpenAi).await, Krawl::new());
    let _servers = krawl.hold().await;
    krawl.save_all(&[("bread.txt", "Bake at 250 degrees.")]).await;
    let krawl = krawl.with_model(&model);
    model.script([
        Say::text("At 250 degrees [1]."),
        Say::text("I don't know."),
        Say::summary("A secret recipe.", json!([])),
    ]);
    krawl.chat(&["How hot do I bake?", "/delete", "delete", "How hot was it?"]).await;
    assert!(!model.take().pop().unwrap().has("250"));

    let again = krawl.row(&["save", "bread.txt"]).await;
    assert_eq!(json!([again["id"], again["duplicate"]]), json!([2, false]));
    assert_eq!(krawl.row(&["search", "secret recipe"]).await["results"][0]["part"], "summary");
    assert_eq!(krawl.errors(&["undo"]).await, ["nothing_to_undo"]);
    krawl.sql("UPDATE items SET deleted_at = deleted_at - interval '8 days'").await;
    krawl.row(&["list"]).await;
    assert_eq!(krawl.sql("SELECT FROM items").await, 1);
}

#[tokio::test]
async fn the_glossary_corrects_transcripts_old_and_new_and_keeps_the_original() {
    let krawl = Krawl::new();
    let _servers = krawl.hold().await;
    krawl
        .save_all(&[
            ("old.srt", &subtitles(&["Hello.", "I like my Go Docks flash."])),
            ("port.txt", "Where ships go docks follow."),
        ])
        .await;
    assert_eq!(krawl.row(&["glossary", "go docks", "Godox"]).await["transcripts"], 1);
    krawl.write("new.srt", subtitles(&["Buy a go docks."]));
    assert_eq!(krawl.row(&["save", "new.srt"]).await["summary"], "Buy a Godox.");

    let found = krawl.row(&["search", "\"my Godox\""]).await;
    assert_eq!(
        json!([found["results"][0]["quote"], found["results"][0]["start"]]),
        json!(["I like my Godox flash.", 10.0])
    );
    assert_eq!(krawl.row(&["show", "2"]).await["text"], "Where ships go docks follow.");
    assert_eq!(
        krawl.row(&["show", "1", "--original"]).await["text"],
        "Hello. I like my Go Docks flash."
    );

    assert_eq!(krawl.row(&["glossary", "Godox", "Godox V1"]).await["transcripts"], 2);
    assert_eq!(krawl.row(&["glossary", "GO DOCKS"]).await["transcripts"], 2);
    assert_eq!(krawl.titles(&["\"Godox\""]).await, [[""; 0]]);
}
