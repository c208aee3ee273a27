//! What an index stores, in order to make a hit.

use serde::{Deserialize, Serialize};

use crate::corpus::DocAddress;
use crate::passage::Passage;
use crate::role::Role;

/// What an index stores for a chunk or a vector. For writing, `R` may be a reference.
#[derive(Serialize, Deserialize)]
pub(crate) enum Stored<R = Record> {
    /// Only the embedded index of words stores these, since it is brought up to date before each search.
    Record(R),
    Pointer(Pointer),
}

/// Where to find a chunk or a passage again. Its hit is made from what the source has at the time of the
/// search, so an index that is behind cannot show text that is gone, hidden or masked.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pointer {
    pub(crate) address: DocAddress,
    /// See [`ChunkEntry::digest`](super::ChunkEntry::digest) and [`VectorEntry::digest`](super::VectorEntry::digest).
    pub(crate) digest: u64,
    pub(crate) shortcut: Option<Box<Shortcut>>,
    pub(crate) has_about: bool,
    /// Why the document could not be read.
    pub(crate) failure: Option<String>,
}

/// A record that may be used once the file is seen to have all the text that it was made from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Shortcut {
    pub(crate) record: Record,
    /// The chunk, and then the earlier ones that have its heading or the start of its class.
    pub(crate) spans: Vec<Span>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Span {
    /// As in a [`Record`].
    pub(crate) lines: Option<(u64, u64)>,
    pub(crate) indent: usize,
    pub(crate) length: usize,
    pub(crate) digest: u64,
}

impl Stored {
    pub(crate) fn uri(&self) -> &str {
        match self {
            Self::Record(record) => &record.uri,
            Self::Pointer(pointer) => &pointer.address.uri,
        }
    }

    pub(crate) fn is_file(&self) -> bool {
        match self {
            Self::Record(record) => record.is_file,
            Self::Pointer(pointer) => pointer.address.is_file(),
        }
    }

    pub(crate) fn has_about(&self) -> bool {
        match self {
            Self::Record(record) => !record.about.is_empty(),
            Self::Pointer(pointer) => pointer.has_about,
        }
    }

    pub(crate) fn failure(&self) -> Option<&str> {
        match self {
            Self::Record(Record { failure, .. }) | Self::Pointer(Pointer { failure, .. }) => {
                failure.as_deref()
            }
        }
    }
}

/// All that a hit is made from, apart from a file's text.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) uri: String,
    pub(crate) title: String,
    pub(crate) about: String,
    pub(crate) role: Role,
    pub(crate) is_file: bool,
    pub(crate) is_converted: bool,
    pub(crate) is_prose: bool,
    /// Whether the document has other chunks.
    pub(crate) is_part: bool,
    /// The first and the last line.
    pub(crate) lines: Option<(u64, u64)>,
    /// Where the chunk starts in its first line, and its length, in bytes.
    pub(crate) indent: usize,
    pub(crate) length: usize,
    pub(crate) passages: Vec<Passage>,
    /// The text, unless it is cheap to read again.
    pub(crate) text: Option<String>,
    /// Why the document could not be read.
    pub(crate) failure: Option<String>,
}
