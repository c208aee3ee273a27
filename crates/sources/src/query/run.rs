//! What SQLite's callbacks share during one run of a statement.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use resourcery_core::{Cancel, Error, Result, lock};

use super::limits::MAX_ROWS;

/// The most characters of a cell that a notice quotes.
const MAX_QUOTED: usize = 40;

pub(super) struct Run {
    pub(super) cancel: Cancel,
    rows_scanned: AtomicU64,
    /// Why a callback stopped the statement. SQLite would pass on only the message.
    failure: Mutex<Option<Error>>,
    notices: Mutex<Vec<String>>,
}

impl Run {
    pub(super) fn new(cancel: &Cancel) -> Self {
        let (rows_scanned, failure, notices) = Default::default();
        Self { cancel: cancel.clone(), rows_scanned, failure, notices }
    }

    pub(super) fn count_row(&self) -> Result<()> {
        if self.rows_scanned.fetch_add(1, Ordering::Relaxed) < MAX_ROWS {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "the statement looks at more than the limit of {} million rows; give each join an \
             equality of columns, add a WHERE, or aggregate in the table's URI, as in \
             \"docs:///sales.csv?columns=country,sum(total)\"",
            MAX_ROWS / 1_000_000
        )))
    }

    /// Keeps `error`, and returns one that makes SQLite stop.
    pub(super) fn fail(&self, error: Error) -> rusqlite::Error {
        lock(&self.failure).get_or_insert(error);
        rusqlite::Error::ModuleError(String::new())
    }

    pub(super) fn take_failure(&self) -> Option<Error> {
        lock(&self.failure).take()
    }

    pub(super) fn notify(&self, notice: String) {
        let notices = &mut *lock(&self.notices);
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    /// Gives the notice `before`, an example and `after`, unless it was given with another example.
    pub(super) fn notify_with_example(&self, before: &str, example: &str, after: &str) {
        let notices = &mut *lock(&self.notices);
        if !notices.iter().any(|notice| notice.starts_with(before)) {
            let shown: String = example.chars().take(MAX_QUOTED).collect();
            let more = if shown.len() < example.len() { "…" } else { "" };
            notices.push(format!("{before}, such as `{shown}{more}`. {after}"));
        }
    }

    /// The notices, in an order that does not depend on which table was read faster.
    pub(super) fn notices(&self) -> Vec<String> {
        let mut notices = lock(&self.notices).clone();
        notices.sort();
        notices
    }
}
