//! The column `scanned`, which has the number of a file's kind and then its signature.

use crate::corpus::TextKind;
use crate::index::Scanned;
use crate::signature::Signature;

/// There is always a value, which marks the document as a file.
pub(super) fn to_values(scanned: &Scanned) -> Vec<u64> {
    match scanned {
        Some((kind, signature)) => [&[*kind as u64], signature.words()].concat(),
        None => vec![0],
    }
}

pub(super) fn from_values(mut values: impl Iterator<Item = u64>) -> Scanned {
    let number = values.next()?;
    let kind = TextKind::ALL.into_iter().find(|kind| *kind as u64 == number)?;
    Some((kind, Signature::from_words(values.collect())?))
}
