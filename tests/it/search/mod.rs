//! `search:///`, its tool and its command, and fuzzy completion.

mod completion;
mod coverage;
mod engine;
mod exact;
mod gaps;
mod index;
mod indexing;
#[cfg(target_os = "linux")]
mod load;
mod meaning;
mod narrowing;
mod passages;
mod ranking;
mod shared;
mod shortlist;

use engine::{Engine, on_both_engines};
use resourcery_core::search_uri_with;

use crate::harness::*;

fn search_uri(query: &str, within: Option<&str>, mode: Option<&str>, limit: Option<u64>) -> String {
    let limit = limit.map(|limit| limit.to_string());
    search_uri_with(query, &[("in", within), ("mode", mode), ("limit", limit.as_deref())])
}

on_both_engines! {
    the_resource_the_tool_and_the_command_give_the_same_hits
    bad_input_says_what_to_change_and_any_other_text_is_a_query
    hits_beyond_the_limit_or_the_budget_come_by_next_uri
}

fn with_cache(scratch: &Scratch, cache: &str) -> Session {
    let mut command = scratch.command(&["serve"]);
    // Linux, Windows and macOS each take the cache folder from one of these.
    command
        .envs(["XDG_CACHE_HOME", "LOCALAPPDATA", "HOME"].map(|name| (name, scratch.path(cache))));
    Session::stdio(command, MODERN)
}

/// The whole answer, once indexing has finished.
fn answer_to(session: &mut Session, uri: &str) -> Value {
    let mut answer = Value::Null;
    eventually(|| {
        answer = session.json(uri);
        answer["indexing"].is_null()
    });
    answer
}

/// The URIs of the hits of a complete answer, without their lines.
fn found(session: &mut Session, query: &str, mode: &str) -> Vec<String> {
    let answer = answer_to(session, &search_uri(query, None, Some(mode), Some(100)));
    assert_eq!(answer["complete"], true, "{answer}");
    let whole =
        |uri: String| uri.split("lines=").next().unwrap().trim_end_matches(['?', '&']).to_owned();
    column(&answer["hits"], "uri").into_iter().map(whole).collect()
}

fn tool_text(session: &mut Session, arguments: Value) -> String {
    column(&session.tool("search", arguments)["content"], "text").concat()
}

fn ranked(session: &mut Session, query: &str) -> Vec<String> {
    found(session, query, "ranked")
}

fn the_resource_the_tool_and_the_command_give_the_same_hits(engine: &Engine) {
    let scratch = Scratch::with(
        DOCS,
        &[("docs/a b.md", "# Tea\n\nSteep it briefly.\n"), ("docs/c.md", "Coffee")],
    );
    let mut session = engine.serve(&scratch);
    let expected = json!({
        "hits": [{ "uri": "docs:///a%20b.md", "title": "a b.md", "snippet": "Steep it briefly.", "line": 3 }],
        "complete": true,
    });
    let mut with_passage = expected.clone();
    with_passage["hits"][0]["section"] = json!("Tea");
    with_passage["hits"][0]["text"] = json!("# Tea\n\nSteep it briefly.");
    assert_eq!(session.json("search:///?q=steeping"), with_passage);
    let line = "docs:///a%20b.md line 3 - Steep it briefly.";
    assert_eq!(
        tool_text(&mut session, json!({ "query": "steep", "in": "docs" })),
        format!("{line}\n  # Tea\n  Steep it briefly.")
    );
    assert_eq!(scratch.run(&["search", "how", "to", "steep"]).ok(), format!("{line}\n"));
    let printed = scratch.run(&["search", "--json", "--mode", "regex", "St.ep"]).ok();
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), expected);
    assert_eq!(session.text("search:///?q=steep&select=$.hits[*].line"), "[3]");
}

fn bad_input_says_what_to_change_and_any_other_text_is_a_query(engine: &Engine) {
    let scratch = Scratch::with(DOCS, &[("docs/sub/a.md", "tea")]);
    let mut session = engine.serve(&scratch);
    for (query, cause) in [
        ("", "the query is empty"),
        ("q=%20", "the query is empty"),
        ("q=(&mode=regex", "`q` is not a usable regular expression"),
        ("q=a&mode=fuzzy", "ranked, literal, regex"),
        ("q=a&limit=0", "from 1 to 1000"),
        ("q=a&in=notes:///", "docs:///"),
        ("q=a&in=docs:///su", "there is nothing"),
    ] {
        assert_has(session.refusal(&format!("search:///?{query}")), cause);
    }
    for query in
        ["tea AND (", "title:tea", "\"tea", "-tea^2 *", "tea\0 [a TO b]", &"tea ".repeat(1000)]
    {
        assert_eq!(ranked(&mut session, query), ["docs:///sub/a.md"], "{query}");
    }
    assert!(ranked(&mut session, "?!").is_empty());
}

fn hits_beyond_the_limit_or_the_budget_come_by_next_uri(engine: &Engine) {
    let scratch = Scratch::with(&format!("{DOCS}[limits]\nread = 700"), &[]);
    (0..45).for_each(|number| {
        scratch.write(&format!("docs/{}/{number}.md", number % 3), "tea\nand tea\n")
    });
    let mut session = engine.serve(&scratch);
    for (query, total) in [
        ("limit=4", 45),
        ("limit=100", 45),
        ("mode=literal&limit=3", 90),
        ("mode=regex&in=docs:///1", 30),
    ] {
        let parts = session.parts(&format!("search:///?q=tea&{query}"));
        assert!(parts.len() > 2 && parts.iter().all(|part| part.len() <= 700));
        let hits = parts.iter().flat_map(|part| {
            serde_json::from_str::<Value>(part).unwrap()["hits"].as_array().unwrap().clone()
        });
        let hits: Vec<String> = hits.map(|hit| hit.to_string()).collect();
        assert_eq!(
            (hits.len(), std::collections::HashSet::<&String>::from_iter(&hits).len()),
            (total, total),
            "{query}"
        );
    }
    assert_eq!(scratch.run(&["search", "tea", "--limit", "40"]).ok().lines().count(), 40);
}

#[test]
fn a_search_can_be_subscribed_to() {
    let scratch = Scratch::with(
        &format!(
            "{DOCS}[[resources]]\nuri = 'todo://'\nfrom = 'search:///?q=TODO&mode=literal&in=docs'\npoll = '50ms'"
        ),
        &[("docs/a.md", "")],
    );
    let mut session = scratch.serve();
    session.subscribe(&["todo://"]);
    scratch.write("docs/a.md", "TODO");
    session.updated("todo://");
    assert_eq!(session.json("todo://")["hits"][0]["uri"], "docs:///a.md");
}

#[test]
fn pages_of_text_can_be_joined_and_an_empty_last_one_denies_no_hit() {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "tea"), ("docs/b.md", "tea")]);
    let (mut session, uri) = (scratch.serve(), "search:///?q=tea&mode=literal&form=text&limit=1");
    assert_eq!(session.parts(uri).concat(), "docs:///a.md line 1 - tea\ndocs:///b.md line 1 - tea");
    let next = next_uri(&session.read(uri)).unwrap();
    scratch.remove("docs/b.md");
    assert_eq!(session.text(&next), "There are no more hits in what was searched.");
}
