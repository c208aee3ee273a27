//! One pass through a table. A table pushes its rows and SQLite pulls them, so it is read on a
//! thread of its own, a little ahead.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::time::Duration;

use resourcery_core::{
    Batch, Cancel, Cell, CellRef, ColumnType, Error, ErrorKind, Filter, Number, Query, Result,
};

use super::input::{Input, Type, about};
use super::run::Run;

/// How long a pass that is ended early, as by LIMIT, waits for the table's notices.
const NOTICE_WAIT: Duration = Duration::from_millis(250);
/// Doubles hold every integer up to this.
const MAX_EXACT: u64 = 1 << 53;

pub(super) struct Stream {
    /// `None` in a message is the end, so a reader that died cannot be taken for a short table.
    batches: Option<Receiver<Result<Option<Batch>>>>,
    /// It disconnects when the reader is done.
    done: Receiver<()>,
    cancel: Cancel,
}

impl Stream {
    /// Starts reading `columns` of at least the rows that pass `filters`.
    pub(super) fn start(
        input: &Arc<Input>,
        columns: &Arc<[usize]>,
        filters: Vec<Filter>,
        run: &Arc<Run>,
    ) -> Self {
        let ((sender, batches), (is_reading, done)) = (sync_channel(2), channel());
        let cancel = run.cancel.child();
        let (input, columns, run) = (input.clone(), columns.clone(), run.clone());
        let reader = Reader { input, columns, run, sender, cancel: cancel.clone() };
        tokio::task::spawn_blocking(move || {
            let _is_reading = is_reading;
            let outcome = reader.read(filters).map_err(|error| about(&reader.input.uri, &error));
            drop(reader.sender.send(outcome.map(|()| None)));
        });
        Self { batches: Some(batches), done, cancel }
    }

    /// The next rows, of which there is at least one.
    pub(super) fn next(&mut self) -> Result<Option<Batch>> {
        let message = self.batches.as_ref().and_then(|batches| batches.recv().ok());
        message.unwrap_or_else(|| Err(Error::failed("a table stopped before its end")))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.batches = None;
        let _ = self.done.recv_timeout(NOTICE_WAIT);
        self.cancel.stop();
    }
}

struct Reader {
    input: Arc<Input>,
    columns: Arc<[usize]>,
    run: Arc<Run>,
    sender: SyncSender<Result<Option<Batch>>>,
    cancel: Cancel,
}

impl Reader {
    fn read(&self, filters: Vec<Filter>) -> Result<()> {
        let Input { table, uri, .. } = &*self.input;
        let types = Vec::from_iter(self.columns.iter().map(|at| self.input.type_of(*at).kind));
        let query = Query { columns: self.input.terms(&self.columns), filters, ..Query::default() };
        let mut batch = Batch::new(self.columns.len());
        let notices =
            match table.read(&query, &types, &self.cancel, &mut |row| self.add(&row, &mut batch)) {
                // The table may refuse a value that SQLite can compare, such as `x` for a UUID.
                Err(error)
                    if error.kind() == ErrorKind::Invalid
                        && !query.filters.is_empty()
                        && batch.rows_before + batch.len as u64 == 0 =>
                {
                    return self.read(Vec::new());
                }
                outcome => outcome?,
            };
        notices.iter().for_each(|notice| self.run.notify(format!("{uri}: {notice}")));
        if batch.len > 0 {
            self.send(&mut batch);
        }
        Ok(())
    }

    /// Returns whether more rows are wanted.
    fn add(&self, row: &[Cell], batch: &mut Batch) -> bool {
        let mut text = 0;
        for ((cells, column), cell) in batch.columns.iter_mut().zip(&*self.columns).zip(row) {
            match self.convert(cell, *column) {
                Some(cell) => cells.push(cell),
                None => cells.push_value(cell),
            }
            text += cells.text().len();
        }
        batch.len += 1;
        // Batches start small and double, so that a LIMIT need not wait for a full one.
        let is_full = batch.len as u64 > batch.rows_before
            || batch.len >= Batch::ROWS
            || text >= Batch::BYTES;
        !is_full || self.send(batch)
    }

    fn send(&self, batch: &mut Batch) -> bool {
        let rows_before = batch.rows_before + batch.len as u64;
        let next = Batch { rows_before, ..Batch::new(self.columns.len()) };
        self.sender.send(Ok(Some(std::mem::replace(batch, next)))).is_ok()
    }

    /// The cell as one of SQLite's types, unless it is binary.
    fn convert<'a>(&self, cell: &'a Cell, column: usize) -> Option<CellRef<'a>> {
        let Type { kind, has_fractions } = self.input.type_of(column);
        Some(match cell {
            Cell::Null => CellRef::Null,
            Cell::Integer(whole) if has_fractions && whole.unsigned_abs() <= MAX_EXACT => {
                CellRef::Real(*whole as f64)
            }
            Cell::Integer(whole) => CellRef::Integer(*whole),
            Cell::Real(real) => CellRef::Real(*real),
            Cell::Json(json) if json == "true" || json == "false" => {
                CellRef::Integer((json == "true").into())
            }
            Cell::Text(text) | Cell::Json(text) => {
                self.note_if_misfit(text, column, kind);
                CellRef::Text(text)
            }
            Cell::Bytes(_) => return None,
        })
    }

    fn note_if_misfit(&self, text: &str, column: usize, kind: ColumnType) {
        let (noun, effect) = match (kind, text.as_bytes()) {
            (ColumnType::Time, [_, _, _, _, b'-', _, _, b'-', ..]) => return,
            (ColumnType::Time, _) => ("times", "They compare as text."),
            (ColumnType::Number, _) if Number::parse(text).is_none() => (
                "numbers",
                "sum and avg leave them out. But arithmetic takes them for 0 or their leading \
                 digits, and they sort after all numbers, so test for typeof() != 'text'.",
            ),
            _ => return,
        };
        let Input { uri, columns, .. } = &*self.input;
        let notice = format!("{uri}: `{}` has cells that are not {noun}", columns[column]);
        self.run.notify_with_example(&notice, text, effect);
    }
}
