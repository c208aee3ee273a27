//! The functions that our own statements use where SQLite's would give a wrong answer.

use resourcery_core::Number;
use rusqlite::Connection;
use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::types::{Value, ValueRef};

use crate::sql::instant::{SORTABLE_TIME, sortable_time};

/// A sum that is exact, as text. SQLite's own adds decimals as doubles, and fails past 64 bits.
pub(in crate::sql) const EXACT_SUM: &str = "resourcery_exact_sum";

pub(super) fn install(connection: &Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_aggregate_function(EXACT_SUM, 1, flags, ExactSum)?;
    connection.create_scalar_function(SORTABLE_TIME, 1, flags, |context| {
        Ok(context.get_raw(0).as_str().ok().and_then(sortable_time))
    })
}

struct ExactSum;

impl Aggregate<Option<Number>, Value> for ExactSum {
    fn init(&self, _: &mut Context) -> rusqlite::Result<Option<Number>> {
        Ok(None)
    }

    fn step(&self, context: &mut Context, sum: &mut Option<Number>) -> rusqlite::Result<()> {
        let number = match context.get_raw(0) {
            ValueRef::Null => return Ok(()),
            ValueRef::Integer(number) => Number::Exact(number.into(), 0),
            ValueRef::Real(number) => as_shown(number),
            // The column was checked for text just before.
            _ => return Err(rusqlite::Error::UserFunctionError(CHANGED.into())),
        };
        *sum = Some(sum.map_or(number, |sum| add(sum, number)));
        Ok(())
    }

    fn finalize(&self, _: &mut Context, sum: Option<Option<Number>>) -> rusqlite::Result<Value> {
        Ok(match sum.flatten() {
            None => Value::Null,
            Some(Number::Real(sum)) => Value::Real(sum),
            Some(exact) => Value::Text(exact.to_string()),
        })
    }
}

const CHANGED: &str = "text was written to a column while it was being added up; try again";

/// The shortest decimal that is stored as `real`.
fn as_shown(real: f64) -> Number {
    // Most amounts have few decimal places, and trying those is quicker than formatting.
    let short = [1e0, 1e1, 1e2, 1e3, 1e4].into_iter().zip(0..).find_map(|(power, scale)| {
        let digits = (real * power).round();
        let is_exact = digits.abs() < 1e15 && digits / power == real;
        is_exact.then_some(Number::Exact((digits as i64).into(), scale))
    });
    short.or_else(|| Number::parse(&format!("{real:e}"))).unwrap_or(Number::Real(real))
}

/// Exact for as long as the digits fit.
fn add(a: Number, b: Number) -> Number {
    let exact =
        a.aligned(b).and_then(|(a, b, scale)| Some(Number::Exact(a.checked_add(b)?, scale)));
    exact.unwrap_or_else(|| Number::Real(a.to_f64() + b.to_f64()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_double_counts_as_it_is_shown(digits in -99_999_999_999i64..99_999_999_999, scale in 0..9) {
            let real: f64 = format!("{digits}e-{scale}").parse().unwrap();
            prop_assert_eq!(as_shown(real).to_string(), real.to_string());
        }
    }
}
