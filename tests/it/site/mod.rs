//! The `site` source, against a scripted site and against the output of real generators.

mod copy;
mod discovery;
mod generators;
mod lists;
mod progress;

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex};

use crate::behaviour::{Fixture, HIDDEN, MANY, PART, long_text};
use crate::harness::*;

const HTML: &str = "Content-Type: text/html\n";
const MARKDOWN: &str = "Content-Type: text/markdown\n";
/// The target whose answer is given for every target that has none.
const OTHERS: &str = "*";

/// A status, headers and a body.
type Canned = (u16, String, Vec<u8>);

/// A site whose answers a test can change. It honours `If-None-Match`, and status 0 makes it wait.
struct Site {
    server: Upstream,
    answers: Arc<Mutex<HashMap<String, Canned>>>,
}

fn html(title: &str, links: &[&str]) -> String {
    let links: String = links.iter().map(|link| format!("<a href='{link}'>link</a> ")).collect();
    format!("<!doctype html><title>{title}</title><main><h1>{title}</h1><p>About {title}. {links}")
}

impl Site {
    fn new() -> Self {
        let answers = Arc::<Mutex<HashMap<String, Canned>>>::default();
        let known = answers.clone();
        let server = Upstream::start(move |asked| {
            let find = || {
                let all = known.lock().unwrap();
                all.get(&asked.target).or(all.get(OTHERS)).cloned()
            };
            while find().is_some_and(|(status, ..)| status == 0) {
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
            let Some((status, headers, body)) = find() else { return answer(404, HTML, "No") };
            let tag = format!("\"{}\"", BuildHasherDefault::<DefaultHasher>::new().hash_one(&body));
            match status == 200 && asked.headers.get("if-none-match") == Some(&tag) {
                true => answer(304, "", ""),
                false => answer(status, &format!("{headers}ETag: {tag}\n"), body),
            }
        });
        Self { server, answers }
    }

    /// A first page that links to `a.html` and `guide/b.html`.
    fn small() -> Self {
        let site = Self::new();
        site.page("/docs/", "Home", &["a.html", "guide/b.html"]);
        site.page("/docs/a.html", "Assam", &[]);
        site.page("/docs/guide/b.html", "Bancha", &[]);
        site
    }

    fn set(&self, target: &str, status: u16, headers: &str, body: impl AsRef<[u8]>) {
        let canned = (status, headers.to_owned(), body.as_ref().to_vec());
        self.answers.lock().unwrap().insert(target.to_owned(), canned);
    }

    fn page(&self, target: &str, title: &str, links: &[&str]) {
        self.set(target, 200, HTML, html(title, links));
    }

    fn redirect(&self, target: &str, location: &str) {
        self.set(target, 301, &format!("Location: {location}\n"), "");
    }

    /// Gives this one answer to everything.
    fn break_down(&self, status: u16, headers: &str, body: &str) {
        let canned = (status, headers.to_owned(), body.into());
        *self.answers.lock().unwrap() = HashMap::from([(OTHERS.to_owned(), canned)]);
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.server.url)
    }

    /// A folder whose config serves `/docs/` as `site:///`, with further `keys`.
    fn scratch(&self, keys: &str) -> Scratch {
        Scratch::with(&config(&self.url("/docs/"), keys), &[])
    }
}

fn config(url: &str, keys: &str) -> String {
    format!("[sources.site]\nkind = 'site'\nurl = '{url}'\n{keys}\n")
}

/// Waits for the end of the fetch that the server has begun, or begins now.
fn wait_for_fetch(session: &mut Session) {
    eventually(|| session.json("search:///?q=a&mode=literal")["indexing"] != true);
}

fn fetched(scratch: &Scratch) -> Session {
    let mut session = scratch.serve();
    wait_for_fetch(&mut session);
    session
}

/// The paths of the listed pages, in order and with spaces between them.
fn paths(session: &mut Session) -> String {
    let uris = session.uris();
    let mut paths = Vec::from_iter(uris.iter().filter_map(|uri| uri.strip_prefix("site:///")));
    paths.sort();
    paths.join(" ").trim().to_owned()
}

fn hits(session: &mut Session, query: &str) -> Vec<String> {
    let uris = column(&session.json(&format!("search:///?q={query}"))["hits"], "uri");
    uris.iter().map(|uri| uri.split('?').next().unwrap().to_owned()).collect()
}

pub(crate) fn fixture() -> Fixture {
    let site = Site::new();
    let mut links = Vec::from_iter((0..MANY).map(|number| format!("many/{number}.html")));
    links.iter().for_each(|link| site.page(&format!("/docs/{link}"), "Page", &[]));
    let hidden = ["/docs/old/classified.html", "/classified.html", "/docs/a/classified.html"];
    hidden.iter().for_each(|target| site.page(target, HIDDEN, &[]));
    site.page("/docs/a/20%25%20off%20%231%3F.html", "Awkward", &[]);
    site.set("/docs/long.md", 200, MARKDOWN, long_text());
    site.set("/robots.txt", 200, "", "User-agent: *\nDisallow: /docs/a/c");
    links.extend(
        hidden.into_iter().chain(["long.md", "a/20%25 off %231%3F.html"]).map(String::from),
    );
    let links: String = links.iter().map(|link| format!("<a href='{link}'>link</a>")).collect();
    site.set("/docs/", 200, HTML, format!("<nav>{links}</nav><h1>Home</h1>"));
    let scratch = site.scratch(&format!("exclude = 'old'\n[limits]\nread = {PART}"));
    let hidden =
        ["old", "old/classified.md", "a/classified.md", "../classified.md", "..%2Fclassified.md"];
    Fixture {
        session: fetched(&scratch),
        listed: MANY + 4,
        long: ("site:///long.md", long_text()),
        hidden: hidden.map(|path| format!("site:///{path}")).into(),
        _scratch: Some(scratch),
    }
}

#[test]
fn links_lead_to_pages_that_can_be_read_and_secrets_are_masked() {
    let site = Site::small();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    site.page("/docs/a.html", &token, &["guide/b.html?x=1#top", "./", "/blog/", "logo.png"]);
    let mut session = fetched(&site.scratch(""));
    let page = session.read("site:///a.md");
    let text = page[0]["text"].as_str().unwrap();
    let elsewhere =
        format!("[link]({}) [link]({})", site.url("/blog/"), site.url("/docs/logo.png"));
    assert_has(
        text,
        &format!("[link](site:///guide/b.md#top) [link](site:///index.md) {elsewhere}"),
    );
    assert_lacks(text, &token);
    assert_eq!(page[0]["mimeType"], "text/markdown");
    assert_has(notices(&page), &format!("Fetched from {} less than", site.url("/docs/a.html")));
    for path in ["guide/b.md#top", "guide/b.html", "guide/b", "guide/b.md?section=bancha"] {
        assert_has(session.text(&format!("site:///{path}")), "About Bancha");
    }
    let line = session.tool("read", json!({ "uri": "site:///guide/b.md#L3" })).to_string();
    assert!(line.contains("About Bancha") && !line.contains("# Bancha"), "{line}");
    assert_has(session.miss("site:///guide/c.md"), "Did you mean: site:///guide/b.md");
}

#[test]
fn an_anchor_gives_the_only_section_that_it_fits_or_else_the_page() {
    let site = Site::small();
    let (usage, boil) =
        ("## Use it\n\nOne\n\n### Notes\n\nTwo\n\n", "## `fn boil<T>(&self)`\n\nThree\n\n");
    let page = format!("# Tea\n\n{usage}{boil}## Notes\n\nFour\n");
    site.set("/docs/a.md", 200, MARKDOWN, &page);
    let mut session = fetched(&site.scratch(""));
    for (path, expected) in [
        ("a.md#use-it", usage),
        ("a.html#use-it", usage),
        ("a.md#method.boil", boil),
        ("a.md#kettle.Kettle.boil", boil),
        ("a.md#structfield.boil", &page),
        ("a.md#notes", &page),
        ("a.md#use", &page),
        ("a.md#", &page),
    ] {
        let answer = session.read(&format!("site:///{path}"));
        assert_eq!(answer[0]["text"], expected, "{path}");
        assert_eq!(notices(&answer).contains("one section"), expected != page, "{path}");
    }
}

#[test]
fn a_caller_gets_only_allowed_pages_and_learns_of_gaps_without_their_names() {
    let site = Site::small();
    site.page("/docs/guide/b.html", "Bancha", &["moved.html", "../classified.html"]);
    site.redirect("/docs/guide/moved.html", "/docs/a.html");
    site.set("/docs/classified.html", 500, "", "");
    let guest = "[[auth.tokens]]\nname = 'g'\ntoken = 'g-token'\nallow = ['site:///guide/**']";
    let scratch = site.scratch(guest);
    let server = scratch.listen();
    let mut session = Session::http_as(&server.url, MODERN, Some("g-token"));
    wait_for_fetch(&mut session);
    assert_eq!(hits(&mut session, "about"), ["site:///guide/b.md"]);
    session.miss("site:///a.md");
    session.miss("site:///guide/moved.md");
    for uri in ["site:///guide?as=tree", "search:///?q=assam"] {
        let answer = session.read(uri);
        assert_has(notices(&answer), " in full");
        assert_lacks(answer.to_string(), HIDDEN);
    }
}

#[test]
fn check_reaches_the_site_and_names_each_mistake() {
    let site = Site::small();
    site.redirect("/old/", "/docs/");
    assert_has(site.scratch("").run(&["check"]).ok(), "no problems");
    for (url, keys, message) in [
        (site.url("/dogs/"), "", "answered 404 Not Found; check `url`"),
        (site.url("/old/"), "", "/docs/, which is outside `url`"),
        (site.url("/docs/?a=1"), "", "`url` cannot have a query"),
        ("example.com/docs".to_owned(), "", "starts with https://"),
        (site.url("/docs/"), "refresh = 'often'", "`refresh` takes a duration"),
    ] {
        let run = Scratch::with(&config(&url, keys), &[]).run(&["check"]);
        assert_eq!(run.code, 1, "{url}");
        assert_has(run.out, message);
    }
}
