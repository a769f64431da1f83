//! Both model protocols, against a server that we did not write.

use std::process::Stdio;

use serde_json::json;
use tokio::process::Command;

use crate::support::{Krawl, closed_port, eventually};

#[tokio::test]
#[ignore = "needs aimock's llmock on the PATH"]
async fn both_protocols_work_against_aimock() {
    let fixtures = json!({"fixtures": [
        {"match": {"systemMessage": "You summarise"}, "response": {"content": json!({"summary": "On bread.", "tags": ["baking"]}).to_string()}},
        {"match": {"toolResultContains": "twice a day"}, "response": {"content": "Twice a day [1]."}},
        {"match": {"toolName": "search_knowledge"}, "response": {"toolCalls": [{"name": "search_knowledge", "arguments": {"query": "starter"}}]}},
        {"match": {"userMessage": "Dig up"}, "response": {"toolCalls": [{"name": "load_skill", "arguments": {"skill_name": "knowledge_query"}}]}},
    ]});
    let folder = Krawl::new();
    let address = closed_port().1;
    let mut server = Command::new("llmock");
    server.args([
        "--strict",
        "--chunk-size",
        "5",
        "--port",
        &address.port().to_string(),
        "--fixtures",
    ]);
    let _server = server
        .arg(folder.write("fixtures.json", fixtures.to_string()))
        .stdout(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    eventually("aimock", || std::net::TcpStream::connect(address).ok()).await;

    for provider in ["anthropic", "openai"] {
        let krawl = Krawl::new()
            .with("KRAWL_LLM_PROVIDER", provider)
            .with("KRAWL_LLM_MODEL", "any")
            .with("KRAWL_LLM_URL", format!("http://{address}/v1"));
        krawl.write("bread.txt", "Feed the starter twice a day.");
        assert_eq!(krawl.row(&["save", "bread.txt"]).await["summary"], "On bread.");
        assert_eq!(
            krawl.chat(&["Dig up my notes"]).await,
            ["Twice a day [1].\n\n[1] bread\nFeed the starter twice a day."]
        );
    }
}
