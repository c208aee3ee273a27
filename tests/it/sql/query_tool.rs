//! The `query` tool.

use super::{SHOP, query};
use crate::harness::*;

on!(every engine: it_is_there_only_if_asked_for nothing_can_be_written rows_are_capped_while_fetching);
on!(servers: a_privileged_account_is_refused nothing_outlasts_a_query);
on!(@module pooled Pgbouncer: a_privileged_account_is_refused nothing_outlasts_a_query);

const TOOL: &str = "query_tool = true\n";

fn it_is_there_only_if_asked_for(engine: Engine) {
    let database = Database::new(engine, SHOP);
    let mut without = database.serve("[server]\nquery = false");
    assert_eq!(
        column(&without.call("tools/list", json!({}))["tools"], "name"),
        ["list", "read", "search"]
    );
    let call = json!({ "name": "query", "arguments": { "source": "db", "sql": "SELECT 1" } });
    assert!(without.request("tools/call", call)["error"].is_object());

    let mut session = database.serve(TOOL);
    let tools = session.call("tools/list", json!({}))["tools"].take();
    assert!(tools[2]["annotations"]["readOnlyHint"] == true && tools.to_string().len() <= 4096);
    assert_eq!(
        query(&mut session, "select name from users where id = 2; -- end").unwrap(),
        r#"[{"name":"Two"}]"#
    );
    assert_has(query(&mut session, "EXPLAIN SELECT * FROM users").unwrap(), "[{");
    assert_has(query(&mut session, "SELECT nmae FROM users").unwrap_err(), "nmae");
}

fn nothing_can_be_written(engine: Engine) {
    let database = Database::new(engine, SHOP);
    database.execute(database.pick(
        "",
        "CREATE SEQUENCE s; CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'UPDATE users SET id = id, city = NULL RETURNING 1';",
        "CREATE SEQUENCE s;\nDELIMITER //\nCREATE FUNCTION wipe() RETURNS int BEGIN UPDATE users SET city = NULL; RETURN 1; END//",
    ));
    let copy = database.scratch.path("copy").display().to_string();
    let common = [
        "UPDATE users SET city = NULL",
        "COMMIT; UPDATE users SET city = NULL",
        "SELECT 1; UPDATE users SET city = NULL",
        r"SELECT '\'; UPDATE users SET city = NULL; -- '; SELECT 1",
        "WITH x AS (UPDATE users SET city = NULL RETURNING id) SELECT * FROM x",
        "WITH x AS (SELECT 1 AS id) UPDATE users SET city = NULL",
        "/* SELECT */ DROP TABLE \"user\"",
        "CREATE TABLE made (id INT)",
        "SELECT wipe()",
        "SELECT * FROM users FOR UPDATE",
    ];
    let own: Vec<String> = database.pick(
        vec![
            format!("VACUUM INTO '{copy}'"),
            format!("ATTACH '{copy}' AS other"),
            "PRAGMA user_version = 7".into(),
            "PRAGMA journal_mode = WAL".into(),
            "PRAGMA locking_mode = EXCLUSIVE".into(),
            "SELECT load_extension('x')".into(),
        ],
        vec![
            "SELECT * INTO made FROM users".into(),
            "EXPLAIN ANALYZE UPDATE users SET city = NULL".into(),
            "SELECT nextval('s')".into(),
            "SELECT set_config('transaction_read_only', 'off', true), wipe()".into(),
            "SELECT pg_read_file('PG_VERSION')".into(),
            format!("COPY users TO '{copy}'"),
        ],
        vec![
            "/*!50000 UPDATE users SET city = NULL */".into(),
            "SELECT 1 /*!50000 , wipe() */".into(),
            "SELECT nextval(s)".into(),
            "SET STATEMENT tx_read_only = 0 FOR UPDATE users SET city = NULL".into(),
            format!("SELECT * FROM users INTO OUTFILE '{copy}'"),
        ],
    );
    let mut session = database.serve(TOOL);
    let tables = session.text("db:///");
    for sql in common.into_iter().chain(own.iter().map(String::as_str)) {
        assert!(query(&mut session, sql).is_err(), "{sql}");
        assert_eq!(database.value("SELECT count(city) FROM users"), "2", "{sql}");
        assert_eq!(session.text("db:///"), tables, "{sql}");
        assert!(!database.scratch.path("copy").exists(), "{sql}");
    }
    assert_eq!(
        database.value(database.pick(
            "SELECT user_version + 1 FROM pragma_user_version",
            "SELECT nextval('s')",
            "SELECT nextval(s)"
        )),
        "1"
    );
}

fn rows_are_capped_while_fetching(engine: Engine) {
    let database = Database::new(engine, SHOP);
    let counting =
        "WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s) SELECT n FROM s";
    let endless = database.pick(counting, counting, "SELECT seq AS n FROM seq_1_to_1000000000000");
    let mut session = database.serve(TOOL);
    let text = query(&mut session, &format!("-- LIMIT 1\n/* first */ {endless}")).unwrap();
    assert!(text.starts_with("[{\"n\":1},") && text.len() <= 32 * 1024, "{}", text.len());
    assert_has(text, "only the first");
    let large = database.pick("zeroblob(99999)", "repeat('x', 99999)", "repeat('x', 99999)");
    assert_has(query(&mut session, &format!("SELECT {large} AS a")).unwrap_err(), "`tool` limit");
}

fn a_privileged_account_is_refused(engine: Engine) {
    let database = Database::new(engine, SHOP);
    let admin = database.url_for("admin", "admin", &format!("127.0.0.1:{}", database.port()));
    let mut session = database.configure(&admin, TOOL).serve();
    assert_has(query(&mut session, "SELECT 1").unwrap_err(), "allow_privileged");
    assert_eq!(session.json("db:///users/1")["name"], "one");
    assert_has(database.scratch.run(&["check"]).out, "allow_privileged");
    query(
        &mut database.configure(&admin, &format!("{TOOL}allow_privileged = true")).serve(),
        "SELECT 1",
    )
    .unwrap();

    let right = database.pick("", "pg_read_server_files", "FILE ON *.*");
    database.as_admin(&format!("GRANT {right} TO {};", database.name));
    assert_has(query(&mut database.serve(TOOL), "SELECT 1").unwrap_err(), "allow_privileged");
}

fn nothing_outlasts_a_query(engine: Engine) {
    let database = Database::new(engine, SHOP);
    let mut session = database.serve(TOOL);
    let (take, is_free) = database.pick(
        ("", ""),
        (
            "SELECT pg_advisory_lock(7), set_config('my.mark', 'left', false)",
            "SELECT pg_try_advisory_lock(7)::int",
        ),
        ("SELECT get_lock(database(), 0), @mark := 'left'", "SELECT is_free_lock(database())"),
    );
    query(&mut session, take).unwrap();
    assert_eq!(database.value(is_free), "1");
    let mark = database.pick("", "SELECT current_setting('my.mark', true)", "SELECT @mark AS a");
    assert_lacks(query(&mut session, mark).unwrap(), "left");
}
