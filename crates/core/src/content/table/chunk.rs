//! Reading all of a table for the executor, in chunks that can be decoded on any thread.

use std::cell::Cell;

use super::batch::{Batch, CellRef};
use super::query::{Filter, Query, Term};
use super::row::Cursor;
use super::{Rows, Scan, Table};
use crate::{Cancel, Result};

/// What the executor wants of a table.
#[derive(Clone, Copy)]
pub struct BulkScan<'a> {
    /// The columns of each batch, as ascending indexes in the schema. There may be none.
    ///
    /// A table without columns ignores this. Its batches have one column, with each row as JSON.
    pub columns: &'a [usize],
    /// The filters that the table must apply, since [`Table::runs`] accepted them.
    pub filters: &'a [Filter],
    /// The [`Chunk::start`] of the first chunk that is wanted. A caller may have forged it.
    pub from: Option<&'a Cursor>,
    /// Whether the executor probably stops after the first chunk.
    pub is_sample: bool,
    /// Given a column's index and its bounds in some rows, whether any of those rows may be wanted.
    pub may_match: &'a (dyn Fn(usize, &Bounds) -> bool + Sync),
    pub cancel: &'a Cancel,
}

/// What a table's statistics say about one column in some rows.
#[derive(Clone, Copy)]
pub struct Bounds<'a> {
    /// No cell is below the first or above the second. Text is ordered by its bytes.
    pub range: Option<(CellRef<'a>, CellRef<'a>)>,
    pub may_have_nulls: bool,
    pub may_have_values: bool,
}

/// The chunks of a table, in order. The iterator runs on one thread, so it should do little.
pub type Chunks<'a> = Box<dyn Iterator<Item = Result<Chunk<'a>>> + 'a>;

/// Takes a batch, and says whether more are wanted.
pub type BatchSink<'a> = dyn FnMut(&Batch) -> Result<bool> + 'a;

type Decode<'a> = Box<dyn FnOnce(&mut BatchSink) -> Result<()> + Send + 'a>;

/// Consecutive rows, such as a megabyte of a CSV file or a row group.
pub struct Chunk<'a> {
    /// Where a later scan can start with this chunk, if it can. It must hold no secret.
    pub start: Option<Cursor>,
    /// What the table has left out or altered. Repeats are dropped.
    pub notices: Vec<String>,
    /// Gives the rows to the sink, in order.
    pub decode: Decode<'a>,
}

impl<'a> Chunk<'a> {
    /// A chunk that is decoded already.
    pub fn of(batch: Batch, start: Option<Cursor>, notices: Vec<String>) -> Self {
        Self { start, notices, decode: Box::new(move |sink| sink(&batch).map(drop)) }
    }

    /// The chunks from `first` on. Given where a chunk starts, `read` returns the chunk and where
    /// the next one starts, if there is one.
    pub fn sequence(
        first: Option<&Cursor>,
        mut read: impl FnMut(Option<Cursor>) -> Result<(Self, Option<Cursor>)> + 'a,
    ) -> Chunks<'a> {
        let mut next = Some(first.cloned());
        Box::new(std::iter::from_fn(move || {
            Some(read(next.take()?).map(|(chunk, rest)| {
                next = rest.map(Some);
                chunk
            }))
        }))
    }
}

/// The chunks of any table, as one [`Table::scan`] for each.
pub(super) fn from_scans<'a>(table: &'a (impl Table + ?Sized), bulk: BulkScan<'a>) -> Chunks<'a> {
    let schema = table.schema();
    let names = Vec::from_iter(bulk.columns.iter().map(|index| &schema.columns[*index].name));
    let columns = names.iter().map(|name| Term::column(name)).collect();
    let mut query = Query { columns, filters: bulk.filters.to_vec(), ..Query::default() };
    if !table.runs(&query) {
        query.columns.clear();
    }
    Chunk::sequence(bulk.from, move |start| {
        let (from, cancel) = (start.as_ref(), bulk.cancel);
        let scan = Scan { query: &query, from, room: Batch::BYTES, is_whole: true, cancel };
        let Rows { columns, mut iter, finish } = table.scan(scan)?;
        let position = |name: &&String| columns.iter().position(|column| column.name == **name);
        let positions = Vec::from_iter(names.iter().map(position));
        let mut batch = Batch::new(if schema.columns.is_empty() { 1 } else { names.len() });
        batch.rows_before = from.map_or(0, |from| from.place.row);
        let size = Cell::new(0);
        for row in std::iter::from_fn(|| (size.get() < Batch::BYTES).then(|| iter.next())?) {
            let row = row?;
            size.set(size.get() + row.size());
            batch.len += 1;
            if schema.columns.is_empty() {
                batch.columns[0].push_value(&super::Value::Json(row.into_json(&columns)));
                continue;
            }
            for (cells, position) in batch.columns.iter_mut().zip(&positions) {
                match position.and_then(|position| row.cells.get(position)) {
                    Some(value) => cells.push_value(value),
                    None => cells.push(CellRef::Null),
                }
            }
        }
        let unused = if size.get() < Batch::BYTES { None } else { iter.next().transpose()? };
        let end = finish(unused.map(|row| row.place))?;
        Ok((Chunk::of(batch, start.clone(), end.notices), end.next))
    })
}
