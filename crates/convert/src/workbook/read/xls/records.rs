//! The records of an xls file, and the texts in them.

use encoding_rs::Encoding;
use resourcery_core::Result;

use crate::workbook::cell::damaged;
use crate::workbook::read::binary::{Fields, utf16_units};

const BEGIN: u32 = 0x0809;
const END: u32 = 0x000A;
pub(super) const CONTINUE: u32 = 0x003C;

/// A record, which goes on in further ones if it is long.
#[derive(Clone)]
pub(super) struct Record<'a> {
    pub(super) kind: u32,
    pub(super) fields: Fields<'a>,
    /// The stream after the current part of the record.
    after: Fields<'a>,
}

impl<'a> Record<'a> {
    pub(super) fn first_in(mut stream: Fields<'a>) -> Result<Self> {
        let (kind, length) = (stream.u16()?, stream.u16()?);
        Ok(Self { kind, fields: Fields(stream.take(length as usize)?), after: stream })
    }

    /// Moves on to the record's next part, if this one is used up. Returns whether it did.
    fn move_on(&mut self) -> Result<bool> {
        if !self.fields.0.is_empty() {
            return Ok(false);
        }
        let next = Self::first_in(self.after)?;
        if next.kind != CONTINUE {
            return Err(damaged("a text is cut short"));
        }
        (self.fields, self.after) = (next.fields, next.after);
        Ok(true)
    }

    pub(super) fn is_used_up(&self) -> bool {
        self.fields.0.is_empty()
            && !Self::first_in(self.after).is_ok_and(|next| next.kind == CONTINUE)
    }

    /// Reads a text whose length takes two bytes.
    pub(super) fn text(&mut self, encoding: Option<&'static Encoding>) -> Result<String> {
        self.move_on()?;
        let length = self.fields.u16()?;
        self.text_of(length as usize, encoding)
    }

    /// Reads a text of `length` characters that starts in the record's next part.
    pub(super) fn following_text(&mut self, length: usize) -> Result<String> {
        self.fields = Fields::default();
        self.move_on()?;
        self.text_of(length, None)
    }

    /// Reads a text whose length takes one byte.
    pub(super) fn short_text(&mut self, encoding: Option<&'static Encoding>) -> Result<String> {
        let length = self.fields.u8()?;
        self.text_of(length.into(), encoding)
    }

    /// Files from before Excel 97 have an `encoding`. In later ones, flags tell how a text is stored.
    pub(super) fn text_of(
        &mut self,
        length: usize,
        encoding: Option<&'static Encoding>,
    ) -> Result<String> {
        if let Some(encoding) = encoding {
            return Ok(encoding
                .decode_without_bom_handling(self.fields.take(length)?)
                .0
                .into_owned());
        } else if length == 0 && self.fields.0.is_empty() {
            return Ok(String::new());
        }
        let mut flags = self.fields.u8()?;
        let runs = if flags & 8 == 0 { 0 } else { self.fields.u16()? as usize };
        let phonetics = if flags & 4 == 0 { 0 } else { self.fields.u32()? as usize };
        let mut units = Vec::with_capacity(length);
        while units.len() < length {
            if self.move_on()? {
                flags = self.fields.u8()?;
            }
            let (wanted, available) = (length - units.len(), self.fields.0.len());
            match flags & 1 {
                0 => units.extend(
                    self.fields.take(wanted.min(available))?.iter().map(|&byte| u16::from(byte)),
                ),
                _ => units.extend(utf16_units(self.fields.take((2 * wanted).min(available))?)),
            }
        }
        let mut unread = phonetics.saturating_add(4 * runs);
        while unread > 0 {
            self.move_on()?;
            unread -= self.fields.take(unread.min(self.fields.0.len()))?.len();
        }
        Ok(String::from_utf16_lossy(&units))
    }
}

/// Calls `visit` with each record of the substream that `stream` starts with, which is the
/// workbook's own or a sheet's. Those of a chart within it are passed over. Returns its length.
pub(super) fn each_record(
    stream: &[u8],
    mut visit: impl FnMut(&mut Record) -> Result<()>,
) -> Result<usize> {
    let (mut rest, mut depth) = (Fields(stream), 0);
    loop {
        let mut record = Record::first_in(rest)?;
        match record.kind {
            BEGIN => depth += 1,
            _ if depth == 0 => return Err(damaged("a sheet has no start")),
            END if depth == 1 => return Ok(stream.len() - record.after.0.len()),
            END => depth -= 1,
            _ if depth == 1 => visit(&mut record)?,
            _ => {}
        }
        rest = record.after;
    }
}
