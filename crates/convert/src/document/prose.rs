//! Word, OpenDocument text, RTF and EPUB: anydoc's Markdown, corrected for a model to read.

use anydoc::Format;
use regex::Captures;
use resourcery_core::Document;

use super::office::{self, Anchors, UNREAD_REMARKS, legacy, open_document, word};
use super::package::Package;
use super::tables::fill_merged_cells;
use super::{describe_error, superscripts, unpaged_document};
use crate::remarks::{self, Margins};
use crate::{Outcome, pattern};

pub(super) fn convert(bytes: &[u8], format: Format) -> Outcome<Document> {
    let (mut anchors, mut margins) = (Anchors::default(), Margins::default());
    let mut notices = legacy::notices(bytes, format);
    let marked = Package::open(bytes).and_then(|mut package| {
        let outcome = match format {
            Format::Docx => word::read(&mut package, &mut anchors, &mut margins),
            Format::Odt => open_document::read_text(&mut package, &mut anchors, &mut margins),
            _ => Ok(()),
        };
        notices.extend(outcome.is_err().then(|| UNREAD_REMARKS.to_owned()));
        superscripts::mark(&mut package, format);
        package.rewritten()
    });
    let mut text = markdown(marked.as_deref().unwrap_or(bytes), format)?;
    if format == Format::Ppt {
        text = office::label_speaker_notes(&text);
    }
    if anchors.has_changes() {
        notices.push("It has tracked changes. The text reads as if all were accepted.".to_owned());
    }
    let (text, quotes) = anchors.place(text);
    let text = remarks::block(margins.lines()) + &text;
    Ok(Document { notices, quotes, ..unpaged_document(text, None) })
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
