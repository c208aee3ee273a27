//! What search needs from an index. The methods may block.
//!
//! An index holds either the words of chunks, or the vectors of passages. Its engine is embedded, or is
//! OpenSearch.

pub(crate) mod embedded;
mod entry;
pub(crate) mod opensearch;
mod score;
mod shortcut;
mod stored;
mod writer;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use entry::{ChunkEntry, Entry, VectorEntry, Zone};
use resourcery_core::{Cancel, Result, Uri};
pub(crate) use stored::{Pointer, Record, Shortcut, Span, Stored};
pub(crate) use writer::Writer;

use crate::corpus::{SearchDoc, TextKind};
use crate::digest::digest;
use crate::paths::PathFilter;
use crate::question::Question;
use crate::signature::Signature;
use crate::vector::Vector;

/// Increase this whenever the same files would produce a different index.
const FORMAT_VERSION: u32 = 7;
/// How many chunks of one document a [`Match`] has at most.
pub(crate) const BEST_CHUNKS: usize = 3;

/// An index of documents, as an update sees it.
pub(crate) trait Index: Send {
    /// The label of each document in `group`, or in none of `known_groups`, by [`Label::doc`].
    fn labels(&mut self, group: u64, known_groups: &[u64], cancel: &Cancel) -> Result<Labels>;

    /// The vectors that the index has for these values of [`VectorEntry::digest`].
    fn vectors(&mut self, digests: &[u64], cancel: &Cancel) -> Result<HashMap<u64, Vector>>;

    /// `is_new` says that the index has no other version of the document, which would be replaced.
    fn add(&mut self, label: Label, entry: &Entry, is_new: bool, cancel: &Cancel) -> Result<()>;

    /// Removes the document with this [`Label::doc`].
    fn remove(&mut self, doc: u64, cancel: &Cancel) -> Result<()>;

    /// Makes the changes so far searchable. An index that only this process searches returns a snapshot.
    fn commit(&mut self, cancel: &Cancel) -> Result<Option<Arc<dyn Snapshot>>>;

    /// Waits for background work, and frees what writing needed. Returns a snapshot if that changed.
    fn finish(&mut self) -> Result<Option<Arc<dyn Snapshot>>> {
        Ok(None)
    }
}

/// An index as a search sees it.
pub(crate) trait Snapshot: Send + Sync {
    /// Fails if the index has been tampered with.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// The documents that answer `question`, best first, and how informative each of its terms is.
    fn rank(&self, question: &Question, filter: &Filter) -> Result<(Matches, Vec<f32>)>;

    /// Documents with the passage of each that is nearest to `vector`, nearest first. A passage scores its
    /// cosine, and a document that times the weight in `roles`.
    fn nearest(&self, vector: &Vector, roles: &[f32], filter: &Filter) -> Result<Matches>;

    /// The documents that have `mark`, each with its first chunk.
    fn marked(&self, mark: Mark, filter: &Filter) -> Result<Matches>;

    fn stored(&self, chunk: ChunkId) -> Result<Stored>;

    /// What a walk found in the scope with this key. Only the embedded index of words keeps that.
    fn files(&self, _scope: u64) -> Result<Vec<&IndexedFile>> {
        Ok(Vec::new())
    }
}

/// The kind and the signature of the text that a scan reads, if they are known.
pub(crate) type Scanned = Option<(TextKind, Signature)>;

/// A document that a walk found. The numbers are those of its [`Label`].
pub(crate) struct IndexedFile {
    pub(crate) scope: u64,
    pub(crate) doc: u64,
    pub(crate) stamp: u64,
    pub(crate) path: Box<str>,
    pub(crate) content: Scanned,
}

/// The documents that a search may find.
pub(crate) struct Filter {
    /// A document must be in one of these groups.
    pub(crate) groups: Vec<u64>,
    /// It must lie below one URI of each list.
    pub(crate) within: Vec<Vec<Uri>>,
    /// See [`Corpus::visible_patterns`](crate::corpus::Corpus::visible_patterns). Each hit is checked anyway,
    /// so an index may ignore these.
    pub(crate) patterns: Option<Vec<Vec<String>>>,
    pub(crate) paths: PathFilter,
}

/// Identifies a chunk within one snapshot.
pub(crate) type ChunkId = u64;

pub(crate) type Matches = Box<dyn Iterator<Item = Result<Match>> + Send>;

pub(crate) type Labels = HashMap<u64, Label>;

/// One document that was found.
pub(crate) struct Match {
    /// See [`Label::doc`].
    pub(crate) doc: u64,
    pub(crate) score: f32,
    /// Its best chunks with their scores, best first. There is at least one.
    pub(crate) chunks: Vec<(ChunkId, f32)>,
}

/// Which document a chunk belongs to, and which version of it.
#[derive(Clone, Copy)]
pub(crate) struct Label {
    /// See [`SearchScope::group`](crate::corpus::SearchScope::group).
    pub(crate) group: u64,
    pub(crate) scope: u64,
    pub(crate) doc: u64,
    /// It has at most [`Label::STAMP_BITS`].
    pub(crate) stamp: u64,
}

impl Label {
    /// So many fit the floating-point numbers in which OpenSearch aggregates.
    pub(crate) const STAMP_BITS: u32 = 48;

    /// `scope` is the key of the document's scope.
    pub(crate) fn doc_of(scope: u64, doc: &SearchDoc) -> u64 {
        scope ^ digest(&[&doc.uri, &doc.title])
    }

    pub(crate) fn stamp_of(doc: &SearchDoc) -> Result<u64> {
        Ok(doc.stamp()? >> (u64::BITS - Self::STAMP_BITS))
    }
}

/// What became of a document's text.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Mark {
    /// It could not be read.
    Skipped,
    /// Only its start is indexed.
    Cut,
    HasText,
    /// It is one of [`TextKind::INCOMPLETE`].
    Incomplete(TextKind),
}

impl Mark {
    /// The term under which it is indexed.
    fn term(self) -> String {
        match self {
            Self::Incomplete(kind) => format!("{kind:?}"),
            other => format!("{other:?}"),
        }
    }
}

/// The term of everything at or below `uri`.
fn place_term(uri: &Uri) -> String {
    let segments = uri.segments();
    let parts = Vec::from_iter([uri.scheme()].into_iter().chain(segments.iter().map(|one| &**one)));
    format!("{:x}", digest(&parts))
}
