//! The reference's table of parameters, against those that the binary names in its errors.

use std::collections::BTreeSet;

use super::page::Page;
use crate::harness::*;

/// Each kind of source whose URIs have parameters of their own.
const SOURCES: &str = "
    [sources.git]\nkind = 'git'\npath = '.'
    [sources.logs]\nkind = 'logs'\nstreams.app = 'app.log'
    [sources.web]\nkind = 'web'\nallow = ['localhost']";

#[test]
fn the_table_has_every_parameter_and_no_other() {
    let scratch = Scratch::with(&format!("{DOCS}{SOURCES}"), &[("docs/a.md", ""), ("app.log", "")]);
    let mut session = scratch.serve();
    let mut known_to = |uri: &str| {
        let error = session.refusal(uri);
        let names = error.split_once("known: ").unwrap().1.split(['.', ';']).next().unwrap();
        Vec::from_iter(names.split(", ").map(str::to_owned))
    };
    let views = known_to("docs:///a.md?as=zzzzzz");
    let mut known = BTreeSet::from_iter(views.iter().map(|view| format!("as={view}")));
    for uri in [
        "docs:///a.md",
        "git:///blame/a.md",
        "git:///commits",
        "git:///commits/HEAD",
        "git:///diff",
        "git:///files",
        "logs:///app",
        "query:///",
        "search:///",
        "web:///",
    ] {
        known.extend(known_to(&format!("{uri}?zzzzzz=1")).into_iter().filter(|name| name != "as"));
    }

    let page = Page::at(repository().join("docs/reference/uris.md"));
    let table = page.text.split_once("| Parameter |").unwrap().1.split("\n\n").next().unwrap();
    let mut listed = Vec::new();
    for row in table.lines().skip(2) {
        let (name, example) = (row.split('`').nth(1).unwrap(), row.rsplit('`').nth(1).unwrap());
        assert!(example.split(['?', '&']).any(|part| part.starts_with(name)), "{row}");
        listed.push(name.to_owned());
    }
    listed.sort();
    assert_eq!(listed, Vec::from_iter(known));
}
