//! When a site's list of pages is trusted, and when a page leaves the copy.

use super::*;

const LISTED: [&str; 4] = ["a.html", "b.html", "c.html", "d.html"];
const ALL: &str = "a.md b.md c.md d.md index.md";
const WITH_TAGS: &str = "a.md b.md c.md d.md index.md tags.md";
const ALWAYS: &str = "refresh = '1ms'";

/// A first page that links to [`LISTED`] and to `tags.html`.
fn site() -> Site {
    let site = Site::new();
    site.page("/docs/", "Home", &[&LISTED[..], &["tags.html"]].concat());
    for page in LISTED.iter().chain(&["tags.html"]) {
        site.page(&format!("/docs/{page}"), page, &[]);
    }
    site
}

fn list(site: &Site, name: &str, pages: &[&str]) {
    let urls = pages.iter().map(|page| site.url(&format!("/docs/{page}")));
    let body = match name {
        "llms.txt" => urls.map(|url| format!("- [Page]({url})\n")).collect(),
        _ => discovery::sitemap("urlset", "url", &Vec::from_iter(urls)),
    };
    site.set(&format!("/docs/{name}"), 200, "", body);
}

/// The paths in the copy once a refresh has ended.
fn refreshed(scratch: &Scratch) -> String {
    scratch.run(&["index"]).ok();
    Vec::from_iter(scratch.run(&["read", "site:///?as=tree"]).ok().split_whitespace()).join(" ")
}

#[test]
fn a_complete_list_is_all_that_is_fetched_and_answers_say_what_it_lacks() {
    for name in ["llms.txt", "sitemap.xml"] {
        let site = site();
        list(&site, name, &LISTED);
        let mut session = fetched(&site.scratch(""));
        assert_eq!(paths(&mut session), ALL, "{name}");
        let targets = site.server.targets().join(" ");
        assert_lacks(&targets, "tags");
        assert_eq!(targets.contains("sitemap"), name == "sitemap.xml");
        assert_has(notices(&session.read("search:///?q=tags")), "lacks 1 linked page");
        assert_has(session.text("site:///tags.md"), "About tags");
        assert_lacks(notices(&session.read("site:///")), "lacks");
        assert_eq!(paths(&mut fetched(&site.scratch("follow_links = true"))), WITH_TAGS);
    }
}

#[test]
fn a_partial_list_gives_way_to_the_sitemap_and_then_to_links() {
    let site = site();
    list(&site, "llms.txt", &["a.html"]);
    list(&site, "sitemap.xml", &LISTED);
    assert_eq!(paths(&mut fetched(&site.scratch(""))), ALL);
    // As on Read the Docs.
    list(&site, "sitemap.xml", &["", "../v1/"]);
    assert_eq!(paths(&mut fetched(&site.scratch(""))), WITH_TAGS);
}

#[test]
fn a_page_leaves_once_no_link_leads_to_it() {
    let site = site();
    site.page("/docs/a.html", "Assam", &["b.html"]);
    site.page("/docs/c.html", "Ceylon", &["d.html"]);
    site.page("/docs/d.html", "Darjeeling", &["c.html"]);
    let scratch = site.scratch(ALWAYS);
    assert_eq!(refreshed(&scratch), WITH_TAGS);
    site.page("/docs/", "Home", &["a.html"]);
    assert_eq!(refreshed(&scratch), "a.md b.md index.md");
    site.set("/docs/a.html", 500, "", "");
    assert_eq!(refreshed(&scratch), "a.md b.md index.md");
    site.page("/docs/", "Back soon", &[]);
    assert_eq!(refreshed(&scratch), "a.md b.md index.md");
}

#[test]
fn a_page_leaves_with_its_entry_but_not_with_a_list_that_fails() {
    let site = site();
    site.page("/docs/", "Home", &["a.html"]);
    list(&site, "llms.txt", &LISTED);
    let scratch = site.scratch(ALWAYS);
    assert_eq!(refreshed(&scratch), ALL);
    site.set("/docs/llms.txt", 500, "", "");
    assert_eq!(refreshed(&scratch), ALL);
    list(&site, "llms.txt", &LISTED[..2]);
    assert_eq!(refreshed(&scratch), "a.md b.md index.md");
}

#[test]
fn a_twin_is_refreshed_with_a_page_that_has_not_changed() {
    let site = Site::small();
    site.set("/docs/a.md", 200, MARKDOWN, "# Old twin");
    let scratch = site.scratch(ALWAYS);
    scratch.run(&["index"]).ok();
    site.set("/docs/a.md", 200, MARKDOWN, "# Newer twin");
    assert_has(scratch.run(&["search", "newer"]).ok(), "site:///a.md");
}
