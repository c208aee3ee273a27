//! A log as entries, which tables and patterns are made from.

use std::sync::Arc;

use resourcery_loglines::Entry;

use super::table::{Column, Figures, Partials, Query};
use crate::{Cancel, Error, Mask, Result};

/// The entries that a URI selects.
pub trait Log: Send + Sync {
    /// The entries in chunks, from the first chunk or from the last. The iterator may block.
    fn chunks<'a>(&'a self, is_from_end: bool, cancel: &'a Cancel) -> LogChunks<'a>;

    /// The chunks from the one with this [`LogChunk::start`] on. A caller may have forged it.
    fn chunks_from<'a>(&'a self, _start: &[u8], _cancel: &'a Cancel) -> Result<LogChunks<'a>> {
        Err(Error::changed())
    }

    /// The fields, if the log knows them without reading every entry. One that is nested, or that
    /// repeats the time, the level or the message, is sparse.
    fn fields(&self) -> Option<Vec<Column>> {
        None
    }

    /// Does as much of a question as the log's store can. It may block.
    fn delegate(&self, _question: LogQuestion) -> Result<Option<(Arc<dyn Log>, Query)>> {
        Ok(None)
    }

    /// For the statistics of the question's columns: a sample of the entries that pass its filters,
    /// and what the store knows about all of them. `None` if they are to be read. It may block.
    fn figures(&self, _question: LogQuestion) -> Result<Option<(Arc<dyn Log>, Figures)>> {
        Ok(None)
    }

    /// What the chunks so far have left out or assumed. If they have had no entry, it says why.
    fn notices(&self, _is_empty: bool) -> Vec<String> {
        Vec::new()
    }
}

/// A question to a log's table. [`Log::delegate`] returns another log, and the query that makes the
/// answer from that one. Its entries are masked and taken apart like any others.
#[derive(Clone, Copy)]
pub struct LogQuestion<'a> {
    pub query: &'a Query,
    /// The store sees unmasked values, so it must not decide anything that this would change.
    pub mask: &'a Mask,
    /// Whether `grep` or `omit` comes first, so that no entry may stand for others.
    pub needs_entries: bool,
    pub cancel: &'a Cancel,
}

pub struct OpenedLog {
    pub log: Arc<dyn Log>,
    /// The state that reproduces these entries.
    pub anchor: Vec<u8>,
}

pub type LogChunks<'a> = Box<dyn Iterator<Item = Result<Arc<dyn LogChunk>>> + 'a>;

/// Consecutive entries, which can be read on any thread.
pub trait LogChunk: Send + Sync {
    /// Without `needs_text`, the text may be left empty.
    fn read(&self, needs_text: bool, cancel: &Cancel) -> Result<Entries>;

    /// Where a later part can start with this chunk, if it can. It must hold no secret.
    fn start(&self) -> Option<Vec<u8>> {
        None
    }
}

#[derive(Clone, Default)]
pub struct Entries {
    /// The lines of all entries, in order.
    pub text: Vec<u8>,
    pub list: Vec<Entry>,
    /// The name of each [`Entry::origin`]. Other text than a log source's has none.
    pub streams: Vec<Arc<str>>,
    /// One for each entry, if they stand for groups of entries.
    pub partials: Vec<Partials>,
}

impl LogChunk for Entries {
    fn read(&self, _: bool, _: &Cancel) -> Result<Entries> {
        Ok(self.clone())
    }
}
