//! Converts values to and from MySQL's binary protocol.

use mysql_async::consts::{ColumnFlags, ColumnType};
use mysql_async::{Column, Value};
use resourcery_core::Cell;

use crate::sql::engine::Fetched;

/// The character set id that marks binary data.
const BINARY_CHARSET: u16 = 63;
/// Of the types of text, only `LONGTEXT` is longer than this.
const LONG_TEXT_LEN: u32 = 1 << 27;

pub(super) fn to_wire(value: &Cell) -> Value {
    match value {
        Cell::Null => Value::NULL,
        Cell::Integer(number) => Value::Int(*number),
        Cell::Real(number) => Value::Double(*number),
        Cell::Text(text) | Cell::Json(text) => Value::Bytes(text.clone().into_bytes()),
        Cell::Bytes(bytes) => Value::Bytes(bytes.clone()),
    }
}

/// `is_catalog` decodes all bytes as text, since the catalog marks some text as binary.
pub(super) fn from_wire(
    value: Value,
    column: &Column,
    is_catalog: bool,
    fetched: &mut Fetched,
) -> Cell {
    match value {
        Value::NULL => Cell::Null,
        Value::Int(number) => Cell::Integer(number),
        Value::UInt(number) => unsigned(number),
        // Convert through text, so that 0.1 does not become 0.10000000149.
        Value::Float(number) => Cell::Real(number.to_string().parse().unwrap_or(number.into())),
        Value::Double(number) => Cell::Real(number),
        Value::Date(year, month, day, hour, minute, second, micros) => {
            let date = format!("{year:04}-{month:02}-{day:02}");
            Cell::Text(match column.column_type() {
                ColumnType::MYSQL_TYPE_DATE => date,
                _ => format!("{date} {}", format_time(hour.into(), minute, second, micros, column)),
            })
        }
        Value::Time(is_negative, days, hours, minute, second, micros) => {
            let time = format_time(days * 24 + u32::from(hours), minute, second, micros, column);
            Cell::Text(if is_negative { format!("-{time}") } else { time })
        }
        Value::Bytes(bytes) if is_catalog => Cell::Text(fetched.decode(&bytes)),
        Value::Bytes(bytes) => match column.column_type() {
            ColumnType::MYSQL_TYPE_JSON => Cell::json_or_text(fetched.decode(&bytes)),
            ColumnType::MYSQL_TYPE_DECIMAL | ColumnType::MYSQL_TYPE_NEWDECIMAL => {
                Cell::Text(fetched.decode(&bytes))
            }
            ColumnType::MYSQL_TYPE_BIT => {
                unsigned(bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
            }
            _ if column.character_set() == BINARY_CHARSET => Cell::Bytes(bytes),
            _ if is_mariadb_json(column, &bytes) => Cell::json_or_text(fetched.decode(&bytes)),
            _ => Cell::Text(fetched.decode(&bytes)),
        },
    }
}

/// A type that behaves like that of a result's column.
pub(super) fn type_name(column: &Column) -> &'static str {
    use ColumnType::*;
    match column.column_type() {
        MYSQL_TYPE_TINY | MYSQL_TYPE_SHORT | MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG
        | MYSQL_TYPE_LONGLONG | MYSQL_TYPE_YEAR => "bigint",
        MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => "decimal",
        MYSQL_TYPE_FLOAT => "float",
        MYSQL_TYPE_DOUBLE => "double",
        MYSQL_TYPE_DATE => "date",
        MYSQL_TYPE_DATETIME | MYSQL_TYPE_TIMESTAMP => "datetime",
        MYSQL_TYPE_TIME => "time",
        MYSQL_TYPE_BIT => "bit",
        MYSQL_TYPE_JSON => "json",
        _ if column.character_set() == BINARY_CHARSET => "blob",
        _ if column.column_length() > LONG_TEXT_LEN => "longtext",
        _ => "text",
    }
}

fn unsigned(number: u64) -> Cell {
    i64::try_from(number).map_or_else(|_| Cell::Text(number.to_string()), Cell::Integer)
}

/// Formats a time with as many decimal places as the column has.
fn format_time(hours: u32, minute: u8, second: u8, micros: u32, column: &Column) -> String {
    let (time, fraction) = (format!("{hours:02}:{minute:02}:{second:02}"), format!("{micros:06}"));
    match usize::from(column.decimals()).min(6) {
        0 => time,
        places => format!("{time}.{}", &fraction[..places]),
    }
}

/// MariaDB stores JSON as `LONGTEXT` with a binary collation, which plain text can have too. So
/// only an object or array counts as JSON: `123` could be either.
fn is_mariadb_json(column: &Column, bytes: &[u8]) -> bool {
    column.flags().contains(ColumnFlags::BLOB_FLAG | ColumnFlags::BINARY_FLAG)
        && column.column_length() > LONG_TEXT_LEN
        && matches!(bytes.trim_ascii_start().first(), Some(b'{' | b'['))
}
