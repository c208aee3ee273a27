//! One open file of a timeline: reading its lines, and finding entries in it by offset or by time.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use resourcery_core::{Cancel, Result};
use resourcery_loglines::{Layout, LineParser};

use super::segment::Segment;
use super::stream::Stream;
use super::text::Text;

/// The first read size when looking for one entry, and the last when reading many.
const PROBE_BYTES: u64 = 2 * 1024;
const WINDOW_BYTES: u64 = 1024 * 1024;
/// How much of the file's start decides its [`Layout`], and how much of a line is always parsed.
const SAMPLE_BYTES: u64 = 16 * 1024;

pub(super) struct LogFile {
    pub(super) stream: Arc<Stream>,
    pub(super) identity: u32,
    pub(super) modified: Timestamp,
    pub(super) has_times: bool,
    text: Arc<Text>,
    /// The offsets of its lines: those in `text`, and after them those of `appended`.
    pub(super) range: Range<u64>,
    /// The lines at the start of the next file that continue this one's last entry, and any line
    /// end that is missing.
    appended: Vec<u8>,
    /// Whether the last byte is a line end that no file has.
    pub(super) has_added_line_end: bool,
    layout: OnceLock<Layout>,
}

/// Where an entry starts, and its time.
pub(super) type Start = (u64, Option<Timestamp>);

impl LogFile {
    /// The lines at `stored` in `text`, followed by `continuation`.
    pub(super) fn new(
        stream: Arc<Stream>,
        segment: &Segment,
        (text, stored): (Arc<Text>, Range<u64>),
        continuation: &[u8],
    ) -> Result<Self> {
        let mut last = *b"\n";
        if !stored.is_empty() {
            text.read_into(stored.end - 1, &mut last)?;
        }
        let is_open = last != *b"\n";
        let mut appended = [&b"\n"[..usize::from(is_open)], continuation].concat();
        let has_added_line_end = continuation.last().map_or(is_open, |last| *last != b'\n');
        appended.extend((has_added_line_end && !continuation.is_empty()).then_some(b'\n'));
        Ok(Self {
            stream,
            identity: segment.identity,
            modified: segment.modified,
            has_times: segment.first_time.is_some(),
            text,
            range: stored.start..stored.end + appended.len() as u64,
            appended,
            has_added_line_end,
            layout: OnceLock::new(),
        })
    }

    /// The bytes in `range`, clipped to the file.
    pub(super) fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.min(self.range.end).saturating_sub(range.start) as usize];
        self.read_into(range.start, &mut bytes).map(|()| bytes)
    }

    pub(super) fn read_into(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let stored_end = self.range.end - self.appended.len() as u64;
        let stored = stored_end.saturating_sub(offset).min(buffer.len() as u64);
        let (stored, rest) = buffer.split_at_mut(stored as usize);
        if !rest.is_empty() {
            let appended = &self.appended[offset.saturating_sub(stored_end) as usize..];
            rest.copy_from_slice(&appended[..rest.len()]);
        }
        self.text.read_into(offset, stored)
    }

    pub(super) fn parser(&self) -> LineParser<'_> {
        self.stream.format.line_parser(self.modified)
    }

    pub(super) fn layout(&self) -> Result<Layout> {
        if let Some(layout) = self.layout.get() {
            return Ok(*layout);
        }
        let head = self.read(self.range.start..self.range.start + SAMPLE_BYTES)?;
        let layout = Layout { has_times: self.has_times, ..Layout::of(&head, &self.parser()) };
        Ok(*self.layout.get_or_init(|| layout))
    }

    /// Calls `visit` with the offsets and the text of each line that starts in `range`, until it
    /// returns false. Of a line over [`WINDOW_BYTES`], the text is only the start.
    pub(super) fn visit_lines(
        &self,
        range: Range<u64>,
        mut read_size: u64,
        cancel: &Cancel,
        mut visit: impl FnMut(Range<u64>, &[u8]) -> bool,
    ) -> Result<()> {
        let end = range.end.min(self.range.end);
        // From one byte earlier, a line that starts exactly at `range.start` is the second one.
        let mut is_partial = range.start > self.range.start;
        let mut at = range.start.saturating_sub(1).max(self.range.start);
        while at < end {
            cancel.check()?;
            let (bytes, mut start) = (self.read(at..at + read_size.min(WINDOW_BYTES))?, 0);
            for stop in memchr::memchr_iter(b'\n', &bytes).map(|newline| newline + 1) {
                let offsets = at + start as u64..at + stop as u64;
                let goes_on =
                    std::mem::take(&mut is_partial) || visit(offsets, &bytes[start..stop]);
                if !goes_on || at + stop as u64 >= end {
                    return Ok(());
                }
                start = stop;
            }
            if start == 0 && (is_partial || read_size >= WINDOW_BYTES) {
                let next = self.next_line_start(at + bytes.len() as u64, cancel)?;
                if !std::mem::take(&mut is_partial) && !visit(at..next, &bytes) {
                    return Ok(());
                }
                at = next;
            }
            (at, read_size) = (at + start as u64, read_size.saturating_mul(4).min(WINDOW_BYTES));
        }
        Ok(())
    }

    /// The start of the line after the one that contains `offset`.
    fn next_line_start(&self, offset: u64, cancel: &Cancel) -> Result<u64> {
        for at in (offset..self.range.end).step_by(SAMPLE_BYTES as usize) {
            cancel.check()?;
            if let Some(end) = memchr::memchr(b'\n', &self.read(at..at + SAMPLE_BYTES)?) {
                return Ok(at + end as u64 + 1);
            }
        }
        Ok(self.range.end)
    }

    /// The first line in `range` that starts an entry whatever came before it.
    pub(super) fn first_start(&self, range: Range<u64>, cancel: &Cancel) -> Result<Option<Start>> {
        // Finding the layout would cost more than all else that a small file needs.
        if range.is_empty() {
            return Ok(None);
        }
        let (layout, parser) = (self.layout()?, self.parser());
        let (mut found, mut first_time) = (None, None);
        self.visit_lines(range.clone(), PROBE_BYTES, cancel, |offsets, line| {
            // An entry without a time would lose that of the entry before, so it is a last resort.
            let may_lack_time = !self.has_times || offsets.start - range.start > WINDOW_BYTES;
            let time = layout.certain_start(line, &parser, &mut first_time);
            found = time
                .filter(|time| time.is_some() || may_lack_time)
                .map(|time| (offsets.start, time));
            found.is_none()
        })?;
        Ok(found)
    }

    /// Binary-searches `range` for the first entry whose time `is_late`, or else its end.
    pub(super) fn first_late(
        &self,
        range: Range<u64>,
        is_late: impl Fn(Option<Timestamp>) -> bool,
        cancel: &Cancel,
    ) -> Result<u64> {
        let (mut unknown, mut late) = (range.clone(), range.end);
        // The start comes first, since a quiet file often has nothing before the time.
        let mut middle = range.start;
        while !unknown.is_empty() {
            match self.first_start(middle..unknown.end, cancel)? {
                Some((start, time)) if !is_late(time) => unknown.start = start + 1,
                Some((start, _)) => (unknown.end, late) = (middle, start),
                None => unknown.end = middle,
            }
            middle = unknown.start.midpoint(unknown.end);
        }
        Ok(late)
    }

    /// The latest time in the last few entries, so that one wrong clock does not mislead. `None` if
    /// they are far from the end.
    pub(super) fn last_time(&self) -> Result<Option<Timestamp>> {
        let parser = self.parser();
        for length in [PROBE_BYTES, SAMPLE_BYTES, WINDOW_BYTES] {
            let start = self.range.end.saturating_sub(length).max(self.range.start);
            let bytes = self.read(start..self.range.end)?;
            let mut lines = bytes.split(|byte| *byte == b'\n');
            if start > self.range.start {
                lines.next();
            }
            let times = lines.rev().filter_map(|line| parser.parse(line, true).time);
            if let Some(time) = times.take(5).max() {
                return Ok(Some(time));
            }
        }
        Ok(None)
    }

    /// Binary-searches for an offset shortly before the first entry at or after `time`.
    pub(super) fn search(&self, time: Timestamp, cancel: &Cancel) -> Result<u64> {
        let mut range = self.range.clone();
        while range.end - range.start > SAMPLE_BYTES {
            let middle = range.start.midpoint(range.end);
            // Use the median of five timestamps, so that one wrong clock does not mislead.
            let mut times = Vec::new();
            self.visit_times(middle, cancel, |time| {
                times.push(time);
                times.len() < 5
            })?;
            times.sort_unstable();
            match times.get(times.len() / 2) {
                Some(found) if *found < time => range.start = middle,
                _ => range.end = middle,
            }
        }
        Ok(range.start)
    }

    /// Calls `visit` with each time from the offset `from` on, until it returns false.
    pub(super) fn visit_times(
        &self,
        from: u64,
        cancel: &Cancel,
        mut visit: impl FnMut(Timestamp) -> bool,
    ) -> Result<()> {
        let parser = self.parser();
        self.visit_lines(from..self.range.end, PROBE_BYTES, cancel, |_, line| {
            parser.parse(line, true).time.is_none_or(&mut visit)
        })
    }
}
