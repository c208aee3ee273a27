//! Values arrive exactly as they are stored.

use super::query;
use crate::harness::*;

on!(every engine: common_types_are_exact);

fn common_types_are_exact(engine: Engine) {
    let database = Database::new(engine, "");
    let [time, binary, bytes] = database.pick(
        ["TIMESTAMP", "BLOB", "x'00ff'"],
        ["TIMESTAMP(3)", "BYTEA", r"'\x00ff'"],
        ["DATETIME(3)", "VARBINARY(9)", "x'00ff'"],
    );
    database.execute(&format!(
        r#"CREATE TABLE t (
            z BIGINT PRIMARY KEY, small BIGINT, price DECIMAL(10, 3), ratio DOUBLE PRECISION, moment {time},
            born DATE, doc JSON, raw {binary}, note TEXT, empty TEXT, missing TEXT
        );
        INSERT INTO t VALUES (
            9007199254740993, -9007199254740992, 1.5, 0.1, '2024-03-31 02:30:00.125', '0999-01-02',
            '{{"n":123456789012345678901234567890,
"a":[1.10]}}', {bytes}, '("a\b", ü)', '', NULL
        );"#
    ));
    let mut command = database.configure(&database.url(), "query_tool = true").command(&["serve"]);
    command.env("TZ", "Europe/Berlin");
    let mut session = Session::stdio(command, MODERN);
    let row = r#"{"z":"9007199254740993","small":-9007199254740992,"price":"1.500","ratio":0.1,"moment":"2024-03-31 02:30:00.125","born":"0999-01-02","doc":{"n":123456789012345678901234567890,"a":[1.10]},"raw":"AP8=","note":"(\"a\\b\", ü)","empty":"","missing":null}"#;
    assert_eq!(session.text("db:///t/9007199254740993"), row);
    assert_eq!(
        session.text("db:///t?where=raw.eq.AP8=&where=born.eq.0999-01-02"),
        format!("[{row}]")
    );
    assert_eq!(query(&mut session, "SELECT * FROM t").unwrap(), format!("[{row}]"));
    session.miss("db:///t/9007199254740992");
    assert_has(
        query(&mut session, "SELECT 1 AS a, 2 AS a, 3 AS a_2").unwrap(),
        r#"[{"a":1,"a_3":2,"a_2":3}]"#,
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_has_arrays_and_types_of_its_own() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN age AS INT;",
    );
    database.execute(r"CREATE DOMAIN bin AS BYTEA; CREATE TABLE t (id bin PRIMARY KEY); INSERT INTO t VALUES ('\x00ff');");
    let mut session = database.serve("query_tool = true");
    assert_eq!(session.json("db:///t/AP8=")["id"], "AP8=");
    for (sql, json) in [
        ("true", "true"),
        (
            "123456789012345678901234567890.000000000001",
            r#""123456789012345678901234567890.000000000001""#,
        ),
        ("'NaN'::float8", r#""NaN""#),
        ("0.1::real", "0.1"),
        ("ARRAY[[1, NULL], [3, 9007199254740993]]", r#"[[1,null],[3,"9007199254740993"]]"#),
        (r#"ARRAY['a,"b"\', 'NULL', '', NULL]"#, r#"["a,\"b\"\\","NULL","",null]"#),
        ("'[0:1]={1,2}'::age[]", "[1,2]"),
        ("'{}'::mood[]", "[]"),
        (r#"ARRAY['{"a": 1}'::jsonb]"#, r#"[{"a": 1}]"#),
        ("'ok'::mood", r#""ok""#),
        ("'1 day 2 hours'::interval", r#""1 day 02:00:00""#),
        ("int4range(1, 5)", r#""[1,5)""#),
        ("ROW(1, 'a b')", r#""(1,\"a b\")""#),
        ("NULL::int", "null"),
    ] {
        assert_eq!(
            query(&mut session, &format!("SELECT {sql} AS v")).unwrap(),
            format!(r#"[{{"v":{json}}}]"#)
        );
    }
}

#[test]
#[ignore = "needs MariaDB"]
fn mysql_has_unsigned_numbers_and_long_times() {
    let database = Database::new(
        Engine::Mysql,
        "CREATE TABLE t (id BIGINT UNSIGNED PRIMARY KEY, f FLOAT, t TIME, y YEAR, b BIT(9), d DECIMAL(40, 1), s LONGTEXT);
         INSERT INTO t VALUES (18446744073709551615, 0.1, '-100:00:01', 2024, 257, 123456789012345678901234567890.1, '[1]');",
    );
    let mut session = database.serve("");
    let row = r#"{"id":"18446744073709551615","f":0.1,"t":"-100:00:01","y":2024,"b":257,"d":"123456789012345678901234567890.1","s":"[1]"}"#;
    assert_eq!(session.text("db:///t/18446744073709551615"), row);
    assert_eq!(session.text("db:///t?where=f.eq.0.1&where=b.eq.257"), format!("[{row}]"));
    assert_eq!(session.text("db:///t?where=d.eq.123456789012345678901234567890.2"), "[]");
    session.miss("db:///t/18446744073709551614");
}

#[test]
fn sqlite_columns_may_hold_anything() {
    let database = Database::new(
        Engine::Sqlite,
        "CREATE TABLE t (id PRIMARY KEY, doc JSON);
         INSERT INTO t VALUES (7, 'not JSON'), ('8', CAST(x'61ff' AS TEXT)), ('07', 9e999);",
    );
    let mut session = database.serve("");
    assert_eq!(session.text("db:///t/7"), r#"{"id":7,"doc":"not JSON"}"#);
    assert_eq!(session.text("db:///t/07"), r#"{"id":"07","doc":"Infinity"}"#);
    database.execute("INSERT INTO t VALUES (x'00ff', NULL); CREATE TABLE b (id, ok BOOLEAN); INSERT INTO b VALUES (1, 1), (2, 'true');");
    assert_eq!(session.json("db:///t/AP8=")["id"], "AP8=");
    assert_eq!(super::ids(&mut session, "db:///b?where=ok.in.true,t"), [1, 2]);
    assert_has(notices(&session.read("db:///t/8")), "not valid UTF-8");
}

#[test]
#[ignore = "needs RESOURCERY_TEST_DATA and both database servers"]
fn outside_data_chinook_is_the_same_on_every_engine() {
    let load = |engine: Engine| {
        let database = super::chinook(engine);
        let mut session = database.serve("[limits]\nread = '20 KiB'");
        let mut tables = std::collections::BTreeMap::new();
        for uri in session.uris().into_iter().skip(1) {
            let parts = session.parts(&uri);
            let rows =
                parts.iter().flat_map(|part| serde_json::from_str::<Vec<Value>>(part).unwrap());
            // PostgreSQL's script uses snake case names, and trims a trailing space in some texts.
            let tidy =
                |value: &Value| value.as_str().map_or(value.clone(), |text| text.trim_end().into());
            let values =
                rows.map(|row| row.as_object().unwrap().values().map(tidy).collect::<Vec<_>>());
            tables.insert(uri.to_lowercase().replace('_', ""), values.collect::<Vec<_>>());
        }
        tables
    };
    let expected = load(Engine::Sqlite);
    assert_eq!((expected.len(), expected["db:///track"].len()), (11, 3503));
    for engine in [Engine::Postgres, Engine::Mysql] {
        let tables = load(engine);
        for (name, rows) in &expected {
            assert_eq!(tables[name].len(), rows.len(), "{engine:?} {name}");
            tables[name]
                .iter()
                .zip(rows)
                .for_each(|(row, wanted)| assert_eq!(row, wanted, "{engine:?} {name}"));
        }
    }
}
