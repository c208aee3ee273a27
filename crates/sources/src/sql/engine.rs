//! The traits that each engine implements, and the queries, results and errors they exchange.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use resourcery_core::{Batch, Cell, Error, ErrorKind, Result, Watch, format_size};
use tokio::sync::mpsc;

use super::dialect::Dialect;
use super::table::Table;

pub(super) const MAX_ROW_BYTES: usize = 16 * 1024 * 1024;

#[async_trait]
pub(super) trait Engine: Send + Sync {
    fn dialect(&self) -> Dialect;

    async fn connect(&self) -> Result<Box<dyn Connection>, EngineError>;

    /// Builds the error for a failed connection attempt.
    fn connect_error(&self, cause: &str) -> EngineError;

    /// How long an unused connection stays open.
    fn idle_timeout(&self) -> Duration {
        Duration::from_secs(60)
    }

    fn password(&self) -> Option<String> {
        None
    }

    /// A problem that can be found without connecting, such as a missing file.
    fn warning(&self) -> Option<String> {
        None
    }

    /// Subscribes to change events, which arrive sooner than polling would notice.
    async fn watch(&self, _: &Watch) -> Result<()> {
        Ok(())
    }

    /// A number that changes whenever any data may have. `None` if finding out needs a query.
    fn version(&self) -> Option<u64> {
        None
    }
}

/// Dropping a connection while it runs a query cancels that query in the database.
#[async_trait]
pub(super) trait Connection: Send {
    async fn run(&mut self, query: &Query) -> Result<Fetched, EngineError>;

    /// Whether the connection can run another query.
    fn is_usable(&self) -> bool;
}

#[derive(Clone, Copy)]
pub(super) struct Timeouts {
    /// How long to wait for a connection, or for another client's lock.
    pub(super) wait: Duration,
    /// The server-side statement limit. We cancel sooner; this applies if our process has died.
    pub(super) statement: Duration,
}

impl Timeouts {
    pub(super) fn for_request(timeout: Duration) -> Self {
        const SECOND: Duration = Duration::from_secs(1);
        const DAY: Duration = Duration::from_secs(24 * 60 * 60);
        Self { wait: (timeout / 2).clamp(SECOND, 5 * SECOND), statement: timeout.min(DAY) + SECOND }
    }
}

#[derive(Clone)]
pub(super) struct Query {
    pub(super) sql: String,
    pub(super) params: Vec<Cell>,
    pub(super) origin: Origin,
    pub(super) take: Take,
}

/// Where a statement comes from, which decides how far it is trusted.
#[derive(Clone)]
pub(super) enum Origin {
    /// Our query on the engine's catalog. For PostgreSQL, every parameter and column is text.
    Catalog,
    /// Our read by key on a plain table. It runs no user-defined code, so needs no transaction.
    Lookup,
    /// Our query on any table or view, or a query declared in the config.
    Server,
    /// Our query that reads many rows and gives few, since it has a `LIMIT` on its groups. For
    /// PostgreSQL, every column is text, and has no name.
    Groups,
    /// From the `query` tool, limited to `only` if that is set. Its connection is not reused.
    Caller { only: Option<Arc<[Table]>> },
}

/// Which rows of a result are wanted.
#[derive(Clone)]
pub(super) enum Take {
    /// No rows: the statement is only prepared.
    Columns,
    /// Skips `skip` rows, then takes about `bytes` of rows, and always at least one row.
    Rows { skip: u64, bytes: usize },
    /// Skips `skip` rows, and takes all others. Each part but the last goes to `sender`.
    Parts { skip: u64, sender: PartSender },
}

#[derive(Clone)]
pub(super) struct PartSender {
    channel: mpsc::Sender<Fetched>,
    has_sent: Arc<AtomicBool>,
}

impl PartSender {
    pub(super) fn new() -> (Self, mpsc::Receiver<Fetched>) {
        let (channel, receiver) = mpsc::channel(1);
        (Self { channel, has_sent: Arc::default() }, receiver)
    }
}

impl Take {
    pub(super) const ALL: Self = Self::Rows { skip: 0, bytes: usize::MAX };
}

impl Query {
    pub(super) fn catalog(sql: impl Into<String>, params: &[&str]) -> Self {
        let params = params.iter().map(|param| Cell::Text((*param).to_owned())).collect();
        Self { sql: sql.into(), params, origin: Origin::Catalog, take: Take::ALL }
    }
}

/// A query's result, collected up to a byte budget.
#[derive(Default)]
pub(super) struct Fetched {
    pub(super) columns: Vec<String>,
    /// The type of each column, as [`Family::of`](super::family::Family::of) takes it.
    pub(super) types: Vec<String>,
    pub(super) rows: Vec<Vec<Cell>>,
    /// Whether more rows follow.
    pub(super) has_more: bool,
    /// Whether some text was not valid UTF-8.
    pub(super) is_lossy: bool,
    skip: u64,
    bytes_left: usize,
    /// The bytes that column names and punctuation add to each row in JSON.
    row_overhead: usize,
    last_row_bytes: usize,
    sender: Option<PartSender>,
}

impl Fetched {
    pub(super) fn new(columns: Vec<String>, take: &Take) -> Result<Self, EngineError> {
        let (skip, bytes_left, sender) = match take {
            Take::Columns => (0, 0, None),
            Take::Rows { skip, bytes } => (*skip, *bytes, None),
            // A statement that failed half-way is run again, which would repeat the parts sent.
            Take::Parts { sender, .. } if sender.has_sent.load(Ordering::Relaxed) => {
                return Err(EngineError::Failed(
                    "the database changed or went away while it was being read; try again".into(),
                ));
            }
            Take::Parts { skip, sender } => (*skip, Batch::BYTES, Some(sender.clone())),
        };
        let row_overhead = columns.iter().map(|name| name.len() + 4).sum::<usize>() + 2;
        Ok(Self { columns, skip, bytes_left, row_overhead, sender, ..Self::default() })
    }

    /// Adds a row. Returns false if the row does not fit the budget, so fetching must stop.
    pub(super) fn push(&mut self, row: Vec<Cell>) -> Result<bool, EngineError> {
        if self.skip > 0 {
            self.skip -= 1;
            return Ok(true);
        }
        self.last_row_bytes = self.row_overhead + row.iter().map(Cell::size).sum::<usize>();
        self.has_more =
            self.last_row_bytes > self.bytes_left && !self.rows.is_empty() && self.sender.is_none();
        if self.has_more {
            return Ok(false);
        }
        if self.last_row_bytes > MAX_ROW_BYTES {
            return Err(EngineError::row_too_large());
        }
        self.bytes_left = self.bytes_left.saturating_sub(self.last_row_bytes);
        self.rows.push(row);
        Ok(true)
    }

    /// Whether [`Fetched::send_part`] is due.
    pub(super) fn has_full_part(&self) -> bool {
        self.sender.is_some() && (self.bytes_left == 0 || self.rows.len() >= Batch::ROWS)
    }

    /// Hands over the rows so far, once the reader has taken the part before.
    pub(super) async fn send_part(&mut self) -> Result<(), EngineError> {
        let Some(sender) = &self.sender else { return Ok(()) };
        let (columns, rows) = (self.columns.clone(), std::mem::take(&mut self.rows));
        let part =
            Self { columns, rows, has_more: true, is_lossy: self.is_lossy, ..Self::default() };
        self.bytes_left = Batch::BYTES;
        sender.has_sent.store(true, Ordering::Relaxed);
        sender.channel.send(part).await.map_err(|_| EngineError::Failed("cancelled".into()))
    }

    /// Estimates how many more rows are needed, from the size of the last row.
    pub(super) fn estimate_rows_wanted(&self) -> u64 {
        const INITIAL_ESTIMATE: usize = 64;
        self.skip.saturating_add(
            self.bytes_left.checked_div(self.last_row_bytes).unwrap_or(INITIAL_ESTIMATE) as u64,
        )
    }

    pub(super) fn notice(&self) -> Option<String> {
        self.is_lossy
            .then(|| "Some text is not valid UTF-8, and has U+FFFD for the bad bytes.".into())
    }

    /// Decodes UTF-8, and sets `is_lossy` if any bytes were invalid.
    pub(super) fn decode(&mut self, bytes: &[u8]) -> String {
        let text = String::from_utf8_lossy(bytes);
        self.is_lossy |= matches!(text, std::borrow::Cow::Owned(_));
        text.into_owned()
    }
}

/// Why a query failed.
#[derive(Debug)]
pub(super) enum EngineError {
    /// A retry on another connection may work.
    ConnectionLost(String),
    /// A bound value does not fit its type.
    BadValue(String),
    /// Another connection holds a lock.
    Locked,
    /// The statement itself is at fault, so a retry will not help.
    Rejected(String),
    Failed(String),
}

impl EngineError {
    pub(super) fn row_too_large() -> Self {
        Self::Rejected(format!(
            "a row is over the limit of {}; ask for fewer columns",
            format_size(MAX_ROW_BYTES as u64)
        ))
    }

    pub(super) fn unbound_placeholder() -> Self {
        Self::Rejected("the statement has a placeholder that nothing is bound to".into())
    }

    pub(super) fn statement_writes() -> Self {
        Self::Rejected("the database is read-only here, and this statement writes".into())
    }

    /// For a read by key: a key of the wrong type, such as `abc` for an integer, is not found.
    pub(super) fn or_not_found(self) -> Error {
        match self {
            Self::BadValue(message) => Error::new(ErrorKind::NotFound, message),
            other => other.into(),
        }
    }
}

impl From<EngineError> for Error {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::ConnectionLost(message) => Self::failed(format!(
                "the connection to the database was lost ({message}); try again"
            )),
            EngineError::BadValue(message) | EngineError::Rejected(message) => {
                Self::invalid(message)
            }
            EngineError::Locked => Self::failed(
                "the database is locked by another connection, for longer than the limit of 5 s or \
                 half of `timeout`; try again shortly",
            ),
            EngineError::Failed(message) => Self::failed(message),
        }
    }
}
