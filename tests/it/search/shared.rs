//! Servers that search a shared index.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{found, ranked};
use crate::harness::*;

/// A folder whose config has a shared index, behind a proxy.
pub(super) struct Shared {
    pub(super) scratch: Scratch,
    pub(super) proxy: Upstream,
    pub(super) cluster: OpenSearch,
}

impl Shared {
    /// `config` follows the keys of `docs`.
    pub(super) fn new(config: &str, files: &[(&str, &str)]) -> Self {
        Self::scripted(config, files, |_| None)
    }

    pub(super) fn scripted(
        config: &str,
        files: &[(&str, &str)],
        script: impl Fn(&ReceivedRequest) -> Option<(u16, String)> + Send + Sync + 'static,
    ) -> Self {
        let (scratch, proxy) = (Scratch::with("", files), OpenSearch::proxy(script));
        let shared = Self { scratch, proxy, cluster: OpenSearch::new() };
        shared.configure(&format!("{DOCS}{config}"));
        shared
    }

    pub(super) fn configure(&self, config: &str) {
        let url = format!("{}/{}", self.proxy.url, self.cluster.name);
        self.scratch.save("resourcery.toml", &format!("[search]\nurl = '{url}'\n{config}"));
    }

    /// What a successful `resourcery index` prints.
    #[track_caller]
    pub(super) fn index(&self) -> String {
        // A file that was written a moment ago is read again by the next run.
        std::thread::sleep(std::time::Duration::from_millis(20));
        let run = self.scratch.run(&["index"]);
        assert_eq!(run.code, 0, "{}", run.err);
        run.err
    }

    /// One for each chunk, one for each document, and the status.
    pub(super) fn documents(&self) -> usize {
        let count = OpenSearch::ok("GET", &format!("/{}/_count", self.cluster.name), "");
        count["count"].as_u64().unwrap() as usize
    }
}

/// How many documents of this kind the requests write.
pub(super) fn written(asked: &[ReceivedRequest], kind: &str) -> usize {
    let bulks = asked.iter().filter(|asked| asked.target.contains("/_bulk"));
    bulks.map(|asked| asked.body.matches(&format!(r#""kind":"{kind}""#)).count()).sum()
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_server_only_searches_and_builds_no_index_of_its_own() {
    let shared = Shared::new("", &[("docs/a.md", "tea")]);
    let mut session = shared.scratch.serve();
    assert_has(session.refusal("search:///?q=tea"), "does not exist yet; run `resourcery index`");
    assert_has(shared.scratch.run(&["check"]).ok(), "run `resourcery index`");
    let mut asked = shared.proxy.asked();
    shared.index();
    shared.proxy.asked();
    assert_eq!(ranked(&mut session, "tea"), ["docs:///a.md"]);
    assert_has(notices(&session.read("search:///?q=milk")), "The shared index is from 20");
    assert_has(shared.scratch.run(&["check"]).ok(), "no problems");
    asked.extend(shared.proxy.asked());
    for asked in asked {
        let route = asked.target.split('?').next().unwrap();
        assert!(route.ends_with("/_search") || route.ends_with("/_msearch"), "{route}");
    }
    assert!(!shared.scratch.path(CACHES).exists());

    shared.configure(&format!("{DOCS}[sources.new]\nkind = 'files'\npath = 'docs'"));
    let mut session = shared.scratch.serve();
    assert_eq!(session.json("search:///?q=tea&in=new"), json!({ "hits": [], "complete": false }));
    assert_eq!(session.json("search:///?q=tea&in=docs")["complete"], true);
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_stale_hit_shows_nothing_that_is_now_gone_hidden_or_masked() {
    let config = |docs: &str, db: &str, motto: &str| {
        format!(
            "{DOCS}{docs}\n[sources.db]\nkind = 'sql'\nurl = 'a.db'\nsearch = true\n{db}
            [[resources]]\nuri = 'motto://'\ntext = 'tea {motto}'\ndescription = 'About {motto}'\n"
        )
    };
    let body = "Some filler.\n\n".repeat(2000) + "Steep the tea.\n";
    let shared = Shared::new(
        "",
        &[
            ("docs/deleted.md", "tea old1"),
            ("docs/excluded.md", "tea old2"),
            ("docs/edited.md", "hot tea old3"),
            ("docs/moved.md", "# Tea\nHot.\n"),
            ("docs/heading.md", &format!("# Old4\n{body}")),
            ("docs/ticket.md", "tea OLD-5"),
            ("docs/page.html", "<p>tea old6</p>"),
            ("docs/old7.pdf", "%PDF-1.4"),
        ],
    );
    let (scratch, database) =
        (&shared.scratch, rusqlite::Connection::open(shared.scratch.path("a.db")).unwrap());
    let rows = "CREATE TABLE tea (id INTEGER PRIMARY KEY, name, old8);
        INSERT INTO tea VALUES (1, 'tea', 'old9'), (2, 'tea old10', ''), (3, 'tea old11', '')";
    database.execute_batch(rows).unwrap();
    shared.configure(&config("", "", "old12"));
    shared.index();
    let everything =
        || scratch.serve().read("search:///?q=tea&limit=100").to_string().to_lowercase();
    let before = everything().replace("old-5", "old5");
    (1..=12).for_each(|number| assert_has(&before, &format!("old{number}")));

    scratch.remove("docs/deleted.md");
    scratch.remove("docs/old7.pdf");
    scratch.write("docs/edited.md", "tea new");
    scratch.write("docs/moved.md", "# Coffee\nCold.\n\n# Tea\nHot.\n");
    scratch.write("docs/heading.md", format!("# New4\n{body}"));
    scratch.write("docs/page.html", "<p>tea</p>");
    database
        .execute_batch("DELETE FROM tea WHERE id = 2; UPDATE tea SET name = 'tea' WHERE id = 3")
        .unwrap();
    let hiding = config("exclude = 'excluded.md'", "hide = 'tea.old8'", "new");
    shared.configure(&(hiding + "[redact.patterns]\nticket = 'OLD-5'"));
    let after = everything();
    [
        "old1", "old2", "old3", "old4", "old-5", "old6", "old7", "old8", "old9", "deleted",
        "excluded", "tea/2",
    ]
    .into_iter()
    .for_each(|gone| assert_lacks(&after, gone));
    ["tea new", "moved.md?lines=4-5", "new4", "[redacted:ticket]", "db:///tea/3", "motto://"]
        .into_iter()
        .for_each(|kept| assert_has(&after, kept));
    for query in ["old3 old9", "\"hot tea\""] {
        assert!(ranked(&mut scratch.serve(), query).is_empty(), "{query}");
    }
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_hit_in_a_long_file_is_right_whatever_has_changed_before_it() {
    let methods =
        |template: &str| String::from_iter((0..900).map(|n| template.replace('N', &n.to_string())));
    let files = [
        (
            "docs/a.py",
            format!("class Old:\n{}", methods("    def stepN(self):\n        return pourN\n\n")),
        ),
        (
            "docs/a.rs",
            format!("impl Old {{\n{}}}\n", methods("    fn stepN() {\n        pourN\n    }\n\n")),
        ),
    ];
    let shared = Shared::new("", &files.each_ref().map(|(path, text)| (*path, text.as_str())));
    shared.index();
    let mut session = shared.scratch.serve();
    for (name, start) in [("Old", ""), ("New", ""), ("Old", "\n")] {
        for (path, text) in &files {
            shared.scratch.write(path, format!("{start}{}", text.replace("Old", name)));
        }
        let hits = session.json("search:///?q=pour800")["hits"].take();
        assert_eq!(column(&hits, "section"), [(); 2].map(|()| format!("{name}.step800")));
        for uri in column(&hits, "uri") {
            assert_has(session.text(&uri).lines().next().unwrap(), "step800");
        }
    }
}

#[test]
#[ignore = "needs OpenSearch"]
fn only_masked_text_is_sent_even_where_redact_is_off() {
    let secret = ["ghp_", &"z9z9z9".repeat(6)].concat();
    let config = "redact = false\n[[resources]]\nuri = 'a://'\nfile = 'docs/a.md'\nredact = false";
    let shared =
        Shared::new(config, &[("docs/a.md", &format!("tea {secret}")), ("docs/.env", "z9z9z9")]);
    shared.index();
    let mut session = shared.scratch.serve();
    assert_eq!(ranked(&mut session, &format!("tea {secret}")).len(), 2);
    assert!(ranked(&mut session, &secret).is_empty());
    let sent = String::from_iter(shared.proxy.asked().into_iter().map(|asked| asked.body));
    assert_has(&sent, "tea");
    assert_lacks(&sent, "z9z9z9");
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_narrow_token_gets_a_full_page_from_one_query() {
    let token = |name: &str, allow: &str| {
        format!("[[auth.tokens]]\nname = '{name}'\ntoken = '{name}-token'\nallow = {allow}\n")
    };
    let tokens = [
        token("folder", "'docs:///zoë/**'"),
        token("pattern", "['docs:///*/open-*.md', 'docs:///0.md']"),
    ];
    let shared = Shared::new(&tokens.concat(), &[]);
    (0..300).for_each(|number| shared.scratch.write(&format!("docs/{number}.md"), "tea tea tea"));
    (0..12).for_each(|number| {
        shared.scratch.write(&format!("docs/zoë/open-{number}.md"), "tea and more")
    });
    shared.scratch.write("docs/zoë/deeper/open-1.md", "tea tea");
    shared.index();
    let server = shared.scratch.listen();
    for (name, lacks) in [("folder", "docs:///0.md"), ("pattern", "deeper")] {
        let mut session = Session::http_as(&server.url, MODERN, Some(&format!("{name}-token")));
        shared.proxy.asked();
        assert_eq!(session.json("search:///?q=tea")["hits"].as_array().unwrap().len(), 10);
        assert_eq!(
            shared.proxy.targets().iter().filter(|target| target.contains("/_search")).count(),
            1
        );
        let all = ranked(&mut session, "tea");
        assert_eq!(all.len(), 13);
        assert_lacks(all.concat(), lacks);
    }
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_cluster_that_is_down_fails_ranked_search_alone_and_another_node_takes_over() {
    let (cluster, nodes) = (OpenSearch::new(), [(); 2].map(|()| Relay::to(OpenSearch::port())));
    let urls = nodes.each_ref().map(|node| format!("http://{}/{}", node.address, cluster.name));
    let scratch =
        Scratch::with(&format!("{DOCS}[search]\nurl = {urls:?}"), &[("docs/a.md", "tea")]);
    scratch.run(&["index"]).ok();
    let mut session = scratch.serve();
    assert_eq!(ranked(&mut session, "tea"), ["docs:///a.md"]);
    nodes[0].stop();
    assert_eq!(ranked(&mut session, "tea"), ["docs:///a.md"]);
    nodes[1].stop();
    let refusal = session.refusal("search:///?q=tea");
    ["cannot be reached", "mode=literal"].into_iter().for_each(|part| assert_has(&refusal, part));
    assert_eq!(found(&mut session, "tea", "literal"), ["docs:///a.md"]);
    assert_eq!(session.text("docs:///a.md"), "tea");
    assert_eq!([scratch.run(&["check"]).code, scratch.run(&["index"]).code], [1, 1]);
    nodes[0].start();
    assert_eq!(ranked(&mut session, "tea"), ["docs:///a.md"]);
}

#[test]
#[ignore = "needs OpenSearch"]
fn failed_shards_and_a_source_that_is_down_are_told() {
    let upstream_is_up = Arc::new(AtomicBool::new(true));
    let is_up = upstream_is_up.clone();
    let api = Upstream::start(move |_| {
        answer(if is_up.load(Ordering::SeqCst) { 200 } else { 500 }, "", "tea")
    });
    let config = format!(
        "[sources.api]\nkind = 'http'\nurl = '{}'\npaths = '/motto'\nsearch = true",
        api.url
    );
    let shared = Shared::scripted(&config, &[("docs/a.md", "milk")], |asked| {
        let (status, body) = asked
            .body
            .contains("milk")
            .then(|| OpenSearch::send(&asked.method, &asked.target, &asked.body))?;
        Some((
            status,
            body.replace(
                r#""total":1,"successful":1,"skipped""#,
                r#""total":2,"successful":1,"skipped""#,
            ),
        ))
    });
    shared.index();
    upstream_is_up.store(false, Ordering::SeqCst);
    let mut session = shared.scratch.serve();
    for (query, notice) in [
        ("milk", "1 of its 2 shards failed"),
        ("tea", "api:///motto may match, but cannot be read"),
    ] {
        let uri = format!("search:///?q={query}");
        assert_eq!(session.json(&uri)["complete"], false);
        assert_has(notices(&session.read(&uri)), notice);
    }
}

#[test]
fn mistakes_in_the_config_are_named() {
    for (keys, expected) in [
        ("url = 'http://127.0.0.1:9'", ":2: `url` must end in a name for the index"),
        ("url = 'http://127.0.0.1:9/Docs'", "in lower case"),
        ("url = 'http://127.0.0.1:9/a,b*'", "must end in a name"),
        ("url = 'search.example.com/docs'", "must start with https://"),
        ("url = ['http://127.0.0.1:9/a', 'http://127.0.0.1:9/b']", "the same index on each node"),
        ("headers.a = 'b'", "`url` is missing"),
        ("embedding.url = ''", "did you mean `embeddings`"),
        ("[search.embeddings]\nurl = 'http://127.0.0.1:9'", "`model` is missing"),
    ] {
        let run = Scratch::with(&format!("[search]\n{keys}"), &[]).run(&["index"]);
        assert_eq!(run.code, 1);
        assert_has(run.err, expected);
    }
    let scratch = |url: &str| {
        Scratch::with(
            &format!("{DOCS}[search]\nurl = '{url}'\nheaders.a = '${{R_UNSET}}'"),
            &[("docs/a.md", "tea")],
        )
    };
    assert_has(scratch("${R_UNSET}").serve().refusal("search:///?q=tea"), "R_UNSET is not set");
    assert_eq!(ranked(&mut scratch("${R_UNSET:-}").serve(), "tea"), ["docs:///a.md"]);
}

#[test]
fn an_error_that_quotes_the_request_shows_no_password() {
    let gateway = Upstream::start(|asked| answer(401, "", &asked.headers["authorization"]));
    let url = gateway.url.replace("//", "//reader:hunter%402@");
    let scratch = Scratch::with(&format!("{DOCS}[search]\nurl = '{url}/a'"), &[("docs/a.md", "")]);
    assert_has(scratch.serve().refusal("search:///?q=tea"), "Unauthorized: Basic [REDACTED");
}
