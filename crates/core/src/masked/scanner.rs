//! Finding the lines that match a pattern and pass filters. Lines are masked first.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use encoding_rs::UTF_8;
use grep_matcher::{LineTerminator, Match, Matcher, NoCaptures};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use serde::{Deserialize, Serialize};

use super::reader::{Piece, TextReader};
use crate::limits::MAX_GREP_LINE;
use crate::pattern::Prefilter;
use crate::{Cancel, Error, Pattern, Result, format_size};

/// How much of a text is checked for bytes that are not valid in its encoding.
const ENCODING_SAMPLE: usize = 1024 * 1024;

/// Tells whether to keep a masked line.
pub(crate) type LineFilter = Arc<dyn Fn(&[u8], &Cancel) -> Result<bool> + Send + Sync>;

pub(super) fn passes_all(filters: &[LineFilter], line: &[u8], cancel: &Cancel) -> Result<bool> {
    filters.iter().try_fold(true, |is_kept, test| Ok(is_kept && test(line, cancel)?))
}

pub(crate) struct Scanner<'a> {
    /// Without a pattern, every line that passes the filters is a match.
    pub(crate) pattern: Option<&'a Pattern>,
    pub(crate) filters: &'a [LineFilter],
    /// How many lines are wanted around each match.
    pub(crate) context: u64,
    /// The bytes that are searched.
    pub(crate) range: Range<u64>,
}

/// The start of a line in the stored bytes, and the line's number.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct LinePlace {
    pub(crate) offset: u64,
    pub(crate) number: u64,
}

/// A match, or a line of context.
pub(crate) struct Line<'a> {
    pub(crate) address: LineAddress,
    pub(crate) text: &'a str,
    pub(crate) is_match: bool,
    pub(crate) is_malformed: bool,
    pub(crate) secrets: usize,
}

/// Masking and decoding change offsets, so a line is addressed by its number and an earlier line.
#[derive(Clone, Copy)]
pub(crate) struct LineAddress {
    earlier: LinePlace,
    pub(crate) number: u64,
}

impl LineAddress {
    pub(crate) fn locate(self, reader: &mut TextReader) -> Result<LinePlace> {
        let (offset, _) = reader.forward(self.earlier.offset, self.number - self.earlier.number)?;
        Ok(LinePlace { offset, number: self.number })
    }
}

impl Scanner<'_> {
    /// Whether a wrong encoding may keep the wanted lines from matching.
    pub(crate) fn may_miss(&self, reader: &mut TextReader) -> Result<bool> {
        let is_ascii = self.pattern.is_none_or(|pattern| pattern.source.is_ascii());
        Ok(!is_ascii && reader.take(self.range.clone(), ENCODING_SAMPLE)?.is_malformed)
    }

    /// The start of the last `count` lines that a scan from `start` would visit.
    pub(crate) fn tail(
        &self,
        reader: &mut TextReader,
        start: LinePlace,
        count: u64,
    ) -> Result<Option<LinePlace>> {
        // Matches of a pattern show line numbers, which must be counted from the start. Otherwise,
        // read back from the end only as far as needed.
        let mut reach = self.pattern.is_none().then_some(count);
        loop {
            let mut from = start;
            if let Some(lines) = reach {
                from.offset = reader.back(start.offset..self.range.end, lines)?.0;
            }
            let mut last = VecDeque::new();
            self.scan(reader, from, &mut |line| {
                if last.len() as u64 == count {
                    last.pop_front();
                }
                last.push_back(line.address);
                true
            })?;
            if last.len() as u64 == count || from.offset == start.offset {
                return last.front().map(|first| first.locate(reader)).transpose();
            }
            reach = reach.map(|lines| lines.saturating_mul(8));
        }
    }

    /// Calls `visit` with each match and line of context from `start` on, until it returns false.
    pub(crate) fn scan(
        &self,
        reader: &mut TextReader,
        start: LinePlace,
        visit: &mut dyn FnMut(Line) -> bool,
    ) -> Result<()> {
        let mut searcher = LazyCell::new(|| {
            let (mut builder, context) = (SearcherBuilder::new(), self.context as usize);
            builder.line_terminator(LineTerminator::crlf()).bom_sniffing(false);
            builder.before_context(context).after_context(context).build()
        });
        // The context of two runs may overlap.
        let mut first_wanted = start.number;
        let mut visit_once = |line: Line| {
            let is_new = line.address.number >= first_wanted;
            first_wanted = first_wanted.max(line.address.number.saturating_add(1));
            !is_new || visit(line)
        };

        // A match just before `start` may have context after `start`.
        let (mut offset, lines_back) = reader.back(self.range.start..start.offset, self.context)?;
        let mut number = start.number.saturating_sub(lines_back);
        let no_tests = Prefilter::default();
        let pattern = self.pattern.filter(|_| reader.encoding == UTF_8);
        let prefilter = pattern.map_or(&no_tests, |pattern| &pattern.prefilter);
        while offset < self.range.end {
            let chunk = reader.whole_lines(offset..self.range.end)?.ok_or_else(too_long)?;
            let mut counted = 0;
            for run in prefilter.runs(&chunk) {
                reader.cancel.check()?;
                number = number.saturating_add(reader.count_lines(&chunk[counted..run.start]));
                counted = run.start;
                let from = LinePlace { offset: offset + run.start as u64, number };
                let to = offset + run.end as u64;
                if !self.search(reader, &mut searcher, from, to, &mut visit_once)? {
                    return Ok(());
                }
            }
            offset += chunk.len() as u64;
            if offset < self.range.end {
                number = number.saturating_add(reader.count_lines(&chunk[counted..]));
            }
        }
        Ok(())
    }

    /// Masks and searches the lines in `from..to`, with their context. Returns whether to go on.
    fn search(
        &self,
        reader: &mut TextReader,
        searcher: &mut Searcher,
        from: LinePlace,
        to: u64,
        visit: &mut impl FnMut(Line) -> bool,
    ) -> Result<bool> {
        let (start, lines_back) = reader.back(self.range.start..from.offset, self.context)?;
        let end = reader.forward(to, self.context)?.0.min(self.range.end);
        if end - start > MAX_GREP_LINE as u64 {
            return Err(too_long());
        }
        let Piece { masked, is_malformed, .. } = reader.piece(start..end)?;
        let earlier = LinePlace { offset: start, number: from.number.saturating_sub(lines_back) };
        let (lines, cancel) = (masked.text.as_bytes(), reader.cancel);
        let is_kept = |line: &[u8]| passes_all(self.filters, line, cancel);
        let is_match = |line: &[u8]| match self.pattern {
            Some(pattern) if !pattern.is_match(line, cancel)? => Ok(false),
            _ => is_kept(line),
        };
        let mut goes_on = true;
        let sink = LineSink(|line: &[u8], offset: u64, number: Option<u64>, is_match: bool| {
            if is_match || is_kept(line).map_err(io::Error::other)? {
                let range = offset as usize..offset as usize + line.len();
                let number = earlier.number.saturating_add(number.unwrap_or(1) - 1);
                let address = LineAddress { earlier, number };
                let text = masked.text.get(range.clone()).unwrap_or_default();
                let secrets = masked.count_in(range);
                goes_on = visit(Line { address, text, is_match, is_malformed, secrets });
            }
            Ok(goes_on)
        });
        let unfiltered = self.pattern.filter(|_| self.filters.is_empty());
        match unfiltered.and_then(|pattern| pattern.quick_matcher(lines.len())) {
            Some(matcher) => searcher.search_slice(matcher, lines, sink)?,
            None => searcher.search_slice(LineMatcher(is_match), lines, sink)?,
        }
        Ok(goes_on)
    }
}

fn too_long() -> Error {
    Error::invalid(format!(
        "a line, with its context, is over the {} that `grep` can search; read it without `grep`",
        format_size(MAX_GREP_LINE as u64)
    ))
}

/// A matcher that names no line terminator, so the searcher gives it one line at a time.
struct LineMatcher<F>(F);

impl<F: Fn(&[u8]) -> Result<bool>> Matcher for LineMatcher<F> {
    type Captures = NoCaptures;
    type Error = io::Error;

    fn find_at(&self, line: &[u8], _: usize) -> io::Result<Option<Match>> {
        Ok(self.0(line).map_err(io::Error::other)?.then(|| Match::new(0, line.len())))
    }

    fn new_captures(&self) -> io::Result<NoCaptures> {
        Ok(NoCaptures::new())
    }
}

/// Passes on the bytes, offset and number of each line, and whether it matches.
struct LineSink<F>(F);

impl<F: FnMut(&[u8], u64, Option<u64>, bool) -> io::Result<bool>> Sink for LineSink<F> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        self.0(found.bytes(), found.absolute_byte_offset(), found.line_number(), true)
    }

    fn context(&mut self, _: &Searcher, found: &SinkContext) -> io::Result<bool> {
        self.0(found.bytes(), found.absolute_byte_offset(), found.line_number(), false)
    }
}
