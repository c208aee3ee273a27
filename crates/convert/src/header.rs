//! Finds the header row of a CSV file or sheet, which may have titles or comments above it.

use std::collections::{HashMap, HashSet};

use resourcery_core::Column;

/// The header must be among this many leading rows.
const MAX_HEADER_ROW: usize = 30;
/// Renamed columns beyond this many are only counted, in one last notice.
const MAX_RENAME_NOTICES: usize = 3;

pub(crate) const NUMBERS_AS_NAMES: &str =
    "The first row is taken for the names of the columns, though it has numbers in it.";

/// A row that is not empty.
#[derive(Clone)]
pub(crate) struct Row {
    pub(crate) cells: Vec<String>,
    /// Whether an empty row comes directly before this row.
    pub(crate) follows_gap: bool,
}

impl Row {
    pub(crate) fn filled_cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    fn filled_count(&self) -> usize {
        self.filled_cells().count()
    }

    fn is_title(&self, max_filled: usize) -> bool {
        // In `,value` the blank cell heads a column of row labels, so the row is not a title.
        let has_blank_corner =
            self.cells[0].trim().is_empty() && self.filled_count() + 1 == max_filled;
        self.cells[0].starts_with("# ")
            || self.cells[0].ends_with(':')
            || (self.filled_count() == 1 && !has_blank_corner)
    }

    /// Whether a space follows the first separator, as it follows a comma in a sentence.
    fn has_padded_cells(&self) -> bool {
        self.cells.get(1).is_some_and(|cell| cell.starts_with(' '))
    }

    /// Whether the row has a number that is no likely column name. `2024` and `2024-01-31` are
    /// likely.
    pub(crate) fn has_amount(&self) -> bool {
        self.filled_cells().any(|cell| {
            is_number(cell) && !crate::pattern!(r"(^|\D)(19|20)\d\d($|\D)").is_match(cell)
        })
    }
}

/// The most common number of cells per row, and how many rows have that number.
pub(crate) fn most_common_length(rows: &[Row]) -> (usize, usize) {
    let mut counts = HashMap::new();
    rows.iter().for_each(|row| *counts.entry(row.cells.len()).or_insert(0) += 1);
    counts.into_iter().max_by_key(|(length, count)| (*count, *length)).unwrap_or_default()
}

/// The index of the header row. If the header is ambiguous, the error holds both candidates.
pub(crate) fn find(rows: &[Row]) -> Result<usize, (usize, usize)> {
    let (length, _) = most_common_length(rows);
    let typical_rows = rows.iter().filter(|row| row.cells.len() == length);
    let max_filled = typical_rows.map(Row::filled_count).max().unwrap_or(0);
    let is_sentence = |index: usize| {
        let (row, next) =
            (&rows[index], rows[index + 1..].iter().find(|next| next.filled_count() >= max_filled));
        let reads_as_prose = row.cells[0].trim().contains(' ') && row.has_padded_cells();
        (row.cells[0].starts_with("# ") && row.filled_count() != max_filled)
            || (reads_as_prose
                && next.is_some_and(|next| !next.has_padded_cells() && !next.has_amount()))
    };
    let top = 0..rows.len().min(MAX_HEADER_ROW);
    let Some(first_full) =
        top.clone().find(|index| rows[*index].filled_count() >= max_filled && !is_sentence(*index))
    else {
        return Ok(top.into_iter().find(|index| !rows[*index].is_title(max_filled)).unwrap_or(0));
    };
    // A preamble can be as wide as the table, so check for a header after the next empty row.
    let gap = (first_full + 1..top.end).find(|index| rows[*index].follows_gap);
    let has_own_header = |gap: &usize| match max_filled {
        1 => {
            *gap == first_full + 1
                && rows[first_full].cells[0].contains(' ')
                && rows[*gap].filled_cells().all(|name| name.chars().all(char::is_alphabetic))
        }
        _ => rows[*gap].filled_count() >= max_filled && is_header_over_numbers(&rows[*gap..]),
    };
    if let Some(gap) = gap.filter(has_own_header) {
        return Ok(gap);
    }
    if first_full == 0
        || rows[first_full].follows_gap
        || is_header_over_numbers(&rows[first_full..])
    {
        return Ok(first_full);
    }
    // The first full row may be data, below a header that leaves some columns unnamed.
    let is_data =
        rows[first_full].has_amount() || (rows[first_full].has_padded_cells() && length == 2);
    let first_partial =
        (0..first_full).find(|index| !rows[*index].is_title(max_filled) && !is_sentence(*index));
    match first_partial.or(is_data.then_some(first_full - 1)) {
        None => Ok(first_full),
        Some(first_partial) if rows[first_partial].cells.len() >= length => Ok(first_partial),
        Some(first_partial) => Err((first_partial, first_full)),
    }
}

/// Whether the first row has no numbers, and names at least one all-numeric column.
pub(crate) fn is_header_over_numbers(rows: &[Row]) -> bool {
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
    !head.filled_cells().any(is_number) && (0..head.cells.len()).any(is_over_numbers)
}

/// True for any cell with digits and no letters, which includes dates, times and prices.
pub(crate) fn is_number(cell: &str) -> bool {
    cell.contains(|character: char| character.is_ascii_digit())
        && !cell.contains(char::is_alphabetic)
}

/// A column with a unique name for each cell of the header. One that has no name, and no value in
/// `body`, is sparse.
pub(crate) fn columns(
    names: &Row,
    body: &[Row],
    is_padded: bool,
    notices: &mut Vec<String>,
) -> Vec<Column> {
    let given: HashSet<&str> = names.filled_cells().collect();
    // Remember the next suffix for each name, so that many duplicate names take linear time.
    let (mut taken, mut numbers) =
        (HashSet::new(), HashMap::<String, std::ops::RangeFrom<u64>>::new());
    let mut renamed = 0;
    let column = |(index, name): (usize, &String)| {
        let name = if is_padded { name.trim().trim_matches('"') } else { name.trim() };
        let has_values = || {
            body.iter().filter_map(|row| row.cells.get(index)).any(|cell| !cell.trim().is_empty())
        };
        let is_always_shown = !name.is_empty() || has_values();
        let mut unique =
            if name.is_empty() { format!("column_{}", index + 1) } else { name.to_owned() };
        if !taken.insert(unique.clone()) {
            let numbers = numbers.entry(unique.clone()).or_insert(2..);
            let mut numbered = numbers.map(|number| format!("{unique}_{number}"));
            let free = numbered
                .find(|other| !given.contains(other.as_str()) && taken.insert(other.clone()));
            unique = free.unwrap_or_default();
            renamed += 1;
            if renamed <= MAX_RENAME_NOTICES {
                notices.push(format!("A further column named `{name}` is given as `{unique}`."));
            }
        }
        if is_always_shown { Column::new(unique) } else { Column::sparse(unique) }
    };
    let columns = names.cells.iter().enumerate().map(column).collect();
    if renamed > MAX_RENAME_NOTICES {
        notices.push(format!(
            "{} more columns are numbered in that way.",
            renamed - MAX_RENAME_NOTICES
        ));
    }
    columns
}
