//! Any text as a log. Text with timestamps has entries, and any other is taken line by line.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use encoding_rs::Encoding;
use jiff::Timestamp;
use resourcery_loglines::{Entry, Format, Layout, Splitter};

use super::file::MaskedFile;
use super::formats::Formats;
use super::reader::TextReader;
use crate::format::malformed_notice;
use crate::limits::MAX_GREP_LINE;
use crate::{
    Cancel, Entries, Error, Evidence, FormatKind, Log, LogChunk, LogChunks, Result, Syntax,
    format_size,
};

/// How much of a text decides its [`Layout`].
const HEAD_BYTES: usize = 32 * 1024;

pub(super) struct TextLog {
    file: MaskedFile,
    span: Range<u64>,
    pub(super) format: Format,
    modified: Timestamp,
    /// `None` if each line is an entry.
    layout: Option<Layout>,
    zone_notice: Option<String>,
    encoding: &'static Encoding,
    is_malformed: AtomicBool,
}

/// Masked text that starts with an entry.
struct Lines {
    text: String,
    format: Format,
    modified: Timestamp,
    layout: Option<Layout>,
}

impl MaskedFile {
    /// Whether the file's rows, if it is asked for any, are the entries of a log.
    pub(crate) fn is_log(&self, formats: &Formats, cancel: &Cancel) -> Result<bool> {
        if self.excerpt.as_ref().is_some_and(|excerpt| excerpt.log_format.is_some()) {
            return Ok(true);
        }
        let probe = self.probe()?;
        let data = formats.find(probe, &FormatKind::DATA);
        let may_be_log = match data.map_or(Evidence::Guess, |(_, evidence)| evidence) {
            Evidence::Guess => true,
            // Times such as `09:30:00,123` make a log look like CSV, but that would have a header.
            Evidence::Content => {
                let has_header = probe
                    .text()
                    .starts_with(|first: char| first.is_alphabetic() || "{\"".contains(first));
                Syntax::of(&probe.name, "") == Syntax::Log && !has_header
            }
            _ => false,
        };
        Ok(may_be_log
            && probe.is_text
            && self.document_kind(formats)?.is_none()
            && self.has_entries(cancel)?)
    }

    /// Whether the file is JSON Lines that a logger wrote. Its rows are still its own objects.
    pub(crate) fn is_json_log(&self, formats: &Formats, cancel: &Cancel) -> Result<bool> {
        Ok(self.named_data_kind(formats)? == Some(FormatKind::Table)
            && self.probe()?.text().trim_start().starts_with('{')
            && self.has_entries(cancel)?)
    }

    fn has_entries(&self, cancel: &Cancel) -> Result<bool> {
        Ok(TextLog::new(self.clone(), 0..u64::MAX, cancel)?.layout.is_some())
    }
}

impl TextLog {
    pub(super) fn new(file: MaskedFile, span: Range<u64>, cancel: &Cancel) -> Result<Self> {
        let mut reader = file.reader(cancel)?;
        let span = span.start.max(reader.start)..span.end.min(reader.size());
        let own_format = file.excerpt.as_ref().and_then(|excerpt| excerpt.log_format.clone());
        let (is_log, format) = (own_format.is_some(), own_format.unwrap_or_default());
        let modified = file.modified().and_then(|time| time.try_into().ok());
        let modified = modified.unwrap_or_else(Timestamp::now);
        let head = reader.take(reader.start..reader.size(), HEAD_BYTES)?.masked.text;
        let parser = format.line_parser(modified);
        let layout = Layout::of(without_numbers(&file, head).as_bytes(), &parser);
        let layout = (is_log || (layout.has_times && layout.marks_entries)).then_some(layout);
        let (zone_notice, encoding) = (parser.zone_notice(), reader.encoding);
        let is_malformed = AtomicBool::new(false);
        Ok(Self { file, span, format, modified, layout, zone_notice, encoding, is_malformed })
    }

    /// The next lines from `offset`, which it moves on.
    fn read(&self, reader: &mut TextReader, offset: &mut u64) -> Result<String> {
        let bytes = reader.whole_lines(*offset..self.span.end)?.ok_or_else(too_long)?;
        let piece = reader.piece(*offset..*offset + bytes.len() as u64)?;
        self.is_malformed.fetch_or(piece.is_malformed, Ordering::Relaxed);
        *offset = piece.end;
        Ok(without_numbers(&self.file, piece.masked.text))
    }

    /// Where the first entry of `text` starts, if `text` is from the middle of the file.
    fn first_start(&self, text: &str) -> Option<usize> {
        let Some(layout) = self.layout else { return Some(0) };
        let (parser, mut first_time, mut at) = (self.format.line_parser(self.modified), None, 0);
        let starts = text.split_inclusive('\n').filter_map(|line| {
            at += line.len();
            Some((
                at - line.len(),
                layout.certain_start(line.as_bytes(), &parser, &mut first_time)?,
            ))
        });
        // An entry without a time would lose that of the entry before, so it is a last resort.
        let mut first = None;
        let mut timed = starts.inspect(|(at, _)| first = first.or(Some(*at)));
        timed.find(|(_, time)| time.is_some() || !layout.has_times).map(|(at, _)| at).or(first)
    }
}

fn too_long() -> Error {
    let limit = format_size(MAX_GREP_LINE as u64);
    Error::invalid(format!("an entry is over the limit of {limit}; leave it out with `lines`"))
}

/// `text` without the `12:`, `13-` and `--` that `grep` has added, if it has.
fn without_numbers(file: &MaskedFile, text: String) -> String {
    if !file.excerpt.as_ref().is_some_and(|excerpt| excerpt.is_numbered) {
        return text;
    }
    let lines = text.split_inclusive('\n').filter(|line| *line != "--\n");
    lines.filter_map(|line| Some(line.split_once([':', '-'])?.1)).collect()
}

impl Log for TextLog {
    /// Only forward, since the span says where `tail` starts.
    fn chunks<'a>(&'a self, _: bool, cancel: &'a Cancel) -> LogChunks<'a> {
        let mut reader = match self.file.reader(cancel) {
            Ok(reader) => reader,
            Err(error) => return Box::new([Err(error)].into_iter()),
        };
        let (mut offset, mut text) = (self.span.start, String::new());
        // A chunk takes the lines of the next read that continue its last entry.
        let mut next = move || {
            while offset < self.span.end {
                let mut later = self.read(&mut reader, &mut offset)?;
                match self.first_start(&later).filter(|_| !text.is_empty()) {
                    Some(start) => {
                        text += later.drain(..start).as_str();
                        return Ok(Some(std::mem::replace(&mut text, later)));
                    }
                    None if text.len() > MAX_GREP_LINE => return Err(too_long()),
                    None => text += &later,
                }
            }
            Ok(Some(std::mem::take(&mut text)).filter(|text| !text.is_empty()))
        };
        let Self { format, modified, layout, .. } = self;
        let chunk = move |text| -> Arc<dyn LogChunk> {
            Arc::new(Lines { text, format: format.clone(), modified: *modified, layout: *layout })
        };
        Box::new(std::iter::from_fn(move || next().transpose()).map(move |text| text.map(chunk)))
    }

    fn notices(&self, is_empty: bool) -> Vec<String> {
        let is_malformed = self.is_malformed.load(Ordering::Relaxed);
        let malformed = is_malformed.then(|| malformed_notice(self.encoding));
        let empty = is_empty.then(|| "There are no such lines.".to_owned());
        [self.zone_notice.clone(), malformed, empty].into_iter().flatten().collect()
    }
}

impl LogChunk for Lines {
    fn read(&self, _: bool, _: &Cancel) -> Result<Entries> {
        let parser = self.format.line_parser(self.modified);
        let (mut splitter, mut list, mut at) = (self.layout.map(Splitter::new), Vec::new(), 0);
        for line in self.text.split_inclusive('\n').map(str::as_bytes) {
            let bytes = at..at + line.len() as u64;
            at = bytes.end;
            if let Some(splitter) = &mut splitter {
                splitter.add(line, bytes, &parser);
            } else if !line.trim_ascii().is_empty() {
                let info = parser.parse(line, false);
                list.push(Entry::new(bytes, info.time, info.level));
            }
        }
        let list = splitter.map_or(list, |splitter| splitter.entries);
        Ok(Entries { text: self.text.clone().into_bytes(), list, ..Entries::default() })
    }
}
