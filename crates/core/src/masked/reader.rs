//! Finding lines in a body, and decoding and masking pieces of it.
//!
//! All positions are offsets into the stored bytes. Decoding first would be simpler, but then
//! `tail` would have to decode all of a large file that is not UTF-8.

use std::ops::Range;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::spans::SecretFinder;
use crate::limits::MAX_GREP_LINE;
use crate::secrets::{MARGIN, MaskedString, Span};
use crate::{Body, Cancel, Item, Mask, Result, Syntax};

const CHUNK: u64 = 64 * 1024;
/// How much is scanned at a time: large next to the masking margin, but within the CPU's cache.
const WINDOW: u64 = 512 * 1024;
/// The most bytes of one character, in any encoding.
const MAX_CHARACTER: usize = 4;

pub(crate) struct TextReader<'a> {
    pub(super) body: Body,
    pub(crate) encoding: &'static Encoding,
    /// Where the text starts, after any byte-order mark.
    pub(crate) start: u64,
    pub(super) cancel: &'a Cancel,
    secrets: Option<SecretFinder>,
    /// The offset and bytes that [`TextReader::whole_lines`] read last. Reads within them are free.
    window: (u64, Bytes),
}

/// A piece of a body, with its margins and its secrets.
struct Scanned {
    bytes: Bytes,
    /// Where in `bytes` the piece is.
    focus: Range<usize>,
    spans: Vec<Span>,
}

/// Decoded and masked text, and where its bytes end.
pub(crate) struct Piece {
    pub(crate) masked: MaskedString,
    pub(crate) end: u64,
    pub(crate) is_malformed: bool,
}

impl<'a> TextReader<'a> {
    /// `asked` is the `encoding` parameter.
    pub(super) fn new(
        item: &Item,
        head: &[u8],
        asked: Option<&'static Encoding>,
        mask: &Mask,
        cancel: &'a Cancel,
    ) -> Self {
        let (native, start) =
            Encoding::for_bom(head).unwrap_or((item.encoding.unwrap_or(UTF_8), 0));
        let encoding = asked.filter(|_| start == 0).unwrap_or(native);
        let mime_type = item.mime_type.as_deref().unwrap_or_default();
        let syntax = || item.syntax.clone().unwrap_or_else(|| Syntax::of(&item.name, mime_type));
        let secrets =
            mask.0.clone().map(|masker| SecretFinder { masker, syntax: syntax(), native });
        let body = item.body.clone();
        Self { body, encoding, start: start as u64, cancel, secrets, window: Default::default() }
    }

    fn read(&mut self, range: Range<u64>) -> Result<Bytes> {
        let ((start, window), end) = (&self.window, range.end.min(self.size()));
        if (*start..=end).contains(&range.start) && end <= start + window.len() as u64 {
            return Ok(window.slice((range.start - start) as usize..(end - start) as usize));
        }
        self.body.read(range)
    }

    /// The stored bytes of the first lines in `range`. `None` if the first is too long to search.
    pub(super) fn whole_lines(&mut self, range: Range<u64>) -> Result<Option<Bytes>> {
        let mut length = WINDOW;
        loop {
            self.cancel.check()?;
            // Freed first, so that the allocator hands the same memory back.
            self.window = Default::default();
            let end = range.end.min(range.start.saturating_add(length));
            let bytes = self.body.read(range.start..end)?;
            self.window = (range.start, bytes.clone());
            let cut = self.line_ends(&bytes).next_back();
            match cut {
                _ if end == range.end => return Ok(Some(bytes)),
                Some(cut) => return Ok(Some(bytes.slice(..cut))),
                None if length >= MAX_GREP_LINE as u64 => return Ok(None),
                None => length *= 2,
            }
        }
    }

    pub(super) fn count_lines(&self, bytes: &[u8]) -> u64 {
        match self.is_utf16() {
            true => self.line_ends(bytes).count() as u64,
            false => memchr::memchr_iter(b'\n', bytes).count() as u64,
        }
    }

    fn scan(&mut self, range: Range<u64>) -> Result<Scanned> {
        let margin = match &self.secrets {
            None => 0,
            Some(secrets) if self.is_utf16() || secrets.native != self.encoding => 2 * MARGIN,
            Some(_) => MARGIN,
        } as u64;
        // An even offset keeps UTF-16 aligned.
        let from = range.start.saturating_sub(margin) & !1;
        let bytes = self.read(from..range.end.saturating_add(margin))?;
        let place = |offset: u64| bytes.len().min(offset.saturating_sub(from) as usize);
        let focus = place(range.start)..place(range.end.max(range.start));
        let spans =
            self.secrets.as_ref().map(|secrets| secrets.find(&bytes, focus.clone(), self.encoding));
        Ok(Scanned { bytes, focus, spans: spans.unwrap_or_default() })
    }

    /// The bytes of `range`, with each secret replaced by zeros.
    pub(super) fn without_secrets(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let Scanned { bytes, focus, spans } = self.scan(range)?;
        let mut bytes = Vec::from(bytes);
        spans.into_iter().for_each(|span| bytes[span.range].fill(0));
        bytes.truncate(focus.end);
        bytes.drain(..focus.start);
        Ok(bytes)
    }

    /// Decodes all of `range`.
    pub(super) fn piece(&mut self, range: Range<u64>) -> Result<Piece> {
        let scanned = self.scan(range.clone())?;
        Ok(self.decode(&scanned, range.start, scanned.focus.len()))
    }

    /// The first `length` bytes of a piece that starts at `offset`.
    fn decode(&self, scanned: &Scanned, offset: u64, length: usize) -> Piece {
        let Scanned { bytes, focus, spans } = scanned;
        let mut is_malformed = false;
        let masked = MaskedString::new(focus.start..focus.start + length, spans, |gap| {
            let (text, has_errors) = self.encoding.decode_without_bom_handling(&bytes[gap]);
            is_malformed |= has_errors;
            text
        });
        Piece { masked, end: offset + length as u64, is_malformed }
    }

    pub(crate) fn size(&self) -> u64 {
        self.body.size()
    }

    /// Moves `count` lines forward. Returns the offset reached, and how many lines there were.
    pub(crate) fn forward(&mut self, from: u64, count: u64) -> Result<(u64, u64)> {
        let (mut at, mut line_start, mut passed) = (from, from, 0);
        while passed < count && at < self.size() {
            self.cancel.check()?;
            let chunk = self.read(at..at + CHUNK)?;
            let left = usize::try_from(count - passed).unwrap_or(usize::MAX);
            // Counting is many times quicker than visiting each line.
            let ends = self.count_lines(&chunk) as usize;
            let mut all = self.line_ends(&chunk);
            let last = if ends <= left { all.next_back() } else { all.nth(left - 1) };
            line_start = last.map_or(line_start, |end| at + end as u64);
            passed += ends.min(left) as u64;
            at += chunk.len() as u64;
        }
        if passed < count && line_start < self.size() {
            // The last line has no line end.
            return Ok((self.size(), passed + 1));
        }
        Ok((line_start, passed))
    }

    /// As [`TextReader::forward`], but back from the end of `range`, and not past its start.
    pub(crate) fn back(&mut self, range: Range<u64>, count: u64) -> Result<(u64, u64)> {
        if count == 0 || range.is_empty() {
            return Ok((range.end, 0));
        }
        let (mut end, mut passed) = (range.end, 0);
        while end > range.start {
            self.cancel.check()?;
            // An even offset keeps UTF-16 aligned.
            let at = (end.saturating_sub(CHUNK) & !1).max(range.start);
            let chunk = self.read(at..end)?;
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
    pub(crate) fn take(&mut self, range: Range<u64>, budget: usize) -> Result<Piece> {
        let bytes_per_character = if self.is_utf16() { 2 } else { 1 };
        let mut window = budget.saturating_mul(bytes_per_character).max(MAX_CHARACTER);
        let reach = range.start.saturating_add(window.saturating_add(MAX_CHARACTER) as u64);
        let scanned = self.scan(range.start..reach.min(range.end))?;
        let bytes = &scanned.bytes[scanned.focus.clone()];
        loop {
            let cut = if bytes.len() <= window { bytes.len() } else { self.cut(bytes, window) };
            let piece = self.decode(&scanned, range.start, cut);
            let text = &piece.masked.text;
            if text.len() <= budget || cut <= MAX_CHARACTER {
                return Ok(piece);
            }
            // Decoding or masking made it longer, so try again with proportionally less.
            window = ((cut as u64 * budget as u64 / text.len() as u64) as usize).max(MAX_CHARACTER);
        }
    }

    /// The best place to cut `bytes` at or before `window`.
    fn cut(&self, bytes: &[u8], window: usize) -> usize {
        let decode = |bytes: &[u8]| self.encoding.decode_without_bom_handling(bytes).0.into_owned();
        // In any encoding, a cut is between characters if both sides decode as they do uncut.
        let is_between_characters = |at: &usize| {
            let around = &bytes[..bytes.len().min(at + MAX_CHARACTER)];
            decode(&around[..*at]) + &decode(&around[*at..]) == decode(around)
        };
        self.line_ends(&bytes[..window])
            .next_back()
            .or_else(|| (window + 1 - MAX_CHARACTER..=window).rev().find(is_between_characters))
            .unwrap_or(window)
    }

    /// The offset just past each line end in `bytes`, which must start at a character boundary.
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
