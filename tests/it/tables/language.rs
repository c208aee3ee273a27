//! The parameters of a question, and the errors for a wrong one.

use super::{ask_csv, serve};
use crate::harness::*;

const SALES: &str = "id,country,total,placed\n\
    1,US,0.1,2024-01-31 23:59:00\n2,DE,5,2024-02-01 09:30:00\n3,US,0.20,2024-02-01 09:45:00\n4,,100,\n";

#[test]
fn a_question_takes_one_read() {
    let (_scratch, mut session) = serve("", &[("sales.csv", SALES)]);
    assert_eq!(
        session
            .text("docs:///sales.csv?columns=Country,SUM(total),count()&where=country.null.false"),
        "[{\"country\":\"DE\",\"SUM(total)\":5,\"count()\":1},\n{\"country\":\"US\",\"SUM(total)\":0.30,\"count()\":2}]"
    );
    for (query, expected) in [
        ("columns=id&order=-total&limit=2", "4 2"),
        ("columns=id&where=total.gte.5&where=country.not.eq.US", "2"),
        ("columns=country&order=-count(),country", "US \"\" DE"),
        ("columns=id&where=placed.not.is.null&where=country.ilike.u*", "1 3"),
        ("columns=id&where=country.in.(US, 'DE', 'a,b')&where=total.gt.0.15", "2 3"),
        ("columns=id&where=placed.eq.2024-02", "2 3"),
        ("columns=count()&where=placed.le.2024", "3"),
        ("columns=country&where=sum(total).lt.1", "US"),
        (
            "columns=median(total),p90(total),avg(total),max(placed)",
            "2.6,71.5,26.325,2024-02-01 09:45:00",
        ),
        ("columns=count(*),count(placed),count(distinct country),distinct(day(placed))", "4,3,2,2"),
        ("columns=hour(placed),count()&where=month(placed).eq.2024-02", "2024-02-01T09,2"),
        ("columns=sum(total),count()&where=id.gt.9", ",0"),
        ("where=id.eq.2&columns=*,year(placed)", "2,DE,5,2024-02-01 09:30:00,2024"),
    ] {
        assert_eq!(ask_csv(&mut session, &format!("sales.csv?{query}")).0, expected, "{query}");
    }
}

#[test]
fn a_wrong_question_says_what_would_work() {
    let people = r#"[{"name": "A", "home": {"city": "Oslo"}}]"#;
    let (_scratch, mut session) = serve(
        "",
        &[
            ("sales.csv", SALES),
            ("people.json", people),
            ("notes.md", "# Notes\n"),
            ("empty.xlsx", ""),
            ("zero.csv", "a\nb\0\n"),
        ],
    );
    for (target, expected) in [
        ("sales.csv?columns=totl", "did you mean `total`? (known: id, country, total, placed)"),
        ("sales.csv?columns=mean(total)", "no function `mean`; known: count, distinct, sum,"),
        (
            "sales.csv?columns=sum(country)",
            "`sum(country)` needs numbers, but `country` has `US` on line 2",
        ),
        ("sales.csv?columns=month(id)", "`month(id)` needs times, but `id` has `1` on line 2"),
        ("sales.csv?where=country.gt.100", "`country` has `US` on line 2"),
        ("sales.csv?where=total.gt.lots", "`total` is a number, and `lots` in `where` is not"),
        ("sales.csv?where=month(placed).eq.2", "`month(placed)` is text such as 2024-01"),
        ("sales.csv?where=total>5", "COLUMN.OP.VALUE"),
        ("sales.csv?order=total.desc", "write order=-COLUMN"),
        ("sales.csv?order=-count()", "needs `columns` to name the groups"),
        ("sales.csv?columns=count()&order=total", "sort by max(total)"),
        ("sales.csv?columns=sum(max(total))", "cannot have `max` in it"),
        ("sales.csv?columns=count", "write count()"),
        ("sales.csv?columns=sum(total*id)", "need SQL"),
        ("sales.csv?group_by=country", "columns=country,count()"),
        ("sales.csv?columns=count()&as=meta", "drop `as`"),
        ("empty.xlsx?columns=count()", "it is empty"),
        ("zero.csv?columns=count()", "NUL bytes"),
        ("sales.csv?where=country.ne.US,total.gt.1", "where=country.ne.US&where=total.gt.1"),
        ("sales.csv?dates=ymd", "`dates` must be dmy or mdy"),
        ("sales.csv?limit=0", "`limit` must be a whole number from 1"),
        ("people.json?columns=age", "no column `age`; known: name, home"),
        ("people.json?where=home.cty.eq.Oslo", "no row has `home.cty`; did you mean `city`?"),
        ("notes.md?columns=count()", "`extract`"),
    ] {
        assert_has(session.refusal(&format!("docs:///{target}")), expected);
    }
    assert_has(
        ask_csv(&mut session, "sales.csv?omit=US&columns=count()").1,
        "after all rows were counted",
    );
    let (rows, notices) = ask_csv(&mut session, "sales.csv?where=placed.eq.2024-02-01");
    assert_eq!(rows, "");
    assert_has(notices, "For whole days, filter on day(placed).\nNo row matches.");
}

#[test]
fn a_column_of_the_exact_name_wins() {
    let odd = "count(),a.b,\"Price, net\",-x,Weight (kg),a\n7,1,2,3,4,\"{\"\"c\"\": 5}\"\n";
    let (_scratch, mut session) = serve("", &[("odd.csv", odd)]);
    let target = "odd.csv?columns=count(),a.b,sum(Price, net),Price, net,sum(Weight (kg)),a.c";
    assert_eq!(ask_csv(&mut session, target).0, "7,1,2,2,4,5");
    assert_eq!(ask_csv(&mut session, "odd.csv?columns=-x&order=-x&where=a.b.eq.1").0, "3");
}

#[test]
fn rows_of_json_can_have_any_shape() {
    let late = "{\"a\":1}\n".repeat(200_000) + "{\"a\":2,\"late\":{\"tags\":[\"x\",\"y\"]}}\n";
    let files = [("late.jsonl", &*late), ("none.json", "[]"), ("bare.json", "[3, 1, 2]")];
    let (_scratch, mut session) = serve("", &files);
    assert_eq!(ask_csv(&mut session, "late.jsonl?columns=a&where=late.tags.1.eq.y").0, "2");
    assert_eq!(ask_csv(&mut session, "none.json?columns=count(),sum(total)").0, "0,");
    assert_eq!(session.json("docs:///bare.json?order=-value&limit=2"), json!([3, 2]));
    assert_eq!(
        ask_csv(&mut session, "?columns=name&where=size.lt.20&order=-size").0,
        "bare.json none.json"
    );
    assert_eq!(session.json("docs:///?as=stats&select=$.files"), json!([3]));
}

#[test]
fn extract_makes_a_table_of_any_text() {
    let log = "Failed for root from 10.0.0.1 in 9ms\r\nAccepted\nFailed for bob from 10.0.0.2 in 10ms\n\
        Failed for root from 10.0.0.1\n";
    let (_scratch, mut session) = serve("", &[("auth.log", log)]);
    for (query, expected) in [
        (r"extract=from (?<ip>\S%2B)&columns=ip,count()&order=-count()", "10.0.0.1,2 10.0.0.2,1"),
        (r"extract=for (?<user>\w%2B).*?( in (?<ms>\d%2B)ms)?$&order=-ms", "bob,10 root,9 root,"),
        (r"extract=for (\w%2B)&tail=2", "bob root"),
        (r"extract=for (\w%2B)&lines=1-3&omit=root", "bob"),
        (r"extract=Failed&grep=root&columns=count()", "2"),
    ] {
        assert_eq!(ask_csv(&mut session, &format!("auth.log?{query}")).0, expected, "{query}");
    }
    assert_has(ask_csv(&mut session, "auth.log?extract=(?<x>nope)").1, "No line matches");
    assert_has(
        session.refusal(r"docs:///auth.log?extract=for (?<user>\w%2B)&columns=sum(user)"),
        "`root` on line 1",
    );
}

#[test]
fn statistics_cover_every_column() {
    let (_scratch, mut session) = serve("", &[("sales.csv", SALES)]);
    let stats = session.json("docs:///sales.csv?as=stats");
    assert_eq!(
        (&stats["rows"], column(&stats["columns"], "type").join(" ")),
        (&json!(4), "number text number time".into())
    );
    assert_eq!(
        stats["columns"][1],
        json!({
            "name": "country", "type": "text", "nulls": 1, "distinct": 2, "min": "DE", "max": "US", "mean": null,
            "top": [{"value": "US", "count": 2}, {"value": "DE", "count": 1}],
        })
    );
    let stats = session.json("docs:///sales.csv?as=stats&columns=total&where=country.eq.US");
    let total = &stats["columns"][0];
    assert_eq!(
        json!([stats["rows"], total["min"], total["max"], total["mean"]]),
        json!([2, 0.1, 0.2, 0.15])
    );
    assert_eq!(session.json("docs:///sales.csv?as=stats&columns=country,count()")["rows"], 3);
}

#[test]
fn csv_quotes_what_it_must_and_escapes_formulas() {
    let rows = r#"[{"=a": "=1+1", "b": "-5.5", "c": "x,\"y\"\nz"}, {"=a": "@x", "b": "-2+3", "d": {"e": 1}}]"#;
    let (_scratch, mut session) = serve("", &[("rows.json", rows), ("sales.csv", SALES)]);
    let contents = session.read("docs:///rows.json?as=csv");
    assert_eq!(contents[0]["mimeType"], "text/csv");
    assert_eq!(
        contents[0]["text"],
        "'=a,b,c,d\n'=1+1,-5.5,\"x,\"\"y\"\"\nz\",\n'@x,'-2+3,,\"{\"\"e\"\":1}\"\n"
    );
    assert_has(notices(&contents), "would run as formulas");
    assert_eq!(session.text("docs:///sales.csv?as=csv"), SALES);
}
