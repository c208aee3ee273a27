//! Running statements on one connection.
//!
//! The driver always allows several statements in a plain query. So everything but our fixed SQL is
//! sent as a prepared statement, which can hold only one.

use async_trait::async_trait;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error, IoError, Opts, Params};
use resourcery_core::Cell;

use super::values;
use crate::sql::engine::{Connection, EngineError, Fetched, Origin, Query, Take, Timeouts};

/// A connection cannot be reused with a result half read. Up to this many bytes are discarded to
/// keep the connection; beyond that, the connection is killed.
const MAX_DRAINED_BYTES: usize = 1024 * 1024;

pub(super) struct Client {
    conn: Conn,
    /// For opening a second connection, which is the only way to kill this connection's query.
    options: Opts,
    /// Checked before `KILL`: behind a load balancer, the second connection may reach another
    /// server, where our connection id belongs to someone else.
    hostname: Option<String>,
    timeouts: Timeouts,
    is_running: bool,
}

impl Client {
    pub(super) async fn start(
        mut conn: Conn,
        options: Opts,
        timeouts: Timeouts,
    ) -> Result<Self, Error> {
        conn.query_drop("SET SESSION TRANSACTION READ ONLY").await?;
        let server_info =
            conn.query_first::<(String, String), _>("SELECT @@version, @@hostname").await?;
        let (version, hostname) = server_info.unzip();
        let (wait, statement) = (timeouts.wait.as_secs(), timeouts.statement);
        let mut settings = vec![
            "autocommit = 1".to_owned(),
            format!("lock_wait_timeout = {wait}"),
            format!("innodb_lock_wait_timeout = {wait}"),
            // MySQL sorts by only a prefix of long text, which must cover any value in a next-URI.
            "max_sort_length = 8192".to_owned(),
        ];
        if version.is_some_and(|version| version.contains("MariaDB")) {
            settings.push(format!("max_statement_time = {}", statement.as_secs_f32()));
        } else {
            settings.push(format!("max_execution_time = {}", statement.as_millis()));
            settings.push("information_schema_stats_expiry = 0".to_owned());
        }
        // MySQL 5.7 lacks the last setting, and a server without InnoDB lacks the third.
        if !set(&mut conn, &settings.join(", ")).await? {
            for setting in &settings {
                set(&mut conn, setting).await?;
            }
        }
        Ok(Self { conn, options, hostname, timeouts, is_running: false })
    }

    /// Returns the rows, and whether the result was read to its end.
    async fn fetch(&mut self, query: &Query) -> Result<(Fetched, bool), EngineError> {
        let statement = self.conn.prep(&query.sql).await?;
        if usize::from(statement.num_params()) != query.params.len() {
            return Err(EngineError::unbound_placeholder());
        }
        let names = |columns: &[mysql_async::Column]| {
            columns.iter().map(|column| column.name_str().into_owned()).collect()
        };
        if matches!(query.take, Take::Columns) {
            return Ok((Fetched::new(names(&statement.columns()), &query.take)?, true));
        }

        let params: Params = query.params.iter().map(values::to_wire).collect::<Vec<_>>().into();
        let mut result = self.conn.exec_iter(&statement, params).await?;
        let columns = result.columns().unwrap_or_default();
        let (mut fetched, mut drained) = (Fetched::new(names(&columns), &query.take)?, 0);
        fetched.types.extend(columns.iter().map(|column| values::type_name(column).to_owned()));
        let is_catalog = matches!(query.origin, Origin::Catalog);
        while let Some(row) = result.next().await? {
            let mut value =
                |(value, column)| values::from_wire(value, column, is_catalog, &mut fetched);
            let row: Vec<Cell> =
                row.unwrap().into_iter().zip(columns.iter()).map(&mut value).collect();
            if fetched.has_more {
                drained += row.iter().map(|value| value.size() + 8).sum::<usize>();
            } else if fetched.push(row)? {
                if fetched.has_full_part() {
                    fetched.send_part().await?;
                }
                continue;
            }
            // Never drain a caller's statement: its remaining rows may be slow to arrive.
            if drained > MAX_DRAINED_BYTES || matches!(query.origin, Origin::Caller { .. }) {
                return Ok((fetched, false));
            }
        }
        Ok((fetched, true))
    }
}

/// Sets session variables. If the server lacks any of them, sets none and returns false.
async fn set(conn: &mut Conn, settings: &str) -> Result<bool, Error> {
    const UNKNOWN_VARIABLE: u16 = 1193;
    match conn.query_drop(format!("SET SESSION {settings}")).await {
        Err(Error::Server(server_error)) if server_error.code == UNKNOWN_VARIABLE => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

#[async_trait]
impl Connection for Client {
    async fn run(&mut self, query: &Query) -> Result<Fetched, EngineError> {
        self.is_running = true;
        let (fetched, has_ended) = self.fetch(query).await.inspect_err(|error| {
            // Do not `KILL` a lost connection: after a restart, its id may belong to someone else.
            self.is_running = !matches!(error, EngineError::ConnectionLost(_));
        })?;
        if has_ended && matches!(query.origin, Origin::Caller { .. }) {
            // Closing the connection would also release the caller's locks, but not at once.
            let _ = self.conn.query_drop("DO RELEASE_ALL_LOCKS()").await;
        }
        self.is_running = !has_ended;
        Ok(fetched)
    }

    /// After an error, rows may still be on their way.
    fn is_usable(&self) -> bool {
        !self.is_running
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let Some(runtime) = tokio::runtime::Handle::try_current().ok().filter(|_| self.is_running)
        else {
            return;
        };
        let (id, options, hostname) = (self.conn.id(), self.options.clone(), self.hostname.take());
        let kill = async move {
            let mut other = Conn::new(options).await?;
            if other.query_first("SELECT @@hostname").await? == hostname {
                other.query_drop(format!("KILL {id}")).await?;
            }
            other.disconnect().await
        };
        let wait = self.timeouts.wait;
        runtime.spawn(async move { tokio::time::timeout(wait, kill).await });
    }
}

/// The underlying message, without the driver's prefixes.
pub(super) fn cause(error: &Error) -> String {
    match error {
        Error::Server(server_error) => server_error.message.clone(),
        Error::Io(IoError::Io(cause)) => cause.to_string(),
        Error::Driver(cause) => cause.to_string(),
        other => other.to_string(),
    }
}

impl From<Error> for EngineError {
    fn from(error: Error) -> Self {
        let message = cause(&error);
        match error {
            Error::Server(server_error) => match server_error.code {
                1205 => Self::Locked,
                // A shutdown, a killed connection, and one closed for being idle.
                1053 | 1927 | 4031 => Self::ConnectionLost(message),
                1292 | 1366 | 1525 => Self::BadValue(message),
                // Interrupted, or over the time limit.
                1317 | 1969 | 3024 => Self::Failed(format!("MySQL failed: {message}")),
                _ => Self::Rejected(message),
            },
            Error::Driver(mysql_async::DriverError::PacketTooLarge) => Self::row_too_large(),
            Error::Driver(mysql_async::DriverError::MixedParams) => Self::Rejected(message),
            _ => Self::ConnectionLost(message),
        }
    }
}
