//! The entries that a URI selects from the files of some streams, as text or in chunks.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use resourcery_core::{
    Body, Cancel, Error, Item, LazyText, Log, LogChunk, LogChunks, OpenedLog, OpenedText,
    PLAIN_TYPE, Result, Syntax, Wanted, hash, lock,
};
use resourcery_loglines::Format;

use super::anchor::{Anchor, Pinning};
use super::file_set::{FileSet, MAX_FULL_SCAN_BYTES};
use super::filter::Query;
use super::joined::Joined;
use super::segment::check_times;
use super::stream::{MAX_FILES, Stream};
use super::sweep::Sweep;

pub(super) struct Timeline {
    /// At least one. They have the same format.
    pub(super) streams: Vec<Arc<Stream>>,
    /// The streams that the caller may not read.
    pub(super) forbidden: Vec<Arc<Stream>>,
    pub(super) query: Query,
}

impl Timeline {
    /// Opens the files. Also returns the anchor for a later part.
    fn files(
        &self,
        anchor: Option<&[u8]>,
        pinning: Pinning,
        cancel: &Cancel,
    ) -> Result<(FileSet, Vec<u8>)> {
        let (mut anchor, is_several) = (Anchor::parse(anchor)?, self.streams.len() > 1);
        let filter = self.query.at(anchor.now()?);
        let (mut all, mut notices, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for stream in &self.streams {
            let mut segments = match stream.open(&self.forbidden, &mut notices, cancel) {
                Err(error) if error.is_not_found() && is_several => {
                    notices.push(format!("The stream `{}` has no file at present.", stream.name));
                    Vec::new()
                }
                opened => opened?,
            };
            // The globs of two streams may match the same file.
            segments.retain(|segment| !is_several || seen.insert(segment.identity));
            if seen.len() > MAX_FILES {
                return Err(Error::failed(format!(
                    "the streams have over the limit of {MAX_FILES} files; read them one by one"
                )));
            }
            all.push(segments);
        }
        if filter.has_times() {
            notices.extend(check_times(all.iter().flatten(), "left out")?);
        } else if is_several {
            notices.extend(check_times(all.iter().flatten(), "not interleaved").ok().flatten());
        }
        anchor.pin(&mut all, pinning)?;
        let files = FileSet::new(self.streams.iter().cloned().zip(all), filter, cancel)?;
        let shows_times = filter.has_times() || is_several || pinning == Pinning::All;
        notices.extend(files.zone_notices().filter(|_| shows_times));
        lock(&files.scan.notices).extend(notices);
        Ok((files, anchor.to_bytes()?))
    }

    /// The dates that have entries, newest first. In a large file, binary search skips to each day.
    pub(super) fn dates(&self, cancel: &Cancel) -> Result<Vec<String>> {
        let ((files, _), zone) = (self.files(None, Pinning::None, cancel)?, self.format().zone);
        let mut dates = BTreeSet::new();
        for index in 0..files.len() {
            let file = files.open(index, cancel)?;
            let (mut from, mut earliest) = (0, file.has_times.then_some(Timestamp::MIN));
            while let Some(since) = earliest.take() {
                file.visit_times(from, cancel, |time| {
                    dates.insert(zone.date_of(time));
                    let is_next_day = file.range.end > MAX_FULL_SCAN_BYTES && time >= since;
                    if is_next_day {
                        earliest =
                            zone.date_of(time).tomorrow().ok().and_then(|day| zone.at(day.into()));
                    }
                    !is_next_day
                })?;
                from = earliest.map(|time| file.search(time, cancel)).transpose()?.unwrap_or(from);
            }
        }
        Ok(dates.iter().rev().map(ToString::to_string).collect())
    }
}

impl LazyText for Timeline {
    fn open(
        &self,
        mut wanted: Wanted,
        anchor: Option<&[u8]>,
        cancel: &Cancel,
    ) -> Result<OpenedText> {
        let (is_from_end, is_later_part) = (wanted.is_from_end(), anchor.is_some());
        let pinning = if is_from_end { Pinning::Ends } else { Pinning::None };
        let (files, anchor) = self.files(anchor, pinning, cancel)?;
        let mut sweep = Sweep::new(&files, is_from_end, !files.scan.filter.is_any(), cancel)?;
        let Stream { size_cache, hasher, .. } = &*self.streams[0];
        let stamp = (!is_from_end).then(|| files.stamp(hasher));
        let mut sizes = stamp.map(|stamp| size_cache.take(stamp)).unwrap_or_default();
        let mut text = Joined::new(is_later_part.then(|| cancel.clone()));
        while !wanted.is_met()
            && let Some(slice) = sweep.next()?
        {
            text.add(slice, &mut wanted, &mut sizes, cancel)?;
        }
        if let Some(stamp) = stamp {
            size_cache.put(stamp, sizes);
        }
        // A file that cannot be unpacked changes the text, and only its notice shows that.
        let stamp = stamp.map(|stamp| hash((stamp, files.notices(false))) as u32);
        let size = text.finish(is_from_end);
        let item = Item {
            modified: files.modified().and_then(|time| time.try_into().ok()),
            is_text: Some(true),
            syntax: Some(Syntax::Log),
            notices: files.notices(size == 0),
            ..Item::new(Body::reader(text, size, files.version()).with_stamp(stamp))
                .with_type(PLAIN_TYPE)
        };
        Ok(OpenedText { item, is_whole: !wanted.is_met(), anchor })
    }

    fn open_log(&self, anchor: Option<&[u8]>, cancel: &Cancel) -> Result<OpenedLog> {
        let (files, anchor) = self.files(anchor, Pinning::All, cancel)?;
        Ok(OpenedLog { log: Arc::new(Slices(files)), anchor })
    }

    fn format(&self) -> Format {
        self.streams.first().map(|stream| stream.format.clone()).unwrap_or_default()
    }
}

struct Slices(FileSet);

impl Log for Slices {
    fn chunks<'a>(&'a self, is_from_end: bool, cancel: &'a Cancel) -> LogChunks<'a> {
        let mut sweep = match Sweep::new(&self.0, is_from_end, false, cancel) {
            Ok(sweep) => sweep,
            Err(error) => return Box::new([Err(error)].into_iter()),
        };
        let slices = std::iter::from_fn(move || sweep.next().transpose());
        Box::new(slices.map(|slice| Ok(Arc::new(slice?) as Arc<dyn LogChunk>)))
    }

    fn notices(&self, is_empty: bool) -> Vec<String> {
        self.0.notices(is_empty)
    }
}
