//! The rows that a statement gives, as a table.
//!
//! Each part runs the statement again, and stops it once the part is full. So nothing is kept
//! between requests, and the first part of a long answer is quick.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use resourcery_core::{
    Batch, BulkScan, Cancel, Cell, Chunk, Chunks, Column, Cursor, Error, Number, Place, Result,
    Row, Rows, Scan, ScanEnd, Schema, Table,
};
use rusqlite::types::ValueRef;

use super::errors::explain;
use super::input::unique_names;
use super::memory;
use super::run::Run;
use super::sandbox::Sandbox;
use super::statement::Statement;

/// How much of the answer a view reads at a time. It is large, since each chunk is a run.
const CHUNK_BYTES: usize = 4 * 1024 * 1024;
/// A computed number is tidied if it has at most this many digits without its rounding error.
const MAX_TIDY_DIGITS: usize = 12;

pub(super) struct Answer {
    statement: Statement,
    schema: Schema,
    /// It is read to find the types, and then again for the rows.
    first_chunk: OnceLock<Arc<Fetched>>,
    /// The notices on columns that had to be renamed.
    renamings: Vec<String>,
}

/// Some consecutive rows of an answer.
struct Fetched {
    start: u64,
    rows: Vec<Vec<Cell>>,
    /// For each row, and for the end, a digest of all rows before it.
    digests: Vec<u64>,
    has_more: bool,
    notices: Vec<String>,
}

impl Fetched {
    /// Where a later fetch goes on: at `unused`, or else after these rows, if there are more.
    fn next(&self, unused: Option<Place>) -> Option<Cursor> {
        let end = self.start + self.digests.len() as u64 - 1;
        let place = unused.or(self.has_more.then(|| Place::of_row(end)))?;
        let digest = self.digests.get(place.row.checked_sub(self.start)? as usize)?;
        Some(Cursor { place, key: digest.to_le_bytes().into() })
    }
}

impl Answer {
    pub(super) fn new(statement: Statement, names: &[String]) -> Self {
        let unique = unique_names(names);
        let renamed = names.iter().zip(&unique).filter(|(name, unique)| name != unique);
        let notice =
            |(name, unique)| format!("A further column named `{name}` is given as `{unique}`.");
        let renamings = renamed.map(notice).collect();
        let columns = unique.into_iter().map(Column::new).collect();
        let schema = Schema { columns, ..Schema::default() };
        Self { statement, schema, first_chunk: OnceLock::new(), renamings }
    }

    /// The rows from `from` on, until they take more than `room` bytes.
    fn fetch(&self, from: Option<&Cursor>, room: usize, cancel: &Cancel) -> Result<Fetched> {
        loop {
            let numbered = self.statement.numbered_tables();
            match self.try_fetch(from, room, cancel) {
                Err(_) if self.statement.numbered_tables() > numbered => {}
                outcome => return outcome,
            }
        }
    }

    fn try_fetch(&self, from: Option<&Cursor>, room: usize, cancel: &Cancel) -> Result<Fetched> {
        let (Statement { sql, inputs, depth }, run) = (&self.statement, Arc::new(Run::new(cancel)));
        let explain = |error| explain(error, inputs, &run);
        let sandbox = Sandbox::open(inputs, *depth, &run)?;
        let mut prepared = sandbox.connection.prepare(sql).map_err(explain)?;
        let is_computed = Vec::from_iter(prepared.columns().map(|one| one.decl_type().is_none()));
        let mut results = prepared.raw_query();
        let mut next = || -> Result<Option<Vec<Cell>>> {
            let Some(row) = results.next().map_err(explain)? else { return Ok(None) };
            let cell =
                |(at, is_computed): (usize, &bool)| Ok(to_cell(row.get_ref(at)?, *is_computed));
            is_computed
                .iter()
                .enumerate()
                .map(cell)
                .collect::<Result<_, _>>()
                .map(Some)
                .map_err(explain)
        };

        let (start, mut digest) = (from.map_or(0, |from| from.place.row), DefaultHasher::new());
        for _ in 0..start {
            hash_row(&next()?.ok_or_else(changed)?, &mut digest);
        }
        if from.is_some_and(|from| from.key != digest.finish().to_le_bytes()) {
            return Err(changed());
        }
        let (mut rows, mut digests, mut size) = (Vec::new(), vec![digest.finish()], 0);
        let has_more = loop {
            let Some(row) = next()? else { break false };
            if size > room {
                break true;
            }
            let text: usize = row.iter().map(Cell::size).sum();
            memory::take(text + (row.len() + 1) * size_of::<Cell>())?;
            size += text + 4 * row.len();
            hash_row(&row, &mut digest);
            digests.push(digest.finish());
            rows.push(row);
        };
        // A table gives its notices when its pass ends.
        drop(results);
        Ok(Fetched {
            start,
            rows,
            digests,
            has_more,
            notices: [run.notices(), self.renamings.clone()].concat(),
        })
    }
}

impl Table for Answer {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        let mut fetched = self.fetch(scan.from, scan.room, scan.cancel)?;
        let rows = (fetched.start..).zip(std::mem::take(&mut fetched.rows));
        let rows = rows.map(|(number, cells)| Ok(Row::new(Place::of_row(number), cells)));
        let finish = move |unused| {
            Ok(ScanEnd { next: fetched.next(unused), next_page: None, notices: fetched.notices })
        };
        let columns = self.schema.columns.clone();
        Ok(Rows { columns, iter: Box::new(rows), finish: Box::new(finish) })
    }

    fn chunks<'a>(&'a self, scan: BulkScan<'a>) -> Result<Chunks<'a>> {
        Ok(Chunk::sequence(scan.from, move |start| {
            let fetched = match (&start, self.first_chunk.get()) {
                (None, Some(first)) => first.clone(),
                _ => Arc::new(self.fetch(start.as_ref(), CHUNK_BYTES, scan.cancel)?),
            };
            if start.is_none() {
                self.first_chunk.get_or_init(|| fetched.clone());
            }
            let mut batch = Batch::new(scan.columns.len());
            (batch.rows_before, batch.len) = (fetched.start, fetched.rows.len());
            for row in &fetched.rows {
                let columns = batch.columns.iter_mut().zip(scan.columns);
                columns.for_each(|(cells, column)| cells.push_value(&row[*column]));
            }
            Ok((Chunk::of(batch, start, fetched.notices.clone()), fetched.next(None)))
        }))
    }
}

fn changed() -> Error {
    Error::invalid(
        "the statement gives other rows than it did for the previous part; start again without \
         `_part`",
    )
}

fn hash_row(row: &[Cell], hasher: &mut DefaultHasher) {
    row.iter().for_each(|cell| cell.text().hash(hasher));
}

fn to_cell(value: ValueRef, is_computed: bool) -> Cell {
    match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(integer) => Cell::Integer(integer),
        ValueRef::Real(real) => {
            Number::Real(if is_computed { tidy(real) } else { real }).to_value()
        }
        ValueRef::Text(text) => Cell::Text(String::from_utf8_lossy(text).into_owned()),
        ValueRef::Blob(bytes) => Cell::Bytes(bytes.to_vec()),
    }
}

/// `real` without the error of binary arithmetic, if it is plainly that, as in 0.1 * 3.
fn tidy(real: f64) -> f64 {
    let short = format!("{real:.*e}", MAX_TIDY_DIGITS - 1).parse().unwrap_or(real);
    if real.fract() != 0.0 && Number::rounded(real, real).to_f64() == short { short } else { real }
}
