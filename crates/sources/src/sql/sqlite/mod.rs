//! SQLite, which is built in.

mod error;
mod file;
mod functions;
mod guard;
mod run;
mod vfs;

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
pub use file::is_sqlite_file;
use file::{File, OpenConnection};
pub(super) use functions::EXACT_SUM;
use resourcery_core::{Result, Watch, blocking, blocking_unpooled, hash, lock};
use rusqlite::InterruptHandle;

use super::dialect::Dialect;
use super::engine::{Connection, Engine, EngineError, Fetched, Query, Timeouts};
use super::introspection::Introspection;
use super::table::Table;
use crate::Context;
use crate::disk_events::watch_open_file;

/// A write reaches the file before it commits, so a file changed this recently is checked again.
const SETTLE_TIME: Duration = Duration::from_millis(250);

pub(super) const INTROSPECTION: Introspection = Introspection {
    tables: include_str!("tables.sql"),
    views: "SELECT 'main', name, sql FROM sqlite_schema WHERE rootpage = 0 AND type <> 'trigger'",
    columns: include_str!("columns.sql"),
    indexes: include_str!("indexes.sql"),
    foreign_keys: include_str!("foreign_keys.sql"),
    estimates,
    version: None,
    privilege: None,
};

/// Uses the count from `ANALYZE`, or else the range of rowids, capped by what the file could hold.
fn estimates(table: &Table) -> Vec<Query> {
    let analyzed = "SELECT max(CAST(stat AS INTEGER)) FROM sqlite_stat1 WHERE tbl = ?1";
    let name = table.quoted_name(Dialect::Sqlite);
    let span = format!(
        "SELECT min((SELECT max(_rowid_) FROM {name}) - (SELECT min(_rowid_) FROM {name}) + 1, \
         page_count * page_size / 8) FROM pragma_page_count, pragma_page_size"
    );
    vec![Query::catalog(analyzed, &[&table.name.table]), Query::catalog(span, &[])]
}

pub(super) struct Sqlite(File);

impl Sqlite {
    pub(super) fn new(paths: &[String], context: &Context, timeouts: Timeouts) -> Result<Self> {
        let paths = paths.iter().map(|path| context.resolve(Path::new(path)));
        let file = File { paths: paths.collect::<Result<_>>()?, wait: timeouts.wait };
        file.with_sidecars().for_each(|path| context.own_files.add(&path));
        Ok(Self(file))
    }
}

#[async_trait]
impl Engine for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    async fn connect(&self) -> Result<Box<dyn Connection>, EngineError> {
        Ok(Box::new(Reader { file: self.0.clone(), open: None }))
    }

    fn connect_error(&self, cause: &str) -> EngineError {
        self.0.unreadable(cause)
    }

    /// Short, because an open reader stops the last writer from removing the `-wal` file.
    fn idle_timeout(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn warning(&self) -> Option<String> {
        self.0.fingerprint().err().map(|error| resourcery_core::Error::from(error).to_string())
    }

    async fn watch(&self, watch: &Watch) -> Result<()> {
        let (file, watch, signal) = (self.0.clone(), watch.clone(), watch.signal().clone());
        let register = move |_: &_| {
            [file.path().to_owned(), file.wal_path()]
                .iter()
                .for_each(|path| watch_open_file(&watch, path));
            Ok(file.fingerprint().is_ok_and(|fingerprint| fingerprint.is_younger_than(SETTLE_TIME)))
        };
        if blocking(register).await? {
            tokio::spawn(async move {
                tokio::time::sleep(SETTLE_TIME).await;
                signal.raise();
            });
        }
        Ok(())
    }

    fn version(&self) -> Option<u64> {
        let fingerprint = self.0.fingerprint().ok()?;
        Some(hash((fingerprint.is_younger_than(SETTLE_TIME), fingerprint)))
    }
}

/// Opens the file on first use, and again whenever it has changed.
struct Reader {
    file: File,
    open: Option<OpenConnection>,
}

/// Interrupts a running statement when dropped. SQLite checks for an interrupt after every row,
/// whereas the next progress callback may be minutes away if each row is slow.
#[derive(Default)]
struct Interrupter(Arc<Mutex<Option<InterruptHandle>>>);

impl Drop for Interrupter {
    fn drop(&mut self) {
        lock(&self.0).iter().for_each(InterruptHandle::interrupt);
    }
}

#[async_trait]
impl Connection for Reader {
    async fn run(&mut self, query: &Query) -> Result<Fetched, EngineError> {
        let (file, mut open, query) = (self.file.clone(), self.open.take(), query.clone());
        let interrupter = Interrupter::default();
        let running = interrupter.0.clone();
        let work = blocking_unpooled(move |cancel| {
            let outcome = file.read(&mut open, cancel, |connection| {
                *lock(&running) = Some(connection.get_interrupt_handle());
                run::run(connection, &query, cancel)
            });
            *lock(&running) = None;
            Ok((open, outcome))
        });
        let outcome;
        (self.open, outcome) =
            work.await.map_err(|error| EngineError::Failed(error.to_string()))?;
        outcome
    }

    fn is_usable(&self) -> bool {
        true
    }
}
