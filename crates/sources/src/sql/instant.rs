//! Times as text in ISO 8601, which is how filters give them and SQLite mostly stores them.

use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::Pieces;

/// The name of [`sortable_time`] in SQLite.
pub(super) const SORTABLE_TIME: &str = "resourcery_sortable_time";
/// The length of each text that it gives.
pub(super) const SORTABLE_TIME_LEN: usize = "2024-01-15T09:30:00.000000000".len();

/// The time in `text`, in UTC if it has a zone.
pub(super) fn parse_time(text: &str) -> Option<DateTime> {
    // The standard also allows `20240115`, which may as well be a number.
    let pieces = Pieces::parse(text).ok().filter(|_| text.as_bytes().get(4) == Some(&b'-'))?;
    let time = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
    match pieces.to_numeric_offset() {
        Some(offset) => time.checked_sub(offset.duration_since(jiff::tz::Offset::UTC)).ok(),
        None => Some(time),
    }
}

/// One spelling for each instant, which sorts as the instant does and starts with each time cut.
pub(super) fn sortable_time(text: &str) -> Option<String> {
    parse_time(text).map(|time| format!("{time:.9}"))
}

/// The first moment of a cut such as `2024` or `2024-01-15T09`, in a form that all engines read.
pub(super) fn start_of_cut(text: &str) -> Option<String> {
    let rest = match text.len() {
        4 => "-01-01",
        7 => "-01",
        13 => ":00",
        _ => return None,
    };
    Some(format!("{text}{rest}")).filter(|whole| parse_time(whole).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_an_instant_is_the_same() {
        for text in [
            "2024-01-15",
            "2024-01-15 00:00:00.000",
            "2024-01-15T00:00Z",
            "2024-01-14T19:00:00-05:00",
        ] {
            assert_eq!(sortable_time(text).unwrap(), "2024-01-15T00:00:00.000000000");
        }
        for text in ["20240115", "2024-02-30", "now", "12:30", "15.01.2024", "2024-01-15 noon"] {
            assert_eq!(sortable_time(text), None, "{text}");
        }
    }
}
