//! Which pages are found, and which version of each is served.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::*;

pub(super) fn sitemap(kind: &str, entry: &str, addresses: &[String]) -> String {
    let entries = addresses.iter().map(|url| format!("<{entry}><loc>{url}</loc></{entry}>"));
    format!("\u{feff}<?xml version='1.0'?>\r\n<{kind}>{}</{kind}>", String::from_iter(entries))
}

#[test]
fn each_page_is_fetched_once_and_nothing_outside_the_url() {
    let (site, other) = (Site::small(), Site::new());
    let (absolute, foreign) = (site.url("/docs/a.html"), other.url("/docs/a.html"));
    let same =
        ["index.html", "#top", "a.html?sort=1", "a.html#b", &absolute, "guide", "guide/index.html"];
    let outside = ["../blog/", "/docs2/", &foreign, "..%2Fblog.html", "a.zip", "mailto:a@a.test"];
    let moved = ["away.html", "old.html", "loop.html"];
    site.page("/docs/", "Home", &[&same[..], &outside, &moved].concat());
    site.redirect("/docs", "/docs/");
    site.redirect("/docs/guide", "/docs/guide/");
    site.redirect("/docs/away.html", &foreign);
    site.redirect("/docs/loop.html", "/docs/loop");
    site.redirect("/docs/loop", "/docs/loop.html");
    site.page("/docs/guide/index.html", "Guide", &[]);
    site.page("/docs/guide/", "Guide", &[]);
    site.set("/docs/old.html", 200, HTML, "<meta http-equiv=refresh content='0;URL=guide/b.html'>");
    let scratch = Scratch::with(&config(&site.url("/docs"), ""), &[]);
    let mut session = fetched(&scratch);
    assert_eq!(paths(&mut session), "a.md guide/b.md guide/index.md index.md");
    assert_has(session.text("site:///old.md"), "About Bancha");
    assert_has(session.text("site:///guide.md"), "About Guide");
    assert_has(notices(&session.read("site:///")), "loop.html (it redirects more often");

    let mut targets = site.server.targets();
    targets.retain(|target| !target.starts_with("/docs/loop"));
    let lists = ["/docs", "/robots.txt", "/llms.txt", "/sitemap.xml"];
    for target in &targets {
        assert!(target.starts_with("/docs/") || lists.contains(&&**target), "{target}");
        assert!(!target.contains(['?', '%']) && !target.ends_with(".zip"), "{target}");
        assert_eq!(targets.iter().filter(|other| *other == target).count(), 1, "{target}");
    }
    assert!(other.server.targets().is_empty());
}

#[test]
fn sitemaps_are_found_beside_the_pages_at_the_root_and_through_robots_txt() {
    for place in ["/docs/sitemap.xml", "/sitemap.xml", "/maps/all.xml"] {
        let site = Site::small();
        let pages = ["/docs/c.html", "/blog/d.html", "/docs/view.php?id=1", "/docs/view.php?id=2"];
        pages.iter().for_each(|page| site.page(page, page, &[]));
        let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        zipped
            .write_all(sitemap("urlset", "url", &pages.map(|page| site.url(page))).as_bytes())
            .unwrap();
        site.set("/maps/1.xml.gz", 200, "", zipped.finish().unwrap());
        let maps = ["/maps/1.xml.gz", place].map(|map| site.url(map));
        site.set(place, 200, "", sitemap("sitemapindex", "sitemap", &maps));
        site.set("/robots.txt", 200, "", format!("Sitemap: {}", site.url("/maps/all.xml")));
        let mut session = fetched(&site.scratch(""));
        let expected = "a.md c.md guide/b.md index.md view%3Fid%3D1.md view%3Fid%3D2.md";
        assert_eq!(paths(&mut session), expected, "{place}");
        assert_has(session.text("site:///view%3Fid%3D2.md"), "id=2");
        assert!(!site.server.targets().contains(&"/blog/d.html".to_owned()));
    }
}

#[test]
fn llms_txt_adds_its_pages_to_those_that_links_lead_to() {
    let site = Site::small();
    let list = "\u{feff}# Tea\r\n\r\n- [A](a.html.md): one\r\n- [C](/docs/c.md)\r\n- [Out](/blog/d.md)\r\n";
    site.set("/docs/llms.txt", 200, "", list);
    site.set("/docs/a.html.md", 200, MARKDOWN, "# Twin of Assam\n");
    site.set("/docs/c.md", 200, "Content-Type: text/plain\n", "\u{feff}# Ceylon\n[b](guide/b.md)");
    let mut session = fetched(&site.scratch(""));
    assert_eq!(paths(&mut session), "a.md c.md guide/b.md index.md");
    assert_eq!(session.text("site:///a.md"), "# Twin of Assam\n");
    assert_eq!(session.text("site:///c.md"), "# Ceylon\n[b](site:///guide/b.md)");
    assert!(!site.server.targets().contains(&"/blog/d.md".to_owned()));

    // A list is enough, even without a first page.
    site.set("/docs/", 404, "", "");
    let scratch = site.scratch("");
    assert_has(scratch.run(&["check"]).ok(), "no problems");
    assert_eq!(paths(&mut fetched(&scratch)), "a.md c.md");
}

#[test]
fn a_twin_is_served_in_place_of_its_page() {
    let declared = "<link rel=alternate type='text/markdown' href='/docs/raw.md'><h1>Page</h1>";
    for (page, body, twin, listed) in [
        ("p.html", "Page", "p.html.md", "p.md"),
        ("p.html", "Page", "p.md", "p.md"),
        ("p", "Page", "p.md", "p.md"),
        ("p/", "Page", "p.md", "p.md"),
        ("p/", "Page", "p/index.md", "p/index.md"),
        ("p/", declared, "raw.md", "raw.md"),
    ] {
        let site = Site::new();
        site.page("/docs/", "Home", &[page]);
        site.set(&format!("/docs/{page}"), 200, HTML, body);
        site.set(&format!("/docs/{twin}"), 200, MARKDOWN, "# Twin");
        let mut session = fetched(&site.scratch(""));
        assert_eq!(paths(&mut session), format!("index.md {listed}"), "{twin}");
        assert_eq!(session.text("site:///p.md"), "# Twin", "{twin}");
    }
}

#[test]
fn a_server_that_negotiates_gives_markdown_and_its_navigation_is_still_followed() {
    let server = Upstream::start(|asked| match &*asked.target {
        page @ ("/" | "/a") if asked.headers["accept"].starts_with("text/markdown") => {
            answer(200, MARKDOWN, format!("# Markdown of {page}"))
        }
        "/" | "/a" => answer(200, HTML, "<nav><a href=/a>A</a></nav>Text"),
        _ => answer(404, "", ""),
    });
    let mut session = fetched(&Scratch::with(&config(&server.url, ""), &[]));
    assert_eq!(paths(&mut session), "a.md index.md");
    assert_eq!(session.text("site:///a.md"), "# Markdown of /a");
}

#[test]
fn an_error_page_with_status_200_is_neither_a_twin_nor_a_page() {
    for kind in [HTML, MARKDOWN] {
        let server = Upstream::start(move |asked| match &*asked.target {
            "/" => answer(200, HTML, html("Home", &["a.html", "broken.html"])),
            "/a.html" => answer(200, HTML, html("Assam", &[])),
            other => answer(200, kind, format!("# Sorry\n\nThere is no {other} here.")),
        });
        let mut session = fetched(&Scratch::with(&config(&server.url, ""), &[]));
        assert_eq!(paths(&mut session), "a.md index.md");
        assert_has(session.text("site:///a.md"), "About Assam");
        session.miss("site:///invented.md");
    }
}

#[test]
fn a_page_is_decoded_as_it_declares_and_one_that_needs_scripts_is_reported() {
    let site = Site::small();
    site.set(
        "/docs/a.html",
        200,
        HTML,
        b"<META CHARSET=latin1><H1>Caf\xe9</H1><A HREF=c.html>c</A>",
    );
    site.set("/docs/c.html", 200, HTML, "<title>App</title><script src=app.js></script>");
    let mut session = fetched(&site.scratch(""));
    assert_has(session.text("site:///a.md"), "# Café");
    assert_has(notices(&session.read("site:///")), "leaves 1 page without text");
}

#[test]
fn robots_txt_is_obeyed_unless_the_source_says_not_to() {
    let site = Site::small();
    site.set(
        "/robots.txt",
        200,
        "",
        "User-agent: Resourcery\nDisallow: /docs/guide\nCrawl-delay: 0.1",
    );
    let started = Instant::now();
    let mut session = fetched(&site.scratch(""));
    assert_eq!(paths(&mut session), "a.md index.md");
    assert!(
        started.elapsed() > Duration::from_millis(100) * (site.server.targets().len() as u32 - 1)
    );
    assert_has(notices(&session.read("site:///")), "without 1 page that robots.txt forbids");
    assert_has(session.miss("site:///guide/b.md"), "robots = false");
    assert!(site.server.targets().is_empty());
    assert_eq!(paths(&mut fetched(&site.scratch("robots = false"))), "a.md guide/b.md index.md");
}

#[test]
fn four_requests_run_at_once_and_few_are_spent_on_twins_that_are_not_there() {
    static OPEN: AtomicUsize = AtomicUsize::new(0);
    static MOST: AtomicUsize = AtomicUsize::new(0);
    let server = Upstream::start(|asked| {
        MOST.fetch_max(OPEN.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        std::thread::sleep(Duration::from_millis(40));
        OPEN.fetch_sub(1, Ordering::SeqCst);
        let links = Vec::from_iter((0..60).map(|number| format!("/p{number}.html")));
        match asked.target == "/" || links.contains(&asked.target) {
            true => answer(
                200,
                HTML,
                html(&asked.target, &Vec::from_iter(links.iter().map(|it| &**it))),
            ),
            false => answer(404, "", ""),
        }
    });
    let mut session = fetched(&Scratch::with(&config(&server.url, ""), &[]));
    assert_eq!((session.uris().len(), MOST.load(Ordering::SeqCst)), (62, 4));
    assert!(server.targets().iter().filter(|target| target.ends_with(".md")).count() <= 30);
}

/// The site speaks http and https on one port, and redirects the first to the second.
#[test]
#[ignore = "needs nginx and openssl"]
fn a_site_that_moves_to_https_is_followed_there() {
    let scratch = Scratch::new();
    scratch.write("www/index.html", html("Home", &["a.html"]));
    scratch.write("www/a.html", html("Assam", &[]));
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=site \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    let mut openssl = std::process::Command::new("openssl");
    Run::of(openssl.args(request.split(' ')).current_dir(scratch.path(""))).ok();
    let nginx = Nginx::start(&scratch, |address| {
        format!(
            "server {{ listen {address} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
             root www; error_page 497 =301 https://{address}$request_uri; }}"
        )
    });
    scratch.write("resourcery.toml", config(&nginx.url, ""));
    let run = Run::of(
        scratch.command(&["search", "assam"]).env("SSL_CERT_FILE", scratch.path("cert.pem")),
    );
    assert_has(run.ok(), "site:///a.md");
    assert_lacks(std::fs::read_to_string(scratch.path("access.log")).unwrap(), "/a.html 301");
}
