//! Numbers that keep their decimal digits.

use std::cmp::Ordering;
use std::fmt;

use super::value::{MAX_EXACT_INTEGER, Value};

/// The most decimal places of an exact number.
const MAX_SCALE: u8 = 30;
/// A double holds any decimal of this many digits.
const DOUBLE_DIGITS: u32 = 15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// The digits, and how many of them are decimal places.
    Exact(i128, u8),
    Real(f64),
}

/// The character before the decimal places. The other one may then group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

fn power(exponent: u8) -> Option<i128> {
    10i128.checked_pow(exponent.into())
}

impl Number {
    /// A decimal mark that no text has, since it is not valid in UTF-8.
    pub(crate) const NO_MARK: u8 = 0xFF;

    /// Parses a number as programs write it, such as `-1200.75` or `1e-3`.
    #[inline]
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_short(text, b'.').or_else(|| Self::parse_long(text))
    }

    /// The usual case: up to 18 digits, with at most a sign and one `mark`.
    #[inline]
    pub(crate) fn parse_short(text: &str, mark: u8) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mut digits, mut point) = (0i64, None);
        if !(1..=18).contains(&unsigned.len()) {
            return None;
        }
        for (index, byte) in unsigned.bytes().enumerate() {
            match byte {
                b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
                _ if byte == mark && point.is_none() && unsigned.len() > 1 => point = Some(index),
                _ => return None,
            }
        }
        let scale = point.map_or(0, |at| unsigned.len() - at - 1) as u8;
        Some(Self::Exact(if unsigned.len() < text.len() { -digits } else { digits }.into(), scale))
    }

    fn parse_long(text: &str) -> Option<Self> {
        let real = text.parse().ok().filter(|real: &f64| real.is_finite())?;
        let exact = || {
            let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
            let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
            let digits = [whole, fraction].concat().parse().ok()?;
            Self::Exact(digits, 0)
                .shifted(fraction.len() as i64 - exponent.parse::<i32>().ok()? as i64)
        };
        Some(exact().unwrap_or(Self::Real(real)))
    }

    /// The number divided by ten to the power of `places`.
    pub(crate) fn shifted(self, places: i64) -> Option<Self> {
        let Self::Exact(digits, scale) = self else {
            return Some(Self::Real(self.to_f64() / 10f64.powi(places.try_into().ok()?)));
        };
        let scale = i64::from(scale) + places;
        match u8::try_from(scale) {
            Ok(scale) => (scale <= MAX_SCALE).then_some(Self::Exact(digits, scale)),
            _ => Some(Self::Exact(digits.checked_mul(power((-scale).try_into().ok()?)?)?, 0)),
        }
    }

    /// `real`, without the digits that are only rounding errors in a number as large as `magnitude`.
    pub fn rounded(real: f64, magnitude: f64) -> Self {
        let lost = (magnitude.abs().log10().floor() - real.abs().log10().floor()).max(0.0);
        let is_whole = real.fract() == 0.0 && magnitude.abs() <= MAX_EXACT_INTEGER as f64;
        match DOUBLE_DIGITS.checked_sub(lost as u32).and_then(|kept| kept.checked_sub(1)) {
            _ if is_whole || !real.is_finite() => Self::Real(real),
            None => Self::Real(0.0),
            Some(kept) => Self::Real(format!("{real:.*e}", kept as usize).parse().unwrap_or(real)),
        }
    }

    /// The nearest double.
    #[inline]
    pub fn to_f64(self) -> f64 {
        const POWERS: [f64; 16] =
            [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
        match self {
            Self::Real(real) => real,
            // Both sides are exact, so the quotient is correctly rounded.
            Self::Exact(digits, scale @ ..16) if digits.unsigned_abs() < 1 << 53 => {
                digits as i64 as f64 / POWERS[usize::from(scale)]
            }
            Self::Exact(..) => self.to_string().parse().unwrap_or_default(),
        }
    }

    /// The digits of two exact numbers at the larger of their scales, and that scale.
    #[inline]
    pub fn aligned(self, other: Self) -> Option<(i128, i128, u8)> {
        let (Self::Exact(a, a_scale), Self::Exact(b, b_scale)) = (self, other) else { return None };
        Some(match a_scale.cmp(&b_scale) {
            Ordering::Equal => (a, b, a_scale),
            Ordering::Less => (a.checked_mul(power(b_scale - a_scale)?)?, b, b_scale),
            Ordering::Greater => (a, b.checked_mul(power(a_scale - b_scale)?)?, a_scale),
        })
    }

    #[inline]
    pub(crate) fn compare(self, other: Self) -> Ordering {
        match self.aligned(other) {
            Some((a, b, _)) => a.cmp(&b),
            // Adding zero turns a negative zero into a positive one.
            None => (self.to_f64() + 0.0).total_cmp(&(other.to_f64() + 0.0)),
        }
    }

    /// The digits without the zeros at their end, if there are more than a double tells apart.
    #[inline]
    pub(crate) fn long_digits(self) -> Option<i128> {
        let is_long = |digits: i128| digits.unsigned_abs() >= 10u128.pow(DOUBLE_DIGITS);
        let Self::Exact(mut digits, _) = self else { return None };
        while is_long(digits) && digits % 10 == 0 {
            digits /= 10;
        }
        is_long(digits).then_some(digits)
    }

    /// A JSON number, or a string if a reader that uses doubles would lose digits.
    pub fn to_value(self) -> Value {
        match self {
            Self::Exact(digits, 0) if digits.unsigned_abs() <= MAX_EXACT_INTEGER.into() => {
                Value::Integer(digits as i64)
            }
            Self::Exact(_, 1..) if self.long_digits().is_none() => Value::Json(self.to_string()),
            Self::Exact(..) => Value::Text(self.to_string()),
            Self::Real(real) if real.fract() == 0.0 && real.abs() <= MAX_EXACT_INTEGER as f64 => {
                Value::Integer(real as i64)
            }
            Self::Real(real) => Value::Real(real),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Real(real) => real.fmt(f),
            Self::Exact(digits, 0) => digits.fmt(f),
            Self::Exact(digits, scale) => {
                let padded = format!("{:01$}", digits.unsigned_abs(), usize::from(scale) + 1);
                let (whole, fraction) = padded.split_at(padded.len() - usize::from(scale));
                write!(f, "{}{whole}.{fraction}", if digits < 0 { "-" } else { "" })
            }
        }
    }
}
