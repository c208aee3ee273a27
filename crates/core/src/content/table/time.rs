//! A date or a time in a cell.

use std::fmt;

use jiff::civil::{Date, DateTime};
use jiff::{Timestamp, tz::Offset};

const DAY: i64 = 24 * 60 * 60;

/// A time without a zone is taken to be in UTC, so that all times can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    /// Since 1970.
    pub seconds: i64,
    pub nanos: u32,
    pub style: TimeStyle,
}

/// How a time is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeStyle {
    /// `2024-01-15`
    Date,
    /// `2024-01-15T09:30:00`
    Local,
    /// `2024-01-15T09:30:00Z`
    Utc,
}

/// What a time is cut to. Each unit's value is the length of its text, as in `2024-01-15T09`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeUnit {
    Year = 4,
    Month = 7,
    Day = 10,
    Hour = 13,
    Minute = 16,
}

/// Which number comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl Time {
    /// Midnight on that day, if there is such a day.
    #[inline]
    pub fn date(year: i16, month: i8, day: i8) -> Option<Self> {
        const EPOCH: Date = Date::constant(1970, 1, 1);
        let seconds = Date::new(year, month, day).ok()?.duration_since(EPOCH).as_secs();
        Some(Self { seconds, nanos: 0, style: TimeStyle::Date })
    }

    /// What times are compared by.
    pub(crate) fn instant(self) -> (i64, u32) {
        (self.seconds, self.nanos)
    }

    #[inline]
    pub(crate) fn is_midnight(self) -> bool {
        (self.seconds.rem_euclid(DAY), self.nanos) == (0, 0)
    }

    /// `None` beyond the year 9999. A `Timestamp` ends before 9999-12-31, which data often has.
    #[inline]
    fn civil(self) -> Option<DateTime> {
        match Timestamp::from_second(self.seconds) {
            Ok(timestamp) => Some(Offset::UTC.to_datetime(timestamp)),
            Err(_) => {
                let earlier = Timestamp::from_second(self.seconds.checked_sub(2 * DAY)?).ok()?;
                Offset::UTC.to_datetime(earlier).tomorrow().ok()?.tomorrow().ok()
            }
        }
    }

    /// The text for each [`TimeUnit`] is a start of this: `2024-01-15T09:30`.
    #[inline]
    pub(crate) fn to_minute(self) -> Option<[u8; 16]> {
        let time = self.civil().filter(|time| time.year() >= 0)?;
        let mut text = *b"0000-00-00T00:00";
        let [century, year] = [time.year() / 100, time.year() % 100].map(|part| part as i8);
        let parts = [century, year, time.month(), time.day(), time.hour(), time.minute()];
        for (at, part) in [0, 2, 5, 8, 11, 14].into_iter().zip(parts) {
            (text[at], text[at + 1]) = (b'0' + part as u8 / 10, b'0' + part as u8 % 10);
        }
        Some(text)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time =
            self.civil().map(|time| time.with().subsec_nanosecond(self.nanos as i32).build());
        match (time, self.style) {
            (Some(Ok(time)), TimeStyle::Date) => time.date().fmt(f),
            (Some(Ok(time)), TimeStyle::Local) => time.fmt(f),
            (Some(Ok(time)), TimeStyle::Utc) => write!(f, "{time}Z"),
            _ => write!(f, "{} seconds from 1970", self.seconds),
        }
    }
}
