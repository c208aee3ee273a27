//! The `mcp` source.

mod addresses;
mod commands;
mod faults;
mod lists;
mod nesting;
mod real;

pub(crate) use real::fixture;

use crate::harness::*;

const SERVE: [&str; 3] = ["serve", "--config", "resourcery.toml"];

fn in_clients(name: &str) -> String {
    repository().join("tests/clients").join(name).display().to_string()
}

/// The source `up`, which runs `words`. Keys appended to it belong to that source.
fn source(words: &[&str]) -> String {
    format!("[sources.up]\nkind = 'mcp'\ncommand = {}\n", json!(words))
}

fn by_url(url: &str) -> String {
    format!("[sources.up]\nkind = 'mcp'\nurl = '{url}'\n")
}

fn scripted_source() -> String {
    source(&["python3", &in_clients("scripted_server.py")])
}

/// A folder with `docs` and a server that follows `script`. `more` ends the config.
fn scripted(script: Value, more: &str) -> Scratch {
    let files = [("server.json", &*script.to_string()), ("docs/a.md", "green tea")];
    Scratch::with(&format!("{DOCS}{}{more}", scripted_source()), &files)
}

/// Serves the folder's config by name, so that its commands run.
fn serve(scratch: &Scratch) -> Session {
    Session::stdio(scratch.command(&SERVE), MODERN)
}

/// As [`serve`], once the source `up` has started. A list would not wait long for that.
fn serve_started(scratch: &Scratch) -> Session {
    let mut session = serve(scratch);
    session.read("up:///");
    session
}

fn check(scratch: &Scratch) -> Run {
    scratch.run(&["check", "--config", "resourcery.toml"])
}

/// What follows `start` in each line that the scripted server has logged with that start.
fn logged(scratch: &Scratch, start: &str) -> Vec<String> {
    let log = std::fs::read_to_string(scratch.path("requests.log")).unwrap_or_default();
    log.lines().filter_map(|line| Some(line.strip_prefix(start)?.trim().to_owned())).collect()
}

#[test]
#[ignore = "needs Python"]
fn an_archive_of_the_server_opens() {
    use base64::prelude::*;
    let blob = BASE64_STANDARD.encode(crate::containers::zip(&[("a.md", "tea"), (".env", "x")]));
    let missing = json!({ "error": { "code": -32002, "message": "Resource not found" } });
    let answers = json!({
        "n://a.zip": { "result": { "contents": [{ "uri": "n://a.zip", "blob": blob }] } },
        "n://a.zip/a.md": missing,
    });
    let resources = json!([{ "uri": "n://a.zip", "name": "Export" }]);
    let scratch = scripted(json!({ "resources": resources, "answers": answers }), "");
    let mut session = serve_started(&scratch);
    assert_eq!(session.text("up:///n/a.zip?as=tree"), "a.md\n");
    assert_eq!(session.text("up:///n/a.zip/a.md"), "tea");
}

#[cfg(target_os = "linux")]
fn is_running(id: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}
