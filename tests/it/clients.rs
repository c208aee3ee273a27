//! Real clients, a real server and the official conformance suite. `scripts/test` installs them.

use std::process::Command;

use crate::examples::shop;
use crate::harness::*;

const BINARY: &str = env!("CARGO_BIN_EXE_resourcery");

/// Runs a program in `tests/clients`.
pub(crate) fn client(program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(repository().join("tests/clients"));
    command
}

pub(crate) fn node_tool(name: &str) -> String {
    repository().join("tests/clients/node_modules/.bin").join(name).display().to_string()
}

/// Runs a client script on both transports. Every script prints its results in the same format.
fn browses_the_shop(program: &str, arguments: &[&str], revision: &str) {
    let scratch = Scratch::new();
    let server = Listening::start(scratch.command(&["serve", "--config", &shop(), "--http", "0"]));
    for target in [&[BINARY, "serve", "--config", &shop()][..], &[&server.url]] {
        let seen: Value = serde_json::from_str(
            &Run::of(&mut client(program, &[arguments, target].concat())).ok(),
        )
        .unwrap();
        let expected = json!({
            "revision": revision,
            "first": "config://app/settings",
            "template": "docs://{topic}",
            "text": "# Returns\n",
            "completed": ["shipping"],
            "tool": "# Tea Shop\n",
            "missing": "docs://none",
        });
        assert_eq!(seen, expected, "{target:?}");
    }
}

#[test]
#[ignore = "needs Node"]
fn typescript_1_browses() {
    browses_the_shop("node", &["browse.mjs", "v1"], "2025-11-25");
}

#[test]
#[ignore = "needs Node"]
fn typescript_2_browses_in_both_eras() {
    browses_the_shop("node", &["browse.mjs", "legacy"], "2025-11-25");
    browses_the_shop("node", &["browse.mjs", "auto"], MODERN);
}

#[test]
#[ignore = "needs Python's mcp"]
fn python_browses_in_both_eras() {
    browses_the_shop("python3", &["browse.py", "legacy"], "2025-11-25");
    browses_the_shop("python3", &["browse.py", "auto"], MODERN);
}

/// Runs a script that changes the served folder, so each transport gets a fresh folder.
fn receives_updates(program: &str, script: &str, mode: &str, revision: &str) {
    let script = repository().join("tests/clients").join(script).display().to_string();
    for over_http in [false, true] {
        let scratch = Scratch::with(DOCS, &[("docs/plan.md", "the plan")]);
        let server = over_http.then(|| scratch.listen());
        let mut command = client(program, &[&script, mode]);
        match &server {
            Some(server) => command.arg(&server.url),
            None => command.args([BINARY, "serve"]),
        };
        let output = Run::of(command.current_dir(scratch.path(""))).ok();
        let seen: Value = serde_json::from_str(&output).unwrap();
        let expected = json!({
            "revision": revision,
            "before": "the plan",
            "updated": "docs:///plan.md",
            "after": "the plan, revised",
            "added": ["docs:///new.md"],
        });
        assert_eq!(seen, expected, "{command:?}");
    }
}

#[test]
#[ignore = "needs Node"]
fn typescript_1_receives_updates() {
    receives_updates("node", "watch.mjs", "v1", "2025-11-25");
}

#[test]
#[ignore = "needs Node"]
fn typescript_2_receives_updates_in_both_eras() {
    receives_updates("node", "watch.mjs", "legacy", "2025-11-25");
    receives_updates("node", "watch.mjs", "auto", MODERN);
}

#[test]
#[ignore = "needs Python's mcp"]
fn python_receives_updates_in_both_eras() {
    receives_updates("python3", "watch.py", "legacy", "2025-11-25");
    receives_updates("python3", "watch.py", "auto", MODERN);
}

#[test]
#[ignore = "needs Node"]
fn the_inspector_lists_and_reads() {
    let scratch = Scratch::with(DOCS, &[("docs/Team Plan.md", "the plan")]);
    let server = scratch.listen();
    for target in [&[BINARY, "serve"][..], &[&server.url]] {
        let inspect = |arguments: &[&str]| {
            let mut command =
                client(&node_tool("mcp-inspector"), &[&["--cli"], target, arguments].concat());
            let output =
                Run::of(command.current_dir(scratch.path("")).env("HOME", scratch.path(""))).ok();
            serde_json::from_str::<Value>(&output).unwrap()
        };
        let uris = column(&inspect(&["--method", "resources/list"])["resources"], "uri");
        assert_eq!(
            inspect(&["--method", "resources/read", "--uri", &uris[1]])["contents"][0]["text"],
            "the plan"
        );
    }
}

#[test]
#[ignore = "needs Python's mcp"]
fn remote_works_on_a_server_that_is_not_ours() {
    let run = |arguments: &[&str]| {
        Run::of(&mut client(
            BINARY,
            &[arguments, &["--remote", "python3 other_server.py"]].concat(),
        ))
    };
    assert_has(run(&["list"]).ok(), "memo://today");
    assert_has(run(&["list", "--templates"]).ok(), "greeting://{name}");
    assert_eq!(run(&["read", "greeting://Ada"]).ok(), "Hello, Ada");
    assert_eq!(run(&["read", "memo://none"]).code, 1);
    assert_has(run(&["check"]).ok(), "no problems");
}

const IN_BOTH_ERAS: &[&str] = &[
    "completion-complete",
    "dns-rebinding-protection",
    "prompts-list",
    "resources-list",
    "resources-read-binary",
    "resources-read-text",
    "resources-templates-read",
    "server-sse-multiple-streams",
    "tools-list",
];

fn conforms(revision: &str, scenarios: &[&str]) {
    let config =
        std::fs::read_to_string(repository().join("tests/clients/conformance.toml")).unwrap();
    let scratch = Scratch::with(&config, &[]);
    scratch.write("pixel.png", PNG);
    let server = scratch.listen();
    for scenario in [IN_BOTH_ERAS, scenarios].concat() {
        let arguments =
            ["server", "--url", &server.url, "--spec-version", revision, "--scenario", scenario];
        let mut command = client(&node_tool("conformance"), &arguments);
        command
            .arg("--expected-failures")
            .arg(repository().join("tests/clients/conformance-baseline.yaml"));
        let output = Run::of(command.current_dir(scratch.path(""))).ok();
        assert_has(&output, "Passed: ");
        assert_lacks(&output, "Passed: 0/");
    }
}

#[test]
#[ignore = "needs Node"]
fn conforms_to_the_handshake_era() {
    conforms(
        "2025-11-25",
        &[
            "ping",
            "resources-subscribe",
            "resources-unsubscribe",
            "server-initialize",
            "server-session-lifecycle",
        ],
    );
}

#[test]
#[ignore = "needs Node"]
fn conforms_to_the_stateless_era() {
    conforms(
        MODERN,
        &["caching", "http-header-validation", "sep-2164-resource-not-found", "server-stateless"],
    );
}
