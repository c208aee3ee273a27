//! Documents as Markdown.

pub(crate) mod html;
pub(crate) mod notebook;
mod office;
mod package;
mod pdf;
mod prose;
mod slides;
mod superscripts;
mod tables;

use anydoc::{ConvertError, Format};
use resourcery_core::{Document, Evidence, FormatKind, Probe};

use crate::damage::{ENCRYPTED_MESSAGE, damaged_message, expansion_message};
use crate::definition::{Definition, Original, Reader, essence, starts_with};
use crate::{Outcome, workbook};

/// PDF, and the office and e-book formats. Their converters tell them apart by content.
pub(crate) static FORMAT: Definition =
    Definition { kind: FormatKind::Document, recognise, reader: Reader::Binary(convert) };

/// The starts of their media types.
const TYPES: [&str; 9] = [
    "application/pdf",
    "application/epub+zip",
    "application/rtf",
    "application/msword",
    "application/vnd.ms-word",
    "application/vnd.ms-excel",
    "application/vnd.ms-powerpoint",
    "application/vnd.openxmlformats-officedocument.",
    "application/vnd.oasis.opendocument.",
];

pub(crate) fn is_document_type(mime_type: &str) -> bool {
    TYPES.iter().any(|known| essence(mime_type).starts_with(known))
}

fn recognise(probe: &Probe) -> Option<Evidence> {
    // An empty file counts as text, but one named `.pdf` should be reported as a damaged document.
    let is_emptied = probe.head.is_empty() && probe.type_of_name.is_some_and(is_document_type);
    if starts_with(probe, "%PDF-") || starts_with(probe, "{\\rtf") || is_emptied {
        return Some(Evidence::Signature);
    }
    (!probe.is_text)
        .then(|| if is_document_type(&probe.mime_type) { Evidence::Type } else { Evidence::Guess })
}

fn convert(Original { bytes, name, sheet, .. }: Original) -> Outcome<Document> {
    match Format::from_bytes(&bytes).or_else(|| Format::from_path(name.as_ref())) {
        format if sheet.is_some() || matches!(format, Some(Format::Excel | Format::Ods)) => {
            workbook::to_document(bytes, sheet.as_deref()).map_err(|error| error.to_string())
        }
        Some(Format::Pdf) => pdf::convert(&bytes),
        Some(format @ (Format::Pptx | Format::Odp)) => slides::convert(&bytes, format),
        None | Some(Format::Csv) => Err(
            "this is no PDF, Word, PowerPoint, Excel, OpenDocument, RTF or EPUB document, or it is damaged; try `as=meta`".to_owned(),
        ),
        Some(format) => prose::convert(&bytes, format),
    }
}

fn unpaged_document(markdown: String, title: Option<String>) -> Document {
    Document { title, pages: vec![markdown.into()], ..Document::default() }
}

/// The notices whose condition is true.
fn applicable_notices<const N: usize>(all: [(bool, &str); N]) -> Vec<String> {
    all.into_iter().filter(|(applies, _)| *applies).map(|(_, notice)| notice.to_owned()).collect()
}

fn describe_error(error: ConvertError) -> String {
    match error {
        ConvertError::Encrypted => ENCRYPTED_MESSAGE.to_owned(),
        ConvertError::ResourceLimit { limit, detail } => {
            let limit = match limit {
                "max_entry_bytes" => "128 MiB for one piece",
                "max_total_bytes" => "512 MiB in all",
                "max_xml_nodes" => "2,000,000 XML nodes",
                other => other,
            };
            expansion_message(format_args!("{limit}: {detail}"))
        }
        error => damaged_message(error),
    }
}
