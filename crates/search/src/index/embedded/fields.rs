//! The fields of the embedded index, and how an entry fills them.

use tantivy::TantivyDocument;
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};

use super::scanned;
use crate::index::{Entry, Label, Pointer, Stored, Zone, place_term};
use crate::role::Role;

pub(super) const WORDS: &str = "words";
/// The writer cannot free its memory within a batch, so a longer document is added in several parts.
const PART_CHUNKS: usize = 128;

#[derive(Clone, Copy)]
pub(super) struct Fields {
    /// By [`Zone`].
    pub(super) zones: [Field; Zone::WEIGHTS.len()],
    /// The keys of what the chunk defines.
    pub(super) name: Field,
    /// The document's URI and each above it, for `in`, and its marks.
    pub(super) mark: Field,
    pub(super) doc: Field,
    /// The columns `group`, `scope`, `stamp`, `number` and `role`.
    numbers: [Field; 5],
    path: Field,
    scanned: Field,
    pub(super) stored: Field,
    /// The digest of the text of a vector.
    pub(super) digest: Field,
    pub(super) vector: Field,
}

impl Fields {
    pub(super) fn define() -> (Schema, Self) {
        let mut schema = Schema::builder();
        let zones = Zone::WEIGHTS.map(|(zone, _)| {
            let option = match zone {
                Zone::Body => IndexRecordOption::WithFreqsAndPositions,
                _ => IndexRecordOption::WithFreqs,
            };
            let words = TextFieldIndexing::default().set_tokenizer(WORDS).set_index_option(option);
            schema.add_text_field(
                &format!("zone{}", zone as usize),
                TextOptions::default().set_indexing_options(words),
            )
        });
        let fields = Self {
            zones,
            name: schema.add_text_field("name", STRING),
            mark: schema.add_text_field("mark", STRING),
            doc: schema.add_u64_field("doc", INDEXED | FAST),
            numbers: ["group", "scope", "stamp", "number", "role"]
                .map(|name| schema.add_u64_field(name, FAST)),
            path: schema.add_text_field("path", FAST),
            scanned: schema.add_u64_field("scanned", FAST),
            stored: schema.add_bytes_field("stored", STORED),
            digest: schema.add_u64_field("digest", INDEXED),
            vector: schema.add_bytes_field("vector", STORED),
        };
        (schema.build(), fields)
    }

    pub(super) fn body(&self) -> Field {
        self.zones[Zone::Body as usize]
    }

    /// One tantivy document for each chunk or vector, in parts that are each added as one batch.
    pub(super) fn parts(
        &self,
        label: Label,
        entry: &Entry,
    ) -> impl Iterator<Item = Vec<TantivyDocument>> {
        // A document without a vector must be known too, or each update would read it.
        let count = (entry.chunks.len() + entry.vectors.len()).max(1);
        (0..count).step_by(PART_CHUNKS).map(move |start| {
            let all = start..count.min(start + PART_CHUNKS);
            all.map(|at| self.document(label, entry, at)).collect()
        })
    }

    fn document(&self, label: Label, entry: &Entry, at: usize) -> TantivyDocument {
        let size = entry.chunks.get(at).map_or(0, |chunk| chunk.text.len());
        let mut document = TantivyDocument::with_capacity(size + 256);
        let pointer = |digest, shortcut| {
            Stored::Pointer(Pointer { digest, shortcut, ..entry.pointer.clone() })
        };
        let (role, stored) = match (entry.chunks.get(at), entry.vectors.get(at)) {
            (Some(chunk), _) => {
                for (field, texts) in self.zones.iter().zip(&chunk.zones) {
                    texts.iter().for_each(|text| document.add_text(*field, text));
                }
                chunk.names.iter().for_each(|name| document.add_text(self.name, name));
                (chunk.record.role, Stored::Record(&chunk.record))
            }
            (None, Some(one)) => {
                document.add_u64(self.digest, one.digest);
                document.add_bytes(self.vector, &one.vector.to_bytes());
                (one.role, pointer(one.digest, one.shortcut.clone()))
            }
            (None, None) => (Role::Main, pointer(0, None)),
        };
        let number = at % PART_CHUNKS;
        if number == 0 {
            let marks = entry.marks.iter().filter(|_| at == 0).map(|mark| mark.term());
            for mark in entry.places.iter().map(place_term).chain(marks) {
                document.add_text(self.mark, mark);
            }
            document.add_text(self.path, &entry.pointer.address.title);
        }
        for value in entry.file.iter().filter(|_| at == 0).flat_map(scanned::to_values) {
            document.add_u64(self.scanned, value);
        }
        document.add_u64(self.doc, label.doc);
        let values = [label.group, label.scope, label.stamp, number as u64, role as u64];
        self.numbers.iter().zip(values).for_each(|(field, value)| document.add_u64(*field, value));
        document.add_bytes(self.stored, &postcard::to_allocvec(&stored).unwrap_or_default());
        document.shrink_to_fit();
        document
    }
}
