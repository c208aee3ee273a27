//! The files of one read of a timeline: when each begins and ends, and which of them are needed.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use resourcery_core::{Cancel, Result, Version, format_size, lock};

use super::file::LogFile;
use super::filter::Filter;
use super::rotation::origins;
use super::segment::Segment;
use super::slice::{BLOCK_BYTES, MAX_TIME_SKEW, Scan};
use super::stream::Stream;
use super::text::Text;

/// A file up to this size is scanned in full, so the order of its entries does not matter.
pub(super) const MAX_FULL_SCAN_BYTES: u64 = 8 * 1024 * 1024;
/// A compressed file over this size is skipped if its own first time and that of its next rotation
/// put it outside the time window.
const ALWAYS_UNPACK_BYTES: u64 = MAX_FULL_SCAN_BYTES / 16;

pub(super) struct FileSet {
    /// Stream by stream, each with its oldest file first.
    files: Vec<Member>,
    pub(super) scan: Arc<Scan>,
    /// Whether some entries were taken to be outside the time window without being read.
    has_skipped_by_time: AtomicBool,
}

struct Member {
    stream: Arc<Stream>,
    segment: Segment,
    /// A file without times stands where the file before it ends.
    first_time: Timestamp,
    /// The first time of the file that was started when this one was rotated.
    next_start: Option<Timestamp>,
    /// The first lines of that file, if they continue this one's last entry.
    continuation: Vec<u8>,
    /// How many of its own first bytes are the `continuation` of the file before.
    skipped: u64,
    opened: OnceLock<Arc<LogFile>>,
}

impl FileSet {
    pub(super) fn new(
        streams: impl Iterator<Item = (Arc<Stream>, Vec<Segment>)>,
        filter: Filter,
        cancel: &Cancel,
    ) -> Result<Self> {
        let (scan, has_skipped_by_time) = (Arc::new(Scan::new(filter)), AtomicBool::new(false));
        let mut set = Self { files: Vec::new(), scan, has_skipped_by_time };
        for (stream, segments) in streams {
            let first = set.files.len();
            set.files.extend(segments.into_iter().map(|segment| Member {
                stream: stream.clone(),
                first_time: segment.first_time.unwrap_or(Timestamp::MIN),
                segment,
                next_start: None,
                continuation: Vec::new(),
                skipped: 0,
                opened: OnceLock::new(),
            }));
            set.link(first, cancel)?;
        }
        Ok(set)
    }

    /// Relates each file of the stream that starts at the index `first` to the one before it.
    fn link(&mut self, first: usize, cancel: &Cancel) -> Result<()> {
        let origins = origins(self.files[first..].iter().map(|one| &*one.segment.path));
        let mut pairs = Vec::new();
        for index in first..self.len() {
            let first_time = self.files[index].segment.first_time;
            let is_rotation = |at: &usize| {
                self.files[*at].segment.first_time.is_some()
                    && origins[at - first] == origins[index - first]
            };
            if let Some(earlier) = (first..index).rev().find(is_rotation) {
                self.files[earlier].next_start = self.files[earlier].next_start.or(first_time);
                pairs.push((earlier, index));
            }
        }
        for index in first + 1..self.len() {
            if self.files[index].segment.first_time.is_none() {
                self.files[index].first_time = self.latest_time(index - 1, cancel)?;
            }
        }
        pairs.dedup_by_key(|(earlier, _)| *earlier);
        pairs.retain(|(_, later)| !self.files[*later].segment.lead.is_empty());
        let mut moved = Vec::new();
        for (earlier, later) in pairs {
            let follows = self.latest_time(earlier, cancel)? <= self.files[later].first_time;
            moved.extend(follows.then_some((earlier, later)));
        }
        for (earlier, later) in moved {
            let lead = std::mem::take(&mut self.files[later].segment.lead);
            self.files[later].skipped = lead.len() as u64;
            self.files[earlier].continuation = lead;
            // Either may have been opened for its last time.
            [earlier, later].into_iter().for_each(|at| drop(self.files[at].opened.take()));
        }
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        self.files.len()
    }

    pub(super) fn first_time(&self, index: usize) -> Timestamp {
        self.files[index].first_time
    }

    pub(super) fn last_time(&self, index: usize, cancel: &Cancel) -> Result<Timestamp> {
        let Member { segment, first_time, .. } = &self.files[index];
        let last = segment.first_time.map(|_| self.open(index, cancel)?.last_time()).transpose()?;
        Ok(last.flatten().map_or(*first_time, |last| last.max(*first_time)))
    }

    /// As [`FileSet::last_time`], but a compressed file ends where its next rotation starts.
    pub(super) fn latest_time(&self, index: usize, cancel: &Cancel) -> Result<Timestamp> {
        match &self.files[index] {
            Member { segment, next_start: Some(next), .. } if !segment.is_plain() => Ok(*next),
            _ => self.last_time(index, cancel),
        }
    }

    /// The files that the time filter does not rule out.
    pub(super) fn wanted(&self) -> impl Iterator<Item = usize> {
        let filter = &self.scan.filter;
        let is_well_before = |a: Option<Timestamp>, b: Option<Timestamp>| {
            a.zip(b).is_some_and(|(a, b)| b.duration_since(a) > MAX_TIME_SKEW)
        };
        (0..self.len()).filter(move |index| {
            let Member { segment, next_start, .. } = &self.files[*index];
            let is_outside = is_well_before(filter.until, segment.first_time)
                || is_well_before(*next_start, filter.since);
            let is_skipped =
                is_outside && !segment.is_plain() && segment.size > ALWAYS_UNPACK_BYTES;
            self.has_skipped_by_time.fetch_or(is_skipped, Ordering::Relaxed);
            // A damaged file looks blank, and only unpacking it gives the notice that it is left out.
            let is_untimed =
                segment.first_time.is_none() && (segment.is_plain() || !segment.is_blank);
            !(is_skipped || (filter.has_times() && is_untimed))
        })
    }

    /// A file that cannot be unpacked has no lines, and gets a notice.
    pub(super) fn open(&self, index: usize, cancel: &Cancel) -> Result<&Arc<LogFile>> {
        let Member { stream, segment, continuation, skipped, opened, .. } = &self.files[index];
        if let Some(file) = opened.get() {
            return Ok(file);
        }
        let text = segment.text(&stream.unpack_cache, cancel);
        cancel.check()?;
        let text = text.unwrap_or_else(|error| {
            lock(&self.scan.notices).insert(error.to_string());
            Arc::new(Text::default())
        });
        let stored = (text.range.start + skipped).min(text.range.end)..text.range.end;
        let file = LogFile::new(stream.clone(), segment, (text, stored), continuation)?;
        Ok(opened.get_or_init(|| Arc::new(file)))
    }

    /// The file, and the whole entries in it that may be within the time window.
    pub(super) fn window(
        &self,
        index: usize,
        cancel: &Cancel,
    ) -> Result<(Arc<LogFile>, Range<u64>)> {
        let (file, Filter { since, until, .. }) = (self.open(index, cancel)?, self.scan.filter);
        let Range { mut start, mut end } = file.range;
        if end > MAX_FULL_SCAN_BYTES && self.scan.filter.has_times() {
            self.has_skipped_by_time.store(true, Ordering::Relaxed);
            let entry_near = |time: Timestamp, skew, blocks| {
                let offset = file.search(time.saturating_add(skew).unwrap_or(time), cancel)?;
                let from = (offset / BLOCK_BYTES + blocks) * BLOCK_BYTES;
                let found = (from > 0).then(|| file.first_start(from..file.range.end, cancel));
                let found = found.transpose()?.unwrap_or(Some((file.range.start, None)));
                Result::<_>::Ok(found.map_or(file.range.end, |(offset, _)| offset))
            };
            start = since.map_or(Ok(start), |since| entry_near(since, -MAX_TIME_SKEW, 0))?;
            end = until.map_or(Ok(end), |until| entry_near(until, MAX_TIME_SKEW, 2))?;
        }
        Ok((file.clone(), start..end.max(start)))
    }

    /// It omits the lengths: logs only grow, and a body's size already shows growth.
    pub(super) fn version(&self) -> Version {
        let identities = self.files.iter().map(|one| one.segment.identity);
        let bytes = Vec::from_iter(identities.clone().flat_map(u32::to_le_bytes));
        Version { file: identities.take(1).sum(), content: crc32fast::hash(&bytes) }
    }

    /// Changes with the filter, and with any write to the files.
    pub(super) fn stamp(&self, hasher: &RandomState) -> u64 {
        let files = self.files.iter().map(|Member { stream, segment, .. }| {
            let Segment { path, version, size, is_recent, .. } = segment;
            (&stream.name, path.as_os_str(), version, size, is_recent.then(Timestamp::now))
        });
        hasher.hash_one((Vec::from_iter(files), self.scan.filter))
    }

    pub(super) fn modified(&self) -> Option<Timestamp> {
        self.files.iter().map(|one| one.segment.modified).max()
    }

    pub(super) fn zone_notices(&self) -> impl Iterator<Item = String> {
        self.files.iter().filter_map(|one| one.segment.zone_notice.clone())
    }

    /// What the read has left out or assumed so far, and if it `is_empty`, where it did not look.
    pub(super) fn notices(&self, is_empty: bool) -> Vec<String> {
        let Scan { filter, notices, has_levels } = &*self.scan;
        let mut notices = Vec::from_iter(lock(notices).iter().cloned());
        if !is_empty {
            return notices;
        }
        notices.push(filter.empty_notice(has_levels.load(Ordering::Relaxed)).to_owned());
        let start = self.files.iter().filter_map(|one| one.segment.first_time).min();
        let start = start.filter(|start| filter.has_times() && filter.since < Some(*start));
        notices.extend(start.map(|start| format!("The log's files go back only to {start}.")));
        notices.extend(self.has_skipped_by_time.load(Ordering::Relaxed).then(|| {
            format!(
                "A log over {} is searched by time, which misses an entry that is over {MAX_TIME_SKEW:#} out of order; `grep` without a time reads every line.",
                format_size(MAX_FULL_SCAN_BYTES)
            )
        }));
        notices
    }
}
