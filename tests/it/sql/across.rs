//! A database's tables in SQL across sources.

use super::{SHOP, generate, query};
use crate::harness::*;

on!(every engine: its_tables_join_a_file conditions_mean_what_they_mean_in_sqlite);
on!(servers: conditions_and_columns_are_passed_down);

fn its_tables_join_a_file(engine: Engine) {
    let database = Database::new(engine, SHOP);
    database.scratch.write("docs/teams.csv", "city,team\nOslo,north\nBern,south\n");
    let sql = r#"SELECT team, sum(total) AS total FROM orders JOIN users ON users.id = user_id
        JOIN "docs:///teams.csv" USING (city) GROUP BY 1"#;
    assert_eq!(
        query(&mut database.serve(DOCS), sql).unwrap(),
        r#"[{"team":"north","total":129.5}]"#
    );
}

fn conditions_mean_what_they_mean_in_sqlite(engine: Engine) {
    let database = Database::new(engine, SHOP);
    let (key, time) =
        database.pick(("TEXT", "DATETIME"), ("UUID", "TIMESTAMP"), ("CHAR(36)", "DATETIME"));
    database.execute(&format!(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR(9), code {key}, at {time}, ok BOOLEAN, price DECIMAL(8, 2));
         INSERT INTO t VALUES (1, 'tea', '0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a', '2024-01-15 09:30:00', true, 0.1),
            (2, 'Tea', NULL, '2024-01-16 00:00:00', false, 12);"
    ));
    let mut session = database.serve("");
    for (condition, ids) in [
        ("name = 'tea'", "1"),
        ("name < 'a'", "2"),
        ("code = 'x'", ""),
        ("id = 1.5", ""),
        ("id < 1.5", "1"),
        ("id IN (2, 99999999999)", "2"),
        ("at >= '2024-01-15 10:00'", "2"),
        ("at < '2024-01-16'", "1"),
        ("ok = true", "1"),
        ("price = 0.1", "1"),
        ("price / 5 = 2.4", "2"),
    ] {
        let sql = format!("SELECT coalesce(group_concat(id), '') AS ids FROM t WHERE {condition}");
        assert_eq!(query(&mut session, &sql), Ok(format!(r#"[{{"ids":"{ids}"}}]"#)), "{condition}");
    }
}

/// Reading `broken`, or the `name` of the last row, fails in the database.
fn conditions_and_columns_are_passed_down(engine: Engine) {
    let failing = "(SELECT id FROM users WHERE t.id > 0)";
    let database = Database::new(engine, SHOP);
    database.execute(&format!(
        "CREATE TABLE t (id INTEGER PRIMARY KEY); {}
         CREATE VIEW v AS SELECT id, {failing} AS broken,
            CASE WHEN id < 900 THEN 'a' ELSE (SELECT name FROM users WHERE t.id > 0) END AS name FROM t;",
        generate("t", 900, "n")
    ));
    let mut session = database.serve("");
    assert_eq!(
        query(&mut session, "SELECT name FROM v WHERE id = 7").unwrap(),
        r#"[{"name":"a"}]"#
    );
    query(&mut session, "SELECT count(name) FROM v").unwrap_err();
}
