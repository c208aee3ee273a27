//! What defines a format, and helpers for recognising one.

use encoding_rs::Encoding;
use resourcery_core::{Cancel, Content, Document, Evidence, FormatKind, Input, Probe, Result};
use serde::{Deserialize, Serialize};

use crate::{Outcome, pattern};

pub(crate) struct Definition {
    pub(crate) kind: FormatKind,
    pub(crate) recognise: fn(&Probe) -> Option<Evidence>,
    pub(crate) reader: Reader,
}

/// How a format is read.
pub(crate) enum Reader {
    /// In this process.
    Direct(fn(Input, &Cancel) -> Result<Content>),
    /// In this process, with the sheet that [`Input::sheet`] names. The second function lists them.
    Sheets(fn(Input, &Cancel) -> Result<Content>, fn(Input, &Cancel) -> Result<Vec<String>>),
    /// In a child process, from the bytes as stored.
    Binary(ConvertDocument),
    /// In a child process, from UTF-8. The function finds an encoding that the file itself declares.
    Text(ConvertDocument, fn(&[u8]) -> Option<&'static Encoding>),
    /// By scaling it down in a child process, if it is too large.
    Image,
    /// By finding the attachments of a mail in a child process.
    Attachments,
}

type ConvertDocument = fn(Original) -> Outcome<Document>;

/// A document before conversion.
#[derive(Serialize, Deserialize)]
pub(crate) struct Original {
    pub(crate) bytes: Vec<u8>,
    pub(crate) name: String,
    /// The URL that relative links are resolved against.
    pub(crate) address: Option<String>,
    /// The only sheet that is wanted of a workbook.
    pub(crate) sheet: Option<String>,
}

/// A media type without its parameters.
pub(crate) fn essence(mime_type: &str) -> &str {
    mime_type.split(';').next().unwrap_or_default().trim()
}

/// The evidence that a text file has one of these media subtypes, such as `json` in `application/ld+json`.
pub(crate) fn has_subtype(probe: &Probe, subtypes: &[&str]) -> Option<Evidence> {
    let is_wanted = |mime_type: &str| {
        let subtype = essence(mime_type).rsplit(['/', '+']).next().unwrap_or_default();
        probe.is_text && subtypes.contains(&subtype.trim_start_matches("x-"))
    };
    let by_name = || probe.type_of_name.is_some_and(is_wanted).then_some(Evidence::Name);
    is_wanted(&probe.mime_type).then_some(Evidence::Type).or_else(by_name)
}

/// Whether the file starts with `start`, ignoring case, white space and a byte-order mark.
pub(crate) fn starts_with(probe: &Probe, start: &str) -> bool {
    let head = probe.head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&probe.head).trim_ascii_start();
    head.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()))
}

/// The encoding that HTML or XML declares in its first bytes.
pub(crate) fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    let declaration = pattern!(
        r#"(?is)<!--.*?-->|(?:<meta\s[^>]*?charset|<\?xml\s[^>]*?encoding)\s*=\s*["']?\s*([a-z0-9_.:-]+)"#
    );
    let head = String::from_utf8_lossy(head);
    let label = declaration.captures_iter(&head).find_map(|found| found.get(1))?;
    // A declaration that can be read as ASCII is not in UTF-16, whatever it claims.
    Encoding::for_label_no_replacement(label.as_str().as_bytes()).map(Encoding::output_encoding)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declared_encoding_counts_outside_comments() {
        let name = |head: &str| declared_encoding(head.as_bytes()).map(Encoding::name);
        assert_eq!(
            name("<!-- <meta charset=gbk> --><META CHARSET='Shift_JIS'>"),
            Some("Shift_JIS")
        );
        assert_eq!(
            name("<meta http-equiv=x content=\"text/html; charset=latin1\">"),
            Some("windows-1252")
        );
        assert_eq!(name("<?xml version=\"1.0\" encoding=\"UTF-16\"?>"), Some("UTF-8"));
        assert_eq!(name("<p>charset=gbk"), None);
    }
}
