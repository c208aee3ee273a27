//! The columns of a result that are shown, and its rows.

use std::collections::HashSet;

use resourcery_core::{Cell, Column, Place, Result, Row, Rows, ScanEnd};

use super::engine::Fetched;

/// The columns of a result that are shown.
pub(super) struct Layout {
    /// The index of each column in a fetched row.
    indexes: Vec<usize>,
    columns: Vec<Column>,
    pub(super) notices: Vec<String>,
}

impl Layout {
    pub(super) fn new(fetched: &Fetched, is_shown: impl Fn(usize, &str) -> bool) -> Self {
        let all = fetched.columns.iter().enumerate();
        let shown: Vec<_> = all.filter(|(index, name)| is_shown(*index, name)).collect();
        let mut taken: HashSet<String> = shown.iter().map(|(_, name)| (*name).clone()).collect();
        let (mut seen, mut columns, mut notices) = (HashSet::new(), Vec::new(), Vec::new());
        let indexes = shown.iter().map(|(index, _)| *index).collect();
        for (_, name) in shown {
            let mut unique = name.clone();
            if !seen.insert(name) {
                let mut numbered = (2..).map(|number| format!("{name}_{number}"));
                unique = numbered.find(|other| taken.insert(other.clone())).unwrap_or_default();
                notices.push(format!("A further column named `{name}` is given as `{unique}`."));
            }
            columns.push(Column::new(unique));
        }
        notices.extend(fetched.notice());
        Self { indexes, columns, notices }
    }

    /// Moves the shown values out of `row`.
    fn take(indexes: &[usize], place: Place, row: &mut [Cell]) -> Row {
        let take = |index: &usize| {
            row.get_mut(*index).map_or(Cell::Null, |value| std::mem::replace(value, Cell::Null))
        };
        Row::new(place, indexes.iter().map(take).collect())
    }

    pub(super) fn object(&self, row: &[Cell]) -> String {
        Self::take(&self.indexes, Place::default(), &mut row.to_vec()).into_json(&self.columns)
    }

    /// A scan over `fetched`, whose first row has `sent` rows before it. `finish` is given the number
    /// of rows that were used, whether more are left, and the layout's notices.
    pub(super) fn scan<'a>(
        self,
        fetched: Fetched,
        sent: u64,
        finish: impl FnOnce(usize, bool, Vec<String>) -> Result<ScanEnd> + 'a,
    ) -> Rows<'a> {
        let (Self { indexes, columns, notices }, Fetched { rows, has_more, .. }) = (self, fetched);
        let count = rows.len();
        let iter = (sent..)
            .zip(rows)
            .map(move |(index, mut row)| Ok(Self::take(&indexes, Place::of_row(index), &mut row)));
        let finish = move |unused: Option<Place>| {
            finish(
                unused.map_or(count, |place| (place.row - sent) as usize),
                has_more || unused.is_some(),
                notices,
            )
        };
        Rows { columns, iter: Box::new(iter), finish: Box::new(finish) }
    }
}
