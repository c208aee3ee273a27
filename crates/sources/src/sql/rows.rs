//! Keyset paging over the rows of a table.
//!
//! Each part starts after the sort values of the last row sent. So late parts cost no more than
//! early ones, and writes between parts make no other row repeat or go missing.

use std::sync::Arc;

use resourcery_core::{
    self as core, Cancel, Content, Error, Masker, Place, Query, Request, Result, Rows, Scan,
    ScanEnd, Schema, Syntax,
};

use super::Db;
use super::encode::Layout;
use super::select::Select;
use super::selection::{Selection, Sort};
use super::table::{Column, Kind, Table};
use resourcery_core::Cell as Value;

/// The limit on the sort values that a next-URI carries.
const MAX_POSITION_BYTES: usize = 2048;
/// An order with more columns than this is paged by offset.
const MAX_SORT_COLUMNS: usize = 64;

pub(super) struct TableRows {
    db: Arc<Db>,
    table: Table,
    schema: Schema,
    /// Present if the rows are masked, in which case their cursors must hold no secret either.
    masker: Option<Masker>,
}

/// How many rows the parts before this scan held.
pub(super) fn rows_sent(scan: &Scan) -> Result<u64> {
    Some(scan.from.map_or(0, |from| from.place.row))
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

impl TableRows {
    pub(super) fn read(db: &Arc<Db>, table: Table, request: &Request) -> Result<Content> {
        let schema = table.schema();
        let query = Query::parse(&schema, request.vars)?;
        // Refuse a value of the wrong type now, so that another route can be tried.
        if query.terms().all(|term| term.as_column().is_some()) {
            Selection::new(&table, &query)?;
        }
        Ok(Content::Table(
            Arc::new(Self { db: db.clone(), table, schema, masker: request.masker.cloned() }),
            query,
        ))
    }

    /// The requested order with the key appended to break ties, and whether there is such a key.
    fn order(&self, selection: &Selection) -> (Vec<Sort>, bool) {
        let mut order = selection.order.clone();
        let mut key = self.table.key();
        if key.is_empty() || key.iter().any(|column| column.is_nullable) {
            key.extend(&self.table.rowid);
        }
        let is_keyed = !key.is_empty() && !self.table.name.has_children;
        if !is_keyed && (!order.is_empty() || !key.is_empty()) {
            key.extend(selection.columns.iter().filter(|column| is_sortable(column)));
        }
        // Keep one direction throughout, so that an index can serve the order.
        let is_descending = order.last().is_some_and(|sort| sort.is_descending);
        order.extend(key.into_iter().map(|column| Sort { column: column.clone(), is_descending }));
        let mut seen = std::collections::HashSet::new();
        order.retain(|sort| seen.insert(sort.column.name.clone()));
        (order, is_keyed)
    }
}

/// More rows than can fit in `room`. With a `LIMIT`, the engine need not sort every row.
fn row_limit(selection: &Selection, room: usize) -> u64 {
    let min_row_bytes: usize = selection.columns.iter().map(|column| column.name.len() + 5).sum();
    (room / min_row_bytes.max(1)) as u64 + 2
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
fn is_resumable(position: &[Value]) -> bool {
    let is_lossy = |value: &Value| matches!(value, Value::Text(text) if text.contains('\u{FFFD}'));
    position.iter().map(Value::size).sum::<usize>() <= MAX_POSITION_BYTES
        && !position.iter().any(is_lossy)
}

/// A next-URI is not encrypted, so its sort values must not include a secret.
fn has_secret(order: &[Sort], position: &[Value], masker: &Masker) -> bool {
    order.iter().zip(position).any(|(sort, value)| {
        let syntax = Syntax::ValueOf(sort.column.name.clone());
        value.text().is_some_and(|text| masker.finds_secret(&text, &syntax))
    })
}

impl core::Table for TableRows {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn runs(&self, query: &Query) -> bool {
        query.terms().all(|term| term.as_column().is_some())
            && query.filters.iter().all(|filter| !filter.is_negated)
    }

    /// The cursor's key is the sort values of the last row sent. Without them, paging is by offset.
    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        let (selection, sent) = (Selection::new(&self.table, scan.query)?, rows_sent(&scan)?);
        let after = scan.from.map(|from| postcard::from_bytes::<Option<Vec<Value>>>(&from.key));
        let (after, (order, is_keyed)) = (
            after.transpose().map_err(|_| stale_cursor_error())?.flatten(),
            self.order(&selection),
        );
        let is_seekable = is_keyed
            && order.len() <= MAX_SORT_COLUMNS
            && order.iter().all(|sort| sort.column.kind != Kind::Opaque);
        let mut select = Select::new(self.db.dialect, &self.table, &selection);
        select.order_by(&order);
        select.output_position(if is_seekable { &order } else { &[] });
        match &after {
            Some(position) if position.len() != order.len() => return Err(stale_cursor_error()),
            Some(position) => select.after(&order, position),
            None => {}
        }
        let rows_left = scan.query.limit.map_or(u64::MAX, |limit| limit.saturating_sub(sent));
        let offset = if after.is_some() { 0 } else { sent };
        let query =
            select.finish(rows_left.min(row_limit(&selection, scan.room)), offset, scan.room);
        let mut fetched = scan.cancel.wait_for(async { Ok(self.db.pool.run(&query).await?) })?;

        let shown = selection.columns.len();
        let mut positions = Vec::from_iter(fetched.rows.iter_mut().map(|row| row.split_off(shown)));
        Ok(Layout::new(&fetched, |index, _| index < shown).scan(fetched, sent, move |count, has_more, mut notices| {
            let is_secret = |position: &[Value]| self.masker.as_ref().is_some_and(|masker| has_secret(&order, position, masker));
            let position = count.checked_sub(1).map(|last| positions.swap_remove(last));
            let position = position.filter(|position| is_seekable && is_resumable(position) && !is_secret(position));
            if count == 0 && scan.from.is_none() {
                notices.extend(self.table.name.row_security_note().map(|note| note + "."));
                notices.extend(selection.filters.iter().filter_map(|filter| filter.hint(self.db.dialect)));
            }
            let (label, uses_offset) = (&self.table.name.label, (has_more && position.is_none()) || offset > 0);
            if uses_offset && is_keyed {
                notices.push(offset_paging_notice("This order has values that cannot be continued from"));
            } else if uses_offset {
                notices.push(offset_paging_notice(&format!("`{label}` has no key to page by")));
            } else if self.table.key().is_empty() && (has_more || scan.from.is_some()) {
                notices.push(format!("`{label}` has no key to page by, so its parts follow SQLite's rowid, which VACUUM may change."));
            }
            let key = postcard::to_allocvec(&position).map_err(|error| Error::failed(error.to_string()))?;
            Ok(ScanEnd::at(has_more.then(|| Place::of_row(sent + count as u64)), key, notices))
        }))
    }

    fn version(&self, cancel: &Cancel) -> Result<Option<u64>> {
        cancel.wait_for(self.db.version(Some(&self.table))).map(Some)
    }
}
