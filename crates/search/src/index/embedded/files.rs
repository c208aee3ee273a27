//! The files of the embedded index, with their signatures.

use tantivy::{DocId, SegmentReader};

use super::Outcome;
use super::segment::{column, paths};
use crate::corpus::TextKind;
use crate::index::{IndexedFile, Scanned};
use crate::signature::Signature;

/// Each with the id of its first chunk.
pub(super) type Files = Vec<(DocId, IndexedFile)>;

/// What a file has in the column `scanned`: the number of its kind, and then its signature.
pub(super) fn to_values(scanned: &Scanned) -> Vec<u64> {
    match scanned {
        Some((kind, signature)) => [&[*kind as u64], signature.words()].concat(),
        None => vec![0],
    }
}

fn from_values(mut values: impl Iterator<Item = u64>) -> Scanned {
    let number = values.next()?;
    let kind = TextKind::ALL.into_iter().find(|kind| *kind as u64 == number)?;
    Some((kind, Signature::from_words(values.collect())?))
}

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
