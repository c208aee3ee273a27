//! The tantivy index: one document for each passage of each unit.

mod directory;
mod home;
mod record;
mod snapshot;

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use directory::Files;
use home::Home;
pub use home::cache_folder;
pub(crate) use record::{Fields, Label, Record};
pub(crate) use snapshot::Snapshot;
use tantivy::directory::{INDEX_WRITER_LOCK, META_LOCK};
use tantivy::indexer::LogMergePolicy;
use tantivy::{IndexSettings, IndexWriter, TantivyError};

use crate::cores;
use crate::words::WordTokenizer;

/// In all threads together.
const WRITER_MEMORY: usize = 60 * 1024 * 1024;
const MOST_WRITER_THREADS: usize = 4;
/// Larger segments are not merged, which keeps the memory of a merge from growing with the index.
const LARGEST_MERGED: usize = 20_000;

pub(crate) type Outcome<T> = tantivy::Result<T>;

pub(crate) struct Index {
    index: tantivy::Index,
    pub(crate) fields: Fields,
    /// `None` if it lives in memory.
    home: Option<Home>,
}

/// How much to trust what is on disk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    Reuse,
    Afresh,
    InMemory,
}

impl Index {
    pub(crate) fn open(identity: &str, start: Start) -> Self {
        let (schema, fields) = Fields::define();
        let on_disk = || {
            let home = Home::claim(identity)?;
            let kept = (start == Start::Reuse).then(|| guarded(|| reopen(&home)).ok()).flatten();
            let index = match kept.filter(|index| index.schema() == schema) {
                Some(index) => index,
                None => {
                    home.empty()?;
                    tantivy::Index::create(
                        Files(home.path.clone()),
                        schema.clone(),
                        IndexSettings::default(),
                    )?
                }
            };
            Outcome::Ok((index, home))
        };
        let warn = |error: &TantivyError| {
            tracing::warn!(
                "the search index is kept in memory, since it cannot be on disk: {error}"
            )
        };
        let (index, home) =
            (start != Start::InMemory).then(|| on_disk().inspect_err(warn).ok()).flatten().unzip();
        let index = index.unwrap_or_else(|| tantivy::Index::create_in_ram(schema));
        index.tokenizers().register(record::WORDS, WordTokenizer::default());
        Self { index, fields, home }
    }

    pub(crate) fn writer(&self) -> Outcome<IndexWriter> {
        let writer =
            self.index.writer_with_num_threads(cores().min(MOST_WRITER_THREADS), WRITER_MEMORY)?;
        let mut policy = LogMergePolicy::default();
        policy.set_max_docs_before_merge(LARGEST_MERGED);
        policy.set_min_layer_size(500);
        policy.set_del_docs_ratio_before_merge(0.3);
        writer.set_merge_policy(Box::new(policy));
        Ok(writer)
    }

    /// What has been committed.
    pub(crate) fn snapshot(&self) -> Outcome<Snapshot> {
        Snapshot::take(&self.index, self.fields, self.home.as_ref().map(|home| home.path.as_path()))
    }
}

/// The index in `home`, if every byte of it is as it was written.
fn reopen(home: &Home) -> Outcome<tantivy::Index> {
    // Whoever held these has gone, or we would not hold the home.
    for lock in [&*INDEX_WRITER_LOCK, &*META_LOCK] {
        let _ = std::fs::remove_file(home.path.join(&lock.filepath));
    }
    let index = tantivy::Index::open(Files(home.path.clone()))?;
    for file in committed_files(&index, &home.path)? {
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
pub(crate) fn guarded<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(damaged()))
}

fn damaged() -> TantivyError {
    TantivyError::InternalError("the index is damaged".to_owned())
}
