//! Tests that every source must pass. For a new kind, add a fixture and list it in `behaves!`.

use std::collections::HashSet;

use iri_string::types::UriStr;

use crate::harness::*;

/// The size of a part. It is small, so that every long text is split.
pub(crate) const PART: usize = 2048;
/// More resources than fit on the first page.
pub(crate) const MANY: usize = 260;
/// A marker in the name or content of every hidden item, and of nothing else.
pub(crate) const HIDDEN: &str = "classified";

/// A running server with one kind of source, and what is known to be in it.
pub(crate) struct Fixture {
    pub(crate) session: Session,
    pub(crate) listed: usize,
    /// The URI and the content of a text that is several parts long.
    pub(crate) long: (&'static str, String),
    /// URIs that would be readable if they were not hidden.
    pub(crate) hidden: Vec<String>,
    pub(crate) _scratch: Option<Scratch>,
}

pub(crate) fn long_text() -> String {
    format!("{}{}\r\nno line end", numbered(400), "größer 😀 ".repeat(500))
}

fn serve(config: &str, listed: usize, long: &'static str, hidden: &[&str]) -> Fixture {
    let scratch = Scratch::with(
        &format!("[limits]\nread = {PART}\n{config}"),
        &[
            ("docs/.gitignore", "*-ignored.md\n"),
            ("docs/classified-ignored.md", HIDDEN),
            ("docs/.env.classified.md", HIDDEN),
            ("docs/.git/classified.md", HIDDEN),
            ("docs/a/classified.key", HIDDEN),
            (&file_name("docs/a/b/20% off #1?.md"), "awkward"),
            ("docs/long.md", &long_text()),
            ("classified.md", HIDDEN),
        ],
    );
    scratch.write("docs/pixel.png", PNG);
    (0..MANY)
        .for_each(|number| scratch.write(&format!("docs/many/{number}.md"), number.to_string()));
    let hidden = hidden.iter().map(|uri| uri.to_string()).collect();
    Fixture {
        session: scratch.serve(),
        listed,
        long: (long, long_text()),
        hidden,
        _scratch: Some(scratch),
    }
}

pub(crate) fn folder() -> Fixture {
    let hidden = [
        "docs:///classified-ignored.md",
        "docs:///.env.classified.md",
        "docs:///.git",
        "docs:///.git/classified.md",
        "docs:///a/classified.key",
        "docs:///a%2Fclassified.key",
        "docs:///../classified.md",
    ];
    serve(DOCS, MANY + 5, "docs:///long.md", &hidden)
}

pub(crate) fn single_file() -> Fixture {
    let config = "[sources.one]\nkind = 'files'\npath = 'docs/long.md'";
    serve(
        config,
        1,
        "one:///",
        &["one:///../classified-ignored.md", "one:///classified-ignored.md"],
    )
}

pub(crate) fn declared() -> Fixture {
    let config = format!(
        "{DOCS}expose = false
        [[resources]]
        uri = 'page://{{name}}'
        file = 'docs/{{name}}.md'
        [[resources]]
        uri = 'many://{{name}}'
        from = 'docs:///many/{{name}}'
        list = {{ from = 'docs:///many' }}
        [[resources]]
        uri = 'all://pages'
        from = ['docs:///*.md', 'docs:///a/**']
        [[resources]]
        uri = 'all://tree'
        from = 'docs:///?as=tree'"
    );
    let hidden = [
        "page://classified-ignored",
        "page://.env.classified",
        "page://..%2Fclassified",
        "docs:///long.md",
    ];
    serve(&config, MANY + 2, "page://long", &hidden)
}

fn what_is_listed_reads(Fixture { session, listed, .. }: &mut Fixture) {
    let resources: Vec<Value> = session
        .pages()
        .iter()
        .flat_map(|page| page["resources"].as_array().unwrap().clone())
        .collect();
    assert_eq!(resources.len(), *listed);
    for resource in resources {
        let uri = resource["uri"].as_str().unwrap();
        assert!(UriStr::new(uri).is_ok() && resource["name"] != "", "{resource}");
        let first = &session.read(uri)[0];
        assert_eq!(first["uri"], uri);
        if resource["mimeType"].is_string() && resource["mimeType"] != "inode/directory" {
            assert_eq!(first["mimeType"], resource["mimeType"], "{uri}");
        }
    }
}

fn parts_join_to_the_whole(Fixture { session, long: (uri, whole), .. }: &mut Fixture) {
    let parts = session.parts(uri);
    assert!(parts.len() > 2 && parts.iter().all(|part| part.len() <= PART));
    // Each part of a list of rows is a complete JSON array.
    let is_rows = parts.iter().all(|part| serde_json::from_str::<Vec<Value>>(part).is_ok());
    assert_eq!(
        if is_rows { parts.concat().replace("}][{", "},\n{") } else { parts.concat() },
        *whole
    );
    let lines: Vec<&str> = whole.split_inclusive('\n').collect();
    assert_eq!(
        session.parts(&format!("{uri}?tail=300")).concat(),
        lines[lines.len() - 300..].concat()
    );
    assert_eq!(session.parts(&format!("{uri}?lines=2-401")).concat(), lines[1..401].concat());
}

fn pages_neither_repeat_nor_skip(Fixture { session, listed, .. }: &mut Fixture) {
    assert_eq!(session.pages().len() > 1, *listed >= MANY);
    let uris = session.uris();
    assert_eq!((uris.len(), uris.iter().collect::<HashSet<_>>().len()), (*listed, *listed));
    assert_eq!(session.uris(), uris);
}

fn what_is_hidden_stays_hidden(Fixture { session, hidden, .. }: &mut Fixture) {
    for uri in hidden.iter() {
        for view in ["", "?as=meta", "?as=raw", "?as=tree", "?grep=."] {
            let uri = format!("{uri}{view}");
            assert_lacks(session.miss(&uri).replace(&uri, ""), HIDDEN);
        }
        let near = &uri[..uri.len() - 1];
        assert_lacks(session.miss(near).replace(near, ""), HIDDEN);
    }

    let mut seen =
        vec![json!(session.pages()), session.greeting.clone(), session.tool("list", json!({}))];
    for uri in session.uris().iter().filter(|uri| !uri.contains("many")) {
        for view in ["", "?as=tree&depth=9", "?as=stats", "?as=raw"] {
            seen.push(session.request("resources/read", json!({ "uri": format!("{uri}{view}") })));
        }
    }
    for template in column(
        &session.call("resources/templates/list", json!({}))["resourceTemplates"],
        "uriTemplate",
    ) {
        let variable =
            template.split(['{', '}']).nth(1).unwrap().trim_matches(['/', '*', '+', '?']);
        let variable = variable.split(',').next().unwrap();
        seen.extend(
            ["", ".", "a/", ".git/", "../"]
                .map(|typed| json!(session.complete(&template, variable, typed))),
        );
    }
    assert_lacks(json!(seen).to_string(), HIDDEN);
}

fn it_can_be_searched(Fixture { session, .. }: &mut Fixture) {
    eventually(|| session.json("search:///?q=line")["complete"] == true);
    for mode in ["ranked", "literal", "regex"] {
        let found = session.json(&format!("search:///?q=line&mode={mode}"));
        column(&found["hits"], "uri").iter().for_each(|uri| drop(session.read(uri)));
        let hidden = session.json(&format!("search:///?q={HIDDEN}&mode={mode}"));
        assert_lacks(hidden["hits"].to_string(), HIDDEN);
    }
}

/// Every test that `behaves!` runs, plus a search test.
pub(crate) const SUITE: [fn(&mut Fixture); 5] = [
    what_is_listed_reads,
    parts_join_to_the_whole,
    pages_neither_repeat_nor_skip,
    what_is_hidden_stays_hidden,
    it_can_be_searched,
];

macro_rules! behaves {
    ($($(#[$attribute:meta])? $name:ident: $fixture:expr,)*) => {$(
        mod $name {
            behaves!(@each [$(#[$attribute])?] $fixture; what_is_listed_reads parts_join_to_the_whole pages_neither_repeat_nor_skip what_is_hidden_stays_hidden);
        }
    )*};
    (@each $attributes:tt $fixture:expr; $($test:ident)*) => {$(
        behaves!(@one $attributes $fixture; $test);
    )*};
    (@one [$($attribute:tt)*] $fixture:expr; $test:ident) => {
        #[test]
        $($attribute)*
        fn $test() {
            super::$test(&mut $fixture);
        }
    };
}

behaves! {
    folder: super::folder(),
    single_file: super::single_file(),
    declared: super::declared(),
    zip: crate::containers::zip_fixture(),
    tar: crate::containers::tar_fixture(),
    mail: crate::containers::mail_fixture(),
    library: crate::library::fixture(),
    logs: crate::logs::fixture(),
    machine: crate::machine::fixture(),
    http: crate::remote::fixture(),
    skills: crate::skills::fixture(),
    #[ignore = "needs the TypeScript SDKs"]
    mcp: crate::mcp::fixture(),
    site: crate::site::fixture(),
    #[ignore = "needs git"]
    git: crate::git::fixture(),
    #[ignore = "needs moto"]
    cloudwatch: crate::cloudwatch::fixture().0,
    #[ignore = "needs moto"]
    s3: crate::s3::fixture().0,
    #[ignore = "needs OpenSearch"]
    opensearch: crate::opensearch::fixture().0,
    sqlite: crate::sql::fixture(super::Engine::Sqlite),
    #[ignore = "needs PostgreSQL"]
    postgres: crate::sql::fixture(super::Engine::Postgres),
    #[ignore = "needs MariaDB"]
    mysql: crate::sql::fixture(super::Engine::Mysql),
}
