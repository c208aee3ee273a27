//! Keyset paging over the rows of a table.
//!
//! Each part starts after the sort values of the last row sent. So late parts cost no more than
//! early ones, and writes between parts make no other row repeat or go missing.

use resourcery_core::{Cell, Cursor, Error, Masker, Place, Result, Syntax};

use super::dialect::Dialect;
use super::select::Select;
use super::selection::{Selection, Sort};
use super::table::{Column, Kind, Table};

/// The limit on the sort values that a next-URI carries.
const MAX_POSITION_BYTES: usize = 2048;
/// An order with more columns than this is paged by offset.
const MAX_SORT_COLUMNS: usize = 64;

/// How many rows came before `from`.
pub(super) fn rows_sent(from: Option<&Cursor>) -> Result<u64> {
    Some(from.map_or(0, |from| from.place.row))
        .filter(|sent| *sent < i64::MAX as u64 / 2)
        .ok_or_else(stale_cursor_error)
}

fn stale_cursor_error() -> Error {
    Error::invalid(
        "the table's keys have changed since the first part; read it again from the start",
    )
}

/// The notice for results that are paged by offset.
pub(super) fn offset_paging_notice(reason: &str) -> String {
    format!("{reason}, so its parts are counted off: writes between them can repeat or skip rows.")
}

/// Some rows of a table, in an order that a later statement can continue.
pub(super) struct Keyset<'a> {
    table: &'a Table,
    pub(super) selection: Selection,
    /// The requested order, with the key appended to break ties.
    order: Vec<Sort>,
    is_keyed: bool,
    is_seekable: bool,
}

impl<'a> Keyset<'a> {
    pub(super) fn new(table: &'a Table, selection: Selection) -> Self {
        let mut order = selection.order.clone();
        let mut key = table.key();
        if key.is_empty() || key.iter().any(|column| column.is_nullable) {
            key.extend(&table.rowid);
        }
        let is_keyed = !key.is_empty() && !table.name.has_children;
        if !is_keyed && (!order.is_empty() || !key.is_empty()) {
            key.extend(selection.columns.iter().filter(|column| is_sortable(column)));
        }
        // Keep one direction throughout, so that an index can serve the order.
        let is_descending = order.last().is_some_and(|sort| sort.is_descending);
        order.extend(key.into_iter().map(|column| Sort { column: column.clone(), is_descending }));
        let mut seen = std::collections::HashSet::new();
        order.retain(|sort| seen.insert(sort.column.sql(Dialect::Sqlite)));
        let is_seekable = is_keyed
            && order.len() <= MAX_SORT_COLUMNS
            && order.iter().all(|sort| sort.column.kind != Kind::Opaque);
        Self { table, selection, order, is_keyed, is_seekable }
    }

    /// The statement for the rows at `from`, and the offset that it needs. Each row has the selected
    /// columns, and then its position.
    pub(super) fn select(
        &self,
        dialect: Dialect,
        from: Option<&Cursor>,
    ) -> Result<(Select<'a>, u64)> {
        let after = from.map(|from| postcard::from_bytes::<Option<Vec<Cell>>>(&from.key));
        let mut select = Select::new(dialect, self.table, &self.selection);
        select.order_by(&self.order);
        select.output_position(if self.is_seekable { &self.order } else { &[] });
        match after.transpose().map_err(|_| stale_cursor_error())?.flatten() {
            Some(position) if position.len() != self.order.len() => Err(stale_cursor_error()),
            Some(position) => {
                select.after(&self.order, &position);
                Ok((select, 0))
            }
            None => Ok((select, rows_sent(from)?)),
        }
    }

    /// The cursor after `sent` rows, of which the last had `position`, and whether it holds that
    /// position. Without it, paging is by offset.
    pub(super) fn cursor(
        &self,
        sent: u64,
        position: Option<&[Cell]>,
        masker: Option<&Masker>,
    ) -> Result<(Cursor, bool)> {
        let is_secret =
            |position| masker.is_some_and(|masker| has_secret(&self.order, position, masker));
        let position = position
            .filter(|position| self.is_seekable && is_resumable(position) && !is_secret(position));
        let key =
            postcard::to_allocvec(&position).map_err(|error| Error::failed(error.to_string()))?;
        Ok((Cursor { place: Place::of_row(sent), key }, position.is_some()))
    }

    /// What can go wrong between the parts of these rows.
    pub(super) fn notice(&self, uses_offset: bool) -> Option<String> {
        let keyless = match self.table.subquery {
            Some(_) => "A query has no key to page by".to_owned(),
            None => format!("`{}` has no key to page by", self.table.name.label),
        };
        match (uses_offset, self.is_keyed) {
            (true, true) => {
                Some(offset_paging_notice("This order has values that cannot be continued from"))
            }
            (true, false) => Some(offset_paging_notice(&keyless)),
            (false, _) => self.table.key().is_empty().then(|| {
                format!("{keyless}, so its parts follow SQLite's rowid, which VACUUM may change.")
            }),
        }
    }
}

/// Whether the column can break ties. Some PostgreSQL types have no ordering at all.
fn is_sortable(column: &Column) -> bool {
    const SORTABLE_TYPES: [&str; 12] = [
        "int", "char", "text", "numeric", "decimal", "real", "double", "float", "bool", "date",
        "time", "uuid",
    ];
    let name = column.type_name.to_ascii_lowercase();
    name.is_empty()
        || (!name.contains("point") && SORTABLE_TYPES.iter().any(|word| name.contains(word)))
}

/// Whether the sort values fit in a URI, and were decoded without loss so they can be bound again.
fn is_resumable(position: &[Cell]) -> bool {
    let is_lossy = |value: &Cell| matches!(value, Cell::Text(text) if text.contains('\u{FFFD}'));
    position.iter().map(Cell::size).sum::<usize>() <= MAX_POSITION_BYTES
        && !position.iter().any(is_lossy)
}

/// A next-URI is not encrypted, so its sort values must not include a secret.
fn has_secret(order: &[Sort], position: &[Cell], masker: &Masker) -> bool {
    order.iter().zip(position).any(|(sort, value)| {
        let syntax = Syntax::ValueOf(sort.column.name.clone());
        value.text().is_some_and(|text| masker.finds_secret(&text, &syntax))
    })
}
