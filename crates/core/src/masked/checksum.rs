//! Checking that a file has not changed between two parts of a read.
//!
//! A version alone would refuse a log that has only grown, or a copy on another replica. So the
//! next-URI also holds a checksum of what was read, which decides when the version differs.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::reader::TextReader;
use crate::{Error, Result};

/// How far ahead the checksum reaches. Any edit to a file of this size is noticed.
pub(crate) const LOOKAHEAD: u64 = 4 * 1024 * 1024;
const CHUNK: u64 = 256 * 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ResumeChecksum {
    /// The body's stamp, or else its version.
    version: Option<u32>,
    size: u64,
    covered: Range<u64>,
    checksum: u32,
}

impl ResumeChecksum {
    /// Extends `earlier`, or starts a new checksum, to cover at least `read`.
    pub(crate) fn cover(
        earlier: Option<&Self>,
        reader: &mut TextReader,
        read: Range<u64>,
    ) -> Result<Self> {
        let (version, size) = (reader.body.version.map(|version| version.content), reader.size());
        let covered = earlier.map_or(read.start..read.start, |earlier| earlier.covered.clone());
        // Without a version, the checksum is all there is.
        let ahead = if version.is_some() { read.start.saturating_add(LOOKAHEAD) } else { size };
        let end = read.end.max(covered.end).max(ahead).min(size);
        let so_far = earlier.map_or(0, |earlier| earlier.checksum);
        let checksum = extend(so_far, reader, covered.end..end)?;
        Ok(Self {
            version: reader.body.stamp.or(version),
            size,
            covered: covered.start..end,
            checksum,
        })
    }

    pub(crate) fn verify(&self, reader: &mut TextReader) -> Result<()> {
        let (version, size) = (reader.body.version.map(|version| version.content), reader.size());
        // Each part opens more of a log, so its size does not tell whether it has changed.
        let stamp = reader.body.stamp;
        if (stamp.is_some() && stamp == self.version)
            || (version.is_some() && (version, size) == (self.version, self.size))
        {
            return Ok(());
        }
        // A log may also have grown by entries that this text does not have.
        let has_grown = size > self.size || (size == self.size && stamp.is_some());
        let is_covered = size == self.size && self.covered.end == size;
        if (has_grown || is_covered) && extend(0, reader, self.covered.clone())? == self.checksum {
            return Ok(());
        }
        Err(Error::changed())
    }
}

fn extend(checksum: u32, reader: &mut TextReader, range: Range<u64>) -> Result<u32> {
    let mut hasher = crc32fast::Hasher::new_with_initial(checksum);
    for at in (range.start..range.end.min(reader.size())).step_by(CHUNK as usize) {
        reader.cancel.check()?;
        // The checksum goes to the caller, who could work a secret out from it.
        hasher.update(&reader.without_secrets(at..(at + CHUNK).min(range.end))?);
    }
    Ok(hasher.finalize())
}
