//! Servers on FastMCP and on the TypeScript SDKs, over both transports and in both eras.

use std::process::Command;

use super::*;
use crate::behaviour::{Fixture, MANY, PART, long_text};

/// The root, `notes://many/N`, and four more.
const LISTED: usize = MANY + 5;

fn python() -> String {
    repository().join("target/tools/fastmcp/bin/python").display().to_string()
}

/// A folder whose config mounts the server `script`, and that server if it is on HTTP.
fn mount(script: &str, transport: &str, era: &str, more: &str) -> (Scratch, Option<Listening>) {
    let scratch = Scratch::with("", &[("long.md", &long_text()), ("state.txt", "cold")]);
    let program = if script.ends_with(".py") { python() } else { "node".to_owned() };
    let words = [&*program, &in_clients(script), transport, era];
    let server = (transport == "http").then(|| {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(scratch.path(""));
        Listening::start(command)
    });
    let config = server.as_ref().map_or_else(|| source(&words), |server| by_url(&server.url));
    scratch.write("resourcery.toml", config + more);
    (scratch, server)
}

pub(crate) fn fixture() -> Fixture {
    let more = format!("search = true\n[limits]\nread = {PART}");
    let (scratch, _) = mount("notes_server.mjs", "stdio", "modern", &more);
    Fixture {
        session: serve_started(&scratch),
        listed: LISTED,
        long: ("up:///notes/long", long_text()),
        hidden: vec!["up:///file/a/../classified".into(), "up:///file/..%2Fclassified".into()],
        _scratch: Some(scratch),
    }
}

fn serves_everything(script: &str, transport: &str, era: &str) {
    // With a long `poll`, only the server's notifications can bring an update. In a session,
    // FastMCP sends none.
    let is_silent = script.ends_with(".py") && era == "legacy";
    let more = format!("search = true\npoll = '{}'", if is_silent { "100ms" } else { "1h" });
    let (scratch, _server) = mount(script, transport, era, &more);
    let mut session = serve_started(&scratch);
    assert_eq!(session.text("up:///era/now"), if era == "modern" { MODERN } else { LEGACY });
    assert_eq!(session.uris().len(), LISTED);
    assert_eq!(session.text("up:///notes/long?lines=2-3"), "line 2\nline 3\n");

    let pair = session.read("up:///notes/pair");
    assert_eq!(column(&pair, "mimeType"), ["text/csv", "application/x-tea"]);
    assert_eq!(pair[1]["blob"], "AAH/");

    let template = "up:///notes/topics/{name}{?limit}";
    let templates = session.call("resources/templates/list", json!({}));
    let templates = column(&templates["resourceTemplates"], "uriTemplate");
    assert!(
        [template, "up:///file/{+path}"].iter().all(|one| templates.contains(&one.to_string()))
    );
    assert_eq!(session.complete(template, "name", "gre"), ["green", "grey"]);
    assert_eq!(session.text("up:///notes/topics/green?limit=3"), "green 3");
    assert_eq!(session.text("up:///notes/topics/green"), "green none");
    assert_eq!(session.text("up:///file/a/b.txt"), "file a/b.txt");
    session.miss("up:///notes/none");
    session.miss("up:///notes/topics/missing?limit=3");
    assert_has(session.refusal("up:///notes/topics/broken"), "the kettle is broken");

    let found = session.json("search:///?q=Sencha&mode=literal");
    assert_has(found["hits"][0]["uri"].as_str().unwrap(), "up:///notes/pair");

    session.subscribe_with_list(&["up:///notes/state"]);
    scratch.save("state.txt", "hot");
    session.follow("up:///notes/state", Some("hot"));
    session.unclaimed();
    scratch.write("extra", "");
    session.list_changed();
    eventually(|| session.uris().contains(&"up:///notes/extra".to_owned()));

    assert_has(check(&scratch).ok(), "no problems");
    assert!(!scratch.path("called").exists());
}

macro_rules! mounts {
    ($($name:ident: $script:literal $transport:literal $era:literal,)*) => {$(
        #[test]
        #[ignore = "needs FastMCP and the TypeScript SDKs"]
        fn $name() {
            serves_everything($script, $transport, $era);
        }
    )*};
}

mounts! {
    fastmcp_on_stdio: "notes_server.py" "stdio" "modern",
    fastmcp_on_http: "notes_server.py" "http" "modern",
    fastmcp_in_a_session_on_stdio: "notes_server.py" "stdio" "legacy",
    fastmcp_in_a_session_on_http: "notes_server.py" "http" "legacy",
    typescript_2_on_stdio: "notes_server.mjs" "stdio" "modern",
    typescript_2_on_http: "notes_server.mjs" "http" "modern",
    typescript_1_on_stdio: "notes_server.mjs" "stdio" "legacy",
    typescript_1_on_http: "notes_server.mjs" "http" "legacy",
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the TypeScript SDKs"]
fn updates_go_on_after_a_crash() {
    for era in ["modern", "legacy"] {
        let (scratch, _) = mount("notes_server.mjs", "stdio", era, "poll = '1h'");
        let mut session = serve_started(&scratch);
        session.subscribe(&["up:///notes/state"]);
        let is_node = |id: &u32| {
            std::fs::read_to_string(format!("/proc/{id}/cmdline")).unwrap().contains("notes_server")
        };
        signal("KILL", session.process().children().into_iter().find(is_node).unwrap());
        // The first change may be found by the read after the restart. The second needs a subscription.
        for state in ["warm", "hot"] {
            scratch.save("state.txt", state);
            session.follow("up:///notes/state", Some(state));
        }
    }
}
