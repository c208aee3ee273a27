//! "It never writes": the behaviour suite, subscriptions and search, over every local source,
//! under strace.

use crate::behaviour::{self, Fixture, SUITE};
use crate::harness::*;

/// A URI, and a function that changes its content.
type Change = (&'static str, fn(&Scratch));
type Case = (&'static str, fn() -> Fixture, Option<Change>);

const CASES: [Case; 11] = [
    ("folder", behaviour::folder, Some(("docs:///long.md", add_line))),
    ("single file", behaviour::single_file, Some(("one:///", add_line))),
    ("declared", behaviour::declared, Some(("page://long", add_line))),
    (
        "logs",
        crate::logs::fixture,
        Some(("logs:///app", |scratch| scratch.append("logs/app.log", "more\n"))),
    ),
    ("tar.gz", crate::containers::tar_fixture, None),
    ("mail", crate::containers::mail_fixture, None),
    ("skills", crate::skills::fixture, None),
    ("site", crate::site::fixture, None),
    ("env and system", crate::machine::fixture, None),
    (
        "git",
        crate::git::fixture,
        Some(("git:///diff", |scratch| scratch.append("repo/long.md", "more\n"))),
    ),
    ("SQLite", || crate::sql::fixture(Engine::Sqlite), Some(("db:///long_one", add_row))),
];

fn add_line(scratch: &Scratch) {
    scratch.append("docs/long.md", "more\n");
}

fn connect(scratch: &Scratch, sql: &str) -> rusqlite::Connection {
    let connection = rusqlite::Connection::open(scratch.path("test.db")).unwrap();
    connection.execute_batch(sql).unwrap();
    connection
}

fn add_row(scratch: &Scratch) {
    connect(scratch, "INSERT INTO long_one (id) VALUES (1000)");
}

/// The server's writes while it ran the behaviour suite and reported `change`.
fn writes(trace: Trace, mut fixture: Fixture, change: Option<Change>) -> Vec<String> {
    SUITE.iter().for_each(|test| test(&mut fixture));
    let Fixture { mut session, _scratch: scratch, .. } = fixture;
    let mut uris = session.uris();
    uris.retain(|uri| !uri.contains("many"));
    uris.extend(change.map(|(uri, _)| uri.to_owned()).filter(|uri| !uris.contains(uri)));
    session.subscribe_with_list(&Vec::from_iter(uris.iter().map(String::as_str)));
    if let Some((uri, change)) = change {
        change(scratch.as_ref().unwrap());
        session.updated(uri);
        session.read(uri);
    }
    session.finish();
    trace.writes()
}

fn assert_no_writes(cases: &[Case]) {
    let mut found = Vec::new();
    for (name, fixture, change) in cases {
        let trace = Trace::start();
        let writes = writes(trace, fixture(), *change);
        found.extend(writes.iter().take(5).map(|call| format!("{name}: {call}")));
    }
    assert!(found.is_empty(), "the server wrote:\n{}", found.join("\n"));
}

#[test]
#[ignore = "needs strace and git"]
fn no_local_source_is_written_to() {
    assert_no_writes(&CASES);
}

/// A database in WAL mode, and an open connection that keeps its `-wal` and `-shm` files.
fn in_wal_mode() -> (Fixture, rusqlite::Connection) {
    let fixture = crate::sql::fixture(Engine::Sqlite);
    let sql = "PRAGMA journal_mode = WAL; PRAGMA user_version = 1";
    let writer = connect(fixture._scratch.as_ref().unwrap(), sql);
    (fixture, writer)
}

#[test]
#[ignore = "needs strace"]
fn a_database_in_wal_mode_is_not_written_to() {
    let change: Change = ("db:///long_one", add_row);
    assert_no_writes(&[("without a writer", || in_wal_mode().0, Some(change))]);

    let trace = Trace::start();
    let (fixture, _writer) = in_wal_mode();
    assert_eq!(writes(trace, fixture, Some(change)), [""; 0]);
}

/// SQLite would move a sort of this size to a temporary file.
#[test]
#[ignore = "needs strace"]
fn a_statement_across_sources_makes_no_temporary_file() {
    let (trace, scratch) = (Trace::start(), Scratch::with("", &[]));
    let sql = "WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s LIMIT 5000)
        SELECT count(*) AS n FROM (SELECT hex(randomblob(1000)) FROM s GROUP BY 1)";
    let mut session = scratch.serve();
    assert_eq!(session.text(&format!("query:///?sql={sql}")), r#"[{"n":5000}]"#);
    session.finish();
    assert_eq!(trace.writes(), [""; 0]);
}
