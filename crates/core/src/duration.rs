//! Durations as a config spells them.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

/// A duration above zero, such as `500ms` or `1 day`.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let span: Span = text.to_lowercase().parse().ok()?;
    let time = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    Duration::try_from(time).ok().filter(|time| !time.is_zero())
}
