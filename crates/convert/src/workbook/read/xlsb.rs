//! `.xlsb`: the parts of an xlsx file as binary records, by [MS-XLSB].
//!
//! [MS-XLSB]: https://learn.microsoft.com/openspecs/office_file_formats/ms-xlsb/

use resourcery_core::{Cancel, Result};

use super::archive::Part;
use super::binary::{Fields, error_value, utf16_units};
use super::dialect::{Dialect, Index};
use crate::workbook::cell::{Area, Block, Cell, Look, Strings, Value, damaged};
use crate::workbook::style::Styles;
use crate::workbook::value::Shared;

const ROW: u32 = 0;
const BLANK: u32 = 1;
const PACKED_NUMBER: u32 = 2;
const ERROR: u32 = 3;
const BOOLEAN: u32 = 4;
const NUMBER: u32 = 5;
const TEXT: u32 = 6;
const SHARED_TEXT: u32 = 7;
const TEXT_FORMULA: u32 = 8;
const NUMBER_FORMULA: u32 = 9;
const BOOLEAN_FORMULA: u32 = 10;
const ERROR_FORMULA: u32 = 11;
/// The records from `BLANK` to `SHARED_TEXT` again, for a cell that is right after the one before.
const FIRST_SHORT: u32 = 12;
const LAST_SHORT: u32 = 18;
const SHARED_STRING: u32 = 19;
const FORMAT: u32 = 44;
const STYLE: u32 = 47;
const COLUMNS: u32 = 60;
const RICH_TEXT: u32 = 62;
const END_OF_CELLS: u32 = 146;
const PROPERTIES: u32 = 153;
const SHEET: u32 = 156;
const MERGE: u32 = 176;
const CELL_STYLES: u32 = 617;
const END_OF_CELL_STYLES: u32 = 618;

pub(super) struct Xlsb;

/// Takes one record from `bytes`, and gives its type and its fields.
fn record<'a>(bytes: &mut Fields<'a>) -> Result<(u32, Fields<'a>)> {
    let mut number = || {
        let mut number = 0;
        for shift in [0, 7, 14, 21] {
            let byte = bytes.u8()?;
            number |= u32::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(damaged("a record is too long"))
    };
    let (kind, length) = (number()?, number()?);
    Ok((kind, Fields(bytes.take(length as usize)?)))
}

fn each_record(bytes: &[u8], mut visit: impl FnMut(u32, Fields) -> Result<()>) -> Result<()> {
    let mut rest = Fields(bytes);
    while !rest.0.is_empty() {
        record(&mut rest).and_then(|(kind, fields)| visit(kind, fields))?;
    }
    Ok(())
}

/// Where the last whole record of a wanted type starts.
fn last_start(bytes: &[u8], is_wanted: impl Fn(u32) -> bool) -> Option<usize> {
    let mut rest = Fields(bytes);
    let next = || Some((bytes.len() - rest.0.len(), record(&mut rest).ok()?.0));
    std::iter::from_fn(next).filter(|(_, kind)| is_wanted(*kind)).map(|(start, _)| start).last()
}

fn each_record_of(
    part: &Part,
    cancel: &Cancel,
    mut visit: impl FnMut(u32, Fields) -> Result<()>,
) -> Result<()> {
    let mut pieces = part.pieces(|bytes| last_start(bytes, |_| true), cancel);
    pieces.try_for_each(|piece| each_record(&piece?, &mut visit))
}

fn text(fields: &mut Fields) -> Result<String> {
    // The largest length stands for a missing text.
    let length = Some(fields.u32()?).filter(|length| *length != u32::MAX).unwrap_or(0);
    let bytes = fields.take((length as usize).saturating_mul(2))?;
    Ok(String::from_utf16_lossy(&Vec::from_iter(utf16_units(bytes))))
}

fn value(kind: u32, fields: &mut Fields, shared: &Shared) -> Result<Option<Value>> {
    Ok(match kind {
        PACKED_NUMBER => Some(fields.packed_number()?),
        NUMBER | NUMBER_FORMULA => Some(fields.double()?),
        ERROR | ERROR_FORMULA => Some(error_value(fields.u8()?)),
        BOOLEAN | BOOLEAN_FORMULA => Some(Value::Boolean(fields.u8()? != 0)),
        TEXT | TEXT_FORMULA => Value::text(&text(fields)?),
        RICH_TEXT => Value::text(&text(fields.skip(1)?)?),
        SHARED_TEXT => shared.strings.value(fields.u32()?)?,
        _ => None,
    })
}

impl Dialect for Xlsb {
    fn extension(&self) -> &'static str {
        ".bin"
    }

    fn index(&self, part: &Part, cancel: &Cancel) -> Result<Index> {
        let mut index = Index::default();
        each_record_of(part, cancel, |kind, mut fields| {
            match kind {
                PROPERTIES => index.is_1904 = fields.u32()? & 1 != 0,
                SHEET if fields.u32()? != 0 => index.has_hidden_sheets = true,
                SHEET => {
                    let id = text(fields.skip(4)?)?;
                    index.sheets.push((text(&mut fields)?, id));
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(index)
    }

    fn styles(&self, part: &Part, cancel: &Cancel) -> Result<Styles> {
        let (mut codes, mut ids, mut is_for_cells) = (Vec::new(), Vec::new(), false);
        each_record_of(part, cancel, |kind, mut fields| {
            match kind {
                FORMAT => codes.push((fields.u16()?, text(&mut fields)?)),
                CELL_STYLES | END_OF_CELL_STYLES => is_for_cells = kind == CELL_STYLES,
                STYLE if is_for_cells => ids.push(fields.skip(2)?.u16()?),
                _ => {}
            }
            Ok(())
        })?;
        Ok(Styles::new(codes, ids))
    }

    fn strings(&self, part: &Part, cancel: &Cancel) -> Result<Strings> {
        let mut strings = Strings::default();
        each_record_of(part, cancel, |kind, mut fields| match kind {
            SHARED_STRING => strings.push(&text(fields.skip(1)?)?).map(drop),
            _ => Ok(()),
        })?;
        Ok(strings)
    }

    fn last_row_start(&self, bytes: &[u8]) -> Option<usize> {
        last_start(bytes, |kind| matches!(kind, ROW | MERGE))
    }

    fn cells(&self, piece: &[u8], first_row: u32, shared: &Shared) -> Result<Block> {
        let mut block = Block { next_row: first_row, ..Block::default() };
        let (mut row, mut next_column, mut is_hidden) = (first_row, 0u32, false);
        each_record(piece, |kind, mut fields| {
            match kind {
                ROW => {
                    (row, next_column) = (fields.u32()?, 0);
                    is_hidden = fields.skip(7)?.u8()? & 0x10 != 0;
                }
                BLANK..=LAST_SHORT | RICH_TEXT => {
                    let (kind, column) = match kind {
                        FIRST_SHORT..=LAST_SHORT => (kind - FIRST_SHORT + BLANK, next_column),
                        _ => (kind, fields.u32()?),
                    };
                    next_column = column.saturating_add(1);
                    let look = Look::Style(fields.u32()? & 0x00FF_FFFF);
                    if let Some(value) = value(kind, &mut fields, shared)? {
                        block.push(Cell { row, column, is_hidden, look, value })?;
                    }
                }
                COLUMNS => {
                    let columns = fields.u32()?..=fields.u32()?;
                    block
                        .hidden_columns
                        .extend((fields.skip(8)?.u8()? & 1 != 0).then_some(columns));
                }
                MERGE => {
                    let rows = fields.u32()?..=fields.u32()?;
                    block.merge(Area { rows, columns: fields.u32()?..=fields.u32()? })?;
                }
                END_OF_CELLS => block.is_last = true,
                _ => {}
            }
            Ok(())
        })?;
        block.sort();
        Ok(block)
    }
}
