//! Matching lines, on ripgrep's searcher.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;

use encoding_rs::UTF_8;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use serde::{Deserialize, Serialize};

use super::text::Text;
use crate::limits::MAX_GREP_LINE;
use crate::{Cancel, Error, Result, format_size};

const MAX_COMPILED_PATTERN: usize = 10 * 1024 * 1024;

/// The line that output starts with.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Place {
    pub(super) offset: u64,
    pub(super) number: u64,
    /// Whether a `--` stands before it.
    follows_gap: bool,
    /// How much of it an earlier part held, if it is longer than a part.
    bytes_sent: usize,
}

impl Place {
    pub(super) fn at(offset: u64, number: u64) -> Self {
        Self { offset, number, ..Self::default() }
    }
}

/// One part of the output.
#[derive(Default)]
pub(super) struct Output {
    pub(super) text: String,
    pub(super) next: Option<Place>,
    pub(super) is_malformed: bool,
}

pub(super) struct Grep {
    matcher: RegexMatcher,
    context: u64,
    /// The bytes that are searched.
    range: Range<u64>,
}

impl Grep {
    pub(super) fn new(pattern: &str, context: u64, range: Range<u64>) -> Result<Self> {
        let matcher = RegexMatcherBuilder::new()
            .multi_line(true)
            .crlf(true)
            .size_limit(MAX_COMPILED_PATTERN)
            .build(pattern)
            .map_err(|error| {
                Error::invalid(format!(
                    "`grep` is not a usable regular expression (a `\\` before punctuation matches \
                     it literally): {error}"
                ))
            })?;
        Ok(Self { matcher, context, range })
    }

    /// Where the last `count` lines of the output from `start` on begin.
    pub(super) fn tail(&self, text: &mut Text, start: Place, count: u64) -> Result<Option<Place>> {
        let mut last = VecDeque::new();
        self.scan(text, start, |line| {
            if last.len() as u64 == count {
                last.pop_front();
            }
            last.push_back(line.place);
            true
        })?;
        last.front().map(|first| locate(text, start, *first)).transpose()
    }

    /// As much of the output from `start` on as fits in `budget`.
    pub(super) fn output(&self, text: &mut Text, start: Place, budget: usize) -> Result<Output> {
        let mut output = Output::default();
        let mut previous: Option<u64> = None;
        self.scan(text, start, |line| {
            let (follows_gap, bytes_sent) = match previous.replace(line.place.number) {
                Some(previous) => (self.context > 0 && previous + 1 < line.place.number, 0),
                None => (start.follows_gap, start.bytes_sent),
            };
            let content = String::from_utf8_lossy(line.bytes);
            let gap = if follows_gap { "--\n" } else { "" };
            let mark = if line.is_match { ':' } else { '-' };
            let record = format!("{gap}{}{mark}{content}", line.place.number);
            let rest = record.get(bytes_sent..).unwrap_or_default();

            let room = budget.saturating_sub(output.text.len());
            let taken = match rest.len() <= room || output.text.is_empty() {
                true => &rest[..rest.floor_char_boundary(room)],
                false => "",
            };
            output.text += taken;
            output.is_malformed |=
                taken.contains(char::REPLACEMENT_CHARACTER) && !line.is_known_well_formed;
            if taken.len() < rest.len() {
                let bytes_sent = bytes_sent + taken.len();
                output.next = Some(Place { follows_gap, bytes_sent, ..line.place });
            }
            output.next.is_none()
        })?;
        output.next = output.next.map(|next| locate(text, start, next)).transpose()?;
        Ok(output)
    }

    /// Calls `visit` with each line of the output from `start` on, until it returns false.
    fn scan(&self, text: &mut Text, start: Place, visit: impl FnMut(Line) -> bool) -> Result<()> {
        // A match just before `start` may still have context to give.
        let (offset, lines_back) = text.back(self.range.start..start.offset, self.context)?;
        let is_utf8 = text.encoding == UTF_8;
        let mut searcher = SearcherBuilder::new()
            .line_terminator(grep_matcher::LineTerminator::crlf())
            .before_context(self.context as usize)
            .after_context(self.context as usize)
            .heap_limit(Some(MAX_GREP_LINE))
            .bom_sniffing(false)
            .encoding(grep_searcher::Encoding::new(text.encoding.name()).ok().filter(|_| !is_utf8))
            .build();
        let origin = Place::at(offset, start.number.saturating_sub(lines_back));
        let sink = Lines { origin, first_wanted: start.number, is_utf8, visit };
        let cancel = text.cancel;
        let reader = Cancellable { reader: text.body.stream(offset..self.range.end)?, cancel };
        searcher.search_reader(&self.matcher, reader, sink).map_err(|error| {
            if error.to_string().contains("allocation limit") {
                let limit = format_size(MAX_GREP_LINE as u64);
                return Error::invalid(format!(
                    "a line, with its context, is over the {limit} that `grep` can search; read it \
                     without `grep`"
                ));
            }
            error.into()
        })
    }
}

/// Corrects the offset of `place`, which counts decoded bytes unless the text is UTF-8.
fn locate(text: &mut Text, start: Place, mut place: Place) -> Result<Place> {
    if text.encoding != UTF_8 {
        place.offset = text.forward(start.offset, place.number - start.number)?.0;
    }
    Ok(place)
}

struct Line<'a> {
    place: Place,
    bytes: &'a [u8],
    is_match: bool,
    is_known_well_formed: bool,
}

struct Lines<F> {
    origin: Place,
    first_wanted: u64,
    is_utf8: bool,
    visit: F,
}

impl<F: FnMut(Line) -> bool> Lines<F> {
    fn line(&mut self, offset: u64, number: Option<u64>, bytes: &[u8], is_match: bool) -> bool {
        let number = self.origin.number.saturating_add(number.unwrap_or(1) - 1);
        let place = Place::at(self.origin.offset + offset, number);
        let is_known_well_formed = self.is_utf8 && std::str::from_utf8(bytes).is_ok();
        number < self.first_wanted
            || (self.visit)(Line { place, bytes, is_match, is_known_well_formed })
    }
}

impl<F: FnMut(Line) -> bool> Sink for Lines<F> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        Ok(self.line(found.absolute_byte_offset(), found.line_number(), found.bytes(), true))
    }

    fn context(&mut self, _: &Searcher, found: &SinkContext) -> io::Result<bool> {
        Ok(self.line(found.absolute_byte_offset(), found.line_number(), found.bytes(), false))
    }
}

struct Cancellable<'a, R> {
    reader: R,
    cancel: &'a Cancel,
}

impl<R: Read> Read for Cancellable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.cancel.check().map_err(io::Error::other)?;
        self.reader.read(buffer)
    }
}
