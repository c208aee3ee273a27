//! Helpers for lines and word lists.

use std::ops::Range;

use memchr::memmem;

use super::MARGIN;

/// The line containing `at`, without its line feed, cut off at [`MARGIN`] bytes on each side.
pub(super) fn line_around(bytes: &[u8], at: usize) -> Range<usize> {
    let (from, to) = (at.saturating_sub(MARGIN), bytes.len().min(at + MARGIN));
    let start = memchr::memrchr(b'\n', &bytes[from..at]).map_or(from, |end| from + end + 1);
    start..memchr::memchr(b'\n', &bytes[at..to]).map_or(to, |end| at + end)
}

pub(super) fn without_comment(line: &[u8]) -> &[u8] {
    line[..memmem::find(line, b" #").unwrap_or(line.len())].trim_ascii_end()
}

pub(super) fn is_listed(word: &str, list: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|one| one.eq_ignore_ascii_case(word.as_bytes()))
}

pub(super) fn is_one_of(word: &[u8], list: &[&str]) -> bool {
    list.iter().any(|listed| word.eq_ignore_ascii_case(listed.as_bytes()))
}
