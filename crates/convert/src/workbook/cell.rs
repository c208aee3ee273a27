//! Cells as a file stores them, whatever its format.

use std::ops::RangeInclusive;
use std::sync::Arc;

use resourcery_core::{Error, Result, Time, format_size};

pub(super) use crate::damage::damaged;
use crate::damage::expansion_message;
use crate::remarks::{Margins, Thread};

/// Excel has 1,048,576 rows, and LibreOffice up to this many.
pub(super) const MAX_ROWS: u32 = 1 << 24;
pub(super) const MAX_COLUMNS: u32 = 1 << 14;
pub(super) const MAX_TEXT: u64 = 512 * 1024 * 1024;
/// The most text in one row.
pub(super) const MAX_ROW_TEXT: usize = 16 * 1024 * 1024;
const MAX_MERGES: usize = 2_000_000;

pub(super) fn past_limit(limit: impl std::fmt::Display) -> Error {
    Error::invalid(expansion_message(limit))
}

pub(super) fn too_much_text_in_row() -> Error {
    past_limit(format_args!("{} of text in one row", format_size(MAX_ROW_TEXT as u64)))
}

/// A cell that is not blank. Rows and columns count from 0.
#[derive(Clone)]
pub(super) struct Cell {
    pub(super) row: u32,
    pub(super) column: u32,
    /// Whether its row is hidden.
    pub(super) is_hidden: bool,
    pub(super) look: Look,
    pub(super) value: Value,
}

#[derive(Clone)]
pub(super) enum Value {
    /// Its style tells whether it counts days.
    Number(f64),
    Time(Time),
    Boolean(bool),
    /// Text, or an error such as `#N/A`.
    Text(Arc<str>),
    /// An index into the workbook's [`Strings`].
    Shared(u32),
}

/// How a cell is shown.
#[derive(Clone, Copy)]
pub(super) enum Look {
    Plain,
    /// An index into the workbook's styles.
    Style(u32),
    /// As this one of the workbook's [`Strings`].
    Text(u32),
}

impl Value {
    /// `None` if the text is blank.
    pub(super) fn text(text: &str) -> Option<Self> {
        (!text.trim().is_empty()).then(|| Self::Text(text.into()))
    }
}

/// The cells that a merged cell covers, with its own.
#[derive(Clone)]
pub(super) struct Area {
    pub(super) rows: RangeInclusive<u32>,
    pub(super) columns: RangeInclusive<u32>,
}

/// A comment and the cell that it is on, which may be blank.
#[derive(Clone)]
pub(super) struct CellComment {
    pub(super) row: u32,
    pub(super) column: u32,
    pub(super) thread: Thread,
}

/// What a reader finds in a sheet, or in a piece of one.
#[derive(Clone, Default)]
pub(super) struct Block {
    pub(super) cells: Vec<Cell>,
    pub(super) hidden_columns: Vec<RangeInclusive<u32>>,
    /// With those that have no cells, and may have comments.
    pub(super) hidden_rows: Vec<RangeInclusive<u32>>,
    pub(super) merges: Vec<Area>,
    pub(super) comments: Vec<CellComment>,
    pub(super) margins: Margins,
    pub(super) has_unsaved_values: bool,
    /// Whether a formula has the value 0, which some writers save without computing anything.
    pub(super) has_zero_formulas: bool,
    /// The row after the last one.
    pub(super) next_row: u32,
    /// Whether the sheet's cells end here.
    pub(super) is_last: bool,
}

impl Block {
    pub(super) fn push(&mut self, cell: Cell) -> Result<()> {
        if cell.row >= MAX_ROWS || cell.column >= MAX_COLUMNS {
            return Err(damaged("a cell lies outside its sheet, which has at most 16,384 columns"));
        }
        self.next_row = self.next_row.max(cell.row + 1);
        self.cells.push(cell);
        Ok(())
    }

    pub(super) fn merge(&mut self, area: Area) -> Result<()> {
        if self.merges.len() >= MAX_MERGES {
            return Err(past_limit("2,000,000 merged cells in one sheet"));
        }
        self.merges.extend((!area.rows.is_empty() && !area.columns.is_empty()).then_some(area));
        Ok(())
    }

    /// How many things the block holds.
    pub(super) fn size(&self) -> usize {
        let hidden = self.hidden_columns.len() + self.hidden_rows.len();
        self.cells.len() + self.merges.len() + self.comments.len() + hidden
    }

    /// Puts the cells in reading order, which almost every file has already.
    pub(super) fn sort(&mut self) {
        if !self.cells.is_sorted_by_key(|cell| (cell.row, cell.column)) {
            self.cells.sort_by_key(|cell| (cell.row, cell.column));
        }
    }

    /// The cell that holds the value of `area`, unless it is blank.
    pub(super) fn first_cell(&self, area: &Area) -> Option<&Cell> {
        let place = (*area.rows.start(), *area.columns.start());
        let index = self.cells.binary_search_by_key(&place, |cell| (cell.row, cell.column));
        Some(&self.cells[index.ok()?])
    }
}

/// The texts that cells refer to by number. One buffer takes a third of the memory of many.
#[derive(Default)]
pub(super) struct Strings {
    text: String,
    ends: Vec<u32>,
}

impl Strings {
    /// Adds a text, and gives its index.
    pub(super) fn push(&mut self, text: &str) -> Result<u32> {
        if (self.text.len() + text.len() + size_of_val(&*self.ends)) as u64 > MAX_TEXT {
            return Err(past_limit(format_args!("{} of text", format_size(MAX_TEXT))));
        }
        self.text.push_str(text);
        self.ends.push(self.text.len() as u32);
        Ok(self.ends.len() as u32 - 1)
    }

    pub(super) fn get(&self, index: u32) -> Option<&str> {
        let end = *self.ends.get(index as usize)?;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        Some(&self.text[start as usize..end as usize])
    }

    /// The value of a cell that refers to `index`, or `None` if that text is blank.
    pub(super) fn value(&self, index: u32) -> Result<Option<Value>> {
        let text = self.get(index).ok_or_else(|| damaged("the text of a cell is missing"))?;
        Ok((!text.trim_start().is_empty()).then_some(Value::Shared(index)))
    }
}
