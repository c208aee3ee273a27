//! The explorer: how its files are served, and the tests in `tests/browser`.

use std::process::Command;

use crate::harness::*;

#[test]
fn the_page_needs_no_token_and_runs_only_its_own_scripts() {
    let scratch = Scratch::with("[[auth.tokens]]\nname = 'a'\ntoken = 'a-token'", &[]);
    let server = scratch.listen();
    let page = get(&server.at("/")).send().unwrap();
    assert_has(
        page.headers()["content-security-policy"].to_str().unwrap(),
        "default-src 'none'; script-src 'self';",
    );
    assert_has(page.text().unwrap(), "<script type=\"module\"");
    assert_eq!(get(&server.at("/explorer/none.js")).send().unwrap().status(), 404);
}

#[test]
fn the_page_works_under_any_name_that_the_server_has() {
    let scratch = Scratch::with("server.hosts = 'context.example.com'", &[]);
    let server = scratch.listen();
    let status = |host: &str, origin: &str| {
        let request = stateless(&server.url, "resources/list", json!({}));
        request.header("host", host).header("origin", origin).send().unwrap().status()
    };
    assert_eq!(status("context.example.com", "https://context.example.com"), 200);
    assert_eq!(status("context.example.com", "https://other.example.com"), 403);
    assert_eq!(status("other.example.com", "https://other.example.com"), 403);
}

/// The typed content of the first item at `uri`.
fn preview(session: &mut Session, uri: &str) -> Value {
    let params = json!({ "uri": uri, "_meta": { "resourcery/preview": true } });
    let result = &session.request("resources/read", params)["result"];
    serde_json::from_str(result["contents"][0]["text"].as_str().unwrap()).unwrap()
}

#[test]
fn a_preview_of_an_alias_has_nothing_that_the_alias_leaves_out() {
    let config =
        format!("{DOCS}\n[[resources]]\nuri = 'part://a'\nfrom = 'docs:///a.md?lines=5-7'");
    let text =
        "# Private\n\n| Private |\n|---|\n| [Public][far] |\n\n# Open\n\n[far]: private.md\n";
    let scratch = Scratch::with(&config, &[("docs/a.md", text)]);
    let mut session = scratch.serve();
    assert_has(preview(&mut session, "docs:///a.md?lines=5-7").to_string(), "Private");
    for uri in ["part://a", "part://a?lines=1-2", "part://a?tail=3", "part://a?as=text"] {
        let typed = preview(&mut session, uri).to_string();
        assert_has(&typed, "Public");
        assert_lacks(typed.to_lowercase(), "private");
    }
}

#[test]
fn a_preview_is_masked() {
    let secret = "ghp_0123456789abcdefghijABCDEFGHIJ012345";
    let files = [
        ("docs/a.md", format!("# Key {secret}\n\n| {secret} |\n|---|\n| a |\n\n# End\n")),
        ("docs/a.csv", format!("name,password\n{secret},hunter2x\n")),
        ("docs/a.json", r#"{"password": 91827364, "port": 1}"#.to_owned()),
        ("docs/a.py", format!("def a(key='{secret}'):\n    pass\n")),
    ];
    let scratch = Scratch::with(DOCS, &files.each_ref().map(|(name, text)| (*name, text.as_str())));
    let mut session = scratch.serve();
    for name in ["a.md", "a.md?lines=5", "a.csv", "a.json", "a.py"] {
        let typed = preview(&mut session, &format!("docs:///{name}")).to_string();
        assert_has(&typed, "[REDACTED:");
        [secret, "hunter2x", "91827364"].iter().for_each(|secret| assert_lacks(&typed, secret));
    }
}

#[test]
fn a_value_completes_by_the_name_of_its_resource() {
    let config = format!(
        "{DOCS}\n[[resources]]\nuri = 'tea://{{sku}}'\ntext = '{{sku}}'\n\
         list = {{ from = 'docs:///teas.json', name = '{{label}}' }}"
    );
    let teas = json!([
        { "sku": "A-1", "label": "Green Sencha" },
        { "sku": "B-2", "label": "Assam" },
        { "sku": "SEN-3", "label": "Senchado" },
    ]);
    let scratch = Scratch::with(&config, &[("docs/teas.json", &teas.to_string())]);
    let mut session = scratch.serve();
    assert_eq!(session.complete("tea://{sku}", "sku", "assam"), ["B-2"]);
    // A value that matches by itself comes first, and only once.
    assert_eq!(session.complete("tea://{sku}", "sku", "sen"), ["SEN-3", "A-1"]);
    assert!(session.complete("tea://{sku}", "sku", "oolong").is_empty());
}

fn test_in(browser: &str) {
    let mut npm = Command::new("npm");
    npm.arg("test").env("RESOURCERY", env!("CARGO_BIN_EXE_resourcery")).env("BROWSER", browser);
    Run::of(npm.current_dir(repository().join("tests/browser"))).ok();
}

#[test]
#[ignore = "needs Node, Chromium and nginx"]
fn it_works_in_chromium() {
    test_in("chromium");
}

#[test]
#[ignore = "needs Node, Firefox and nginx"]
fn it_works_in_firefox() {
    test_in("firefox");
}
