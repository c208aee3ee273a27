//! Parses a log line to find whether it starts an entry, and the entry's time and level.
//!
//! Most formats need no row of their own: a time and a level word among the first fields are
//! enough. The rows of `formats` are for the rest.

use std::sync::LazyLock;

use jiff::Timestamp;
use resourcery_core::{Error, Result};

use super::fields::{self, Fields};
use super::filter::Zone;
use super::formats::{Kind, LINES, TIME};
use super::level::Level;
use super::pattern::{Found, Patterns};
use super::time_parser::TimeParser;
use super::words::{leading_fields, level_word};

const ESCAPE: u8 = 0x1b;
/// How many prefixes and wrappers are taken off a line.
const MAX_DEPTH: usize = 3;

/// The rows that are tried before level words, and those that are tried after them.
static ROWS: LazyLock<[Rows; 2]> = LazyLock::new(|| [false, true].map(Rows::new));

struct Rows {
    at_start: Patterns<Kind>,
    after_time: Patterns<Kind>,
}

impl Rows {
    fn new(is_loose: bool) -> Self {
        let patterns = |is_after_time| {
            let rows = LINES.iter().filter(|row| {
                (row.kind == Kind::Loose) == is_loose
                    && row.pattern.starts_with(TIME) == is_after_time
            });
            Patterns::new(
                rows.map(|row| (row.pattern.trim_start_matches(TIME), row.codes, row.kind)),
            )
        };
        Self { at_start: patterns(false), after_time: patterns(true) }
    }
}

/// A source's time zone and optional `time_format`.
#[derive(Clone, Default)]
pub(super) struct Format {
    pub(super) zone: Zone,
    time: Option<String>,
}

/// A line's own time and level. A line with neither continues the previous entry.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct LineInfo {
    pub(super) time: Option<Timestamp>,
    pub(super) level: Option<Level>,
    /// Whether the line has a time even if it continues an entry, as under Docker and in
    /// PostgreSQL's `DETAIL`. Such a line without a level inherits the previous line's level.
    pub(super) is_wrapped: bool,
}

impl LineInfo {
    fn is_complete(&self) -> bool {
        self.time.is_some() && self.level.is_some()
    }
}

impl Format {
    pub(super) fn new(zone: Zone, time: Option<String>) -> Result<Self> {
        if let Some(pattern) = &time {
            let sample =
                Timestamp::constant(1_700_000_000, 0).to_zoned_datetime(jiff::tz::TimeZone::UTC);
            let formatted = jiff::fmt::strtime::format(pattern, &sample).unwrap_or_default();
            let parser = TimeParser::new(&zone, Some(pattern), Timestamp::now());
            if parser.read_with_format(formatted.as_bytes()).is_none() {
                return Err(Error::invalid(
                    "`time_format` must give at least a month, a day and an hour, as in \"%d.%m.%Y %H:%M:%S\"",
                ));
            }
        }
        Ok(Self { zone, time })
    }

    /// A parser for a file with this modification time, which dates timestamps that lack a year.
    pub(super) fn line_parser(&self, modified: Timestamp) -> LineParser<'_> {
        LineParser { times: TimeParser::new(&self.zone, self.time.as_deref(), modified) }
    }
}

/// The level of a message that is known to start an entry.
#[cfg(feature = "cloudwatch")]
pub(crate) fn level_in(message: &str) -> Option<Level> {
    let format = Format { zone: Zone::utc(), time: None };
    format.line_parser(Timestamp::UNIX_EPOCH).parse(message.lines().next()?.as_bytes(), false).level
}

pub(super) struct LineParser<'a> {
    pub(super) times: TimeParser<'a>,
}

/// A line's timestamp, with the text before and after it.
#[derive(Clone, Copy)]
struct Split<'a> {
    before: &'a [u8],
    time: Timestamp,
    after: &'a [u8],
}

impl LineParser<'_> {
    /// If `has_times`, a line without a timestamp starts an entry only if its level is uppercase.
    /// Otherwise the `Error:` at the top of a stack trace would split the trace from its entry.
    pub(super) fn parse(&self, line: &[u8], has_times: bool) -> LineInfo {
        self.parse_at(line, has_times, 0)
    }

    fn parse_at(&self, line: &[u8], has_times: bool, depth: usize) -> LineInfo {
        if memchr::memchr(ESCAPE, line).is_some() {
            return self.parse_at(&without_colours(line), has_times, depth);
        }
        match line.first() {
            _ if depth > MAX_DEPTH => LineInfo::default(),
            None | Some(b' ' | b'\t' | b'\r' | b'\n') => LineInfo::default(),
            Some(b'{') => {
                let Fields { time, level, wrapped } = fields::json(line, &self.times);
                let inner =
                    wrapped.as_ref().and_then(|line| self.parse_at(line, true, depth + 1).level);
                LineInfo { time, level: inner.or(level), is_wrapped: wrapped.is_some() }
            }
            Some(_) => self.text(line, has_times, depth),
        }
    }

    fn text(&self, line: &[u8], has_times: bool, depth: usize) -> LineInfo {
        let [exact, loose] = &*ROWS;
        let mut info = LineInfo::default();
        let mut split = self.split(line, 0);
        let starts_with_time = split.is_some();
        if !starts_with_time {
            let found = exact.at_start.find(line).map(|(_, found)| found).unwrap_or_default();
            (info.time, info.level) = (self.times.resolve(&found), found.level);
            // `time_format` overrules a row, as the order of day and month may differ.
            if info.is_complete() && !self.times.has_format() {
                return info;
            }
            let own = info.time.map(|time| Split { before: &[], time, after: found.rest });
            split = self.leading_time(line).or(own);
        }

        if let Some(Split { before, time, after }) = split {
            info.time = Some(time);
            match exact.after_time.find(after) {
                Some((_, Found { is_detail: true, .. })) => {
                    return LineInfo { is_wrapped: true, ..info };
                }
                Some((Kind::Wrapper, found)) => {
                    info.level = self.parse_at(found.rest, true, depth + 1).level;
                    info.is_wrapped = true;
                }
                Some((_, found)) => info.level = found.level,
                None => {}
            }
            info.level = info
                .level
                .or_else(|| level_word(before, true, false))
                .or_else(|| level_word(after, true, true));
        } else {
            info.level = info.level.or_else(|| level_word(line, !has_times, false));
        }
        if !info.is_complete() {
            (info.time, info.level) = fields::logfmt(line, &self.times, info.time, info.level);
        }

        if !info.is_complete() && !info.is_wrapped {
            let row = (!starts_with_time).then(|| loose.at_start.find(line)).flatten();
            if let Some((_, found)) = row.or_else(|| loose.after_time.find(split?.after)) {
                (info.level, info.is_wrapped) = (info.level.or(found.level), found.is_detail);
                // Most messages are prose, and a second reading would double their cost.
                let is_log_line = || {
                    matches!(found.rest, [b'0'..=b'9' | b':' | b'[' | b'{', ..])
                        || exact.at_start.find(found.rest).is_some()
                };
                if found.level.is_none() && !found.is_detail && is_log_line() {
                    let inner = self.parse_at(found.rest, true, depth + 1);
                    (info.time, info.level) =
                        (info.time.or(inner.time), info.level.or(inner.level));
                }
            }
        }
        info
    }

    /// Splits `line` around a timestamp at the offset `start`.
    fn split<'a>(&self, line: &'a [u8], start: usize) -> Option<Split<'a>> {
        let (time, after) = self.times.read(&line[start..])?;
        Some(Split { before: &line[..start], time, after })
    }

    /// A timestamp in the leading fields. Skips a timestamp inside a message, as in
    /// `Caused by: late since 2024-…`.
    fn leading_time<'a>(&self, line: &'a [u8]) -> Option<Split<'a>> {
        let is_prose =
            |field: &[u8]| field.iter().all(|byte| byte.is_ascii_lowercase() || *byte == b':');
        let is_exception =
            |field: &[u8]| field.ends_with(b"Exception:") || field.ends_with(b"Error:");
        let mut has_words = false;
        leading_fields(line).take_while(|(_, field)| !is_exception(field)).find_map(
            |(start, field)| {
                // In an access log, a user name precedes the timestamp and looks like prose.
                let is_access = line[..start].ends_with(b"[") && field.get(2) == Some(&b'/');
                let found = (!has_words || is_access).then(|| self.split(line, start)).flatten();
                has_words |= start > 0 && is_prose(field) && Level::named(field).is_none();
                found
            },
        )
    }
}

/// Strips ANSI colour sequences such as `ESC[31m`.
fn without_colours(line: &[u8]) -> Vec<u8> {
    let mut pieces = line.split(|byte| *byte == ESCAPE);
    let first = pieces.next().unwrap_or_default();
    let rest =
        pieces.map(|piece| piece.splitn(2, u8::is_ascii_alphabetic).nth(1).unwrap_or_default());
    [first].into_iter().chain(rest).flatten().copied().collect()
}
