//! What one statement may use.

const MIB: usize = 1024 * 1024;

/// The bytes that SQLite, the tables kept for joins, and the answer may hold together.
pub(super) const MAX_MEMORY: usize = 256 * MIB;
/// The longest text or blob. A function of one cannot be interrupted, so this bounds time too.
pub(super) const MAX_VALUE: usize = 4 * MIB;
/// The rows that SQLite may look at. A row counts each time that a join comes back to it.
pub(super) const MAX_ROWS: u64 = 50_000_000;
pub(super) const MAX_TABLES: usize = 32;
/// How many statements may be within one another, each as a table of the last.
pub(super) const MAX_DEPTH: usize = 3;
/// How many statements run at once. Others wait.
pub(super) const MAX_AT_ONCE: usize = 4;
