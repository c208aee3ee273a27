//! The embedded index, on tantivy. Each chunk or vector is one tantivy document.
//!
//! An error means that the index is damaged, and must be built again.

mod cache;
mod directory;
mod fields;
mod files;
mod folder;
mod nearest;
mod rank;
mod scanned;
mod segment;
mod snapshot;
mod term;

use std::collections::HashMap;
use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use directory::FileDirectory;
use fields::Fields;
pub(super) use folder::is_on_disk;
use resourcery_core::{Cancel, Error, LockedFolder, Result};
use snapshot::EmbeddedSnapshot;
use tantivy::directory::{INDEX_WRITER_LOCK, META_LOCK};
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy, UserOperation};
use tantivy::{IndexSettings, IndexWriter, TantivyError, Term};

use super::{Entry, Index, Label, Labels, Snapshot};
use crate::cores;
use crate::vector::Vector;
use crate::words::WordTokenizer;

/// The memory of each of the writer's threads.
const THREAD_MEMORY: usize = 24 * 1024 * 1024;
const MAX_WRITER_THREADS: usize = 3;
/// Larger segments are not merged, which keeps the memory of a merge from growing with the index.
const MAX_MERGED: usize = 20_000;

type Outcome<T> = tantivy::Result<T>;

pub(crate) struct EmbeddedIndex {
    index: tantivy::Index,
    fields: Fields,
    /// Created on first use, since most runs find nothing to write.
    writer: Option<IndexWriter>,
    /// `None` if the index is in memory.
    folder: Option<LockedFolder>,
    latest: Option<Arc<EmbeddedSnapshot>>,
}

/// How much to trust what is on disk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    Reuse,
    Afresh,
    InMemory,
}

impl EmbeddedIndex {
    pub(crate) fn open(identity: &str, start: Start) -> Self {
        let (schema, fields) = Fields::define();
        let on_disk = || {
            let folder = folder::claim(identity)?;
            let kept =
                (start == Start::Reuse).then(|| catch_panic(|| reopen(&folder)).ok()).flatten();
            let index = match kept.filter(|index| index.schema() == schema) {
                Some(index) => index,
                None => {
                    folder.empty()?;
                    tantivy::Index::create(
                        FileDirectory(folder.path.clone()),
                        schema.clone(),
                        IndexSettings::default(),
                    )?
                }
            };
            Outcome::Ok((index, folder))
        };
        let warn = |error: &TantivyError| {
            tracing::warn!(
                "the search index is kept in memory, since it cannot be on disk: {error}"
            )
        };
        let (index, folder) =
            (start != Start::InMemory).then(|| on_disk().inspect_err(warn).ok()).flatten().unzip();
        let index = index.unwrap_or_else(|| tantivy::Index::create_in_ram(schema));
        index.tokenizers().register(fields::WORDS, WordTokenizer::default());
        Self { index, fields, writer: None, folder, latest: None }
    }

    fn writer(&mut self) -> Outcome<&mut IndexWriter> {
        let create = || {
            let threads = cores().min(MAX_WRITER_THREADS);
            let options = IndexWriterOptions::builder().num_worker_threads(threads);
            // Each merge holds whole files in memory, so one runs at a time.
            let options = options.memory_budget_per_thread(THREAD_MEMORY).num_merge_threads(1);
            let writer = self.index.writer_with_options(options.build())?;
            let mut policy = LogMergePolicy::default();
            policy.set_max_docs_before_merge(MAX_MERGED);
            // Each segment costs every query a lookup of each term, so segments of unlike size merge too.
            policy.set_min_num_segments(6);
            policy.set_level_log_size(2.0);
            policy.set_min_layer_size(500);
            policy.set_del_docs_ratio_before_merge(0.3);
            writer.set_merge_policy(Box::new(policy));
            Outcome::Ok(writer)
        };
        let writer = self.writer.take().map_or_else(create, Ok)?;
        Ok(self.writer.insert(writer))
    }

    fn snapshot(&mut self) -> Result<Arc<EmbeddedSnapshot>> {
        let path = self.folder.as_ref().map(|folder| folder.path.as_path());
        let taken = EmbeddedSnapshot::take(&self.index, self.fields, path, self.latest.as_deref());
        Ok(self.latest.insert(Arc::new(taken.map_err(failed)?)).clone())
    }

    fn latest(&mut self) -> Result<Arc<EmbeddedSnapshot>> {
        self.latest.clone().map_or_else(|| self.snapshot(), Ok)
    }
}

impl Index for EmbeddedIndex {
    fn labels(&mut self, group: u64, known_groups: &[u64], _: &Cancel) -> Result<Labels> {
        self.latest()?.labels(|own| own == group || !known_groups.contains(&own)).map_err(failed)
    }

    fn vectors(&mut self, digests: &[u64], _: &Cancel) -> Result<HashMap<u64, Vector>> {
        self.latest()?.vectors(digests).map_err(failed)
    }

    fn add(&mut self, label: Label, entry: &Entry, is_new: bool, cancel: &Cancel) -> Result<()> {
        if !is_new {
            self.remove(label.doc, cancel)?;
        }
        let fields = self.fields;
        let writer = self.writer().map_err(failed)?;
        let add = |part: Vec<_>| writer.run(part.into_iter().map(UserOperation::Add)).map(drop);
        fields.parts(label, entry).try_for_each(add).map_err(failed)
    }

    fn remove(&mut self, doc: u64, _: &Cancel) -> Result<()> {
        let term = Term::from_field_u64(self.fields.doc, doc);
        self.writer().map(|writer| writer.delete_term(term)).map(drop).map_err(failed)
    }

    fn commit(&mut self, _: &Cancel) -> Result<Option<Arc<dyn Snapshot>>> {
        self.writer.as_mut().map(IndexWriter::commit).transpose().map_err(failed)?;
        Ok(Some(self.snapshot()?))
    }

    fn finish(&mut self) -> Result<Option<Arc<dyn Snapshot>>> {
        let merged = self
            .writer
            .take()
            .map(IndexWriter::wait_merging_threads)
            .transpose()
            .map_err(failed)?;
        merged.map(|()| Ok(self.snapshot()? as _)).transpose()
    }
}

/// The index in `folder`, if every byte of it is as it was written.
fn reopen(folder: &LockedFolder) -> Outcome<tantivy::Index> {
    // This process has locked the folder, so whoever left these locks has gone.
    for lock in [&*INDEX_WRITER_LOCK, &*META_LOCK] {
        let _ = std::fs::remove_file(folder.path.join(&lock.filepath));
    }
    let index = tantivy::Index::open(FileDirectory(folder.path.clone()))?;
    for file in committed_files(&index, &folder.path)? {
        if !index.directory().validate_checksum(&file)? {
            return Err(damaged());
        }
    }
    Ok(index)
}

/// The names of the files of the segments that are searched.
fn committed_files(index: &tantivy::Index, folder: &Path) -> Outcome<Vec<PathBuf>> {
    let segments: Vec<String> =
        index.searchable_segment_ids()?.iter().map(|id| id.uuid_string()).collect();
    let names = std::fs::read_dir(folder)?.flatten().map(|entry| entry.file_name());
    let is_committed = |name: &OsString| {
        segments.iter().any(|segment| name.to_string_lossy().starts_with(segment))
    };
    Ok(names.filter(is_committed).map(PathBuf::from).collect())
}

/// A damaged index can make tantivy panic.
fn catch_panic<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(damaged()))
}

fn failed(error: TantivyError) -> Error {
    Error::failed(error.to_string())
}

fn damaged() -> TantivyError {
    TantivyError::InternalError("the index is damaged".to_owned())
}
