//! What a stored value means: a decimal, a time, a text and so on.

use std::fmt::Write;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::schema::types::ColumnDescriptor;
use resourcery_core::{Cell, CellRef, ColumnType, Json, Time, TimeStyle};
use serde::de::IgnoredAny;

const DAY: i64 = 24 * 60 * 60;
const NANOS: i64 = 1_000_000_000;
/// The Julian day of 1970-01-01.
const EPOCH_DAY: i64 = 2_440_588;
/// The longest decimals that are written have 76 digits, in 32 bytes.
const MAX_DECIMAL_BYTES: usize = 32;
/// A decimal with more places is given as text.
const MAX_SHORT_SCALE: u8 = 18;

/// A value as it is stored.
#[derive(Clone, Copy)]
pub(super) enum Stored<'a> {
    Boolean(bool),
    Int32(i32),
    Int64(i64),
    /// The nanoseconds within a day in two halves, and the Julian day.
    Int96(&'a [u32]),
    Float(f32),
    Double(f64),
    Bytes(&'a [u8]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalar {
    Boolean,
    Signed,
    Unsigned,
    Real,
    Decimal { scale: u8 },
    Date,
    Timestamp { per_second: i64, style: TimeStyle },
    TimeOfDay { per_second: i64 },
    Interval,
    Text,
    Json,
    Uuid,
    Binary,
}

/// Room for the text of one cell.
#[derive(Default)]
pub(super) struct Scratch {
    text: String,
    /// Whether any text so far was not UTF-8.
    pub(super) is_lossy: bool,
}

impl Scalar {
    pub(super) fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        let per_second = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => NANOS,
        };
        let timestamp = |unit, is_utc| Self::Timestamp {
            per_second: per_second(unit),
            style: if is_utc { TimeStyle::Utc } else { TimeStyle::Local },
        };
        // The crate derives the old annotation from the new one, where there is an equivalent.
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(it)), _) => timestamp(&it.unit, it.is_adjusted_to_u_t_c),
            (Some(LogicalType::Time(it)), _) => {
                Self::TimeOfDay { per_second: per_second(&it.unit) }
            }
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::Real,
            (_, Old::TIMESTAMP_MILLIS) => timestamp(&TimeUnit::MILLIS, true),
            (_, Old::TIMESTAMP_MICROS) => timestamp(&TimeUnit::MICROS, true),
            (_, Old::TIME_MILLIS) => Self::TimeOfDay { per_second: 1_000 },
            (_, Old::TIME_MICROS) => Self::TimeOfDay { per_second: 1_000_000 },
            (_, Old::DECIMAL) => {
                column.type_scale().try_into().map_or(Self::Binary, |scale| Self::Decimal { scale })
            }
            (_, Old::DATE) => Self::Date,
            (_, Old::INTERVAL) => Self::Interval,
            (_, Old::UTF8 | Old::ENUM) => Self::Text,
            (_, Old::JSON) => Self::Json,
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            _ => match column.physical_type() {
                Type::BOOLEAN => Self::Boolean,
                Type::INT32 | Type::INT64 => Self::Signed,
                Type::INT96 => timestamp(&TimeUnit::NANOS, false),
                Type::FLOAT | Type::DOUBLE => Self::Real,
                Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY => Self::Binary,
            },
        }
    }

    /// What `as=meta` calls the type, and how its cells compare.
    pub(super) fn describe(self) -> (&'static str, ColumnType) {
        match self {
            Self::Boolean => ("boolean", ColumnType::Text),
            Self::Signed | Self::Unsigned => ("integer", ColumnType::Number),
            Self::Real => ("float", ColumnType::Number),
            Self::Decimal { .. } => ("decimal", ColumnType::Number),
            Self::Date => ("date", ColumnType::Time),
            Self::Timestamp { .. } => ("timestamp", ColumnType::Time),
            Self::TimeOfDay { .. } => ("time", ColumnType::Text),
            Self::Interval => ("interval", ColumnType::Text),
            Self::Text => ("text", ColumnType::Text),
            Self::Json => ("json", ColumnType::Inferred),
            Self::Uuid => ("uuid", ColumnType::Text),
            Self::Binary => ("binary", ColumnType::Text),
        }
    }

    #[inline(always)]
    pub(super) fn cell<'a>(self, stored: Stored<'a>, scratch: &'a mut Scratch) -> CellRef<'a> {
        match stored {
            Stored::Boolean(is_true) => CellRef::Json(if is_true { "true" } else { "false" }),
            Stored::Int32(number) if self == Self::Unsigned => {
                CellRef::Integer(number.cast_unsigned().into())
            }
            Stored::Int32(number) => self.of_integer(number.into(), scratch),
            Stored::Int64(number) => self.of_integer(number, scratch),
            Stored::Int96(parts) => {
                let nanos = i64::from(parts[1]) << 32 | i64::from(parts[0]);
                let mut time = time(nanos, NANOS, TimeStyle::Local);
                time.seconds += (i64::from(parts[2].cast_signed()) - EPOCH_DAY) * DAY;
                CellRef::Time(time)
            }
            Stored::Float(number) => scratch.real(number),
            Stored::Double(number) => CellRef::Real(number),
            Stored::Bytes(bytes) if self == Self::Text => match str::from_utf8(bytes) {
                Ok(text) => CellRef::Text(text),
                Err(_) => self.of_bytes(bytes, scratch),
            },
            Stored::Bytes(bytes) => match (self, bytes.len()) {
                (Self::Decimal { scale }, 1..=MAX_DECIMAL_BYTES) => match short_integer(bytes) {
                    Some(digits) => self.of_integer(digits, scratch),
                    None => scratch.set(long_decimal(bytes, scale)),
                },
                _ => self.of_bytes(bytes, scratch),
            },
        }
    }

    #[inline(always)]
    fn of_integer(self, number: i64, scratch: &mut Scratch) -> CellRef<'_> {
        match self {
            Self::Decimal { scale: scale @ ..=MAX_SHORT_SCALE } => CellRef::Decimal(number, scale),
            Self::Decimal { scale } => scratch.set(long_decimal(&number.to_be_bytes(), scale)),
            Self::Unsigned if number < 0 => scratch.set(number.cast_unsigned().to_string()),
            Self::Date => CellRef::Time(time(number.saturating_mul(DAY), 1, TimeStyle::Date)),
            Self::Timestamp { per_second, style } => CellRef::Time(time(number, per_second, style)),
            Self::TimeOfDay { per_second } => {
                let Time { seconds, nanos, .. } = time(number, per_second, TimeStyle::Local);
                let (hour, minute, second) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
                scratch.set(format!("{hour:02}:{minute:02}:{second:02}{}", fraction(nanos)))
            }
            _ => CellRef::Integer(number),
        }
    }

    fn of_bytes<'a>(self, bytes: &[u8], scratch: &'a mut Scratch) -> CellRef<'a> {
        match (self, bytes.len()) {
            (Self::Text | Self::Json, _) => {
                scratch.is_lossy |= str::from_utf8(bytes).is_err();
                let text = String::from_utf8_lossy(bytes).into_owned();
                let is_json =
                    self == Self::Json && serde_json::from_str::<IgnoredAny>(&text).is_ok();
                match is_json.then(|| Json::compact(text.clone())) {
                    Some(Ok(json)) => scratch.json(json),
                    _ => scratch.set(text),
                }
            }
            (Self::Real, 2) => scratch.real(half::f16::from_le_bytes([bytes[0], bytes[1]]).into()),
            (Self::Uuid, 16) => {
                let mut text = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
                [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
                scratch.set(text)
            }
            (Self::Interval, 12) => {
                let [months, days, millis] =
                    [0, 1, 2].map(|at| bytes.as_chunks().0[at]).map(u32::from_le_bytes);
                let (seconds, fraction) = (millis / 1000, fraction(millis % 1000 * 1_000_000));
                scratch.set(format!("P{months}M{days}DT{seconds}{fraction}S"))
            }
            _ => scratch.set(Cell::Bytes(bytes.to_vec()).text().unwrap_or_default()),
        }
    }
}

impl Scratch {
    fn set(&mut self, text: String) -> CellRef<'_> {
        self.text = text;
        CellRef::Text(&self.text)
    }

    fn json(&mut self, json: String) -> CellRef<'_> {
        match json.as_bytes()[0] {
            b'n' => CellRef::Null,
            b'"' => self.set(resourcery_json::unquote(&json).into_owned()),
            _ => {
                self.text = json;
                CellRef::Json(&self.text)
            }
        }
    }

    /// The double with the same shortest digits, so that 0.1 does not become 0.10000000149.
    fn real(&mut self, number: f32) -> CellRef<'static> {
        self.text.clear();
        // Writing to memory cannot fail.
        let _ = write!(self.text, "{number:e}");
        CellRef::Real(self.text.parse().unwrap_or(number.into()))
    }
}

#[inline(always)]
fn time(ticks: i64, per_second: i64, style: TimeStyle) -> Time {
    let nanos = ticks.rem_euclid(per_second) * (NANOS / per_second);
    Time { seconds: ticks.div_euclid(per_second), nanos: nanos as u32, style }
}

/// Such as `.25`, or nothing for zero.
fn fraction(nanos: u32) -> String {
    format!(".{nanos:09}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// The number in big-endian two's complement, if it fits.
#[inline]
fn short_integer(bytes: &[u8]) -> Option<i64> {
    let (high, low) = bytes.split_at(bytes.len().saturating_sub(8));
    let sign = i64::from(bytes.first()?.cast_signed() >> 7);
    let number = low.iter().fold(sign, |number, byte| number << 8 | i64::from(*byte));
    high.iter().all(|byte| *byte == (number >> 63) as u8).then_some(number)
}

/// The decimal whose digits are a number of any length, in big-endian two's complement.
fn long_decimal(bytes: &[u8], scale: u8) -> String {
    let (is_negative, scale) = (bytes[0] >= 0x80, usize::from(scale));
    // The least significant digit comes first.
    let mut digits = vec![0; scale + 1];
    let mut multiply_add = |factor: u32, mut carry: u32| {
        for digit in &mut digits {
            carry += *digit * factor;
            (*digit, carry) = (carry % 10, carry / 10);
        }
        while carry > 0 {
            digits.push(carry % 10);
            carry /= 10;
        }
    };
    bytes.iter().for_each(|byte| multiply_add(256, if is_negative { !byte } else { *byte }.into()));
    multiply_add(1, is_negative.into());
    let mut text = String::from(if is_negative { "-" } else { "" });
    for (index, digit) in digits.into_iter().enumerate().rev() {
        text.extend(
            (index + 1 == scale).then_some('.').into_iter().chain(char::from_digit(digit, 10)),
        );
    }
    text
}
