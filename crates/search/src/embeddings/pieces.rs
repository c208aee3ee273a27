//! The texts of a document that are embedded.

use crate::digest::digest;
use crate::index::Entry;
use crate::role::Role;

/// Small models read no more than 256 tokens.
const MAX_PIECE_BYTES: usize = 1200;
/// Less says too little to have a meaning, unless it is all that the document says.
const MIN_PIECE_BYTES: usize = 60;

/// A passage, or a part of a long one.
pub(crate) struct Piece {
    /// With its heading.
    pub(crate) text: String,
    pub(crate) digest: u64,
    /// An index into the entry's chunks.
    pub(crate) chunk: usize,
    /// An index into the chunk's passages. `None` for the document's description.
    pub(crate) passage: Option<usize>,
}

/// Splits `text` between words into parts of about equal size.
fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let size = rest.len().div_ceil(rest.len().div_ceil(MAX_PIECE_BYTES).max(1));
        let end = rest.ceil_char_boundary(size);
        let space = rest[..end].rfind(' ').filter(|at| *at > end / 2 && end < rest.len());
        let part;
        (part, rest) = rest.split_at(space.unwrap_or(end));
        Some(part).filter(|part| !part.is_empty())
    })
}

pub(crate) fn pieces(entry: &Entry) -> Vec<Piece> {
    let mut all = Vec::new();
    let mut add = |heading: &str, text: &str, chunk, passage| {
        // Indentation and line breaks cost tokens, and a change to them changes no meaning.
        let words = Vec::from_iter(text.split_whitespace()).join(" ");
        for part in split(&words) {
            let heading = if part.contains(heading) { "" } else { heading };
            let text = format!("{heading:.200} {}", part.trim()).trim_start().to_owned();
            all.push(Piece { digest: digest(&[&text]), text, chunk, passage });
        }
    };
    for (at, chunk) in entry.chunks.iter().enumerate() {
        let record = &chunk.record;
        add(&record.title, &record.about, at, None);
        if matches!(record.role, Role::Data | Role::Types | Role::Test | Role::Generated) {
            continue;
        }
        for (index, passage) in record.passages.iter().enumerate() {
            add(&passage.section, &chunk.text[passage.range()], at, Some(index));
        }
    }
    if all.iter().any(|piece| piece.text.len() >= MIN_PIECE_BYTES) {
        all.retain(|piece| piece.text.len() >= MIN_PIECE_BYTES || piece.passage.is_none());
    }
    all
}
