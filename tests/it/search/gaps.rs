//! A search that did not look everywhere says so.

use std::time::{Duration, SystemTime};

use super::{Engine, answer_to, on_both_engines, search_uri};
use crate::harness::*;

on_both_engines! {
    rows_that_are_not_searched_are_told_with_a_way_that_works
    finding_nothing_tells_what_was_not_covered_and_finding_something_does_not
    a_place_whose_text_is_found_under_other_uris_says_so
    only_the_first_page_of_an_api_is_searched_and_that_is_told
    a_few_of_the_files_and_folders_that_cannot_be_read_are_named
    a_caller_is_told_only_of_what_they_may_see
    text_that_a_search_can_miss_is_found_or_named
}

const MODES: [&str; 3] = ["ranked", "literal", "regex"];

/// The answer and its notices, once indexing has finished.
fn search(session: &mut Session, query: &str, within: Option<&str>, mode: &str) -> (Value, String) {
    let uri = search_uri(query, within, Some(mode), None);
    (answer_to(session, &uri), without_age(&notices(&session.read(&uri))))
}

/// A shared index that finds nothing adds how old it is.
fn without_age(text: &str) -> String {
    text.split("The shared index is from").next().unwrap().trim_end().to_owned()
}

/// Files, a database and a log. `extra_config` follows the log source's keys.
fn mixed(extra_config: &str) -> Scratch {
    let shop = repository().join("examples/shop/shop.db");
    let config = format!(
        "{DOCS}[sources.db]\nkind = 'sql'\nurl = '{}'
        [sources.logs]\nkind = 'logs'\ntimezone = 'UTC'\nstreams = {{ app = 'app.log', empty = 'empty.log' }}\n{extra_config}",
        shop.display()
    );
    let log = "2024-01-15T09:00:00Z INFO kettle started\n2024-01-16T09:00:00Z ERROR Kettle failed, password=Zq7Zq7\n";
    Scratch::with(&config, &[("docs/a.md", "tea"), ("app.log", log), ("empty.log", "")])
}

/// Writes a file with an old modification time, so that the server trusts its version.
fn write_old(scratch: &Scratch, path: &str, content: impl AsRef<[u8]>) {
    scratch.write(path, content);
    let file = std::fs::File::options().write(true).open(scratch.path(path)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
}

#[test]
fn a_log_is_searched_when_in_names_it() {
    let scratch = mixed("[[resources]]\nuri = 'errors://'\nfrom = 'logs:///app?level=error'");
    let mut session = scratch.serve();
    for mode in MODES {
        for (within, count) in [
            ("logs", 2),
            ("logs:///app", 2),
            ("logs:///app/2024-01-16", 1),
            ("errors://", 1),
            ("logs:///empty", 0),
        ] {
            let query = if mode == "regex" { "[kK]ettle" } else { "kettle" };
            let (answer, notices) = search(&mut session, query, Some(within), mode);
            assert_eq!(answer["hits"].as_array().unwrap().len(), count, "{mode} {within}");
            assert_eq!(answer["complete"], true, "{mode} {within} {notices}");
            assert_lacks(answer.to_string(), "Zq7");
        }
        assert_has(
            session.refusal(&format!("search:///?q=a&in=logs:///ap&mode={mode}")),
            "there is nothing",
        );
    }
    let (answer, notices) =
        search(&mut session, "why has the kettle failed?", Some("logs"), "ranked");
    assert_eq!(
        (column(&answer["hits"], "uri"), &answer["hits"][0]["line"]),
        (vec!["logs:///app".to_owned()], &json!(2))
    );
    assert_has(notices, "Logs are not ranked");
    assert!(!scratch.path(CACHES).exists());
}

#[test]
fn a_log_that_opts_out_or_lacks_a_file_says_so() {
    let scratch = mixed("search = false");
    let (answer, notices) = search(&mut scratch.serve(), "kettle", Some("logs"), "literal");
    assert_eq!(answer, json!({ "hits": [], "complete": false }));
    assert_has(notices, "Not searched: content of logs:/// (read with ?grep=TEXT).");

    let scratch = mixed("");
    scratch.write("app.log.1.zip", "PK");
    let (answer, notices) = search(&mut scratch.serve(), "kettle", Some("logs"), "literal");
    assert_eq!(answer["complete"], false);
    assert_has(notices, "app.log.1.zip");
}

fn rows_that_are_not_searched_are_told_with_a_way_that_works(engine: &Engine) {
    let scratch = mixed("");
    let mut session = engine.serve(&scratch);
    for mode in MODES {
        for within in ["db", "db:///products"] {
            let (answer, notices) = search(&mut session, "Sencha", Some(within), mode);
            assert_eq!(answer, json!({ "hits": [], "complete": false }));
            assert_has(
                notices,
                "Not searched: rows of db:/// (read a table with ?where=COLUMN.like.*TEXT*).",
            );
        }
    }
    assert_has(session.text("db:///products?where=name.like.*sencha*"), "Sencha");
}

#[test]
#[ignore = "needs git"]
fn what_of_a_repository_is_not_searched_is_told() {
    for (key, left_out) in
        [("", "commits and files of git:///"), ("search = true", "files and patches of git:///")]
    {
        let scratch =
            Scratch::with(&format!("[sources.git]\nkind = 'git'\npath = '.'\n{key}"), &[]);
        for arguments in
            ["init", "-c user.name=T -c user.email=t@example.com commit --allow-empty -m Mend"]
        {
            let mut git = std::process::Command::new("git");
            Run::of(
                git.args(arguments.split(' '))
                    .current_dir(scratch.path(""))
                    .env("HOME", scratch.path("")),
            )
            .ok();
        }
        let mut session = scratch.serve();
        for mode in MODES {
            let (answer, notices) = search(&mut session, "kettle", Some("git"), mode);
            assert_eq!(answer["complete"], false);
            assert_has(notices, left_out);
        }
        assert_has(session.text("git:///commits?limit=1000&grep=Mend"), "Mend");
    }
}

fn finding_nothing_tells_what_was_not_covered_and_finding_something_does_not(engine: &Engine) {
    let scratch = mixed(
        "[[resources]]\nuri = 'quiet://'\ntext = 'Festina'\nsearch = false
        [[resources]]\nuri = 'hello://{name}'\ntext = 'Festina {name}'
        [[resources]]\nuri = 'errors://'\nfrom = 'logs:///app?level=error'",
    );
    scratch.write("docs/logo.png", PNG);
    let mut session = engine.serve(&scratch);
    for mode in MODES {
        let (_, notices) = search(&mut session, "Festina", None, mode);
        for part in [
            "content of logs:/// (name it in `in`)",
            "rows of db:///",
            "quiet://",
            "hello://{name}",
            "docs:///logo.png",
        ] {
            assert_has(&notices, part);
        }
        assert!(notices.len() < 300 && !notices.contains("errors://"), "{notices}");
        assert_eq!(search(&mut session, "tea", None, mode).1, "");
    }
    let told = session.tool("search", json!({ "query": "Festina" }))["content"][0]["text"].take();
    assert_has(told.as_str().unwrap(), "Nothing matches in what was searched.\nNot searched: ");
    let printed = scratch.run(&["search", "Festina"]).err;
    assert_has(&printed, "Nothing matches in what was searched.");
    assert_has(&printed, "rows of db:///");

    let whole = Scratch::with(DOCS, &[("docs/a.md", "tea")]);
    let told =
        engine.serve(&whole).tool("search", json!({ "query": "Festina" }))["content"][0]["text"]
            .take();
    match engine {
        Engine::Embedded => assert_eq!(told, "Nothing matches. Try other words, or fewer."),
        Engine::Shared(_) => assert_has(told.as_str().unwrap(), "mode=literal finds newer text"),
    }
}

fn a_place_whose_text_is_found_under_other_uris_says_so(engine: &Engine) {
    let config = format!(
        "{DOCS}[[resources]]\nuri = 'all://'\nfrom = ['docs:///a.md', 'docs:///b.md']
        [[resources]]\nuri = 'note://{{name}}'\nfrom = 'docs:///{{name}}.md'"
    );
    let scratch = Scratch::with(&config, &[("docs/a.md", "tea"), ("docs/b.md", "tea")]);
    let mut session = engine.serve(&scratch);
    for mode in MODES {
        for within in ["all://", "note://a"] {
            let (answer, notices) = search(&mut session, "tea", Some(within), mode);
            assert_eq!(answer["complete"], false, "{mode} {within}");
            assert_has(notices, "?grep=TEXT");
        }
        assert_eq!(
            search(&mut session, "milk", Some("docs"), mode),
            (json!({ "hits": [], "complete": true }), String::new())
        );
    }
}

fn only_the_first_page_of_an_api_is_searched_and_that_is_told(engine: &Engine) {
    let upstream = Upstream::start(|_| {
        answer(200, "Content-Type: application/json\nLink: </a?page=2>; rel=\"next\"\n", "[1]")
    });
    let config = format!(
        "[sources.api]\nkind = 'http'\nurl = '{}'\npaths = '/a'\nsearch = true",
        upstream.url
    );
    let scratch = Scratch::with(&config, &[]);
    for mode in MODES {
        let (answer, notices) = search(&mut engine.serve(&scratch), "tea", None, mode);
        assert_eq!(answer["complete"], false);
        assert_has(notices, "api:///a: only its first page is searched");
    }
}

fn a_few_of_the_files_and_folders_that_cannot_be_read_are_named(engine: &Engine) {
    let scratch = Scratch::with(DOCS, &[(&format!("docs/deep/{}a.md", "d/".repeat(300)), "tea")]);
    (0..5).for_each(|number| scratch.write(&format!("docs/bad/{number}.pdf"), "%PDF-1.4 tea"));
    let mut session = engine.serve(&scratch);
    for mode in MODES {
        let (answer, notices) = search(&mut session, "tea", Some("docs:///bad"), mode);
        assert_eq!(
            (&answer["skipped"], notices.matches(".pdf was skipped: ").count()),
            (&json!(5), 3),
            "{notices}"
        );
        assert_has(notices, "2 more could not be read");
        let (_, notices) = search(&mut session, "tea", Some("docs:///deep"), mode);
        assert_has(notices, "/d/d/ was skipped: a folder is unreadable, or over");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_cannot_be_converted_is_not_tried_again_until_it_changes() {
    let guide = std::fs::read(repository().join("examples/shop/assets/brewing-guide.pdf")).unwrap();
    for mode in ["literal", "ranked"] {
        let scratch = Scratch::with(DOCS, &[]);
        write_old(&scratch, "docs/a.pdf", "%PDF-1.4 airtight");
        let mut session = scratch.serve();
        assert_has(search(&mut session, "airtight", None, mode).1, "docs:///a.pdf was skipped: ");
        signal("KILL", session.process().children()[0]);
        eventually(|| session.process().children().is_empty());
        if mode == "ranked" {
            // The index remembers the skipped file across a restart.
            session.finish();
            session = scratch.serve();
        }
        assert_has(search(&mut session, "airtight", None, mode).1, "docs:///a.pdf was skipped: ");
        assert!(session.process().children().is_empty(), "{mode} started a converter again");

        write_old(&scratch, "docs/a.pdf", &guide);
        eventually(|| {
            search(&mut session, "airtight", None, mode).0["hits"][0]["title"] == "a.pdf"
        });
    }
}

fn a_caller_is_told_only_of_what_they_may_see(engine: &Engine) {
    let scratch = mixed(
        "[[auth.tokens]]\nname = 'guest'\ntoken = 'guest-token'\nallow = ['docs:///**/*.docx', 'docs:///open/**', 'logs:///empty']",
    );
    for path in ["open/bad.pdf", "closed/bad.pdf"] {
        scratch.write(&format!("docs/{path}"), "%PDF-1.4");
    }
    scratch.write("docs/closed/logo.png", PNG);
    let server = engine.listen(&scratch);
    let mut guest = Session::http_as(&server.url, MODERN, Some("guest-token"));
    for mode in MODES {
        let (answer, notices) = search(&mut guest, "kettle", None, mode);
        assert_eq!(answer["skipped"], 1);
        assert_has(&notices, "docs:///open/bad.pdf");
        ["closed", "db:", "Binary"].into_iter().for_each(|hidden| assert_lacks(&notices, hidden));
        assert_eq!(search(&mut guest, "kettle", Some("logs"), mode).0["hits"], json!([]));
        for (forbidden, missing) in [
            ("docs:///closed", "docs:///absent"),
            ("logs:///app", "logs:///ipp"),
            ("db:///", "eb:///"),
        ] {
            let mut ask = |within: &str| {
                let mut reply = guest.request(
                    "resources/read",
                    json!({ "uri": search_uri("kettle", Some(within), Some(mode), None) }),
                );
                let told = [reply["error"]["message"].take(), reply["result"]["contents"].take()];
                let name = within.trim_end_matches(":///").rsplit('/').next().unwrap().to_owned();
                json!(told).to_string().replace(&name, "PLACE")
            };
            assert_eq!(ask(forbidden), ask(missing), "{mode}");
        }
    }
}

fn text_that_a_search_can_miss_is_found_or_named(engine: &Engine) {
    let files = [
        ("docs/page.html", "<!doctype html><main>Fish &amp; chips</main><footer>tapir</footer>"),
        ("docs/cv.txt", "re\u{301}sume\u{301}"),
    ];
    let scratch = Scratch::with(DOCS, &files);
    scratch.write("docs/old.txt", b"caf\xe9");
    let mut session = engine.serve(&scratch);
    for (query, mode, expected) in [
        ("caf\u{e9}", "literal", "sets `encoding`, as in docs:///old.txt"),
        ("\u{6771}\u{4eac}", "ranked", "sets `encoding`, as in docs:///old.txt"),
        ("Fish & chips", "literal", "mode=ranked finds, as in docs:///page.html"),
        ("tapir", "ranked", "left out, as in docs:///page.html"),
    ] {
        assert_has(search(&mut session, query, None, mode).1, expected);
    }
    assert_eq!(search(&mut session, "milk", None, "literal").1, "");
    let (answer, _) = search(&mut session, "r\u{e9}sum\u{e9}", None, "literal");
    assert_eq!(column(&answer["hits"], "uri"), ["docs:///cv.txt"]);
    assert_has(notices(&session.read("docs:///page.html?as=text&grep=tapir")), "`as=raw`");
    assert_has(
        search(&mut session, "sum", Some("docs:///cv.txt?tail=1"), "literal").1,
        "is ignored",
    );
}
