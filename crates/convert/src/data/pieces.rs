//! Cuts a text into pieces that hold whole rows, so that each can be parsed on its own.

use std::io::Read;

use resourcery_core::{Error, Result};

/// The longest row, in bytes.
pub(super) const MAX_ROW: u64 = 16 * 1024 * 1024;

/// A position in a decoded text.
#[derive(Clone, Copy, Default)]
pub(super) struct TextPlace {
    /// The number of bytes before it.
    pub(super) offset: u64,
    /// The number of line ends before it.
    pub(super) lines: u64,
}

/// Tells where rows end, without parsing them.
pub(super) trait RowEnds {
    /// The length of `text`, which starts with a row, up to the last line end that ends a row.
    fn whole_rows(&self, text: &[u8]) -> usize;

    /// The error for a row that is longer than [`MAX_ROW`].
    fn too_long(&self, line: u64) -> Error;
}

/// Whole rows, as UTF-8 that may be invalid.
#[derive(Default)]
pub(super) struct Piece {
    pub(super) bytes: Vec<u8>,
    pub(super) start: TextPlace,
    pub(super) end: TextPlace,
}

impl Piece {
    /// The bytes from `place` on, which must be within the piece.
    pub(super) fn after(&self, place: TextPlace) -> &[u8] {
        &self.bytes[(place.offset - self.start.offset) as usize..]
    }
}

pub(super) struct Pieces<'a> {
    /// `None` after its end, or an error.
    text: Option<Box<dyn Read + 'a>>,
    ends: &'a dyn RowEnds,
    size: usize,
    /// The start of the row that the last piece had no room for.
    rest: Vec<u8>,
    place: TextPlace,
}

impl<'a> Pieces<'a> {
    /// Cuts `text`, which starts at `place`. Only a long row makes a piece longer than `size`.
    pub(super) fn new(
        text: Box<dyn Read + 'a>,
        place: TextPlace,
        ends: &'a dyn RowEnds,
        size: usize,
    ) -> Self {
        Self { text: Some(text), ends, size, rest: Vec::new(), place }
    }

    fn cut(&mut self) -> Result<Option<Piece>> {
        let Some(mut text) = self.text.take() else { return Ok(None) };
        let (mut bytes, most) = (std::mem::take(&mut self.rest), MAX_ROW as usize + 1);
        // A cut depends only on where its piece starts, so a scan that resumes makes the same cuts.
        let mut length = self.size;
        while fill(&mut bytes, length, &mut text)? {
            if let whole @ 1.. = self.ends.whole_rows(&bytes[..length]) {
                (self.rest, self.text) = (bytes.split_off(whole), Some(text));
                break;
            } else if length == most {
                return Err(self.ends.too_long(self.place.lines + 1));
            }
            length = most.min(2 * length);
        }
        let start = self.place;
        self.place.offset += bytes.len() as u64;
        self.place.lines += memchr::memchr_iter(b'\n', &bytes).count() as u64;
        Ok((!bytes.is_empty()).then_some(Piece { bytes, start, end: self.place }))
    }
}

impl Iterator for Pieces<'_> {
    type Item = Result<Piece>;

    fn next(&mut self) -> Option<Self::Item> {
        self.cut().transpose()
    }
}

/// Extends `bytes` to `length`, and says whether `text` had enough. `read_to_end` would take many
/// small reads.
fn fill(bytes: &mut Vec<u8>, length: usize, text: &mut dyn Read) -> Result<bool> {
    let mut filled = bytes.len();
    bytes.resize(length.max(filled), 0);
    while filled < bytes.len() {
        match text.read(&mut bytes[filled..])? {
            0 => bytes.truncate(filled),
            count => filled += count,
        }
    }
    Ok(filled >= length)
}
