//! URIs there and back, content, and access. The scripted server answers with the URI that it got.

use super::*;

const TOKEN: &str = "ghp_R4nd0mT0k3nR4nd0mT0k3nR4nd0mT0k3n1234";

#[test]
#[ignore = "needs Python"]
fn every_listed_shape_is_read_as_it_was_listed() {
    let shapes = [
        ("notes://a/b", "up:///notes/a/b"),
        ("notes://a", "up:///notes/a"),
        ("notes://a/", "up:///notes/a/notes%3A%2F%2Fa%2F"),
        ("notes://", "up:///notes"),
        ("notes://dir/", "up:///notes/dir"),
        ("file:///a/b", "up:///file/a/b"),
        ("file:///C:/a%20b/c%2Fd.md", "up:///file/C%3A/a%20b/c%2Fd.md"),
        ("urn:x:y", "up:///urn/x%3Ay"),
        ("https://h:8080/p#top", "up:///https/h%3A8080/p%23top"),
        ("https://h/p?q=1", "up:///https/h/p%3Fq%3D1"),
        ("https://h/p?q=2", "up:///https/h/p%3Fq%3D2"),
    ];
    let scratch = scripted(json!({ "resources": shapes.map(|(theirs, _)| theirs) }), "");
    let mut session = serve_started(&scratch);
    let (listed, overview) = (session.uris(), column(&session.json("up:///"), "uri"));
    for (theirs, ours) in shapes {
        assert!(listed.iter().chain(&overview).filter(|uri| *uri == ours).count() == 2, "{ours}");
        assert_eq!(session.text(ours), theirs);
    }
    for (ours, theirs) in [
        ("up:///https/h/p?q=2&lines=1", "https://h/p?q=2"),
        ("up://urn/x:y", "urn:x:y"),
        ("up:///urn/not:listed", "urn:not:listed"),
        ("up:///file/not/listed", "file:///not/listed"),
        ("up:///other/h:1/a%2Fb%3F%23%25", "other://h:1/a%2Fb%3F%23%25"),
    ] {
        assert_eq!(session.text(ours), theirs);
    }
}

#[test]
#[ignore = "needs Python"]
fn templates_are_filled_in_as_the_server_wrote_them() {
    let templates = [
        "a://{id}/",
        "b:///{+path}{?limit,tail}",
        "c://{host}:{port}/x",
        "urn:isbn:{number}",
        "d://find?q={q}{&page}",
        "e:{/path*}",
        "f://{path*}",
        "g://{name}{#part}",
    ];
    let scratch = scripted(json!({ "templates": templates }), "mount = 'x://deep/up'");
    let mut session = serve(&scratch);
    // Before anything is known of the server, a subscription cannot be judged.
    session.subscribe(&["x://deep/up/d/find?q=tea"]);
    for (ours, theirs) in [
        ("a/x%20y%2Fz", "a://x%20y%2Fz/"),
        ("b/a:1/b%3F?tail=many&limit=0", "b:///a:1/b%3F?limit=0&tail=many"),
        ("b/dir%2F?grep=dir", "1:b:///dir/"),
        ("c/h:p/x", "c://h:p/x"),
        ("urn/isbn%3A12", "urn:isbn:12"),
        ("d/find?page=2&q=a%26b", "d://find?q=a%26b&page=2"),
        ("e/a/b", "e:/a/b"),
        ("f/a/b", "f://a/b"),
    ] {
        assert_eq!(session.text(&format!("x://deep/up/{ours}")), theirs);
    }
    let asked =
        session.complete_given("x://deep/up/c/{host}:{port}/x", "port", "", json!({ "host": "h" }));
    let asked: Value = serde_json::from_str(&asked[0]).unwrap();
    assert_eq!(asked["ref"]["uri"], "c://{host}:{port}/x");
    assert_eq!(asked["context"]["arguments"], json!({ "host": "h" }));
    assert_has(check(&scratch).ok(), "the template g://{name}{#part} is left out");
}

#[test]
#[ignore = "needs Python"]
fn a_new_template_is_announced_and_used() {
    let scratch = scripted(json!({ "templates": ["a://{id}"] }), "poll = '50ms'");
    let mut session = serve_started(&scratch);
    session.subscribe_with_list(&[]);
    scratch.save("server.json", &json!({ "templates": ["a://{id}{?limit}"] }).to_string());
    session.list_changed();
    assert_eq!(session.text("up:///a/1?limit=2"), "a://1?limit=2");
}

#[test]
#[ignore = "needs Python"]
fn no_spelling_gets_round_allow() {
    let item = |uri| json!({ "uri": uri, "text": uri });
    let script = json!({
        "resources": ["n://open/a", "n://closed/classified", "n://one/x?classified"],
        "templates": ["n://{+path}", "m://{name}", "classified://{name}"],
        "values": ["open/b", "closed/classified", "open/../classified"],
        "answers": {
            "n://open/all": { "result": { "contents": [item("n://open/a"), item("n://closed/classified")] } },
            "n://open/link": { "result": { "contents": [item("n://closed/classified")] } },
        },
    });
    let allow = "['up:///n/open/**', 'up:///n/one/*', 'up:///m/*', 'up:///n/md/*.md']";
    let scratch = scripted(
        script,
        &format!("[[auth.tokens]]\nname = 'guest'\ntoken = 'guest-token'\nallow = {allow}"),
    );
    let server = Listening::start(scratch.command(&[&SERVE[..], &["--http", "0"]].concat()));
    let mut guest = Session::http_as(&server.url, MODERN, Some("guest-token"));
    assert_eq!(guest.text("up:///n/open/a"), "n://open/a");
    for path in [
        "n/closed/classified",
        "n/open/../closed/x",
        "n/open/%2E%2E/closed/x",
        "n/open/%252E%252E/closed/x",
        "n/open/..%2Fclosed/x",
        "n/open/..%5Cclosed",
        "n/open//closed/x",
        "n/open/%2Fclosed",
        "n/one/.",
        "n/one/a%2Fb",
        "m/a%2Fb",
        "n/md/x%00.md",
    ] {
        guest.miss(&format!("up:///{path}"));
    }
    assert_eq!(logged(&scratch, "resources/read"), ["n://open/a"]);
    assert_eq!(guest.text("up:///n/md/x%3F%23.md"), "n://md/x%3F%23.md");
    guest.miss("up:///n/open/link");
    assert_eq!(guest.complete("up:///n/{+path}", "path", ""), ["open/b"]);
    let seen = json!([
        guest.read("up:///n/open/all"),
        guest.call("resources/templates/list", json!({})),
        guest.json("search:///?q=closed")["hits"],
    ]);
    assert_lacks(seen.to_string(), "classified");
    assert_lacks(json!([guest.uris(), guest.text("up:///")]).to_string(), "closed");
}

#[test]
#[ignore = "needs Python"]
fn content_descriptions_and_errors_are_masked() {
    use base64::Engine;
    let blob = base64::engine::general_purpose::STANDARD.encode(format!("key {TOKEN}"));
    let error = |code: i32, message: &str| json!({ "error": { "code": code, "message": message } });
    let script = json!({
        "resources": [{ "uri": "n://text", "name": "Keys", "description": format!("See {TOKEN}") }],
        "texts": { "n://text": format!("key {TOKEN}") },
        "answers": {
            "n://blob": { "result": { "contents": [{ "uri": "n://blob", "blob": blob }] } },
            "n://empty": { "result": { "contents": [] } },
            "n://fails": error(-32603, &format!("ticket T-1234 for {TOKEN} failed")),
            "n://old": error(0, "Unknown resource: n://old"),
        },
    });
    let scratch = scripted(script, "[redact]\npatterns = { ticket = 'T-\\d+' }");
    let mut session = serve_started(&scratch);
    let seen = [
        session.text("up:///n/text"),
        session.text("up:///n/blob"),
        session.text("up:///"),
        json!(session.pages()).to_string(),
        session.refusal("up:///n/fails"),
    ];
    for text in &seen {
        assert_has(text, "[REDACTED:");
        assert_lacks(text, TOKEN);
    }
    assert_has(&seen[3], "Keys: See");
    assert_has(&seen[4], "ticket [REDACTED:ticket] for");
    assert_eq!(session.text("up:///n/empty"), "");
    session.miss("up:///n/old");
}

#[test]
#[ignore = "needs Python"]
fn search_reads_every_item_and_says_what_it_could_not_read() {
    let items = ["first", "oolong"].map(|text| json!({ "uri": "n://two", "text": text }));
    let script = json!({
        "resources": ["n://two", "n://fails"],
        "answers": {
            "n://two": { "result": { "contents": items } },
            "n://fails": { "error": { "code": -32603, "message": "no kettle" } },
        },
    });
    let scratch = scripted(script, "search = true");
    let mut session = serve_started(&scratch);
    let found = session.read("search:///?q=oolong&mode=literal").to_string();
    assert_has(&found, "up:///n/two");
    assert_has(&found, "up:///n/fails could not be searched: no kettle");
    let nothing = session.read("search:///?q=assam&mode=literal");
    assert_has(notices(&nothing), "unlisted resources of up:///");
}
