//! The columns of a sheet's table.

use resourcery_core::{Column, ColumnType};

use crate::header::{self, Row};
use crate::workbook::layout::Layout;
use crate::workbook::sheet::Sheet;

/// One for each of the sheet's visible columns. Adds what was assumed about the header to `notices`.
pub(super) fn of(sheet: &Sheet, layout: &Layout, notices: &mut Vec<String>) -> Vec<Column> {
    let Layout { sample, rows, header, names } = layout;
    let (above, body) = (&sample[..header.start], &sample[header.end..]);
    if !above.is_empty() {
        let above = above.iter().map(|row| Vec::from_iter(row.filled_cells()).join(" "));
        let above = String::from_iter(Vec::from_iter(above).join(" / ").chars().take(200));
        notices.push(format!(
            "The header is in row {}. What stands above it is left out: {above}",
            rows[header.start] + 1
        ));
    } else if names.iter().any(|name| header::is_number(name)) {
        notices.push(header::NUMBERS_AS_NAMES.to_owned());
    }
    if header::is_header_over_numbers(body) {
        notices.push(format!(
            "Row {} has words where later ones have numbers. If that is the header, remove what is above it.",
            rows[header.end] + 1
        ));
    }

    // A column without a name is numbered by its place in the whole sheet, so `column_3` is C.
    let width = sheet.columns.last().map_or(0, |last| *last as usize + 1);
    let in_place = |text: &dyn Fn(usize) -> String| {
        let mut cells = vec![String::new(); width];
        (0..).zip(&sheet.columns).for_each(|(index, column)| cells[*column as usize] = text(index));
        Row { cells, follows_gap: false }
    };
    let any_value = |index: usize| {
        let mut values = body.iter().map(|row| &row.cells[index]);
        values.find(|value| !value.is_empty()).cloned().unwrap_or_default()
    };
    let names = in_place(&|index| names[index].clone());
    let all = header::columns(&names, &[in_place(&any_value)], false, notices);
    let column = |column: &u32| all[*column as usize].clone().of_type(ColumnType::Typed);
    sheet.columns.iter().map(column).collect()
}

/// The cells of the header's last row, if a row that has the same can only be a repeat of it.
pub(super) fn repeatable_header(layout: &Layout) -> Option<Vec<String>> {
    let row = layout.sample[layout.header.clone()].last()?;
    let is_distinctive =
        row.filled_cells().count() > 1 && !row.filled_cells().all(header::is_number);
    is_distinctive.then(|| row.cells.clone())
}
