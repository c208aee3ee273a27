//! Finding the header of a table as people save one, below any title.

use std::collections::HashMap;

/// How far down a header may be.
const LOWEST: usize = 30;

/// A row that is not empty.
pub(crate) struct Row {
    pub(crate) cells: Vec<String>,
    /// Whether an empty one comes before it.
    pub(crate) follows_gap: bool,
}

impl Row {
    pub(crate) fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    fn count(&self) -> usize {
        self.filled().count()
    }

    fn is_title(&self, fullest: usize) -> bool {
        // A first column without a name holds the names of the rows.
        let lacks_corner = self.cells[0].trim().is_empty() && self.count() + 1 == fullest;
        self.cells[0].starts_with("# ") || (self.count() == 1 && !lacks_corner)
    }
}

/// The number of cells that most rows have, and how many have it.
pub(crate) fn usual_length(rows: &[Row]) -> (usize, usize) {
    let mut counts = HashMap::new();
    rows.iter().for_each(|row| *counts.entry(row.cells.len()).or_insert(0) += 1);
    counts.into_iter().max_by_key(|(length, count)| (*count, *length)).unwrap_or_default()
}

/// The index of the header among the first `rows`, or else two that could each be it.
pub(crate) fn find(rows: &[Row]) -> Result<usize, (usize, usize)> {
    let (length, _) = usual_length(rows);
    let usual = rows.iter().filter(|row| row.cells.len() == length);
    let fullest = usual.map(Row::count).max().unwrap_or(0);
    let is_comment = |row: &Row| row.cells[0].starts_with("# ") && row.count() != fullest;
    let full = rows.iter().take(LOWEST).position(|row| row.count() >= fullest && !is_comment(row));
    let first = rows.iter().take(full.unwrap_or(LOWEST)).position(|row| !row.is_title(fullest));
    match (first, full) {
        (Some(first), Some(full)) if !rows[full].follows_gap && !heads_numbers(&rows[full..]) => {
            if rows[first].cells.len() >= length {
                Ok(first)
            } else {
                Err((first, full))
            }
        }
        // A title can be as wide as its table.
        (_, Some(full)) => {
            let below = &rows[full + 1..];
            let stands_apart =
                matches!(below, [next, after, ..] if next.follows_gap && !after.follows_gap);
            let is_title = stands_apart
                && below[0].count() >= fullest
                && (fullest == 1 || heads_numbers(below));
            Ok(full + usize::from(is_title))
        }
        (first, None) => Ok(first.unwrap_or(0)),
    }
}

/// Whether the first row has only words, one of them over a column of numbers.
pub(crate) fn heads_numbers(rows: &[Row]) -> bool {
    let Some((head, body)) = rows.split_first() else { return false };
    let is_over_numbers = |column: usize| {
        let cells = body
            .iter()
            .filter_map(|row| row.cells.get(column))
            .filter(|cell| !cell.trim().is_empty());
        let mut cells = cells.peekable();
        !head.cells[column].trim().is_empty()
            && cells.peek().is_some()
            && cells.all(|cell| is_number(cell))
    };
    !head.filled().any(is_number) && (0..head.cells.len()).any(is_over_numbers)
}

/// Dates, times and amounts count too.
pub(crate) fn is_number(cell: &str) -> bool {
    cell.contains(|character: char| character.is_ascii_digit())
        && !cell.contains(char::is_alphabetic)
}
