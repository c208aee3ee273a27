//! Spreadsheets: a page, a heading and a table for each sheet that has cells.

mod dates;
mod xls;
mod xlsx;

use anydoc::Format;
use anydoc::model::{Block, CellSlot, Table, inlines_to_plain_text};
use dates::Dates;
use resourcery_core::{Document, table_header, table_row};

use super::cause;
use crate::Outcome;
use crate::header::{self, Row};

/// How many rows show where the header is.
const SAMPLE: usize = 200;

/// What anydoc does not tell of an Excel file.
#[derive(Default)]
struct Workbook {
    dates: Dates,
    /// The file with stand-ins for its formats of dates.
    swapped: Option<Vec<u8>>,
    /// That of the first sheet that is shown. anydoc names sheets only where there are several.
    first_name: Option<String>,
    has_hidden_sheets: bool,
    has_hidden_cells: bool,
    has_unsaved_values: bool,
}

pub(super) fn convert(bytes: &[u8], format: Format) -> Outcome<Document> {
    let mut workbook = xlsx::inspect(bytes).or_else(|| xls::inspect(bytes)).unwrap_or_default();
    let bytes = workbook.swapped.as_deref().unwrap_or(bytes);
    let blocks = anydoc::to_document(bytes, format).map_err(cause)?.blocks;
    let (mut name, mut pages) = (workbook.first_name.take(), Vec::new());
    for block in &blocks {
        match block {
            Block::Heading { content, .. } => name = Some(inlines_to_plain_text(content)),
            Block::Table(table) => {
                let heading = name.take().map(|name| format!("## {name}\n\n")).unwrap_or_default();
                pages.push((heading + &markdown(&rows(table, &workbook.dates))).into());
            }
            _ => {}
        }
    }
    Ok(Document { is_paged: !pages.is_empty(), pages, notices: workbook.omissions(), title: None })
}

impl Workbook {
    /// What its sheets hold that their tables do not.
    fn omissions(&self) -> Vec<String> {
        super::notices([
            (self.has_hidden_cells, "Its hidden rows and columns are left out."),
            (
                self.has_unsaved_values,
                "Formulas that were saved without a value are blank. To fill them in, save the file from a spreadsheet program.",
            ),
            (self.has_hidden_sheets, "Its hidden sheets are left out."),
        ])
    }
}

/// Without the rows and columns that are empty.
fn rows(table: &Table, dates: &Dates) -> Vec<Row> {
    let text = |slot: &CellSlot| match slot {
        CellSlot::Origin(cell) => dates.show(plain_text(&cell.blocks)),
        CellSlot::Covered { .. } => String::new(),
    };
    let (mut rows, mut follows_gap) = (Vec::new(), false);
    for slots in &table.grid {
        let row = Row { cells: slots.iter().map(text).collect(), follows_gap };
        follows_gap = row.filled().next().is_none();
        rows.extend((!follows_gap).then_some(row));
    }
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let is_used = |column: usize| {
        rows.iter().filter_map(|row| row.cells.get(column)).any(|cell| !cell.trim().is_empty())
    };
    let used: Vec<bool> = (0..width).map(is_used).collect();
    for row in &mut rows {
        row.cells.resize(width, String::new());
        let mut used = used.iter();
        row.cells.retain(|_| used.next() == Some(&true));
    }
    rows
}

fn plain_text(blocks: &[Block]) -> String {
    let text = |block: &Block| match block {
        Block::Paragraph(content) | Block::Heading { content, .. } => {
            inlines_to_plain_text(content)
        }
        Block::List(list) => {
            list.items.iter().map(|item| plain_text(&item.blocks)).collect::<Vec<_>>().join("\n")
        }
        _ => String::new(),
    };
    blocks.iter().map(text).collect::<Vec<_>>().join("\n")
}

/// What stands above the header becomes paragraphs.
fn markdown(rows: &[Row]) -> String {
    let at = header::find(&rows[..rows.len().min(SAMPLE)]).unwrap_or_else(|(first, _)| first);
    let Some((header, body)) = rows[at..].split_first() else { return String::new() };
    let paragraph = |row: &Row| {
        let text = row.filled().collect::<Vec<_>>().join(" ");
        format!("{}{text}\n\n", if text.starts_with('#') { "\\" } else { "" })
    };
    let names: Vec<&str> = header.cells.iter().map(|name| name.trim()).collect();
    let above = rows[..at].iter().map(paragraph);
    above
        .chain([table_header(&names)])
        .chain(body.iter().map(|row| table_row(&row.cells)))
        .collect()
}
