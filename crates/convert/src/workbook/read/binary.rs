//! What the records of xls and xlsb share.

use resourcery_core::Result;

use crate::workbook::cell::{Value, damaged};

/// The fields of a record that have not been read yet.
#[derive(Clone, Copy, Default)]
pub(super) struct Fields<'a>(pub(super) &'a [u8]);

impl<'a> Fields<'a> {
    pub(super) fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(|| damaged("a record is cut short"))
    }

    pub(super) fn skip(&mut self, length: usize) -> Result<&mut Self> {
        self.take(length).map(|_| self)
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(damaged)
    }

    pub(super) fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub(super) fn u16(&mut self) -> Result<u32> {
        self.array().map(u16::from_le_bytes).map(u32::from)
    }

    pub(super) fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub(super) fn double(&mut self) -> Result<Value> {
        self.array().map(f64::from_le_bytes).map(number)
    }

    /// An `RkNumber`: 30 bits of an integer or of a double, which may count hundredths.
    pub(super) fn packed_number(&mut self) -> Result<Value> {
        let bits = self.u32()?;
        let unscaled = match bits & 2 {
            0 => f64::from_bits(u64::from(bits & !3) << 32),
            _ => f64::from(bits as i32 >> 2),
        };
        Ok(number(if bits & 1 == 0 { unscaled } else { unscaled / 100.0 }))
    }
}

fn number(number: f64) -> Value {
    if number.is_finite() { Value::Number(number) } else { Value::Text("#NUM!".into()) }
}

pub(super) fn error_value(code: u8) -> Value {
    Value::Text(
        match code {
            0x00 => "#NULL!",
            0x07 => "#DIV/0!",
            0x17 => "#REF!",
            0x1D => "#NAME?",
            0x24 => "#NUM!",
            0x2A => "#N/A",
            0x2B => "#GETTING_DATA",
            _ => "#VALUE!",
        }
        .into(),
    )
}

pub(super) fn utf16_units(bytes: &[u8]) -> impl Iterator<Item = u16> {
    bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes)
}
