//! Collects the entries that a URI selects, across all the files of a stream.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use resourcery_core::{
    Body, Cancel, Error, Item, LazyText, OpenedText, PLAIN_TYPE, Result, Syntax, Version, Wanted,
    format_size,
};
use serde::{Deserialize, Serialize};

use super::filter::{Filter, Query};
use super::scan::{MAX_FULL_SCAN_BYTES, MAX_TIME_SKEW, Scan, Selected};
use super::segment::{Segment, Text};
use super::stream::{Stream, StreamFiles};

/// A compressed file over this size is skipped if its own and the next file's first timestamps put
/// it outside the time window.
const ALWAYS_UNPACK_BYTES: u64 = MAX_FULL_SCAN_BYTES / 16;

pub(super) struct Timeline {
    pub(super) stream: Arc<Stream>,
    /// The streams that the caller may not read.
    pub(super) forbidden: Vec<Arc<Stream>>,
    pub(super) query: Query,
}

/// State kept in the cursor, so that later parts see the same text as the first part.
#[derive(Serialize, Deserialize)]
struct Anchor {
    now_micros: i64,
    /// When reading from the end: the newest file's identity and its length at the first read.
    end: Option<(u32, u64)>,
}

fn rotated() -> Error {
    Error::invalid(
        "the log was rotated since the previous part was read; start again without `_part`",
    )
}

impl LazyText for Timeline {
    fn open(
        &self,
        mut wanted: Wanted,
        anchor: Option<&[u8]>,
        cancel: &Cancel,
    ) -> Result<OpenedText> {
        let fresh = Anchor { now_micros: Timestamp::now().as_microsecond(), end: None };
        let mut anchor = anchor.map_or(Ok(fresh), postcard::from_bytes).map_err(|_| rotated())?;
        let filter =
            self.query.at(Timestamp::from_microsecond(anchor.now_micros).map_err(|_| rotated())?);
        let mut files = self.stream.open(&self.forbidden, cancel)?;
        let untimed = if filter.has_times() { files.check_times()? } else { None };
        let mut zone_notices = files.zone_notices();
        let StreamFiles { segments, notices } = &mut files;
        notices.extend(untimed);
        if let Some((newest, _)) = anchor.end {
            segments.truncate(
                1 + segments
                    .iter()
                    .position(|segment| segment.identity == newest)
                    .ok_or_else(rotated)?,
            );
        }

        let (mut selected, mut indexes) = (Selected::default(), 0..segments.len());
        let mut has_skipped_by_time = false;
        while !wanted.is_met()
            && let Some(index) =
                if wanted.is_from_end() { indexes.next_back() } else { indexes.next() }
        {
            let (segment, next) = (&segments[index], segments.get(index + 1));
            let text = (!is_ruled_out(segment, next, &filter))
                .then(|| segment.text(&self.stream.unpack_cache, cancel));
            cancel.check()?;
            has_skipped_by_time |= filter.has_times()
                && segment.first_time.is_some()
                && text.as_ref().is_none_or(|text| {
                    text.as_ref().is_ok_and(|text| text.range.end > MAX_FULL_SCAN_BYTES)
                });
            let Some(Ok(text)) = text else {
                notices.extend(text.and_then(Result::err).map(|error| error.to_string()));
                selected.continue_entry_if(false);
                continue;
            };
            let mut end = text.range.end;
            if wanted.is_from_end() && next.is_none() {
                end = end.min(anchor.end.get_or_insert((segment.identity, end)).1);
            }
            let scan = Scan { end, ..scan(&self.stream, segment, &text, cancel) };
            if filter.has_times() || filter.level.is_some() {
                scan.select(&filter, &mut wanted, &self.stream.level_cache, &mut selected)?;
                zone_notices.extend(scan.parser.times.zone_notice());
            } else {
                selected.extents.push(&text, text.range.start..end)?;
                subtract_file(&text, end, &mut wanted, cancel)?;
            }
        }

        notices.extend(zone_notices.into_iter().filter(|_| filter.has_times()));
        let Selected { mut extents, has_levels, .. } = selected;
        let size = extents.finish(wanted.is_from_end())?;
        if size == 0 {
            notices.push(match filter.level.is_some() && !has_levels {
                true => {
                    "No entry here has a level that can be read; try `grep` instead.".to_owned()
                }
                false => "There are no such entries.".to_owned(),
            });
            let start = segments.iter().filter_map(|segment| segment.first_time).min();
            let start = start.filter(|start| filter.has_times() && filter.since < Some(*start));
            notices.extend(start.map(|start| format!("The log's files go back only to {start}.")));
            notices.extend(has_skipped_by_time.then(|| {
                format!(
                    "A log over {} is searched by time, which misses an entry that is over {MAX_TIME_SKEW:#} out of order; `grep` without a time reads every line.",
                    format_size(MAX_FULL_SCAN_BYTES)
                )
            }));
        }
        // The version omits the length: logs only grow, and the body's size already shows growth.
        let identities: Vec<u8> =
            segments.iter().flat_map(|segment| segment.identity.to_le_bytes()).collect();
        let version = Version {
            file: segments.first().map_or(0, |oldest| oldest.identity),
            content: crc32fast::hash(&identities),
        };
        let item = Item {
            modified: segments.last().and_then(|newest| newest.modified.try_into().ok()),
            is_text: Some(true),
            syntax: Some(Syntax::Log),
            notices: std::mem::take(notices),
            ..Item::new(Body::reader(extents, size, version)).with_type(PLAIN_TYPE)
        };
        let anchor =
            postcard::to_allocvec(&anchor).map_err(|error| Error::failed(error.to_string()))?;
        Ok(OpenedText { item, is_whole: !wanted.is_met(), anchor })
    }
}

fn scan<'a>(
    stream: &'a Stream,
    segment: &Segment,
    text: &'a Arc<Text>,
    cancel: &'a Cancel,
) -> Scan<'a> {
    Scan {
        text,
        end: text.range.end,
        identity: segment.identity,
        parser: stream.format.line_parser(segment.modified),
        has_times: segment.first_time.is_some(),
        cancel,
    }
}

/// Whether the time filter lets a file be skipped without being read.
fn is_ruled_out(segment: &Segment, next: Option<&Segment>, filter: &Filter) -> bool {
    let is_well_before = |a: Option<Timestamp>, b: Option<Timestamp>| {
        a.zip(b).is_some_and(|(a, b)| b.duration_since(a) > MAX_TIME_SKEW)
    };
    let is_outside = is_well_before(filter.until, segment.first_time)
        || is_well_before(next.and_then(|next| next.first_time), filter.since);
    let is_costly = !segment.is_plain() && segment.size > ALWAYS_UNPACK_BYTES;
    // A damaged file looks blank, and only unpacking it gives the notice that it is left out.
    let is_untimed = segment.first_time.is_none() && (segment.is_plain() || !segment.is_blank);
    filter.has_times() && (is_untimed || (is_costly && is_outside))
}

/// Subtracts a whole file from `wanted`. Counts lines only when reading from the end, and only
/// until `wanted` is met.
fn subtract_file(text: &Text, mut end: u64, wanted: &mut Wanted, cancel: &Cancel) -> Result<()> {
    const STEP_BYTES: u64 = 32 * 1024;
    while wanted.is_from_end() && !wanted.is_met() && end > text.range.start {
        cancel.check()?;
        let start = end.saturating_sub(STEP_BYTES).max(text.range.start);
        wanted.subtract(
            memchr::memchr_iter(b'\n', &text.read(start..end)?).count() as u64,
            end - start,
        );
        end = start;
    }
    wanted.subtract(0, end.saturating_sub(text.range.start));
    Ok(())
}

/// The dates that have entries, newest first. In a large file, binary search skips to each day.
pub(super) fn dates(
    stream: &Stream,
    forbidden: &[Arc<Stream>],
    cancel: &Cancel,
) -> Result<Vec<String>> {
    let (zone, mut dates) = (&stream.format.zone, BTreeSet::new());
    for segment in stream
        .open(forbidden, cancel)?
        .segments
        .iter()
        .filter(|segment| segment.first_time.is_some())
    {
        cancel.check()?;
        let Ok(text) = segment.text(&stream.unpack_cache, cancel) else { continue };
        let scan = scan(stream, segment, &text, cancel);
        let (mut from, mut earliest) = (0, Some(Timestamp::MIN));
        while let Some(since) = earliest.take() {
            scan.visit_times(from..scan.end, |time| {
                dates.insert(zone.date_of(time));
                let is_next_day = scan.end > MAX_FULL_SCAN_BYTES && time >= since;
                if is_next_day {
                    earliest =
                        zone.date_of(time).tomorrow().ok().and_then(|day| zone.at(day.into()));
                }
                !is_next_day
            })?;
            from = earliest.map(|time| scan.search(time)).transpose()?.unwrap_or(from);
        }
    }
    Ok(dates.iter().rev().map(ToString::to_string).collect())
}
