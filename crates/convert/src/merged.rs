//! Merged cells in a sheet or in a document's table, and the headers of several rows that they make.

use std::ops::Range;

use crate::header::{self, Row};

const MAX_HEADER_ROWS: usize = 4;

/// Where a cell has its value from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Source {
    #[default]
    Own,
    /// A merged cell that starts further left in the same row.
    Left,
    /// A merged cell that starts in an earlier row, in this column.
    Above,
    /// A merged cell that starts in an earlier row, and further left.
    AboveLeft,
}

impl Source {
    pub(crate) fn of(is_first_row: bool, is_first_column: bool) -> Self {
        match (is_first_row, is_first_column) {
            (true, true) => Self::Own,
            (true, false) => Self::Left,
            (false, true) => Self::Above,
            (false, false) => Self::AboveLeft,
        }
    }

    pub(crate) fn is_above(self) -> bool {
        matches!(self, Self::Above | Self::AboveLeft)
    }
}

/// Whether a row whose filled cells have these sources is one merged cell, such as a title or a
/// footnote. That is no value of the columns which it lies across, so it is given once.
pub(crate) fn is_banner(mut sources: impl Iterator<Item = Source>) -> bool {
    sources.next() == Some(Source::Own) && sources.all(|source| source == Source::Left)
}

/// A row in which each covered cell has the text of its merged cell. All rows of a table have the
/// same length.
pub(crate) struct MergedRow {
    pub(crate) row: Row,
    pub(crate) sources: Vec<Source>,
}

impl MergedRow {
    fn is_filled(&self, column: usize) -> bool {
        !self.row.cells[column].trim().is_empty()
    }

    fn is_own(&self, column: usize) -> bool {
        self.sources[column] == Source::Own && self.is_filled(column)
    }

    fn is_banner(&self) -> bool {
        let filled = (0..self.sources.len()).filter(|column| self.is_filled(*column));
        is_banner(filled.map(|column| self.sources[column]))
    }

    pub(crate) fn is_title(&self) -> bool {
        self.is_banner() && self.is_filled(0)
    }

    /// The row as a reader takes it, in which a banner has its text once.
    pub(crate) fn as_read(&self) -> Row {
        if !self.is_banner() {
            return self.row.clone();
        }
        let cell = |(text, source): (&String, &Source)| match source {
            Source::Own => text.clone(),
            _ => String::new(),
        };
        Row { cells: self.row.cells.iter().zip(&self.sources).map(cell).collect(), ..self.row }
    }
}

/// The rows of the header, given one of them.
pub(crate) fn header_around(rows: &[MergedRow], known: usize) -> Range<usize> {
    let mut header = known..known + 1;
    while header.len() < MAX_HEADER_ROWS {
        if header.start > 0 && groups_next_row(&rows[header.start - 1..]) {
            header.start -= 1;
        } else if groups_next_row(&rows[header.end - 1..]) {
            header.end += 1;
        } else {
            break;
        }
    }
    header
}

/// Whether the first row names groups of columns, as `2024` does above `H1` and `H2`.
fn groups_next_row(rows: &[MergedRow]) -> bool {
    let [top, next, ..] = rows else { return false };
    let is_spread = |column: usize| top.sources.get(column) == Some(&Source::Left);
    let mut columns = 0..top.sources.len();
    let is_split = columns.clone().any(|column| is_spread(column) && next.is_own(column));
    if !is_split || top.is_title() || next.row.follows_gap || top.row.has_amount() {
        return false;
    }
    // A plain cell above another is what a header above its data looks like.
    let has_plain_pair = columns
        .clone()
        .any(|column| top.is_own(column) && !is_spread(column + 1) && next.is_own(column));
    if has_plain_pair {
        let below = Vec::from_iter(rows[1..].iter().map(MergedRow::as_read));
        return columns.all(|column| top.is_filled(column))
            && header::is_header_over_numbers(&below);
    }
    next.sources.iter().any(|source| source.is_above()) || !next.row.has_amount()
}

/// The name of each column under a `header`, on one line.
pub(crate) fn names(header: &[MergedRow]) -> Vec<String> {
    let name = |column: usize| {
        let is_new = |(index, row): &(usize, &MergedRow)| {
            row.is_filled(column) && (*index == 0 || !row.sources[column].is_above())
        };
        let parts = header.iter().enumerate().filter(is_new);
        let lines = parts.flat_map(|(_, row)| row.row.cells[column].trim().lines().map(str::trim));
        Vec::from_iter(lines).join(" ")
    };
    (0..header.first().map_or(0, |row| row.sources.len())).map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names in a table whose cells are `<` if merged with the left, and `^` if with the above.
    fn names_in(table: &str, known: usize) -> String {
        let mut rows = Vec::<MergedRow>::new();
        for line in table.split('/') {
            let (mut cells, mut sources) = (Vec::<String>::new(), Vec::new());
            for (column, cell) in line.split(',').enumerate() {
                let (text, source) = match cell {
                    "<" => (cells[column - 1].clone(), Source::Left),
                    "^" => (rows[rows.len() - 1].row.cells[column].clone(), Source::Above),
                    text => (text.to_owned(), Source::Own),
                };
                cells.push(text);
                sources.push(source);
            }
            rows.push(MergedRow { row: Row { cells, follows_gap: false }, sources });
        }
        names(&rows[header_around(&rows, known)]).join(",")
    }

    #[test]
    fn a_group_of_columns_is_part_of_their_names() {
        for (table, known, expected) in [
            ("Area,2024,</^,H1,H2/N,1,2", 0, "Area,2024 H1,2024 H2"),
            (",Sales,</Area,2023,2024/N,1,2", 1, "Area,Sales 2023,Sales 2024"),
            ("Where,2024,</Area,H1,H2/N,1,2", 0, "Where Area,2024 H1,2024 H2"),
            ("Area,Week,</^,1,2/N,5,6", 0, "Area,Week 1,Week 2"),
            ("A,B,<,</^,C,<,D/^,x,y,^/N,1,2,3", 0, "A,B C x,B C y,B D"),
        ] {
            assert_eq!(names_in(table, known), expected, "{table}");
        }
    }

    #[test]
    fn titles_and_data_are_no_part_of_the_names() {
        for (table, known, expected) in [
            ("Report,<,</Area,H1,H2/N,1,2", 1, "Area,H1,H2"),
            ("Report,<,,Draft/Area,H1,H2,H3/N,1,2,3", 1, "Area,H1,H2,H3"),
            ("Team,Name,</Sales,Ann,Lee/Depot,Bo,Wu", 0, "Team,Name,Name"),
            ("Area,H1,H2/N,none,</^,a,b", 0, "Area,H1,H2"),
        ] {
            assert_eq!(names_in(table, known), expected, "{table}");
        }
    }
}
