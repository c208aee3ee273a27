//! Comparing an answer with the rows of a statement that SQLite runs within the test.

use rusqlite::Connection;
use rusqlite::types::ValueRef;

use crate::harness::*;

pub(super) fn rows(oracle: &Connection, sql: &str) -> Vec<Vec<Value>> {
    let mut statement = oracle.prepare(sql).unwrap();
    let width = statement.column_count();
    let cell = |cell: ValueRef| match cell {
        ValueRef::Integer(number) => json!(number),
        ValueRef::Real(number) => json!(number),
        ValueRef::Text(_) => json!(cell.as_str().unwrap()),
        _ => Value::Null,
    };
    let row = |row: &rusqlite::Row| (0..width).map(|index| row.get_ref(index).map(cell)).collect();
    statement.query_map([], row).unwrap().map(Result::unwrap).collect()
}

/// The percentile of `column` among the rows of `from`, by weighing the two nearest values.
pub(super) fn percentile(fraction: f64, column: &str, from: &str) -> String {
    format!(
        "(SELECT sum(v * max(0, 1 - abs(place - wanted))) FROM (
            SELECT {column} AS v, row_number() OVER (ORDER BY {column}) - 1 AS place,
                (count(*) OVER () - 1) * {fraction} AS wanted
            FROM {from} AND {column} NOT NULL))"
    )
}

/// A stored cell may be text, as in CSV. A computed number must be a JSON number.
pub(super) fn is_same(cell: &Value, expected: &Value, is_computed: bool) -> bool {
    let number = cell.as_f64().or_else(|| cell.as_str().filter(|_| !is_computed)?.parse().ok());
    match expected {
        Value::Null => cell.is_null() || (cell == "" && !is_computed),
        Value::String(time) if time.len() == "2024-01-15 09:30:00".len() => {
            cell.as_str().is_some_and(|text| text.replace('T', " ") == time.replace('T', " "))
        }
        Value::String(_) => cell == expected,
        _ => number.zip(expected.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= b.abs() * 1e-13),
    }
}

/// Reads every part of `table` with `question`, which starts with `columns`. Says how the answer
/// differs from `expected`, if it does.
pub(super) fn difference(
    session: &mut Session,
    table: &str,
    question: &str,
    expected: &[Vec<Value>],
) -> Option<String> {
    let labels = question.strip_prefix("columns=").unwrap().split('&').next().unwrap().split(',');
    let parts = session.parts(&format!("{table}{question}"));
    let rows = parts.iter().flat_map(|part| serde_json::from_str::<Vec<Value>>(part).expect(part));
    let rows = Vec::from_iter(rows);
    let is_right = |(row, expected): &(&Value, &Vec<Value>)| {
        let members = row.as_object().unwrap();
        members.keys().eq(labels.clone())
            && members
                .iter()
                .zip(*expected)
                .all(|((label, cell), expected)| is_same(cell, expected, label.contains('(')))
    };
    match rows.iter().zip(expected).find(|pair| !is_right(pair)) {
        Some((row, expected)) => Some(format!("{question}: {row} is not {}", json!(expected))),
        None => (rows.len() != expected.len())
            .then(|| format!("{question}: {} rows, not {}", rows.len(), expected.len())),
    }
}
