//! A small catalog, for the parsers that are reached only through a read.

use std::sync::{Arc, LazyLock};

use resourcery_core::{Budget, Catalog, CatalogBuilder, Mount, Mounted};
use resourcery_sources::{Configure, Context, files::Files, logs::Logs, sql::Sql};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

pub const HIDDEN: &str = "q7classified7q";
const BUDGET: Budget = Budget::new(1024, 1024);

pub static SERVED: LazyLock<Served> = LazyLock::new(Served::new);

pub struct Served {
    folder: TempDir,
    runtime: Runtime,
    catalog: Catalog,
    /// Real next-URIs, each split before its token. The list's cursor has an empty prefix.
    pub continuations: Vec<(String, String)>,
}

impl Served {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let rows = format!(
            "CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, price REAL, note TEXT);
             WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 60)
             INSERT INTO items SELECT i, 'tea ' || i, i / 3.0, '{HIDDEN}' FROM n"
        );
        rusqlite::Connection::open(folder.path().join("shop.db"))
            .unwrap()
            .execute_batch(&rows)
            .unwrap();

        let context = Context { base: folder.path().to_owned(), ..Context::default() };
        let sources = vec![
            mount::<Files>("docs", json!({ "path": "." }), &context),
            mount::<Logs>(
                "logs",
                json!({ "streams": { "app": "app.log", "other": "other.log" } }),
                &context,
            ),
            mount::<Sql>("db", json!({ "url": "sqlite:shop.db", "hide": "items.note" }), &context),
        ];
        let catalog = CatalogBuilder { sources, ..CatalogBuilder::default() }.build().unwrap();
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let mut served = Self { folder, runtime, catalog, continuations: Vec::new() };
        served.write(
            "app.log",
            &String::from_iter(
                (10..60).map(|minute| format!("2024-01-15T10:{minute}:00Z WARN größer\n")),
            ),
        );
        let items = (10..99).map(|id| format!("{id},tea {id},{id}.5,2024-01-{:02}\n", id / 4));
        served.write("items.csv", &format!("id,name,price,day\n{}", String::from_iter(items)));
        (0..260).for_each(|number| served.write(&format!("{number}.md"), ""));

        let cursor =
            served.runtime.block_on(served.catalog.lister().list(None)).unwrap().next.unwrap();
        served.continuations.push((String::new(), cursor));
        for uri in [
            "docs:///",
            "docs:///app.log",
            "docs:///app.log?grep=.",
            "docs:///items.csv?where=id.gt.1",
            "docs:///items.csv?columns=name,sum(price)&order=-name",
            "docs:///app.log?extract=(?<all>.*)",
            "logs:///app?level=warn",
            "db:///items?order=-price",
        ] {
            let reply = served.runtime.block_on(served.catalog.read(uri, BUDGET)).unwrap();
            let (start, token) = reply.next().unwrap().rsplit_once('=').unwrap();
            served.continuations.push((format!("{start}="), token.to_owned()));
        }
        served
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    /// The catalog turns a panic into an error, but libFuzzer's panic hook sees the panic first.
    pub fn read(&self, uri: &str) -> Option<String> {
        let reply = self.runtime.block_on(self.catalog.read(uri, BUDGET)).ok()?;
        Some(String::from_utf8_lossy(reply.parts.first()?.data.as_bytes()).into_owned())
    }

    pub fn list(&self, cursor: &str) {
        let _ = self.runtime.block_on(self.catalog.lister().list(Some(cursor)));
    }
}

fn mount<S: Configure>(name: &str, settings: Value, context: &Context) -> Mounted {
    let source = S::configure(serde_json::from_value(settings).unwrap(), context).unwrap();
    Mounted::new(name, Mount::named(name).unwrap(), Arc::new(source))
}
