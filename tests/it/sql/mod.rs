//! The `sql` source. Most tests run once for each engine.

/// Generates a test from each function, for every engine or for every database server.
macro_rules! on {
    (every engine: $($test:ident)*) => {
        mod sqlite {$(
            #[test]
            fn $test() {
                super::$test(super::Engine::Sqlite);
            }
        )*}
        $crate::sql::on!(@module postgres Postgres: $($test)*);
        $crate::sql::on!(@module pgbouncer Pgbouncer: $($test)*);
        $crate::sql::on!(@module mysql Mysql: $($test)*);
    };
    (every engine and 5.7: $($test:ident)*) => {
        mod everywhere {
            use super::{Engine, $($test),*};
            $crate::sql::on!(every engine: $($test)*);
            $crate::sql::on!(@module mysql57 Mysql57: $($test)*);
        }
    };
    (servers: $($test:ident)*) => {
        on!(@module postgres_server Postgres: $($test)*);
        on!(@module mysql_server Mysql: $($test)*);
    };
    (@module $module:ident $engine:ident: $($test:ident)*) => {
        mod $module {$(
            #[test]
            #[ignore = "needs a database server"]
            fn $test() {
                super::$test(super::Engine::$engine);
            }
        )*}
    };
}

pub(crate) use on;

mod across;
mod aggregates;
mod cancelling;
mod changes;
mod connections;
mod declared;
mod explore;
mod logins;
mod misses;
mod narrowing;
mod paging;
mod pooler;
mod query_tool;
mod sqlite_file;
#[cfg(unix)]
mod tls;
mod values;

use crate::behaviour::{Fixture, HIDDEN, MANY, PART};
use crate::harness::*;

const SHOP: &str = r#"
    CREATE TABLE users (
        id INTEGER PRIMARY KEY,
        name VARCHAR(40) NOT NULL,
        password_hash VARCHAR(40),
        city VARCHAR(40) DEFAULT 'Bern'
    );
    CREATE TABLE orders (
        id INTEGER PRIMARY KEY,
        user_id INTEGER,
        total DECIMAL(8, 2) NOT NULL,
        FOREIGN KEY (user_id) REFERENCES users (id)
    );
    CREATE INDEX by_total ON orders (total, user_id);
    CREATE TABLE "Order Items" (
        order_id INTEGER NOT NULL,
        sku VARCHAR(20) NOT NULL,
        quantity INTEGER,
        PRIMARY KEY (sku, order_id),
        FOREIGN KEY (order_id) REFERENCES orders (id)
    );
    CREATE TABLE "user" (login VARCHAR(20) NOT NULL PRIMARY KEY);
    CREATE VIEW large_orders AS SELECT id, total FROM orders WHERE total > 10;
    INSERT INTO users VALUES (1, 'one', 's3cret', 'Oslo'), (2, 'Two', 's3cret', NULL), (12, '50%', NULL, 'Bern');
    INSERT INTO orders VALUES (10, 1, 9.5), (11, 1, 120), (12, NULL, 30.25);
    INSERT INTO "Order Items" VALUES (10, 'tea', 1), (10, 'a,b/c', 2);
    INSERT INTO "user" VALUES ('a,b ü%');
"#;

/// An `INSERT` of `count` rows. `select` computes each row's values from its number, `n`.
fn generate(table: &str, count: usize, select: &str) -> String {
    format!(
        "INSERT INTO {table} WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {count})
         SELECT {select} FROM s;"
    )
}

/// The `id` of each row in every part.
#[track_caller]
fn ids(session: &mut Session, uri: &str) -> Vec<i64> {
    session.parts(uri).iter().flat_map(|part| ids_in(part)).collect()
}

fn ids_in(json: &str) -> Vec<i64> {
    let rows: Vec<Value> = serde_json::from_str(json).unwrap();
    rows.iter().map(|row| row["id"].as_i64().unwrap()).collect()
}

/// The text of the `query` tool's result, as `Err` if that is an error.
fn query(session: &mut Session, sql: &str) -> Result<String, String> {
    let result = session.tool("query", json!({ "source": "db", "sql": sql }));
    let text = column(&result["content"], "text").join("\n");
    if result["isError"] == true { Err(text) } else { Ok(text) }
}

/// The Chinook sample database, from the folder of outside data.
pub(crate) fn chinook(engine: Engine) -> Database {
    let database = Database::new(engine, "");
    let data = std::env::var("RESOURCERY_TEST_DATA").unwrap();
    let file = database.pick("Sqlite", "PostgreSql", "MySql");
    let script = std::fs::read_to_string(format!("{data}/chinook/Chinook_{file}.sql")).unwrap();
    database.execute(&script[script.find("CREATE TABLE").unwrap()..]);
    database
}

pub(crate) fn fixture(engine: Engine) -> Fixture {
    let tables: String = (0..MANY)
        .map(|number| format!("CREATE TABLE many_{number} (id INTEGER PRIMARY KEY);"))
        .collect();
    let database = Database::new(
        engine,
        &format!(
            "{tables}
            CREATE TABLE {HIDDEN} (id INTEGER PRIMARY KEY);
            CREATE TABLE long_one (
                id INTEGER PRIMARY KEY, note VARCHAR(20), {HIDDEN}_id INTEGER UNIQUE,
                FOREIGN KEY ({HIDDEN}_id) REFERENCES {HIDDEN} (id)
            );
            INSERT INTO {HIDDEN} VALUES (1); {}",
            generate("long_one", 402, "n, 'größer 😀', NULL")
        ),
    );
    let session = database.serve(&format!(
        "tables = ['many_*', 'long_one']\nhide = 'long_one.{HIDDEN}_id'\n[limits]\nread = {PART}"
    ));
    let rows: Vec<_> = (1..=402).map(|id| format!(r#"{{"id":{id},"note":"größer 😀"}}"#)).collect();
    let hidden = ["db:///classified", "db:///classified/1", "db:///tables/classified/schema"];
    Fixture {
        session,
        listed: MANY + 2,
        long: ("db:///long_one", format!("[{}]", rows.join(",\n"))),
        hidden: hidden.map(str::to_owned).into(),
        _scratch: Some(database.scratch),
    }
}
