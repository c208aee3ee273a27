//! The rows of a table that a statement goes through more than once, as the inner side of a join.
//!
//! SQLite builds no automatic index on a virtual table, and would read it again for each outer row.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use resourcery_core::{Batch, CellRef, Error, Result};
use rusqlite::types::ValueRef;

use super::input::to_sql;
use super::memory;
use super::stream::Stream;
use super::times::without_midnight;

/// The memory of a cell besides its text, and of a row's entry in an index.
const CELL_BYTES: usize = 24;
const ENTRY_BYTES: usize = size_of::<Entry>();

/// The hash of a row's key, its batch, and its place in the batch.
type Entry = (u64, u32, u32);

pub(super) struct Spool {
    batches: Vec<Batch>,
    /// Sorted, so rows with one key are together, and in the table's order.
    index: Vec<Entry>,
}

impl Spool {
    /// Reads all of `stream`, and indexes it by the columns at `keys`, of which there may be none.
    pub(super) fn read(mut stream: Stream, keys: &[usize], uri: &str) -> Result<Self> {
        let too_large = |error| {
            Error::invalid(format!(
                "{error}. A join keeps \"{uri}\" in memory; to stream it instead, name it first, \
                 before CROSS JOIN or LEFT JOIN"
            ))
        };
        let (mut batches, mut index) = (Vec::new(), Vec::new());
        while let Some(batch) = stream.next()? {
            let text: usize = batch.columns.iter().map(|cells| cells.text().len()).sum();
            let row_bytes = ENTRY_BYTES + CELL_BYTES * batch.columns.len();
            memory::take(text + batch.len * row_bytes).map_err(too_large)?;
            for row in 0..batch.len {
                let key = hash_key(keys.iter().map(|key| to_sql(batch.columns[*key].get(row))));
                index.push((key, batches.len() as u32, row as u32));
            }
            batches.push(batch);
        }
        index.sort_unstable();
        Ok(Self { batches, index })
    }

    /// The entries of the rows that may have this key.
    pub(super) fn find<'a>(&self, key: impl Iterator<Item = ValueRef<'a>>) -> Range<usize> {
        let key = hash_key(key);
        let start = self.index.partition_point(|entry| entry.0 < key);
        start..start + self.index[start..].partition_point(|entry| entry.0 == key)
    }

    pub(super) fn cell(&self, entry: usize, column: usize) -> CellRef<'_> {
        let (_, batch, row) = self.index[entry];
        self.batches[batch as usize].columns[column].get(row as usize)
    }

    /// The row's number in the stream.
    pub(super) fn row_number(&self, entry: usize) -> u64 {
        let (_, batch, row) = self.index[entry];
        self.batches[batch as usize].rows_before + u64::from(row)
    }
}

/// A hash that is equal for all values that SQLite could find equal, under any affinity and any
/// collation. It checks each row that we find.
fn hash_key<'a>(key: impl Iterator<Item = ValueRef<'a>>) -> u64 {
    let mut hasher = DefaultHasher::new();
    let of_real = |real: f64| {
        if real as i64 as f64 == real { real as i64 } else { real.to_bits() as i64 }
    };
    for value in key {
        match value {
            ValueRef::Null => {}
            ValueRef::Integer(integer) => integer.hash(&mut hasher),
            ValueRef::Real(real) => of_real(real).hash(&mut hasher),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                let text = String::from_utf8_lossy(bytes);
                let text = text.trim();
                match text.parse().ok().or_else(|| text.parse().ok().map(of_real)) {
                    Some(number) => number.hash(&mut hasher),
                    None => {
                        let folded =
                            without_midnight(text).bytes().map(|byte| byte.to_ascii_lowercase());
                        let kept = folded.filter(|byte| !matches!(byte, b't' | b'z' | b' '));
                        kept.for_each(|byte| hasher.write_u8(byte));
                    }
                }
            }
        }
    }
    hasher.finish()
}
