//! Gives each cell that a merged cell covers its text, in anydoc's Markdown.
//!
//! anydoc leaves those cells blank, and cannot write Markdown from a changed model. So each table
//! of the model is looked up in the Markdown, and written again from the cells there.

use anydoc::Format;
use anydoc::model::{Block, CellSlot, Table, inlines_to_plain_text};

use crate::header::Row;
use crate::merged::{self, MergedRow, Source};
use crate::pattern;

pub(super) fn fill_merged_cells(markdown: String, bytes: &[u8], format: Format) -> String {
    // Most documents have no blank cell, and need not be parsed again.
    let model = markdown.contains("|  |").then(|| anydoc::to_document(bytes, format).ok());
    let Some(model) = model.flatten() else { return markdown };
    let mut written = pattern!(r"(?m)^\| .*\n(?:\| --- )+\|(?:\n\| .*)*").find_iter(&markdown);
    let (mut filled, mut copied) = (String::new(), 0);
    for block in &model.blocks {
        let Block::Table(table) = block else { continue };
        if !table.grid.iter().flatten().any(has_text) || table.is_single_cell() {
            continue;
        }
        let Some((found, cells)) =
            written.find_map(|found| Some((found, cells_of(table, found.as_str())?)))
        else {
            break;
        };
        if table.grid.iter().flatten().any(|slot| matches!(slot, CellSlot::Covered { .. })) {
            filled.extend([&markdown[copied..found.start()], &rewrite(table, &cells)]);
            copied = found.end();
        }
    }
    filled + &markdown[copied..]
}

fn has_text(slot: &CellSlot) -> bool {
    let CellSlot::Origin(cell) = slot else { return false };
    cell.blocks.iter().any(|block| {
        matches!(block, Block::Paragraph(text) if !inlines_to_plain_text(text).trim().is_empty())
    })
}

/// The cells of each row of `table`, if `markdown` is that table.
fn cells_of<'a>(table: &Table, markdown: &'a str) -> Option<Vec<Vec<&'a str>>> {
    // The second line is the rule. A table without a header gets a blank one.
    let is_row = |index: usize| index > 1 || (index == 0 && table.header_rows > 0);
    let lines = markdown.lines().enumerate().filter(|(index, _)| is_row(*index));
    let cells = |(_, line): (usize, &'a str)| {
        Some(Vec::from_iter(line.strip_prefix("| ")?.strip_suffix(" |")?.split(" | ")))
    };
    let rows: Vec<Vec<&str>> = lines.map(cells).collect::<Option<_>>()?;
    let fits = |row: usize, column: usize, slot: &CellSlot| {
        let cell = rows.get(row).and_then(|cells| cells.get(column));
        match cell.is_none_or(|cell| cell.is_empty()) {
            true => !has_text(slot),
            false => matches!(slot, CellSlot::Origin(cell) if !cell.is_empty()),
        }
    };
    let is_same = rows.len() <= table.grid.len()
        && rows.iter().all(|cells| cells.len() == rows[0].len())
        && (0..)
            .zip(&table.grid)
            .all(|(row, slots)| (0..).zip(slots).all(|(column, slot)| fits(row, column, slot)));
    (is_same && !rows.is_empty()).then_some(rows)
}

fn rewrite(table: &Table, cells: &[Vec<&str>]) -> String {
    let width = cells[0].len();
    let merged_row = |row: usize| {
        let (cells, sources) = (0..width)
            .map(|column| {
                let (top, left) = match table.grid[row].get(column) {
                    Some(CellSlot::Covered { origin_row, origin_col }) => {
                        (*origin_row, *origin_col)
                    }
                    _ => (row, column),
                };
                (cells[top][left].to_owned(), Source::of(top == row, left == column))
            })
            .unzip();
        MergedRow { row: Row { cells, follows_gap: false }, sources }
    };
    let rows = Vec::from_iter((0..cells.len()).map(merged_row));
    let has_title = rows.len() > 1 && rows[0].is_title();
    let header = merged::header_around(&rows, usize::from(has_title));
    let line = |cells: &[String]| format!("| {} |", cells.join(" | "));
    let (mut lines, body) = match header.len() {
        1 if table.header_rows == 0 => (vec![line(&vec![String::new(); width])], &rows[..]),
        1 => (vec![line(&rows[0].as_read().cells)], &rows[1..]),
        _ => {
            let title = has_title.then(|| format!("{}\n", rows[0].row.cells[0]));
            let names = line(&merged::names(&rows[header.clone()]));
            (title.into_iter().chain([names]).collect(), &rows[header.end..])
        }
    };
    lines.push(line(&vec!["---".to_owned(); width]));
    lines.extend(body.iter().map(|row| line(&row.as_read().cells)));
    lines.join("\n")
}
