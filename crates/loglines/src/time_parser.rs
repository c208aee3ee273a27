//! Turns the timestamps of a log into instants.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

use crate::cursor::Cursor;
use crate::formats::TIMES;
use crate::pattern::{Found, Patterns};
use crate::written_zone::{WrittenZone, from_minutes};
use crate::zone::Zone;

/// The patterns of [`TIMES`]. The flag says that nothing but a zone can follow the seconds, so that
/// [`LastMinute`] applies. It is false for `%a…`, where a year may follow.
static PATTERNS: LazyLock<Patterns<bool>> = LazyLock::new(|| {
    let ends_in_clock = |pattern: &str| pattern.ends_with("%T%z") && !pattern.starts_with("%a");
    Patterns::new(TIMES.iter().map(|(pattern, _)| (*pattern, "", ends_in_clock(pattern))))
});

/// The minute of the last timestamp. Most lines share it, and so need only their seconds read.
#[derive(Default)]
struct LastMinute {
    /// The timestamp up to its seconds.
    text: Vec<u8>,
    offset: Option<Offset>,
    /// Its start, in Unix time.
    second: i64,
}

/// Parses the timestamps of one file.
pub(crate) struct TimeParser<'a> {
    zone: &'a Zone,
    /// The source's `time_format`.
    format: Option<&'a str>,
    /// The file's modification time. A timestamp without a year is put in the 12 months before.
    modified: Timestamp,
    /// Set once the meaning of a zone had to be guessed.
    notice: OnceCell<String>,
    /// Whether a timestamp had no year.
    pub(crate) has_assumed_year: Cell<bool>,
    last_minute: RefCell<LastMinute>,
}

impl<'a> TimeParser<'a> {
    pub(crate) fn new(zone: &'a Zone, format: Option<&'a str>, modified: Timestamp) -> Self {
        let (notice, has_assumed_year, last_minute) = Default::default();
        Self { zone, format, modified, notice, has_assumed_year, last_minute }
    }

    pub(crate) fn has_format(&self) -> bool {
        self.format.is_some()
    }

    pub(crate) fn zone_notice(&self) -> Option<String> {
        self.notice.get().cloned()
    }

    /// Parses a timestamp at the start of `text`, and returns the text after it too. Tries
    /// `time_format` first, then the common formats, which other streams may use.
    #[inline(always)]
    pub(crate) fn read<'t>(&self, text: &'t [u8]) -> Option<(Timestamp, &'t [u8])> {
        if self.format.is_some()
            && let Some(own) = self.read_with_format(text)
        {
            return Some(own);
        }
        let Some(known) = self.read_in_last_minute(text) else { return self.read_common(text) };
        Some(known)
    }

    #[inline(never)]
    fn read_common<'t>(&self, text: &'t [u8]) -> Option<(Timestamp, &'t [u8])> {
        let (ends_in_clock, found) = PATTERNS.find(text)?;
        let time = self.resolve(&found)?;
        let (start, seconds) = text.split_at(text.len() - found.from_seconds);
        if ends_in_clock
            && let Some((second, _, offset, rest)) = seconds_and_offset(seconds)
            && rest.len() == found.rest.len()
            && time.as_second() > 0
            && start.len() <= 24
        {
            let last = &mut *self.last_minute.borrow_mut();
            start.clone_into(&mut last.text);
            (last.offset, last.second) = (offset, time.as_second() - second);
        }
        Some((time, found.rest))
    }

    #[inline(always)]
    fn read_in_last_minute<'t>(&self, text: &'t [u8]) -> Option<(Timestamp, &'t [u8])> {
        let last = self.last_minute.borrow();
        let (start, seconds) = text.split_at_checked(last.text.len())?;
        // Comparing a fixed length needs no call. The text has at most 24 bytes.
        let is_same = start.first_chunk::<12>()? == last.text.first_chunk()?
            && start.last_chunk::<12>()? == last.text.last_chunk()?;
        is_same.then_some(())?;
        let (second, nanos, offset, rest) = seconds_and_offset(seconds)?;
        Some((Timestamp::new(last.second + second, nanos).ok()?, rest))
            .filter(|_| offset == last.offset)
    }

    /// Parses the value of a key, which may be Unix time. `word` is the value up to its first space.
    pub(crate) fn read_value(&self, value: &[u8], word: &[u8]) -> Option<Timestamp> {
        let unix_time = || from_epoch(str::from_utf8(word).ok()?.parse().ok()?);
        self.read(value).map(|(time, _)| time).or_else(unix_time)
    }

    /// Like [`TimeParser::read`], but with `time_format` only.
    pub(crate) fn read_with_format<'t>(&self, text: &'t [u8]) -> Option<(Timestamp, &'t [u8])> {
        let (parsed, length) = BrokenDownTime::parse_prefix(self.format?, text).ok()?;
        let mut rest = Cursor(&text[length..]);
        let time = parsed.timestamp().or_else(|| {
            let date = parsed.to_date().ok();
            let (month, day) =
                date.map(|date| (date.month(), date.day())).or(parsed.month().zip(parsed.day()))?;
            let zone = parsed.offset().map(WrittenZone::Offset);
            self.resolve(&Found {
                year: date.map(|date| date.year().into()),
                month: month.into(),
                day: day.into(),
                time: parsed.to_time().ok(),
                zone: zone.or_else(|| WrittenZone::read(&mut rest)),
                ..Found::default()
            })
        });
        Some((time?, rest.0))
    }

    /// The instant that a pattern found, if any.
    pub(crate) fn resolve(&self, found: &Found) -> Option<Timestamp> {
        let Some(time) = found.time else { return found.unix_time };
        let in_year = |year: i32| {
            let date = Date::new(year as i16, found.month as i8, found.day as i8).ok()?;
            self.in_zone(date.to_datetime(time), found.zone)
        };
        if let Some(year) = found.year {
            return in_year(year);
        }
        self.has_assumed_year.set(true);
        // Allow a day's slack for a misconfigured zone. Go back eight years to find any Feb 29.
        let latest = self.modified.checked_add(jiff::SignedDuration::from_hours(24)).ok()?;
        let last_year = i32::from(self.zone.date_of(latest).year());
        (last_year - 8..=last_year).rev().filter_map(in_year).find(|time| *time <= latest)
    }

    fn in_zone(&self, civil: DateTime, zone: Option<WrittenZone>) -> Option<Timestamp> {
        match zone {
            None => self.zone.at(civil),
            Some(WrittenZone::Offset(offset)) => offset.to_timestamp(civil).ok(),
            Some(WrittenZone::Name(name)) => match jiff::tz::db().get(name) {
                Ok(zone) => zone.to_timestamp(civil).ok(),
                Err(_) => {
                    self.notice.get_or_init(|| {
                        format!("The log names the zone {name}, which this machine does not know, so its times go by `timezone`.")
                    });
                    self.zone.at(civil)
                }
            },
            Some(WrittenZone::Ambiguous(abbreviation, meanings)) => {
                let mut readings = meanings.iter().filter_map(|minutes| {
                    let offset = from_minutes(*minutes)?;
                    Some((offset, offset.to_timestamp(civil).ok()?))
                });
                let (usual, guess) = readings.clone().next()?;
                let own =
                    readings.find(|(offset, time)| self.zone.get().to_offset(*time) == *offset);
                if own.is_none() {
                    self.notice.get_or_init(|| {
                        format!(
                            "The log's zone {} has several meanings, and is read as UTC{usual}; to choose, set `timezone` on the source to the zone of the log.",
                            abbreviation.escape_ascii()
                        )
                    });
                }
                Some(own.map_or(guess, |(_, time)| time))
            }
        }
    }
}

/// The seconds, nanoseconds and offset that end a timestamp, and the text after them. `None` if it
/// has `AM` or `PM`, or a zone that takes a date to resolve.
#[inline(always)]
fn seconds_and_offset(text: &[u8]) -> Option<(i64, i32, Option<Offset>, &[u8])> {
    let mut cursor = Cursor(text);
    let (second, nanos) = cursor.seconds()?;
    let offset = match cursor.0 {
        [b' ', b'A' | b'P', b'M', ..] => return None,
        [b'Z', b' ', ..] => cursor.skip(b"Z").map(|_| Offset::UTC),
        _ => match WrittenZone::read(&mut cursor) {
            Some(WrittenZone::Offset(offset)) => Some(offset),
            Some(_) => return None,
            None => None,
        },
    };
    Some((second.into(), nanos, offset, cursor.0))
}

/// Converts Unix time in seconds, milliseconds, microseconds or nanoseconds, judged by magnitude.
fn from_epoch(number: f64) -> Option<Timestamp> {
    let scale =
        [1.0, 1e3, 1e6, 1e9].into_iter().find(|scale| (1e8..1e11).contains(&(number / scale)))?;
    Timestamp::from_microsecond((number / scale * 1e6).round() as i64).ok()
}
