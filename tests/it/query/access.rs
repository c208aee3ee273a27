//! A statement reaches only what its caller could read by URI.

use super::*;

const TEAM: &str = r#"
    [audit]
    path = 'audit.jsonl'
    [[auth.tokens]]
    name = 'guest'
    token = 'guest-token'
    allow = ['docs:///sales.csv', 'report://**']
    [[resources]]
    uri = 'report://fixed'
    from = 'query:///?sql=SELECT count(*) AS n FROM "db:///customers"'
    [[resources]]
    uri = 'report://any/{table}'
    from = 'query:///?sql=SELECT count(*) AS n FROM "{table}"'"#;

#[test]
fn a_forbidden_table_looks_like_a_missing_one_except_in_the_audit_log() {
    let scratch = shop(TEAM);
    scratch.write("docs/pay1.csv", "a\n1\n");
    let server = scratch.listen();
    let mut guest = Session::http_as(&server.url, MODERN, Some("guest-token"));
    let count = |table: &str| format!("SELECT count(*) AS n FROM '{table}'");
    assert_eq!(answer(&mut guest, &count("docs:///sales.csv")), r#"[{"n":4}]"#);
    let forbidden = error(&mut guest, &count("docs:///pay1.csv"));
    assert_eq!(forbidden.replace("pay1", "pay2"), error(&mut guest, &count("docs:///pay2.csv")));
    guest.miss(&uri(&count("db:///customers")));
    guest.miss(&uri(&count("query:///?sql=SELECT * FROM \"db:///customers\"")));
    assert_lacks(error(&mut guest, "SELECT * FROM customers"), "db");
    let within = call(&mut guest, json!({ "source": "db", "sql": "SELECT * FROM customers" }));
    assert_eq!(within.unwrap_err(), "there is no source `db`; known: docs");

    let log = std::fs::read_to_string(scratch.path("audit.jsonl")).unwrap();
    let outcome = |table| {
        let mut lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.find(|line| line["uri"] == uri(&count(table))).unwrap()["outcome"].take()
    };
    assert_eq!(["docs:///sales.csv", "docs:///pay1.csv"].map(outcome), ["ok", "forbidden"]);
}

#[test]
fn an_alias_lends_its_access_only_to_a_statement_without_variables() {
    let scratch = shop(TEAM);
    let server = scratch.listen();
    let mut guest = Session::http_as(&server.url, MODERN, Some("guest-token"));
    assert_eq!(guest.text("report://fixed"), r#"[{"n":2}]"#);
    assert_eq!(answer(&mut guest, "SELECT n FROM 'report://fixed'"), r#"[{"n":2}]"#);
    assert_eq!(guest.text("report://any/docs:%2Fsales.csv"), r#"[{"n":4}]"#);
    guest.miss("report://any/db:%2Fcustomers");
}

#[test]
fn hidden_and_masked_values_stay_so() {
    let scratch = shop("[sources.inner]\nkind = 'sql'\nurl = 'shop.db'\nexpose = false");
    scratch.write("docs/users.csv", "name,password\nAda,hunter2-Zx81\n");
    scratch.write("docs/.env", "A=1\n");
    let mut session = scratch.serve();
    for table in ["db:///customers", "docs:///users.csv"] {
        let sql =
            format!("SELECT *, upper(password) AS a, substr(password, 1, 6) AS b FROM '{table}'");
        let rows = answer(&mut session, &sql).to_lowercase();
        assert_has(&rows, "[redacted");
        ["hunter", "9001"].iter().for_each(|secret| assert_lacks(&rows, secret));
        let guess = format!("SELECT name FROM '{table}' WHERE password = 'hunter2-Zx81'");
        assert!(answer(&mut session, &guess).starts_with("[]"));
    }
    assert_has(error(&mut session, "SELECT salary FROM 'db:///customers'"), "no column `salary`");
    let outside = format!("file://{}", scratch.path("docs/sales.csv").display());
    for table in ["inner:///customers", "docs:///.env?extract=(?<a>.*)", &outside] {
        session.miss(&uri(&format!("SELECT * FROM '{table}'")));
    }
}

#[test]
fn it_can_do_nothing_but_select() {
    let scratch = shop("");
    let mut session = scratch.serve();
    for (sql, reason) in [
        ("ATTACH 'made.db' AS made", "must be one SELECT"),
        ("VACUUM INTO 'made.db'", "must be one SELECT"),
        ("PRAGMA temp_store = FILE", "must be one SELECT"),
        ("EXPLAIN SELECT 1", "must be one SELECT"),
        ("SELECT 1; ATTACH 'made.db' AS made", ""),
        ("WITH a AS (SELECT 1) DELETE FROM 'db:///customers'", "can only select"),
        ("SELECT load_extension('made')", "can only select"),
        ("SELECT * FROM sqlite_schema", "can only select"),
        ("SELECT count(*) FROM temp.sqlite_master", "can only select"),
        ("SELECT * FROM pragma_database_list", "can only select"),
        ("SELECT * FROM dbstat", "can only select"),
    ] {
        assert_has(error(&mut session, sql), reason);
    }
    assert!(!scratch.path("made.db").exists());
}
