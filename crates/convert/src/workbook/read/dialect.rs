//! What differs between xlsx and xlsb, whose archives have the same parts.

use resourcery_core::{Cancel, Result};

use super::archive::Part;
use crate::workbook::cell::{Block, Strings};
use crate::workbook::style::Styles;
use crate::workbook::value::Shared;

/// How the parts of a package are written.
pub(in crate::workbook) trait Dialect: Sync {
    fn extension(&self) -> &'static str;

    fn index(&self, part: &Part, cancel: &Cancel) -> Result<Index>;

    fn styles(&self, part: &Part, cancel: &Cancel) -> Result<Styles>;

    fn strings(&self, part: &Part, cancel: &Cancel) -> Result<Strings>;

    /// Where the last row starts in some bytes of a sheet.
    fn last_row_start(&self, bytes: &[u8]) -> Option<usize>;

    /// Decodes a piece of a sheet, in which no row comes before `first_row`.
    fn cells(&self, piece: &[u8], first_row: u32, shared: &Shared) -> Result<Block>;

    /// The row after those in `piece`, if a glance shows that it has only rows, and those only in
    /// columns that are known to be in use.
    fn skim(&self, _piece: &[u8], _is_used: &[bool]) -> Option<u32> {
        None
    }
}

/// The main part of a workbook.
#[derive(Default)]
pub(in crate::workbook) struct Index {
    /// The name of each visible sheet, and the ID of its relationship.
    pub(super) sheets: Vec<(String, String)>,
    pub(super) has_hidden_sheets: bool,
    pub(super) is_1904: bool,
    pub(super) is_uncomputed: bool,
}
