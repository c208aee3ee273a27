//! `sum`, `total` and `avg`, in place of SQLite's own.
//!
//! Those take the text `n/a` for 0 and `12 kg` for 12 without a word, and add 0.1 and 0.2 up to
//! 0.30000000000000004.

use std::sync::Arc;

use resourcery_core::Number;
use rusqlite::functions::{Aggregate, Context, FunctionFlags, WindowAggregate};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Result};

use super::run::Run;

pub(super) fn install(connection: &Connection, run: &Arc<Run>) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    for (name, kind) in [("sum", Kind::Sum), ("total", Kind::Total), ("avg", Kind::Average)] {
        connection.create_window_function(name, 1, flags, Adder { kind, run: run.clone() })?;
    }
    Ok(())
}

enum Kind {
    Sum,
    Total,
    Average,
}

struct Adder {
    kind: Kind,
    run: Arc<Run>,
}

#[derive(Default)]
struct Sum {
    count: i64,
    integers: i128,
    real_count: i64,
    reals: Compensated,
    /// The sum of the reals without their signs, which bounds the error in their last digits.
    magnitude: Compensated,
}

/// A sum that carries its own rounding error along, by Neumaier's method.
#[derive(Default)]
struct Compensated {
    sum: f64,
    error: f64,
}

impl Compensated {
    fn add(&mut self, real: f64) {
        let (large, small) =
            if self.sum.abs() >= real.abs() { (self.sum, real) } else { (real, self.sum) };
        self.sum = large + small;
        self.error += (large - self.sum) + small;
    }

    fn value(&self) -> f64 {
        if self.error.is_finite() { self.sum + self.error } else { self.sum }
    }
}

impl Adder {
    /// Adds `value` once, or with a `sign` of -1, takes it out again as a window moves on.
    fn add(&self, sum: &mut Sum, value: ValueRef, sign: i8) {
        let number = match value {
            ValueRef::Null => return,
            ValueRef::Integer(integer) => Number::Exact(integer.into(), 0),
            ValueRef::Real(real) => Number::Real(real),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                let text = String::from_utf8_lossy(bytes);
                let Some(number) = Number::parse(text.trim()) else {
                    let notice = "A sum or an average leaves out values that are not numbers";
                    let advice = "To see them, select the values whose typeof() is 'text'.";
                    return self.run.notify_with_example(notice, &text, advice);
                };
                number
            }
        };
        sum.count += i64::from(sign);
        match number {
            Number::Exact(integer, 0) if i64::try_from(integer).is_ok() => {
                sum.integers += integer * i128::from(sign);
            }
            other => {
                sum.real_count += i64::from(sign);
                sum.reals.add(other.to_f64() * f64::from(sign));
                sum.magnitude.add(other.to_f64().abs() * f64::from(sign));
            }
        }
    }

    fn result(&self, sum: &Sum) -> Value {
        let whole = sum.integers as f64;
        let real = match sum.real_count {
            0 => whole,
            _ => Number::rounded(whole + sum.reals.value(), whole.abs() + sum.magnitude.value())
                .to_f64(),
        };
        match (&self.kind, i64::try_from(sum.integers)) {
            (Kind::Total, _) => Value::Real(real),
            _ if sum.count == 0 => Value::Null,
            (Kind::Average, _) => Value::Real(real / sum.count as f64),
            (Kind::Sum, Ok(integer)) if sum.real_count == 0 => Value::Integer(integer),
            (Kind::Sum, _) => Value::Real(real),
        }
    }
}

impl Aggregate<Sum, Value> for Adder {
    fn init(&self, _: &mut Context) -> Result<Sum> {
        Ok(Sum::default())
    }

    fn step(&self, row: &mut Context, sum: &mut Sum) -> Result<()> {
        self.add(sum, row.get_raw(0), 1);
        Ok(())
    }

    fn finalize(&self, _: &mut Context, mut sum: Option<Sum>) -> Result<Value> {
        self.value(sum.as_mut())
    }
}

impl WindowAggregate<Sum, Value> for Adder {
    fn value(&self, sum: Option<&mut Sum>) -> Result<Value> {
        Ok(self.result(sum.unwrap_or(&mut Sum::default())))
    }

    fn inverse(&self, row: &mut Context, sum: &mut Sum) -> Result<()> {
        self.add(sum, row.get_raw(0), -1);
        Ok(())
    }
}
