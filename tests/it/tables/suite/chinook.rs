//! Questions about the Chinook sample database, on each engine and as exported CSV.

use rusqlite::Connection;

use super::oracle::{self, difference, percentile};
use crate::harness::*;
use crate::sql::chinook;

/// The table, the question and the same in SQL.
fn questions() -> Vec<(&'static str, &'static str, String)> {
    let lengths = [0.5, 0.99]
        .map(|part| percentile(part, "Milliseconds", "Track WHERE MediaTypeId = o.MediaTypeId"));
    let plain = [
        ("Invoice", "columns=BillingCountry,sum(Total),count()&order=-sum(Total)",
         "SELECT BillingCountry, round(sum(Total), 2), count(*) FROM Invoice GROUP BY 1 ORDER BY 2 DESC, 1"),
        ("Invoice", "columns=month(InvoiceDate),avg(Total)&where=InvoiceDate.ge.2024-01-01",
         "SELECT substr(InvoiceDate, 1, 7), avg(Total) FROM Invoice WHERE InvoiceDate >= '2024-01-01' GROUP BY 1"),
        ("Invoice", "columns=year(InvoiceDate),distinct(CustomerId),max(InvoiceDate)&where=BillingState.null",
         "SELECT substr(InvoiceDate, 1, 4), count(DISTINCT CustomerId), max(InvoiceDate) FROM Invoice
            WHERE BillingState IS NULL GROUP BY 1"),
        ("InvoiceLine", "columns=InvoiceId,sum(UnitPrice)&where=sum(UnitPrice).gt.13.86",
         "SELECT InvoiceId, sum(UnitPrice) FROM InvoiceLine GROUP BY 1 HAVING round(sum(UnitPrice), 2) > 13.86"),
        ("Track", "columns=count(),count(Composer),sum(Bytes),sum(UnitPrice)",
         "SELECT count(*), count(Composer), sum(Bytes), sum(UnitPrice) FROM Track"),
        ("Track", "columns=Composer,count()&where=GenreId.not.in.1,3&order=-count()&limit=10",
         "SELECT Composer, count(*) FROM Track WHERE GenreId NOT IN (1, 3) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"),
        ("Track", "columns=TrackId,Name&where=Name.like.*love*&order=-Milliseconds&limit=20",
         "SELECT TrackId, Name FROM Track WHERE Name LIKE '%love%' ORDER BY Milliseconds DESC LIMIT 20"),
        ("PlaylistTrack", "columns=TrackId,count()", "SELECT TrackId, count(*) FROM PlaylistTrack GROUP BY 1"),
    ];
    let mut all = Vec::from(plain.map(|(table, question, sql)| (table, question, sql.to_owned())));
    let sql = format!(
        "SELECT MediaTypeId, {} FROM (SELECT DISTINCT MediaTypeId FROM Track ORDER BY 1) AS o",
        lengths.join(", ")
    );
    all.push(("Track", "columns=MediaTypeId,median(Milliseconds),p99(Milliseconds)", sql));
    all
}

fn ask(
    mut session: Session,
    oracle: &Connection,
    uri: impl Fn(&str) -> String,
    spell: fn(&str) -> String,
) {
    for (table, question, sql) in questions() {
        let expected = oracle::rows(oracle, &sql);
        assert!(!expected.is_empty(), "{sql}");
        assert_eq!(
            difference(&mut session, &uri(&spell(table)), &spell(question), &expected),
            None
        );
    }
}

/// PostgreSQL's script writes `InvoiceId` as `invoice_id`.
fn snake_case(text: &str) -> String {
    let spell = |(at, letter): (usize, char)| {
        let starts_word = letter.is_uppercase() && text[..at].ends_with(char::is_lowercase);
        format!("{}{}", if starts_word { "_" } else { "" }, letter.to_lowercase())
    };
    text.char_indices().map(spell).collect()
}

const PARTS: &str = "[limits]\nread = '20 KiB'";

#[test]
#[ignore = "needs RESOURCERY_TEST_DATA and both database servers"]
fn outside_data_on_every_engine() {
    let oracle = chinook(Engine::Sqlite);
    for engine in [Engine::Sqlite, Engine::Postgres, Engine::Mysql] {
        let database = chinook(engine);
        let spell = if engine == Engine::Postgres { snake_case } else { str::to_owned };
        ask(database.serve(PARTS), &oracle.sqlite(), |table| format!("db:///{table}?"), spell);
    }
}

#[test]
#[ignore = "needs RESOURCERY_TEST_DATA"]
fn outside_data_as_csv() {
    let (database, scratch) =
        (chinook(Engine::Sqlite), Scratch::with(&format!("{DOCS}{PARTS}"), &[]));
    let oracle = database.sqlite();
    let cell = |cell: &Value| match cell {
        Value::Null => String::new(),
        Value::String(text) => format!("\"{}\"", text.replace('"', "\"\"")),
        number => number.to_string(),
    };
    for (table, ..) in questions() {
        let names =
            oracle::rows(&oracle, &format!("SELECT name FROM pragma_table_info('{table}')"));
        let rows = [vec![names.concat()], oracle::rows(&oracle, &format!("SELECT * FROM {table}"))];
        let line = |row: &Vec<Value>| Vec::from_iter(row.iter().map(cell)).join(",") + "\n";
        scratch.write(
            &format!("docs/{table}.csv"),
            String::from_iter(rows.iter().flatten().map(line)),
        );
    }
    ask(scratch.serve(), &oracle, |table| format!("docs:///{table}.csv?"), str::to_owned);
}
