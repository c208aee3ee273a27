//! Times such as `2024-01-31T09:30:00Z`, `31.01.2024`, `1/31/24 9:30 PM` and `31 Jan 2024`.

use super::{Read, Remark};
use crate::{DateOrder, Number, Time, TimeStyle};

/// Each month in English, German, French, Spanish, Italian, Dutch and Portuguese.
const MONTHS: [&str; 12] = [
    "january januar jänner janvier enero gennaio januari janeiro",
    "february februar février febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
];
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
/// Words within a date that add nothing.
const FILLERS: [&str; 11] = ["t", "at", "of", "de", "st", "nd", "rd", "th", "年", "月", "日"];
/// Hours from UTC. An abbreviation with several meanings, such as CST or IST, is not read.
const ZONES: [(&str, i64); 16] = [
    ("Z", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("WET", 0),
    ("WEST", 1),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("JST", 9),
    ("EST", -5),
    ("EDT", -4),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
];
/// A year of two digits is in the hundred years that start with this one.
pub(in crate::execute) const FIRST_SHORT_YEAR: i16 = 1950;
const MAX_BYTES: usize = 80;

#[derive(Clone, Copy)]
enum Part {
    /// A number, and how many digits it has.
    Digits(i16, usize),
    Month(i16),
}

#[inline]
pub(in crate::execute) fn parse(text: &str, order: DateOrder) -> Read<Time> {
    match text.split_at_checked(10).and_then(|(date, rest)| Some((iso_date(date)?, rest))) {
        Some((date, "")) => Some((date, None)),
        Some((date, rest)) => Some((at_clock(date, rest.strip_prefix(['T', ' ', '_'])?)?, None)),
        None => parse_spelled(text.strip_prefix('\'').unwrap_or(text), order),
    }
}

/// Exactly a date such as `2024-01-31`.
#[inline(always)]
pub(in crate::execute) fn iso_date(date: &str) -> Option<Time> {
    let [a, b, c, d, b'-', e, f, b'-', g, h] = *date.as_bytes() else { return None };
    let digits = [a, b, c, d, e, f, g, h].map(|byte| i16::from(byte) - i16::from(b'0'));
    let pair = |at: usize| digits[at] * 10 + digits[at + 1];
    let is_digits = digits.iter().all(|digit| (0..10).contains(digit));
    is_digits.then(|| Time::date(pair(0) * 100 + pair(2), pair(4) as i8, pair(6) as i8))?
}

fn parse_spelled(text: &str, order: DateOrder) -> Read<Time> {
    if text.len() > MAX_BYTES || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let Some((before, after)) = text.split_once(':') else { return date(text, order) };
    let (day, clock) = match before.bytes().rev().take_while(u8::is_ascii_digit).count() {
        // Web servers write `31/Jan/2024:09:30:00`.
        4 => (before, after),
        digits => text.split_at(before.len() - digits),
    };
    let is_year = |word: &str| word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_digit());
    let ((day, remark), clock) = match clock.rsplit_once(' ').filter(|(_, last)| is_year(last)) {
        // `date` writes `Wed Jan 31 09:30:00 UTC 2024`.
        Some((clock, year)) => (date(&format!("{day} {year}"), order)?, clock),
        None => (date(day, order)?, clock),
    };
    Some((at_clock(day, clock)?, remark))
}

fn date(text: &str, order: DateOrder) -> Read<Time> {
    use Part::{Digits, Month};
    let (parts, count) = parts(text)?;
    // Versions such as `1.2.10` are not dates.
    let may_be_short = |a: usize, b: usize| text.contains('/') || (a, b) == (2, 2);
    let (year, month, day) =
        match parts[..count] {
            [year @ Digits(_, 4), Digits(month, 1..=2) | Month(month), Digits(day, 1..=2)]
            | [Digits(day, 1..=2), Month(month), year]
            | [Month(month), Digits(day, 1..=2), year] => (year, month, day),
            [
                Digits(a, a_length @ 1..=2),
                Digits(b, b_length @ 1..=2),
                year @ Digits(_, length),
            ] if length == 4 || may_be_short(a_length, b_length) => {
                if order == DateOrder::DayFirst { (year, b, a) } else { (year, a, b) }
            }
            [year @ Digits(1900..2200, 4), Digits(month, 2) | Month(month)]
            | [Digits(month, 2) | Month(month), year @ Digits(1900..2200, 4)] => (year, month, 1),
            _ => return None,
        };
    let (year, remark) = match year {
        Digits(year @ 1000.., 4) => (year, None),
        Digits(year, 2) => {
            (FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR).rem_euclid(100), Some(Remark::ShortYear))
        }
        _ => return None,
    };
    Some((Time::date(year, month as i8, day as i8)?, remark))
}

/// The numbers and the month in a date, and how many of those there are.
fn parts(mut rest: &str) -> Option<([Part; 3], usize)> {
    let (mut parts, mut count) = ([Part::Month(0); 3], 0);
    if rest.starts_with(['-', '.']) {
        return None;
    }
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || ",./-".contains(c));
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
        let is_in_word = |c: char| if is_number { c.is_ascii_digit() } else { c.is_alphabetic() };
        let word;
        (word, rest) = rest.split_at(rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()));
        let part = if word.is_empty() {
            return rest.is_empty().then_some((parts, count));
        } else if is_number {
            Part::Digits(word.parse().ok()?, word.len())
        } else {
            let word = word.to_lowercase();
            let is_in = |names: &str| {
                word.len() >= 3 && names.split(' ').any(|name| name.starts_with(&word))
            };
            if FILLERS.contains(&&*word) || is_in(WEEKDAYS) {
                continue;
            }
            let mut months = (1..).zip(MONTHS).filter(|(_, names)| is_in(names));
            Part::Month(months.next().filter(|_| months.next().is_none())?.0)
        };
        *parts.get_mut(count)? = part;
        count += 1;
    }
}

/// Takes up to `max` digits off the start of `rest`. Returns their value and their count.
fn take_digits(rest: &mut &str, max: usize) -> Option<(i64, usize)> {
    let length = rest.bytes().take(max).take_while(u8::is_ascii_digit).count();
    let value = rest[..length].bytes().fold(0, |value, byte| value * 10 + i64::from(byte - b'0'));
    *rest = &rest[length..];
    (length > 0).then_some((value, length))
}

/// `date` at a time such as `9:30 PM` or `09:30:00.5+01:00`.
fn at_clock(date: Time, mut rest: &str) -> Option<Time> {
    let rest = &mut rest;
    let (mut hour, _) = take_digits(rest, 2)?;
    let mut after = |marks: &[char], max| match rest.strip_prefix(marks) {
        Some(digits) => {
            *rest = digits;
            take_digits(rest, max)
        }
        None => Some((0, 0)),
    };
    let ((minute, _), (second, second_digits)) = (after(&[':'], 2)?, after(&[':'], 2)?);
    let (fraction, places) = after(&['.', ','], 9)?;
    // `14.45` may be a quarter to three, and is not a fraction of a second.
    if places > 0 && second_digits == 0 {
        return None;
    }
    let mut zone = rest.trim_start();
    let half =
        |name: &str| zone.get(..name.len()).is_some_and(|own| own.eq_ignore_ascii_case(name));
    if let Some(name) = ["am", "pm", "a.m.", "p.m."].into_iter().find(|name| half(name)) {
        hour = Some(hour).filter(|hour| *hour <= 12)? % 12
            + if name.starts_with('p') { 12 } else { 0 };
        zone = zone[name.len()..].trim_start();
    }
    let (offset, style) =
        if zone.is_empty() { (0, TimeStyle::Local) } else { (offset(zone)?, TimeStyle::Utc) };
    let seconds = date.seconds + hour * 3600 + minute * 60 + second - offset;
    let nanos = fraction as u32 * 10u32.pow(9 - places as u32);
    (hour < 24 && minute < 60 && second <= 60).then_some(Time { seconds, nanos, style })
}

/// The seconds that a zone such as `Z`, `CET`, `+01:00` or `GMT+0100 (CET)` is ahead of UTC.
fn offset(zone: &str) -> Option<i64> {
    if let Some((_, hours)) = ZONES.iter().find(|(name, _)| *name == zone) {
        return Some(hours * 3600);
    }
    let signed = zone.trim_start_matches("GMT").trim_start_matches("UTC");
    let mut rest = signed.strip_prefix(['+', '-'])?;
    let (hours, _) = take_digits(&mut rest, 2)?;
    rest = rest.strip_prefix(':').unwrap_or(rest);
    let (minutes, _) = take_digits(&mut rest, 2).unwrap_or_default();
    let sign = if signed.starts_with('-') { -1 } else { 1 };
    let is_valid = hours < 24 && minutes < 60 && (rest.is_empty() || rest.starts_with([' ', '[']));
    is_valid.then_some(sign * (hours * 3600 + minutes * 60))
}

/// The time that a number stands for. The ranges do not overlap, and each covers recent decades.
pub(in crate::execute) fn of_number(number: Number) -> Read<Time> {
    const DAYS_FROM_1900: f64 = 25569.0;
    let at = |millis: f64, style| {
        let millis = millis.round() as i64;
        Time { seconds: millis / 1000, nanos: (millis % 1000) as u32 * 1_000_000, style }
    };
    let time = match number.to_f64() {
        // A spreadsheet counts days.
        days @ DAYS_FROM_1900..80_000.0 => {
            let style = if days.fract() == 0.0 { TimeStyle::Date } else { TimeStyle::Local };
            at(((days - DAYS_FROM_1900) * 86_400.0).round() * 1000.0, style)
        }
        digits @ 19e6..22e6 => {
            let digits = digits as i32;
            Time::date((digits / 10_000) as i16, (digits / 100 % 100) as i8, (digits % 100) as i8)?
        }
        seconds @ 1e8..1e10 => at(seconds * 1000.0, TimeStyle::Utc),
        millis @ 1e11..1e13 => at(millis, TimeStyle::Utc),
        _ => return None,
    };
    Some((time, Some(Remark::NumberAsTime)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::DateOrder::{DayFirst, MonthFirst};
    use super::*;

    fn read(text: &str, order: DateOrder) -> String {
        parse(text, order).map_or("-".into(), |(time, _)| time.to_string())
    }

    #[test]
    fn each_spelling_has_its_readings() {
        for (text, expected) in [
            ("2024-01-31", "2024-01-31"),
            ("9999-12-31", "9999-12-31"),
            ("2024/1/31", "2024-01-31"),
            ("2024年1月31日", "2024-01-31"),
            ("31 Jan 2024", "2024-01-31"),
            ("31-JAN-24", "2024-01-31"),
            ("1. März 2024", "2024-03-01"),
            ("Wednesday, January 31st, 2024", "2024-01-31"),
            ("2024-01", "2024-01-01"),
            ("2024-01-31T09", "2024-01-31T09:00:00"),
            ("2024-01-31 09:30:00.25", "2024-01-31T09:30:00.25"),
            ("2024-01-31T23:30:00-05", "2024-02-01T04:30:00Z"),
            ("2024-01-31 10:30:00 CET", "2024-01-31T09:30:00Z"),
            ("Jan 31, 2024 at 12:05 AM", "2024-01-31T00:05:00"),
            ("31/Jan/2024:10:30:00 +0100", "2024-01-31T09:30:00Z"),
            ("Wed Jan 31 09:30:00 UTC 2024", "2024-01-31T09:30:00Z"),
            ("2024-02-30", "-"),
            ("2024-01-31 09:30 IST", "-"),
            ("1.2.10", "-"),
            ("2024-01-31 14.45", "-"),
            ("09:30", "-"),
            ("1 jui 2024", "-"),
        ] {
            assert_eq!([read(text, DayFirst), read(text, MonthFirst)], [expected; 2], "{text}");
        }
        for (text, day_first, month_first) in [
            ("31.01.2024", "2024-01-31", "-"),
            ("1/31/99 9:30 pm", "-", "1999-01-31T21:30:00"),
            ("01/02/2024", "2024-02-01", "2024-01-02"),
        ] {
            assert_eq!([read(text, DayFirst), read(text, MonthFirst)], [day_first, month_first]);
        }
    }

    proptest! {
        #![proptest_config(crate::template::tests::seeded())]

        #[test]
        fn what_is_read_is_written_and_read_again(
            text in r"(20\d\d|[0-3]?\d|Mai|ä)([-./ ,:T](20\d\d|[0-2]?\d|Jan|pm|Z|\+01|é)){0,6}",
        ) {
            let written = read(&text, DayFirst);
            prop_assert_eq!(read(&written, MonthFirst), written);
        }
    }
}
