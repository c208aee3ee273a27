//! Finding lines in a body, and decoding pieces of it.
//!
//! All positions are offsets into the undecoded bytes. Decoding first would be simpler, but then
//! the end of a large file that is not UTF-8 could only be reached through its start.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::{Body, Cancel, Result};

const CHUNK: u64 = 64 * 1024;
/// The longest that a character is in any encoding.
const LONGEST_CHARACTER: usize = 4;

/// A body that is known to be text.
pub(super) struct Text<'a> {
    pub(super) body: Body,
    pub(super) encoding: &'static Encoding,
    /// Where the text starts, after any byte-order mark.
    pub(super) start: u64,
    pub(super) cancel: &'a Cancel,
}

/// Decoded text, and where its bytes end.
pub(super) struct Piece {
    pub(super) text: String,
    pub(super) end: u64,
    pub(super) is_malformed: bool,
}

impl<'a> Text<'a> {
    pub(super) fn new(
        body: Body,
        head: &[u8],
        encoding: Option<&'static Encoding>,
        cancel: &'a Cancel,
    ) -> Self {
        let (encoding, start) = Encoding::for_bom(head).unwrap_or((encoding.unwrap_or(UTF_8), 0));
        Self { body, encoding, start: start as u64, cancel }
    }

    pub(super) fn size(&self) -> u64 {
        self.body.size()
    }

    /// Goes `count` lines on from `from`. Gives the offset reached and the lines really passed.
    pub(super) fn forward(&mut self, from: u64, count: u64) -> Result<(u64, u64)> {
        let (mut at, mut line_start, mut passed) = (from, from, 0);
        while passed < count && at < self.size() {
            self.cancel.check()?;
            let chunk = self.body.read(at..at + CHUNK)?;
            for end in
                self.line_ends(&chunk).take(usize::try_from(count - passed).unwrap_or(usize::MAX))
            {
                (line_start, passed) = (at + end as u64, passed + 1);
            }
            at += chunk.len() as u64;
        }
        if passed < count && line_start < self.size() {
            // The last line has no line end.
            return Ok((self.size(), passed + 1));
        }
        Ok((line_start, passed))
    }

    /// Goes `count` lines back from the end of `range`, but not past its start. Gives the offset
    /// reached and the lines really passed.
    pub(super) fn back(&mut self, range: Range<u64>, count: u64) -> Result<(u64, u64)> {
        if count == 0 || range.is_empty() {
            return Ok((range.end, 0));
        }
        let (mut end, mut passed) = (range.end, 0);
        while end > range.start {
            self.cancel.check()?;
            // An even offset keeps UTF-16 aligned.
            let at = (end.saturating_sub(CHUNK) & !1).max(range.start);
            let chunk = self.body.read(at..end)?;
            let starts = self.line_ends(&chunk).rev().map(|end| at + end as u64);
            for line_start in starts.filter(|start| *start < range.end) {
                passed += 1;
                if passed == count {
                    return Ok((line_start, passed));
                }
            }
            end = at;
        }
        Ok((range.start, passed + 1))
    }

    /// Decodes as much of `range` as fits in `budget`, up to the end of a line where there is one.
    pub(super) fn take(&mut self, range: Range<u64>, budget: usize) -> Result<Piece> {
        let bytes_per_character = if self.is_utf16() { 2 } else { 1 };
        let mut window = budget.saturating_mul(bytes_per_character).max(LONGEST_CHARACTER);
        let reach = range.start.saturating_add(window.saturating_add(LONGEST_CHARACTER) as u64);
        let bytes = self.body.read(range.start..reach.min(range.end))?;
        loop {
            let cut = if bytes.len() <= window { bytes.len() } else { self.cut(&bytes, window) };
            let (text, is_malformed) = self.encoding.decode_without_bom_handling(&bytes[..cut]);
            if text.len() <= budget || cut <= LONGEST_CHARACTER {
                return Ok(Piece {
                    text: text.into_owned(),
                    end: range.start + cut as u64,
                    is_malformed,
                });
            }
            // Decoding made it longer, so try again with proportionally less.
            window =
                ((cut as u64 * budget as u64 / text.len() as u64) as usize).max(LONGEST_CHARACTER);
        }
    }

    /// The best place to cut `bytes` at or before `window`.
    fn cut(&self, bytes: &[u8], window: usize) -> usize {
        let decode = |bytes: &[u8]| self.encoding.decode_without_bom_handling(bytes).0.into_owned();
        // Between characters, in any encoding, the two sides decode as they do together.
        let is_between_characters = |at: &usize| {
            let around = &bytes[..bytes.len().min(at + LONGEST_CHARACTER)];
            decode(&around[..*at]) + &decode(&around[*at..]) == decode(around)
        };
        self.line_ends(&bytes[..window])
            .next_back()
            .or_else(|| (window + 1 - LONGEST_CHARACTER..=window).rev().find(is_between_characters))
            .unwrap_or(window)
    }

    /// The offsets just past each line end in `bytes`, which start between characters.
    fn line_ends<'b>(&self, bytes: &'b [u8]) -> impl DoubleEndedIterator<Item = usize> + use<'b> {
        let encoding = self.encoding;
        // Outside UTF-16, no encoding uses this byte for anything else.
        memchr::memchr_iter(b'\n', bytes).filter_map(move |at| {
            if encoding == UTF_16LE {
                (at % 2 == 0 && bytes.get(at + 1) == Some(&0)).then_some(at + 2)
            } else if encoding == UTF_16BE {
                (at % 2 == 1 && bytes[at - 1] == 0).then_some(at + 1)
            } else {
                Some(at + 1)
            }
        })
    }

    fn is_utf16(&self) -> bool {
        self.encoding == UTF_16LE || self.encoding == UTF_16BE
    }
}
