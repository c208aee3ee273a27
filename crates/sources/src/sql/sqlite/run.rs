//! Running one statement, and reading its values.

use resourcery_core::{Cancel, Cell};
use rusqlite::Connection;
use rusqlite::types::ValueRef;

use super::error::engine_error;
use super::guard;
use crate::sql::engine::{EngineError, Fetched, Origin, Query, Take};
use crate::sql::table::declared_scale;

/// How many SQLite instructions run between checks for cancellation.
const CANCEL_CHECK_STEPS: i32 = 10_000;

pub(super) fn run(
    connection: &mut Connection,
    query: &Query,
    cancel: &Cancel,
) -> Result<Fetched, EngineError> {
    let checked = cancel.clone();
    connection
        .progress_handler(CANCEL_CHECK_STEPS, Some(move || checked.check().is_err()))
        .map_err(engine_error)?;
    if let Origin::Caller { only: Some(tables) } = &query.origin {
        guard::restrict_to_tables(connection, &query.sql, tables)?;
    }
    let mut statement = connection.prepare(&query.sql).map_err(engine_error)?;
    if !statement.readonly() {
        return Err(EngineError::statement_writes());
    }
    if statement.parameter_count() != query.params.len() {
        return Err(EngineError::unbound_placeholder());
    }
    let types: Vec<DeclaredType> =
        statement.columns().map(|column| DeclaredType::of(column.decl_type())).collect();
    let mut fetched =
        Fetched::new(statement.column_names().map(str::to_owned).collect(), &query.take)?;
    fetched.types.extend(
        statement.columns().map(|column| column.decl_type().unwrap_or_default().to_owned()),
    );
    if matches!(query.take, Take::Columns) {
        return Ok(fetched);
    }

    let mut rows = statement
        .query(rusqlite::params_from_iter(query.params.iter().map(to_value_ref)))
        .map_err(engine_error)?;
    while let Some(row) = rows.next().map_err(engine_error)? {
        let mut value = |(index, declared): (usize, &DeclaredType)| {
            Ok(declared.convert(row.get_ref(index)?, &mut fetched))
        };
        let values = types
            .iter()
            .enumerate()
            .map(&mut value)
            .collect::<Result<_, _>>()
            .map_err(engine_error)?;
        if !fetched.push(values)? {
            break;
        }
        if fetched.has_full_part() {
            let sent = cancel.wait_for(async { Ok(fetched.send_part().await?) });
            sent.map_err(|error| EngineError::Failed(error.to_string()))?;
        }
    }
    Ok(fetched)
}

/// How a column's declared type affects the display of its values. SQLite itself ignores this.
enum DeclaredType {
    Plain,
    Json,
    Decimal { scale: usize },
}

impl DeclaredType {
    fn of(declared: Option<&str>) -> Self {
        let declared = declared.unwrap_or_default().to_ascii_lowercase();
        if declared.starts_with("json") {
            Self::Json
        } else if declared.starts_with("decimal") || declared.starts_with("numeric") {
            Self::Decimal { scale: declared_scale(&declared).into() }
        } else {
            Self::Plain
        }
    }

    fn convert(&self, value: ValueRef, fetched: &mut Fetched) -> Cell {
        match (value, self) {
            (ValueRef::Null, _) => Cell::Null,
            (ValueRef::Integer(number), Self::Decimal { scale }) => {
                pad_decimal(number.to_string(), *scale)
            }
            (ValueRef::Real(number), Self::Decimal { scale }) if number.is_finite() => {
                pad_decimal(number.to_string(), *scale)
            }
            (ValueRef::Integer(number), _) => Cell::Integer(number),
            (ValueRef::Real(number), _) => Cell::Real(number),
            (ValueRef::Text(text), Self::Json) => Cell::json_or_text(fetched.decode(text)),
            (ValueRef::Text(text), _) => Cell::Text(fetched.decode(text)),
            (ValueRef::Blob(bytes), _) => Cell::Bytes(bytes.to_vec()),
        }
    }
}

/// Pads to at least `scale` decimal places, as the other engines do. Never rounds.
fn pad_decimal(number: String, scale: usize) -> Cell {
    let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
    Cell::Text(if scale == 0 { number.clone() } else { format!("{whole}.{fraction:0<scale$}") })
}

fn to_value_ref(value: &Cell) -> ValueRef<'_> {
    match value {
        Cell::Null => ValueRef::Null,
        Cell::Integer(number) => ValueRef::Integer(*number),
        Cell::Real(number) => ValueRef::Real(*number),
        Cell::Text(text) | Cell::Json(text) => ValueRef::Text(text.as_bytes()),
        Cell::Bytes(bytes) => ValueRef::Blob(bytes),
    }
}
