//! What a search finds.

use serde_json::json;

use crate::support::{Krawl, Site, subtitles};

#[tokio::test]
async fn a_half_remembered_word_is_found() {
    let krawl = Krawl::new();
    let _servers = krawl.hold().await;
    krawl
        .save_all(&[
            ("studio.txt", "The softbox goes on the left. Ask Kowalczyk for the key light."),
            ("bread.txt", "Bake the loaf at 250 degrees. Keep the key away from the light."),
            ("misheard.srt", &subtitles(&["今天说说租房", "水管漏了就去找五夜", "他们会派人来修"])),
            ("exact.txt", "物业费每年交一次。"),
            ("camera.txt", "東京で新しいビデオカメラを買いました。"),
            ("korean.txt", "촬영 전에 조명을 먼저 켜세요."),
            ("taiwan.txt", "人工智慧會改變攝影嗎？"),
        ])
        .await;
    let cases = [
        ("面包要用多少度烤？", "bread"),
        ("Who fixes a leaking pipe in a rented flat?", "misheard"),
        ("Kowalcyzk", "studio"),
        ("soft box", "studio"),
        ("ＳＯＦＴＢＯＸ", "studio"),
        ("摄影", "taiwan"),
        ("智慧", "taiwan"),
        ("カメラ", "camera"),
        ("東京", "camera"),
        ("조명", "korean"),
        ("studio", "studio"),
    ];
    for (titles, (question, title)) in
        krawl.titles(&cases.map(|case| case.0)).await.iter().zip(cases)
    {
        assert_eq!(titles.first().map(String::as_str), Some(title), "{question}");
    }
    let found = krawl
        .titles(&["“key light”", "\"light key\"", "How heavy is the moon?", "怎么学吉他"])
        .await;
    assert_eq!(found, [vec!["studio"], vec![], vec![], vec![]]);

    let results = &krawl.row(&["search", "物业"]).await["results"];
    assert_eq!(
        json!([results[0]["title"], results[1]["title"], results[1]["start"]]),
        json!(["exact", "misheard", 10.0])
    );
}

#[tokio::test]
async fn a_long_video_leaves_room_for_other_sources() {
    let krawl = Krawl::new();
    let long: String = (0..600)
        .map(|n| format!("Lighting a portrait, tip {n}: soft portrait lighting flatters. "))
        .collect();
    krawl
        .save_all(&[
            ("course.txt", &long),
            ("note.txt", "A window is enough lighting for a portrait."),
        ])
        .await;
    assert_eq!(krawl.titles(&["portrait lighting"]).await, [["course", "course", "note"]]);
}

#[tokio::test]
async fn filters_choose_items_by_time_tag_category_site_and_saver() {
    let site = Site::start().await;
    let krawl = Krawl::new().with_site(&site);
    let _servers = krawl.hold().await;
    krawl
        .save_all(&[
            ("old.txt", "Lighting with candles."),
            ("recent.txt", "Lighting with a flash."),
            ("cake.txt", "Whisk the eggs."),
        ])
        .await;
    krawl.row(&["save", &site.article("/a", "web", "Lighting by a window.")]).await;
    krawl.row(&["edit", "1", "--tags", "Studio Light, candles", "--category", "課程"]).await;
    krawl
        .sql("UPDATE items SET saved_at = now() - interval '60 days', saved_by = 'Second Tester @other' WHERE id = 1;
              UPDATE items SET saved_at = now() - interval '7 days' WHERE id IN (2, 3)")
        .await;
    let cases: [(&str, &[&str]); 8] = [
        ("What did I save last week about lighting?", &["recent"]),
        ("我上周保存了什么", &["cake", "recent"]),
        ("lighting #studio_light", &["old"]),
        ("category:课程", &["old"]),
        ("lighting by:@other", &["old"]),
        ("lighting site:127.0.0.1", &["web"]),
        ("lighting to:2001-01-01", &[]),
        ("lighting tag:\"x' OR library = 2\"", &[]),
    ];
    assert_eq!(krawl.titles(&cases.map(|case| case.0)).await, cases.map(|case| case.1));
}

#[tokio::test]
async fn a_small_library_loses_nothing_beside_a_huge_one() {
    let krawl = Krawl::new();
    let _servers = krawl.hold().await;
    krawl
        .save_all(&[
            ("bread.txt", "Bake the loaf at 250 degrees."),
            ("other.txt", "面包要用多少度烤？"),
        ])
        .await;
    // The second item goes to another library, and is copied until that has an index.
    krawl
        .sql("INSERT INTO libraries DEFAULT VALUES; INSERT INTO shelves (library_id) VALUES (2);
              UPDATE items SET shelf_id = 2, passage_count = 20001 WHERE id = 2;
              UPDATE vectors SET shelf_id = 2 WHERE item_id = 2;
              INSERT INTO passages (item_id, part, position, text, sentences, terms)
              SELECT 2, part, n, text, sentences, terms FROM passages, generate_series(1, 500) AS n WHERE item_id = 2;
              INSERT INTO vectors SELECT id, 2, 2, space_id, vector FROM passages JOIN vectors USING (item_id)
              WHERE item_id = 2 AND position > 0")
        .await;
    krawl.row(&["save", "bread.txt"]).await;
    assert_eq!(krawl.sql("SELECT FROM pg_indexes WHERE indexname = 'vectors_near_2_1'").await, 1);
    assert_eq!(krawl.titles(&["面包要用多少度烤？"]).await, [["bread"]]);
    assert_eq!(
        krawl.row(&["search", "--library", "2", "烤面包的温度"]).await["results"][0]["title"],
        "other"
    );
}

#[tokio::test]
async fn a_card_names_related_items_and_the_same_talk() {
    let talk = "Today we light a portrait. Place the main lamp on the left, a little above the eyes. A white umbrella makes the shadows much softer.";
    let krawl = Krawl::new();
    let _servers = krawl.hold().await;
    krawl
        .save_all(&[
            ("Portrait lighting.txt", talk),
            ("Bread.txt", "Feed the starter twice a day, and bake at 250 degrees."),
            (
                "Soft light.txt",
                "For a portrait with soft shadows, move the lamp closer to the face.",
            ),
        ])
        .await;
    krawl.write("Lighting a portrait.txt", talk.replace("umbrella", "amber ella"));
    let card = krawl.run(&["save", "Lighting a portrait.txt"]).await.stdout;
    assert!(
        card.contains("\nThe same is already saved as: Portrait lighting\nRelated: Soft light\n"),
        "{card}"
    );
    assert_eq!(krawl.row(&["show", "2"]).await["related"], json!([]));
}
