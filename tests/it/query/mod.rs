//! SQL across sources.

mod access;
mod limits;
mod oracle;
mod results;

use crate::harness::*;

const SALES: &str = "id,customer,total,placed,zip
1,1,\"1,200.10\",31.01.2024,01234
2,2,0.20,01.02.2024,10115
3,1,7,15.02.2024,01234
4,9,,16.02.2024,
";

const CUSTOMERS: &str = "
    CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, password TEXT, salary INTEGER);
    INSERT INTO customers VALUES (1, 'Ada', 'hunter2-Zx81', 9001), (2, 'Bo', 'hunter2-Qq17', 9002);";

const JOIN: &str = r#"SELECT c.name, sum(s.total) FROM "docs:///sales.csv" s
    JOIN "db:///customers" c ON c.id = s.customer GROUP BY 1"#;
const JOINED: &str = r#"[{"name":"Ada","sum(s.total)":1207.1},{"name":"Bo","sum(s.total)":0.2}]"#;

/// A folder `docs` and a database `db`. Keys at the start of `extra_config` belong to the database.
fn shop(extra_config: &str) -> Scratch {
    let config = format!(
        "{DOCS}[sources.db]\nkind = 'sql'\nurl = 'shop.db'\nhide = 'customers.salary'\n{extra_config}"
    );
    let scratch = Scratch::with(&config, &[("docs/sales.csv", SALES)]);
    rusqlite::Connection::open(scratch.path("shop.db")).unwrap().execute_batch(CUSTOMERS).unwrap();
    scratch
}

fn uri(sql: &str) -> String {
    resourcery_core::query_uri(sql, None)
}

/// The text of the tool's result, notices included, as `Err` if that is an error.
fn call(session: &mut Session, arguments: Value) -> Result<String, String> {
    let result = session.tool("query", arguments);
    let text = column(&result["content"], "text").join("\n").replace("},\n{", "},{");
    if result["isError"] == true { Err(text) } else { Ok(text) }
}

#[track_caller]
fn answer(session: &mut Session, sql: &str) -> String {
    call(session, json!({ "sql": sql })).unwrap_or_else(|error| panic!("{sql}: {error}"))
}

#[track_caller]
fn error(session: &mut Session, sql: &str) -> String {
    call(session, json!({ "sql": sql })).expect_err(sql)
}

fn tool_names(session: &mut Session) -> Vec<String> {
    column(&session.call("tools/list", json!({}))["tools"], "name")
}

#[test]
fn the_uri_the_tool_and_the_command_join_a_file_with_a_database() {
    let scratch = shop("");
    let mut session = scratch.serve();
    assert_eq!(answer(&mut session, JOIN), JOINED);
    assert_eq!(session.text(&uri(JOIN)).replace('\n', ""), JOINED);
    assert_eq!(session.text(&format!("query:///?sql={JOIN}")).replace('\n', ""), JOINED);
    assert_eq!(scratch.run(&["query", JOIN]).ok().replace('\n', ""), JOINED);
    let csv =
        scratch.run(&["query", "SELECT name FROM customers", "--in", "db", "--as", "csv"]).ok();
    assert_eq!(Vec::from_iter(csv.lines()), ["name", "Ada", "Bo"]);
}

#[test]
fn a_table_has_any_quotes_any_views_or_a_plain_name_in_its_source() {
    let scratch = shop("");
    scratch.write(
        "docs/a b/orders.json",
        r#"{"data": [{"n": 1, "ok": true, "at": {"city": "Oslo"}}]}"#,
    );
    scratch.write("docs/auth.log", "user=ada\nnothing\nuser=bo\n");
    let mut session = scratch.serve();
    for (table, source, count) in [
        ("'docs:///sales.csv'", None, 4),
        ("`docs:///sales.csv`", None, 4),
        ("[docs:///sales.csv?where=customer.eq.1]", None, 2),
        (r#""docs:///auth.log?extract=user=(?<name>\w+)" WHERE name > ''"#, None, 2),
        (
            r#""docs:///a b/orders.json?select=$.data" WHERE ok = true AND at ->> 'city' = 'Oslo'"#,
            None,
            1,
        ),
        (r#""docs:///" WHERE name LIKE '%.csv'"#, None, 1),
        (r#""query:///?sql=SELECT id FROM 'db:///customers'" WHERE id = 2"#, None, 1),
        ("json_each('[1, 2, 3]')", None, 3),
        ("customers", Some("db"), 2),
        (r#"customers c, "docs:///sales.csv" s WHERE c.id = s.customer"#, Some("db"), 3),
        (r#""sales.csv""#, Some("docs"), 4),
    ] {
        let sql = format!("SELECT count(*) AS n FROM {table}");
        let found = call(&mut session, json!({ "sql": sql, "source": source }));
        assert_eq!(found, Ok(format!(r#"[{{"n":{count}}}]"#)), "{table}");
    }
}

#[test]
fn cells_compare_and_add_up_as_their_columns_type() {
    let scratch = shop("");
    scratch.write("docs/times.csv", "at\n2024-01-15 09:30:00\n2024-01-15 11:00:00\n");
    let mut session = scratch.serve();
    for (select, rest, expected) in [
        ("group_concat(id)", "total > 100", json!("1")),
        ("group_concat(id)", "zip = '01234'", json!("1,3")),
        ("group_concat(id)", "zip = 10115", json!("2")),
        ("group_concat(id)", "customer = '1'", json!("1,3")),
        ("group_concat(id)", "customer = 'nobody'", json!(null)),
        ("group_concat(id)", "placed BETWEEN '2024-02-01' AND '2024-02-15'", json!("2,3")),
        ("group_concat(id)", "placed >= date('2024-02-17', '-1 day')", json!("4")),
        ("group_concat(id)", "total IS NULL", json!("4")),
        ("floor(total / 100) + sqrt(pow(id, 2))", "id = 1", json!(13)),
        ("total / 2", "id = 3", json!(3.5)),
        ("total * 3 + 0.1", "id = 2", json!(0.7)),
        ("sum(total - 600.05)", "id < 3", json!(0.2)),
    ] {
        let sql = format!(r#"SELECT {select} AS it FROM "docs:///sales.csv" WHERE {rest}"#);
        assert_eq!(session.json(&uri(&sql))[0]["it"], expected, "{sql}");
    }
    let late = r#"SELECT count(*) AS n FROM "docs:///times.csv" WHERE at > '2024-01-15 10:00'"#;
    assert_eq!(answer(&mut session, late), r#"[{"n":1}]"#);
}

#[test]
fn nothing_is_left_out_of_a_sum_or_guessed_silently() {
    let scratch = shop("");
    scratch.write(
        "docs/a.csv",
        "item,total,day\na,10,01/02/2024\nb,n/a,03/04/2024\nc,20,05/06/2024\nTotal,30,\n",
    );
    let mut session = scratch.serve();
    let sums =
        answer(&mut session, r#"SELECT sum(total) AS s, avg(total) AS a FROM "docs:///a.csv""#);
    for part in [
        r#"[{"s":30,"a":15}]"#,
        "docs:///a.csv: `total` has cells that are not numbers",
        "`n/a`",
        "Total",
    ] {
        assert_has(&sums, part);
    }
    let doubled = answer(&mut session, r#"SELECT total * 2 FROM "docs:///a.csv" LIMIT 2"#);
    assert_has(doubled, "`n/a`");
    assert_has(answer(&mut session, r#"SELECT sum(item) FROM "docs:///a.csv""#), "not numbers");
    assert_has(error(&mut session, r#"SELECT max(day) FROM "docs:///a.csv""#), "dates=dmy");
    assert_has(
        answer(&mut session, r#"SELECT max(day) FROM "docs:///a.csv?dates=dmy""#),
        "2024-06-05",
    );
}

#[test]
fn an_error_says_what_to_do() {
    let scratch = shop("");
    scratch.write("docs/Other.csv", "a\n1\n");
    let mut session = scratch.serve();
    for (sql, advice) in [
        (r#"SELECT s.totl FROM "docs:///sales.csv" s"#, "did you mean `total`"),
        (r#"SELECT "nope" FROM "docs:///sales.csv""#, "has: id, customer, total, placed, zip"),
        (r#"SELECT dat(placed) FROM "docs:///sales.csv""#, "did you mean `date`"),
        ("SELECT * FROM customers", r#"FROM "db:///customers", or give `db` as `source`"#),
        ("SELECT * FROM sales.csv", r#"FROM "docs:///sales.csv""#),
        ("SELECT * FROM docs:///sales.csv", "a URI goes in quotes"),
        (r#"SELECT * FROM "docs:///sale.csv""#, "Did you mean: docs:///sales.csv"),
        (r#"SELECT * FROM "docs:///Other.csv", "docs:///other.csv""#, "cannot tell"),
        ("SELECT 1; SELECT 2", "more than one statement"),
        ("SELECT :a", "placeholder"),
        ("", "must be one SELECT"),
    ] {
        assert_has(error(&mut session, sql), advice);
    }
    let mut within =
        |source, sql| call(&mut session, json!({ "source": source, "sql": sql })).unwrap_err();
    assert_has(within("bd", "SELECT * FROM customers"), "did you mean `db`");
    assert_has(within("docs", "SELECT * FROM sales.csv"), r#"in quotes: "sales.csv""#);
}

#[test]
fn a_database_with_query_tool_keeps_the_statements_that_name_no_uri() {
    let scratch = shop("query_tool = true");
    let mut session = scratch.serve();
    let own = "SELECT name AS \"https://a\" FROM customers WHERE id = 1 AND name <> 'docs:///a'";
    assert_eq!(answer(&mut session, own), r#"[{"https://a":"Ada"}]"#);
    assert_eq!(answer(&mut session, JOIN), JOINED);
}

#[test]
fn the_definition_is_small_however_many_sources_there_are() {
    let source =
        |n| format!("[sources.database{n}]\nkind = 'sql'\nurl = 'shop.db'\nquery_tool = true\n");
    for count in [0, 3, 40] {
        let scratch = shop(&String::from_iter((0..count).map(source)));
        let tools = scratch.serve().call("tools/list", json!({}))["tools"].take();
        assert_has(tools[3].to_string(), "JOIN");
        assert!(tools[3].to_string().len() <= 700 && tools.to_string().len() <= 4096, "{tools}");
    }
    assert_eq!(tool_names(&mut Scratch::with("", &[]).serve()), ["list", "read", "search"]);
}

#[test]
fn it_can_be_turned_off() {
    let scratch = shop("[server]\nquery = false");
    let mut session = scratch.serve();
    session.miss(&uri(JOIN));
    assert_eq!(tool_names(&mut session), ["list", "read", "search"]);
    assert_has(scratch.run(&["query", JOIN]).err, "`query = false`");

    let scratch = shop("query_tool = true\n[server]\nquery = false");
    let mut session = scratch.serve();
    assert_has(error(&mut session, JOIN), "no such table");
    assert_has(answer(&mut session, "SELECT name FROM customers"), "Ada");
}

#[test]
fn a_users_own_source_or_template_wins() {
    let scratch = shop("[sources.query]\nkind = 'files'\npath = 'docs'");
    assert_eq!(column(&scratch.serve().json("query:///")["entries"], "name"), ["sales.csv"]);
    let scratch = shop("[[resources]]\nuri = 'query:///{?sql}'\ntext = 'own {sql}'");
    assert_eq!(scratch.serve().text("query:///?sql=a"), "own a");
    let scratch = shop("[[resources]]\nuri = 'query://{id}'\ntext = 'own {id}'");
    let mut session = scratch.serve();
    assert_eq!(session.text("query://7"), "own 7");
    assert_eq!(answer(&mut session, JOIN), JOINED);
}

#[test]
fn a_library_server_of_handlers_alone_has_it_only_on_request() {
    let server = || {
        resourcery::Server::new("x")
            .resource("x://rows", || async { resourcery::Json(json!([{ "n": 2 }])) })
    };
    let connect = |server| Session::http(&crate::library::listen(server), MODERN);
    assert_eq!(tool_names(&mut connect(server())), ["list", "read", "search"]);
    assert_eq!(
        answer(&mut connect(server().query(true)), "SELECT n FROM 'x://rows'"),
        r#"[{"n":2}]"#
    );
}
