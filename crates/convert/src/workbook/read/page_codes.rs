//! The codes in which Excel stores a page header or footer, such as `&L&"Arial"&14DRAFT&RPage &P`.

use regex::Captures;

use crate::pattern;
use crate::remarks::PAGE_NUMBER;

/// The text that `codes` print, with a tab between its left, centre and right parts.
pub(super) fn text(codes: &str) -> String {
    let code = pattern!(r#"&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|P[+-]\d+|\[\w+\]|.)"#);
    let printed = |found: &Captures| match found[0].as_bytes()[1] {
        b'&' => "&".to_owned(),
        b'L' | b'C' | b'R' => "\t".to_owned(),
        b'P' | b'N' => PAGE_NUMBER.to_string(),
        // Gnumeric writes fields by their names.
        b'[' if found[0].starts_with("&[PAGE") => PAGE_NUMBER.to_string(),
        // Styles, and fields such as the date of printing.
        _ => String::new(),
    };
    code.replace_all(codes, printed).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_field_may_be_written_by_its_name() {
        assert_eq!(super::text("&L&[TAB]&RPage &[PAGE]"), "\t\tPage \u{fffc}");
    }
}
