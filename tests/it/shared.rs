//! Checks against other people's data in `../shared`, which is not part of the repository.

use std::path::PathBuf;

use krawl::text::{links, sites};
use serde_json::{Value, json};

use crate::support::{Krawl, Say};

pub fn shared(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path)
}

pub fn files_in(folder: &str) -> Vec<String> {
    std::fs::read_dir(shared(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path().display().to_string())
        .collect()
}

/// Runs the scorer, and returns one figure for each set.
async fn score(kind: &str, only: &str, figure: &str) -> Vec<f64> {
    let mut scorer = tokio::process::Command::new("python3");
    scorer.arg(shared("eval/score.py")).args([kind, env!("CARGO_BIN_EXE_krawl"), "--only", only]);
    let output = scorer.env("KRAWL_SPEECH_MODEL", "base").output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    print!("{printed}");
    printed
        .split_whitespace()
        .filter_map(|pair| pair.strip_prefix(figure)?.strip_prefix('=')?.parse().ok())
        .collect()
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn speech_is_within_its_error_rates() {
    for (only, most) in [("en-", 0.05), ("zh-", 0.21)] {
        let rates = score("speech", only, "error_rate").await;
        assert!(!rates.is_empty() && rates.iter().all(|rate| *rate <= most), "{only}: {rates:?}");
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn retrieval_finds_the_answer() {
    for (only, least) in [("tutorial", 0.62), ("ask-zh-saved-zh", 0.975), ("ask-zh-saved-en", 0.87)]
    {
        assert!(score("retrieval", only, "found").await[0] >= least, "{only}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn links_are_found_and_identified_as_labelled() {
    let mut keyed = Vec::new();
    for line in std::fs::read_to_string(shared("samples/links.jsonl")).unwrap().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let found = links::find(case["text"].as_str().unwrap());
        assert_eq!(
            found,
            serde_json::from_value::<Vec<url::Url>>(case["urls"].clone()).unwrap(),
            "{line}"
        );
        keyed.extend(found.iter().map(|url| {
            (case["same_as"].as_str().unwrap_or(url.as_str()).to_owned(), sites::identify(url).key)
        }));
    }
    for (source_a, key_a) in &keyed {
        for (source_b, key_b) in &keyed {
            assert_eq!(source_a == source_b, key_a == key_b, "{key_a} and {key_b}");
        }
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn articles_are_found_in_their_pages() {
    for (only, least) in [("mostly-english", 0.97), ("chinese", 0.93)] {
        assert!(score("articles", only, "f1").await[0] >= least, "{only}");
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn published_skills_are_listed_or_warned_about() {
    let output = Krawl::new()
        .with("KRAWL_SKILLS_DIR", shared("samples/skills").display())
        .run(&["skills", "list", "--json"])
        .await;
    let folders = files_in("samples/skills").iter().filter(|path| !path.ends_with(".md")).count();
    assert_eq!(output.rows().len() - 6 + output.stderr.lines().count(), folders);
    assert!(output.stderr.lines().count() <= 4, "{}", output.stderr);
}

/// Whether `value` is of a type in Telegram's specification, with no field missing or unknown.
fn conforms(spec: &Value, value: &Value, kind: &str) -> bool {
    if let Some(element) = kind.strip_prefix("Array of ") {
        return value
            .as_array()
            .is_some_and(|all| all.iter().all(|each| conforms(spec, each, element)));
    }
    match (kind, spec["types"][kind]["subtypes"].as_array()) {
        ("Integer", _) => value.is_i64(),
        ("String", _) => value.is_string(),
        ("Boolean", _) => value.is_boolean(),
        (_, Some(subtypes)) => {
            subtypes.iter().any(|subtype| conforms(spec, value, subtype.as_str().unwrap()))
        }
        _ => has_fields(spec, value, &spec["types"][kind]),
    }
}

fn has_fields(spec: &Value, value: &Value, definition: &Value) -> bool {
    let fields = definition["fields"].as_array().cloned().unwrap_or_default();
    let is_known = |name: &String| fields.iter().any(|field| field["name"] == **name);
    let is_right = |field: &Value| match value.get(field["name"].as_str().unwrap()) {
        Some(given) => field["types"]
            .as_array()
            .unwrap()
            .iter()
            .any(|kind| conforms(spec, given, kind.as_str().unwrap())),
        None => field["required"] == false,
    };
    value.as_object().is_some_and(|given| given.keys().all(is_known)) && fields.iter().all(is_right)
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn the_bot_and_its_fake_server_keep_to_telegrams_specification() {
    let spec: Value =
        serde_json::from_slice(&std::fs::read(shared("specs/telegram-bot-api.min.json")).unwrap())
            .unwrap();
    let private = crate::telegram::forward_a_recording_and_ask().await;
    let team = crate::groups::links_are_saved_and_talk_is_not("telegram").await;
    team.model.script([Say::summary("On cake.", json!([]))]);
    team.telegram.say(1, &team.site.article("/cake", "Cake", "Whisk eggs.")).await;
    team.telegram.search_inline(1, "");
    team.telegram.reply().await;
    let states = [private.state(), team.telegram.state()];
    for update in states.iter().flat_map(|state| &state.updates) {
        assert!(conforms(&spec, update, "Update"), "{update}");
    }
    for (method, parameters) in states.iter().flat_map(|state| &state.calls) {
        let (_, definition) = spec["methods"]
            .as_object()
            .unwrap()
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(method))
            .unwrap();
        let mut parameters = parameters.clone();
        parameters.as_object_mut().unwrap().remove("upload");
        assert!(has_fields(&spec, &parameters, definition), "{method} {parameters}");
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn every_request_keeps_to_discords_specification() {
    let spec: Value =
        serde_json::from_slice(&std::fs::read(shared("specs/discord-openapi.json")).unwrap())
            .unwrap();
    let mut calls = Vec::new();
    calls.append(
        &mut crate::groups::links_are_saved_and_talk_is_not("discord").await.discord.state().calls,
    );
    calls
        .append(&mut crate::discord::work_without_the_content_intent().await.discord.state().calls);
    calls.append(&mut crate::discord::catch_up().await.discord.state().calls);
    calls.append(&mut crate::discord::keep_to_private_rooms().await.discord.state().calls);

    let mut validators = std::collections::HashMap::new();
    for call in calls {
        let fits = |template: &&String| {
            let (wanted, given) = (template.split('/'), call.path.split('/'));
            wanted.clone().count() == given.clone().count()
                && wanted
                    .zip(given)
                    .all(|(wanted, given)| wanted == given || wanted.starts_with('{'))
        };
        let template = spec["paths"]
            .as_object()
            .unwrap()
            .keys()
            .filter(fits)
            .min_by_key(|template| template.matches('{').count());
        let operation = &spec["paths"][template.unwrap_or_else(|| panic!("{call:?}"))]
            [call.method.to_lowercase()];
        let is_known = |name: &String| {
            operation["parameters"]
                .as_array()
                .unwrap()
                .iter()
                .any(|parameter| parameter["name"] == *name)
        };
        assert!(operation.is_object() && call.query.keys().all(is_known), "{call:?}");
        if call.body.is_null() {
            continue;
        }
        let validator =
            validators.entry(operation["operationId"].to_string()).or_insert_with(|| {
                let schema = &operation["requestBody"]["content"]["application/json"]["schema"];
                jsonschema::validator_for(
                    &json!({"allOf": [schema], "components": spec["components"]}),
                )
                .unwrap()
            });
        assert_eq!(
            validator.iter_errors(&call.body).map(|error| error.to_string()).collect::<Vec<_>>(),
            [""; 0],
            "{}",
            call.path
        );
    }
    assert!(validators.len() >= 5, "{:?}", validators.keys());
}

/// Their links all lead to this test's proxy, which has none of the pages.
#[tokio::test]
#[ignore = "needs ../shared"]
async fn each_entry_of_every_sample_export_is_imported_or_accounted_for() {
    let internet = crate::support::Internet::start().await;
    let krawl = internet.krawl().await;
    let _servers = krawl.hold().await;
    let files = walkdir::WalkDir::new(shared("samples/imports")).min_depth(2).into_iter().flatten();
    for file in files.filter(|file| file.file_type().is_file()) {
        let (path, text) = (
            file.path().to_str().unwrap(),
            std::fs::read_to_string(file.path()).unwrap().to_lowercase(),
        );
        let marks = match path.rsplit('.').next().unwrap() {
            "html" => "<a ",
            _ if path.contains("karakeep") => "createdat",
            _ => "://",
        };
        let row = krawl.row(&["import", path]).await;
        let counted: u64 = ["imported", "duplicates", "without_text", "skipped"]
            .iter()
            .map(|name| row[name].as_u64().unwrap())
            .sum();
        assert_eq!(counted as usize, text.matches(marks).count(), "{path}");
    }
}
