//! Lets a hit in a long file be made from a few of its lines, if those have not changed.

use super::{ChunkEntry, Entry, Record, Shortcut, Span};

/// A file of up to so many chunks is as quickly read whole.
const SHORT_CHUNKS: usize = 2;

impl Span {
    fn of(chunk: &ChunkEntry) -> Self {
        let Record { lines, indent, length, .. } = chunk.record;
        Self { lines, indent, length, digest: chunk.digest() }
    }
}

impl Entry<'_> {
    /// One for each chunk, or none if the document is short, or is not a plain file.
    pub(crate) fn shortcuts(&self) -> impl Iterator<Item = Shortcut> {
        let is_long = self.chunks.len() > SHORT_CHUNKS;
        // The sections around the current passage, outermost first, each with the chunk of its start.
        let mut around = Vec::<(&str, usize)>::new();
        let plain = self.chunks.iter().filter(move |chunk| is_long && chunk.record.text.is_none());
        plain.enumerate().map(move |(at, chunk)| {
            let mut needed = vec![at];
            for section in chunk.record.passages.iter().map(|passage| &*passage.section) {
                let is_around = |outer: &str| {
                    section
                        .strip_prefix(outer)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
                };
                around.retain(|(outer, _)| is_around(outer));
                if !section.is_empty() && around.last().is_none_or(|(inner, _)| *inner != section) {
                    around.push((section, at));
                }
                needed.extend(around.iter().map(|(_, start)| *start));
            }
            needed.sort_unstable_by(|a, b| b.cmp(a));
            needed.dedup();
            let spans = needed.into_iter().map(|at| Span::of(&self.chunks[at])).collect();
            Shortcut { record: chunk.record.clone(), spans }
        })
    }
}
