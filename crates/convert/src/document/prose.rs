//! Word, OpenDocument text, RTF and EPUB, with what anydoc's Markdown gets wrong for a model mended.

use anydoc::Format;
use regex::{Captures, Regex};
use resourcery_core::Document;

use super::package::Package;
use super::{cause, notices, unpaged};
use crate::{Outcome, pattern};

const WORD_TEXT: &str = "word/document.xml";

pub(super) fn convert(bytes: &[u8], format: Format) -> Outcome<Document> {
    let mut package = Package::open(bytes);
    let mut has = |name: &Regex, part: &Regex| {
        package.as_mut().is_some_and(|package| {
            let mut names = package.names().into_iter().filter(|own| name.is_match(own));
            names.any(|name| package.text(&name).is_some_and(|text| part.is_match(&text)))
        })
    };
    let has_comments = has(pattern!("^word/comments.xml"), pattern!("<w:comment "));
    // A page number alone is no loss.
    let has_margins =
        has(pattern!("^word/(header|footer)"), pattern!(r"<w:t(\s[^>]*)?>[^<]*[^<\d\s]"));
    let has_powers = has(pattern!("^word/document.xml"), pattern!("superscript"));
    // Or 10² would read as 102.
    let marked = package.and_then(|package| match format {
        Format::Docx if has_powers => package.rewritten(|name| name == WORD_TEXT, |text| {
            let run = pattern!(r#"<w:vertAlign w:val="superscript"\s*/>(?:\s*<w:[^>]*/>)*\s*</w:rPr>\s*<w:t(?:\s[^>]*)?>"#);
            run.replace_all(text, "$0^").into_owned()
        }),
        Format::Epub => package.rewritten(|name| name.ends_with("html") || name.ends_with(".htm"), |text| {
            pattern!(r"(<sup(?:\s[^>]*)?>)([^<])").replace_all(text, "$1^$2").into_owned()
        }),
        _ => None,
    });
    let mut document = unpaged(markdown(marked.as_deref().unwrap_or(bytes), format)?, None);
    document.notices = notices([
        (has_comments, "Its comments are left out."),
        (has_margins, "Its page headers and footers are left out."),
    ]);
    Ok(document)
}

/// Without the escapes within text, which would hide a secret from masking.
pub(super) fn markdown(bytes: &[u8], format: Format) -> Outcome<String> {
    let text = anydoc::to_markdown_bytes(bytes, format).map_err(cause)?;
    let code_math_or_escape = pattern!(r"(?s)```.*?```|`[^`\n]*`|\$[^$\n]*\$|\\\\|\\([_*\[\]~])");
    let unescape =
        |found: &Captures| found.get(1).map_or(&found[0], |bare| bare.as_str()).to_owned();
    Ok(code_math_or_escape.replace_all(&text, unescape).into_owned())
}
