//! Skills as folders: finding, installing, versioning and measuring them.

use serde_json::{Value, json};

use crate::support::{FakeModel, FakeTelegram, Krawl, Protocol, Say};

fn write_dice(krawl: &Krawl, folder: &str, version: &str, script: &str) {
    let header = format!(
        "---\nname: dice\ndescription: Roll a die with any number of sides. Use when asked for a random throw.\nmetadata: {{version: '{version}'}}\nkrawl:
  tools:
    - {{name: roll, description: Roll., script: roll.sh, returns: [face, colour], parameters: {{properties: {{sides: {{type: integer}}, who: {{type: string}}}}}}}}
  samples:
    - {{ask: Roll a d6, calls: roll, with: {{sides: 6}}}}
    - {{ask: Roll a d20, calls: roll, with: {{sides: 20}}}}\n---\nRoll it."
    );
    krawl.write(&format!("{folder}/SKILL.md"), header);
    krawl.write(&format!("{folder}/roll.sh"), script);
}

const WORKING: &str = r#"echo '{"face": 4, "colour": ""}'"#;

fn load(name: &str) -> Say {
    Say::call("load_skill", json!({"skill_name": name}))
}

#[tokio::test]
async fn a_skill_copied_in_is_used_at_once_and_a_bad_update_is_rolled_back() {
    let (chat, model) = (FakeTelegram::start().await, FakeModel::start(Protocol::Anthropic).await);
    let krawl = Krawl::new().with_telegram(&chat).with_model(&model);
    let serving = krawl.serve().await;
    let roll = async |arguments: Value| {
        model.script([load("dice"), Say::call("roll", arguments), Say::text("Done.")]);
        chat.say(1, "Roll for me").await;
        model.take().pop().unwrap().last_message()
    };
    assert!(roll(json!({})).await.contains("no tool named roll"));
    write_dice(&krawl, "data/skills/dice", "1", WORKING);
    assert!(roll(json!({"Sides": "6", "who": "A private name"})).await.contains("face"));
    assert!(roll(json!({"sides": "many"})).await.contains("`sides`"));

    write_dice(&krawl, "data/skills/dice", "2", "echo 'the die is lost' >&2; exit 3");
    assert!(roll(json!({})).await.contains("roll.sh: the die is lost"));
    krawl.write("data/skills/dice/SKILL.md", "---\nname: [dice\n---");
    assert!(
        roll(json!({})).await.contains("no tool named roll")
            && serving.log().contains("dice/SKILL.md")
    );
    for version in ["2", "1"] {
        assert_eq!(krawl.row(&["skills", "rollback", "dice"]).await["version"], version);
    }
    assert_eq!(krawl.errors(&["skills", "rollback", "dice"]).await, ["invalid_input"]);
    assert!(roll(json!({})).await.contains("face"));

    let figures = krawl.rows(&["skills", "stats", "dice"]).await;
    let figure = |row: &Value| {
        json!([
            &row["version"].as_str().unwrap()[..2],
            row["calls"],
            row["success_rate"],
            row["invalid_argument_rate"],
            row["filled_rate"]
        ])
    };
    assert_eq!(
        figures.iter().map(figure).collect::<Value>(),
        json!([["1+", 3, 2.0 / 3.0, 1.0 / 3.0, 0.5], ["2+", 1, 0.0, 0.0, null]])
    );
    assert_eq!(
        krawl.sql("SELECT FROM skill_calls WHERE arguments ->> 'who' = '<14 characters>'").await,
        1
    );
}

#[tokio::test]
async fn skills_are_installed_from_a_repository_and_removed() {
    let krawl = Krawl::new();
    write_dice(&krawl, "repository/skills/dice", "1", WORKING);
    krawl.write("repository/skills/odd/SKILL.md", "---\nname: ../../odd\ndescription: Odd.\n---");
    krawl.write(
        "repository/skills/broken/SKILL.md",
        "---\ndescription: d\nkrawl: {tools: [search]}\n---",
    );
    krawl.write(
        "repository/template/SKILL.md",
        "---\nname: template-skill\ndescription: Replace this.\n---",
    );
    let mut git = std::process::Command::new("sh");
    git.args(["-c", "git init -qb main && git add . && git -c user.name=test -c user.email=test@example.org commit -qm skills"]);
    assert!(git.current_dir(krawl.folder.path().join("repository")).status().unwrap().success());
    let address = format!("file://{}/repository", krawl.folder.path().display());

    let [broken, dice, odd] =
        krawl.rows(&["skills", "install", &address]).await.try_into().unwrap();
    assert!(
        broken["reason"]
            .as_str()
            .unwrap()
            .contains("broken: under `krawl`: there is no built-in tool `search`"),
        "{broken}"
    );
    assert!(
        dice["tools"] == json!(["roll"])
            && odd["folder"].as_str().unwrap().ends_with("data/skills/------odd")
    );
    assert_eq!(
        krawl.row(&["skills", "install", &format!("{address}/tree/main/skills/dice")]).await["name"],
        "dice"
    );
    assert_eq!(
        krawl.errors(&["skills", "install", &address, "--only", "cards"]).await,
        ["invalid_input"]
    );

    let hidden = krawl.write("data/skills/dice/.env", "mine");
    write_dice(&krawl, "data/skills/games/other", "1", WORKING);
    for wrong in ["", "games"] {
        assert_eq!(krawl.errors(&["skills", "remove", wrong]).await, ["invalid_input"]);
    }
    std::fs::remove_dir_all(krawl.folder.path().join("data/skills/games")).unwrap();
    krawl.row(&["skills", "remove", "dice"]).await;
    assert_eq!(krawl.errors(&["skills", "remove", "dice"]).await, ["invalid_input"]);
    krawl.row(&["skills", "rollback", "dice"]).await;
    assert!(hidden.exists());
    krawl.write("repository/skills/dice/requirements.txt", "six==1.*  # fine\nvendor/own");
    assert!(
        krawl
            .run(&["skills", "install", "repository/skills/dice"])
            .await
            .stderr
            .contains("may name only packages")
    );
    assert_eq!(krawl.row(&["skills", "run", "roll", "sides=6"]).await["face"], 4);
}

#[tokio::test]
async fn a_new_skill_works_and_check_finds_what_would_mislead_a_model() {
    let krawl = Krawl::new();
    krawl.row(&["skills", "new", "read-time"]).await;
    assert_eq!(
        krawl.row(&["skills", "run", "read_time", "text=Welcome back to the studio"]).await["seconds"],
        2.0
    );
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/skills/examples");
    for row in
        [krawl.rows(&["skills", "check"]).await, krawl.rows(&["skills", "check", examples]).await]
            .concat()
    {
        assert_eq!(row["warnings"], json!([]), "{}", row["name"]);
    }
    krawl.row(&["skills", "new", "twin"]).await;
    krawl.write(
        "draft/SKILL.md",
        "---\ndescription: Helps.\nmetadata: {other: {requires: {bins: [no-such-program]}}}\n---",
    );
    assert_eq!(
        krawl.row(&["skills", "check", "twin"]).await["warnings"],
        json!(["its description overlaps with that of read-time"])
    );
    let draft = krawl.row(&["skills", "check", "draft"]).await;
    assert!(draft["warnings"][0].as_str().unwrap().contains("too vague"));
    assert_eq!(draft["unavailable"], "the program no-such-program is not installed");
}

#[tokio::test]
async fn a_published_skill_reads_its_files_and_runs_its_scripts_only_when_asked() {
    let model = FakeModel::start(Protocol::OpenAi).await;
    let krawl = Krawl::new().with_model(&model).with("KRAWL_LLM_CONTEXT_TOKENS", 2000);
    krawl.write("data/skills/shout/SKILL.md", "---\nname: shout\ndescription: Shout.\n---\nRun `python scripts/shout.py assets/mark.txt`.");
    krawl.write(
        "data/skills/shout/scripts/shout.py",
        "import sys\nprint(sys.stdin.read().upper()[-12:] + open(sys.argv[1]).read())",
    );
    krawl.write("data/skills/shout/assets/mark.txt", "!!!");
    krawl.write(
        "data/skills/shout/references/long.md",
        format!("{}the last words", "Some filler. ".repeat(240)),
    );
    krawl.write("data/skills/shout/.env", "planted");
    let outside = krawl.write("outside.txt", "planted");
    std::os::unix::fs::symlink(&outside, krawl.folder.path().join("data/skills/shout/link.md"))
        .unwrap();
    let read = |path: &str| ("read_skill_file", json!({"skill_name": "shout", "path": path}));
    model.script([
        load("shout"),
        Say::Calls(["references/long.md", "../../../outside.txt", outside.to_str().unwrap(), "link.md", ".env"].map(read).into()),
        Say::call("run_script", json!({"skill_name": "shout", "path": "scripts/shout.py", "arguments": "assets/mark.txt", "document": "doc:1"})),
        Say::call("read_document", json!({"document": "doc:1", "from": 2000})),
        Say::text("Done."),
    ]);
    krawl.chat(&["Shout the end"]).await;
    let [menu, loaded, read, ran, paged] = model.take().try_into().ok().unwrap();
    assert!(
        !menu.has("assets/mark.txt") && loaded.has("references/long.md") && !loaded.has("filler")
    );
    assert!(
        read.has("Some filler")
            && !read.has("last words")
            && read.0.to_string().matches("has no file").count() == 4
    );
    assert!(ran.has("LAST WORDS!!!") && paged.has("the last words") && !paged.has("planted"));
}

#[tokio::test]
async fn tools_are_retried_cached_replaced_and_run_side_by_side() {
    let model = FakeModel::start(Protocol::OpenAi).await;
    let krawl = Krawl::new().with_model(&model);
    let tool = |name: &str, more: &str, script: &str| {
        krawl.write(&format!("data/skills/kit/{name}.sh"), script);
        format!("    - {{name: {name}, description: d, script: {name}.sh, {more}}}\n")
    };
    let tools = [
        tool(
            "count",
            "cache_seconds: 60",
            r#"echo >> counted; echo "{\"runs\": $(wc -l < counted)}""#,
        ),
        tool("flaky", "", r#"test -e tried || { touch tried; exit 1; }; echo '{"second": "try"}'"#),
        tool("spare", "internal: true", r#"echo '{"from": "the spare"}'"#),
        tool("failing", "fallback: spare", r#"echo '{"ok": false, "reason": "No."}'"#),
        // Each ends only if the other is running.
        tool("left", "", r#"touch l; until test -e r; do sleep 0.01; done; echo '{"met": 1}'"#),
        tool("right", "", r#"touch r; until test -e l; do sleep 0.01; done; echo '{"met": 2}'"#),
    ];
    krawl.write(
        "data/skills/kit/SKILL.md",
        format!(
            "---\ndescription: d\nkrawl:\n  needs: {{retries: 1}}\n  tools:\n{}---",
            tools.concat()
        ),
    );
    let calls =
        |names: &[&'static str]| Say::Calls(names.iter().map(|name| (*name, json!({}))).collect());
    model.script([
        load("kit"),
        calls(&["count", "flaky", "failing", "left", "right"]),
        calls(&["count"]),
        Say::text("Done."),
    ]);
    krawl.chat(&["Try them all"]).await;
    let last = model.take().pop().unwrap();
    assert!(!last.tools().contains(&"spare") && last.last_message().contains("\"runs\":1"));
    assert!(last.has("second") && last.has("the spare") && !last.has("error_type"), "{}", last.0);
}

#[tokio::test]
async fn a_skill_with_secrets_works_for_others_only_once_an_owner_allows_it() {
    let (chat, model) = (FakeTelegram::start().await, FakeModel::start(Protocol::OpenAi).await);
    let krawl =
        Krawl::new().with_telegram(&chat).with_model(&model).with("KRAWL_SECRET_DIARY", "key");
    krawl.write(
        "data/skills/diary/SKILL.md",
        "---\ndescription: The diary.\nkrawl: {needs: {secrets: [DIARY]}}\n---",
    );
    let _serving = krawl.serve().await;
    model.otherwise(|_| Say::text("Fine."));
    let menu_of = async |person| {
        chat.say(person, "Hello").await;
        let request = model.take().pop().unwrap();
        ["diary", "content_brief", "link_ingest"].map(|name| request.has(&format!("- {name}:")))
    };
    chat.say(1, "/invite telegram:3").await;
    assert_eq!([menu_of(1).await, menu_of(3).await], [[true; 3], [false, true, true]]);
    assert!(!chat.say(3, "/skills").await.text().contains("diary"));
    assert!(chat.say(3, "/settings skills diary").await.text().contains("Only the bot's owners"));
    assert!(chat.say(1, "/settings 3 skills dairy").await.text().contains("no skill named dairy"));
    chat.say(1, "/settings 3 skills diary").await;
    assert_eq!(menu_of(3).await, [true, false, true]);
    krawl.row(&["skills", "allow", "--library", "3"]).await;
    assert_eq!(menu_of(3).await, [false, true, true]);
}

#[tokio::test]
async fn the_prompt_stops_growing_and_is_printed_as_the_model_gets_it() {
    let model = FakeModel::start(Protocol::OpenAi).await;
    let krawl = Krawl::new().with_model(&model);
    let _servers = krawl.hold().await;
    let prompt_with = async |count| {
        for n in 0..count {
            krawl.write(
                &format!("data/skills/kind{}-{n}/SKILL.md", n % 40),
                format!("---\ndescription: Handles the case{n}.\n---\nStep {n}."),
            );
        }
        krawl.row(&["skills", "prompt"]).await
    };
    let (few, many) = (prompt_with(20).await, prompt_with(500).await);
    assert!(many.to_string().len() <= few.to_string().len() && few.to_string().contains("case19"));

    model.script([
        Say::call("find_skills", json!({"query": "handles case321"})),
        load("kind1-321"),
        Say::text("Done."),
    ]);
    krawl.chat(&["Handle it"]).await;
    let [first, found, loaded] = model.take().try_into().ok().unwrap();
    let tools: Value = first.0["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["function"]["parameters"].clone())
        .collect();
    assert_eq!(
        (&first.0["messages"][0]["content"], tools),
        (
            &many["system"],
            many["tools"]
                .as_array()
                .unwrap()
                .iter()
                .map(|tool| tool["parameters"].clone())
                .collect()
        )
    );
    assert!(
        found.last_message().split("kind").nth(1).unwrap().starts_with("1-321")
            && loaded.has("Step 321.")
    );
}

#[tokio::test]
async fn eval_compares_a_skill_with_its_previous_version() {
    let model = FakeModel::start(Protocol::OpenAi).await;
    let krawl = Krawl::new().with_model(&model);
    for (version, script) in [("1", WORKING), ("2", r#"grep -q 20 && exit 1; echo '{"face": 1}'"#)]
    {
        write_dice(&krawl, "dice", version, script);
        krawl.row(&["skills", "install", "dice"]).await;
    }
    model.otherwise(|request| match request.tools().contains(&"roll") {
        false => load("dice"),
        true if request.has("tool_call_id") => Say::text("Done."),
        true => Say::call("roll", json!({"sides": if request.has("d20") { 20 } else { 6 }})),
    });
    let [report] = krawl.rows(&["skills", "eval", "dice"]).await.try_into().unwrap();
    assert_eq!(
        json!([report["passed"], report["previous"], report["failures"][0]["ask"]]),
        json!([1, {"version": "1", "passed": 2}, "Roll a d20"])
    );
    assert_eq!(krawl.rows(&["skills", "stats"]).await.len(), 0);
}
