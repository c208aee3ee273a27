//! Serving a SQLite file leaves it alone, whatever else is done to it.

use super::{SHOP, ids};
use crate::harness::*;

fn files(database: &Database) -> Vec<(std::ffi::OsString, Vec<u8>)> {
    let entries = std::fs::read_dir(database.scratch.path(".")).unwrap().map(Result::unwrap);
    let mut files: Vec<_> =
        entries.map(|entry| (entry.file_name(), std::fs::read(entry.path()).unwrap())).collect();
    files.sort();
    files
}

#[test]
fn nothing_is_created_or_changed() {
    for mode in ["DELETE", "WAL"] {
        let database =
            Database::new(Engine::Sqlite, &format!("PRAGMA journal_mode = {mode}; {SHOP}"));
        let mut session = database.serve("query_tool = true\ntables = 'users'");
        let before = files(&database);
        assert_eq!(ids(&mut session, "db:///users"), [1, 2, 12]);
        super::query(&mut session, "SELECT * FROM users").unwrap();
        assert!(files(&database) == before, "{mode}");
        session.finish();
        assert!(files(&database) == before, "{mode}");
    }
}

#[test]
fn a_missing_or_foreign_file_is_a_clear_error() {
    let scratch = Scratch::with("[sources.db]\nkind = 'sql'\nurl = 'sqlite:a #1.db'", &[]);
    let mut session = scratch.serve();
    assert_has(session.refusal("db:///"), "cannot read the SQLite database");
    assert!(!scratch.path("a #1.db").exists());
    scratch.write("a #1.db", numbered(100));
    assert_has(session.refusal("db:///"), "not a SQLite database");
    let other = Database::new(Engine::Sqlite, SHOP);
    std::fs::copy(other.scratch.path("test.db"), scratch.path("new")).unwrap();
    scratch.rename("new", "a #1.db");
    assert_eq!(ids(&mut session, "db:///users"), [1, 2, 12]);
}

#[test]
fn writers_in_wal_mode_are_followed_by_events() {
    let database = Database::new(
        Engine::Sqlite,
        "PRAGMA journal_mode = WAL; CREATE TABLE t (id INTEGER PRIMARY KEY);",
    );
    let mut session = database.serve("poll = '1h'");
    session.subscribe(&["db:///t"]);
    database.execute("INSERT INTO t VALUES (1)");
    session.follow("db:///t", Some(r#"[{"id":1}]"#));

    let writer = database.sqlite();
    writer.execute_batch("UPDATE t SET id = 2; BEGIN IMMEDIATE; UPDATE t SET id = 3").unwrap();
    assert_eq!(ids(&mut session, "db:///t"), [2]);
    writer.execute_batch("COMMIT").unwrap();
    session.follow("db:///t", Some(r#"[{"id":3}]"#));
}

#[test]
fn reads_stay_whole_while_writers_come_and_go() {
    let rows = super::generate("t", 2000, "n, 0");
    let database = Database::new(
        Engine::Sqlite,
        &format!("PRAGMA journal_mode = WAL; CREATE TABLE t (id INTEGER PRIMARY KEY, v); {rows}"),
    );
    let mut session = database.serve("");
    std::thread::scope(|scope| {
        let writer =
            scope.spawn(|| (0..100).for_each(|_| database.execute("UPDATE t SET v = v + 1")));
        while !writer.is_finished() {
            let rows = session.json("db:///t");
            assert!(rows[0]["v"] == rows[1999]["v"] && rows[0]["v"].is_number());
        }
    });
    assert_eq!(session.json("db:///t/1")["v"], 100);
}

#[test]
fn a_locked_file_is_a_clear_error() {
    let database = Database::new(Engine::Sqlite, SHOP);
    let (mut session, writer) = (database.serve("[limits]\ntimeout = '3s'"), database.sqlite());
    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    assert_has(session.refusal("db:///users"), "locked");
    drop(writer);
    assert_eq!(ids(&mut session, "db:///users"), [1, 2, 12]);
}

#[test]
fn virtual_tables_and_broken_views_do_no_harm() {
    let database = Database::new(
        Engine::Sqlite,
        "CREATE VIRTUAL TABLE notes USING fts5 (body); INSERT INTO notes VALUES ('green tea');
         CREATE VIRTUAL TABLE boxes USING rtree (id, low, high); INSERT INTO boxes VALUES (1, 0, 1);
         CREATE VIEW broken AS SELECT * FROM gone;",
    );
    let mut session = database.serve("query_tool = true");
    assert_eq!(session.uris(), ["db:///", "db:///boxes", "db:///notes"]);
    assert_has(session.text("db:///"), "notes [virtual table]: body?");
    assert_eq!(ids(&mut session, "db:///boxes"), [1]);
    assert_has(
        super::query(&mut session, "SELECT * FROM notes WHERE notes MATCH 'tea'").unwrap(),
        "green",
    );
}
