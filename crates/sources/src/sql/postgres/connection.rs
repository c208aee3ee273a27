//! Running statements on one connection.
//!
//! A pooler such as PgBouncer gives the server's session to other clients after each transaction.
//! So every setting is local to a transaction, and statements are prepared only when there is no
//! pooler.

use std::collections::HashMap;
use std::time::Duration;

use async_trait::async_trait;
use futures::TryStreamExt;
use resourcery_core::with_causes;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::Statement;
use tokio_postgres::types::{ToSql, Type};

use super::cancel::Canceller;
use super::text::Parameter;
use super::{cursor, record};
use crate::sql::engine::{Connection, EngineError, Fetched, Origin, Query, Timeouts};

/// The limit on prepared lookups cached per connection.
const MAX_LOOKUPS: usize = 64;
/// A cancel request does nothing if it arrives between statements, so it repeats at this interval.
const CANCEL_INTERVAL: Duration = Duration::from_millis(200);

/// The task that drives the socket. It ends once the client is dropped and no reply is pending.
type Driver = JoinHandle<Result<(), tokio_postgres::Error>>;

pub(super) struct Client {
    client: tokio_postgres::Client,
    driver: Option<Driver>,
    canceller: Canceller,
    timeouts: Timeouts,
    /// `None` until the first lookup.
    is_pooled: Option<bool>,
    lookups: HashMap<String, Prepared>,
    is_running: bool,
}

struct Prepared {
    statement: Statement,
    names: Vec<String>,
    types: Vec<Type>,
}

impl Prepared {
    async fn new(client: &tokio_postgres::Client, sql: &str) -> Result<Self, EngineError> {
        let plain = client.prepare(sql).await?;
        let columns = plain.columns().iter();
        let (names, types) =
            columns.map(|column| (column.name().to_owned(), column.type_().clone())).unzip();
        let statement = client.prepare_typed(&record::wrap(sql), plain.params()).await?;
        Ok(Self { statement, names, types })
    }
}

impl Client {
    pub(super) fn new(
        client: tokio_postgres::Client,
        driver: Driver,
        canceller: Canceller,
        timeouts: Timeouts,
    ) -> Self {
        let (driver, lookups) = (Some(driver), HashMap::new());
        Self { client, driver, canceller, timeouts, is_pooled: None, lookups, is_running: false }
    }

    async fn read_catalog(&self, query: &Query) -> Result<Fetched, EngineError> {
        let values = Vec::from_iter(query.params.iter().map(Parameter));
        let params: Vec<_> =
            values.iter().map(|value| (value as &(dyn ToSql + Sync), Type::TEXT)).collect();
        // Pipelined, these take one round trip. JIT costs more than it saves on catalog queries.
        let begin = self.begin("SET LOCAL jit = off");
        let (begun, rows, ended) = futures::join!(
            self.client.batch_execute(&begin),
            self.client.query_typed(&query.sql, &params),
            self.client.batch_execute("ROLLBACK"),
        );
        let mut fetched = Fetched::default();
        fetched.rows = begun.and(rows)?.iter().map(record::texts).collect::<Result<_, _>>()?;
        Ok(ended.map(|()| fetched)?)
    }

    async fn read_groups(&self, query: &Query) -> Result<Fetched, EngineError> {
        let begin = self.begin("");
        let (begun, fetched, ended) = futures::join!(
            self.client.batch_execute(&begin),
            cursor::fetch_at_once(&self.client, query),
            self.client.batch_execute("ROLLBACK"),
        );
        begun?;
        fetched.and_then(|fetched| Ok(ended.map(|()| fetched)?))
    }

    /// Detects a pooler, whose process id at login differs from the server's real one.
    async fn is_pooled(&mut self) -> Result<bool, EngineError> {
        if self.is_pooled.is_none() {
            let row =
                self.client.query_typed_one("SELECT pg_catalog.pg_backend_pid()", &[]).await?;
            self.is_pooled = Some(self.canceller.process_id() != Some(row.try_get(0)?));
        }
        Ok(self.is_pooled != Some(false))
    }

    async fn run_lookup(&mut self, query: &Query) -> Result<Fetched, EngineError> {
        if self.is_pooled().await? {
            return self.run_read_only(query).await;
        }
        // A statement that fails is not put back in the cache, so it is prepared again next time.
        let (sql, prepared) = match self.lookups.remove_entry(&query.sql) {
            Some(entry) => entry,
            None => (query.sql.clone(), Prepared::new(&self.client, &query.sql).await?),
        };
        let mut fetched = Fetched::new(prepared.names.clone(), &query.take)?;
        let rows =
            self.client.query_raw(&prepared.statement, query.params.iter().map(Parameter)).await?;
        for row in rows.try_collect::<Vec<_>>().await? {
            fetched.push(record::unwrap(&row, &prepared.types)?)?;
        }
        if self.lookups.len() >= MAX_LOOKUPS {
            self.lookups.clear();
        }
        self.lookups.insert(sql, prepared);
        Ok(fetched)
    }

    async fn run_read_only(&self, query: &Query) -> Result<Fetched, EngineError> {
        // By default a cursor is planned for fast first rows, however slow the later rows become.
        // And a scan of a large table starts where the last one stopped, which breaks offsets.
        let settings = "SET LOCAL cursor_tuple_fraction = 1; SET LOCAL synchronize_seqscans = off";
        let outcome = match self.client.batch_execute(&self.begin(settings)).await {
            Ok(()) => cursor::fetch(&self.client, query).await,
            Err(error) => Err(error.into()),
        };
        // Advisory locks outlast a transaction. Sending one message keeps both statements in the
        // same session, even through a pooler.
        let end = match query.origin {
            Origin::Caller { .. } => "ROLLBACK; SELECT pg_catalog.pg_advisory_unlock_all()",
            _ => "ROLLBACK",
        };
        let ended = self.client.batch_execute(end).await;
        outcome.and_then(|fetched| Ok(ended.map(|()| fetched)?))
    }

    /// Starts a read-only transaction with our time limits, and then runs `setting`.
    fn begin(&self, setting: &str) -> String {
        let (statement, lock) =
            (self.timeouts.statement.as_millis(), self.timeouts.wait.as_millis());
        format!(
            "BEGIN READ ONLY; SET LOCAL statement_timeout = {statement}; \
             SET LOCAL lock_timeout = {lock}; {setting}"
        )
    }
}

#[async_trait]
impl Connection for Client {
    async fn run(&mut self, query: &Query) -> Result<Fetched, EngineError> {
        self.is_running = true;
        let outcome = match query.origin {
            Origin::Catalog => self.read_catalog(query).await,
            Origin::Lookup => self.run_lookup(query).await,
            Origin::Groups => self.read_groups(query).await,
            Origin::Server | Origin::Caller { .. } => self.run_read_only(query).await,
        };
        self.is_running = false;
        outcome
    }

    fn is_usable(&self) -> bool {
        !self.client.is_closed()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let runtime = tokio::runtime::Handle::try_current().ok().filter(|_| self.is_running);
        let Some((runtime, mut driver)) = runtime.zip(self.driver.take()) else { return };
        let (canceller, wait) = (self.canceller.clone(), self.timeouts.wait);
        runtime.spawn(async move {
            // Keep the connection open meanwhile: a pooler only cancels for a connected client.
            let stop = async {
                while !driver.is_finished() {
                    if let Err(error) = canceller.cancel().await {
                        tracing::debug!("cannot cancel a PostgreSQL statement: {error}");
                    }
                    let _ = timeout(CANCEL_INTERVAL, &mut driver).await;
                }
            };
            let _ = timeout(wait, stop).await;
            driver.abort();
        });
    }
}

impl From<tokio_postgres::Error> for EngineError {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(db_error) = error.as_db_error() else {
            return Self::ConnectionLost(with_causes(&error));
        };
        // The error's hint and detail are left out, since they may name a hidden column.
        let message = db_error.message().to_owned();
        match db_error.code().code() {
            "42P18" => {
                Self::Rejected(format!("{message}; give the variable a type, as in :name::text"))
            }
            "08P01" if db_error.routine() == Some("exec_bind_message") => {
                Self::unbound_placeholder()
            }
            "55P03" => Self::Locked,
            "22P02" | "22003" | "22007" | "22008" | "22009" | "22021" | "22P05" => {
                Self::BadValue(message)
            }
            code if code.starts_with("08") || code.starts_with("57P") => {
                Self::ConnectionLost(message)
            }
            code if ["0A", "2", "3", "42", "P0"].iter().any(|class| code.starts_with(class)) => {
                Self::Rejected(message)
            }
            _ => Self::Failed(format!("PostgreSQL failed: {message}")),
        }
    }
}
