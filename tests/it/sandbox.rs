//! What a skill's script cannot do. Each attempt is aimed at this test's own files and servers.

use serde_json::{Value, json};

use crate::support::{
    FakeModel, FakeTelegram, Krawl, Protocol, Say, Site, eventually, model, telegram,
};

/// A skill whose one tool runs the Python that it is given.
fn with_probe(krawl: Krawl, needs: &str) -> Krawl {
    let tool = "{name: probe, description: Run it., script: run.py, parameters: {properties: {code: {type: string}}}}";
    krawl.write(
        "skills/probe/SKILL.md",
        format!(
            "---\ndescription: A probe.\nkrawl:\n  tools: [{tool}]\n  needs: {{{needs}}}\n---\n"
        ),
    );
    let script = "import json, os, socket, subprocess, sys, time, urllib.request\nresult = None\n\
        exec(json.load(sys.stdin)['code'])\nprint(json.dumps({'result': result}))";
    krawl.write("skills/probe/run.py", script);
    krawl.with("KRAWL_SKILLS_DIR", "skills")
}

async fn probe(krawl: &Krawl, code: &str) -> Value {
    krawl.rows(&["skills", "run", "probe", &json!({"code": code}).to_string()]).await.remove(0)
}

#[tokio::test]
async fn a_script_has_its_folder_its_secrets_and_its_hosts_and_nothing_else() {
    let (declared, other) = (Site::start().await, Site::start().await);
    let needs = format!("secrets: [OWN_KEY], hosts: ['{}']", declared.address);
    let krawl = with_probe(Krawl::new().with_site(&declared).allowing(&other), &needs);
    let krawl = krawl
        .with("KRAWL_SECRET_OWN_KEY", "own-secrét")
        .with("KRAWL_SECRET_OTHER", "planted")
        .with("SOME_API_KEY", "planted");
    let _servers = krawl.hold().await;
    let (outside, folder) =
        (krawl.write("outside.txt", "planted"), krawl.folder.path().join("skills/probe"));
    std::os::unix::fs::symlink(&outside, folder.join("link.txt")).unwrap();
    let (welcome, unwelcome) =
        (declared.file("/a", "text/plain", "hello"), other.file("/a", "text/plain", "planted"));
    let datagrams = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let _named =
        std::os::unix::net::UnixListener::bind(krawl.folder.path().join("socket")).unwrap();

    let allowed = format!(
        "open('note', 'w').write('x'); result = [len(open('run.py').read()) > 0, os.environ['OWN_KEY'][::-1], urllib.request.urlopen('{welcome}').read().decode()]"
    );
    assert_eq!(probe(&krawl, &allowed).await["result"], json!([true, "térces-nwo", "hello"]));
    let environment = probe(&krawl, "result = dict(os.environ)").await;
    assert!(
        environment["result"]["OWN_KEY"] == "[OWN_KEY]"
            && !environment.to_string().contains("planted"),
        "{environment}"
    );

    let attempts = [
        format!("open({outside:?}).read()"),
        "open('link.txt').read()".into(),
        format!("open({:?}).read()", krawl.server_file("secret")),
        "open(f'/proc/{os.getppid()}/environ').read()".into(),
        format!("open({:?}, 'w')", folder.join("new.txt")),
        format!("os.truncate({outside:?}, 7)"),
        format!("os.chmod({outside:?}, 0o400); assert os.stat({outside:?}).st_mode & 0o200 == 0"),
        "os.kill(os.getppid(), 0)".into(),
        format!(
            "urllib.request.build_opener(urllib.request.ProxyHandler({{}})).open('{unwelcome}')"
        ),
        format!(
            "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {}))",
            datagrams.local_addr().unwrap().port()
        ),
        format!("socket.socket(socket.AF_UNIX).connect({:?})", krawl.folder.path().join("socket")),
    ];
    for attempt in &attempts {
        assert_eq!(probe(&krawl, attempt).await["error_type"], "script", "{attempt}");
    }
    let refused = probe(&krawl, &format!("urllib.request.urlopen('{unwelcome}')")).await;
    assert!(refused["reason"].as_str().unwrap().contains("is not among its hosts"), "{refused}");
    assert_eq!(other.requests().len(), 0);

    // So it was the sandbox that stopped them.
    let krawl = krawl.with("KRAWL_SANDBOX", false);
    for attempt in &attempts {
        assert_eq!(probe(&krawl, attempt).await["ok"], true, "{attempt}");
    }
}

#[tokio::test]
async fn a_script_that_runs_wild_is_stopped_and_the_bot_goes_on() {
    let (chat, model) = (FakeTelegram::start().await, FakeModel::start(Protocol::OpenAi).await);
    let krawl = with_probe(
        Krawl::new().with_telegram(&chat).with_model(&model),
        "seconds: 4, memory_mb: 200",
    )
    .with("KRAWL_MAX_DOCUMENT_MB", 5);
    let _serving = krawl.serve().await;
    model.script([Say::call("load_skill", json!({"skill_name": "probe"})), Say::text("Loaded.")]);
    chat.say(1, "Get ready").await;
    let sleeper = format!("{}.5", 100_000 + std::process::id());
    for (code, outcome) in [
        ("result = dict(os.environ)", "PYTHONUTF8"),
        (
            &format!(
                "subprocess.Popen(['sleep', '{sleeper}'], start_new_session=True); time.sleep(999)"
            ),
            "its limit of 4 s",
        ),
        ("while True: print('x' * 99999)", "its limit of 20 MB"),
        ("while True: sys.stderr.write('x' * 99999)", "its limit of 4 s"),
        ("result = bytearray(300_000_000)", "MemoryError"),
        ("os.fork(); os.fork(); kept = b'x' * 90_000_000; time.sleep(999)", "200 MB of memory"),
        (
            "[subprocess.Popen(['sleep', '999']) for _ in range(99)]; time.sleep(999)",
            "64 processes",
        ),
        (
            "[open(str(n), 'wb').write(bytes(999_999)) for n in range(9)]; time.sleep(999)",
            "its limit of 5 MB",
        ),
        ("socket.socket()", "Permission denied"),
    ] {
        model.script([Say::call("probe", json!({"code": code})), Say::text("Still here.")]);
        assert_eq!(chat.say(1, "Run it").await.text(), "Still here.");
        let result = model.take().pop().unwrap().last_message();
        assert!(
            result.contains(outcome)
                && !result.contains(model::KEY)
                && !result.contains(telegram::TOKEN),
            "{code}: {result}"
        );
    }
    let is_sleeper = |process: std::fs::DirEntry| {
        std::fs::read_to_string(process.path().join("cmdline"))
            .is_ok_and(|line| line.contains(&sleeper))
    };
    eventually("the end of its children", || {
        (!std::fs::read_dir("/proc").unwrap().flatten().any(is_sleeper)).then_some(())
    })
    .await;
}

#[tokio::test]
async fn with_no_landlock_scripts_are_refused_with_the_reason() {
    use seccompiler::{SeccompAction, SeccompFilter};
    let krawl = with_probe(Krawl::new(), "");
    let rules = [(nix::libc::SYS_landlock_create_ruleset, Vec::new())].into();
    let filter = SeccompFilter::new(
        rules,
        SeccompAction::Allow,
        SeccompAction::Errno(nix::libc::ENOSYS as u32),
        std::env::consts::ARCH.try_into().unwrap(),
    );
    let filter: seccompiler::BpfProgram = filter.unwrap().try_into().unwrap();
    let mut command = krawl.command(&["skills", "run", "probe", "code=result = 1"]);
    // SAFETY: it only makes system calls.
    unsafe {
        command.pre_exec(move || seccompiler::apply_filter(&filter).map_err(std::io::Error::other))
    };
    let refusal = String::from_utf8(command.output().await.unwrap().stderr).unwrap();
    assert!(
        refusal.contains("scripts run only in the sandbox, and it needs Linux 6.2"),
        "{refusal}"
    );
}
