//! Word, OpenDocument text, RTF and EPUB, with what anydoc's Markdown gets wrong for a model mended.

use anydoc::Format;
use regex::Captures;
use resourcery_core::Document;

use super::package::Package;
use super::{cause, unpaged};
use crate::{Outcome, pattern};

const WORD_TEXT: &str = "word/document.xml";

pub(super) fn convert(bytes: &[u8], format: Format) -> Outcome<Document> {
    let mut package = Package::open(bytes);
    let mut has = |name, part| {
        package
            .as_mut()
            .and_then(|package| package.text(name))
            .is_some_and(|text| text.contains(part))
    };
    let (has_comments, has_powers) =
        (has("word/comments.xml", "<w:comment "), has(WORD_TEXT, "superscript"));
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
    document.notices.extend(has_comments.then(|| "Its comments are left out.".to_owned()));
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
