//! Documents that wait for their vectors, so that the endpoint gets full requests.

use std::collections::HashMap;

use resourcery_core::{Cancel, Result};

use super::{Embedder, pieces};
use crate::index::{Entry, Label, VectorEntry, Writer};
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

struct Waiting {
    label: Label,
    is_new: bool,
    entry: Entry<'static>,
    /// For each vector, the digests of its text and its chunk.
    pieces: Vec<(u64, u64, Role)>,
}

impl Batch {
    pub(crate) fn push(&mut self, label: Label, entry: Entry, is_new: bool) {
        let chunks = Vec::from_iter(entry.chunks.iter().map(|one| (one.digest(), one.record.role)));
        let pieces = Vec::from_iter(pieces(&entry).into_iter().map(|piece| {
            self.texts.insert(piece.digest, piece.text);
            (piece.digest, chunks[piece.chunk].0, chunks[piece.chunk].1)
        }));
        let Entry { places, pointer, vectors, .. } = entry;
        let entry = Entry { places, pointer, vectors, marks: Vec::new(), chunks: Vec::new() };
        self.docs.push(Waiting { label, is_new, entry, pieces });
    }

    pub(crate) fn is_full(&self) -> bool {
        self.texts.len().max(self.docs.len()) >= FULL
    }

    /// Adds the documents to `index`, asking `embedder` only for the vectors that `index` lacks. The inner
    /// result is that of the endpoint: how many texts it embedded.
    pub(crate) fn send(
        &mut self,
        embedder: &Embedder,
        index: &Writer,
        cancel: &Cancel,
    ) -> Result<Result<usize>> {
        let Self { docs, texts } = std::mem::take(self);
        let mut vectors = index.vectors(&Vec::from_iter(texts.keys().copied()), cancel)?;
        let missing = texts.iter().filter(|(digest, _)| !vectors.contains_key(digest));
        let (digests, missing): (Vec<u64>, Vec<&str>) =
            missing.map(|(digest, text)| (digest, text.as_str())).unzip();
        let made: Vec<Vector> = match cancel.wait_for(embedder.all(&missing)) {
            Ok(made) => made,
            Err(error) => return Ok(Err(error)),
        };
        vectors.extend(digests.into_iter().zip(made));
        for Waiting { label, is_new, mut entry, pieces } in docs {
            entry.vectors.extend(pieces.into_iter().filter_map(|(digest, chunk, role)| {
                Some(VectorEntry { digest, chunk, role, vector: vectors.get(&digest)?.clone() })
            }));
            index.add(label, &entry, is_new, cancel)?;
        }
        Ok(Ok(missing.len()))
    }
}
