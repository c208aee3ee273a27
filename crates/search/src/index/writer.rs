//! The one index that the updates of all sources write to, each from its own thread.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use resourcery_core::{Cancel, Result, lock};

use super::embedded::{EmbeddedIndex, Start, is_on_disk};
use super::opensearch::{RemoteIndex, RemoteWriter};
use super::{Entry, Index, Label, Labels, Snapshot};
use crate::vector::Vector;

/// A commit makes work searchable, and bounds the text that waits in the writer's queue.
const COMMIT_BYTES: usize = 16 * 1024 * 1024;
const COMMIT_TIME: Duration = Duration::from_secs(3);

/// Its methods block, apart from [`Self::snapshot`] and [`Self::restart`]. Once `cancel` has ended, they
/// fail and write nothing.
pub(crate) struct Writer {
    engine: Engine,
    open: Mutex<Option<Open>>,
    /// Present if the next use must open the index again.
    restart: Mutex<Option<Start>>,
    latest: Mutex<Option<Arc<dyn Snapshot>>>,
    /// How many updates are under way.
    writers: AtomicUsize,
}

enum Engine {
    /// With the identity that names its folder.
    Embedded(String),
    OpenSearch(Arc<RemoteIndex>),
}

struct Open {
    index: Box<dyn Index>,
    /// The bytes that are not committed, and since when. `None` if nothing has changed.
    pending: Option<(usize, Instant)>,
}

/// Counts an update while it lives.
pub(crate) struct Writing<'a>(&'a AtomicUsize);

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Writer {
    pub(crate) fn embedded(identity: String) -> Self {
        Self::new(Engine::Embedded(identity))
    }

    pub(crate) fn remote(index: Arc<RemoteIndex>) -> Self {
        Self::new(Engine::OpenSearch(index))
    }

    fn new(engine: Engine) -> Self {
        let (open, restart, latest, writers) = Default::default();
        Self { engine, open, restart, latest, writers }
    }

    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.engine, Engine::OpenSearch(_))
    }

    /// Whether an embedded index is open, or could be opened from disk.
    pub(crate) fn exists(&self) -> bool {
        self.snapshot().is_some()
            || matches!(&self.engine, Engine::Embedded(identity) if is_on_disk(identity))
    }

    /// The index at its last commit.
    pub(crate) fn snapshot(&self) -> Option<Arc<dyn Snapshot>> {
        lock(&self.latest).clone()
    }

    pub(crate) fn restart(&self, start: Start) {
        *lock(&self.restart) = Some(start);
    }

    pub(crate) fn writing(&self) -> Writing<'_> {
        self.writers.fetch_add(1, Ordering::SeqCst);
        Writing(&self.writers)
    }

    fn with<T>(&self, cancel: &Cancel, work: impl FnOnce(&mut Open) -> Result<T>) -> Result<T> {
        let mut open = lock(&self.open);
        cancel.check()?;
        let restart = lock(&self.restart).take();
        // The old index holds the lock on its folder.
        drop(open.take_if(|_| restart.is_some()));
        work(open.get_or_insert_with(|| Open {
            index: match &self.engine {
                Engine::Embedded(identity) => {
                    Box::new(EmbeddedIndex::open(identity, restart.unwrap_or(Start::Reuse)))
                }
                Engine::OpenSearch(index) => Box::new(RemoteWriter::new(index.clone())),
            },
            pending: Some((0, Instant::now())),
        }))
    }

    /// See [`Index::labels`]. It commits first.
    pub(crate) fn labels(&self, group: u64, known: &[u64], cancel: &Cancel) -> Result<Labels> {
        self.commit(cancel)?;
        self.with(cancel, |open| open.index.labels(group, known, cancel))
    }

    pub(crate) fn vectors(&self, digests: &[u64], cancel: &Cancel) -> Result<HashMap<u64, Vector>> {
        self.with(cancel, |open| open.index.vectors(digests, cancel))
    }

    pub(crate) fn add(
        &self,
        label: Label,
        entry: &Entry,
        is_new: bool,
        cancel: &Cancel,
    ) -> Result<()> {
        let is_due = self.with(cancel, |open| {
            open.index.add(label, entry, is_new, cancel)?;
            let (bytes, since) = open.pending.get_or_insert_with(|| (0, Instant::now()));
            *bytes += entry.chunks.iter().map(|chunk| chunk.text.len()).sum::<usize>();
            Ok(*bytes > COMMIT_BYTES || since.elapsed() > COMMIT_TIME)
        })?;
        if is_due { self.commit(cancel) } else { Ok(()) }
    }

    pub(crate) fn remove(
        &self,
        mut docs: impl Iterator<Item = u64>,
        cancel: &Cancel,
    ) -> Result<()> {
        self.with(cancel, |open| {
            docs.try_for_each(|doc| {
                open.pending.get_or_insert_with(|| (0, Instant::now()));
                open.index.remove(doc, cancel)
            })
        })
    }

    /// Makes all changes so far searchable, and fails if the index is damaged.
    pub(crate) fn commit(&self, cancel: &Cancel) -> Result<()> {
        self.with(cancel, |open| match self.snapshot().filter(|_| open.pending.is_none()) {
            // A merge would write the damage out under a good checksum.
            Some(snapshot) => snapshot.check(),
            None => {
                *lock(&self.latest) = open.index.commit(cancel)?;
                open.pending = None;
                Ok(())
            }
        })
    }

    /// Unless an update is under way, waits for merges and frees the writer's memory.
    pub(crate) fn finish(&self, cancel: &Cancel) -> Result<()> {
        self.with(cancel, |open| {
            let is_idle = self.writers.load(Ordering::SeqCst) == 0 && open.pending.is_none();
            if is_idle && let Some(snapshot) = open.index.finish()? {
                *lock(&self.latest) = Some(snapshot);
            }
            Ok(())
        })
    }
}
