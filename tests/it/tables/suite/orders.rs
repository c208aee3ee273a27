//! The table, and the questions.

use rusqlite::Connection;

use super::oracle::{self, difference, is_same, percentile};
use crate::harness::*;

pub(super) const COLUMNS: [&str; 8] =
    ["id", "country", "status", "total", "quantity", "placed", "weight", "details"];

/// Objects with ties, nulls, refunds, and texts that differ only in case.
pub(super) struct Orders(pub(super) Vec<Value>);

/// The text of each cell. A null is empty.
pub(super) fn cells(order: &Value) -> Vec<String> {
    let text = |name: &&str| match &order[name] {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        total if *name == "total" => format!("{:.2}", total.as_f64().unwrap()),
        other => other.to_string(),
    };
    COLUMNS.iter().map(text).collect()
}

impl Orders {
    pub(super) fn new() -> Self {
        let order = |id: usize| {
            let unless =
                |divisor: usize, value: Value| (!id.is_multiple_of(divisor)).then_some(value);
            let (year, month, day) = (2023 + id % 2, 1 + id / 2 % 3 * 5, 1 + id % 4 * 9);
            let placed =
                format!("{year}-{month:02}-{day:02} {:02}:{:02}:30", id % 5 * 5, id % 7 * 9);
            let (by, parcels) = (["air", "sea", "rail"][id / 3 % 3], id % 4 + 8);
            json!({
                "id": id,
                "country": unless(11, json!(["DE", "US", "Japan", "japan", "Österreich"][id % 5])),
                "status": (["paid", "open", "paid", "on_hold"][id / 2 % 4]),
                "total": unless(13, json!(((id * 7919 % 30011) as f64 - 2000.0) / 100.0)),
                "quantity": id * 7 % 12 + 1,
                "placed": unless(17, json!(placed)),
                "weight": (id % 9 + 1) as f64 / 10.0,
                "details": unless(19, json!({ "ship": { "by": by }, "parcels": parcels })),
            })
        };
        Self((1..=120).map(order).collect())
    }

    pub(super) fn lines(&self, line: impl Fn(&Value) -> String) -> String {
        self.0.iter().map(|order| line(order) + "\n").collect()
    }

    pub(super) fn csv(&self) -> String {
        self.delimited(",")
    }

    pub(super) fn delimited(&self, separator: &str) -> String {
        let quote = |cell: &String| match cell.contains(separator) {
            true => format!("\"{}\"", cell.replace('"', "\"\"")),
            false => cell.clone(),
        };
        let line = |order: &Value| Vec::from_iter(cells(order).iter().map(quote)).join(separator);
        COLUMNS.join(separator) + "\n" + &self.lines(line)
    }

    pub(super) fn sql(&self, time_type: &str) -> String {
        let literal =
            |cell: &String| if cell.is_empty() { "NULL".into() } else { format!("'{cell}'") };
        let row =
            |order| format!("({})", Vec::from_iter(cells(order).iter().map(literal)).join(", "));
        format!(
            "CREATE TABLE orders (
                id INTEGER PRIMARY KEY, country VARCHAR(20), status VARCHAR(20), total DECIMAL(10, 2),
                quantity INTEGER, placed {time_type}, weight DOUBLE PRECISION, details JSON
            );
            INSERT INTO orders VALUES {};",
            Vec::from_iter(self.0.iter().map(row)).join(", ")
        )
    }
}

/// Each `where`, and the same in SQL.
const FILTERS: &[(&str, &str)] = &[
    ("status.eq.paid", "status = 'paid'"),
    ("country.neq.US", "country <> 'US'"),
    ("country.not.eq.US", "country <> 'US'"),
    ("country.eq.nowhere", "0"),
    ("total.gt.100", "total > 100"),
    ("total.lte.59.19", "total <= 59.19"),
    ("total.lt.-1.5", "total < -1.5"),
    ("total.eq.59.190", "total = 59.19"),
    ("total.not.gte.30&where=quantity.gt.2.5", "total < 30 AND quantity > 2.5"),
    ("quantity.in.(1,10,99)", "quantity IN (1, 10)"),
    ("country.not.in.DE,US", "country NOT IN ('DE', 'US')"),
    ("weight.eq.0.3", "weight = 0.3"),
    ("country.like.JAP*", "country IN ('Japan', 'japan')"),
    ("country.not.like.__", "length(country) > 2"),
    ("status.like.*%5C_*", "status = 'on_hold'"),
    ("country.null.true", "country IS NULL"),
    ("total.not.null", "total NOT NULL"),
    ("placed.not.null.false", "placed IS NULL"),
    ("placed.ge.2024-01-10", "placed >= '2024-01-10'"),
    ("placed.lt.2024-01-10T10:00", "placed < '2024-01-10 10:00'"),
    ("placed.not.lt.2024", "placed >= '2024'"),
    ("placed.eq.2024-01-10T05:09:30", "placed = '2024-01-10 05:09:30'"),
    ("year(placed).eq.2023", "placed < '2024'"),
    ("month(placed).gt.2023-06&where=status.ne.open", "placed >= '2023-07' AND status <> 'open'"),
    ("day(placed).in.2023-01-01,2024-11-28", "date(placed) IN ('2023-01-01', '2024-11-28')"),
    ("details.ship.by.eq.air", "details ->> '$.ship.by' = 'air'"),
    ("details.parcels.gt.9&where=total.gt.0", "details ->> 'parcels' > 9 AND total > 0"),
    ("details.ship.null", "details IS NULL"),
];

/// Each question, and the same in SQL. Where nulls sort among rows is up to the engine.
const QUESTIONS: &[(&str, &str)] = &[
    ("columns=id,country,total,placed,weight", "SELECT id, country, total, placed, weight FROM orders"),
    ("columns=id&limit=70", "SELECT id FROM orders LIMIT 70"),
    ("columns=id,total&where=total.not.null&order=-total&limit=50",
     "SELECT id, total FROM orders ORDER BY total DESC LIMIT 50"),
    ("columns=id&order=quantity,-id", "SELECT id FROM orders ORDER BY quantity, id DESC"),
    ("columns=id,day(placed)&where=placed.not.null&order=-year(placed),placed,id",
     "SELECT id, date(placed) FROM orders WHERE placed NOT NULL ORDER BY placed < '2024', placed, id"),
    ("columns=id,details.ship.by&where=status.eq.paid",
     "SELECT id, details ->> '$.ship.by' FROM orders WHERE status = 'paid'"),
    ("columns=count()", "SELECT count(*) FROM orders"),
    ("columns=count(total),count(details),distinct(country),distinct(total),distinct(day(placed))",
     "SELECT count(total), count(details), count(DISTINCT country), count(DISTINCT total),
        count(DISTINCT date(placed)) FROM orders"),
    ("columns=country,sum(total),avg(total),min(total),max(total),count()",
     "SELECT country, sum(total), avg(total), min(total), max(total), count(*) FROM orders GROUP BY 1"),
    ("columns=status,sum(quantity),avg(quantity),sum(weight),avg(weight),max(weight)",
     "SELECT status, sum(quantity), avg(quantity), sum(weight), avg(weight), max(weight) FROM orders GROUP BY 1"),
    ("columns=status,min(country),max(country),min(placed),max(placed),max(month(placed))",
     "SELECT status, min(country), max(country), min(placed), max(placed), max(substr(placed, 1, 7))
        FROM orders GROUP BY 1"),
    ("columns=count(),quantity,weight", "SELECT count(*), quantity, weight FROM orders GROUP BY 2, 3"),
    ("columns=total,placed,count()", "SELECT total, placed, count(*) FROM orders GROUP BY 1, 2"),
    ("columns=year(placed),count()", "SELECT strftime('%Y', placed), count(*) FROM orders GROUP BY 1"),
    ("columns=month(placed),sum(total)", "SELECT strftime('%Y-%m', placed), sum(total) FROM orders GROUP BY 1"),
    ("columns=day(placed),count()&order=-day(placed)",
     "SELECT date(placed), count(*) FROM orders GROUP BY 1 ORDER BY 1 DESC"),
    ("columns=hour(placed),count()", "SELECT strftime('%Y-%m-%dT%H', placed), count(*) FROM orders GROUP BY 1"),
    ("columns=minute(placed),count()", "SELECT strftime('%Y-%m-%dT%H:%M', placed), count(*) FROM orders GROUP BY 1"),
    ("columns=details.ship.by,sum(details.parcels),sum(total)",
     "SELECT details ->> '$.ship.by', sum(details ->> 'parcels'), sum(total) FROM orders GROUP BY 1"),
    ("columns=country,sum(total)&where=status.eq.paid&order=-sum(total)&limit=3",
     "SELECT country, sum(total) FROM orders WHERE status = 'paid' GROUP BY 1 ORDER BY 2 DESC LIMIT 3"),
    ("columns=id,sum(total)&order=sum(total)&limit=90",
     "SELECT id, total FROM orders ORDER BY total, id LIMIT 90"),
    ("columns=country,quantity&order=-count()",
     "SELECT country, quantity FROM orders GROUP BY 1, 2 ORDER BY count(*) DESC, 1, 2"),
    ("columns=country,count()&where=count().gt.21.5",
     "SELECT country, count(*) FROM orders GROUP BY 1 HAVING count(*) > 21.5"),
    ("columns=quantity&where=sum(total).gte.1200&where=avg(weight).not.gt.0.55&where=id.gt.3",
     "SELECT quantity FROM orders WHERE id > 3 GROUP BY 1 HAVING sum(total) >= 1200 AND avg(weight) <= 0.55"),
    ("columns=quantity&where=max(placed).gt.2024-06-10T12:00&where=min(country).eq.DE",
     "SELECT quantity FROM orders GROUP BY 1 HAVING max(placed) > '2024-06-10 12:00' AND min(country) = 'DE'"),
    ("columns=id&where=sum(total).null", "SELECT id FROM orders WHERE total IS NULL"),
    ("columns=country,count()&where=id.gt.999", "SELECT 1 WHERE 0"),
];

fn questions() -> Vec<(String, String)> {
    let mut all =
        Vec::from_iter(QUESTIONS.iter().map(|(uri, sql)| (uri.to_string(), sql.to_string())));
    for (filter, condition) in FILTERS {
        let pairs = [
            ("id", "id"),
            ("count(),sum(total),avg(quantity)", "count(*), sum(total), avg(quantity)"),
        ];
        all.extend(pairs.map(|(columns, outputs)| {
            (
                format!("columns={columns}&where={filter}"),
                format!("SELECT {outputs} FROM orders WHERE {condition}"),
            )
        }));
    }
    let group = "orders WHERE status = o.status AND id > 5";
    let percentiles = [(0.5, "total"), (0.9, "total"), (0.95, "quantity"), (0.99, "weight")];
    let percentiles = percentiles.map(|(fraction, column)| percentile(fraction, column, group));
    all.push((
        "columns=status,median(total),p90(total),p95(quantity),p99(weight)&where=id.gt.5"
            .to_owned(),
        format!("SELECT status, {} FROM orders AS o GROUP BY 1", percentiles.join(", ")),
    ));
    all
}

/// Asks every question of `table`, for whole answers and then for answers in small parts.
pub(super) fn ask(scratch: &Scratch, table: &str, serve: fn(&Scratch) -> Session) {
    let oracle = Connection::open_in_memory().unwrap();
    oracle.execute_batch(&Orders::new().sql("TEXT")).unwrap();
    let mut whole = serve(scratch);
    check_stats(&mut whole, table, &oracle);
    check_csv(&mut whole, table, &oracle);
    drop(whole);

    scratch.append("resourcery.toml", "\n[limits]\nread = 600\n");
    let mut session = serve(scratch);
    assert!(session.parts(&format!("{table}columns=id,count()")).len() > 3);
    let differences = questions().into_iter().filter_map(|(question, sql)| {
        difference(&mut session, table, &question, &oracle::rows(&oracle, &sql))
    });
    assert_eq!(Vec::from_iter(differences), [""; 0], "{table}");
}

fn check_stats(session: &mut Session, table: &str, oracle: &Connection) {
    let stats = session.json(&format!("{table}where=status.eq.paid&as=stats"));
    let paid = "FROM orders WHERE status = 'paid'";
    assert_eq!(stats["rows"], oracle::rows(oracle, &format!("SELECT count(*) {paid}"))[0][0]);
    assert_eq!(column(&stats["columns"], "name"), COLUMNS);
    let types = ["number", "text", "text", "number", "number", "time", "number"];
    for ((name, kind), own) in COLUMNS.iter().zip(types).zip(stats["columns"].as_array().unwrap()) {
        assert_eq!(own["type"], kind, "{own}");
        let mean = if kind == "number" { format!("avg({name})") } else { "NULL".to_owned() };
        let sql = format!(
            "SELECT sum({name} IS NULL), count(DISTINCT {name}), min({name}), max({name}), {mean} {paid}"
        );
        for (key, expected) in
            ["nulls", "distinct", "min", "max", "mean"].iter().zip(&oracle::rows(oracle, &sql)[0])
        {
            assert!(is_same(&own[key], expected, true), "{key} is not {expected} in {own}");
        }
    }
    assert_eq!(stats["columns"][2]["top"], json!([{ "value": "paid", "count": stats["rows"] }]));
}

fn check_csv(session: &mut Session, table: &str, oracle: &Connection) {
    let csv = session.text(&format!("{table}columns=status,count(),sum(total)&as=csv"));
    let sql = "SELECT status, count(*), round(sum(total), 2) FROM orders GROUP BY 1";
    let (header, lines) = csv.split_once('\n').unwrap();
    assert_eq!(header.trim_end(), "status,count(),sum(total)");
    // These are compared exactly, since a sum of amounts must have no rounding error.
    let parse = |line: &str| {
        Vec::from_iter(
            line.split(',').map(|cell| serde_json::from_str(cell).unwrap_or(json!(cell))),
        )
    };
    assert_eq!(Vec::from_iter(lines.lines().map(parse)), oracle::rows(oracle, sql));
}
