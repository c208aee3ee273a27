//! The text and the URI of a hit.

/// In bytes.
const LONGEST: usize = 240;
/// How much of a long line is shown before the match.
const LEAD: usize = 60;

/// `line`, or as much of it as fits around the byte `at`.
pub(crate) fn around(line: &str, at: usize) -> String {
    let whole = line.trim();
    if whole.len() <= LONGEST {
        return whole.to_owned();
    }
    let start = line.floor_char_boundary(at.saturating_sub(LEAD));
    let end = line.floor_char_boundary(start + LONGEST);
    let dots = |left_out: &str| if left_out.trim().is_empty() { "" } else { "…" };
    format!("{}{}{}", dots(&line[..start]), line[start..end].trim(), dots(&line[end..]))
}

pub(crate) fn with_view(uri: &str, view: &str) -> String {
    format!("{uri}{}{view}", if uri.contains('?') { '&' } else { '?' })
}
