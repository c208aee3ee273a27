//! Reading a cell as its column's type.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::written::{Read, Remark, number, time};
use crate::{Cell, CellRef, DateOrder, DecimalMark, Number, Time, TimeUnit};

/// How the cells of a column are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reading {
    pub(super) kind: Kind,
    /// Whether padding is ignored, and a blank cell is null.
    pub(super) is_trimmed: bool,
}

/// A column's type. Without a mark or an order, only a cell that has one meaning can be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// No value has been seen yet.
    Unknown,
    Number(Option<DecimalMark>),
    Time(Option<DateOrder>),
    /// A duration or a time of day. It compares as its seconds, so `9:30` is before `10:00`.
    Duration,
    Text,
}

/// A cell as its column's type.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Typed<'a> {
    Null,
    Number(Number),
    Time(Time),
    /// A time to the minute, of which only the unit's length counts.
    Cut([u8; 16], TimeUnit),
    Text(Cow<'a, str>),
    /// A cell that does not fit its column.
    Misfit(Cow<'a, str>),
    /// A cell that cannot be read until more of its column has been seen.
    Unsettled,
}

/// The outcome of reading a text in two ways.
pub(super) enum Choice<T> {
    Neither,
    /// Only the way at this index fits.
    Only(usize, (T, Option<Remark>)),
    Same((T, Option<Remark>)),
    Ambiguous,
}

impl<T: PartialEq> Choice<T> {
    fn of([first, second]: [Read<T>; 2]) -> Self {
        match (first, second) {
            (None, None) => Self::Neither,
            (Some(first), None) => Self::Only(0, first),
            (None, Some(second)) => Self::Only(1, second),
            (Some(first), Some(second)) if first == second => Self::Same(first),
            _ => Self::Ambiguous,
        }
    }

    /// `None` if the text is ambiguous.
    fn settled(self) -> Option<Read<T>> {
        match self {
            Self::Neither => Some(None),
            Self::Only(_, read) | Self::Same(read) => Some(Some(read)),
            Self::Ambiguous => None,
        }
    }
}

pub(super) const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];
pub(super) const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

pub(super) fn as_number(text: &str) -> Choice<Number> {
    match Number::parse_short(text, Number::NO_MARK) {
        Some(whole) => Choice::Same((whole, None)),
        None => Choice::of(MARKS.map(|mark| number::parse(text, mark))),
    }
}

pub(super) fn as_time(text: &str) -> Choice<Time> {
    match time::parse(text, ORDERS[0]) {
        Some(iso) if text.as_bytes().get(4) == Some(&b'-') && !text[..4].contains('-') => {
            Choice::Same(iso)
        }
        first => Choice::of([first, time::parse(text, ORDERS[1])]),
    }
}

/// The number in a cell that is not text.
#[inline]
pub(super) fn native_number(cell: CellRef) -> Option<Number> {
    match cell {
        CellRef::Integer(number) => Some(Number::Exact(number.into(), 0)),
        CellRef::Decimal(digits, scale) => Some(Number::Exact(digits.into(), scale)),
        CellRef::Real(real) if real.is_finite() => Some(Number::Real(real)),
        CellRef::Json(json) => Number::parse(json),
        _ => None,
    }
}

impl Reading {
    /// The cell without its padding.
    #[inline]
    pub(super) fn trim(self, cell: CellRef) -> CellRef {
        let CellRef::Text(text) = cell else { return cell };
        let is_solid = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
        if !self.is_trimmed
            || (is_solid(text.as_bytes().first()) && is_solid(text.as_bytes().last()))
        {
            return cell;
        }
        let text = text.trim_matches(|c: char| c.is_whitespace() || "\u{200b}\u{feff}".contains(c));
        if text.is_empty() { CellRef::Null } else { CellRef::Text(text) }
    }

    /// Reads a cell that is trimmed already.
    #[inline]
    pub(super) fn read(self, cell: CellRef) -> (Typed, Option<Remark>) {
        let number = |read: Read<Number>| read.map(|(one, remark)| (Typed::Number(one), remark));
        let time = |read: Read<Time>| read.map(|(one, remark)| (Typed::Time(one), remark));
        let unsettled = Some((Typed::Unsettled, None));
        let read = match (self.kind, cell) {
            (_, CellRef::Null) => return (Typed::Null, None),
            (Kind::Text, _) => return (Typed::Text(cell.text()), None),
            (Kind::Unknown, _) => unsettled,
            (Kind::Duration, _) => number(number::seconds(&cell.text()).map(|one| (one, None))),
            (Kind::Number(Some(mark)), CellRef::Text(text)) => number(number::parse(text, mark)),
            (Kind::Number(None), CellRef::Text(text)) => {
                as_number(text).settled().map_or(unsettled, number)
            }
            (Kind::Number(_), _) => number(native_number(cell).map(|one| (one, None))),
            (Kind::Time(_), CellRef::Time(own)) => time(Some((own, None))),
            (Kind::Time(order), CellRef::Text(text)) => {
                let read = match order {
                    Some(order) => time(time::parse(text, order)),
                    None => as_time(text).settled().map_or(unsettled, time),
                };
                read.or_else(|| time(time::of_number(Number::parse(text)?)))
            }
            (Kind::Time(_), _) => time(native_number(cell).and_then(time::of_number)),
        };
        read.unwrap_or_else(|| (Typed::Misfit(cell.text()), None))
    }
}

impl Typed<'_> {
    /// The text of a value that compares as text.
    #[inline]
    pub(super) fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Cut(minute, unit) => Some(&minute[..*unit as usize]),
            Self::Text(text) | Self::Misfit(text) => Some(text.as_bytes()),
            _ => None,
        }
    }

    /// `None` if the two are of different types.
    #[inline]
    pub(super) fn compare(&self, other: &Typed) -> Option<Ordering> {
        match (self, other) {
            (Self::Number(a), Typed::Number(b)) => Some(a.compare(*b)),
            (Self::Time(a), Typed::Time(b)) => Some(a.instant().cmp(&b.instant())),
            _ => Some(self.bytes()?.cmp(other.bytes()?)),
        }
    }

    pub(super) fn into_owned(self) -> Typed<'static> {
        match self {
            Self::Null => Typed::Null,
            Self::Number(number) => Typed::Number(number),
            Self::Time(time) => Typed::Time(time),
            Self::Cut(minute, unit) => Typed::Cut(minute, unit),
            Self::Text(text) => Typed::Text(text.into_owned().into()),
            Self::Misfit(text) => Typed::Misfit(text.into_owned().into()),
            Self::Unsettled => Typed::Unsettled,
        }
    }

    /// The value in a spelling that has only one meaning.
    pub(super) fn to_value(&self) -> Cell {
        match (self, self.bytes()) {
            (Self::Number(number), _) => number.to_value(),
            (Self::Time(time), _) => Cell::Text(time.to_string()),
            (_, Some(text)) => Cell::Text(String::from_utf8_lossy(text).into_owned()),
            _ => Cell::Null,
        }
    }

    /// Appends bytes that sort as the value does: nulls, misfits, numbers, times, then text.
    /// Equal values have equal bytes, and no value's bytes start another's.
    #[inline]
    pub(super) fn write_key(&self, key: &mut Vec<u8>) {
        const SIGN: u64 = 1 << 63;
        match (self, self.bytes()) {
            (Self::Number(number), _) => {
                let bits = (number.to_f64() + 0.0).to_bits();
                key.push(2);
                key.extend((if bits & SIGN == 0 { bits | SIGN } else { !bits }).to_be_bytes());
                // Digits that a double cannot tell apart are padded to one length, and then compared.
                let padded = number.long_digits().map(|digits| {
                    digits * 10i128.pow(37u32.saturating_sub(digits.unsigned_abs().ilog10()))
                });
                key.push(padded.is_some().into());
                padded.iter().for_each(|digits| key.extend((digits ^ i128::MIN).to_be_bytes()));
            }
            (Self::Time(time), _) => {
                key.push(3);
                key.extend((time.seconds ^ i64::MIN).to_be_bytes());
                key.extend(time.nanos.to_be_bytes());
            }
            // No byte of UTF-8 is 255, so adding one leaves zero free to end the text.
            (_, Some(text)) => {
                key.push(if let Self::Misfit(_) = self { 1 } else { 4 });
                key.extend(text.iter().map(|byte| byte + 1));
                key.push(0);
            }
            _ => key.push(0),
        }
    }
}

impl Kind {
    /// What messages call one value of this type.
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Number(_) => "a number",
            Self::Time(_) => "a time",
            Self::Duration => "a time such as 09:30",
            Self::Text | Self::Unknown => "text",
        }
    }
}
