//! Remembers how much of each slice passed the filter of a recent read. A later part can then find
//! its place in the text without parsing all the entries before it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Mutex;

use resourcery_core::lock;

const MAX_READS: usize = 16;

/// The bytes that passed, by the file identity and the offsets of each of a slice's pieces.
pub(super) type Sizes = HashMap<Vec<(u32, Range<u64>)>, u64>;

/// By the stamp of the files and the filter, most recently used last.
#[derive(Default)]
pub(super) struct SizeCache(Mutex<Vec<(u64, Sizes)>>);

impl SizeCache {
    pub(super) fn take(&self, stamp: u64) -> Sizes {
        let found = lock(&self.0).extract_if(.., |(own, _)| *own == stamp).last();
        found.map(|(_, sizes)| sizes).unwrap_or_default()
    }

    pub(super) fn put(&self, stamp: u64, sizes: Sizes) {
        let mut cache = lock(&self.0);
        cache.extend((!sizes.is_empty()).then_some((stamp, sizes)));
        if cache.len() > MAX_READS {
            cache.remove(0);
        }
    }
}
