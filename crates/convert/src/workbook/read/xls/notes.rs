//! The comments of an xls sheet.

use std::collections::HashMap;

use encoding_rs::Encoding;
use resourcery_core::Result;

use super::drawing::{CAPTION, OBJECT};
use super::records::Record;
use crate::remarks::Comment;
use crate::workbook::cell::CellComment;

const NOTE: u32 = 0x001C;
const NOTE_OBJECT: u32 = 0x0019;

/// Each takes three records: an object, its caption, and later a note with its cell and author.
#[derive(Default)]
pub(super) struct Notes {
    /// The ID of the last object, if it is a comment.
    last: Option<u32>,
    texts: HashMap<u32, String>,
}

impl Notes {
    /// Takes any record, and gives the comment that it completes.
    pub(super) fn add(
        &mut self,
        mut record: Record,
        encoding: Option<&'static Encoding>,
    ) -> Result<Option<CellComment>> {
        let fields = &mut record.fields;
        match record.kind {
            OBJECT => {
                let (kind, id) = (fields.skip(4)?.u16()?, fields.u16()?);
                self.last = (kind == NOTE_OBJECT).then_some(id);
            }
            CAPTION => {
                let Some(id) = self.last.take() else { return Ok(None) };
                let length = fields.skip(10)?.u16()?;
                self.texts.insert(id, record.following_text(length as usize)?);
            }
            NOTE => {
                let (row, column, mut comment) = (fields.u16()?, fields.u16()?, Comment::default());
                if encoding.is_some() {
                    // Before Excel 97, the note has the text itself.
                    let length = (fields.u16()? as usize).min(fields.0.len());
                    comment.text = record.text_of(length, encoding)?;
                } else {
                    comment.text = self.texts.remove(&fields.skip(2)?.u16()?).unwrap_or_default();
                    comment.author = record.text(None)?;
                }
                return Ok(Some(CellComment { row, column, thread: comment.into() }));
            }
            _ => {}
        }
        Ok(None)
    }
}
