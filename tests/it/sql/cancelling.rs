//! A statement ends with its request, in the database too.

use super::{SHOP, query};
use crate::harness::*;

on!(every engine: a_slow_query_times_out a_cancelled_statement_stops);
on!(@module mysql57 Mysql57: a_slow_query_times_out a_cancelled_statement_stops);

/// A slow query. On SQLite each row is slow, so counting instructions would not stop it in time.
fn slow(database: &Database) -> &'static str {
    database.pick(
        "WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s) \
         SELECT sum(length(randomblob(20000000 + n))) FROM s, users",
        "SELECT pg_sleep(600)",
        "SELECT sleep(600)",
    )
}

/// Whether the slow statement is running. On SQLite, its lock shows that.
fn is_running(database: &Database) -> bool {
    if database.engine == Engine::Sqlite {
        let is_locked = || {
            std::thread::sleep(std::time::Duration::from_millis(20));
            database.sqlite().execute_batch("PRAGMA busy_timeout = 0; BEGIN EXCLUSIVE").is_err()
        };
        return is_locked() && is_locked();
    }
    let sleepers = database.pick(
        "",
        "pg_stat_activity WHERE wait_event = 'PgSleep' AND usename",
        "information_schema.processlist WHERE info LIKE '%sleep%' AND user",
    );
    database.as_admin(&format!("SELECT count(*) FROM {sleepers} = '{}'", database.name)) != "0"
}

fn a_slow_query_times_out(engine: Engine) {
    let database = Database::new(engine, SHOP);
    let mut session = database.serve("query_tool = true\n[limits]\ntimeout = '2s'");
    assert_has(query(&mut session, slow(&database)).unwrap_err(), "timed out");
    eventually(|| !is_running(&database));
}

/// The database's own time limit is an hour, so only Resourcery can have stopped the statement.
fn a_cancelled_statement_stops(engine: Engine) {
    let database = Database::new(engine, SHOP);
    let sql = slow(&database);
    let config = format!(
        "query_tool = true\n[limits]\ntimeout = '1h'\n\
         [[resources]]\nuri = 'x://slow'\nsource = 'db'\nsql = '{sql}'"
    );
    for options in ["", "?sslmode=disable"] {
        let mut session = database.configure(&(database.url() + options), &config).serve();
        for (method, params) in [
            ("tools/call", json!({ "name": "query", "arguments": { "sql": sql } })),
            ("resources/read", json!({ "uri": "x://slow" })),
            ("resources/read", json!({ "uri": "x://slow?columns=count()" })),
            ("resources/read", json!({ "uri": "x://slow?as=stats" })),
        ] {
            let id = session.send(method, params);
            eventually(|| is_running(&database));
            assert_eq!(session.json("db:///users/1")["name"], "one");
            session.notify("notifications/cancelled", json!({ "requestId": id }));
            eventually(|| !is_running(&database));
        }
    }
}
