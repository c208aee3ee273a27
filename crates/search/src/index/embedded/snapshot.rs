//! The embedded index at one moment.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use resourcery_core::Result;
use tantivy::schema::Value;
use tantivy::{DocAddress, ReloadPolicy, Searcher, TantivyDocument, Term};

use super::cache::SegmentCache;
use super::fields::Fields;
use super::files::{self, Files};
use super::nearest::VectorCache;
use super::rank::{Ranker, chunk_id, split_chunk_id};
use super::segment::{Segments, column, with_term};
use super::{Outcome, catch_panic, committed_files, damaged, failed};
use crate::index::{
    ChunkId, Filter, IndexedFile, Label, Labels, Mark, Match, Matches, Snapshot, Stored,
};
use crate::question::Question;
use crate::vector::Vector;

/// The blocks of records that each segment keeps decompressed.
const CACHED_BLOCKS: usize = 8;

pub(super) struct EmbeddedSnapshot {
    searcher: Searcher,
    fields: Fields,
    /// The files, which never change, with their sizes and times.
    files: Vec<(PathBuf, (u64, SystemTime))>,
    /// Read by the first query, since most snapshots of a growing index get none.
    segments: OnceLock<Outcome<Segments>>,
    vectors: VectorCache,
    walked: SegmentCache<Files>,
}

fn facts(file: &Path) -> Option<(u64, SystemTime)> {
    let facts = file.metadata().ok()?;
    Some((facts.len(), facts.modified().ok()?))
}

impl EmbeddedSnapshot {
    pub(super) fn take(
        index: &tantivy::Index,
        fields: Fields,
        folder: Option<&Path>,
        previous: Option<&Self>,
    ) -> Outcome<Self> {
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual);
        let reader: tantivy::IndexReader =
            reader.doc_store_cache_num_blocks(CACHED_BLOCKS).try_into()?;
        let names = folder.map(|folder| committed_files(index, folder)).transpose()?;
        let paths = names.into_iter().flatten().filter_map(|name| Some(folder?.join(name)));
        let files = paths.filter_map(|path| facts(&path).map(|facts| (path, facts))).collect();
        let searcher = reader.searcher();
        let vectors = VectorCache::new(&searcher, previous.map(|previous| &previous.vectors));
        let walked = SegmentCache::new(&searcher, previous.map(|previous| &previous.walked));
        Ok(Self { searcher, fields, files, segments: OnceLock::new(), vectors, walked })
    }

    /// The labels of the documents whose group `is_wanted`.
    pub(super) fn labels(&self, is_wanted: impl Fn(u64) -> bool) -> Outcome<Labels> {
        let mut labels = Labels::new();
        for reader in self.searcher.segment_readers() {
            let [groups, scopes, docs, stamps] =
                ["group", "scope", "doc", "stamp"].map(|name| column(reader, name));
            let columns = [groups?, scopes?, docs?, stamps?];
            let label = |id| {
                let [group, scope, doc, stamp] =
                    columns.each_ref().map(|column| column.get_val(id));
                (doc, Label { group, scope, doc, stamp })
            };
            let wanted = reader.doc_ids_alive().filter(|id| is_wanted(columns[0].get_val(*id)));
            labels.extend(wanted.map(label));
        }
        Ok(labels)
    }

    pub(super) fn vectors(&self, digests: &[u64]) -> Outcome<HashMap<u64, Vector>> {
        let mut found = HashMap::new();
        for (ordinal, reader) in (0..).zip(self.searcher.segment_readers()) {
            for digest in digests {
                let term = Term::from_field_u64(self.fields.digest, *digest);
                let Some(id) = with_term(reader, &term)?.pop() else { continue };
                let document: TantivyDocument = self.searcher.doc(DocAddress::new(ordinal, id))?;
                let bytes = document.get_first(self.fields.vector).and_then(|one| one.as_bytes());
                found.extend(bytes.map(|bytes| (*digest, Vector::from_bytes(bytes))));
            }
        }
        Ok(found)
    }

    fn segments(&self) -> Result<&Segments> {
        let read = || catch_panic(|| Segments::read(&self.searcher, &self.fields));
        self.segments.get_or_init(read).as_ref().map_err(|error| failed(error.clone()))
    }
}

impl Snapshot for EmbeddedSnapshot {
    /// A file that was removed is still open, so that is no damage.
    fn check(&self) -> Result<()> {
        let is_intact =
            self.files.iter().all(|(path, then)| facts(path).is_none_or(|now| now == *then));
        if is_intact { Ok(()) } else { Err(failed(damaged())) }
    }

    fn rank(&self, question: &Question, filter: &Filter) -> Result<(Matches, Vec<f32>)> {
        let ranker = Ranker::new(question, &self.fields, self.segments()?).map_err(failed)?;
        Ok((ranker.rank(&self.searcher, filter).map_err(failed)?, ranker.rarities()))
    }

    fn nearest(&self, vector: &Vector, roles: &[f32], filter: &Filter) -> Result<Matches> {
        self.vectors.nearest(vector, roles, filter, self.segments()?, &self.fields).map_err(failed)
    }

    fn marked(&self, mark: Mark, filter: &Filter) -> Result<Matches> {
        let (term, mut found) = (Term::from_field_text(self.fields.mark, &mark.term()), Vec::new());
        for (ordinal, segment) in self.segments()?.all.iter().enumerate() {
            let mut firsts = with_term(&segment.reader, &term).map_err(failed)?;
            segment.retain(&mut firsts, filter, &self.fields).map_err(failed)?;
            found.extend(
                firsts.into_iter().map(|id| (segment.docs.get_val(id), chunk_id(ordinal, id))),
            );
        }
        // The same files must be named whatever the layout of the index.
        found.sort_unstable();
        let to_match = |(doc, id)| Ok(Match { doc, score: 0.0, chunks: vec![(id, 0.0)] });
        Ok(Box::new(found.into_iter().map(to_match)))
    }

    fn files(&self, scope: u64) -> Result<Vec<&IndexedFile>> {
        let mut found = Vec::new();
        for reader in self.searcher.segment_readers() {
            let all = self.walked.get(reader, files::read).map_err(failed)?.iter();
            let own = all.filter(|(id, file)| file.scope == scope && !reader.is_deleted(*id));
            found.extend(own.map(|(_, file)| file));
        }
        Ok(found)
    }

    fn stored(&self, chunk: ChunkId) -> Result<Stored> {
        let (ordinal, id) = split_chunk_id(chunk);
        let document: TantivyDocument =
            self.searcher.doc(DocAddress::new(ordinal as u32, id)).map_err(failed)?;
        let bytes = document
            .get_first(self.fields.stored)
            .and_then(|value| value.as_bytes())
            .ok_or_else(|| failed(damaged()))?;
        postcard::from_bytes(bytes).map_err(|_| failed(damaged()))
    }
}
