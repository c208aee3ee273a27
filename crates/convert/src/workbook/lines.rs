//! The rows of a sheet as people see them: without hidden or empty ones, and with the value of a
//! merged cell in each cell that it covers.

use resourcery_core::{Cancel, Result};

use super::cell::{Area, Cell, MAX_ROW_TEXT, too_much_text_in_row};
use super::sheet::Decoded;
use crate::merged::{self, Source};

#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub(super) cell: &'a Cell,
    pub(super) source: Source,
}

pub(super) struct Line<'a> {
    pub(super) row: u32,
    pub(super) follows_gap: bool,
    /// One for each of the sheet's visible columns.
    pub(super) slots: Vec<Option<Slot<'a>>>,
    /// The bytes of text in its cells.
    pub(super) text_size: usize,
}

impl<'a> Line<'a> {
    /// The cells that are written in this row, each once.
    pub(super) fn own_cells(&self) -> impl Iterator<Item = &'a Cell> {
        self.slots.iter().flatten().filter(|slot| slot.source == Source::Own).map(|slot| slot.cell)
    }

    /// Leaves only the first cell, if the row is one merged cell.
    pub(super) fn shorten_banner(&mut self) {
        if merged::is_banner(self.slots.iter().flatten().map(|slot| slot.source)) {
            self.slots
                .iter_mut()
                .filter(|slot| slot.is_some())
                .skip(1)
                .for_each(|slot| *slot = None);
        }
    }
}

impl Decoded<'_> {
    /// Calls `visit` with each line from `first_row` on, until it returns false. Returns whether
    /// it never did.
    pub(super) fn each_line(
        &self,
        first_row: u32,
        cancel: &Cancel,
        mut visit: impl FnMut(&mut Line) -> Result<bool>,
    ) -> Result<bool> {
        let (sheet, cells) = (self.sheet, &self.block.cells);
        let slots = vec![None; sheet.columns.len()];
        let mut line = Line { row: 0, follows_gap: false, slots, text_size: 0 };
        let (mut later, mut active) = (self.merges.iter().peekable(), Vec::<&(Area, Cell)>::new());
        let mut last_row = None;
        let cells = &cells[cells.partition_point(|cell| cell.row < first_row)..];
        for cells in cells.chunk_by(|one, next| one.row == next.row) {
            cancel.check()?;
            line.row = cells[0].row;
            line.follows_gap = last_row.replace(line.row).is_some_and(|last| last + 1 < line.row);
            if cells[0].is_hidden {
                continue;
            }
            line.slots.fill(None);
            for cell in cells {
                if let Ok(position) = sheet.columns.binary_search(&cell.column) {
                    line.slots[position] = Some(Slot { cell, source: Source::Own });
                }
            }
            let has_begun = |(area, _): &&(Area, Cell)| *area.rows.start() <= line.row;
            active.extend(std::iter::from_fn(|| later.next_if(has_begun)));
            active.retain(|(area, _)| area.rows.contains(&line.row));
            for (area, cell) in &active {
                // Merged cells should not overlap, but if they do, there can be very many.
                cancel.check()?;
                for (index, slot) in
                    line.slots[sheet.positions(&area.columns)].iter_mut().enumerate()
                {
                    *slot =
                        Some(Slot { cell, source: Source::of(cell.row == line.row, index == 0) });
                }
            }
            let texts = line.slots.iter().flatten().filter_map(|slot| sheet.shared.text(slot.cell));
            line.text_size = texts.map(str::len).sum();
            if line.text_size > MAX_ROW_TEXT {
                return Err(too_much_text_in_row());
            }
            if line.own_cells().next().is_some() && !visit(&mut line)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
