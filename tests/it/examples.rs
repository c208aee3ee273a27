//! Everything under `examples/` does what it says.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::harness::*;

pub(crate) fn shop() -> String {
    repository().join("examples/shop/resourcery.toml").display().to_string()
}

/// `cargo test` builds the examples, though `cargo test --test it` does not.
fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_BIN_EXE_resourcery")).with_file_name("examples").join(name)
}

fn start(name: &str) -> Session {
    Session::stdio(Command::new(example(name)), MODERN)
}

#[test]
fn the_shop_serves_every_address() {
    let scratch = Scratch::new();
    let mut session = Session::stdio(scratch.command(&["serve", "--config", &shop()]), MODERN);
    assert_eq!(session.json("config://app/settings")["currency"], "EUR");
    assert_has(session.text("docs://README"), "# Tea Shop");
    assert_has(session.text("docs://returns"), "# Returns");
    assert_has(session.text("docs://changelog/1.1.0"), "Gift cards");
    assert_has(session.text("docs://guides/brewing?section=Storing"), "airtight");
    assert_has(session.text("stock://latest"), "| SEN-100 | Sencha |");
    assert_eq!(session.json("images://logo?as=meta")["width"], 160);
    assert_has(session.text("file:///project/structure"), "src/\n  api/\n");
    assert_eq!(session.json("stats://directory/src%2Fcore")["extensions"], json!({ "py": 2 }));
    assert_eq!(session.complete("docs://{topic}", "topic", ""), ["returns", "shipping"]);
    assert_eq!(
        session.complete("stats://directory/{dirPath}", "dirPath", "src/"),
        ["src/api", "src/core"]
    );

    assert_eq!(session.json("db://users/123")["name"], "Customer 123");
    assert_eq!(session.json("db://tables/users/schema")["primaryKey"], json!(["id"]));
    assert_eq!(session.json("db://users/active/2024-02").as_array().unwrap().len(), 2);
    assert_eq!(session.json("products://catalog/SEN-100")["price"], "8.50");
    assert_eq!(session.json("analytics://sales/summary")["orders"], 4);
    assert_eq!(session.json("postgres:///orders").as_array().unwrap().len(), 5);
    assert_lacks(session.text("db:///users"), "password");
    session.miss("project:///shop.db");
    session.miss("project:///shop.sql");
}

#[test]
fn the_shop_has_what_an_incident_needs() {
    // The shop has no git repository here, so one member of the bundle fails.
    let (scratch, shop) = (Scratch::new(), repository().join("examples/shop"));
    for file in ["resourcery.toml", "settings.json", "logs/app.log", "logs/app.log.1"] {
        scratch.write(file, std::fs::read(shop.join(file)).unwrap());
    }
    let mut command = scratch.command(&["serve"]);
    command.envs([("APP_MODE", "live"), ("OTHER", "x")]);
    let mut session = Session::stdio(command, MODERN);
    let day = session.text("logs://app/2024-01-15");
    assert!(
        day.lines().count() == 8 && day.contains("shop:[REDACTED:url-password]@cache"),
        "{day}"
    );
    assert_eq!(session.json("env://app/variables"), json!({ "APP_MODE": "live" }));
    assert!(session.json("metrics://server/cpu")["usagePercent"].is_number());
    assert!(session.json("metrics://server/memory")["totalBytes"].is_number());

    let incident = session.read("context://incident");
    for part in ["EUR", "TimeoutError", "uptimeSeconds"] {
        assert_has(incident[0]["text"].as_str().unwrap(), part);
    }
    assert_has(notices(&incident), "git://commits?limit=5 could not be read");
}

#[test]
#[ignore = "needs this to be a git checkout"]
fn the_shop_serves_its_commits() {
    let scratch = Scratch::new();
    assert_has(
        Run::of(scratch.command(&["check", "--config", &shop()]).env("APP_MODE", "live")).ok(),
        "no problems",
    );
    let mut session = Session::stdio(scratch.command(&["serve", "--config", &shop()]), MODERN);
    let hash = column(&session.json("git://commits"), "hash").remove(0);
    assert!(session.text(&format!("git://commits/{hash}")).starts_with(&format!("commit {hash}")));
}

#[test]
fn the_shop_database_is_what_its_sql_file_makes() {
    let contents = |connection: rusqlite::Connection| {
        let rows = |sql: &str| -> Vec<Vec<rusqlite::types::Value>> {
            let mut statement = connection.prepare(sql).unwrap();
            let columns = 0..statement.column_count();
            let rows =
                statement.query_map([], |row| columns.clone().map(|at| row.get(at)).collect());
            rows.unwrap().map(Result::unwrap).collect()
        };
        let tables = ["users", "products", "orders", "order_items"];
        (
            rows("SELECT sql FROM sqlite_schema"),
            tables.map(|name| rows(&format!("SELECT * FROM {name}"))),
        )
    };
    let made = rusqlite::Connection::open_in_memory().unwrap();
    made.execute_batch(include_str!("../../examples/shop/shop.sql")).unwrap();
    let kept = rusqlite::Connection::open(repository().join("examples/shop/shop.db")).unwrap();
    assert_eq!(contents(kept), contents(made));
}

#[test]
fn the_library_examples_run() {
    assert_eq!(start("settings").json("config://app/settings")["currency"], "EUR");

    let mut orders = start("orders");
    assert_eq!(orders.uris(), ["db://orders/1001", "db://orders/1002"]);
    assert_eq!(orders.json("db://orders/1002")["status"], "paid");

    let mut glossary = start("glossary");
    assert_has(glossary.text("glossary://matcha"), "powder");
    assert_has(glossary.miss("glossary://olong"), "Did you mean: glossary://oolong");
    glossary.finish();

    let tone = &start("tone").read("tone://440")[0];
    assert!(tone["mimeType"] == "audio/wav" && tone["blob"].as_str().unwrap().starts_with("UklGR"));
    assert_eq!(
        column(&start("report").read("report://sales"), "mimeType"),
        ["text/markdown", "text/csv"]
    );

    let mut live = start("live");
    live.subscribe(&["kettle://tea"]);
    if live.text_or_miss("kettle://tea").is_none() {
        live.follow("kettle://tea", Some("Ready."));
    }
    assert_eq!(live.json("kettle://temperature"), 100);

    let mut command = Command::new(example("axum_app"));
    command.arg("127.0.0.1:0");
    let app = Listening::start(command);
    assert_eq!(Session::http(&app.url, MODERN).json("app://visits"), 0);
}

#[test]
fn the_remote_example_asks_for_the_right_urls() {
    let upstream = Upstream::start(|asked| match asked.target.as_str() {
        "/robots.txt" => answer(404, "", ""),
        "/wiki/Green_tea" => answer(200, "Content-Type: text/html\n", "<h1>Green tea</h1>"),
        _ => answer(
            200,
            "Content-Type: application/json\n",
            r#"{"current_condition": [{"temp_C": "3"}]}"#,
        ),
    });
    let (scratch, config) = (Scratch::new(), repository().join("examples/remote/resourcery.toml"));
    let mut command = scratch.command(&["serve", "--config", config.to_str().unwrap()]);
    command.envs(
        ["ARTICLES_URL", "WEATHER_URL", "GITHUB_API_URL", "WIKIPEDIA_URL"]
            .map(|name| (name, &upstream.url)),
    );
    command.env_remove("GITHUB_TOKEN");
    let mut session = Session::stdio(command, MODERN);
    session.read("api://articles/7");
    assert_eq!(session.json("weather://San José/current"), json!([{ "temp_C": "3" }]));
    session.read("github://tea/shop/issues?state=all");
    assert_eq!(session.text("wikipedia://Green_tea"), "# Green tea\n");
    let asked = upstream.asked();
    let targets: Vec<&str> = asked.iter().map(|asked| asked.target.as_str()).collect();
    assert_eq!(
        targets[..3],
        ["/posts/7", "/San%20Jos%C3%A9?format=j1", "/repos/tea/shop/issues?state=all"]
    );
    assert!(!asked[2].headers.contains_key("authorization"));
}

/// A copy of the team's example, since it writes its audit log beside its config.
fn team_example() -> Scratch {
    let scratch = Scratch::new();
    for file in ["team/resourcery.toml", "shop/shop.db", "shop/docs/returns.md"] {
        scratch.write(file, std::fs::read(repository().join("examples").join(file)).unwrap());
    }
    scratch
}

const TEAM_TOKENS: [(&str, &str); 2] =
    [("ENGINEERING_TOKEN", "token-1"), ("SUPPORT_TOKEN", "token-2")];

#[test]
#[ignore = "needs OpenSearch"]
fn the_replicas_of_the_team_example_share_an_index() {
    let (scratch, cluster) = (team_example(), OpenSearch::new());
    let command = |arguments: &[&str]| {
        let mut command = scratch.command(&[arguments, &["--config", "team"]].concat());
        command
            .envs(TEAM_TOKENS)
            .env("SEARCH_URL", format!("{}/{}", OpenSearch::url(), cluster.name));
        command
    };
    Run::of(&mut command(&["index"])).ok();
    for (token, expected) in [
        ("token-1", &["db:///users", "docs:///returns.md"][..]),
        ("token-2", &["docs:///returns.md"]),
    ] {
        let replica = Listening::start(command(&["serve", "--http", "0"]));
        let answer =
            Session::http_as(&replica.url, MODERN, Some(token)).json("search:///?q=email%20gift");
        let mut found = column(&answer["hits"], "uri");
        found.sort();
        assert_eq!(found, expected);
    }
    assert!(!scratch.path(CACHES).exists());
}

#[test]
fn the_team_example_gives_each_caller_their_share() {
    let scratch = team_example();
    let mut command = scratch.command(&["serve", "--config", "team", "--http", "0"]);
    command.envs(TEAM_TOKENS);
    let server = Listening::start(command);
    let connect = |token| Session::http_as(&server.url, MODERN, Some(token));
    let (mut engineering, mut support) = (connect("token-1"), connect("token-2"));
    assert_eq!(engineering.json("db:///users/123")["name"], "Customer 123");
    let order = engineering.json("db:///orders?limit=1")[0].take();
    assert_eq!(support.json(&format!("db:///orders/{}", order["id"])), order);
    assert_has(support.text("docs:///returns.md"), "# Returns");
    support.miss("db:///users/123");
}
