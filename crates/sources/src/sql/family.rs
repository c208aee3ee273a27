//! What can be computed from a column, by its type.

use resourcery_core::ColumnType;

use super::dialect::Dialect;

/// Types that group, sort and add up alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Family {
    Integer,
    Decimal,
    /// PostgreSQL's `money`, which is shown as the locale writes it.
    Money,
    /// A floating-point number of four bytes.
    Single,
    Double,
    Date,
    /// A date with a time of day, which is shown without a zone.
    Time,
    /// A time that is shown with its zone.
    ZonedTime,
    /// PostgreSQL's `interval`, which can be added up.
    Interval,
    /// A time of day, which has an order and nothing more.
    Clock,
    Boolean,
    Text,
    /// PostgreSQL's enums and UUIDs, which have no `min` or collation until they are cast to text.
    Label,
    /// JSON, or an array.
    Json,
    /// SQLite: the column has no declared type, as when a view computes it.
    Untyped,
    /// The engine only counts such values.
    #[default]
    Other,
}

impl Family {
    /// For PostgreSQL, `type_name` is the name in `pg_type` of the type, or of a domain's base type.
    pub(super) fn of(dialect: Dialect, type_name: &str) -> Self {
        let name = type_name.to_ascii_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        match dialect {
            Dialect::Postgres => match name.as_str() {
                "int2" | "int4" | "int8" => Self::Integer,
                "numeric" => Self::Decimal,
                "money" | "cash" => Self::Money,
                "float4" => Self::Single,
                "float8" => Self::Double,
                "date" => Self::Date,
                "timestamp" => Self::Time,
                "timestamptz" => Self::ZonedTime,
                "interval" => Self::Interval,
                "time" | "timetz" => Self::Clock,
                "bool" => Self::Boolean,
                "text" | "varchar" | "bpchar" => Self::Text,
                "enum" | "uuid" | "name" => Self::Label,
                "json" | "jsonb" | "array" => Self::Json,
                _ => Self::Other,
            },
            Dialect::Sqlite if name.starts_with("json") => Self::Json,
            // The order is that of SQLite's rules for affinity.
            Dialect::Sqlite if has(&["int", "bool"]) && !has(&["point", "interval"]) => {
                Self::Integer
            }
            Dialect::Sqlite if has(&["char", "clob", "text"]) => Self::Text,
            Dialect::Sqlite if has(&["blob"]) => Self::Other,
            Dialect::Sqlite if has(&["real", "floa", "doub"]) => Self::Double,
            Dialect::Sqlite if has(&["decimal", "numeric"]) => Self::Decimal,
            Dialect::Sqlite if has(&["datetime", "timestamp"]) => Self::Time,
            Dialect::Sqlite if has(&["date"]) => Self::Date,
            Dialect::Sqlite => Self::Untyped,
            Dialect::Mysql => match name.split(['(', ' ']).next().unwrap_or_default() {
                "tinyint" | "smallint" | "mediumint" | "int" | "bigint" | "year" => Self::Integer,
                "decimal" => Self::Decimal,
                "float" => Self::Single,
                "double" => Self::Double,
                "date" => Self::Date,
                "datetime" | "timestamp" => Self::Time,
                "time" => Self::Clock,
                "char" | "varchar" | "tinytext" | "text" | "mediumtext" | "enum" | "set" => {
                    Self::Text
                }
                // MariaDB stores JSON as `longtext`.
                "json" | "longtext" => Self::Json,
                _ => Self::Other,
            },
        }
    }

    pub(super) fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal | Self::Single | Self::Double)
    }

    pub(super) fn is_time(self) -> bool {
        matches!(self, Self::Date | Self::Time | Self::ZonedTime)
    }

    /// How the executor reads the column's cells.
    pub(super) fn column_type(self, dialect: Dialect) -> ColumnType {
        match self {
            _ if self.is_number() => ColumnType::Number,
            // SQLite stores a date in whatever way it was written.
            _ if self.is_time() && dialect != Dialect::Sqlite => ColumnType::Time,
            Self::Text | Self::Label => ColumnType::Text,
            _ => ColumnType::Inferred,
        }
    }
}
