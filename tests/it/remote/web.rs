use super::HTML;
use crate::harness::*;

const PAGE: &str = "<!doctype html><title>Brewing | Tea Shop</title><nav><a href='/'>Home</a></nav>
    <div class='site-menu'><a href='/a'>Basket</a></div><main><h1>Brewing</h1>
    <p>Use <b>soft</b> water_1, as <a href='../guide?x=1'>the guide</a> says.</p><h2>Times</h2>
    <table><tr><th>Tea<th>Minutes<tr><th rowspan=2>Green<td>2 | 3<tr><td>1</table>
    <pre><code class='language-sh'>brew  --hot\n# then wait</code></pre>
    <ul><li>One<ul><li>Two</ul></ul></main><footer>Imprint</footer>";

fn site() -> Upstream {
    let pdf = std::fs::read(repository().join("examples/shop/assets/brewing-guide.pdf")).unwrap();
    Upstream::start(move |asked| {
        match asked.target.split_once('=').unwrap_or((&asked.target, "")) {
            ("/robots.txt", _) => answer(200, "", "User-agent: *\nDisallow: /private\n"),
            ("/go?to", target) => answer(302, &format!("Location: {target}\n"), ""),
            ("/header", _) => answer(
                200,
                "Content-Type: text/html; charset=\"Shift_JIS\"\n",
                b"<meta charset=utf-8><p>\x92\x83",
            ),
            ("/meta", _) => answer(200, HTML, b"<meta charset=windows-1252><p>Th\xe9"),
            ("/download", _) => answer(200, "Content-Type: application/octet-stream\n", &pdf),
            _ => answer(200, HTML, PAGE),
        }
    })
}

fn web(keys: &str) -> Session {
    Scratch::with(&format!("[sources.web]\nkind = 'web'\n{keys}"), &[]).serve()
}

#[test]
fn a_page_is_its_main_content_as_markdown() {
    let Upstream { url, .. } = site();
    let mut session = web("allow = '127.0.0.1'");
    let page = format!("web:///?url={url}/tea/green/brewing");
    let expected = format!(
        "# Brewing\n\nUse **soft** water_1, as [the guide]({url}/tea/guide?x=1) says.\n\n## Times\n\n\
         | Tea | Minutes |\n| --- | --- |\n| Green | 2 \\| 3 |\n| Green | 1 |\n\n\
         ```sh\nbrew  --hot\n# then wait\n```\n\n- One\n  - Two\n"
    );
    assert_eq!(session.text(&page), expected);
    assert_eq!(session.read(&page)[0]["mimeType"], "text/markdown");
    assert!(session.text(&format!("{page}&section=times")).starts_with("## Times\n"));
    assert_eq!(session.text(&format!("{page}&grep=water")).lines().count(), 1);
    assert_eq!(session.text(&format!("{page}&as=raw")), PAGE);
    assert_eq!(session.text(&format!("web:///?url={url}/header")), "茶\n");
    assert_eq!(session.text(&format!("web:///?url={url}/meta")), "Thé\n");
    assert_has(session.text(&format!("web:///?url={url}/download&pages=2")), "Storing");
}

#[test]
fn only_allowed_hosts_are_fetched_at_every_redirect() {
    let (site, other) = (site(), site());
    let mut session = web(&format!("allow = ['{}']", site.url));
    assert_has(session.refusal(&format!("web:///?url={}/", other.url)), "`allow`");
    assert_has(
        session.refusal(&format!("web:///?url={}/go?to={}", site.url, other.url)),
        "it redirects to",
    );
    assert_has(
        session.refusal(&format!("web:///?url={}/go?to=file:///x", site.url)),
        "only http and https",
    );

    let mut session = web(&format!("allow = ['*', '{}']", site.url));
    let port = other.url.rsplit(':').next().unwrap();
    for host in ["127.0.0.1", "localhost", "0x7f.1", "[::ffff:127.0.0.1]"] {
        assert_has(
            session.refusal(&format!("web:///?url=http://{host}:{port}/")),
            "private or loopback",
        );
        assert_has(
            session.refusal(&format!("web:///?url={}/go?to=http://{host}:{port}/", site.url)),
            "private or loopback",
        );
    }
    assert!(other.asked().is_empty());
}

#[test]
fn robots_txt_is_respected_unless_the_config_says_otherwise() {
    let site = site();
    let mut session = web("allow = '127.0.0.1'");
    for path in ["private/a", "go?to=/private/b"] {
        assert_has(session.refusal(&format!("web:///?url={}/{path}", site.url)), "robots.txt");
    }
    assert_eq!(site.targets(), ["/robots.txt", "/go?to=/private/b"]);
    web("allow = '127.0.0.1'\nrobots = false").read(&format!("web:///?url={}/private/a", site.url));
    assert_eq!(site.targets(), ["/private/a"]);
}

#[test]
fn a_value_in_the_url_of_an_alias_stays_one_segment() {
    let site = site();
    let alias = format!(
        "[[resources]]\nuri = 'wiki://{{title}}'\nfrom = 'web:///?url={}/wiki/{{title}}'",
        site.url
    );
    let mut session = web(&format!("allow = '127.0.0.1'\nrobots = false\nexpose = false\n{alias}"));
    assert_has(
        session.text("wiki://What%3F%2F100%25?as=outline"),
        "wiki:///What%3F%2F100%25?as=text&section=Times",
    );
    session.miss("wiki://..%2Fadmin");
    assert_eq!(site.targets(), ["/wiki/What%3F%2F100%25"]);
}
