//! Splits CSV text into records and cells, without copying it.
//!
//! The `csv` crate copies every cell, and tolerates malformed quotes, which would silently alter a
//! cell or swallow rows.

use std::borrow::Cow;
use std::ops::Range;

use super::marks::Marks;

/// Maximum cells in one row. Each takes dozens of bytes of memory, even if it is empty.
pub(super) const MAX_COLUMNS: usize = 500_000;

#[derive(Clone, Copy, Default)]
pub(super) struct Dialect {
    pub(super) separator: u8,
    /// False for a TSV file in which quotes are ordinary characters.
    pub(super) has_quoting: bool,
    /// Whether a space follows each separator.
    pub(super) is_padded: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flaw {
    /// Text follows a cell's closing quote, as in `"a"b`.
    Stray,
    Unclosed,
}

/// A cursor over the records of a text. An empty line is a record of one empty cell.
pub(super) struct Splitter<'a> {
    bytes: &'a [u8],
    /// The same bytes if they are known to be UTF-8, or else empty.
    text: &'a str,
    dialect: Dialect,
    marks: Marks<'a, 4>,
    /// The cells of the record, up to one more than [`MAX_COLUMNS`].
    spans: Vec<Span>,
    pub(super) flaw: Option<Flaw>,
    /// The offset after the record and its line end.
    pub(super) end: usize,
    /// The number of line feeds before `end`.
    pub(super) lines: u64,
}

/// The text of a cell, without its opening quote.
struct Span {
    range: Range<usize>,
    /// Whether quotes in the range are syntax: doubled ones, or the closing one.
    is_escaped: bool,
}

/// The quotes around a cell.
struct Quotes {
    open: usize,
    close: Option<usize>,
    has_doubled: bool,
    line_feeds: u64,
}

impl Dialect {
    /// The length of `text`, which starts with a record, up to the last line end outside quotes.
    pub(super) fn whole_records(self, text: &[u8]) -> usize {
        // Only quotes make it necessary to look at the text from its start.
        if !self.has_quoting || memchr::memchr(b'"', text).is_none() {
            return memchr::memrchr2(b'\n', b'\r', text).map_or(0, |at| at + 1);
        }
        let (mut marks, mut end) = (Marks::new(text, *b"\"\n\r"), 0);
        while let Some(at) = marks.next() {
            if text[at] != b'"' {
                end = at + 1;
            } else if self.opens_cell(&text[..at]) {
                Quotes::pass(text, at, &mut marks);
            }
        }
        end
    }

    /// Whether a quote that follows `before` opens a cell. Any other is an ordinary character.
    #[inline]
    fn opens_cell(self, before: &[u8]) -> bool {
        match before.last() {
            _ if !self.has_quoting => false,
            None | Some(b'\n' | b'\r') => true,
            Some(b' ') if self.is_padded => {
                before.iter().rfind(|byte| **byte != b' ') == Some(&self.separator)
            }
            Some(last) => *last == self.separator,
        }
    }
}

impl Quotes {
    /// Moves `marks` past the quote that closes the one at `open`.
    #[inline]
    fn pass(text: &[u8], open: usize, marks: &mut impl Iterator<Item = usize>) -> Self {
        let mut quotes = Self { open, close: None, has_doubled: false, line_feeds: 0 };
        while let Some(at) = marks.next() {
            if text[at] != b'"' {
                quotes.line_feeds += u64::from(text[at] == b'\n');
            } else if text.get(at + 1) == Some(&b'"') {
                quotes.has_doubled = true;
                marks.next();
            } else {
                quotes.close = Some(at);
                break;
            }
        }
        quotes
    }
}

impl<'a> Splitter<'a> {
    /// For a few records. Each cell is checked for UTF-8 when it is read.
    pub(super) fn new(bytes: &'a [u8], dialect: Dialect) -> Self {
        let marks = Marks::new(bytes, [dialect.separator, b'"', b'\n', b'\r']);
        Self { bytes, text: "", dialect, marks, spans: Vec::new(), flaw: None, end: 0, lines: 0 }
    }

    /// For all records. The text is checked for UTF-8 at once.
    pub(super) fn for_all(bytes: &'a [u8], dialect: Dialect) -> Self {
        Self { text: str::from_utf8(bytes).unwrap_or_default(), ..Self::new(bytes, dialect) }
    }

    /// Whether the whole text is known to be UTF-8.
    pub(super) fn is_utf8(&self) -> bool {
        self.text.len() == self.bytes.len()
    }

    /// Moves to the next record, if there is one.
    pub(super) fn advance(&mut self) -> bool {
        let (bytes, mut start, mut quotes) = (self.bytes, self.end, None);
        if start == bytes.len() {
            return false;
        }
        self.spans.clear();
        self.flaw = None;
        loop {
            let mut at = self.marks.next().unwrap_or(bytes.len());
            let mark = bytes.get(at).copied();
            if mark == Some(b'"') {
                if self.dialect.opens_cell(&bytes[..at]) {
                    quotes = Some(Quotes::pass(bytes, at, &mut self.marks));
                }
                continue;
            }
            let span = match quotes.take() {
                None => Span { range: start..at, is_escaped: false },
                Some(quotes) => self.quoted_span(start..at, quotes),
            };
            if self.spans.len() <= MAX_COLUMNS {
                self.spans.push(span);
            }
            if mark == Some(self.dialect.separator) {
                start = at + 1;
                continue;
            }
            if bytes[at..].starts_with(b"\r\n") {
                at = self.marks.next().unwrap_or(at);
            }
            self.lines += u64::from(bytes.get(at) == Some(&b'\n'));
            self.end = bytes.len().min(at + 1);
            return true;
        }
    }

    fn quoted_span(&mut self, cell: Range<usize>, quotes: Quotes) -> Span {
        let Quotes { open, close, has_doubled, line_feeds } = quotes;
        self.lines += line_feeds;
        let is_padded = open > cell.start;
        let flaw = match close.map(|close| (close, &self.bytes[close + 1..cell.end])) {
            Some((close, after)) if after.iter().all(|byte| *byte == b' ') => {
                if after.is_empty() || is_padded {
                    return Span { range: open + 1..close, is_escaped: has_doubled };
                }
                None
            }
            // After padding, the quotes may be part of the text, as in `1, "Al" Lee`.
            Some(_) if is_padded && line_feeds == 0 => {
                return Span { range: cell, is_escaped: false };
            }
            Some(_) => Some(Flaw::Stray),
            None => Some(Flaw::Unclosed),
        };
        self.flaw = self.flaw.or(flaw);
        Span { range: open + 1..cell.end, is_escaped: true }
    }

    /// The number of cells in the record.
    pub(super) fn width(&self) -> usize {
        self.spans.len()
    }

    /// The text of a cell. Past the end of the record, it is empty.
    #[inline]
    pub(super) fn cell(&self, index: usize) -> Cow<'a, str> {
        let Some(span) = self.spans.get(index) else { return Cow::Borrowed("") };
        match self.text.get(span.range.clone()) {
            Some(text) if !span.is_escaped && !self.dialect.is_padded => Cow::Borrowed(text),
            _ => self.altered_cell(span, index),
        }
    }

    pub(super) fn cells(&self) -> impl DoubleEndedIterator<Item = Cow<'a, str>> {
        (0..self.width()).map(|index| self.cell(index))
    }

    fn altered_cell(&self, span: &Span, index: usize) -> Cow<'a, str> {
        let mut bytes = &self.bytes[span.range.clone()];
        if self.dialect.is_padded && index > 0 {
            bytes = bytes.trim_ascii_start();
        }
        let text = String::from_utf8_lossy(bytes);
        if !span.is_escaped {
            return text;
        }
        let parts = text.split("\"\"").map(|part| part.replace('"', ""));
        Vec::from_iter(parts).join("\"").into()
    }
}
