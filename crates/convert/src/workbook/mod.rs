//! Workbooks: xlsx, xlsb, xls and ods, as a table or as Markdown.
//!
//! The readers are our own, since no crate gives all of what a sheet shows: calamine lacks hidden
//! rows and most number formats, and anydoc lacks the values and does not stream. They are small
//! and bounded, so a table is read in this process.
//!
//! ```text
//! read (cells as stored) → sheet (pieces) → lines (rows as seen) → layout (header) → table, text
//! ```

mod cell;
mod layout;
mod lines;
mod read;
mod sheet;
mod style;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod value;

use resourcery_core::{Cancel, Content, Evidence, FormatKind, Input, Probe, Result};
pub(crate) use text::to_document;

use crate::definition::{Definition, Reader, essence};

pub(crate) static FORMAT: Definition =
    Definition { kind: FormatKind::Table, recognise, reader: Reader::Sheets(open, sheets) };

/// The starts of the media types of workbooks.
const TYPES: [&str; 3] = [
    "application/vnd.ms-excel",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.",
    "application/vnd.oasis.opendocument.spreadsheet",
];
/// The types of files that may hold a workbook, or something else.
const CONTAINER_TYPES: [&str; 3] =
    ["application/zip", "application/x-ole-storage", "application/octet-stream"];

fn recognise(probe: &Probe) -> Option<Evidence> {
    let is_known = |mime_type: &str| TYPES.iter().any(|known| mime_type.starts_with(known));
    let mime_type = essence(&probe.mime_type);
    if probe.is_text {
        None
    } else if is_known(mime_type) {
        Some(Evidence::Type)
    } else if probe.type_of_name.is_some_and(is_known) {
        Some(Evidence::Name)
    } else {
        let is_container = CONTAINER_TYPES.contains(&mime_type) && read::is_container(&probe.head);
        is_container.then_some(Evidence::Guess)
    }
}

fn open(input: Input, cancel: &Cancel) -> Result<Content> {
    let workbook = read::open(input.reader(), cancel)?;
    table::SheetTable::open(workbook, input.sheet.as_deref(), cancel).map(Content::table)
}

fn sheets(input: Input, cancel: &Cancel) -> Result<Vec<String>> {
    let mut workbook = read::open(input.reader(), cancel)?;
    workbook.drop_empty_sheets(cancel)?;
    Ok(workbook.sheets.into_iter().map(|(name, _)| name).collect())
}
