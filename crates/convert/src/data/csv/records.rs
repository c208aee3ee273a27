//! The rows of a CSV or TSV file, with every cell as text.

use std::cmp::Ordering::{Equal, Greater, Less};

use resourcery_core::{
    Batch, BatchSink, Cell, CellRef, Column, Error, Place, Result, Row, TotalRow, format_size,
    malformed_notice, total_label,
};

use super::split::{Dialect, MAX_COLUMNS, Splitter};
use crate::data::pieces::{MAX_ROW, Piece, RowEnds, TextPlace};
use crate::data::rows::{ReadOn, RowParser, fill_batches};

/// A total still counts as the last row above this many others, such as a grand total.
const MAX_FURTHER_TOTALS: usize = 3;
const MAX_NAMED_ROWS: usize = 10;
const REPEAT_NOTICE: &str = "Rows that repeat the header, as in joined exports, are left out.";

pub(super) fn too_wide(row: &str) -> Error {
    Error::invalid(format!(
        "{row} has more cells than the limit of {MAX_COLUMNS}; use `lines` or `grep`"
    ))
}

#[derive(Default)]
pub(in crate::data) struct Layout {
    pub(super) dialect: Dialect,
    pub(in crate::data) start: TextPlace,
    /// The cells of the header as [`bare`] gives them, unless a row of data could be the same.
    pub(super) header: Vec<String>,
    /// A column with no name and no sampled values is sparse.
    pub(in crate::data) columns: Vec<Column>,
    pub(super) notices: Vec<String>,
    pub(super) skips_wide_rows: bool,
}

/// A name without padding, and without the byte-order mark that starts each of several joined files.
pub(super) fn bare(name: &str) -> &str {
    name.trim_matches([' ', '"', '\u{feff}'])
}

#[inline]
fn is_blank(cell: &str) -> bool {
    !cell.as_bytes().first().is_some_and(u8::is_ascii_graphic) && cell.trim().is_empty()
}

/// The label of a record that looks like a total.
#[inline]
fn label_of(record: &Splitter) -> Option<String> {
    // The first cell alone rules out most rows, and looking at it allocates nothing.
    let first = record.cell(0);
    if first.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    } else if !is_blank(&first) {
        total_label([&*first])?;
    }
    let cells = Vec::from_iter(record.cells());
    total_label(cells.iter().map(|cell| &**cell)).map(str::to_owned)
}

impl RowEnds for Layout {
    fn whole_rows(&self, text: &[u8]) -> usize {
        self.dialect.whole_records(text)
    }

    fn too_long(&self, line: u64) -> Error {
        Error::invalid(format!(
            "the row near line {line} is over the limit of {}, or has a quote that is never closed",
            format_size(MAX_ROW)
        ))
    }
}

impl RowParser for Layout {
    fn next_row(
        &self,
        piece: &Piece,
        at: &mut TextPlace,
        notices: &mut Vec<String>,
    ) -> Result<Option<Row>> {
        let mut record = Splitter::new(piece.after(*at), self.dialect);
        let mut line = self.advance(&mut record, at.lines, notices);
        while self.skips_wide_rows
            && record.flaw.is_none()
            && let Err(error) = &line
        {
            match notices.len().cmp(&MAX_NAMED_ROWS) {
                Less => notices
                    .push(format!("A row is left out here, and fails a model's read: {error}.")),
                Equal => notices.push("More such rows are left out.".to_owned()),
                Greater => {}
            }
            line = self.advance(&mut record, at.lines, notices);
        }
        *at = TextPlace { offset: at.offset + record.end as u64, lines: at.lines + record.lines };
        let cell = |(index, column): (usize, &Column)| match record.cell(index) {
            text if column.is_sparse && is_blank(&text) => Cell::Null,
            text => Cell::Text(text.into_owned()),
        };
        let cells = self.columns.iter().enumerate().map(cell);
        Ok(line?.map(|_| Row::new(Place::default(), cells.collect())))
    }

    fn decode(
        &self,
        piece: &Piece,
        columns: &[usize],
        read_on: ReadOn,
        sink: &mut BatchSink,
    ) -> Result<()> {
        let mut record = Splitter::for_all(&piece.bytes, self.dialect);
        let mut first = Batch::new(columns.len());
        first.notices.extend((!record.is_utf8()).then(|| malformed_notice(encoding_rs::UTF_8)));
        fill_batches(first, sink, |batch| {
            let line = self.advance(&mut record, piece.start.lines, &mut batch.notices)?;
            let Some(line) = line else { return Ok(false) };
            if let Some(label) = label_of(&record) {
                let is_last = !self.has_data(&piece.bytes[record.end..], read_on)?;
                batch.totals.push(TotalRow { index: batch.len, label, is_last });
            }
            for (cells, index) in batch.columns.iter_mut().zip(columns) {
                match record.cell(*index) {
                    text if self.columns[*index].is_sparse && is_blank(&text) => {
                        cells.push(CellRef::Null);
                    }
                    text => cells.push(CellRef::Text(&text)),
                }
            }
            batch.numbers.push(line);
            batch.len += 1;
            Ok(true)
        })
    }
}

impl Layout {
    /// Moves to the next record that is a row, and gives the number of its first line.
    #[inline]
    fn advance(
        &self,
        record: &mut Splitter,
        lines_before: u64,
        notices: &mut Vec<String>,
    ) -> Result<Option<u64>> {
        loop {
            let line = lines_before + record.lines + 1;
            if !record.advance() {
                return Ok(None);
            }
            if record.flaw.is_some() || record.width() > self.columns.len() {
                self.check(record, line)?;
            }
            let first = record.cell(0);
            // The closing fence of a pasted Markdown block is no row. Its opening counts as a title.
            let starts_blank = is_blank(&first) || first == "```";
            if starts_blank && record.cells().skip(1).all(|cell| is_blank(&cell)) {
                continue;
            }
            let is_same = |(index, name): (usize, &String)| bare(&record.cell(index)) == name;
            let may_repeat = self.header.first().is_some_and(|name| name == bare(&first));
            if !(may_repeat && self.header.iter().enumerate().all(is_same)) {
                return Ok(Some(line));
            }
            if notices.last().is_none_or(|last| last != REPEAT_NOTICE) {
                notices.push(REPEAT_NOTICE.to_owned());
            }
        }
    }

    /// Refuses a record whose cells may not be what its writer meant.
    fn check(&self, record: &Splitter, line: u64) -> Result<()> {
        let row = || format!("the row near line {line}");
        if record.width() > MAX_COLUMNS {
            return Err(too_wide(&row()));
        }
        if record.flaw.is_some() {
            return Err(Error::invalid(format!(
                "{} has a quote that is never closed, or text after a closing one; put the cell between quotes, and double those within it",
                row()
            )));
        }
        let mut surplus = self.columns.len()..record.width();
        let Some(last) = surplus.rfind(|index| !is_blank(&record.cell(*index))) else {
            return Ok(());
        };
        Err(Error::invalid(format!(
            "{} has {} cells and the header has {}; put a cell that holds {:?} between quotes",
            row(),
            last + 1,
            self.columns.len(),
            char::from(self.dialect.separator)
        )))
    }

    /// Whether `rest` or the text after it has a row of data, and not only totals and footnotes.
    fn has_data(&self, rest: &[u8], read_on: ReadOn) -> Result<bool> {
        let mut totals = 0;
        let mut has_data = |bytes: &[u8]| {
            let mut record = Splitter::new(bytes, self.dialect);
            // A bad row counts as data here. It is reported when its turn comes.
            while let Some(row) = self.advance(&mut record, 0, &mut Vec::new()).transpose() {
                let total = |label| TotalRow { index: 0, label, is_last: false };
                let is_total = label_of(&record).is_some_and(|label| total(label).is_certain());
                totals += usize::from(is_total);
                let is_data = !is_total && !self.is_footnote(&record);
                if row.is_err() || is_data || totals > MAX_FURTHER_TOTALS {
                    return true;
                }
            }
            false
        };
        Ok(has_data(rest) || read_on()?.any(|piece| piece.map_or(true, |it| has_data(&it.bytes))))
    }

    /// Whether a row has words in one cell, and nothing in the others.
    fn is_footnote(&self, record: &Splitter) -> bool {
        let mut filled = record.cells().filter(|cell| !is_blank(cell));
        let has_words = filled.next().is_some_and(|cell| cell.contains(char::is_alphabetic));
        self.columns.len() > 1 && has_words && filled.next().is_none()
    }
}
