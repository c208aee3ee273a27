//! A small catalog, for the parsers that are reached only through a read.

use std::fmt::Debug;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use resourcery_core::{Budget, Catalog, CatalogBuilder, Limits, Mount, Mounted, SkillText};
use resourcery_search::{Search, Services};
use resourcery_sources::{
    Configure, Context, files::Files, git::Git, http::Http, logs::Logs, query, skills::Skills,
    sql::Sql,
};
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
        let (folder, engine) = (tempfile::tempdir().unwrap(), query::engine());
        for name in ["input", "skills", "repository"] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
        }
        make_history(&folder.path().join("repository"));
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
            mount::<Git>("git", json!({ "path": "repository" }), &context),
            mount::<Skills>("skill", json!({ "path": "skills" }), &context),
        ];
        let mut builder = CatalogBuilder {
            sources,
            derived: vec![Search::new("fuzz".to_owned()).source(Services::default())],
            sql_engine: Some(engine),
            formats: resourcery_convert::formats(None),
            ..CatalogBuilder::default()
        };
        // A statement may be endless. For any other input, a timeout is a finding.
        if *crate::NAME == "sql" {
            builder.limits = Limits { timeout: Duration::from_secs(1), ..builder.limits };
        }
        let catalog = builder.build().unwrap();
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let mut served = Self { folder, runtime, catalog, continuations: Vec::new() };
        served.write(
            "app.log",
            String::from_iter(
                (10..60).map(|minute| format!("2024-01-15T10:{minute}:00Z WARN größer\n")),
            ),
        );
        let items = (10..99).map(|id| format!("{id},tea {id},{id}.5,2024-01-{:02}\n", id / 4));
        served.write("items.csv", format!("id,name,price,day\n{}", String::from_iter(items)));
        served.write("skills/a.py", "def brew(tea):\n    return \"green tea\"\n");
        (0..260).for_each(|number| served.write(&format!("{number}.md"), ""));

        let cursor =
            served.runtime.block_on(served.catalog.lister().list(None)).unwrap().next.unwrap();
        served.continuations.push((String::new(), cursor));
        for uri in [
            "docs:///",
            "docs:///?as=tree&depth=3",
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

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join(name), content).unwrap();
    }

    pub fn remove(&self, name: &str) {
        std::fs::remove_file(self.folder.path().join(name)).unwrap();
    }

    /// The first part of the answer, and whether that is all of it.
    ///
    /// The catalog turns a panic into an error, but libFuzzer's panic hook sees the panic first.
    fn answer(&self, uri: &str) -> Option<(String, bool)> {
        let reply = self.runtime.block_on(self.catalog.read(uri, BUDGET));
        let part = reply.inspect_err(|error| show(uri, error)).ok()?.parts.into_iter().next()?;
        let text = String::from_utf8_lossy(part.data.as_bytes()).into_owned();
        show(uri, &text);
        Some((text, part.next.is_none()))
    }

    pub fn read(&self, uri: &str) -> Option<String> {
        self.answer(uri).map(|(text, _)| text)
    }

    /// The answer, if it has only one part.
    pub fn read_whole(&self, uri: &str) -> Option<String> {
        self.answer(uri).and_then(|(text, is_whole)| is_whole.then_some(text))
    }

    pub fn parse_skill(&self, text: &str) -> Option<SkillText> {
        let parse = self.catalog.sources().find_map(|one| one.source.info().parse_skill);
        parse.unwrap()(text).inspect_err(|error| show("skill", error)).ok()
    }

    /// Only lists the routes. A local document's `$ref`s stay in its folder, so nothing is fetched.
    pub fn load_openapi(&self, document: &str) {
        self.write("input/api.yaml", document);
        let context = Context { base: self.folder.path().to_owned(), ..Context::default() };
        let settings = json!({ "url": "https://api.invalid", "openapi": "input/api.yaml" });
        let sources = vec![mount::<Http>("api", settings, &context)];
        let catalog = CatalogBuilder { sources, ..CatalogBuilder::default() }.build().unwrap();
        show("templates", self.runtime.block_on(catalog.lister().templates()));
    }

    pub fn list(&self, cursor: &str) {
        let _ = self.runtime.block_on(self.catalog.lister().list(Some(cursor)));
    }
}

/// With `SHOW` set, prints what an input led to. That tells whether a seed reaches its parser.
fn show(what: &str, outcome: impl Debug) {
    static IS_SHOWN: LazyLock<bool> = LazyLock::new(|| std::env::var_os("SHOW").is_some());
    if *IS_SHOWN {
        eprintln!("{what}: {outcome:?}");
    }
}

fn make_history(folder: &Path) {
    let git = |arguments: &[&str]| {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]);
        command.env("GIT_CONFIG_GLOBAL", folder.join("none"));
        assert!(command.args(arguments).current_dir(folder).output().unwrap().status.success());
    };
    git(&["init", "--initial-branch=main"]);
    for text in ["green\n", "green\nblack\n", "black\n"] {
        std::fs::write(folder.join("a.txt"), text).unwrap();
        git(&["add", "a.txt"]);
        git(&["commit", "--message", text]);
    }
    git(&["tag", "v1", "HEAD~1"]);
}

fn mount<S: Configure>(name: &str, settings: Value, context: &Context) -> Mounted {
    let source = S::configure(serde_json::from_value(settings).unwrap(), context).unwrap();
    Mounted::new(name, Mount::named(name).unwrap(), Arc::new(source))
}
