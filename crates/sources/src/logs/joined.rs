//! Presents a timeline as one seekable text, without copying it.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use resourcery_core::{Cancel, LogChunk, Result, Wanted, lock};

use super::file::LogFile;
use super::size_cache::Sizes;
use super::slice::{Piece, Slice};
use super::text::truncated;

/// Past this many runs, a slice's entries are found again when they are read, and not remembered.
const MAX_STORED_RUNS: usize = 100_000;
/// A longer slice has a huge entry, and so few runs.
const MAX_RECOMPUTED_BYTES: u64 = 8 * 1024 * 1024;
/// Readers go back a little, for the margins of masking.
const MAX_CACHED_BYTES: usize = 2 * 1024 * 1024;

#[derive(Default)]
pub(super) struct Joined {
    /// Each with its size, and after [`Joined::finish`] with its end in the text.
    runs: Vec<(Run, u64)>,
    position: u64,
    /// The text of the slices that were read last, by their indexes.
    cached: VecDeque<(usize, Vec<u8>)>,
    /// The request, if it is for a later part. Only that skips slices whose sizes are known, since
    /// a first part reads the text that it gathers.
    later_part: Option<Cancel>,
}

enum Run {
    Stored(Arc<LogFile>, Range<u64>),
    Recomputed(Slice),
}

impl Joined {
    pub(super) fn new(later_part: Option<Cancel>) -> Self {
        Self { later_part, ..Self::default() }
    }

    /// Adds the selected entries of `slice`, and subtracts them from `wanted`.
    pub(super) fn add(
        &mut self,
        slice: Slice,
        wanted: &mut Wanted,
        sizes: &mut Sizes,
        cancel: &Cancel,
    ) -> Result<()> {
        let (is_filtered, size) = (slice.scan.filter.is_any(), slice.size());
        if let ([piece], false) = (&slice.pieces[..], is_filtered) {
            self.push(&piece.file, piece.range.clone());
            return subtract_piece(piece, wanted, cancel);
        }
        let key =
            Vec::from_iter(slice.pieces.iter().map(|one| (one.file.identity, one.range.clone())));
        let known = match is_filtered {
            true => self.later_part.as_ref().and(sizes.get(&key).copied()),
            false => Some(size),
        };
        if let Some(kept) = known.filter(|_| !wanted.is_from_end() && size <= MAX_RECOMPUTED_BYTES)
        {
            wanted.subtract(0, kept);
            self.runs.extend((kept > 0).then_some((Run::Recomputed(slice), kept)));
            return Ok(());
        }
        let notices = lock(&slice.scan.notices).len();
        let (mut entries, mut kept) = (slice.entries(cancel)?, 0);
        if wanted.is_from_end() {
            entries.reverse();
        }
        let is_stored = self.runs.len() < MAX_STORED_RUNS || size > MAX_RECOMPUTED_BYTES;
        for entry in entries {
            wanted.subtract(entry.lines.into(), entry.bytes.end - entry.bytes.start);
            kept += entry.bytes.end - entry.bytes.start;
            if is_stored {
                self.push(&slice.pieces[entry.origin as usize].file, entry.bytes);
            }
        }
        // Each part must give the same notices, and `finish` removes a line end only from a stored run.
        let adds_line_end = |Piece { file, range, .. }: &Piece| {
            file.has_added_line_end && range.end == file.range.end
        };
        if lock(&slice.scan.notices).len() == notices && !slice.pieces.iter().any(adds_line_end) {
            sizes.insert(key, kept);
        }
        self.runs.extend((!is_stored && kept > 0).then_some((Run::Recomputed(slice), kept)));
        Ok(())
    }

    /// Adds a range, merging it with the previous range if the two are adjacent in either order.
    fn push(&mut self, file: &Arc<LogFile>, range: Range<u64>) {
        let size = range.end - range.start;
        match self.runs.last_mut() {
            Some((Run::Stored(own, last), total))
                if Arc::ptr_eq(own, file)
                    && (last.end == range.start || last.start == range.end) =>
            {
                (*last, *total) =
                    (last.start.min(range.start)..last.end.max(range.end), *total + size);
            }
            _ => self.runs.push((Run::Stored(file.clone(), range), size)),
        }
    }

    /// Prepares the text for reading, and returns its size.
    pub(super) fn finish(&mut self, is_reversed: bool) -> u64 {
        if is_reversed {
            self.runs.reverse();
        }
        if let Some((Run::Stored(file, range), size)) = self.runs.last_mut()
            && file.has_added_line_end
            && range.end == file.range.end
        {
            (range.end, *size) = (range.end - 1, *size - 1);
        }
        self.runs.iter_mut().fold(0, |start, (_, size)| {
            *size += start;
            *size
        })
    }

    /// Reads at the current position, from one run.
    fn next_bytes(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let index = self.runs.partition_point(|(_, end)| *end <= self.position);
        let Some((run, end)) = self.runs.get(index) else { return Ok(0) };
        let left = end - self.position;
        let length = buffer.len().min(left.try_into().unwrap_or(usize::MAX));
        let slice = match run {
            Run::Stored(file, range) => {
                return file.read_into(range.end - left, &mut buffer[..length]).map(|()| length);
            }
            Run::Recomputed(slice) => slice,
        };
        if !self.cached.iter().any(|(own, _)| *own == index) {
            while self.cached.len() > 1
                && self.cached.iter().map(|(_, text)| text.len()).sum::<usize>() > MAX_CACHED_BYTES
            {
                self.cached.pop_front();
            }
            // The reader checks for cancellation between reads, but one may span many skipped slices.
            let cancel = self.later_part.clone().unwrap_or_default();
            self.cached.push_back((index, slice.read(true, &cancel)?.text));
        }
        let text = self.cached.iter().find(|(own, _)| *own == index).map(|(_, text)| text);
        let rest = text.and_then(|text| text.get(text.len().checked_sub(left as usize)?..));
        buffer[..length].copy_from_slice(&rest.ok_or_else(truncated)?[..length]);
        Ok(length)
    }
}

/// Subtracts all of `piece` from `wanted`. Counts lines only when reading from the end, and only
/// until `wanted` is met.
fn subtract_piece(
    Piece { file, range, .. }: &Piece,
    wanted: &mut Wanted,
    cancel: &Cancel,
) -> Result<()> {
    const STEP_BYTES: u64 = 32 * 1024;
    let mut end = range.end;
    while wanted.is_from_end() && !wanted.is_met() && end > range.start {
        cancel.check()?;
        let start = end.saturating_sub(STEP_BYTES).max(range.start);
        let lines = memchr::memchr_iter(b'\n', &file.read(start..end)?).count();
        wanted.subtract(lines as u64, end - start);
        end = start;
    }
    wanted.subtract(0, end - range.start);
    Ok(())
}

impl Read for Joined {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.next_bytes(buffer).map_err(io::Error::other)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Joined {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => {
                self.runs.last().map_or(0, |(_, end)| *end).checked_add_signed(step)
            }
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
