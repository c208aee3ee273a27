//! The lines below a sheet's header as batches of values.

use resourcery_core::{Batch, BatchSink, Cancel, CellRef, Result, Schema, TotalRow};

use super::totals::{self, Totals};
use crate::batch_rows;
use crate::merged::Source;
use crate::workbook::cell::Value;
use crate::workbook::lines::{Line, Slot};
use crate::workbook::sheet::Decoded;
use crate::workbook::style::Meaning;
use crate::workbook::value::Shared;

const REPEATED_HEADER: &str = "Rows that repeat the header are left out.";

#[derive(Clone, Copy)]
pub(super) struct Batches<'a> {
    pub(super) schema: &'a Schema,
    /// A line with these cells is no row.
    pub(super) header: Option<&'a [String]>,
    pub(super) columns: &'a [usize],
    /// Present if rows of totals are to be marked.
    pub(super) totals: Option<&'a Totals>,
    pub(super) cancel: &'a Cancel,
}

impl Batches<'_> {
    /// Gives `sink` the rows of `piece`, from `first_row` on.
    pub(super) fn read(&self, piece: &Decoded, first_row: u32, sink: &mut BatchSink) -> Result<()> {
        let shared = &*piece.sheet.shared;
        // A table without columns has batches with one. This one has no rows either.
        let mut batch = Batch::new(self.columns.len().max(self.schema.columns.is_empty().into()));
        batch.notices.extend(piece.notices());
        let (mut last_totals, mut text_size) = (None, 0);
        let mut has_merged_number = vec![false; self.schema.columns.len()];
        let wants_more = piece.each_line(first_row, self.cancel, |line| {
            if self.repeats_header(line, shared) {
                batch.notices.retain(|notice| notice != REPEATED_HEADER);
                batch.notices.push(REPEATED_HEADER.to_owned());
                return Ok(true);
            }
            line.shorten_banner();
            for (cells, &column) in batch.columns.iter_mut().zip(self.columns) {
                let Some(slot) = line.slots[column] else {
                    cells.push(CellRef::Null);
                    continue;
                };
                shared.with_value(slot.cell, |value| cells.push(value));
                if is_repeated_number(slot, shared) && !has_merged_number[column] {
                    has_merged_number[column] = true;
                    batch.notices.push(self.merged_number_notice(column));
                }
            }
            if let Some((totals, label)) = self.totals.zip(totals::label(line, shared)) {
                let last = match &mut last_totals {
                    Some(last) => last,
                    None => last_totals.insert(totals.last_in(piece, self.cancel)?),
                };
                let (label, is_last) = (label.to_owned(), last.contains(&line.row));
                batch.totals.push(TotalRow { index: batch.len, label, is_last });
            }
            batch.numbers.push(u64::from(line.row) + 1);
            (batch.len, text_size) = (batch.len + 1, text_size + line.text_size);
            if batch.len < batch_rows(self.columns.len()) && text_size < Batch::BYTES {
                return Ok(true);
            }
            let wants_more = sink(&batch)?;
            batch.clear();
            text_size = 0;
            Ok(wants_more)
        })?;
        if wants_more && (batch.len > 0 || !batch.notices.is_empty()) {
            sink(&batch)?;
        }
        Ok(())
    }

    fn repeats_header(&self, line: &Line, shared: &Shared) -> bool {
        let is_same = |(name, slot): (&String, &Option<Slot>)| {
            slot.map_or(Some(""), |slot| shared.text(slot.cell)) == Some(name)
        };
        self.header.is_some_and(|header| header.iter().zip(&line.slots).all(is_same))
    }

    fn merged_number_notice(&self, column: usize) -> String {
        format!(
            "`{}` has numbers in merged cells. Each covered cell has the number, so a sum counts it more than once.",
            self.schema.columns[column].name
        )
    }
}

fn is_repeated_number(Slot { cell, source }: Slot, shared: &Shared) -> bool {
    source != Source::Own
        && matches!(cell.value, Value::Number(_))
        && shared.meaning(cell) == Meaning::Number
}
