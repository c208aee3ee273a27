//! Proof that a body still continues what was read of it.
//!
//! A version alone would refuse a log that was only appended to, and a copy of the file on another
//! replica. So a checksum of what was read travels along, and settles it when the version differs.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::text::Text;
use crate::{Error, Result};

/// How much is checksummed even before it is read. An edit to any file this short is noticed.
pub(super) const LOOKAHEAD: u64 = 4 * 1024 * 1024;
const CHUNK: u64 = 256 * 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Witness {
    version: Option<u32>,
    size: u64,
    covered: Range<u64>,
    checksum: u32,
}

impl Witness {
    /// Extends `earlier`, or starts afresh, so that it vouches for at least `read`.
    pub(super) fn cover(earlier: Option<Self>, text: &mut Text, read: Range<u64>) -> Result<Self> {
        let (version, size) = (text.body.version().map(|version| version.content), text.size());
        let (covered, checksum) = earlier
            .map_or((read.start..read.start, 0), |earlier| (earlier.covered, earlier.checksum));
        // Without a version, the checksum is all there is.
        let ahead = if version.is_some() { read.start.saturating_add(LOOKAHEAD) } else { size };
        let end = read.end.max(covered.end).max(ahead).min(size);
        let checksum = extend(checksum, text, covered.end..end)?;
        Ok(Self { version, size, covered: covered.start..end, checksum })
    }

    pub(super) fn verify(&self, text: &mut Text) -> Result<()> {
        let (version, size) = (text.body.version().map(|version| version.content), text.size());
        if version.is_some() && (version, size) == (self.version, self.size) {
            return Ok(());
        }
        let has_grown = size > self.size;
        let is_covered = size == self.size && self.covered.end == size;
        if (has_grown || is_covered) && extend(0, text, self.covered.clone())? == self.checksum {
            return Ok(());
        }
        Err(changed())
    }
}

pub(super) fn changed() -> Error {
    Error::invalid(
        "the content has changed since the previous part was read; start again without `_part`",
    )
}

fn extend(checksum: u32, text: &mut Text, range: Range<u64>) -> Result<u32> {
    let mut hasher = crc32fast::Hasher::new_with_initial(checksum);
    for at in (range.start..range.end.min(text.size())).step_by(CHUNK as usize) {
        text.cancel.check()?;
        // The checksum goes to the caller, who could work a secret out from it.
        hasher.update(&text.without_secrets(at..(at + CHUNK).min(range.end))?);
    }
    Ok(hasher.finalize())
}
