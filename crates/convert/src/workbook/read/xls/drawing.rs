//! The check boxes among the drawings of an xls sheet.

use resourcery_core::Result;

use super::records::{CONTINUE, Record};
use crate::workbook::cell::Cell;
use crate::workbook::read::binary::Fields;
use crate::workbook::read::check_boxes;

pub(super) const OBJECT: u32 = 0x005D;
const DRAWING: u32 = 0x00EC;
pub(super) const CAPTION: u32 = 0x01B6;

/// Parts of a drawing.
const SHAPE: u32 = 0xF004;
const PROPERTIES: u32 = 0xF00B;
const ANCHOR: u32 = 0xF010;
/// Parts of an object.
const END: u32 = 0x0000;
/// LibreOffice writes only the older of the two.
const OLD_STATE: u32 = 0x000A;
const STATE: u32 = 0x0012;
const COMMON: u32 = 0x0015;
const CHECK_BOX: u32 = 0x000B;

/// Each takes three records: a drawing with its place, an object with its state, and a caption.
#[derive(Default)]
pub(super) struct CheckBoxes {
    pub(super) cells: Vec<Cell>,
    /// The row and the column of the last drawing.
    place: Option<(u32, u32)>,
    is_hidden: bool,
    /// The place and the state of the last object, if it is a check box.
    last: Option<((u32, u32), bool)>,
}

impl CheckBoxes {
    /// Takes any record. An error only means that the record has no more to give.
    pub(super) fn add(&mut self, record: &mut Record) -> Result<()> {
        let caption = match record.kind {
            // Past a certain size, all further drawings are written as continuations.
            DRAWING | CONTINUE => return self.read_drawing(&mut record.fields),
            OBJECT => {
                self.last = None;
                let place = self.place.take().filter(|_| !self.is_hidden);
                self.last = place.zip(state_of_check_box(&mut record.fields)?);
                String::new()
            }
            CAPTION if self.last.is_some() => {
                let length = record.fields.skip(10)?.u16()?;
                let caption = record.following_text(length as usize)?;
                self.cells.pop();
                caption
            }
            _ => return Ok(()),
        };
        let cell =
            |((row, column), is_checked)| check_boxes::cell(row, column, is_checked, &caption);
        self.cells.extend(self.last.and_then(cell));
        Ok(())
    }

    fn read_drawing(&mut self, fields: &mut Fields) -> Result<()> {
        while !fields.0.is_empty() {
            let (version, kind, length) = (fields.u16()? & 15, fields.u16()?, fields.u32()?);
            // Version 15 is a container, whose parts follow.
            let mut part = Fields(fields.take(if version == 15 { 0 } else { length as usize })?);
            match kind {
                SHAPE => (self.place, self.is_hidden) = (None, false),
                PROPERTIES => self.is_hidden = part.0.chunks(6).any(hides_shape),
                ANCHOR => {
                    let column = part.skip(2)?.u16()?;
                    self.place = Some((part.skip(2)?.u16()?, column));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Whether a property is the shape's flags, with `fHidden` both in use and set.
fn hides_shape(property: &[u8]) -> bool {
    matches!(property, [0xBF, 0x03, set, _, used, _] if set & used & 2 != 0)
}

/// Whether an object is checked, if it is a check box.
fn state_of_check_box(fields: &mut Fields) -> Result<Option<bool>> {
    let mut state = None;
    loop {
        let (kind, length) = (fields.u16()?, fields.u16()?);
        let mut part = Fields(fields.take(length as usize)?);
        match kind {
            END => return Ok(state),
            COMMON if part.u16()? != CHECK_BOX => return Ok(None),
            OLD_STATE | STATE => state = Some(part.u16()? == 1),
            _ => {}
        }
    }
}
