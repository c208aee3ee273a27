//! Writing a line of CSV that is safe to open in a spreadsheet.

/// Whether a spreadsheet would run `text` as a formula. A signed amount is only a number.
pub(super) fn is_formula(text: &str) -> bool {
    let is_in_amount = |c: char| c.is_ascii_digit() || ".,'% $€£¥".contains(c);
    match text.trim_start().strip_prefix(['+', '-']) {
        Some(rest) => !rest.chars().all(is_in_amount) && crate::Number::parse(rest).is_none(),
        None => text.trim_start().starts_with(['=', '@']) || text.starts_with(['\t', '\r']),
    }
}

/// A formula gets a `'` in front, which makes it text.
pub(super) fn line(cells: &[impl AsRef<str>]) -> String {
    let mut line = String::new();
    for (index, cell) in cells.iter().map(AsRef::as_ref).enumerate() {
        line.extend((index > 0).then_some(','));
        let escape = if is_formula(cell) { "'" } else { "" };
        // Some spreadsheets split at a semicolon or a tab, and an empty line would be no row.
        if cell.contains([',', ';', '\t', '"', '\n', '\r']) || (cell.is_empty() && cells.len() == 1)
        {
            line.extend(["\"", escape, &cell.replace('"', "\"\""), "\""]);
        } else {
            line.extend([escape, cell]);
        }
    }
    line + "\n"
}
