//! The parsers of file formats. An input is a file's extension, a line end, and then its content.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::served::SERVED;

const TABLE: &[&str] = &["?as=json", "?as=stats", "?as=meta", "?where=a.gt.1&order=-b&as=csv"];
const DOCUMENT: &[&str] = &["?as=text", "?as=outline", "?as=meta", "?section=a"];

/// Each target, with what it appends to the file's URI. Its samples are in `seeds`.
pub const TARGETS: &[(&str, &[&[&str]])] = &[
    ("data", &[TABLE, &["?as=outline", "?select=$..a"]]),
    ("parquet", &[TABLE]),
    ("workbook", &[TABLE, DOCUMENT]),
    ("markup", &[DOCUMENT]),
    ("document", &[DOCUMENT]),
    ("code", &[&["?as=outline", "?section=a"]]),
    ("archive", &[&["?as=tree&depth=128", "?as=stats", "?tail=1", "/a/b.txt"]]),
    ("mail", &[DOCUMENT, &["?as=tree&depth=128", "/b.txt", "/1.eml?as=text"]]),
];

/// No change to a zip file's bytes would get past its checksums to the XML. So for these, the content
/// is the members: each after [`MEMBER`], its name and a line end.
const ZIPPED: [&str; 7] = ["xlsx", "xlsb", "ods", "docx", "pptx", "odt", "odp"];
const MEMBER: &[u8] = b"\n--- ";

/// Any file is read or refused.
pub fn read(views: &[&[&str]], input: &[u8]) {
    let (extension, content) = split_line(input);
    if extension.len() > 8 || !extension.chars().all(|one| one.is_ascii_alphanumeric()) {
        return;
    }
    let packed = match &*extension {
        "xls" => compound_file(content),
        zipped if ZIPPED.contains(&zipped) => zip_file(content),
        _ => Some(content.to_vec()),
    };
    let (Some(packed), name) = (packed, format!("input/a.{extension}")) else { return };
    SERVED.write(&name, packed);
    for view in views.concat() {
        SERVED.read(&format!("docs:///{name}{view}"));
    }
    SERVED.read("docs:///input?as=map");
    SERVED.remove(&name);
}

fn split_line(bytes: &[u8]) -> (String, &[u8]) {
    let end = bytes.iter().position(|byte| *byte == b'\n').unwrap_or(bytes.len());
    (String::from_utf8_lossy(&bytes[..end]).into_owned(), bytes.get(end + 1..).unwrap_or_default())
}

fn zip_file(content: &[u8]) -> Option<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let starts = Vec::from_iter(memchr::memmem::find_iter(content, MEMBER).chain([content.len()]));
    for bounds in starts.windows(2) {
        let (name, member) = split_line(&content[bounds[0] + MEMBER.len()..bounds[1]]);
        zip.start_file(name, stored).ok()?;
        zip.write_all(member).ok()?;
    }
    Some(zip.finish().ok()?.into_inner())
}

/// An `.xls` file whose one stream has these records.
fn compound_file(records: &[u8]) -> Option<Vec<u8>> {
    // Version 4 has sectors eight times as large, and every read would scan them.
    let empty = Cursor::new(Vec::new());
    let mut file = cfb::CompoundFile::create_with_version(cfb::Version::V3, empty).ok()?;
    file.create_stream("Workbook").ok()?.write_all(records).ok()?;
    Some(file.into_inner().into_inner())
}
