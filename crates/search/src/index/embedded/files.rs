//! The files of the embedded index, with their signatures.

use tantivy::{DocId, SegmentReader};

use super::Outcome;
use super::scanned::from_values;
use super::segment::{column, paths};
use crate::index::IndexedFile;

/// Each with the id of its first chunk.
pub(super) type Files = Vec<(DocId, IndexedFile)>;

pub(super) fn read(reader: &SegmentReader) -> Outcome<Files> {
    let Some(scanned) = reader.fast_fields().column_opt::<u64>("scanned")? else {
        return Ok(Files::new());
    };
    let [scopes, docs, stamps] = ["scope", "doc", "stamp"].map(|name| column(reader, name));
    let (scopes, docs, stamps, path) = (scopes?, docs?, stamps?, paths(reader)?);
    let file = |id| IndexedFile {
        scope: scopes.get_val(id),
        doc: docs.get_val(id),
        stamp: stamps.get_val(id),
        path: path.of(id).into(),
        content: from_values(scanned.values_for_doc(id)),
    };
    let ids = (0..reader.max_doc()).filter(|id| scanned.first(*id).is_some());
    Ok(ids.map(|id| (id, file(id))).collect())
}
