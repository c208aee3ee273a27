//! The copy on disk: refreshing it, sharing it, and doing without the site.

use std::path::PathBuf;

use super::*;

const OFTEN: &str = "refresh = '200ms'";
const ALL: &str = "a.md guide/b.md index.md";

/// The files of the only copy in the cache folder.
fn files(scratch: &Scratch) -> Vec<PathBuf> {
    let list = |folder: PathBuf| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    list(scratch.path(CACHES).join("resourcery/sites"))
        .filter(|path| path.is_dir())
        .flat_map(list)
        .collect()
}

#[test]
fn a_refresh_is_conditional_and_subscribers_and_search_get_its_changes() {
    let site = Site::small();
    let scratch = site.scratch(OFTEN);
    let mut session = fetched(&scratch);
    site.server.asked();
    let is_conditional = |asked: &ReceivedRequest| {
        asked.target == "/docs/a.html" && asked.headers.contains_key("if-none-match")
    };
    eventually(|| site.server.asked().iter().any(is_conditional));
    assert_eq!(hits(&mut session, "assam"), ["site:///a.md"]);

    session.subscribe(&["site:///a.md", "site:///guide/b.md"]);
    site.page("/docs/c.html", "Ceylon", &[]);
    site.page("/docs/a.html", "Darjeeling", &["c.html"]);
    session
        .follow("site:///a.md", Some("# Darjeeling\n\nAbout Darjeeling. [link](site:///c.md)\n"));
    eventually(|| hits(&mut session, "ceylon") == ["site:///c.md"]);
    assert!(hits(&mut session, "assam").is_empty());

    site.set("/docs/guide/b.html", 404, "", "");
    session.follow("site:///guide/b.md", None);
    assert_eq!(paths(&mut session), "a.md c.md index.md");
    assert!(hits(&mut session, "bancha").is_empty());
    // It returns although the page that links to it has not changed.
    site.page("/docs/guide/b.html", "Bancha", &[]);
    eventually(|| paths(&mut session).contains("guide/b.md"));
}

#[test]
fn no_kind_of_outage_empties_the_copy() {
    for (status, headers, body) in [
        (500, "", ""),
        (404, "", ""),
        (403, "", ""),
        (200, HTML, "<link href=/docs/a.css><h1>Back soon</h1>"),
        (302, "Location: /login\n", ""),
    ] {
        let site = Site::small();
        let scratch = site.scratch("refresh = '1ms'");
        scratch.run(&["index"]).ok();
        site.break_down(status, headers, body);
        let run = scratch.run(&["index"]);
        assert_eq!(run.code, 1, "{status}");
        assert_has(run.err, "was fetched less than a minute ago. It cannot be refreshed: ");
        assert_has(scratch.run(&["search", "bancha"]).ok(), "site:///guide/b.md");
        let run = scratch.run(&["read", "site:///index.md"]);
        assert_has(&run.err, "less than a minute ago. It cannot be refreshed: ");
        assert_has(run.ok(), "About Home");
        assert_has(
            scratch.run(&["read", "site:///?as=tree"]).ok(),
            "a.md\nguide/\n  b.md\nindex.md",
        );
    }
}

#[test]
fn a_fresh_copy_needs_no_request_and_says_its_age() {
    let site = Site::small();
    let scratch = site.scratch("");
    scratch.run(&["index"]).ok();
    site.break_down(500, "", "");
    site.server.asked();
    let mut session = scratch.serve();
    assert_eq!(paths(&mut session), ALL);
    for uri in ["site:///", "site:///a.md", "search:///?q=assam"] {
        assert_has(notices(&session.read(uri)), "less than a minute ago.");
    }
    assert!(site.server.targets().is_empty());
    assert_has(
        session.miss("site:///c.md"),
        "it was not on the site less than a minute ago, and now",
    );
    assert_has(scratch.run(&["check"]).ok(), "0 errors, 1 warning");
}

#[test]
fn two_processes_fetch_a_site_once() {
    let site = Site::small();
    site.set("/docs/a.html", 0, "", "");
    let scratch = site.scratch("");
    let (mut first, mut second) = (scratch.serve(), scratch.serve());
    first.uris();
    eventually(|| paths(&mut second) == "guide/b.md index.md");
    site.page("/docs/a.html", "Assam", &[]);
    wait_for_fetch(&mut second);
    assert_eq!([paths(&mut first), paths(&mut second)], [ALL, ALL]);
    let targets = site.server.targets();
    assert_eq!(targets.iter().filter(|target| *target == "/docs/").count(), 1, "{targets:?}");
}

#[test]
fn a_process_takes_over_from_one_that_has_died() {
    let site = Site::small();
    site.set("/docs/a.html", 0, "", "");
    let scratch = site.scratch("");
    let (mut first, mut second) = (scratch.serve(), scratch.serve());
    first.uris();
    second.uris();
    drop(first);
    site.page("/docs/a.html", "Assam", &[]);
    wait_for_fetch(&mut second);
    assert_eq!(paths(&mut second), ALL);
}

#[test]
#[cfg(target_os = "linux")]
fn the_copy_is_private_and_rebuilds_what_is_damaged() {
    use std::os::unix::fs::PermissionsExt;
    let site = Site::small();
    let scratch = site.scratch("");
    scratch.run(&["index"]).ok();
    assert_eq!(files(&scratch).len(), 4);
    for path in files(&scratch).iter().flat_map(|file| file.ancestors().take(2)) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    for damages_index in [false, true] {
        for file in files(&scratch).iter().filter(|file| damages_index || !file.ends_with("index"))
        {
            let bytes = std::fs::read(file).unwrap();
            std::fs::write(file, bytes.to_ascii_uppercase()).unwrap();
        }
        assert_has(scratch.run(&["read", "site:///a.md"]).ok(), "About Assam");
        assert_has(scratch.run(&["search", "bancha", "--mode", "literal"]).ok(), "About Bancha");
    }

    site.page("/docs/a.html", "Darjeeling", &[]);
    scratch.write("resourcery.toml", config(&site.url("/docs/"), "refresh = '1ms'"));
    scratch.run(&["index"]).ok();
    assert_eq!(files(&scratch).len(), 4);
}
