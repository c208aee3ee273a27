//! Text that every match of a pattern must hold.
//!
//! `grep` has to match masked text, or it could be used to guess a secret, and masking everything
//! is slow. But a line that lacks these before it is masked lacks them afterwards too, as long as
//! they cannot be part of a marker. So only the few lines that have them are masked and matched.

use regex::bytes::Regex;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind};

use crate::Masker;

/// How many pieces of a pattern are tried as the start of the text.
const MAX_STARTS: usize = 32;

/// `None` if any line may match.
pub(super) fn needles(pattern: &str, masker: Option<&Masker>) -> Option<Regex> {
    let mut hir = &regex_syntax::ParserBuilder::new().utf8(false).build().parse(pattern).ok()?;
    while let HirKind::Capture(group) = hir.kind() {
        hir = &group.sub;
    }
    let pieces =
        if let HirKind::Concat(pieces) = hir.kind() { pieces } else { std::slice::from_ref(hir) };
    let from = |start: usize| -> Option<Vec<Vec<u8>>> {
        let prefixes =
            Extractor::new().limit_total(64).extract(&Hir::concat(pieces[start..].to_vec()));
        prefixes.literals()?.iter().map(|literal| usable(literal.as_bytes(), masker)).collect()
    };
    let worth = |all: &Vec<Vec<u8>>| (all.iter().map(Vec::len).min(), usize::MAX - all.len());
    let best = (0..pieces.len().min(MAX_STARTS)).filter_map(from).max_by_key(worth)?;
    let escaped =
        |needle: &Vec<u8>| needle.iter().map(|byte| format!(r"\x{byte:02x}")).collect::<String>();
    Regex::new(&format!("(?-u){}", best.iter().map(escaped).collect::<Vec<_>>().join("|"))).ok()
}

/// The longest piece of `literal` that neither masking nor decoding can bring about.
fn usable(literal: &[u8], masker: Option<&Masker>) -> Option<Vec<u8>> {
    // What a marker starts and ends with, and the bytes of U+FFFD.
    let pieces = literal.split(|byte| b"[]\"#\xEF\xBF\xBD".contains(byte));
    let is_usable = |piece: &&[u8]| {
        !piece.is_empty() && !masker.is_some_and(|masker| masker.is_in_a_marker(piece))
    };
    pieces.filter(is_usable).max_by_key(|piece| piece.len()).map(<[u8]>::to_vec)
}
