//! Finding the rows of totals at the end of a sheet.

use std::collections::VecDeque;
use std::sync::OnceLock;

use resourcery_core::{Cancel, Result, total_label};

use crate::workbook::lines::Line;
use crate::workbook::sheet::Decoded;
use crate::workbook::value::Shared;

/// How many totals can end a sheet, such as a subtotal and a grand total.
const MAX_LAST_TOTALS: usize = 4;

/// The label of a line that looks like a total.
pub(super) fn label<'a>(line: &Line<'a>, shared: &'a Shared) -> Option<&'a str> {
    // An error such as `#DIV/0!` stands where a figure would.
    let texts = line.own_cells().filter_map(|cell| shared.text(cell));
    total_label(texts.filter(|text| !text.starts_with('#')))
}

/// Whether a line has words in one cell, and nothing in the others.
fn is_footnote(line: &Line, shared: &Shared) -> bool {
    let mut texts = line.own_cells().map(|cell| shared.text(cell));
    let has_words = texts.next().flatten().is_some_and(|text| text.contains(char::is_alphabetic));
    line.slots.len() > 1 && has_words && texts.next().is_none()
}

pub(super) struct Totals {
    first_row: u32,
    /// The last totals of the whole sheet, once they were needed.
    last: OnceLock<Result<VecDeque<u32>>>,
}

impl Totals {
    pub(super) fn new(first_row: u32) -> Self {
        Self { first_row, last: OnceLock::new() }
    }

    /// The rows in `piece` that are totals, and that no row of data follows.
    pub(super) fn last_in(&self, piece: &Decoded, cancel: &Cancel) -> Result<VecDeque<u32>> {
        let mut last = VecDeque::new();
        self.follow(piece, &mut last, cancel)?;
        if last.is_empty() || piece.block.is_last {
            return Ok(last);
        }
        // It is rare that an earlier piece ends in a total, so that may take a pass of its own.
        let find = || {
            let mut last = VecDeque::new();
            for piece in piece.sheet.pieces(self.first_row, cancel) {
                self.follow(&piece?.decode()?, &mut last, cancel)?;
            }
            Ok(last)
        };
        self.last.get_or_init(find).clone()
    }

    /// Makes `last` the totals that follow the last data so far.
    fn follow(&self, piece: &Decoded, last: &mut VecDeque<u32>, cancel: &Cancel) -> Result<bool> {
        let shared = &piece.sheet.shared;
        piece.each_line(self.first_row, cancel, |line| {
            if label(line, shared).is_some() {
                last.push_front(line.row);
                last.truncate(MAX_LAST_TOTALS);
            } else if !is_footnote(line, shared) {
                last.clear();
            }
            Ok(true)
        })
    }
}
