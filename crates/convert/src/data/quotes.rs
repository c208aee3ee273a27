//! Watching the quotes of a table go by. The CSV reader makes the best of bad ones, which would
//! silently alter a cell or swallow rows.

use std::io::{self, Read};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Start,
    Bare,
    Quoted,
    /// After a quote that either closes the cell or is doubled.
    Quote,
}

pub(super) struct Quotes<R> {
    text: R,
    separator: u8,
    within: Within,
    offset: u64,
    /// Where text first follows the quote that closed its cell.
    pub(super) first_stray: Option<u64>,
    has_ended: bool,
}

impl<R> Quotes<R> {
    pub(super) fn new(text: R, separator: u8) -> Self {
        Self {
            text,
            separator,
            within: Within::Start,
            offset: 0,
            first_stray: None,
            has_ended: false,
        }
    }

    /// Whether the text has ended, at `offset`, within a quoted cell.
    pub(super) fn is_unclosed_at(&self, offset: u64) -> bool {
        self.has_ended && self.offset == offset && self.within == Within::Quoted
    }
}

impl<R: Read> Read for Quotes<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        for (offset, byte) in (self.offset..).zip(&buffer[..length]) {
            self.within = match (self.within, *byte) {
                (Within::Start | Within::Quote, b'"') => Within::Quoted,
                (Within::Quoted, b'"') => Within::Quote,
                (Within::Quoted, _) => Within::Quoted,
                (_, byte) if byte == self.separator || byte == b'\n' || byte == b'\r' => {
                    Within::Start
                }
                (Within::Quote, b' ') => Within::Quote,
                (Within::Quote, _) => {
                    self.first_stray.get_or_insert(offset);
                    Within::Bare
                }
                _ => Within::Bare,
            };
        }
        (self.offset, self.has_ended) = (self.offset + length as u64, length == 0);
        Ok(length)
    }
}
