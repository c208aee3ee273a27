//! The SQL for a term of a query, wherever the engine gives the same answer as the executor.
//!
//! Each function gives `None` for what is left to the executor.

use resourcery_core::{Aggregate, Cell, Number, Term, TimeUnit};

use super::dialect::Dialect::{self, Mysql, Postgres, Sqlite};
use super::family::Family;
use super::instant::{SORTABLE_TIME, SORTABLE_TIME_LEN};
use super::sqlite::EXACT_SUM;
use super::table::{Column, Computed, Kind, Table};

/// The column that `term` reads, unless it reads within the column's JSON. That is never left to
/// the engine, since only the whole cell shows what in it is a secret.
pub(super) fn stored<'a>(table: &'a Table, term: &Term) -> Option<&'a Column> {
    let field = term.field.as_ref().filter(|field| field.path.is_empty())?;
    table.columns.iter().find(|column| column.name == field.column)
}

/// The value of `term` in each row, before any aggregate.
pub(super) fn of_row(dialect: Dialect, table: &Table, term: &Term) -> Option<Column> {
    let column = stored(table, term)?;
    let Some(unit) = term.unit else { return Some(column.clone()) };
    let value = column.sql(dialect);
    let pick = |formats: [&'static str; 5]| match unit {
        TimeUnit::Year => formats[0],
        TimeUnit::Month => formats[1],
        TimeUnit::Day => formats[2],
        TimeUnit::Hour => formats[3],
        TimeUnit::Minute => formats[4],
    };
    let (expression, group_by) = match (dialect, column.family) {
        (Sqlite, Family::Date | Family::Time | Family::Text | Family::Untyped) => {
            (format!("substr({SORTABLE_TIME}({value}), 1, {})", unit as usize), None)
        }
        (Mysql, Family::Date | Family::Time) => {
            let format = pick(["%Y", "%Y-%m", "%Y-%m-%d", "%Y-%m-%dT%H", "%Y-%m-%dT%H:%i"]);
            (format!("DATE_FORMAT({value}, '{format}')"), None)
        }
        (Postgres, family) if family.is_time() => {
            let cast =
                if family == Family::ZonedTime { " AT TIME ZONE 'UTC'" } else { "::timestamp" };
            let name = pick(["year", "month", "day", "hour", "minute"]);
            let format = pick([
                "YYYY",
                "YYYY-MM",
                "YYYY-MM-DD",
                "YYYY-MM-DD\"T\"HH24",
                "YYYY-MM-DD\"T\"HH24:MI",
            ]);
            // Formatting is slow, so it is done once for each group. It gives null for `infinity`.
            let start = format!("date_trunc('{name}', {value}{cast})");
            (format!("coalesce(to_char({start}, '{format}'), {start}::text)"), Some(start))
        }
        _ => return None,
    };
    Some(Column {
        name: column.name.clone(),
        family: Family::Text,
        is_nullable: true,
        computed: Some(Computed { expression, group_by }),
        ..Column::default()
    })
}

/// A column of the statement that makes the groups.
pub(super) struct Output {
    pub(super) sql: String,
    /// What a key groups by.
    pub(super) group_by: Option<String>,
    /// For a sum of doubles: the size of what went into it, which tells its rounding error.
    pub(super) magnitude: Option<String>,
    /// Its type, for filters on groups.
    pub(super) column: Column,
    pub(super) shown: Shown,
}

/// How a value from the engine becomes a cell of the answer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shown {
    /// As a cell of its column is shown.
    AsStored,
    /// As a number with all its digits, and at least this many decimal places.
    Exact(u8),
    /// As a number with all the digits of a double.
    Double,
    /// As a number without the digits that may be rounding errors.
    Rounded,
}

/// `column` in a form that is equal and sorts by its bytes, whatever its collation.
fn by_bytes(dialect: Dialect, column: &Column) -> Option<String> {
    let value = column.sql(dialect);
    Some(match (dialect, column.family) {
        (_, Family::Json | Family::Other) => return None,
        (Sqlite, Family::Text | Family::Untyped) => format!("{value} COLLATE BINARY"),
        (Postgres, Family::Text) => format!("{value} COLLATE \"C\""),
        (Postgres, Family::Label) => format!("{value}::text COLLATE \"C\""),
        // Even `utf8mb4_bin` ignores trailing spaces.
        (Mysql, Family::Text) => format!("CAST(CONVERT({value} USING utf8mb4) AS BINARY)"),
        _ => value,
    })
}

/// A key of the groups, or an aggregate.
pub(super) fn of_group(dialect: Dialect, table: &Table, term: &Term) -> Option<Output> {
    if term.field.is_none() {
        return Some(Output::number("count(*)".to_owned(), Shown::Exact(0)));
    }
    let column = of_row(dialect, table, term)?;
    let (value, bytes) = (column.sql(dialect), by_bytes(dialect, &column));
    let count = |sql: String| Output::number(format!("count({sql})"), Shown::Exact(0));
    match term.aggregate {
        None => {
            let bytes = bytes?;
            let group_by = match dialect {
                Postgres => {
                    column.computed.as_ref().and_then(|cut| cut.group_by.clone()).or(Some(value))
                }
                // MySQL may tell long texts apart by their starts only.
                Mysql if column.type_name.ends_with("text") => {
                    Some(format!("{bytes}, CRC32({value})"))
                }
                _ => Some(bytes.clone()),
            };
            Some(Output { group_by, ..Output::like(bytes, column) })
        }
        Some(Aggregate::Count) => Some(count(value)),
        Some(Aggregate::Distinct) => Some(count(format!("DISTINCT {}", bytes?))),
        Some(Aggregate::Min) => extreme(dialect, "min", column),
        Some(Aggregate::Max) => extreme(dialect, "max", column),
        Some(Aggregate::Sum) => total(dialect, column, false),
        Some(Aggregate::Avg) => total(dialect, column, true),
        Some(Aggregate::Percentile(percent)) if dialect == Postgres => {
            let fraction = f64::from(percent) / 100.0;
            let of = |value| format!("percentile_cont({fraction}) WITHIN GROUP (ORDER BY {value})");
            Some(match column.family {
                Family::Interval => Output::like(of(value), column),
                _ => Output::number(of(as_number(dialect, &column)?), Shown::Rounded),
            })
        }
        Some(Aggregate::Percentile(_)) => None,
    }
}

/// `column` as the number that it is shown as.
fn as_number(dialect: Dialect, column: &Column) -> Option<String> {
    let value = column.sql(dialect);
    match (dialect, column.family) {
        (_, Family::Integer | Family::Decimal | Family::Double | Family::Untyped) => Some(value),
        (Postgres, Family::Money) => Some(format!("{value}::numeric")),
        // A plain cast would turn 0.1 into 0.10000000149.
        (Postgres, Family::Single) => Some(format!("{value}::text::float8")),
        _ => None,
    }
}

fn extreme(dialect: Dialect, function: &str, column: Column) -> Option<Output> {
    let value = column.sql(dialect);
    let sql = match (dialect, column.family) {
        (_, Family::Boolean) => {
            format!("{}({value})", if function == "min" { "bool_and" } else { "bool_or" })
        }
        (Sqlite, Family::Date | Family::Time) => format!(
            "substr({function}({SORTABLE_TIME}({value}) || {value}), {})",
            SORTABLE_TIME_LEN + 1
        ),
        (_, family) if family.is_number() || matches!(family, Family::Money | Family::Untyped) => {
            let sql = format!("{function}({})", as_number(dialect, &column)?);
            let is_double = matches!(family, Family::Single | Family::Double);
            let shown = if is_double { Shown::Double } else { Shown::Exact(column.scale()) };
            return Some(Output::number(sql, shown));
        }
        _ => format!("{function}({})", by_bytes(dialect, &column)?),
    };
    Some(Output::like(sql, column))
}

fn total(dialect: Dialect, column: Column, is_average: bool) -> Option<Output> {
    let function = if is_average { "avg" } else { "sum" };
    if column.family == Family::Interval {
        return Some(Output::like(format!("{function}({})", column.sql(dialect)), column));
    }
    let value = as_number(dialect, &column)?;
    let of = |value: &str| match (dialect, is_average) {
        (Sqlite, false) => format!("{EXACT_SUM}({value})"),
        (Sqlite, true) => format!("CAST({EXACT_SUM}({value}) AS REAL) / count({value})"),
        // MySQL's own average has only four more decimal places than its column.
        (Mysql, true) => format!("(sum({value}) + 0e0) / count({value})"),
        _ => format!("{function}({value})"),
    };
    let is_double = matches!(column.family, Family::Single | Family::Double);
    let is_rounded = is_average || is_double || column.family == Family::Untyped;
    let shown = if is_rounded { Shown::Rounded } else { Shown::Exact(column.scale()) };
    // SQLite's sum is exact, and PostgreSQL would take a tenth longer for a second one.
    let magnitude = (is_double && dialect == Mysql).then(|| of(&format!("abs({value})")));
    Some(Output { magnitude, ..Output::number(of(&value), shown) })
}

impl Output {
    /// An output of the same type as `column`.
    fn like(sql: String, column: Column) -> Self {
        Self { sql, group_by: None, magnitude: None, column, shown: Shown::AsStored }
    }

    fn number(sql: String, shown: Shown) -> Self {
        let (kind, family, type_name) = (Kind::Decimal, Family::Decimal, "a number".to_owned());
        Self { shown, ..Self::like(sql, Column { kind, family, type_name, ..Column::default() }) }
    }

    /// PostgreSQL gives each value as text, and MySQL gives text as bytes.
    pub(super) fn cell(&self, dialect: Dialect, value: Cell, magnitude: Option<f64>) -> Cell {
        let text = || value.text().unwrap_or_default();
        let cell = match (self.shown, &value, self.column.family) {
            (_, Cell::Null, _) => None,
            (Shown::AsStored, Cell::Bytes(bytes), _) if dialect == Dialect::Mysql => {
                Some(Cell::Text(String::from_utf8_lossy(bytes).into_owned()))
            }
            (Shown::AsStored, ..) if dialect != Postgres => None,
            (Shown::AsStored, _, Family::Integer) => text().parse().ok().map(Cell::Integer),
            (Shown::AsStored, _, Family::Single | Family::Double) => {
                text().parse().ok().map(Cell::Real)
            }
            (Shown::AsStored, _, Family::Boolean) => Some(Cell::Json((text() == "t").to_string())),
            (Shown::AsStored, ..) => None,
            (Shown::Double, ..) | (Shown::Exact(0), Cell::Real(_), _) => {
                text().parse().ok().map(|real| Number::Real(real).to_value())
            }
            (Shown::Exact(scale), ..) => Number::parse(&text()).map(|number| {
                let padded = number.aligned(Number::Exact(0, scale));
                padded.map_or(number, |(digits, _, scale)| Number::Exact(digits, scale)).to_value()
            }),
            (Shown::Rounded, Cell::Text(whole), _) if whole.parse::<i64>().is_ok() => {
                Number::parse(whole).map(Number::to_value)
            }
            (Shown::Rounded, ..) => text()
                .parse()
                .ok()
                .map(|real| Number::rounded(real, magnitude.unwrap_or(real)).to_value()),
        };
        cell.unwrap_or(value)
    }
}
