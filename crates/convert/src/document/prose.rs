//! Word, OpenDocument text, RTF and EPUB: anydoc's Markdown, corrected for a model to read.

use anydoc::Format;
use regex::{Captures, Regex};
use resourcery_core::Document;

use super::package::Package;
use super::tables::fill_merged_cells;
use super::{applicable_notices, describe_error, unpaged_document};
use crate::{Outcome, pattern};

const WORD_BODY_PATH: &str = "word/document.xml";

pub(super) fn convert(bytes: &[u8], format: Format) -> Outcome<Document> {
    let mut package = Package::open(bytes);
    let mut has = |name: &Regex, part: &Regex| {
        package.as_mut().is_some_and(|package| {
            let mut names = package.names().into_iter().filter(|entry| name.is_match(entry));
            names.any(|name| package.text(&name).is_some_and(|text| part.is_match(&text)))
        })
    };
    let has_comments = has(pattern!("^word/comments.xml"), pattern!("<w:comment "));
    // A header or footer with only a page number needs no notice.
    let has_header_or_footer =
        has(pattern!("^word/(header|footer)"), pattern!(r"<w:t(\s[^>]*)?>[^<]*[^<\d\s]"));
    let has_superscript = has(pattern!("^word/document.xml"), pattern!("superscript"));
    // Mark superscripts with `^`, or 10² would read as 102.
    let marked = package.and_then(|package| match format {
        Format::Docx if has_superscript => package.rewritten(|name| name == WORD_BODY_PATH, |text| {
            let run = pattern!(r#"<w:vertAlign w:val="superscript"\s*/>(?:\s*<w:[^>]*/>)*\s*</w:rPr>\s*<w:t(?:\s[^>]*)?>"#);
            run.replace_all(text, "$0^").into_owned()
        }),
        Format::Epub => package.rewritten(|name| name.ends_with("html") || name.ends_with(".htm"), |text| {
            pattern!(r"(<sup(?:\s[^>]*)?>)([^<])").replace_all(text, "$1^$2").into_owned()
        }),
        _ => None,
    });
    let mut document =
        unpaged_document(markdown(marked.as_deref().unwrap_or(bytes), format)?, None);
    document.notices = applicable_notices([
        (has_comments, "Its comments are left out."),
        (has_header_or_footer, "Its page headers and footers are left out."),
    ]);
    Ok(document)
}

/// anydoc's Markdown without its backslash escapes, which would hide `my\_secret` from masking.
pub(super) fn markdown(bytes: &[u8], format: Format) -> Outcome<String> {
    let text = anydoc::to_markdown_bytes(bytes, format).map_err(describe_error)?;
    let text = fill_merged_cells(text, bytes, format);
    let code_math_or_escape = pattern!(r"(?s)```.*?```|`[^`\n]*`|\$[^$\n]*\$|\\\\|\\([_*\[\]~])");
    let unescape =
        |found: &Captures| found.get(1).map_or(&found[0], |bare| bare.as_str()).to_owned();
    Ok(code_math_or_escape.replace_all(&text, unescape).into_owned())
}
