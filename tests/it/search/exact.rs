use std::collections::BTreeSet;
use std::process::Command;

use super::{found, search_uri};
use crate::harness::*;

#[test]
#[ignore = "needs ripgrep"]
fn literal_and_regex_find_the_lines_that_ripgrep_does() {
    let root = repository().join("crates");
    let scratch = Scratch::with(
        &format!("[sources.code]\nkind = 'files'\npath = '{}'\nredact = false", root.display()),
        &[],
    );
    let mut session = scratch.serve();
    for (mode, query) in [
        ("literal", "MAX_whole"),
        ("literal", "[u8; 4]"),
        ("literal", "GRÖßER"),
        ("regex", r"^pub fn \w+<"),
        ("regex", r"\d{4}_?\d{3}\b|(?i)ünï"),
        ("regex", r"\);\s+//.*$"),
    ] {
        let flags: &[&str] =
            if mode == "literal" { &["--fixed-strings", "--ignore-case"] } else { &[] };
        let mut ripgrep = Command::new("rg");
        ripgrep
            .args(["--no-config", "--line-number", "--hidden"])
            .args(flags)
            .args(["--regexp", query, "."])
            .current_dir(&root);
        let place = |line: &str| line[2..].splitn(3, ':').take(2).collect::<Vec<_>>().join(":");
        let expected: BTreeSet<String> = Run::of(&mut ripgrep).out.lines().map(place).collect();

        let mut ours = BTreeSet::new();
        for part in session.parts(&search_uri(query, None, Some(mode), Some(7))) {
            for hit in serde_json::from_str::<Value>(&part).unwrap()["hits"].as_array().unwrap() {
                assert!(ours.insert(format!("{}:{}", hit["title"].as_str().unwrap(), hit["line"])));
            }
        }
        assert_eq!(ours, expected, "{query}");
    }
}

#[test]
fn they_are_never_stale_and_build_no_index() {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "")]);
    let mut session = scratch.serve();
    for number in 0..5 {
        scratch.write("docs/a.md", format!("Version {number}\r\n"));
        assert_eq!(found(&mut session, &format!("n {number}$"), "regex"), ["docs:///a.md"]);
    }
    assert!(!scratch.path(CACHES).exists());
}

#[test]
fn a_source_that_stalls_leaves_an_incomplete_answer() {
    let upstream = Upstream::raw(|_, _| std::thread::sleep(PATIENCE));
    let config = format!(
        "{DOCS}[sources.api]\nkind = 'http'\nurl = '{}'\npaths = '/a'\nsearch = true\n[limits]\ntimeout = '3s'",
        upstream.url
    );
    let scratch = Scratch::with(&config, &[("docs/a.md", "tea")]);
    let mut session = scratch.serve();
    let answer = session.json("search:///?q=tea&mode=literal");
    assert_eq!(
        (&answer["hits"][0]["uri"], &answer["complete"]),
        (&json!("docs:///a.md"), &json!(false))
    );

    let id = session.send(
        "resources/read",
        json!({ "uri": "search:///?q=tea", "_meta": { "progressToken": "p" } }),
    );
    let progress = session.wait_for(|message| message["method"] == "notifications/progress");
    assert_eq!(
        (&progress["params"]["progressToken"], &progress["params"]["message"]),
        (&json!("p"), &json!("Indexing"))
    );
    let reply = session.wait_for(|message| message["id"] == id);
    assert_has(
        reply["result"]["contents"][0]["text"].as_str().unwrap(),
        r#""complete":false,"indexing":true"#,
    );
}
