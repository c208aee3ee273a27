//! The events that a URI selects, as text or as entries.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use resourcery_core::{
    Cancel, Item, LazyText, OpenedLog, OpenedText, PLAIN_TYPE, Result, Syntax, Wanted, format_size,
};
use resourcery_loglines::{Format, Zone};

use super::api::Stream;
use super::entries::EventLog;
use super::feed::{Backward, Feed, Line, MAX_TEXT_BYTES, Seen, Selection, time};
use crate::logs::filter::{self, Filter, Query};

/// CloudWatch accepts events with a timestamp up to two hours in the future.
const MAX_FUTURE_MS: i64 = 2 * 60 * 60 * 1000;

pub(super) struct Events {
    pub(super) selection: Selection,
    pub(super) query: Query,
}

impl Events {
    /// The time of the first read, the filter as of then, and the milliseconds to fetch. A later
    /// part that `is_pinned` has no events that are newer than the first part.
    fn plan(&self, anchor: Option<&[u8]>, is_pinned: bool) -> (i64, Filter, (i64, i64)) {
        let first = anchor.and_then(|bytes| time(i64::from_le_bytes(bytes.try_into().ok()?)));
        let now = first.unwrap_or_else(Timestamp::now).as_millisecond();
        let filter = self.query.at(time(now).unwrap_or_default());
        let start = filter.since.map_or(0, Timestamp::as_millisecond).max(0);
        let latest = if first.is_some() && is_pinned { now } else { now + MAX_FUTURE_MS };
        let end = filter.until.map_or(latest, |until| latest.min(until.as_millisecond() - 1));
        (now, filter, (start, end))
    }
}

impl LazyText for Events {
    fn open(
        &self,
        mut wanted: Wanted,
        anchor: Option<&[u8]>,
        cancel: &Cancel,
    ) -> Result<OpenedText> {
        let (now, filter, span) = self.plan(anchor, wanted.is_from_end());
        let (mut text, mut notices) = (String::new(), Vec::new());
        let (Seen { has_events, has_levels }, is_whole) = if wanted.is_from_end() {
            let mut windows = Backward::new(&self.selection, span, now);
            while !wanted.is_met()
                && let Some(lines) = cancel.wait_for(windows.next())?
            {
                let earlier = String::from_iter(lines.iter().map(Line::text));
                let lines = earlier.split_inclusive('\n').rev();
                lines.for_each(|line| wanted.subtract(1, line.len() as u64));
                text = earlier + &text;
            }
            (windows.seen, !wanted.is_met())
        } else {
            let max_bytes = wanted.bytes().min(MAX_TEXT_BYTES as u64) as usize;
            let mut feed = Feed::new(&self.selection, span);
            let (lines, is_cut) = cancel.wait_for(feed.take(max_bytes))?;
            let last = lines.last().filter(|_| is_cut && max_bytes == MAX_TEXT_BYTES);
            notices.extend(last.and_then(|line| time(line.millis)).map(|time| {
                let limit = format_size(MAX_TEXT_BYTES as u64);
                format!("Only the first {limit} were fetched. For the rest, read it with since={time:.3}")
            }));
            text.extend(lines.into_iter().map(|line| line.text()));
            (feed.seen, !is_cut)
        };
        notices
            .extend(text.is_empty().then(|| filter.empty_notice(has_levels || !has_events).into()));
        let item =
            Item { syntax: Some(Syntax::Log), notices, ..Item::text(text).with_type(PLAIN_TYPE) };
        Ok(OpenedText { item, is_whole, anchor: now.to_le_bytes().into() })
    }

    fn open_log(&self, anchor: Option<&[u8]>, _: &Cancel) -> Result<OpenedLog> {
        let (now, filter, span) = self.plan(anchor, true);
        let log = Arc::new(EventLog::new(self.selection.clone(), filter, span, now));
        Ok(OpenedLog { log, anchor: now.to_le_bytes().into() })
    }

    fn format(&self) -> Format {
        Format::in_zone(Zone::utc())
    }
}

/// The days from the first event of each stream to its last, newest first.
pub(super) fn dates(streams: &[Stream], zone: &Zone) -> Vec<String> {
    let date = |millis: Option<i64>| Some(zone.date_of(time(millis?)?));
    let spans = streams.iter().filter_map(|stream| date(stream.first).zip(date(stream.last)));
    let days = spans.flat_map(|(first, last)| filter::days(first, last));
    days.collect::<BTreeSet<_>>().iter().rev().map(ToString::to_string).collect()
}
