//! Globs over a server's list, and lists that are not whole.

use super::*;

#[test]
#[ignore = "needs Python"]
fn a_glob_finds_resources_past_the_listed_limit() {
    let script = json!({
        "resources": ["n://a", "n://b", "n://c", "n://d/e.md"],
        "templates": ["t://{id}"],
        "answers": { "n://d": { "error": { "code": -32603, "message": "Is a directory" } } },
    });
    let scratch = scripted(script, "[limits]\nlisted = 3");
    let list = |glob| scratch.run(&["list", glob, "--config", "resourcery.toml"]).ok();
    assert_eq!(list("up:///n/*"), "up:///n/a\t\t\t\nup:///n/b\t\t\t\nup:///n/c\t\t\t\n");
    assert_eq!(list("up:///n/d/*.md"), "up:///n/d/e.md\t\t\t\n");

    let mut session = serve_started(&scratch);
    let mut list = |glob| session.tool("list", json!({ "uri": glob })).to_string();
    assert_has(list("up:///**/*.md"), "up:///n/d/e.md");
    assert_has(list("up:///t/*"), "Template: up:///t/{id}");
    assert_has(list("up:///n/x*"), "Nothing matches.");
}

#[test]
#[ignore = "needs Python"]
fn a_glob_says_that_the_list_failed() {
    let scratch = scripted(json!({ "cursor": "loop" }), "");
    let said = serve(&scratch).tool("list", json!({ "uri": "up:///n/*" })).to_string();
    assert_has(said, "lacks resources of up:///");
}

#[test]
fn the_cap_of_a_mounted_server_is_passed_on() {
    let files = [("docs/a.md", "tea"), ("docs/b.md", "tea"), ("docs/c.md", "oolong")];
    let inner = Scratch::with(&format!("{DOCS}[limits]\nlisted = 2"), &files);
    let server = inner.listen();
    let outer = Scratch::with(&format!("{}search = true", by_url(&server.url)), &[]);
    let mut session = serve_started(&outer);
    for said in [
        session.pages()[0]["_meta"].to_string(),
        session.tool("list", json!({ "uri": "up:///" })).to_string(),
        session.tool("list", json!({ "uri": "up:///docs/c*" })).to_string(),
        session.read("search:///?q=oolong&mode=literal").to_string(),
    ] {
        assert_has(said, "Only some resources of up:/// are listed");
    }
}

#[test]
#[ignore = "needs Python"]
fn the_templates_of_a_slow_server_are_announced() {
    let scratch = scripted(json!({ "on_start": "slow", "templates": ["t://{id}"] }), "poll = '1h'");
    let mut session = serve(&scratch);
    session.subscribe_with_list(&[]);
    session.list_changed();
    assert_has(session.call("resources/templates/list", json!({})).to_string(), "up:///t/{id}");
}

#[test]
#[ignore = "needs Python"]
fn search_does_not_advise_a_grep_of_the_overview() {
    let scratch = scripted(json!({ "resources": ["n://a"] }), "");
    let nothing = serve_started(&scratch).read("search:///?q=assam&mode=literal");
    assert_has(notices(&nothing), "content of up:/// (read each resource with ?grep=TEXT)");
}
