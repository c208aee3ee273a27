//! A sheet as a table of values.

mod batches;
mod columns;
mod totals;

use std::cell::RefCell;
use std::rc::Rc;

use batches::Batches;
use indexmap::IndexSet;
use resourcery_core::{
    Batch, BatchSink, BulkScan, Cancel, Chunk, Chunks, Cursor, Place, Result, Row, Rows, Scan,
    ScanEnd, Schema, Table,
};
use totals::Totals;

use super::layout::Layout;
use super::read::{HIDDEN_SHEETS, Workbook};
use super::sheet::{Piece, Sheet};

/// In a [`Place`] of this table, `line` is the row of the sheet to go on from.
pub(super) struct SheetTable {
    sheet: Sheet,
    schema: Schema,
    first_row: u32,
    /// The header's cells, if a row that has the same can only be a repeat of it.
    header: Option<Vec<String>>,
    totals: Totals,
    notices: Vec<String>,
}

impl SheetTable {
    pub(super) fn open(mut book: Workbook, name: Option<&str>, cancel: &Cancel) -> Result<Self> {
        let may_mean_hidden = name.is_none() && book.has_hidden_sheets;
        let (name, storage) = match name {
            Some(name) => book.take_sheet(name)?,
            None => book.take_only_sheet(cancel)?,
        };
        let sheet = Sheet::open(storage, book.shared, cancel)?;
        let layout = Layout::of(&sheet, cancel)?;
        let mut notices = Vec::from_iter(may_mean_hidden.then(|| HIDDEN_SHEETS.to_owned()));
        notices.extend(remarks_notice(&sheet));
        let columns = columns::of(&sheet, &layout, &mut notices);
        Ok(Self {
            sheet,
            schema: Schema { name, columns, ..Schema::default() },
            first_row: layout.first_body_row(),
            header: columns::repeatable_header(&layout),
            totals: Totals::new(layout.first_body_row()),
            notices,
        })
    }

    /// The row of the sheet at which a scan starts.
    fn start(&self, from: Option<&Cursor>) -> u32 {
        let asked = from.map_or(0, |from| from.place.line.try_into().unwrap_or(u32::MAX));
        asked.max(self.first_row)
    }

    fn batches<'a>(&'a self, columns: &'a [usize], cancel: &'a Cancel) -> Batches<'a> {
        let (schema, header) = (&self.schema, self.header.as_deref());
        Batches { schema, header, columns, totals: None, cancel }
    }
}

/// Says what the sheet has besides its values.
fn remarks_notice(sheet: &Sheet) -> Option<String> {
    let comments = match sheet.comments.len() {
        0 => None,
        1 => Some("1 comment".to_owned()),
        count => Some(format!("{count} comments")),
    };
    let margins = (sheet.margins.size() > 0).then(|| "a page header or footer".to_owned());
    let found = Vec::from_iter(comments.into_iter().chain(margins)).join(" and ");
    let only = if sheet.comments.is_empty() {
        ""
    } else {
        " Add `grep=Comment` for only the rows with comments."
    };
    (!found.is_empty()).then(|| format!("The sheet has {found}, which only `as=text` gives.{only}"))
}

impl Table for SheetTable {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        let notices = Rc::new(RefCell::new(IndexSet::<_>::from_iter(self.notices.clone())));
        let all = Vec::from_iter(0..self.schema.columns.len());
        let (mut number, mut line) =
            (scan.from.map_or(0, |from| from.place.row), self.start(scan.from));
        let mut pieces = self.sheet.pieces(line, scan.cancel);
        let (mut current, found) = (None, notices.clone());
        let mut next_rows = move || loop {
            let Some(piece) = &current else {
                let Some(piece) = pieces.next() else { return Ok(None) };
                current = Some(piece?.decode()?);
                continue;
            };
            let mut rows = Vec::new();
            self.batches(&all, scan.cancel).read(piece, line, &mut |batch: &Batch| {
                found.borrow_mut().extend(batch.notices.iter().cloned());
                for (index, next_line) in batch.numbers.iter().enumerate() {
                    let cells = batch.columns.iter().map(|cells| cells.get(index).to_value());
                    let place = Place { line: line.into(), ..Place::of_row(number) };
                    rows.push(Row::new(place, cells.collect()));
                    (number, line) = (number.saturating_add(1), *next_line as u32);
                }
                Ok(false)
            })?;
            if !rows.is_empty() {
                return Ok(Some(rows));
            }
            current = None;
        };
        let iter =
            std::iter::from_fn(move || next_rows().transpose()).flat_map(|rows| match rows {
                Ok(rows) => Vec::from_iter(rows.into_iter().map(Ok)),
                Err(error) => vec![Err(error)],
            });
        let finish =
            move |unused| Ok(ScanEnd::at(unused, Vec::new(), notices.take().into_iter().collect()));
        let columns = self.schema.columns.clone();
        Ok(Rows { columns, iter: Box::new(iter), finish: Box::new(finish) })
    }

    fn chunks<'a>(&'a self, scan: BulkScan<'a>) -> Result<Chunks<'a>> {
        let start = self.start(scan.from);
        let batches =
            Batches { totals: Some(&self.totals), ..self.batches(scan.columns, scan.cancel) };
        let chunk = move |piece: Piece<'a>| {
            let first_row = start.max(piece.rows.start);
            let place = Place { line: first_row.into(), ..Place::default() };
            let decode =
                move |sink: &mut BatchSink| batches.read(&piece.decode()?, first_row, sink);
            let (start, notices) = (Some(Cursor { place, key: Vec::new() }), self.notices.clone());
            Chunk { start, notices, decode: Box::new(decode) }
        };
        Ok(Box::new(self.sheet.pieces(start, scan.cancel).map(move |piece| piece.map(chunk))))
    }
}
