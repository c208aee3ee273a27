//! What is read from a segment once, for all snapshots that have the segment.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use tantivy::index::SegmentId;
use tantivy::{Searcher, SegmentReader};

use super::{Outcome, catch_panic, damaged};

pub(super) struct SegmentCache<T>(HashMap<SegmentId, Arc<OnceLock<Outcome<T>>>>);

impl<T> SegmentCache<T> {
    pub(super) fn new(searcher: &Searcher, previous: Option<&Self>) -> Self {
        let kept = |id| previous.and_then(|previous| previous.0.get(&id)).cloned();
        let ids = searcher.segment_readers().iter().map(SegmentReader::segment_id);
        Self(ids.map(|id| (id, kept(id).unwrap_or_default())).collect())
    }

    pub(super) fn get(
        &self,
        reader: &SegmentReader,
        read: impl FnOnce(&SegmentReader) -> Outcome<T>,
    ) -> Outcome<&T> {
        let cached = self.0.get(&reader.segment_id()).ok_or_else(damaged)?;
        cached.get_or_init(|| catch_panic(|| read(reader))).as_ref().map_err(Clone::clone)
    }
}
