//! `.xls` of Excel 5 and later: a stream of [MS-XLS] records, first the workbook's and then each
//! sheet's. It has at most 65,536 rows in a sheet, so it is read whole.
//!
//! [MS-XLS]: https://learn.microsoft.com/openspecs/office_file_formats/ms-xls/

mod drawing;
mod notes;
mod records;

use std::io::{BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use cfb::CompoundFile;
use drawing::CheckBoxes;
use encoding_rs::{Encoding, WINDOWS_1252};
use notes::Notes;
use records::{Record, each_record};
use resourcery_core::{BodyReader, Cancel, Error, Input, Result, format_size};

use super::archive::not_a_workbook;
use super::binary::{Fields, error_value};
use super::book::{Storage, Workbook, check_loaded_cells};
use super::{check_boxes, page_codes};
use crate::damage::ENCRYPTED_MESSAGE;
use crate::remarks::{FOOTER, HEADER};
use crate::workbook::cell::{Area, Block, Cell, Look, Value, damaged, past_limit};
use crate::workbook::style::Styles;
use crate::workbook::value::Shared;

const EXCEL_97: u32 = 0x0600;

const FORMULA: u32 = 0x0006;
const PAGE_HEADER: u32 = 0x0014;
const PAGE_FOOTER: u32 = 0x0015;
const DATE_1904: u32 = 0x0022;
const ENCRYPTION: u32 = 0x002F;
const CODE_PAGE: u32 = 0x0042;
const COLUMNS: u32 = 0x007D;
const SHEET: u32 = 0x0085;
const PACKED_NUMBERS: u32 = 0x00BD;
const RICH_TEXT: u32 = 0x00D6;
const STYLE: u32 = 0x00E0;
const MERGES: u32 = 0x00E5;
const SHARED_STRINGS: u32 = 0x00FC;
const SHARED_TEXT: u32 = 0x00FD;
const NUMBER: u32 = 0x0203;
const TEXT: u32 = 0x0204;
const BOOLEAN_OR_ERROR: u32 = 0x0205;
const FORMULA_TEXT: u32 = 0x0207;
const ROW: u32 = 0x0208;
const PACKED_NUMBER: u32 = 0x027E;
const FORMAT: u32 = 0x041E;

/// What the workbook's own records say.
#[derive(Default)]
struct Globals {
    shared: Shared,
    /// The encoding of texts, in a file from before Excel 97.
    encoding: Option<&'static Encoding>,
    /// The name of each visible sheet, and where its records start.
    sheets: Vec<(String, usize)>,
    has_hidden_sheets: bool,
}

pub(super) fn open(file: BodyReader, cancel: &Cancel) -> Result<Workbook> {
    let stream = workbook_stream(file)?;
    let globals = Globals::read(&stream)?;
    let (mut sheets, mut cell_count, mut unread) = (Vec::new(), 0, stream.len());
    for (name, start) in &globals.sheets {
        cancel.check()?;
        let block = globals.read_sheet(stream.get(*start..).unwrap_or_default()).and_then(
            |(block, length)| {
                unread = unread.checked_sub(length).ok_or_else(|| damaged("its sheets overlap"))?;
                Ok(block)
            },
        );
        cell_count += block.as_ref().map_or(0, Block::size);
        check_loaded_cells(cell_count)?;
        sheets.push((name.clone(), block.map_or_else(Storage::Unreadable, Storage::loaded)));
    }
    let Globals { shared, has_hidden_sheets, .. } = globals;
    Ok(Workbook { sheets, has_hidden_sheets, shared: Arc::new(shared) })
}

fn workbook_stream(mut file: BodyReader) -> Result<Vec<u8>> {
    let size = file.seek(SeekFrom::End(0))?;
    if size > Input::MAX_DOCUMENT as u64 {
        return Err(past_limit(format_size(Input::MAX_DOCUMENT as u64)));
    }
    file.rewind()?;
    let mut file = CompoundFile::open(BufReader::new(file)).map_err(damaged)?;
    // An xlsx file with a password is such a container too.
    if file.is_stream("EncryptedPackage") {
        return Err(Error::invalid(ENCRYPTED_MESSAGE));
    }
    let name = ["Workbook", "Book"].into_iter().find(|name| file.is_stream(name));
    let stream = file.open_stream(name.ok_or_else(not_a_workbook)?).map_err(damaged)?;
    let mut bytes = Vec::new();
    stream.take(size).read_to_end(&mut bytes).map_err(damaged)?;
    Ok(bytes)
}

fn encoding_of(code_page: u32) -> &'static Encoding {
    let label = match code_page {
        932 => "shift_jis",
        936 => "gbk",
        949 => "euc-kr",
        950 => "big5",
        10_000 | 32_768 => "macintosh",
        _ => &format!("windows-{code_page}"),
    };
    Encoding::for_label(label.as_bytes()).unwrap_or(WINDOWS_1252)
}

impl Globals {
    fn read(stream: &[u8]) -> Result<Self> {
        let is_old = Record::first_in(Fields(stream))?.fields.u16()? != EXCEL_97;
        let mut globals = Self { encoding: is_old.then_some(WINDOWS_1252), ..Self::default() };
        let (mut codes, mut ids) = (Vec::new(), Vec::new());
        each_record(stream, |record| {
            let (fields, encoding) = (&mut record.fields, globals.encoding);
            match record.kind {
                ENCRYPTION => return Err(Error::invalid(ENCRYPTED_MESSAGE)),
                CODE_PAGE if is_old => globals.encoding = Some(encoding_of(fields.u16()?)),
                DATE_1904 => globals.shared.is_1904 = fields.u16()? == 1,
                FORMAT if is_old => codes.push((fields.u16()?, record.short_text(encoding)?)),
                FORMAT => codes.push((fields.u16()?, record.text(None)?)),
                STYLE => ids.push(fields.skip(2)?.u16()?),
                SHEET => {
                    let (start, [state, kind]) = (fields.u32()?, fields.array()?);
                    // The other kinds are charts and macros.
                    let (is_hidden, has_cells) = (state & 3 != 0, kind == 0);
                    globals.has_hidden_sheets |= is_hidden;
                    if has_cells && !is_hidden {
                        globals.sheets.push((record.short_text(encoding)?, start as usize));
                    }
                }
                SHARED_STRINGS => {
                    for _ in 0..fields.skip(4)?.u32()? {
                        // Some writers overstate the count.
                        if record.is_used_up() {
                            break;
                        }
                        globals.shared.strings.push(&record.text(None)?)?;
                    }
                }
                _ => {}
            }
            Ok(())
        })?;
        globals.shared.styles = Styles::new(codes, ids);
        Ok(globals)
    }

    /// The sheet that `stream` starts with, and how many bytes it takes.
    fn read_sheet(&self, stream: &[u8]) -> Result<(Block, usize)> {
        let (mut boxes, mut notes) = (CheckBoxes::default(), Notes::default());
        let (mut block, mut hidden_rows) = (Block::default(), Vec::new());
        // The row, the column and the style of the last cell. A formula's text follows it.
        let mut place = [0; 3];
        let length = each_record(stream, |record| {
            let fields = &mut record.fields;
            let mut add = |[row, column, style]: [u32; 3], value: Option<Value>| {
                let look = Look::Style(style);
                let cell = value.map(|value| Cell { row, column, is_hidden: false, look, value });
                cell.map_or(Ok(()), |cell| block.push(cell))
            };
            match record.kind {
                NUMBER | PACKED_NUMBER | TEXT | RICH_TEXT | SHARED_TEXT | BOOLEAN_OR_ERROR
                | FORMULA => {
                    place = [fields.u16()?, fields.u16()?, fields.u16()?];
                    add(place, self.value(record)?)?;
                }
                FORMULA_TEXT => add(place, Value::text(&record.text(self.encoding)?))?,
                PACKED_NUMBERS => {
                    let (row, first) = (fields.u16()?, fields.u16()?);
                    for column in (first..).take(fields.0.len() / 6) {
                        add([row, column, fields.u16()?], Some(fields.packed_number()?))?;
                    }
                }
                ROW => {
                    let row = fields.u16()?;
                    hidden_rows.extend((fields.skip(10)?.u8()? & 0x20 != 0).then_some(row));
                }
                COLUMNS => {
                    let columns = fields.u16()?..=fields.u16()?;
                    block
                        .hidden_columns
                        .extend((fields.skip(4)?.u8()? & 1 != 0).then_some(columns));
                }
                MERGES => {
                    for _ in 0..fields.u16()? {
                        let rows = fields.u16()?..=fields.u16()?;
                        block.merge(Area { rows, columns: fields.u16()?..=fields.u16()? })?;
                    }
                }
                PAGE_HEADER | PAGE_FOOTER if !fields.0.is_empty() => {
                    let codes = match self.encoding {
                        Some(_) => record.short_text(self.encoding),
                        None => record.text(None),
                    };
                    let label = if record.kind == PAGE_HEADER { HEADER } else { FOOTER };
                    block.margins.add(label, &page_codes::text(&codes.unwrap_or_default()));
                }
                _ => {
                    block.comments.extend(notes.add(record.clone(), self.encoding).ok().flatten());
                    drop(boxes.add(record));
                }
            }
            check_loaded_cells(block.size() + boxes.cells.len())
        })?;
        check_boxes::add_to(&mut block, &boxes.cells, &self.shared);
        hidden_rows.sort_unstable();
        for cell in &mut block.cells {
            cell.is_hidden = hidden_rows.binary_search(&cell.row).is_ok();
        }
        block.hidden_rows = hidden_rows.into_iter().map(|row| row..=row).collect();
        Ok((block, length))
    }

    /// The value in a cell's record, after its place.
    fn value(&self, record: &mut Record) -> Result<Option<Value>> {
        let fields = &mut record.fields;
        Ok(match (record.kind, fields.0) {
            (PACKED_NUMBER, _) => Some(fields.packed_number()?),
            (TEXT | RICH_TEXT, _) => Value::text(&record.text(self.encoding)?),
            (SHARED_TEXT, _) => self.shared.strings.value(fields.u32()?)?,
            // A formula's value is a number, unless it ends in these two bytes.
            (BOOLEAN_OR_ERROR, [value, 0, ..])
            | (FORMULA, [1, _, value, _, _, _, 0xFF, 0xFF, ..]) => {
                Some(Value::Boolean(*value != 0))
            }
            (BOOLEAN_OR_ERROR, [code, ..]) | (FORMULA, [2, _, code, _, _, _, 0xFF, 0xFF, ..]) => {
                Some(error_value(*code))
            }
            (FORMULA, [_, _, _, _, _, _, 0xFF, 0xFF, ..]) => None,
            _ => Some(fields.double()?),
        })
    }
}
