//! Spreadsheets: a page, a heading and a table for each sheet that has cells.

use anydoc::Format;
use anydoc::model::{Block, CellSlot, Table, inlines_to_plain_text};
use quick_xml::escape::unescape;
use resourcery_core::{Document, table_header, table_row};

use super::cause;
use super::dates::Dates;
use super::package::Package;
use crate::header::{self, Row};
use crate::{Outcome, pattern};

/// How many rows show where the header is.
const SAMPLE: usize = 200;

pub(super) fn convert(bytes: &[u8], format: Format) -> Outcome<Document> {
    let mut package = Package::open(bytes);
    let workbook =
        package.as_mut().and_then(|package| package.text("xl/workbook.xml")).unwrap_or_default();
    let mut notices = package.as_mut().map(omissions).unwrap_or_default();
    let (dates, swapped) = package.and_then(|package| Dates::swap(package, &workbook)).unzip();
    let blocks =
        anydoc::to_document(swapped.as_deref().unwrap_or(bytes), format).map_err(cause)?.blocks;
    let dates = dates.unwrap_or_default();

    let sheets: Vec<&str> =
        pattern!(r"<(?:\w+:)?sheet\s[^>]*").find_iter(&workbook).map(|tag| tag.as_str()).collect();
    let (hidden, shown): (Vec<&str>, Vec<&str>) =
        sheets.iter().partition(|tag| pattern!(r#"state="(hidden|veryHidden)""#).is_match(tag));
    // anydoc names sheets only where there are several.
    let only_name = || {
        unescape(&pattern!(r#"\sname="([^"]*)""#).captures(shown.first()?)?[1])
            .ok()
            .map(String::from)
    };
    let (mut name, mut pages) = (only_name(), Vec::new());
    for block in &blocks {
        match block {
            Block::Heading { content, .. } => name = Some(inlines_to_plain_text(content)),
            Block::Table(table) => {
                let heading = name.take().map(|name| format!("## {name}\n\n")).unwrap_or_default();
                pages.push((heading + &markdown(&rows(table, &dates))).into());
            }
            _ => {}
        }
    }
    notices.extend((!hidden.is_empty()).then(|| "Its hidden sheets are left out.".to_owned()));
    Ok(Document { is_paged: !pages.is_empty(), pages, notices, title: None })
}

/// What the sheets of an `.xlsx` file hold that their tables will not.
fn omissions(package: &mut Package) -> Vec<String> {
    let (mut has_hidden, mut has_unsaved) = (false, false);
    for name in package.names().iter().filter(|name| name.starts_with("xl/worksheets/sheet")) {
        let sheet = package.text(name).unwrap_or_default();
        has_hidden |= pattern!(r#" hidden="(1|true)""#).is_match(&sheet);
        has_unsaved |= pattern!(r"</f>(<v\s*/>|<v></v>)?</c>").is_match(&sheet);
    }
    let notices = [
        (has_hidden, "Its hidden rows and columns are left out."),
        (
            has_unsaved,
            "Formulas that were saved without a value are blank. To fill them in, save the file from a spreadsheet program.",
        ),
    ];
    notices
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, notice)| notice.to_owned())
        .collect()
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
