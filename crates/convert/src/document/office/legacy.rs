//! What is left out of `.doc`, `.ppt` and RTF files, by [MS-DOC], [MS-PPT] and RTF 1.9.1.

use std::io::{Cursor, Read};
use std::sync::LazyLock;

use anydoc::Format;
use cfb::CompoundFile;
use regex::bytes::Regex;

use crate::document::applicable_notices;

/// Offsets in the File Information Block of a `.doc` file.
const FLAGS: usize = 0x0A;
const COMMENT_LENGTH: usize = 0x5C;
const HEADER_TABLE: usize = 0xF2;
const REVISION_AUTHORS: usize = 0x232;
/// In the table of headers, the separators of notes come first.
const SEPARATORS: usize = 6;

#[derive(Default)]
struct Found {
    has_comments: bool,
    has_margins: bool,
    has_changes: bool,
}

pub(in crate::document) fn notices(bytes: &[u8], format: Format) -> Vec<String> {
    let (found, modern) = match format {
        Format::Doc => (in_doc(bytes), "docx"),
        Format::Rtf => (Some(in_rtf(bytes)), "docx"),
        Format::Ppt => (in_ppt(bytes), "pptx"),
        _ => return Vec::new(),
    };
    let Found { has_comments, has_margins, has_changes } = found.unwrap_or_default();
    let mut notices = applicable_notices([
        (has_comments, "Its comments are left out."),
        (has_margins, "Its page headers and footers are left out."),
        (
            has_changes,
            "It has tracked changes, which are not marked: deleted text reads as if it were still there.",
        ),
    ]);
    if let Some(last) = notices.last_mut() {
        *last += &format!(" To read it all, save the file as .{modern}.");
    }
    notices
}

fn stream(bytes: &[u8], name: &str) -> Option<Vec<u8>> {
    let (mut file, mut stream) = (CompoundFile::open(Cursor::new(bytes)).ok()?, Vec::new());
    file.open_stream(name).ok()?.take(bytes.len() as u64).read_to_end(&mut stream).ok()?;
    Some(stream)
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

fn in_doc(bytes: &[u8]) -> Option<Found> {
    let main = stream(bytes, "WordDocument")?;
    let tables =
        stream(bytes, if number(&main, FLAGS)? & 0x200 == 0 { "0Table" } else { "1Table" })?;
    let table = |at: usize| tables.get(number(&main, at)?..)?.get(..number(&main, at + 4)?);
    let starts = table(HEADER_TABLE).unwrap_or_default().as_chunks().0.iter();
    let starts = Vec::from_iter(starts.skip(SEPARATORS).map(|start| u32::from_le_bytes(*start)));
    // An empty header has two paragraph marks. The table's last number means nothing.
    let has_margins =
        starts.windows(2).rev().skip(1).any(|pair| pair[1].saturating_sub(pair[0]) > 2);
    // The first author is always "Unknown".
    let authors = table(REVISION_AUTHORS).and_then(|table| number(table, 2)).unwrap_or(0) & 0xFFFF;
    Some(Found {
        has_comments: number(&main, COMMENT_LENGTH)? > 0,
        has_margins,
        has_changes: authors > 1,
    })
}

fn in_rtf(bytes: &[u8]) -> Found {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\\\\|\\(annotation|header|footer|deleted|revised)[lrf]?\b")
            .expect("a fixed pattern")
    });
    let mut found = Found::default();
    for word in WORD.captures_iter(bytes).filter_map(|word| word.get(1)) {
        match word.as_bytes() {
            b"annotation" => found.has_comments = true,
            b"header" | b"footer" => found.has_margins = true,
            _ => found.has_changes = true,
        }
    }
    found
}

fn in_ppt(bytes: &[u8]) -> Option<Found> {
    const COMMENT: &[u8] = b"\x0f\x00\xe0\x2e";
    /// Without its first byte, which says whether it is for one slide or for all.
    const FOOTERS: &[u8] = b"\x00\xd9\x0f";
    /// The record that comes first within that one.
    const FOOTER_OPTIONS: usize = 0x0FDA_0000;
    /// The length of the footers if they have no text.
    const NO_TEXT: usize = 12;
    let records = stream(bytes, "PowerPoint Document")?;
    let mut footers = memchr::memmem::find_iter(&records, FOOTERS);
    let has_text = |at: usize| {
        number(&records, at + 3) > Some(NO_TEXT) && number(&records, at + 7) == Some(FOOTER_OPTIONS)
    };
    Some(Found {
        has_comments: memchr::memmem::find(&records, COMMENT).is_some(),
        has_margins: footers.any(has_text),
        has_changes: false,
    })
}
