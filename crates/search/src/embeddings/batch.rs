//! Documents that wait for their vectors, so that the endpoint gets full requests.

use std::collections::HashMap;

use resourcery_core::Result;

use super::{Embedder, pieces};
use crate::index::{Entry, Label, Shortcut, VectorEntry};
use crate::role::Role;
use crate::vector::Vector;

/// A batch is sent once it has so many texts, or so many documents.
const FULL: usize = 256;

#[derive(Default)]
pub(crate) struct Batch {
    docs: Vec<Waiting>,
    /// By digest.
    texts: HashMap<u64, String>,
}

pub(crate) struct Waiting {
    pub(crate) label: Label,
    pub(crate) is_new: bool,
    pub(crate) entry: Entry<'static>,
    /// Whether the endpoint would not take one of its texts.
    pub(crate) lacks_vectors: bool,
    /// For each vector, the digests of its text and its chunk, and the rest of its entry.
    pieces: Vec<(u64, u64, Role, Option<Box<Shortcut>>)>,
}

impl Batch {
    pub(crate) fn push(&mut self, label: Label, entry: Entry, is_new: bool) {
        let chunks = Vec::from_iter(entry.chunks.iter().map(|one| (one.digest(), one.record.role)));
        let mut shortcuts = Vec::from_iter(entry.shortcuts());
        shortcuts.iter_mut().for_each(|shortcut| shortcut.record.passages.clear());
        let pieces = Vec::from_iter(pieces(&entry).into_iter().map(|piece| {
            self.texts.insert(piece.digest, piece.text);
            let shortcut = shortcuts.get(piece.chunk).zip(piece.passage).map(|(bare, passage)| {
                let mut shortcut = Box::new(bare.clone());
                shortcut
                    .record
                    .passages
                    .push(entry.chunks[piece.chunk].record.passages[passage].clone());
                shortcut
            });
            (piece.digest, chunks[piece.chunk].0, chunks[piece.chunk].1, shortcut)
        }));
        let Entry { places, pointer, vectors, .. } = entry;
        let entry =
            Entry { places, pointer, vectors, marks: Vec::new(), chunks: Vec::new(), file: None };
        self.docs.push(Waiting { label, is_new, entry, lacks_vectors: false, pieces });
    }

    pub(crate) fn is_full(&self) -> bool {
        self.texts.len().max(self.docs.len()) >= FULL
    }

    pub(crate) fn digests(&self) -> Vec<u64> {
        self.texts.keys().copied().collect()
    }

    /// The documents with their vectors. `embedder` is asked for those that are not in `vectors`.
    pub(crate) async fn embed(
        mut self,
        embedder: &Embedder,
        mut vectors: HashMap<u64, Vector>,
    ) -> Result<Vec<Waiting>> {
        let missing = self.texts.iter().filter(|(digest, _)| !vectors.contains_key(digest));
        let (digests, missing): (Vec<u64>, Vec<&str>) =
            missing.map(|(digest, text)| (digest, text.as_str())).unzip();
        let made = digests.into_iter().zip(embedder.all(&missing).await?);
        vectors.extend(made.filter_map(|(digest, vector)| Some((digest, vector?))));
        for Waiting { entry, pieces, lacks_vectors, .. } in &mut self.docs {
            let count = pieces.len();
            entry.vectors.extend(pieces.drain(..).filter_map(|(digest, chunk, role, shortcut)| {
                Some(VectorEntry {
                    digest,
                    chunk,
                    role,
                    shortcut,
                    vector: vectors.get(&digest)?.clone(),
                })
            }));
            *lacks_vectors = entry.vectors.len() < count;
        }
        Ok(self.docs)
    }
}
