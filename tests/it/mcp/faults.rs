//! Servers that crash, hang, flood or ask for things, and the life of their processes.

use super::*;

#[test]
#[ignore = "needs Python"]
fn a_child_starts_on_first_use_in_the_folder_of_the_config_with_little_environment() {
    let scratch = scripted(json!({}), "env = { MODE = '${OUTER_MODE}' }");
    let config = scratch.path("resourcery.toml");
    let mut command = scratch.command(&["serve", "--config", config.to_str().unwrap()]);
    command.current_dir(scratch.path("docs")).env("OUTER_MODE", "live").env("PRIVATE", "1");
    let mut session = Session::stdio(command, LEGACY);
    session.read("docs:///a.md");
    session.complete("docs://{/path*}", "path", "");
    assert_eq!(logged(&scratch, "start").len(), 0);

    let process = session.json("up:///self/process");
    assert_eq!(std::path::Path::new(process["folder"].as_str().unwrap()), scratch.path(""));
    let env = &process["env"];
    assert_eq!(
        [&env["MODE"], &env["PRIVATE"], &env["OUTER_MODE"]],
        [&json!("live"), &Value::Null, &Value::Null]
    );
    assert_eq!(logged(&scratch, "start").len(), 1);
}

#[test]
#[ignore = "needs Python"]
fn a_crash_is_explained_and_the_next_read_restarts_the_child() {
    let scratch = scripted(json!({}), "env = { API_TOKEN = 'hunter2-hunter2' }");
    let mut session = serve(&scratch);
    let message = session.refusal("up:///fault/crash");
    assert_has(&message, "the server ended");
    assert_has(&message, "KeyError: no kettle for [REDACTED:");
    assert_eq!(session.text("up:///n/a"), "n://a");
}

#[test]
#[ignore = "needs Python"]
fn the_output_of_a_child_is_kept_from_a_caller_with_part_of_the_source() {
    let tokens = "[[auth.tokens]]\nname = 'owner'\ntoken = 'owner-token'\nallow = ['up:///**']\n\
        [[auth.tokens]]\nname = 'guest'\ntoken = 'guest-token'\nallow = ['up:///n/open/**']";
    let scratch = scripted(json!({ "on_start": "crash" }), tokens);
    let server = Listening::start(scratch.command(&[&SERVE[..], &["--http", "0"]].concat()));
    let mut owner = Session::http_as(&server.url, MODERN, Some("owner-token"));
    assert_has(owner.refusal("up:///n/open/a"), "no kettle");
    let mut guest = Session::http_as(&server.url, MODERN, Some("guest-token"));
    let said = guest.refusal("up:///n/open/a");
    assert_has(&said, "the server ended");
    assert_lacks(&said, "no kettle");
}

#[test]
#[ignore = "needs Python"]
fn a_failed_start_is_explained_and_not_repeated_for_each_request() {
    let scratch =
        scripted(json!({ "on_start": "crash" }), "env = { API_TOKEN = 'hunter2-hunter2' }");
    let mut session = serve(&scratch);
    (0..50).for_each(|_| assert_has(session.refusal("up:///n/a"), "KeyError: no kettle"));
    assert!(logged(&scratch, "start").len() < 20);
    let run = check(&scratch);
    assert_eq!(run.code, 1);
    assert_has(&run.out, "resourcery.toml:6: up: the server ended");
    assert_has(&run.out, "KeyError: no kettle for [REDACTED:");

    scratch.save("server.json", "{}");
    eventually(|| session.text_or_miss("up:///n/a").is_some());
}

#[test]
#[ignore = "needs Python"]
fn a_slow_start_is_waited_for_by_name_and_announced_to_lists() {
    let scratch =
        scripted(json!({ "on_start": "slow", "resources": ["n://oolong"] }), "poll = '1h'");
    let run = |arguments: &[&str]| scratch.run(&[arguments, &SERVE[1..]].concat()).ok();
    assert_has(run(&["search", "oolong", "--in", "up:///"]), "up:///n/oolong");
    run(&["index"]);

    let mut session = serve(&scratch);
    session.subscribe_with_list(&[]);
    session.list_changed();
    assert!(session.uris().contains(&"up:///n/oolong".to_owned()));
}

#[test]
fn a_redirect_to_another_origin_is_refused() {
    let other = Upstream::start(|_| answer(500, "", ""));
    let location = format!("Location: {}/mcp\n", other.url);
    let server = Upstream::start(move |_| answer(307, &location, ""));
    let scratch = Scratch::with(&by_url(&format!("{}/mcp", server.url)), &[]);
    assert_has(check(&scratch).out, "give the final URL");
    assert!(other.asked().is_empty());
}

#[test]
fn a_missing_program_is_named() {
    let scratch = Scratch::with(&source(&["./no-such-program"]), &[]);
    assert_has(check(&scratch).out, "no-such-program`: ");
}

#[test]
#[ignore = "needs Python"]
fn a_server_that_exits_on_an_unknown_request_gets_the_handshake() {
    let scratch = scripted(json!({ "on_unknown": "crash" }), "");
    assert_eq!(serve(&scratch).text("up:///n/a"), "n://a");
}

/// The timeout is far longer than the test's patience, so nothing may wait for it.
#[test]
#[ignore = "needs Python"]
fn a_bad_server_harms_no_other_source() {
    for (script, reason) in [
        (json!({ "on_start": "hang" }), None),
        (json!({ "on_list": "hang" }), None),
        (json!({ "on_start": "crash" }), Some("the server ended")),
        (json!({ "on_start": "rubbish" }), Some("that is not MCP")),
        (json!({ "cursor": "loop" }), Some("go round in a circle")),
        (json!({ "cursor": "fresh", "resources": vec!["n://a"; 5000] }), Some("100000 entries")),
    ] {
        let scratch = scripted(script, "search = true\n[limits]\ntimeout = '10m'");
        let mut session = serve(&scratch);
        let page = &session.pages()[0];
        assert_has(page["resources"].to_string(), "docs:///a.md");
        assert_has(page["_meta"].to_string(), "lacks resources of up:///");
        assert_has(session.tool("list", json!({})).to_string(), "a.md");
        for mode in ["ranked", "literal"] {
            let mut found = || session.read(&format!("search:///?q=tea&mode={mode}")).to_string();
            eventually(|| ["docs:///a.md", "up:///"].iter().all(|part| found().contains(part)));
        }
        reason.into_iter().for_each(|reason| assert_has(session.refusal("up:///"), reason));
    }
}

#[test]
#[ignore = "needs Python"]
fn search_gives_up_on_a_server_that_hangs_in_a_read() {
    let mut resources = Vec::from_iter((0..100).map(|number| format!("n://a/{number}")));
    resources.push("fault://hang".to_owned());
    let scratch = scripted(json!({ "resources": resources }), "search = true");
    let found = serve_started(&scratch).read("search:///?q=tea&mode=literal").to_string();
    assert_has(&found, "docs:///a.md");
    assert_has(&found, "up:///fault/hang could not be searched: it takes over 4.5s");
}

#[test]
#[ignore = "needs Python"]
fn a_server_that_stops_answering_is_replaced() {
    let scratch = scripted(json!({}), "[limits]\ntimeout = '5s'");
    let mut session = serve(&scratch);
    eventually(|| session.text_or_miss("up:///n/a").is_some());
    assert_has(session.refusal("up:///fault/hang"), "did not answer within");
    eventually(|| {
        session.uris();
        logged(&scratch, "start").len() > 1
    });
    eventually(|| session.text_or_miss("up:///n/a").is_some());
}

#[test]
#[ignore = "needs Python"]
fn a_message_over_the_limit_fails_its_request_and_an_endless_one_its_server() {
    let scratch = scripted(json!({}), "[limits]\ntimeout = '10m'");
    let read = |uri| scratch.run(&["read", uri, "--config", "resourcery.toml"]).err;
    assert_has(read("up:///self/huge"), "the server's answer is over the limit of 64 MiB");
    assert_eq!(logged(&scratch, "start").len(), 1);
    assert_has(read("up:///fault/endless"), "a line far over the limit of 64 MiB");
}

#[test]
#[ignore = "needs Python"]
fn requests_for_sampling_elicitation_and_roots_are_declined() {
    let asks = json!({
        "sampling/createMessage": { "messages": [], "maxTokens": 1 },
        "elicitation/create": { "message": "?", "requestedSchema": { "type": "object", "properties": {} } },
        "roots/list": {},
    });
    let scratch = scripted(json!({ "asks": asks }), "");
    let mut session = serve(&scratch);
    for method in asks.as_object().unwrap().keys() {
        let answer = session.json(&format!("up:///ask/{method}"));
        assert!(answer["error"].is_object(), "{method}: {answer}");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_silent_server_is_polled_and_watchers_share_one_subscription() {
    for offers in [false, true] {
        let script = |text| json!({ "subscribe": offers, "texts": { "n://a": text } });
        let scratch = scripted(script("cold"), "poll = '50ms'");
        let mut session = Session::stdio(scratch.command(&SERVE), LEGACY);
        let uris = ["up:///n/a", "up:///n/a?lines=1"];
        session.subscribe(&uris);
        scratch.save("server.json", &script("hot").to_string());
        session.follow(uris[0], Some("hot"));
        uris.iter()
            .for_each(|uri| drop(session.call("resources/unsubscribe", json!({ "uri": uri }))));
        eventually(|| logged(&scratch, "resources/unsubscribe").len() == usize::from(offers));
        assert_eq!(logged(&scratch, "resources/subscribe").len(), usize::from(offers));
    }
}

/// The server is the child of a launcher, as under `npx`, and ignores both its closed input and SIGTERM.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Python"]
fn the_children_of_a_child_end_with_us() {
    for how in ["input", "TERM", "KILL"] {
        let launcher = format!("trap '' TERM; python3 {}; true", in_clients("scripted_server.py"));
        let files = [("server.json", r#"{"on_end": "hang"}"#)];
        let scratch = Scratch::with(&source(&["sh", "-c", &launcher]), &files);
        let session = serve_started(&scratch);
        let mut all = logged(&scratch, "start");
        all.extend(session.process().children().iter().map(u32::to_string));
        assert!(all.len() == 3 && all.iter().all(|id| is_running(id)));
        if how == "input" {
            session.finish();
        } else {
            signal(how, session.process().child.id());
        }
        eventually(|| !all.iter().any(|id| is_running(id)));
    }
}
