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

#[test]
#[ignore = "needs Node and Chromium"]
fn it_works_in_a_browser() {
    let mut npm = Command::new("npm");
    npm.arg("test").env("RESOURCERY", env!("CARGO_BIN_EXE_resourcery"));
    Run::of(npm.current_dir(repository().join("tests/browser"))).ok();
}
