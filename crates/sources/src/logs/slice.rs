//! A stretch of a timeline: a piece of each file that has entries in it. It can be read on its own.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use jiff::{SignedDuration, Timestamp};
use resourcery_core::{Cancel, Entries, Error, LogChunk, Result, format_size, lock};
use resourcery_loglines::{Entry, Splitter};

use super::file::LogFile;
use super::filter::Filter;

/// About how much of one file a slice has.
pub(super) const BLOCK_BYTES: u64 = 256 * 1024;
/// The most text that is taken from one piece. Only a huge entry makes a piece so long.
const MAX_TEXT_BYTES: u64 = 64 * 1024 * 1024;
/// How far out of order an entry may be, and still be taken to have a right clock.
pub(super) const MAX_TIME_SKEW: SignedDuration = SignedDuration::from_mins(5);
const YEAR: SignedDuration = SignedDuration::from_hours(365 * 24);

/// The filter of one read, and what that read has noticed.
pub(super) struct Scan {
    pub(super) filter: Filter,
    pub(super) notices: Mutex<BTreeSet<String>>,
    /// Whether any entry had a level.
    pub(super) has_levels: AtomicBool,
}

/// Whole entries of one file.
pub(super) struct Piece {
    pub(super) file: Arc<LogFile>,
    pub(super) range: Range<u64>,
    /// Where in time its entries go if they have no time.
    pub(super) default_time: Timestamp,
}

pub(super) struct Slice {
    /// In the order of their files, which settles ties.
    pub(super) pieces: Vec<Piece>,
    pub(super) scan: Arc<Scan>,
}

impl Slice {
    pub(super) fn size(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.range.end - piece.range.start).sum()
    }

    /// The entries that pass the filter. They are merged by time, but those of one file keep their
    /// order. An entry's origin is the index of its piece.
    pub(super) fn entries(&self, cancel: &Cancel) -> Result<Vec<Entry>> {
        if let [piece] = &self.pieces[..] {
            return self.scan.entries_of(piece, cancel);
        }
        let mut all = Vec::new();
        for (origin, piece) in (0..).zip(&self.pieces) {
            let mut entries = self.scan.entries_of(piece, cancel)?.into_iter().peekable();
            let mut latest = Timestamp::MIN;
            while let Some(entry) = entries.next() {
                let time = entry.time.unwrap_or(piece.default_time);
                // One entry with a clock that is ahead must not hold back those after it.
                let next = entries.peek().and_then(|next| next.time).unwrap_or(time);
                let is_ahead = next >= latest && time.duration_since(next) > MAX_TIME_SKEW;
                latest = latest.max(if is_ahead { next } else { time });
                all.push((latest, Entry { origin, ..entry }));
            }
        }
        all.sort_by_key(|(time, _)| *time);
        Ok(all.into_iter().map(|(_, entry)| entry).collect())
    }

    /// The lines of `entries`, joined.
    fn text(&self, entries: &[Entry]) -> Result<Vec<u8>> {
        let mut spans: Vec<Option<Range<u64>>> = vec![None; self.pieces.len()];
        let mut size = 0;
        for Entry { bytes, origin, .. } in entries {
            spans[*origin as usize].get_or_insert(bytes.clone()).end = bytes.end;
            size += (bytes.end - bytes.start) as usize;
        }
        let read = |(piece, span): (&Piece, Option<Range<u64>>)| match span.unwrap_or(0..0) {
            span if span.end - span.start > MAX_TEXT_BYTES => Err(Error::invalid(format!(
                "an entry is over the limit of {}; leave it out with `since`, `until` or `level`",
                format_size(MAX_TEXT_BYTES)
            ))),
            span => Ok((span.start, piece.file.read(span)?)),
        };
        let mut texts: Vec<_> = self.pieces.iter().zip(spans).map(read).collect::<Result<_>>()?;
        if let [(_, whole)] = &mut texts[..]
            && whole.len() == size
        {
            return Ok(std::mem::take(whole));
        }
        let mut joined = Vec::with_capacity(size);
        for Entry { bytes, origin, .. } in entries {
            let (start, text) = &texts[*origin as usize];
            joined.extend_from_slice(
                &text[(bytes.start - start) as usize..(bytes.end - start) as usize],
            );
        }
        Ok(joined)
    }
}

impl LogChunk for Slice {
    fn read(&self, needs_text: bool, cancel: &Cancel) -> Result<Entries> {
        let (mut list, mut text) = (self.entries(cancel)?, Vec::new());
        if needs_text {
            text = self.text(&list)?;
            list.iter_mut().fold(0, |start, entry| {
                entry.move_to(start..start + entry.range().len());
                entry.range().end
            });
        }
        let streams = self.pieces.iter().map(|piece| piece.file.stream.name.clone()).collect();
        Ok(Entries { text, list, streams, ..Entries::default() })
    }
}

impl Scan {
    pub(super) fn new(filter: Filter) -> Self {
        Self { filter, notices: Mutex::default(), has_levels: AtomicBool::new(false) }
    }

    /// The entries of `piece` that pass the filter.
    fn entries_of(&self, Piece { file, range, .. }: &Piece, cancel: &Cancel) -> Result<Vec<Entry>> {
        let (key, cache) = ((file.identity, range.clone()), &file.stream.level_cache);
        let cached = self.filter.level.and_then(|_| cache.get(&key));
        if let Some(highest) = cached.filter(|highest| *highest < self.filter.level) {
            self.has_levels.fetch_or(highest.is_some(), Ordering::Relaxed);
            return Ok(Vec::new());
        }
        let (parser, mut splitter) = (file.parser(), Splitter::new(file.layout()?));
        file.visit_lines(range.clone(), range.end - range.start + 1, cancel, |offsets, line| {
            splitter.add(line, offsets, &parser);
            true
        })?;
        let mut entries = splitter.entries;
        if self.filter.level.is_some() {
            let highest = entries.iter().filter_map(|entry| entry.filter_level).max();
            self.has_levels.fetch_or(highest.is_some(), Ordering::Relaxed);
            // The end of a file may still change.
            if range.end + BLOCK_BYTES <= file.range.end {
                cache.insert(key, highest);
            }
        }
        let mut bounds = [self.filter.since, self.filter.until].into_iter().flatten();
        let is_earlier = bounds.any(|bound| file.modified.duration_since(bound) > YEAR);
        let year = (parser.has_assumed_year() && is_earlier).then(|| {
            let date = file.stream.format.zone.date_of(file.modified);
            format!("The log's times have no year, so they are read as within a year before the file's last write, on {date}.")
        });
        lock(&self.notices).extend(
            year.into_iter().chain(parser.zone_notice().filter(|_| self.filter.has_times())),
        );
        if self.filter.is_any() {
            entries.retain(|entry| self.filter.keeps(entry.time, entry.filter_level));
        }
        Ok(entries)
    }
}
