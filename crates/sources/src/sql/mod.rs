//! The `sql` source: SQLite, PostgreSQL, MySQL and MariaDB.
//!
//! Engine differences are behind `Engine`, `Dialect` and `Introspection`. Everything else, from
//! paging to hiding columns, is shared.

mod address;
mod declared;
mod describe;
mod dialect;
mod encode;
mod engine;
mod family;
mod groups;
mod instant;
mod introspection;
mod keyset;
mod links;
mod misfits;
mod mysql;
mod pool;
mod postgres;
mod queries;
mod row;
mod rows;
mod schema;
mod scope;
mod select;
mod selection;
mod sqlite;
mod statement;
mod stream;
mod table;
mod terms;
mod tls;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use address::Address;
pub use address::is_url;
use async_trait::async_trait;
use dialect::Dialect;
use engine::{Engine, Timeouts};
use introspection::Introspection;
use pool::Pool;
use resourcery_core::{
    Content, Contents, DocMeta, Entry, Error, ErrorKind, FairPool, Info, Item, JSON_TYPE,
    ListPosition, PLAIN_TYPE, Request, Result, Root, Route, SearchDocs, Source, Unsearched, Watch,
};
use rows::TableRows;
use schemars::JsonSchema;
use scope::Scope;
use serde::{Deserialize, Deserializer};
pub use sqlite::is_sqlite_file;

use crate::{Configure, Context, one_or_many};

const SCHEMA_ROUTE: &str = "/tables/{table}/schema";
const ROWS_ROUTE: &str = "/{table}{?columns,where*,order,limit}";
const ROW_ROUTE: &str = "/{table}/{key}{?columns}";

/// The keys of a `sql` source. It has no `Debug`, since the URL may hold a password.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Where the database is.
    pub url: String,
    /// If given, the only tables and views that are served.
    #[serde(default, deserialize_with = "optional_list")]
    pub tables: Option<Vec<String>>,
    /// Columns that are not served, as `table.column`.
    #[serde(default, deserialize_with = "one_or_many")]
    pub hide: Vec<String>,
    /// Whether callers may run their own read-only SQL.
    #[serde(default)]
    pub query_tool: bool,
    /// Allows `query_tool` even if the account can reach the server's files or programs.
    #[serde(default)]
    pub allow_privileged: bool,
}

fn optional_list<'de, D: Deserializer<'de>>(list: D) -> Result<Option<Vec<String>>, D::Error> {
    one_or_many(list).map(Some)
}

/// A database.
pub struct Sql(Arc<Db>);

/// State shared between the source and the `Rows` values that it returns.
struct Db {
    dialect: Dialect,
    pool: Arc<Pool>,
    scope: Scope,
    /// Whether `scope` has been checked against the database.
    is_scope_checked: AtomicBool,
    has_query_tool: bool,
    allows_privileged: bool,
    /// Limits the `query` tool to half of the pool, so that slow statements never block reads.
    query_tool_permits: FairPool,
    /// Cached row lookups, keyed by the table name in the request.
    lookups: Mutex<HashMap<String, Arc<row::Lookup>>>,
}

impl Configure for Sql {
    type Settings = Settings;

    fn configure(settings: Settings, context: &Context) -> Result<Self> {
        let timeouts = Timeouts::for_request(context.limits.timeout);
        let engine: Box<dyn Engine> = match Address::parse(&settings.url)? {
            Address::Sqlite(paths) => Box::new(sqlite::Sqlite::new(&paths, context, timeouts)?),
            Address::Postgres(server) => {
                Box::new(postgres::Postgres::new(server, context, timeouts)?)
            }
            Address::Mysql(server) => Box::new(mysql::Mysql::new(server, context, timeouts)?),
        };
        let (dialect, scope) = (engine.dialect(), Scope::new(&settings)?);
        if settings.query_tool && scope.is_restricted() && dialect != Dialect::Sqlite {
            return Err(Error::invalid(format!(
                "`query_tool` would get round `tables` and `hide`, which {dialect} cannot apply to \
                 a caller's own statement. Remove them, and connect as an account that is granted \
                 only what may be seen, as in GRANT SELECT (id, name) ON users TO reader"
            )));
        }
        Ok(Self(Arc::new(Db {
            dialect,
            pool: Pool::new(engine, timeouts),
            scope,
            is_scope_checked: AtomicBool::default(),
            has_query_tool: settings.query_tool,
            allows_privileged: settings.allow_privileged,
            query_tool_permits: FairPool::new(pool::MAX_CONNECTIONS / 2),
            lookups: Mutex::default(),
        })))
    }

    fn secrets(&self) -> Vec<String> {
        Vec::from_iter(self.0.pool.engine.password())
    }

    fn warning(&self) -> Option<String> {
        self.0.pool.engine.warning()
    }
}

#[async_trait]
impl Source for Sql {
    fn info(&self) -> Info<'_> {
        let summary =
            format!("A {} database. This gives an overview of its tables", self.0.dialect);
        Info {
            contents: Contents::Docs(self),
            unsearched: Unsearched {
                what: "rows".into(),
                how: "read a table with ?where=COLUMN.like.*TEXT*".into(),
            },
            database: Some(self),
            ..Info::new(summary, Root::Typed(PLAIN_TYPE))
        }
    }

    fn routes(&self) -> Vec<Route> {
        let rows = "Rows or totals (add ?columns=a,sum(b)&where=COLUMN.eq.VALUE&order=-COLUMN&limit=N) in a table";
        vec![
            Route::overview(),
            Route::new(SCHEMA_ROUTE, Some("Columns, keys and indexes in a table")),
            Route::new(ROWS_ROUTE, Some(rows)),
            Route::new(ROW_ROUTE, Some("One row, by its key, in a table")),
        ]
    }

    async fn list(
        &self,
        after: ListPosition,
        limit: usize,
        watch: Option<&Watch>,
    ) -> Result<Vec<Entry>> {
        self.0.watch(watch).await?;
        self.0.pool.ensure_reachable().await?;
        let entry = |name: table::TableName| {
            Entry::named(&name.label, if name.is_view() { "View" } else { "Table" }, JSON_TYPE)
        };
        Ok(after.take(self.0.names().await?.into_iter().map(entry), limit))
    }

    async fn read(&self, request: Request<'_>) -> Result<Content> {
        let (db, table) = (&self.0, request.vars.text("table").unwrap_or_default());
        db.watch(request.watch).await?;
        db.warn_if_scope_invalid().await;
        Ok(Content::Bytes(match request.route {
            ROW_ROUTE => row::read(db, &table, &request).await?,
            ROWS_ROUTE => {
                return TableRows::read(db, &table, &request).await;
            }
            SCHEMA_ROUTE => {
                let mut table = db.table(&table).await?;
                table.foreign_keys.retain(|key| shows_table(&request, &key.to));
                Item::json(describe::schema(&table, db.estimate_rows(&table).await))
            }
            _ => db.overview(&request).await?,
        }))
    }

    async fn complete(&self, request: Request<'_>, name: &str, typed: &str) -> Result<Vec<String>> {
        match name {
            "table" => Ok(self.0.names().await?.into_iter().map(|name| name.label).collect()),
            "key" => {
                row::keys(&self.0, &request.vars.text("table").unwrap_or_default(), typed).await
            }
            _ => Ok(Vec::new()),
        }
    }

    async fn check(&self) -> Result<Vec<String>> {
        let warnings = self.0.check_scope().await?;
        if self.0.has_query_tool {
            self.0.refuse_privileged().await?;
        }
        Ok(warnings)
    }
}

#[async_trait]
impl SearchDocs for Sql {
    async fn search_docs(&self, with_content: bool, watch: Option<&Watch>) -> Result<Vec<DocMeta>> {
        self.0.watch(watch).await?;
        self.0.pool.ensure_reachable().await?;
        Ok(self
            .0
            .tables()
            .await?
            .iter()
            .map(|table| describe::search_doc(table, with_content))
            .collect())
    }
}

fn shows_table(request: &Request, label: &str) -> bool {
    // All schemas are under `/tables/`, so `shows` would be true for any table named `tables`.
    let has_rows =
        if label == "tables" { request.allows(&[label]) } else { request.shows(&[label]) };
    has_rows || request.shows(&["tables", label, "schema"])
}

impl Db {
    fn introspection(&self) -> &'static Introspection {
        match self.dialect {
            Dialect::Sqlite => &sqlite::INTROSPECTION,
            Dialect::Postgres => &postgres::INTROSPECTION,
            Dialect::Mysql => &mysql::INTROSPECTION,
        }
    }

    async fn overview(&self, request: &Request<'_>) -> Result<Item> {
        let inventory = self.inventory().await?;
        let mut tables = self.describe(&inventory, None).await?;
        tables.retain(|table| shows_table(request, &table.name.label));
        tables
            .iter_mut()
            .for_each(|table| table.foreign_keys.retain(|key| shows_table(request, &key.to)));
        let unreadable =
            inventory.unreadable.iter().filter(|name| shows_table(request, &name.label));
        let visibility_rule = self.dialect.visibility_rule().filter(|_| tables.is_empty());
        let notices = unreadable
            .filter_map(table::TableName::unreadable_note)
            .chain(visibility_rule.map(|rule| format!("No table was found, but {rule}")));
        let text = describe::overview(self.dialect, &tables, request.mount);
        let notices = notices.map(|notice| notice + ".").collect();
        Ok(Item { notices, ..Item::text(text).with_type(PLAIN_TYPE) })
    }

    /// A typo in `hide` would expose a column, so it is logged even if nobody runs `check`.
    async fn warn_if_scope_invalid(&self) {
        if self.scope.hides_columns() && !self.is_scope_checked.swap(true, Ordering::Relaxed) {
            match self.check_scope().await {
                Err(error) if error.kind() == ErrorKind::Invalid => tracing::warn!("{error}"),
                outcome => self.is_scope_checked.store(outcome.is_ok(), Ordering::Relaxed),
            }
        }
    }

    async fn watch(&self, watch: Option<&Watch>) -> Result<()> {
        match watch {
            Some(watch) => self.pool.engine.watch(watch).await,
            None => Ok(()),
        }
    }
}
