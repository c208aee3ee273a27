//! Finding `.` and `..` in a path that is sent to another server.

use resourcery_core::uri_text;

/// Whether a server might read a segment of `path` as `.` or `..`. Many decode a path again, take
/// `\` for `/`, or ignore padding and the `;x` in `..;x`.
pub(crate) fn has_dot_segment(path: &str) -> bool {
    let is_dots = |piece: &str| matches!(piece.split(';').next().map(str::trim), Some("." | ".."));
    uri_text(path).split(['/', '\\']).any(is_dots)
}

#[cfg(test)]
mod tests {
    use super::has_dot_segment;

    #[test]
    fn dots_are_found_however_they_are_written() {
        for path in ["a/../b", ".", "a%2F..%2Fb", "%2e%2E", r"a\..", "..;x/b", "a/.. /b"] {
            assert!(has_dot_segment(path), "{path}");
        }
        for path in ["", "a.b/...", "..a", "a;.."] {
            assert!(!has_dot_segment(path), "{path}");
        }
    }
}
