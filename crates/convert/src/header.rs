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
        self.cells[0].starts_with("# ")
            || self.cells[0].ends_with(':')
            || (self.count() == 1 && !lacks_corner)
    }

    /// Whether its separators are followed by spaces, as the commas of a sentence are.
    fn is_spaced(&self) -> bool {
        self.cells.get(1).is_some_and(|cell| cell.starts_with(' '))
    }

    /// Whether it has a number that no column would be named, as one may be after a year or a day.
    fn has_amount(&self) -> bool {
        self.filled().any(|cell| {
            is_number(cell) && !crate::pattern!(r"(^|\D)(19|20)\d\d($|\D)").is_match(cell)
        })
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
    let is_sentence = |index: usize| {
        let (row, next) =
            (&rows[index], rows[index + 1..].iter().find(|next| next.count() >= fullest));
        let is_worded = row.cells[0].trim().contains(' ') && row.is_spaced();
        (row.cells[0].starts_with("# ") && row.count() != fullest)
            || (is_worded && next.is_some_and(|next| !next.is_spaced() && !next.has_amount()))
    };
    let top = 0..rows.len().min(LOWEST);
    let Some(full) =
        top.clone().find(|index| rows[*index].count() >= fullest && !is_sentence(*index))
    else {
        return Ok(top.into_iter().find(|index| !rows[*index].is_title(fullest)).unwrap_or(0));
    };
    // What stands above a table can be as wide as that.
    let gap = (full + 1..top.end).find(|index| rows[*index].follows_gap);
    let has_own_header = |gap: &usize| match fullest {
        1 => {
            *gap == full + 1
                && rows[full].cells[0].contains(' ')
                && rows[*gap].filled().all(|name| name.chars().all(char::is_alphabetic))
        }
        _ => rows[*gap].count() >= fullest && heads_numbers(&rows[*gap..]),
    };
    if let Some(gap) = gap.filter(has_own_header) {
        return Ok(gap);
    }
    if full == 0 || rows[full].follows_gap || heads_numbers(&rows[full..]) {
        return Ok(full);
    }
    // The first full row may be data, below a header that leaves some columns unnamed.
    let is_data = rows[full].has_amount() || (rows[full].is_spaced() && length == 2);
    let first = (0..full).find(|index| !rows[*index].is_title(fullest) && !is_sentence(*index));
    match first.or(is_data.then_some(full - 1)) {
        None => Ok(full),
        Some(first) if rows[first].cells.len() >= length => Ok(first),
        Some(first) => Err((first, full)),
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
