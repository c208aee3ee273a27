//! Fetches each row as a single string, which holds the server's text form of each value.
//!
//! The driver requests values in binary, and can decode only the types that it knows. A single
//! string also lets the server truncate a row that is too large.

use resourcery_core::Cell;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::text;
use crate::sql::engine::{EngineError, MAX_ROW_BYTES};

/// `bytea` doubles in size as hex.
const MAX_ROW_TEXT_BYTES: usize = 2 * MAX_ROW_BYTES + 1;

/// Wraps `sql` so that it returns each row as one string.
pub(super) fn wrap(sql: &str) -> String {
    format!("SELECT pg_catalog.left(ROW(q.*)::text, {MAX_ROW_TEXT_BYTES}) FROM ({sql}\n) AS q")
}

/// Parses a row of a wrapped query.
pub(super) fn unwrap<'a>(
    row: &Row,
    types: impl IntoIterator<Item = &'a Type>,
) -> Result<Vec<Cell>, EngineError> {
    let record: &str = row.try_get(0)?;
    if record.len() >= MAX_ROW_TEXT_BYTES {
        return Err(EngineError::row_too_large());
    }
    let fields = text::fields(record).into_iter().zip(types);
    Ok(fields.map(|(field, kind)| text::value(field, kind)).collect())
}

/// Reads a row whose columns are all text, from a query that was not wrapped.
pub(super) fn texts(row: &Row) -> Result<Vec<Cell>, EngineError> {
    let value = |(index, column): (usize, &tokio_postgres::Column)| {
        Ok(text::value(row.try_get::<_, text::Raw>(index)?.0, column.type_()))
    };
    row.columns().iter().enumerate().map(value).collect()
}
