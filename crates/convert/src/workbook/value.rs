//! The value that a stored cell stands for.

use std::borrow::Cow;

use resourcery_core::{CellRef, Number, Time, TimeStyle};

use super::cell::{Cell, Look, Strings, Value};
use super::style::{Meaning, Styles};

const DAY_MILLIS: i64 = 24 * 60 * 60 * 1000;
/// The number of 1970-01-01 in each date system, and of the day after 9999-12-31.
const EPOCH_1900: i64 = 25_569;
const EPOCH_1904: i64 = 24_107;
const END_1900: i64 = 2_958_466;

/// What all sheets of a workbook share.
#[derive(Default)]
pub(super) struct Shared {
    pub(super) strings: Strings,
    pub(super) styles: Styles,
    /// Whether days count from 1904, as in Excel for the Mac until 2011.
    pub(super) is_1904: bool,
    /// Whether the writer left it to the next program to compute the formulas.
    pub(super) is_uncomputed: bool,
}

impl Shared {
    /// The cell's text, if it is a text cell.
    #[inline]
    pub(super) fn text<'a>(&'a self, cell: &'a Cell) -> Option<&'a str> {
        match &cell.value {
            Value::Text(text) => Some(text),
            Value::Shared(index) => self.strings.get(*index),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn meaning(&self, cell: &Cell) -> Meaning {
        match cell.look {
            Look::Style(style) => self.styles.meaning(style),
            _ => Meaning::Number,
        }
    }

    /// Gives the cell's value to `take`.
    #[inline]
    pub(super) fn with_value<T>(&self, cell: &Cell, take: impl FnOnce(CellRef) -> T) -> T {
        match cell.value {
            Value::Number(days) => match self.meaning(cell) {
                Meaning::Number => take(number(days)),
                meaning if is_clock(days, meaning) => take(CellRef::Text(&clock(days))),
                meaning => take(self.time(days, meaning).map_or(number(days), CellRef::Time)),
            },
            Value::Time(time) => take(CellRef::Time(time)),
            Value::Boolean(is_true) => take(CellRef::Json(if is_true { "true" } else { "false" })),
            _ => take(CellRef::Text(self.text(cell).unwrap_or_default())),
        }
    }

    /// The cell's value as text, without its format.
    pub(super) fn plain<'a>(&'a self, cell: &'a Cell) -> Cow<'a, str> {
        let write = |value: CellRef| match value {
            CellRef::Json(boolean) => boolean.to_ascii_uppercase(),
            CellRef::Time(time) => time.to_string().replace("T00:00:00", "").replace('T', " "),
            other => other.to_value().text().unwrap_or_default(),
        };
        self.text(cell).map_or_else(|| self.with_value(cell, write).into(), Cow::Borrowed)
    }

    /// `None` if no date has that number.
    pub(super) fn time(&self, days: f64, meaning: Meaning) -> Option<Time> {
        let epoch = match days {
            0.0.. if self.is_1904 => EPOCH_1904,
            // Excel counts 1900-02-29, which never was, as day 60.
            1.0..60.0 => EPOCH_1900 - 1,
            61.0.. => EPOCH_1900,
            _ => return None,
        };
        let millis = to_millis(days) - epoch * DAY_MILLIS;
        let is_day = meaning == Meaning::Date && millis % DAY_MILLIS == 0;
        (millis < (END_1900 - EPOCH_1900) * DAY_MILLIS).then(|| Time {
            seconds: millis.div_euclid(1000),
            nanos: millis.rem_euclid(1000) as u32 * 1_000_000,
            style: if is_day { TimeStyle::Date } else { TimeStyle::Local },
        })
    }
}

/// A sheet has 15 digits. What a double has beyond those is noise, as in 0.30000000000000004.
#[inline]
fn number(real: f64) -> CellRef<'static> {
    const MAX_EXACT: f64 = (1u64 << 53) as f64;
    let is_short = real.abs() < 1e9 && (real * 1e6).round() / 1e6 == real;
    let real = if is_short { real } else { Number::rounded(real, real).to_f64() };
    match real as i64 {
        whole if whole as f64 == real && real.abs() <= MAX_EXACT => CellRef::Integer(whole),
        _ => CellRef::Real(real),
    }
}

fn to_millis(days: f64) -> i64 {
    (days * DAY_MILLIS as f64).round() as i64
}

/// Whether the number is a time of day or a duration. A cell may show only the time of a date.
fn is_clock(days: f64, meaning: Meaning) -> bool {
    match meaning {
        Meaning::Duration => days.abs() < END_1900 as f64,
        Meaning::TimeOfDay => days.abs() < 366.0,
        Meaning::DateTime => (0.0..1.0).contains(&days),
        Meaning::Date | Meaning::Number => false,
    }
}

/// Such as `09:30:00`, or `26:00:00` for a duration.
pub(super) fn clock(days: f64) -> String {
    let (millis, sign) = (to_millis(days.abs()), if days < 0.0 { "-" } else { "" });
    let (seconds, rest) = (millis / 1000, millis % 1000);
    let fraction = if rest == 0 { String::new() } else { format!(".{rest:03}") };
    format!("{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// The value of a date in ISO 8601, with or without a time. Anything else stays text.
pub(super) fn iso_value(text: &str) -> Option<Value> {
    let parse = || {
        let civil: jiff::civil::DateTime = text.trim_end_matches('Z').parse().ok()?;
        let day = Time::date(civil.year(), civil.month(), civil.day())?;
        let time = civil.time().duration_since(jiff::civil::Time::midnight());
        let style = if text.contains(':') { TimeStyle::Local } else { TimeStyle::Date };
        Some(Time {
            seconds: day.seconds + time.as_secs(),
            nanos: time.subsec_nanos() as u32,
            style,
        })
    };
    parse().map(Value::Time).or_else(|| Value::text(text))
}
