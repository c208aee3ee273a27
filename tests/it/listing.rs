//! The order, the pages and the cap of `resources/list`.

use crate::harness::*;

const TWO_SOURCES: &str = "
    sources.a = { kind = 'files', path = 'a' }
    sources.b = { kind = 'files', path = 'b', mount = 'metrics://server/' }
    resources = [{ uri = 'x://fixed', text = '' }]
";

#[test]
fn declared_come_first_then_roots_then_files_from_shallow_to_deep() {
    let files = [("a/d/e/3", ""), ("a/d/2", ""), ("a/z", ""), ("b/1", ""), ("b/d/2", "")];
    let expected = [
        "x://fixed",
        "a:///",
        "metrics://server/",
        "a:///z",
        "metrics://server/1",
        "a:///d/2",
        "metrics://server/d/2",
        "a:///d/e/3",
    ];
    let pages = Scratch::with(TWO_SOURCES, &files).serve().pages();
    assert_eq!(column(&pages[0]["resources"], "uri"), expected);
    assert!(pages[0]["_meta"]["resourcery/capped"].is_null());

    let scratch = Scratch::with(&format!("limits.listed = 5{TWO_SOURCES}"), &files);
    let mut session = scratch.serve();
    assert_eq!(session.uris(), expected[..5]);
    assert_eq!(session.pages()[0]["_meta"]["resourcery/capped"], true);
    assert_eq!(session.text("a:///d/e/3"), "");
}

fn with_many(limits: &str) -> Scratch {
    let scratch = Scratch::with(&format!("{limits}{TWO_SOURCES}"), &[]);
    for number in 0..300 {
        for folder in ["a", "b", "a/d", "b/d"] {
            scratch.write(&format!("{folder}/{number:03}"), "");
        }
    }
    scratch
}

#[test]
fn the_cap_is_a_thousand_unless_lifted() {
    assert_eq!(with_many("").serve().uris().len(), 1000);
    let mut all = with_many("limits.listed = 'all'").serve().uris();
    all.sort();
    all.dedup();
    assert_eq!(all.len(), 1203);
}

#[test]
fn pages_keep_the_order_of_levels_sources_and_paths() {
    let names = |folder: &'static str| (0..300).map(move |number| format!("{folder}{number:03}"));
    let scratch = with_many("limits.listed = 'all'");
    names("a/e/").chain(names("a/d/f/")).for_each(|path| scratch.write(&path, ""));
    let folders =
        ["a:///", "metrics://server/", "a:///d/", "a:///e/", "metrics://server/d/", "a:///d/f/"];
    assert_eq!(scratch.serve().uris()[3..], Vec::from_iter(folders.into_iter().flat_map(names)));
}

#[test]
fn a_cursor_survives_changes_and_a_restart() {
    let scratch = with_many("");
    let first = scratch.serve().call("resources/list", json!({}));
    assert_eq!(column(&first["resources"], "uri").last().unwrap(), "a:///246");
    for gone in ["a/000", "a/001", "a/246"] {
        std::fs::remove_file(scratch.path(gone)).unwrap();
    }
    let second = scratch.serve().call("resources/list", json!({ "cursor": first["nextCursor"] }));
    assert_eq!(second["resources"][0]["uri"], "a:///247");
}

#[test]
fn a_forged_cursor_is_refused_and_the_server_goes_on() {
    let scratch = with_many("");
    let mut session = scratch.serve();
    let real = session.call("resources/list", json!({}))["nextCursor"].as_str().unwrap().to_owned();
    for cursor in ["nonsense", "250", "AAAAAAAA", &real[1..], &real.replacen(|_| true, "A", 1)] {
        for method in ["resources/list", "resources/templates/list", "tools/list"] {
            assert_eq!(
                session.request(method, json!({ "cursor": cursor }))["error"]["code"],
                -32602,
                "{cursor}"
            );
        }
    }
    assert_eq!(session.uris().len(), 1000);
}

#[test]
fn a_uri_is_listed_once_whoever_claims_it() {
    let config = format!("{DOCS}[[resources]]\nuri = 'docs://a.md'\ntext = 'declared'");
    let scratch = Scratch::with(&config, &[("docs/a.md", "file"), ("docs/sub/b.md", "")]);
    assert_eq!(scratch.serve().uris(), ["docs://a.md", "docs:///", "docs:///sub/b.md"]);
    let nested = Session::stdio(
        scratch.command(&["serve", "docs", "docs/sub", "docs/", "docs/a.md"]),
        MODERN,
    )
    .uris();
    assert_eq!(nested.len(), 4, "{nested:?}");
}

#[test]
fn a_long_enumeration_leaves_the_roots_on_the_first_page() {
    let config =
        format!("{DOCS}[[resources]]\nuri = 'n://{{n}}'\ntext = ''\nlist.from = 'docs:///n.json'");
    let scratch = Scratch::with(
        &config,
        &[("docs/n.json", &json!((0..2000).collect::<Vec<_>>()).to_string())],
    );
    let first = column(&scratch.serve().pages()[0]["resources"], "uri");
    assert_eq!((first[0].as_str(), first.last().unwrap().as_str()), ("n://0", "docs:///"));
}

fn with_declared(numbers: impl Iterator<Item = usize>, extra_config: &str) -> Scratch {
    let declare =
        |number| format!("[[resources]]\nuri = 'n://{}/{number}'\ntext = ''\n", number % 2);
    let declared = String::from_iter(numbers.map(declare));
    let config = format!("limits.listed = 'all'\n{DOCS}{declared}{extra_config}");
    Scratch::with(&config, &[("docs/a.md", "")])
}

#[test]
fn declared_resources_go_on_from_page_to_page() {
    let token = "[[auth.tokens]]\nname = 'guest'\ntoken = 'guest-token'\nallow = 'n://1/*'";
    let scratch = with_declared(0..1000, token);
    let declared = Vec::from_iter((0..1000).map(|number| format!("n://{}/{number}", number % 2)));
    let uris = scratch.serve().uris();
    assert_eq!(uris[..1000], declared);
    assert_eq!(uris[1000..], ["docs:///", "docs:///a.md"]);

    let server = scratch.listen();
    let odd = Session::http_as(&server.url, MODERN, Some("guest-token")).uris();
    assert!(odd.iter().eq(declared.iter().skip(1).step_by(2)));
}

#[test]
fn a_cursor_among_declared_resources_survives_another_config() {
    let first = with_declared(0..300, "").serve().call("resources/list", json!({}));
    for gone in [0, 249] {
        let replica = with_declared((0..300).filter(|number| *number != gone), "");
        let second =
            replica.serve().call("resources/list", json!({ "cursor": first["nextCursor"] }));
        assert_eq!(second["resources"][0]["uri"], "n://0/250");
    }
}
