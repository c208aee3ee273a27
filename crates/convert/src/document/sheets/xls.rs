//! What anydoc does not tell of an `.xls` file from Excel 97 or later.
//!
//! Such a file holds a stream of records, as [MS-XLS] defines them: first those of the whole
//! workbook, and then those of each sheet.
//!
//! [MS-XLS]: https://learn.microsoft.com/openspecs/office_file_formats/ms-xls/

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};

use cfb::CompoundFile;

use super::{Workbook, dates};

const STREAM: &str = "Workbook";
const VERSION: u16 = 0x0600;

const END: u16 = 0x000A;
const DATE_1904: u16 = 0x0022;
const ENCRYPTION: u16 = 0x002F;
const COLUMNS: u16 = 0x007D;
const SHEET: u16 = 0x0085;
const ROW: u16 = 0x0208;
const FORMAT: u16 = 0x041E;

struct Record<'a> {
    kind: u16,
    /// Where in the stream it starts.
    at: usize,
    body: &'a [u8],
}

pub(super) fn inspect(bytes: &[u8]) -> Option<Workbook> {
    let (mut file, mut stream) = (CompoundFile::open(Cursor::new(bytes)).ok()?, Vec::new());
    file.open_stream(STREAM).ok()?.take(bytes.len() as u64).read_to_end(&mut stream).ok()?;
    if number(&stream, 4)? != VERSION {
        return None;
    }
    let mut workbook = Workbook::default();
    let mut formats: BTreeMap<u16, String> =
        dates::built_in().map(|(id, code)| (id, code.to_owned())).collect();
    for Record { kind, body, .. } in records(&stream) {
        let has = |at: usize, bits: u8| body.get(at).is_some_and(|flags| flags & bits != 0);
        match kind {
            ENCRYPTION => return None,
            DATE_1904 => workbook.dates.is_1904 = has(0, 1),
            FORMAT => {
                drop(formats.insert(number(body, 0)?, text(body.get(4..)?, number(body, 2)?)?))
            }
            SHEET if has(4, 3) => workbook.has_hidden_sheets = true,
            SHEET if workbook.first_name.is_none() => {
                workbook.first_name = text(body.get(7..)?, body[6].into());
            }
            ROW => workbook.has_hidden_cells |= has(12, 0x20),
            COLUMNS => workbook.has_hidden_cells |= has(8, 1),
            _ => {}
        }
    }
    let stand_in =
        |(id, code): (u16, String)| Some(format_record(id, &workbook.dates.stand_in(&code)?));
    let added: Vec<u8> = formats.into_iter().filter_map(stand_in).flatten().collect();
    workbook.swapped = with_records(stream, &added);
    Some(workbook)
}

fn records(stream: &[u8]) -> impl Iterator<Item = Record<'_>> {
    let record = |at: usize| {
        let body = stream.get(at + 4..)?.get(..number(stream, at + 2)?.into())?;
        Some(Record { kind: number(stream, at)?, at, body })
    };
    std::iter::successors(record(0), move |last| record(last.at + 4 + last.body.len()))
}

fn number(bytes: &[u8], at: usize) -> Option<u16> {
    bytes.get(at..)?.first_chunk().copied().map(u16::from_le_bytes)
}

/// A flag says whether each of its `length` characters has two bytes or one.
fn text(bytes: &[u8], length: u16) -> Option<String> {
    let (flags, rest) = bytes.split_first()?;
    let unit = |index: usize| match flags & 1 {
        0 => rest.get(index).copied().map(u16::from),
        _ => number(rest, 2 * index),
    };
    Some(String::from_utf16_lossy(&(0..length.into()).map(unit).collect::<Option<Vec<_>>>()?))
}

fn format_record(id: u16, code: &str) -> Vec<u8> {
    let length = code.encode_utf16().count() as u16;
    let head = [FORMAT, 5 + 2 * length, id, length].into_iter().flat_map(u16::to_le_bytes);
    head.chain([1]).chain(code.encode_utf16().flat_map(u16::to_le_bytes)).collect()
}

/// A file in which `added` ends the records of the whole workbook, and so overrides them.
fn with_records(mut stream: Vec<u8>, added: &[u8]) -> Option<Vec<u8>> {
    let end = records(&stream).find(|record| record.kind == END)?.at;
    let sheets = records(&stream[..end]).filter(|record| record.kind == SHEET);
    // Each starts with the place of its sheet, which moves.
    for at in Vec::from_iter(sheets.map(|record| record.at + 4)) {
        let place = stream[at..].first_chunk_mut()?;
        *place = u32::from_le_bytes(*place).checked_add(added.len() as u32)?.to_le_bytes();
    }
    stream.splice(end..end, added.iter().copied());
    let mut file = CompoundFile::create(Cursor::new(Vec::new())).ok()?;
    file.create_stream(STREAM).ok()?.write_all(&stream).ok()?;
    Some(file.into_inner().into_inner())
}
