//! The executor against SQLite, on random tables and queries, read in parts of random sizes.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use rusqlite::types::ValueRef;
use serde_json::{Value, json};

use super::sample::{Sample, hash};
use super::*;
use crate::content::table::List;
use crate::{
    Batch, BulkScan, Cancel, CellRef, Chunk, Chunks, Column, Cursor, Masker, Schema, Syntax, Vars,
};

/// Each column, its type in SQLite, and the values that cells and filters take.
const COLUMNS: [(&str, &str, &[&str]); 4] = [
    ("n", "INTEGER", &["-3", "0", "1", "9", "10", "100", "9007199254740993", "9007199254740992"]),
    ("d", "REAL", &["-0.75", "0.25", "2.50", "9.75", "10.00", "1200.25"]),
    ("s", "TEXT", &["a", "A", "ab", "a b", "b%", "é", "z"]),
    ("t", "TEXT", &["2023-12-31", "2024-01-01", "2024-01-15", "2024-02-01", "2025-01-01"]),
];

type Record = [Option<&'static str>; 4];

/// Text cells, as in a CSV file, in chunks of which every other one can be started from.
struct Typed {
    schema: Schema,
    rows: Vec<Record>,
    chunk_rows: usize,
}

impl Table for Typed {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        scan_chunks(self, scan)
    }

    fn chunks<'a>(&'a self, scan: BulkScan<'a>) -> Result<Chunks<'a>> {
        let first = scan.from.map_or(0, |from| from.place.row as usize);
        let chunk = move |(index, rows): (usize, &[Record])| {
            let mut batch = Batch { len: rows.len(), ..Batch::new(scan.columns.len()) };
            for (cells, column) in batch.columns.iter_mut().zip(scan.columns) {
                rows.iter()
                    .for_each(|row| cells.push(row[*column].map_or(CellRef::Null, CellRef::Text)));
            }
            let start = Cursor { place: Place::of_row(index as u64), key: Vec::new() };
            Ok(Chunk::of(batch, (index % 2 == 0).then_some(start), Vec::new()))
        };
        Ok(Box::new(self.rows.chunks(self.chunk_rows).enumerate().skip(first).map(chunk)))
    }
}

/// Something as it is written in a URI, and in SQL.
type Both = (String, String);

fn both(uri: &str, sql: &str) -> Both {
    (uri.to_owned(), sql.to_owned())
}

fn key() -> impl Strategy<Value = Both> + Clone {
    let cuts = [both("year(t)", "substr(t, 1, 4)"), both("month(t)", "strftime('%Y-%m', t)")];
    select([&COLUMNS.map(|(name, ..)| both(name, name))[..], &cuts].concat())
}

fn aggregate() -> impl Strategy<Value = Both> + Clone {
    let alike = ["count(s)", "sum(n)", "sum(d)", "avg(d)", "min(n)", "max(d)", "min(s)", "max(t)"];
    let others = [
        both("count()", "count(*)"),
        both("distinct(n)", "count(DISTINCT n)"),
        both("distinct(year(t))", "count(DISTINCT substr(t, 1, 4))"),
    ];
    select([&alike.map(|text| both(text, text))[..], &others].concat())
}

const COMPARISONS: [(&str, &str); 6] =
    [("eq", "="), ("neq", "<>"), ("lt", "<"), ("lte", "<="), ("gt", ">"), ("ge", ">=")];

fn filter() -> impl Strategy<Value = Both> {
    let of_column = |(name, _, values): (&'static str, _, &'static [&'static str])| {
        let compare =
            (select(&COMPARISONS[..]), select(values)).prop_map(|((word, sign), value)| {
                (format!("{word}.{value}"), format!("{sign} '{value}'"))
            });
        let list = vec(select(values), 1..4).prop_map(|all| {
            (format!("in.({})", all.join(",")), format!("IN ('{}')", all.join("','")))
        });
        let mut others = vec![both("null.true", "IS NULL"), both("null.false", "IS NOT NULL")];
        if name == "s" {
            others.extend([
                both("like.A*", "LIKE 'a%'"),
                both(r"like._\%", r"LIKE '_\%' ESCAPE '\'"),
            ]);
        }
        (prop_oneof![3 => compare, 1 => list, 1 => select(others)], any::<bool>()).prop_map(
            move |((uri, sql), is_negated)| match is_negated {
                true => (format!("{name}.not.{uri}"), format!("NOT ({name} {sql})")),
                false => (format!("{name}.{uri}"), format!("{name} {sql}")),
            },
        )
    };
    select(&COLUMNS[..]).prop_flat_map(of_column)
}

/// The parameters of a query, and the same query in SQL.
fn query() -> impl Strategy<Value = (Vars, String)> {
    let having = (select(&COMPARISONS[..]), 0..4, select(&["count(s)", "sum(d)"][..])).prop_map(
        |((word, sign), n, term)| (format!("{term}.{word}.{n}"), format!("{term} {sign} {n}")),
    );
    let order = vec((any::<prop::sample::Index>(), any::<bool>()), 0..3);
    let parts = (vec(key(), 0..3), vec(aggregate(), 0..3), vec(filter(), 0..3), option::of(having));
    (parts, order, option::of(1..12u32)).prop_map(
        |((mut keys, aggregates, filters, having), order, limit)| {
            let is_grouped = !aggregates.is_empty();
            keys.extend((keys.is_empty() && !is_grouped).then(|| both("d", "d")));
            let mut columns = [&keys[..], &aggregates].concat();
            let mut seen = std::collections::HashSet::new();
            columns.retain(|column| seen.insert(column.clone()));
            let having = having.filter(|_| is_grouped);
            let order = Vec::from_iter(order.iter().map(|(index, is_descending)| {
                let (uri, sql) = index.get(&columns);
                if *is_descending {
                    (format!("-{uri}"), format!("{sql} DESC"))
                } else {
                    both(uri, sql)
                }
            }));

            let uri = |list: &[Both]| Vec::from_iter(list.iter().map(|(uri, _)| uri.clone()));
            let mut vars = Vars::from_iter(limit.map(|limit| ("limit", limit.to_string())));
            vars.set("columns", crate::Value::One(uri(&columns).join(",")));
            vars.set("where", crate::Value::Many([uri(&filters), uri(having.as_slice())].concat()));
            vars.set("order", crate::Value::Many(uri(&order)));

            let clause = |start: &str, list: &[Both], joint: &str| match list {
                [] => String::new(),
                _ => format!(
                    " {start} {}",
                    Vec::from_iter(list.iter().map(|(_, sql)| &**sql)).join(joint)
                ),
            };
            let (groups, ties) = if is_grouped {
                (&keys[..], keys.clone())
            } else {
                (&[][..], vec![both("", "rowid")])
            };
            let sql = [
                clause("SELECT", &columns, ", ") + " FROM data",
                clause("WHERE", &filters, " AND "),
                clause("GROUP BY", groups, ", "),
                clause("HAVING", having.as_slice(), ""),
                clause("ORDER BY", &[order, ties].concat(), ", "),
                format!(" LIMIT {}", limit.map_or(-1, i64::from)),
            ];
            (vars, sql.concat())
        },
    )
}

/// Whole numbers exactly, and others to twelve digits, whether or not they are in a string.
fn comparable(text: String) -> String {
    match (text.parse::<i64>(), text.parse::<f64>()) {
        (Ok(whole), _) => whole.to_string(),
        (_, Ok(real)) if real.fract() == 0.0 => real.to_string(),
        (_, Ok(real)) => format!("{real:.11e}"),
        _ => text,
    }
}

fn ask_sqlite(rows: &[Record], sql: &str) -> Vec<Vec<String>> {
    let db = rusqlite::Connection::open_in_memory().unwrap();
    let columns = COLUMNS.map(|(name, kind, _)| format!("{name} {kind}")).join(", ");
    db.execute(&format!("CREATE TABLE data ({columns})"), []).unwrap();
    for row in rows {
        db.execute("INSERT INTO data VALUES (?, ?, ?, ?)", *row).unwrap();
    }
    let mut statement = db.prepare(sql).unwrap();
    let (count, mut answer) = (statement.column_count(), Vec::new());
    let mut rows = statement.query([]).unwrap();
    while let Some(row) = rows.next().unwrap() {
        let text = |index| match row.get_ref(index).unwrap() {
            ValueRef::Integer(whole) => whole.to_string(),
            ValueRef::Real(real) => real.to_string(),
            ValueRef::Text(text) => String::from_utf8_lossy(text).into_owned(),
            _ => "null".to_owned(),
        };
        answer.push((0..count).map(text).map(comparable).collect());
    }
    answer
}

/// Every part of the answer. Each takes at most `taken` rows of those that it is offered.
fn ask(table: &dyn Table, query: &Query, mask: &Mask, (room, taken): (usize, usize)) -> Vec<Value> {
    let (mut answer, mut from, cancel) = (Vec::new(), None, &Cancel::default());
    loop {
        let scan = Scan { query, from: from.as_ref(), room, is_whole: false, cancel };
        let masking = Masking { mask, is_done: false, cancel };
        let Rows { columns, mut iter, finish } = execute(table, scan, masking).unwrap();
        let parse =
            |row: Result<Row>| serde_json::from_str::<Value>(&row.unwrap().into_json(&columns));
        answer.extend(iter.by_ref().take(taken).map(|row| parse(row).unwrap()));
        let next = finish(iter.next().map(|row| row.unwrap().place)).unwrap().next;
        drop(iter);
        let Some(next) = next else { return answer };
        from = Some(if taken.is_multiple_of(3) { without_start(&next) } else { next });
    }
}

fn typed(names: [&str; 4], rows: Vec<Record>, chunk_rows: usize) -> Typed {
    let columns = names.map(|name| Column::new(name.to_owned()).of_type(ColumnType::Typed));
    Typed { schema: Schema { columns: columns.into(), ..Schema::default() }, rows, chunk_rows }
}

fn as_json(rows: &[Record]) -> List {
    let object = |[n, d, s, t]: &Record| {
        let [n, d] = [n, d].map(|number| number.unwrap_or("null"));
        format!(r#"{{"n":{n},"d":{d},"s":{},"t":{}}}"#, json!(s), json!(t))
    };
    List::new(rows.iter().map(object), Vec::new())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, ..crate::template::tests::seeded() })]

    #[test]
    fn every_query_gives_what_sqlite_gives(
        rows in vec(COLUMNS.map(|(.., values)| option::weighted(0.8, select(values))), 0..30),
        (vars, sql) in query(),
        chunk_rows in 1..40usize,
        part in (select(&[1, 40, 100_000][..]), 1..40usize),
    ) {
        let expected = ask_sqlite(&rows, &sql);
        let (json, typed) = (as_json(&rows), typed(COLUMNS.map(|(name, ..)| name), rows.clone(), chunk_rows));
        let query = &Query::parse(&typed.schema, &vars).unwrap();
        for table in [&typed as &dyn Table, &json] {
            let text = |cell: &Value| comparable(cell.as_str().map_or(cell.to_string(), str::to_owned));
            let cells = |row: &Value| Vec::from_iter(row.as_object().unwrap().values().map(text));
            let answer = Vec::from_iter(ask(table, query, &Mask::default(), part).iter().map(cells));
            prop_assert_eq!(&answer, &expected, "{}", sql);
        }
    }

    #[test]
    fn a_cell_is_masked_as_it_is_in_its_row(
        names in select(&[["a", "b", "c", "d"], ["name", "value", "token", "Api Key"], ["x", "key", "Value", "pwd"]][..]),
        row in [(); 4].map(|()| select(&[
            "plain", "DB_PASSWORD", "1234567", "password=hunter2x", "AKIAIOSFODNN7EXAMPLE", "a\"b\nsecret: s3cr3tvalue",
            "https://me:pw12@host/", r#"{"token":"q7Zk3vXw9Rt2Lm5B"}"#, "my-own-secret", "TCK-12",
        ][..])),
        has_pattern in any::<bool>(),
        column in 0..4usize,
    ) {
        let mut masker = Masker::default();
        masker.add_secret("my-own-secret");
        if has_pattern {
            masker.add_pattern("ticket", r"TCK-\d+").unwrap();
        }
        let object = Value::from_iter(names.into_iter().zip(row)).to_string();
        let in_place: Value = serde_json::from_str(&masker.mask(&object, &Syntax::Json)).unwrap();
        let query = Query { columns: vec![Term::column(names[column])], ..Query::default() };
        let answer = ask(&typed(names, vec![row.map(Some)], 1), &query, &Mask(Some(masker)), (1000, 1));
        prop_assert_eq!(&answer[0][names[column]], &in_place[names[column]]);
    }
}

#[test]
fn a_halved_sample_estimates_within_two_percent() {
    let (mut set, mut values) = (Sample::set(), Sample::default());
    for chunk in 0..20u64 {
        let (mut later_set, mut later_values) = (Sample::set(), Sample::default());
        for number in chunk * 10_000..(chunk + 1) * 10_000 {
            later_set.add(hash(number % 150_000), number);
            later_values.add((number as f64).to_bits(), number);
        }
        set.merge(later_set);
        values.merge(later_values);
        assert!(set.shrink_to(20_000).max(values.shrink_to(20_000)) <= 20_000);
    }
    assert!(set.is_estimate() && values.is_estimate());
    assert!((set.distinct() as f64 / 150_000.0 - 1.0).abs() < 0.02);
    assert!((values.percentile(90).unwrap().0 / 180_000.0 - 1.0).abs() < 0.02);
}
