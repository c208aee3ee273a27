//! Virtual tables give what SQLite's own tables give, whatever is passed down or kept.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rusqlite::types::ValueRef;

use super::*;

/// Rows of an id, a key, an amount, a word and a day, with some nulls.
fn rows(count: usize, step: usize) -> Vec<[String; 5]> {
    let row = |id: usize| {
        let n = id * step;
        let word = ["tea", "Tea", "a,b", "", "milk"][n % 5];
        let amount =
            if n.is_multiple_of(7) { String::new() } else { format!("{}.{}", n % 4, n % 2 * 5) };
        let key = if n.is_multiple_of(11) { String::new() } else { (n % 6).to_string() };
        [id.to_string(), key, amount, word.to_owned(), format!("2024-01-1{}", n % 8)]
    };
    (1..=count).map(row).collect()
}

fn condition(table: &'static str) -> impl Strategy<Value = String> {
    let column = select(&["k", "amount", "word", "day"][..]);
    let value = || {
        select(
            &["2", "1.5", "'2'", "'tea'", "'a,b'", "'2024-01-13'", "'2024'", "NULL", "1 + 1"][..],
        )
    };
    let operator = select(&["=", "<", "<=", ">", ">=", "<>", "IS", "COLLATE NOCASE =", "LIKE"][..]);
    let test = prop_oneof![
        3 => (operator, value()).prop_map(|(operator, value)| format!("{operator} {value}")),
        1 => (value(), value()).prop_map(|(one, other)| format!("IN ({one}, {other})")),
        1 => select(&["IS NULL", "IS NOT NULL"][..]).prop_map(str::to_owned),
    ];
    (column, test).prop_map(move |(column, test)| format!("{table}.{column} {test}"))
}

fn statement() -> impl Strategy<Value = String> {
    let on = select(
        &[
            "a.k = b.k",
            "a.k IS b.amount",
            "a.word = b.word COLLATE NOCASE",
            "a.k = b.k AND a.day = b.day",
            "a.k = b.k OR a.id = b.id",
            "a.amount < b.k",
            "b.k IN (a.k, a.id)",
            "b.k = CAST(a.k AS TEXT)",
        ][..],
    );
    let join = select(&["JOIN", "CROSS JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", ""][..]);
    let either = || prop_oneof![condition("a"), condition("b"), Just("1".to_owned())];
    let link = || select(&["AND", "AND", "OR"][..]);
    (join, on, link(), either(), either(), link(), condition("a")).prop_map(
        |(join, on, first_link, in_join, first, link, second)| match join {
            "" => format!(
                "SELECT a.id AS one, (SELECT sum(b.id) FROM $b b WHERE {on} {first_link} {in_join}) AS other \
                 FROM $a a WHERE {second} ORDER BY 1"
            ),
            _ => format!(
                "SELECT a.id AS one, sum(b.id) OVER (ORDER BY a.id, b.id ROWS 1 PRECEDING) AS other FROM $a a \
                 {join} $b b ON {on} {first_link} {in_join} WHERE {first} {link} {second} ORDER BY a.id, b.id"
            ),
        },
    )
}

#[test]
fn random_joins_give_what_sqlite_gives() {
    let scratch = shop("");
    let oracle = rusqlite::Connection::open(scratch.path("shop.db")).unwrap();
    for (name, rows) in [("a", rows(24, 1)), ("b", rows(14, 13))] {
        let columns = "id NUMERIC, k NUMERIC, amount REAL, word TEXT, day TEXT";
        oracle.execute_batch(&format!("CREATE TABLE {name} ({columns})")).unwrap();
        let mut csv = "id,k,amount,word,day\n".to_owned();
        for row in rows {
            csv += &format!("\"{}\"\n", row.join("\",\""));
            let values = row.map(|cell| (!cell.is_empty()).then_some(cell));
            oracle.execute(&format!("INSERT INTO {name} VALUES (?, ?, ?, ?, ?)"), values).unwrap();
        }
        scratch.write(&format!("docs/{name}.csv"), csv);
    }

    let session = std::cell::RefCell::new(scratch.serve());
    let config = Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    };
    let tables = select(&["'docs:///b.csv'", "'db:///b'"][..]);
    let outcome = TestRunner::new(config).run(&(statement(), tables), |(sql, b)| {
        let mut own = oracle.prepare(&sql.replace('$', "")).unwrap();
        let number = |value: ValueRef| value.as_i64().ok();
        let expected = own.query_map([], |row| {
            Ok(json!({ "one": number(row.get_ref(0)?), "other": number(row.get_ref(1)?) }))
        });
        let expected = Value::from_iter(expected.unwrap().map(Result::unwrap));
        let sql = sql.replace("$a", "'docs:///a.csv'").replace("$b", b);
        prop_assert_eq!(session.borrow_mut().json(&uri(&sql)), expected);
        Ok(())
    });
    outcome.unwrap();
}
