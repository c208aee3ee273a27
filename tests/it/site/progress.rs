//! What is said while the copy is incomplete.

use super::*;

/// A read waits a sixth of this for a fetch.
const SHORT_WAIT: &str = "[limits]\ntimeout = '12s'";

#[test]
fn every_answer_says_that_the_first_fetch_is_not_done() {
    let site = Site::small();
    site.page("/docs/", "Home", &["a.html", "slow.html"]);
    site.page("/docs/unlinked.html", "Oolong", &[]);
    site.set("/docs/slow.html", 0, "", "");
    let bundle = "[[resources]]\nuri = 'all://pages'\nfrom = ['site:///**']";
    let mut session = site.scratch(&format!("{bundle}\n{SHORT_WAIT}")).serve();
    eventually(|| notices(&session.read("site:///")).contains("(2 of 3 known pages)"));
    for uri in ["site:///?as=tree", "search:///?q=bancha", "search:///?q=bancha&mode=literal"] {
        assert_has(notices(&session.read(uri)), "still being fetched");
    }
    assert_eq!(session.json("search:///?q=bancha")["complete"], false);
    assert_has(session.read("all://pages").to_string(), "pages may be missing");
    assert_has(
        session.call("resources/list", json!({})).to_string(),
        "lacks resources of site:///",
    );
    for arguments in [json!({}), json!({ "uri": "site:///" }), json!({ "uri": "site:///**/b.md" })]
    {
        assert_has(session.tool("list", arguments).to_string(), "being fetched");
    }
    assert_has(session.refusal("site:///guide"), "not complete");

    assert_has(session.text("site:///unlinked.md"), "About Oolong");
    session.miss("site:///invented.md");
    session.subscribe_with_list(&[]);
    site.page("/docs/slow.html", "Slow", &["guide/b.html"]);
    session.list_changed();
    wait_for_fetch(&mut session);
    assert_eq!(hits(&mut session, "bancha"), ["site:///guide/b.md"]);
    assert_eq!(session.json("search:///?q=bancha")["complete"], true);
}

#[test]
fn a_command_leaves_its_work_for_the_next_and_search_waits_for_all_of_it() {
    let site = Site::small();
    site.set("/docs/guide/b.html", 0, "", "");
    let scratch = site.scratch(SHORT_WAIT);
    assert_has(scratch.run(&["read", "site:///a.md"]).ok(), "About Assam");
    eventually(|| {
        let run = scratch.run(&["read", "site:///?as=tree"]);
        assert_has(&run.err, "still being fetched");
        run.err.contains("(2 of 3")
    });

    site.server.asked();
    std::thread::scope(|threads| {
        let search = threads.spawn(|| scratch.run(&["search", "bancha"]).ok());
        std::thread::sleep(std::time::Duration::from_secs(4));
        site.page("/docs/guide/b.html", "Bancha", &[]);
        assert_has(search.join().unwrap(), "site:///guide/b.md");
    });
    assert!(!site.server.targets().contains(&"/docs/a.html".to_owned()));
}

#[test]
fn a_cap_is_reported_and_can_be_raised() {
    let site = Site::small();
    let scratch = site.scratch("max_pages = 2");
    assert_has(scratch.run(&["index"]).err, "the limit of 2 pages, with 1 link not followed");
    let mut session = fetched(&scratch);
    assert_eq!(session.uris().len(), 3);
    assert_has(notices(&session.read("search:///?q=sencha")), "Raise `max_pages`");

    scratch.write("resourcery.toml", config(&site.url("/docs/"), "max_pages = 3"));
    assert_lacks(scratch.run(&["index"]).err, "limit");
    assert_eq!(paths(&mut fetched(&scratch)), "a.md guide/b.md index.md");
}

#[test]
fn a_page_that_failed_is_named_and_tried_again() {
    let site = Site::small();
    site.set("/docs/a.html", 500, "", "");
    let scratch = site.scratch("");
    let failure = format!("1 page could not be fetched: {}", site.url("/docs/a.html"));
    for command in [
        &["index"][..],
        &["search", "assam"],
        &["read", "site:///"],
        &["list", "site:///"],
        &["check"],
    ] {
        let run = scratch.run(command);
        assert_has(run.out + &run.err, &failure);
    }
    assert_has(scratch.serve().refusal("site:///a.md"), "answered 500");

    site.page("/docs/a.html", "Assam", &[]);
    let run = scratch.run(&["search", "assam"]);
    assert_lacks(&run.err, "could not");
    assert_has(run.ok(), "site:///a.md");
}

#[test]
fn a_site_that_fails_midway_is_left_alone_and_finished_later() {
    let site = Site::new();
    let links = Vec::from_iter((0..100).map(|number| format!("/docs/p{number}.html")));
    site.page("/docs/", "Home", &Vec::from_iter(links.iter().map(String::as_str)));
    links.iter().for_each(|link| site.set(link, 500, "", ""));
    let scratch = site.scratch("");
    let run = scratch.run(&["index"]);
    assert_eq!(run.code, 1);
    assert_has(run.err, "Only 1 of 101 known pages were fetched before the site failed");
    assert!(site.server.targets().iter().filter(|target| links.contains(target)).count() <= 30);

    // The pages that failed first stay broken.
    links[30..].iter().for_each(|link| site.page(link, link, &[]));
    eventually(|| scratch.run(&["index"]).err.contains("30 pages could not be fetched"));
    assert_eq!(fetched(&scratch).uris().len(), 72);
}

#[test]
fn a_sitemap_that_fails_is_reported() {
    let site = Site::new();
    site.page("/documentation/", "Home", &[]);
    site.set("/sitemap.xml", 200, "", "<urlset><url></urlset>");
    let mut session = fetched(&Scratch::with(&config(&site.url("/documentation/"), ""), &[]));
    assert_has(notices(&session.read("site:///")), "/sitemap.xml (it is damaged");
}

#[test]
fn a_site_that_has_never_answered_is_an_error_until_it_does() {
    let site = Site::small();
    site.set("/robots.txt", 500, "", "");
    let scratch = site.scratch("");
    let run = scratch.run(&["index"]);
    assert_eq!(run.code, 1);
    assert_has(run.err, "gives 500");
    let mut session = fetched(&scratch);
    assert_has(session.refusal("site:///"), "gives 500");
    assert_has(session.refusal("site:///a.md"), "gives 500");
    assert_has(notices(&session.read("search:///?q=assam")), "could not be searched");

    site.set("/robots.txt", 404, "", "");
    eventually(|| hits(&mut session, "assam") == ["site:///a.md"]);
}
