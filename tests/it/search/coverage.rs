//! What can be found, and what cannot.

use super::{Engine, answer_to, found, on_both_engines, ranked};
use crate::harness::*;

on_both_engines! {
    documents_and_declared_resources_are_found
    tables_are_found_by_their_columns_and_rows_and_logs_only_if_asked
    what_is_hidden_or_masked_cannot_be_found_even_by_an_older_index
    a_source_that_opts_out_keeps_its_names_and_what_cannot_be_read_is_told
}

const MODES: [&str; 2] = ["ranked", "literal"];

fn documents_and_declared_resources_are_found(engine: &Engine) {
    let config = format!(
        "{DOCS}[[resources]]\nuri = 'motto://'\ntext = 'Festina lente'\ndescription = 'What we live by'
        [[resources]]\nuri = 'notes://{{topic}}'\nfile = 'notes/{{topic}}.md'
        [[resources]]\nuri = 'quiet://'\ntext = 'Festina'\nsearch = false
        [[resources]]\nuri = 'all://'\nfrom = ['motto://', 'notes://kettle']"
    );
    let scratch = Scratch::with(
        &config,
        &[("notes/kettle.md", "Descale monthly"), ("notes/other.txt", "Descale")],
    );
    scratch.write(
        "docs/guide.pdf",
        std::fs::read(repository().join("examples/shop/assets/brewing-guide.pdf")).unwrap(),
    );
    let mut session = engine.serve(&scratch);
    for mode in MODES {
        for (word, uri) in [
            ("airtight", "docs:///guide.pdf?as=text"),
            ("festina", "motto://"),
            ("live", "motto://"),
            ("descale", "notes://kettle"),
        ] {
            assert_eq!(found(&mut session, word, mode), [uri], "{mode}");
        }
        assert_eq!(
            session.json(&format!("search:///?q=descale&in=notes://&mode={mode}"))["hits"][0]["line"],
            1
        );
    }
}

#[test]
fn library_resources_are_found() {
    let server = resourcery::Server::new("test")
        .resource("a://", || async { "Festina lente" })
        .resource(resourcery::Resource::new("b://").search(false), || async { "Festina" });
    let mut session = Session::http(&crate::library::listen(server), MODERN);
    assert_eq!(found(&mut session, "festina", "literal"), ["a://"]);
}

fn tables_are_found_by_their_columns_and_rows_and_logs_only_if_asked(engine: &Engine) {
    let config = |search: bool| {
        let shop = repository().join("examples/shop");
        let shop = shop.display();
        format!(
            "[sources.db]\nkind = 'sql'\nurl = '{shop}/shop.db'\nhide = ['users.password_hash']\nsearch = {search}
            [sources.logs]\nkind = 'logs'\nstreams.app = 'app.log'\nsearch = {search}"
        )
    };
    for search in [false, true] {
        let scratch = Scratch::with(&config(search), &[("app.log", "started\nkettle failed\n")]);
        let mut session = engine.serve(&scratch);
        for mode in MODES {
            assert_eq!(found(&mut session, "placed_at", mode)[0], "db:///orders");
            assert!(found(&mut session, "password_hash", mode).is_empty());
            assert_eq!(
                found(&mut session, "sencha", mode),
                Vec::from_iter(search.then_some("db:///products/SEN-100"))
            );
            assert_eq!(
                found(&mut session, "kettle", mode),
                Vec::from_iter(search.then_some("logs:///app"))
            );
        }
    }
}

#[test]
#[ignore = "needs git"]
fn commit_messages_are_found_if_asked() {
    let scratch = Scratch::with("[sources.git]\nkind = 'git'\npath = '.'\nsearch = true", &[]);
    for arguments in [
        &["init"][..],
        &[
            "-c",
            "user.name=T",
            "-c",
            "user.email=t@example.com",
            "commit",
            "--allow-empty",
            "-m",
            "Mend\n\nThe kettle leaked.",
        ],
    ] {
        Run::of(
            std::process::Command::new("git")
                .args(arguments)
                .current_dir(scratch.path(""))
                .env("HOME", scratch.path("")),
        )
        .ok();
    }
    let mut session = scratch.serve();
    let uri = ranked(&mut session, "leaking kettles").remove(0);
    assert_has(session.text(&uri), "The kettle leaked.");
}

#[test]
fn remote_content_is_fetched_only_if_asked() {
    let upstream = Upstream::start(|_| answer(200, "", "Festina lente"));
    for (asked, expected) in [("", 0), ("search = true", 1)] {
        let config = format!(
            "[sources.api]\nkind = 'http'\nurl = '{}'\npaths = '/motto'\n[[resources]]\nuri = 'a://'\nfrom = 'api:///motto'\n{asked}",
            upstream.url
        );
        let scratch = Scratch::with(&config, &[]);
        let mut session = scratch.serve();
        for mode in MODES {
            assert_eq!(found(&mut session, "festina", mode).len(), expected);
            session.read(&format!("search:///?q=festina&in=api:///motto&mode={mode}"));
            assert_eq!(upstream.asked().len(), expected);
        }
    }
}

fn what_is_hidden_or_masked_cannot_be_found_even_by_an_older_index(engine: &Engine) {
    let secret = ["ghp_", &"a1B2c3".repeat(6)].concat();
    let files = [
        ("docs/.env", "classified"),
        ("docs/a.md", &format!("token {secret}\nticket TCK-12345")),
        ("docs/later.md", "withdrawn"),
    ];
    let scratch = Scratch::with(DOCS, &files);
    assert_eq!(ranked(&mut engine.serve(&scratch), "withdrawn 12345").len(), 2);
    scratch.write(
        "resourcery.toml",
        format!("{DOCS}exclude = 'later.md'\n[redact.patterns]\nticket = 'TCK-[0-9]+'"),
    );
    let mut session = engine.serve(&scratch);
    for mode in ["ranked", "literal", "regex"] {
        for word in ["classified", "withdrawn", "later", "12345", &secret, "a1B2c3"] {
            assert!(found(&mut session, word, mode).is_empty(), "{word} {mode}");
        }
        assert_eq!(
            session.json(&format!("search:///?q=token&mode={mode}"))["hits"][0]["snippet"],
            "token [REDACTED:github-token]"
        );
    }
}

fn a_source_that_opts_out_keeps_its_names_and_what_cannot_be_read_is_told(engine: &Engine) {
    let config = format!(
        "{DOCS}[sources.quiet]\nkind = 'files'\npath = 'quiet'\nsearch = false\n[sources.gone]\nkind = 'files'\npath = 'gone'"
    );
    let scratch = Scratch::with(
        &config,
        &[("docs/a.md", "tea"), ("docs/bad.pdf", "%PDF-1.4 tea"), ("quiet/kettle.md", "tea")],
    );
    let mut session = engine.serve(&scratch);
    for mode in MODES {
        let uri = format!("search:///?q=tea&mode={mode}");
        let answer = answer_to(&mut session, &uri);
        assert_eq!(
            (column(&answer["hits"], "uri"), &answer["complete"], &answer["skipped"]),
            (vec!["docs:///a.md".to_owned()], &json!(false), &json!(1))
        );
        assert_has(notices(&session.read(&uri)), "gone:/// could not be searched");
        assert_eq!(session.json(&format!("{uri}&in=docs"))["complete"], true);
    }
    assert_eq!(session.json("search:///?q=kettle")["hits"][0]["uri"], "quiet:///kettle.md");
}
