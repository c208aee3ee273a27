//! `in`, `glob` and `exclude`, and text that has several URIs.

use std::sync::Mutex;
use std::sync::mpsc::channel;

use super::{Engine, answer_to, on_both_engines};
use crate::harness::*;

on_both_engines! {
    globs_and_paths_narrow_every_mode
    text_with_several_uris_is_found_once
}

const MODES: [&str; 3] = ["ranked", "literal", "symbol"];
const BREW: &str = "def brew():\n    pass\n";

/// The sorted URIs of the hits, without their views.
fn places(session: &mut Session, query: &str) -> String {
    let answer = answer_to(session, &format!("search:///?{query}"));
    let uris = column(&answer["hits"], "uri");
    let mut uris = Vec::from_iter(uris.iter().filter_map(|uri| uri.split('?').next()));
    uris.sort_unstable();
    uris.join(" ")
}

fn globs_and_paths_narrow_every_mode(engine: &Engine) {
    let files = ["docs/a.py", "docs/src/b.py", "docs/src/deep/c.pyi", "docs/tests/d.py"];
    let scratch = Scratch::with(DOCS, &files.map(|path| (path, BREW)));
    let (mut session, absolute) =
        (engine.serve(&scratch), format!("in={}", scratch.path("docs/tests").display()));
    for mode in MODES {
        for (narrowing, expected) in [
            ("glob=*.pyi", "src/deep/c.pyi"),
            ("glob=src/*.{py,pyi}", "src/b.py"),
            ("glob=*.py,!tests", "a.py src/b.py"),
            ("exclude=src,a.*", "tests/d.py"),
            ("in=src&glob=deep/*", "src/deep/c.pyi"),
            ("in=./src/deep/", "src/deep/c.pyi"),
            ("in=src/b.py", "src/b.py"),
            ("in=docs:///src/**/*.py", "src/b.py"),
            (&absolute, "tests/d.py"),
        ] {
            let found = places(&mut session, &format!("q=brew&mode={mode}&{narrowing}"));
            assert_eq!(found.replace("docs:///", ""), expected, "{mode} {narrowing}");
        }
        let none = session.read(&format!("search:///?q=brew&mode={mode}&glob=*.go"));
        assert_has(notices(&none), "No text has a path that passes `glob`");
    }
    assert_has(session.refusal("search:///?q=brew&glob=[a"), "a glob such as");
    assert_has(session.refusal("search:///?q=brew&in=deep"), "Did you mean: docs:///src/deep");
    let printed = scratch
        .run(&["search", "brew", "--glob", "*.py", "--exclude", "src", "--exclude", "tests"])
        .ok();
    assert_eq!(printed, "docs:///a.py line 1 - def brew():\n");
}

fn text_with_several_uris_is_found_once(engine: &Engine) {
    let config = format!(
        "{DOCS}[sources.project]\nkind = 'files'\npath = '.'\nexclude = '*.toml'
        [[resources]]\nuri = 'alias://'\nfrom = 'project:///docs/a.py?lines=1-2'\ndescription = 'How to steep'
        [[resources]]\nuri = 'file://a'\nfile = 'docs/a.py'
        [[resources]]\nuri = 'named://{{name}}'\nfile = 'docs/{{name}}.py'"
    );
    let scratch = Scratch::with(&config, &[("docs/a.py", BREW)]);
    let mut session = engine.serve(&scratch);
    for mode in MODES {
        for (narrowing, expected) in [
            ("", "docs:///a.py"),
            ("&in=project", "project:///docs/a.py"),
            ("&glob=docs/*", "docs:///a.py"),
            ("&glob=project:///docs/**", "docs:///a.py"),
            ("&exclude=docs", ""),
            (&format!("&exclude={}", scratch.path("docs/a.py").display()), ""),
            ("&in=file://a", "file://a"),
            ("&in=named://", "named://a"),
        ] {
            assert_eq!(
                places(&mut session, &format!("q=brew&mode={mode}{narrowing}")),
                expected,
                "{mode}"
            );
        }
    }
    assert_eq!(places(&mut session, "q=steep"), "alias://");
    assert_eq!(places(&mut session, "q=steep&mode=literal"), "alias://");
}

#[test]
fn a_search_within_one_source_does_not_wait_for_another() {
    let (release, released) = channel::<()>();
    let released = Mutex::new(released);
    let upstream = Upstream::start(move |_| {
        let _ = released.lock().unwrap().recv();
        answer(200, "", "brew")
    });
    let config = format!(
        "{DOCS}[sources.api]\nkind = 'http'\nurl = '{}'\npaths = '/motto'\nsearch = true",
        upstream.url
    );
    let scratch = Scratch::with(&config, &[("docs/a.py", BREW)]);
    let mut session = scratch.serve();
    let all = session.json("search:///?q=brew");
    assert_eq!(
        (&all["indexing"], column(&all["hits"], "uri")),
        (&json!(true), vec!["docs:///a.py".to_owned()])
    );
    assert_eq!(session.json("search:///?q=brew&in=docs")["complete"], true);
    drop(release);
    assert_eq!(places(&mut session, "q=brew"), "api:///motto docs:///a.py");
}
