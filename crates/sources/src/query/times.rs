//! Comparing times that SQLite holds as text.

use std::cmp::Ordering;

/// `time` without a `Z`, and as a date if it is midnight.
pub(super) fn without_midnight(time: &str) -> &str {
    let time = time.trim_end_matches('Z');
    time.strip_suffix("00:00:00").and_then(|day| day.strip_suffix(['T', ' '])).unwrap_or(time)
}

/// Times have a `T` and may have a `Z`, whereas people and SQLite's own functions write neither.
pub(super) fn compare_times(one: &str, other: &str) -> Ordering {
    let spaced = |byte| if byte == b'T' { b' ' } else { byte };
    let [one, other] = [one, other].map(|time| without_midnight(time).bytes().map(spaced));
    one.cmp(other)
}
