//! Check boxes, which float above a sheet. Each is read as text in the cell where it starts.

use resourcery_core::{Cancel, Result};

use super::archive::Part;
use super::xml::{Node, each_node_of};
use crate::workbook::cell::{Block, Cell, Look, MAX_COLUMNS, MAX_ROWS, Value};
use crate::workbook::value::Shared;

/// A cell such as `[x] Paid`.
pub(super) fn cell(row: u32, column: u32, is_checked: bool, caption: &str) -> Option<Cell> {
    let words =
        [if is_checked { "[x]" } else { "[ ]" }].into_iter().chain(caption.split_whitespace());
    let value = Value::Text(Vec::from_iter(words).join(" ").into());
    let cell = Cell { row, column, is_hidden: false, look: Look::Plain, value };
    (row < MAX_ROWS && column < MAX_COLUMNS).then_some(cell)
}

/// The shape that is being read.
#[derive(Default)]
struct Shape {
    is_hidden: bool,
    is_check_box: bool,
    is_checked: bool,
    caption: String,
    /// The column and the row that it starts in.
    start: Option<(u32, u32)>,
}

/// The check boxes in a VML drawing of an xlsx or xlsb sheet.
pub(super) fn in_drawing(part: &Part, cancel: &Cancel) -> Result<Vec<Cell>> {
    let (mut cells, mut shape, mut text) = (Vec::new(), Shape::default(), String::new());
    each_node_of(part, cancel, |node| {
        match node {
            Node::Open(b"shape", tag) => {
                let style = tag.text("style").unwrap_or_default().replace(' ', "");
                shape =
                    Shape { is_hidden: style.contains("visibility:hidden"), ..Shape::default() };
            }
            Node::Open(b"ClientData", tag) => {
                shape.is_check_box = tag.text("ObjectType").as_deref() == Some("Checkbox");
            }
            Node::Open(b"textbox" | b"Anchor" | b"Checked", _) => text.clear(),
            Node::Text(more) => text += more,
            Node::Close(b"textbox") => shape.caption = std::mem::take(&mut text),
            Node::Close(b"Checked") => shape.is_checked = text.trim() == "1",
            Node::Close(b"Anchor") => {
                let mut numbers = text.split(',').map_while(|number| number.trim().parse().ok());
                shape.start = numbers.next().zip(numbers.nth(1));
            }
            Node::Close(b"shape") => {
                let Shape { is_hidden, is_check_box, is_checked, caption, start } =
                    std::mem::take(&mut shape);
                let start = start.filter(|_| is_check_box && !is_hidden);
                cells.extend(
                    start.and_then(|(column, row)| cell(row, column, is_checked, &caption)),
                );
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(cells)
}

/// Adds `boxes` to the cells of a block. A box follows the text in its cell. Any other value there
/// is most likely the box's own state, and stays as it is.
pub(in crate::workbook) fn add_to(block: &mut Block, boxes: &[Cell], shared: &Shared) {
    if boxes.is_empty() {
        return;
    }
    block.cells.extend_from_slice(boxes);
    block.sort();
    let mut joined = Vec::new();
    for row in block.cells.chunk_by(|one, next| one.row == next.row) {
        let is_hidden = row.iter().any(|cell| cell.is_hidden);
        for same in row.chunk_by(|one, next| one.column == next.column) {
            let texts: Option<Vec<&str>> = same.iter().map(|cell| shared.text(cell)).collect();
            let text = texts.filter(|texts| texts.len() > 1).map(|texts| texts.join(" "));
            joined.push(match text {
                Some(text) => Cell {
                    is_hidden,
                    look: Look::Plain,
                    value: Value::Text(text.into()),
                    ..same[0]
                },
                None => Cell { is_hidden, ..same[0].clone() },
            });
        }
    }
    block.cells = joined;
}
