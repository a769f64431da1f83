//! The commands, and their `--json` output.

use serde_json::json;

use crate::support::Krawl;

#[tokio::test]
async fn a_file_is_saved_found_shown_and_deleted() {
    let krawl = Krawl::new();
    krawl.write("a.md", "# Studio *notes*\n\nThe softbox goes on the left. 反光板用来補光。");
    krawl.write("b.txt", "Knead the dough for ten minutes.");
    let saved = krawl.rows(&["save", "a.md", "missing.md", "b.txt"]).await;
    assert_eq!(
        json!([saved[0]["title"], saved[1]["error_type"], saved[2]["title"]]),
        json!(["Studio notes", "no_such_source", "b"])
    );
    let id = saved[0]["id"].to_string();

    let found = krawl
        .run_with_input(
            &["search", "-", "--top-k", "1", "--json"],
            "where do softboxes go?\n怎么补光\n\nkneading\n-\"zebra\n",
        )
        .await;
    let titles: Vec<_> =
        found.rows().iter().map(|row| row["results"][0]["title"].clone()).collect();
    assert_eq!(json!(titles), json!(["Studio notes", "Studio notes", null, "b", null]));

    let shown = krawl.row(&["show", &id]).await;
    assert_eq!(
        json!([shown["text"], shown["status"], shown["segments"]]),
        json!(["The softbox goes on the left. 反光板用来補光。", "ready", []])
    );
    assert_eq!(krawl.errors(&["delete", &id, &id]).await, ["none", "no_such_item"]);
    assert_eq!(krawl.row(&["list"]).await["title"], "b");
    assert_eq!(krawl.row(&["ask", "where do softboxes go?"]).await["citations"], json!([]));
    assert_eq!(krawl.errors(&["list", "--library", "9"]).await, ["invalid_input"]);
}

#[tokio::test]
async fn extract_needs_no_database_and_names_what_it_cannot_read() {
    let krawl = Krawl::new().with("KRAWL_MAX_DOCUMENT_MB", 1);
    krawl.write(
        "talk.srt",
        encoding_rs::GBK.encode("1\r\n00:00:01,500 --> 00:00:03,000\r\n先确定主光的位置\r\n").0,
    );
    let row = krawl.row(&["extract", "talk.srt"]).await;
    assert_eq!(
        json!([row["language"], row["segments"]]),
        json!(["zh", [{"start": 1.5, "end": 3.0, "text": "先确定主光的位置。"}]])
    );

    let files: [(&str, &[u8]); 5] = [
        ("empty.md", b" \n"),
        ("binary.txt", b"\0\x01\0\x02"),
        ("sheet.xlsx", b"PK"),
        ("large.txt", &[b'a'; 1_000_001]),
        ("song.mp3", b"not sound"),
    ];
    files.iter().for_each(|(name, contents)| drop(krawl.write(name, contents)));
    let errors = krawl
        .errors(
            &[&["extract", ".", "ftp://example.org/a"][..], &files.map(|(name, _)| name)].concat(),
        )
        .await;
    assert_eq!(
        errors,
        [
            "unreadable_file",
            "unsupported_scheme",
            "unreadable_file",
            "unreadable_file",
            "unsupported_format",
            "over_limit",
            "unreadable_file"
        ]
    );
    assert!(!krawl.folder.path().join("data").exists());
}

#[tokio::test]
async fn saved_text_cannot_drive_the_terminal() {
    let krawl = Krawl::new();
    krawl.write("a.html", "<title>T&#27;[2J</title><p>Text&#27;]0;x&#7; with&#0; escapes.</p>");
    let printed = krawl.run(&["save", "a.html"]).await.stdout;
    assert!(printed.contains("escapes") && !printed.contains(['\x1b', '\x07']), "{printed:?}");
}

#[tokio::test]
async fn a_mistake_in_the_settings_is_named_before_anything_starts() {
    let krawl = Krawl::new().with("KRAWL_CONFIG", "krawl.toml");
    for (file, named) in [
        ("llm_provider = 'antropic'", "antropic"),
        ("llm_provider = 'openai'", "KRAWL_LLM_MODEL"),
        ("ownrs = []", "ownrs"),
    ] {
        krawl.write("krawl.toml", file);
        let output = krawl.run(&["list"]).await;
        assert!(output.code == Some(1) && output.stderr.contains(named), "{}", output.stderr);
    }
    krawl.write(
        "krawl.toml",
        include_str!("../../deploy/krawl.toml").replace("\n#", "\n").replace("\n ", "\n#"),
    );
    assert_eq!(krawl.rows(&["skills", "list"]).await.len(), 6, "the example's settings all exist");
    assert!(!krawl.folder.path().join("data").exists());
}
