//! The same questions, asked of every kind of table, and compared with SQL that the test runs itself.

mod chinook;
mod oracle;
mod orders;

use std::process::Command;

use orders::Orders;

use crate::harness::*;

fn file(name: &str, content: String) -> Scratch {
    Scratch::with(DOCS, &[(&format!("docs/{name}"), &content)])
}

/// Asks every question of the table at `uri`, which ends in `?` or `&`.
fn ask(scratch: &Scratch, uri: &str) {
    orders::ask(scratch, uri, Scratch::serve);
}

fn database(engine: Engine) -> Database {
    let database = Database::new(engine, "");
    database.execute(&Orders::new().sql(database.pick("DATETIME", "TIMESTAMP", "DATETIME")));
    database
}

fn a_table(engine: Engine) {
    let database = database(engine);
    ask(database.configure(&database.url(), ""), "db:///orders?");
}

/// Without an order of its own the query is a subquery, and with one it often is not.
fn a_declared_query(engine: Engine) {
    let database = database(engine);
    for order in ["", "ORDER BY id"] {
        let sql = format!("SELECT * FROM orders WHERE status <> :other {order}");
        let config =
            format!("[[resources]]\nuri = 'but://{{other}}'\nsource = 'db'\nsql = '{sql}'\n");
        ask(database.configure(&database.url(), &config), "but://none?");
    }
}

fn an_alias(engine: Engine) {
    let database = database(engine);
    database.execute("INSERT INTO orders (id, status, total) VALUES (0, 'paid', 1000)");
    let config = "[[resources]]\nuri = 'real://orders'\nfrom = 'db:///orders?where=id.gt.0'\n";
    ask(database.configure(&database.url(), config), "real://orders?");
}

crate::sql::on!(every engine and 5.7: a_table a_declared_query an_alias);

#[test]
fn csv() {
    ask(&file("a.csv", Orders::new().csv()), "docs:///a.csv?");
}

#[test]
fn tsv() {
    ask(&file("a.tsv", Orders::new().delimited("\t")), "docs:///a.tsv?");
}

#[test]
fn json_lines() {
    ask(&file("a.jsonl", Orders::new().lines(Value::to_string)), "docs:///a.jsonl?");
}

#[test]
fn an_array_in_json() {
    let json = json!({ "shop": { "orders": Orders::new().0 } });
    ask(&file("a.json", format!("{json:#}")), "docs:///a.json?select=$.shop.orders&");
}

#[test]
fn yaml() {
    let item = |order: &Value| {
        let members =
            order.as_object().unwrap().iter().map(|(key, value)| format!("{key}: {value}"));
        format!("- {}", Vec::from_iter(members).join("\n  "))
    };
    ask(&file("a.yaml", Orders::new().lines(item)), "docs:///a.yaml?");
}

#[test]
fn an_alias_of_a_file() {
    let scratch = file("a.csv", Orders::new().csv() + "0,DE,paid,1000,1,,,\n");
    let alias = "[[resources]]\nuri = 'real://orders'\nfrom = 'docs:///a.csv?where=id.gt.0'\n";
    scratch.append("resourcery.toml", alias);
    ask(&scratch, "real://orders?");
}

#[test]
fn an_answer_from_an_api() {
    let body = json!({ "data": Orders::new().0 }).to_string();
    let api = Upstream::start(move |_| answer(200, "Content-Type: application/json\n", &body));
    let config =
        format!("[sources.api]\nkind = 'http'\nurl = '{}'\npaths = ['/orders']\n", api.url);
    ask(&Scratch::with(&config, &[]), "api:///orders?select=$.data&");
}

#[test]
fn lines_of_text() {
    let line = |order: &Value| format!("noise\norder <{}>", orders::cells(order).join("> <"));
    let groups = orders::COLUMNS.map(|name| format!("<(%3F<{name}>.*)>"));
    let uri = format!("docs:///a.txt?extract=order {}&", groups.join(" "));
    ask(&file("a.txt", Orders::new().lines(line)), &uri);
}

#[test]
#[ignore = "needs git"]
fn a_file_at_a_git_revision() {
    let scratch =
        Scratch::with("[sources.git]\nkind = 'git'\npath = 'repo'\n", &[("repo/a.csv", "")]);
    let git = |arguments: &str| {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]);
        command
            .env("HOME", scratch.path("."))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env_remove("GIT_CONFIG_GLOBAL");
        Run::of(command.args(arguments.split(' ')).current_dir(scratch.path("repo"))).ok();
    };
    git("init -q");
    for content in [Orders::new().csv(), "id\n1\n".to_owned()] {
        scratch.write("repo/a.csv", content);
        git("add a.csv");
        git("commit -qm Orders");
    }
    ask(&scratch, "git:///files/a.csv?rev=HEAD~1&");
}

#[test]
#[ignore = "needs moto"]
fn a_file_in_s3() {
    let bucket = crate::s3::Bucket::new();
    bucket.put("a.csv", Orders::new().csv());
    let config =
        format!("[sources.lake]\nkind = 's3'\nurl = 's3://lake'\nendpoint = '{}'\n", bucket.0.url);
    orders::ask(
        &Scratch::with(&config, &[]),
        "lake:///a.csv?",
        Scratch::serve_with_aws_credentials,
    );
}

/// Serves what `script` writes from `rows`, in which amounts and times have Python's types.
fn written(script: &str) -> Scratch {
    const START: &str = "
import datetime, decimal, json
rows = json.load(open('a.json'))
for row in rows:
    row['total'] = row['total'] and decimal.Decimal('%.2f' % row['total'])
    row['placed'] = row['placed'] and datetime.datetime.fromisoformat(row['placed'])";
    let scratch = file("a.json", json!(Orders::new().0).to_string());
    let mut python = Command::new("python");
    Run::of(python.args(["-c", &format!("{START}{script}")]).current_dir(scratch.path("docs")))
        .ok();
    scratch
}

#[test]
#[ignore = "needs openpyxl"]
fn a_sheet() {
    let script = "
import openpyxl
book = openpyxl.Workbook()
sheet = book.create_sheet('Orders')
book.active.append(['Notes'])
sheet.append(list(rows[0]))
for row in rows:
    sheet.append([json.dumps(cell) if isinstance(cell, dict) else cell for cell in row.values()])
book.save('a.xlsx')";
    ask(&written(script), "docs:///a.xlsx?sheet=Orders&");
}

#[test]
#[ignore = "needs pyarrow"]
fn parquet() {
    let script = "
import pyarrow.parquet
pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), 'a.parquet', row_group_size=25)";
    ask(&written(script), "docs:///a.parquet?");
}
