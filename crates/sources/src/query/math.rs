//! The usual mathematical functions, which the SQLite that we link is built without.

use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Result};

/// A name, the number of arguments, and the function. With one argument, the second is 0.
type Function = (&'static str, i32, fn(f64, f64) -> f64);

const FUNCTIONS: [Function; 11] = [
    ("ceil", 1, |x, _| x.ceil()),
    ("ceiling", 1, |x, _| x.ceil()),
    ("exp", 1, |x, _| x.exp()),
    ("floor", 1, |x, _| x.floor()),
    ("ln", 1, |x, _| if x > 0.0 { x.ln() } else { f64::NAN }),
    ("log10", 1, |x, _| if x > 0.0 { x.log10() } else { f64::NAN }),
    ("mod", 2, |x, y| x % y),
    ("pow", 2, f64::powf),
    ("power", 2, f64::powf),
    ("sqrt", 1, |x, _| x.sqrt()),
    ("trunc", 1, |x, _| x.trunc()),
];

pub(super) fn install(connection: &Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    FUNCTIONS.into_iter().try_for_each(|(name, count, function)| {
        // SQLite turns NaN into null.
        connection.create_scalar_function(name, count, flags, move |call| {
            let second = if count == 2 { number(call, 1) } else { Some(0.0) };
            Ok(number(call, 0).zip(second).map(|(x, y)| function(x, y)))
        })
    })
}

fn number(call: &Context, index: usize) -> Option<f64> {
    match call.get_raw(index) {
        ValueRef::Integer(integer) => Some(integer as f64),
        ValueRef::Real(real) => Some(real),
        other => other.as_str().ok()?.trim().parse().ok(),
    }
}
