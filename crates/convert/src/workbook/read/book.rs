//! The sheets of an open workbook, and choosing one.

use std::sync::Arc;

use resourcery_core::{Cancel, Error, Result, did_you_mean};

use super::archive::Part;
use super::check_boxes;
use super::dialect::Dialect;
use super::xlsx::CommentParts;
use crate::workbook::cell::{Block, Cell, CellComment, damaged, past_limit};
use crate::workbook::value::Shared;

/// The most cells in a workbook whose format is read whole.
const MAX_LOADED_CELLS: usize = 4_000_000;
const MAX_LISTED_SHEETS: usize = 100;

pub(in crate::workbook) struct Workbook {
    /// The visible sheets, with their names.
    pub(in crate::workbook) sheets: Vec<(String, Storage)>,
    pub(in crate::workbook) has_hidden_sheets: bool,
    pub(in crate::workbook) shared: Arc<Shared>,
}

/// Where the cells of a sheet are.
pub(in crate::workbook) enum Storage {
    Loaded(Block),
    Packed(Packed),
    Unreadable(Error),
}

/// A sheet that stays in its archive.
pub(in crate::workbook) struct Packed {
    pub(in crate::workbook) part: Part,
    pub(in crate::workbook) dialect: &'static dyn Dialect,
    pub(super) drawings: Vec<Part>,
    /// `None` if it names a part with comments that cannot be read.
    pub(super) comments: Option<Box<CommentParts>>,
}

impl Packed {
    /// The sheet's bytes in pieces of whole rows.
    pub(in crate::workbook) fn pieces(
        &self,
        cancel: &Cancel,
    ) -> impl Iterator<Item = Result<Vec<u8>>> {
        self.part.pieces(|bytes| self.dialect.last_row_start(bytes), cancel)
    }

    /// In the order of their rows. A drawing that cannot be read says nothing against the cells.
    pub(in crate::workbook) fn check_boxes(&self, cancel: &Cancel) -> Vec<Cell> {
        let read = |drawing| check_boxes::in_drawing(drawing, cancel).unwrap_or_default();
        let mut boxes = Vec::from_iter(self.drawings.iter().flat_map(read));
        boxes.sort_by_key(|cell| cell.row);
        boxes
    }

    /// `None` if the sheet has comments that cannot be read.
    pub(in crate::workbook) fn comments(&self, cancel: &Cancel) -> Option<Vec<CellComment>> {
        self.comments.as_ref()?.read(cancel)
    }
}

pub(super) fn check_loaded_cells(count: usize) -> Result<()> {
    if count > MAX_LOADED_CELLS {
        return Err(past_limit("4,000,000 cells, unless it is saved as .xlsx"));
    }
    Ok(())
}

impl Storage {
    /// The storage of a sheet that was read whole.
    pub(super) fn loaded(mut block: Block) -> Self {
        block.sort();
        Self::Loaded(Block { is_last: true, ..block })
    }

    pub(in crate::workbook) fn part(&self) -> Option<&Part> {
        if let Self::Packed(packed) = self { Some(&packed.part) } else { None }
    }

    fn has_cells(&self, shared: &Shared, cancel: &Cancel) -> Result<bool> {
        match self {
            Self::Loaded(block) => Ok(!block.cells.is_empty()),
            Self::Packed(packed) => {
                for bytes in packed.pieces(cancel) {
                    let block = packed.dialect.cells(&bytes?, 0, shared)?;
                    if !block.cells.is_empty() || block.is_last {
                        return Ok(!block.cells.is_empty());
                    }
                }
                Err(damaged("a sheet has no end"))
            }
            Self::Unreadable(error) => Err(error.clone()),
        }
    }
}

impl Workbook {
    /// Removes the sheet called `name`, in any letter case, and returns it.
    pub(in crate::workbook) fn take_sheet(&mut self, name: &str) -> Result<(String, Storage)> {
        let names = Vec::from_iter(self.sheets.iter().map(|(name, _)| &**name));
        let lower = name.trim().to_lowercase();
        let alike = || names.iter().position(|own| own.trim().to_lowercase() == lower);
        match names.iter().position(|own| *own == name).or_else(alike) {
            Some(index) => Ok(self.sheets.remove(index)),
            None => Err(Error::invalid(format!(
                "it has no sheet `{name}`; {}",
                did_you_mean(name, &names)
            ))),
        }
    }

    pub(in crate::workbook) fn drop_empty_sheets(&mut self, cancel: &Cancel) -> Result<()> {
        // A damaged sheet may have cells.
        let has_cells = |storage: &Storage| storage.has_cells(&self.shared, cancel).unwrap_or(true);
        self.sheets.retain(|(_, storage)| has_cells(storage));
        cancel.check()
    }

    /// Removes the only sheet that has cells, and returns it.
    pub(in crate::workbook) fn take_only_sheet(
        &mut self,
        cancel: &Cancel,
    ) -> Result<(String, Storage)> {
        self.drop_empty_sheets(cancel)?;
        if self.sheets.len() < 2 {
            let empty = || (String::new(), Storage::loaded(Block::default()));
            return Ok(self.sheets.pop().unwrap_or_else(empty));
        }
        let listed =
            self.sheets.iter().take(MAX_LISTED_SHEETS).map(|(name, _)| format!("`{name}`"));
        let more = if self.sheets.len() > MAX_LISTED_SHEETS { " and more" } else { "" };
        Err(Error::invalid(format!(
            "it has {} sheets with cells; choose one with `sheet=NAME`: {}{more}",
            self.sheets.len(),
            Vec::from_iter(listed).join(", ")
        )))
    }
}
