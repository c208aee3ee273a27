//! What the engines compute themselves. The suite in `tables` compares ordinary answers.

use super::{SHOP, generate, ids};
use crate::harness::*;

on!(every engine and 5.7:
    sums_are_exact numbers_and_dates_in_text_count_as_written a_secret_is_not_in_an_aggregate
    a_row_by_its_key_has_no_aggregates a_date_in_a_filter_is_not_misread
);
on!(every engine: what_an_engine_cannot_compute_is_read_in_many_parts a_declared_query_keeps_its_order);

fn sums_are_exact(engine: Engine) {
    let database = Database::new(
        engine,
        "CREATE TABLE t (price DECIMAL(12, 2), big BIGINT, ratio DOUBLE PRECISION, small FLOAT(7), n INTEGER);
         INSERT INTO t VALUES (0.1, 9223372036854775807, 0.1, 0.1, 1), (0.2, 9223372036854775807, 0.2, 0.2, 0),
            (1234.2, 1, -0.3, 0.4, 0);",
    );
    let mut session = database.serve("");
    for (term, expected) in [
        ("sum(price)", "1234.50"),
        ("min(price)", "0.10"),
        ("avg(price)", "411.5"),
        ("sum(big)", r#""18446744073709551615""#),
        ("max(big)", r#""9223372036854775807""#),
        ("sum(ratio)", database.pick("0", "5.55111512312578e-17", "0")),
        ("sum(small)", "0.7"),
        ("max(small)", "0.4"),
        ("avg(n)", "0.333333333333333"),
        ("p90(price)", "987.4"),
    ] {
        assert_eq!(
            session.text(&format!("db:///t?columns={term}")),
            format!(r#"[{{"{term}":{expected}}}]"#)
        );
    }
    assert_eq!(session.text("db:///t?columns=n&where=sum(price).eq.1234.4"), r#"[{"n":0}]"#);
    assert_has(session.refusal("db:///t?columns=n&where=sum(price).gt.much"), "much");
}

fn numbers_and_dates_in_text_count_as_written(engine: Engine) {
    let database = Database::new(
        engine,
        "CREATE TABLE t (id INTEGER PRIMARY KEY, amount VARCHAR(20), due VARCHAR(20), name VARCHAR(20));
         INSERT INTO t VALUES (1, '1,200.75', '31.01.2024', 'a'), (2, '9', '01.02.2024', 'a '), (3, 'n/a', NULL, 'A');",
    );
    let mut session = database.serve("");
    let contents = session.read("db:///t?columns=sum(amount)");
    assert_eq!(contents[0]["text"], r#"[{"sum(amount)":1209.75}]"#);
    assert_has(notices(&contents), "n/a");
    let months = session.json("db:///t?columns=month(due),count()&where=id.lt.3");
    assert_eq!(column(&months, "month(due)"), ["2024-01", "2024-02"]);
    assert_has(session.refusal("db:///t?columns=avg(name)"), "needs numbers");
    assert_has(notices(&session.read("db:///t?where=amount.gt.100")), "compared as text");
    assert_eq!(column(&session.json("db:///t?columns=name,count()"), "name"), ["A", "a", "a "]);
}

fn a_date_in_a_filter_is_not_misread(engine: Engine) {
    let database = Database::new(
        engine,
        "CREATE TABLE t (id INTEGER PRIMARY KEY, placed TIMESTAMP NULL);
         INSERT INTO t VALUES (1, '2024-01-31 09:00:00'), (2, '2024-02-01 09:00:00');",
    );
    let mut session = database.serve("");
    assert_has(notices(&session.read("db:///t?where=placed.le.2024-01-31")), "day(placed)");
    assert_eq!(ids(&mut session, "db:///t?where=day(placed).le.2024-01-31"), [1]);
    assert_eq!(ids(&mut session, "db:///t?where=placed.ge.2024-02"), [2]);
    let written = "db:///t?where=placed.ge.31.01.2024";
    match engine {
        Engine::Postgres | Engine::Pgbouncer => assert_has(session.refusal(written), "31.01.2024"),
        _ => assert_eq!(ids(&mut session, written), [1, 2]),
    }
}

fn a_secret_is_not_in_an_aggregate(engine: Engine) {
    let database = Database::new(
        engine,
        r#"CREATE TABLE t (id INTEGER PRIMARY KEY, password VARCHAR(40), salary INTEGER, settings JSON);
           INSERT INTO t VALUES (1, 'q7Zk3vXw9Rt1', 98765, '{"password":"q7Zk3vXw9Rt3"}'), (2, 'q7Zk3vXw9Rt2', 98765, NULL);"#,
    );
    let all = "[[resources]]\nuri = 'x://all'\nsource = 'db'\nsql = 'SELECT * FROM t'";
    let mut session = database.serve(&format!("hide = 't.salary'\n{all}"));
    for table in ["db:///t", "x://all"] {
        for question in [
            "columns=max(password)",
            "columns=password,count()",
            "columns=sum(password)",
            "columns=year(password)",
            "columns=settings,count()",
            "columns=max(settings),max(settings.password)",
            "as=stats",
        ] {
            let response =
                session.request("resources/read", json!({ "uri": format!("{table}?{question}") }));
            ["q7Zk", "98765", "salary"]
                .iter()
                .for_each(|secret| assert_lacks(response.to_string(), secret));
        }
        for question in [
            "columns=sum(salary)",
            "columns=id&where=max(salary).gt.1",
            "columns=id&order=max(salary)",
        ] {
            assert_has(session.refusal(&format!("{table}?{question}")), "no column `salary`");
        }
    }
}

fn a_row_by_its_key_has_no_aggregates(engine: Engine) {
    let database = Database::new(engine, SHOP);
    let mut session = database.serve("");
    for term in ["sum(total)", "count()"] {
        assert_has(session.refusal(&format!("db:///orders/10?columns={term}")), "where=id.eq.");
    }
}

fn what_an_engine_cannot_compute_is_read_in_many_parts(engine: Engine) {
    let database = Database::new(
        engine,
        "CREATE TABLE t (id INTEGER PRIMARY KEY, digits VARCHAR(9), doc JSON); CREATE VIEW v AS SELECT * FROM t;",
    );
    database.execute(&generate("t", 10_000, r#"n, n, '{"a":1}'"#));
    let shown = "[[resources]]\nuri = 'x://twice'\nsource = 'db'\nsql = 'SELECT id, id, digits, doc FROM t'";
    let mut session = database.serve(&format!("{shown}\n[limits]\nread = '50 KiB'"));
    for table in ["db:///t", "db:///v", "x://twice"] {
        let total = session.text(&format!("{table}?columns=sum(digits),sum(doc.a)"));
        assert_eq!(total, r#"[{"sum(digits)":50005000,"sum(doc.a)":10000}]"#, "{table}");
        let uri = format!("{table}?columns=id,doc.a&where=id.gt.5");
        assert_eq!(ids(&mut session, &uri), Vec::from_iter(6..=10_000), "{table}");
        assert_eq!(ids(&mut session, &format!("{uri}&limit=2")), [6, 7]);
    }
}

fn a_declared_query_keeps_its_order(engine: Engine) {
    let database = Database::new(engine, SHOP);
    let sql =
        "SELECT id, user_id, total * 2 AS twice FROM orders ORDER BY total DESC -- largest first";
    let mut session =
        database.serve(&format!("[[resources]]\nuri = 'x://top'\nsource = 'db'\nsql = '{sql}'"));
    assert_eq!(ids(&mut session, "x://top?columns=id"), [11, 12, 10]);
    assert_eq!(ids(&mut session, "x://top?where=twice.lt.60.60"), [12, 10]);
    assert_eq!(ids(&mut session, "x://top?where=user_id.eq.1&order=user_id"), [11, 10]);
    assert_eq!(session.json("x://top?columns=sum(twice)")[0]["sum(twice)"], 319.5);
}

#[test]
fn sqlite_may_hold_text_among_numbers_and_unusual_dates() {
    let database = Database::new(
        Engine::Sqlite,
        "CREATE TABLE t (id INTEGER PRIMARY KEY, total DECIMAL(8, 2), due DATE, seen DATETIME);",
    );
    database.execute(&generate("t", 3000, "n, 1, '2023-05-05', '2023-05-05 10:00:00'"));
    database.execute(
        "INSERT INTO t VALUES (3001, '1,200.75', '31.01.2022', '2023-05-05T09:00'),
            (3002, 'n/a', '15.01.2024', '2023-05-06T01:30:00+02:00')",
    );
    let mut session = database.serve("");
    let contents = session.read("db:///t?columns=sum(total),max(total)");
    assert_eq!(contents[0]["text"], r#"[{"sum(total)":4200.75,"max(total)":1200.75}]"#);
    assert_has(notices(&contents), "n/a");
    for (filter, count) in [
        ("total.gt.100", 1),
        ("due.ge.2023-01-01", 3001),
        ("due.lt.2023-01-01", 1),
        ("day(seen).eq.2023-05-05", 3002),
    ] {
        assert_eq!(
            session.json(&format!("db:///t?columns=count()&where={filter}"))[0]["count()"],
            count,
            "{filter}"
        );
    }
    assert_eq!(
        column(&session.json("db:///t?columns=year(due),count()"), "year(due)"),
        ["2022", "2023", "2024"]
    );
    assert_eq!(session.json("db:///t?columns=min(seen)")[0]["min(seen)"], "2023-05-05T09:00");
    assert_eq!(ids(&mut session, "db:///t?where=seen.lt.2023-05-05 09:30"), [3001]);
    assert_eq!(ids(&mut session, "db:///t?where=seen.eq.2023-05-05T23:30Z"), [3002]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_groups_its_own_types() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN amount AS numeric(8, 2);
         ALTER ROLE current_user SET TimeZone = 'Asia/Tokyo';
         CREATE TABLE t (ok bool, id uuid, mood mood, fee money, due amount, took interval, at timestamptz, doc json, spot point, code char(3));
         INSERT INTO t VALUES
            (true, '00000000-0000-0000-0000-000000000001', 'sad', 1200.5, 1.5, '10 days', '2023-12-31 23:30Z', '[1]', '(1,2)', 'a'),
            (false, '00000000-0000-0000-0000-000000000002', 'glad', 1, 2, '9 days', 'infinity', '[1]', '(1,2)', 'a');",
    );
    let all = "[[resources]]\nuri = 'x://all'\nsource = 'db'\nsql = 'TABLE t'";
    let mut session = database.serve(all);
    for (columns, expected) in [
        ("ok,count()", json!([[false, 1], [true, 1]])),
        ("mood,min(ok)", json!([["glad", false], ["sad", true]])),
        ("max(id),min(mood)", json!([["00000000-0000-0000-0000-000000000002", "glad"]])),
        ("sum(fee),max(fee),sum(due)", json!([[1201.5, 1200.5, 3.5]])),
        ("sum(took),max(took),median(took)", json!([["19 days", "10 days", "9 days 12:00:00"]])),
        ("hour(at),count()", json!([["2023-12-31T23", 1], ["infinity", 1]])),
        ("min(at)", json!([["2024-01-01 08:30:00+09"]])),
        ("doc,spot,count()", json!([[[1], "(1,2)", 2]])),
        ("code,count()", json!([["a  ", 2]])),
    ] {
        for table in ["db:///t", "x://all"] {
            let rows = session.json(&format!("{table}?columns={columns}"));
            let cells = rows
                .as_array()
                .unwrap()
                .iter()
                .map(|row| Vec::from_iter(row.as_object().unwrap().values()));
            assert_eq!(json!(Vec::from_iter(cells)), expected, "{table} {columns}");
        }
    }
}

/// The view's column tells whether a statement groups its rows in the server, outside a cursor.
#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn postgres_can_use_parallel_workers_for_groups() {
    for engine in [Engine::Postgres, Engine::Pgbouncer] {
        let database =
            Database::new(engine, "CREATE VIEW v AS SELECT current_query() AS statement");
        let rows =
            database.serve("").json("db:///v?columns=statement,count()&where=statement.ne.bound");
        let statement = rows[0]["statement"].as_str().unwrap();
        assert!(statement.starts_with("SELECT") && statement.contains("GROUP BY"), "{statement}");
        assert_lacks(statement, "bound");
    }
}

on!(@module mariadb Mysql: mysql_groups_its_own_types);
on!(@module mysql57 Mysql57: mysql_groups_its_own_types);

fn mysql_groups_its_own_types(engine: Engine) {
    let long = "x".repeat(9000);
    let database = Database::new(
        engine,
        &format!(
            "CREATE TABLE t (mood ENUM('sad', 'glad'), flag BIT(1), took TIME, old VARCHAR(9) CHARACTER SET latin1, body TEXT);
             INSERT INTO t VALUES ('sad', 1, '100:00:00', 'é', '{long}a'), ('glad', 0, '99:00:00', 'e', '{long}b');"
        ),
    );
    let mut session = database.serve("");
    assert_eq!(column(&session.json("db:///t?columns=mood,count()"), "mood"), ["glad", "sad"]);
    assert_eq!(
        session.json("db:///t?columns=max(took),max(old),distinct(old),distinct(body)"),
        json!([{ "max(took)": "100:00:00", "max(old)": "é", "distinct(old)": 2, "distinct(body)": 2 }])
    );
    assert_eq!(session.json("db:///t?columns=body,count()")[1]["count()"], 1);
    assert_eq!(session.json("db:///t?columns=sum(flag)")[0]["sum(flag)"], 1);
    assert_has(session.refusal("db:///t?columns=sum(took)"), "needs numbers");
}
