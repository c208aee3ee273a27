//! Which config may run a command.

use super::*;

#[test]
fn mistakes_in_the_keys_are_named() {
    for (keys, expected) in [
        ("", "`command` or `url`, and not both"),
        ("command = ['a']\nurl = 'http://localhost/mcp'", "`command` or `url`, and not both"),
        ("command = []", "`command` must start with a program"),
        ("command = 'python3 notes.py'", "as in [\"python3\", \"notes.py\"]"),
        ("command = ['a']\nheaders = { a = 'b' }", "a `command` takes `env`"),
        ("command = ['a']\nenv = { 'A=B' = 'c' }", "not a variable's name"),
        ("url = 'http://localhost/mcp'\nenv = { a = 'b' }", "a `url` takes `headers`"),
        ("url = 'localhost:80'", "must start with https://"),
    ] {
        let run = check(&Scratch::with(&format!("[sources.up]\nkind = 'mcp'\n{keys}"), &[]));
        assert_eq!(run.code, 1);
        assert_has(run.out, expected);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_config_that_was_only_found_runs_no_command() {
    let scratch = scripted(json!({}), "search = true");
    for arguments in [
        &["check"][..],
        &["list"],
        &["read", "up:///n/a"],
        &["search", "tea"],
        &["query", "SELECT * FROM \"up:///\""],
        &["index"],
        &["install", "cursor"],
        &["install", "cursor", "--print"],
    ] {
        let run = scratch.run(arguments);
        assert_has(run.out + &run.err, "add --config resourcery.toml");
    }
    assert!(!scratch.path(".cursor").exists());

    let mut session = scratch.serve();
    scratch.append("resourcery.toml", "\n# saved again");
    session.process().wait_for_log("Reloaded");
    assert_has(session.refusal("up:///n/a"), "add --config");
    assert_eq!(session.text("docs:///a.md"), "green tea");
    assert_eq!(logged(&scratch, "start").len(), 0);

    assert_eq!(scratch.run(&["read", "up:///n/a", "-c", "."]).ok(), "n://a");
    assert_has(
        scratch.run(&["install", "cursor", "--print", "-c", "resourcery.toml"]).ok(),
        "--config",
    );
}

#[test]
fn install_sees_a_command_that_an_unset_variable_disables() {
    let scratch = Scratch::with(&source(&["${SET_ONLY_IN_THE_HOST}"]), &[]);
    assert_has(scratch.run(&["install", "cursor", "--print"]).err, "has a `command`");
}

#[test]
#[ignore = "needs Python"]
fn a_reload_keeps_the_child_and_runs_nothing_new() {
    let scratch = scripted(json!({}), "");
    let config = |up: &str| format!("[server]\nenv_file = 'vars'\n{up}\n{DOCS}");
    let first = scripted_source() + "env = { MODE = '${MODE_IN_FILE}' }";
    scratch.write("vars", "MODE_IN_FILE=first");
    scratch.write("resourcery.toml", config(&first));
    let mut session = serve(&scratch);
    let process = session.json("up:///self/process");

    for (path, text) in [
        ("vars", "MODE_IN_FILE=second".to_owned()),
        ("resourcery.toml", config(&(scripted_source() + "env = { MODE = 'third' }"))),
        ("resourcery.toml", config(&source(&["touch", "ran"]))),
    ] {
        scratch.save(path, &text);
        session.process().wait_for_log("takes effect when the server is restarted");
        session.process().wait_for_log("Reloaded");
        assert_eq!(session.json("up:///self/process"), process);
    }

    scratch.save("resourcery.toml", &config(&first.replace("sources.up", "sources.new")));
    session.process().wait_for_log("Reloaded");
    assert_has(session.refusal("new:///n/a"), "runs once the server is restarted");
    #[cfg(target_os = "linux")]
    eventually(|| !is_running(&process["id"].to_string()));

    // A source that comes back runs what it ran at the start.
    scratch.save("resourcery.toml", &config(&source(&["touch", "ran"])));
    session.process().wait_for_log("Reloaded");
    assert_eq!(session.json("up:///self/process")["env"]["MODE"], "first");
    assert!(!scratch.path("ran").exists());
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_library_names_its_config() {
    let scratch = scripted(json!({}), "");
    let server = resourcery::Server::from_config(scratch.path("resourcery.toml"));
    let app = axum::Router::new().route_service("/mcp", server.into_service().unwrap());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, app).into_future());
    let read = tokio::task::spawn_blocking(move || Session::http(&url, MODERN).text("up:///n/a"));
    assert_eq!(read.await.unwrap(), "n://a");
}
