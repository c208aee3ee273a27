//! The entries of a log, masked and then narrowed by `lines`, `omit`, `grep` and `tail`.
//!
//! An entry is masked as text, before it is taken apart. So a field is masked exactly as it is in
//! its line. Times and levels are no secrets, since `since` and `level` see them too.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use encoding_rs::{Encoding, UTF_8};
use indexmap::IndexSet;
use jiff::Timestamp;
use resourcery_loglines::{Entry, Format, LineParser};

use super::context::Context;
use super::file::MaskedFile;
use super::log_entries::{MaskedEntries, may_have_escapes};
use super::text::{LineRange, MaskedText, Selection, TextSource};
use super::text_log::TextLog;
use crate::execute::map_in_order;
use crate::format::malformed_notice;
use crate::secrets::MaskedString;
use crate::{Cancel, Entries, Error, Log, LogChunk, Mask, Result, Syntax};

/// How many parts one job of [`MaskedLog::fold`] takes. Fewer spend the time on merging states, and
/// more make the states that wait large.
const PARTS_PER_JOB: usize = 2;

pub(crate) struct MaskedLog {
    pub(super) log: Arc<dyn Log>,
    format: Format,
    pub(crate) mask: Mask,
    /// The file that the entries are in, unless they are a log source's. Its text comes masked.
    pub(crate) file: Option<MaskedFile>,
    encoding: &'static Encoding,
    pub(super) selection: Selection,
    /// Present if `lines` or `tail` has chosen some entries.
    pub(super) chosen: Option<Vec<Part>>,
    /// Whether the log has given an entry, and whether `omit` and `grep` have kept one.
    has_entries: AtomicBool,
    has_matches: AtomicBool,
    is_malformed: AtomicBool,
}

/// Some entries of one chunk, by their indexes.
#[derive(Clone)]
pub(crate) struct Part {
    pub(super) chunk: Arc<dyn LogChunk>,
    entries: Range<usize>,
}

impl Part {
    pub(super) fn whole(chunk: Arc<dyn LogChunk>) -> Self {
        Self { chunk, entries: 0..usize::MAX }
    }
}

impl MaskedLog {
    fn new(log: Arc<dyn Log>, format: Format, mask: Mask, selection: Selection) -> Self {
        let (has_entries, has_matches, is_malformed) = Default::default();
        let (file, chosen, encoding) = (None, None, UTF_8);
        Self {
            log,
            format,
            mask,
            file,
            encoding,
            selection,
            chosen,
            has_entries,
            has_matches,
            is_malformed,
        }
    }

    /// The entries of a log source's text. `lines` chooses the entries that start in those lines,
    /// and `tail` counts entries.
    pub(crate) fn of_source(text: MaskedText, cx: &mut Context) -> Result<Self> {
        let MaskedText { source, mask, selection, encoding } = text;
        let TextSource::Lazy(lazy) = source else {
            return Err(Error::failed("a file is not a log source"));
        };
        let opened = lazy.open_log(cx.anchor.as_deref(), cx.cancel)?;
        cx.anchor = Some(opened.anchor);
        let mut log = Self::new(opened.log, lazy.format(), mask, selection);
        // A log source gives bytes in which ASCII is ASCII.
        log.encoding = encoding.filter(|one| one.is_ascii_compatible()).unwrap_or(UTF_8);
        if let Some(lines) = log.selection.lines {
            log.chosen = Some(log.in_lines(lines, cx.cancel)?);
        }
        if let Some(count) = log.selection.tail {
            log.chosen = Some(log.last(count as usize, cx.cancel)?);
        }
        Ok(log)
    }

    /// The entries in the bytes `span` of any text.
    pub(crate) fn of_file(
        file: MaskedFile,
        span: Range<u64>,
        selection: Selection,
        cancel: &Cancel,
    ) -> Result<Self> {
        let log = TextLog::new(file.clone(), span, cancel)?;
        let (format, mask) = (log.format.clone(), file.mask.clone());
        Ok(Self { file: Some(file), ..Self::new(Arc::new(log), format, mask, selection) })
    }

    /// Other entries of the same source, with the same masking and selection.
    pub(super) fn with_log(&self, log: Arc<dyn Log>) -> Self {
        let log = Self::new(log, self.format.clone(), self.mask.clone(), self.selection.clone());
        Self { encoding: self.encoding, ..log }
    }

    /// A parser for messages and fields. Entries have their times already, so its year does not matter.
    pub(crate) fn parser(&self) -> LineParser<'_> {
        self.format.line_parser(Timestamp::now())
    }

    pub(crate) fn parts<'a>(
        &'a self,
        is_from_end: bool,
        cancel: &'a Cancel,
    ) -> Box<dyn Iterator<Item = Result<Part>> + 'a> {
        match &self.chosen {
            Some(parts) if is_from_end => Box::new(parts.iter().rev().cloned().map(Ok)),
            Some(parts) => Box::new(parts.iter().cloned().map(Ok)),
            None => {
                Box::new(self.log.chunks(is_from_end, cancel).map(|chunk| chunk.map(Part::whole)))
            }
        }
    }

    /// On all cores, `add`s the entries of a few parts at a time to a new state, and gives `merge`
    /// those states in order.
    pub(crate) fn fold<State: Default + Send>(
        &self,
        max_parts: usize,
        cancel: &Cancel,
        add: impl Fn(&mut State, MaskedEntries) + Sync,
        mut merge: impl FnMut(State),
    ) -> Result<()> {
        let stop = &cancel.child();
        let mut parts = self.parts(false, stop).take(max_parts).peekable();
        let jobs = std::iter::from_fn(|| {
            parts.peek().is_some().then(|| parts.by_ref().take(PARTS_PER_JOB).collect())
        });
        let work = |parts: Vec<Part>| {
            parts.iter().try_fold(State::default(), |mut state, part| {
                add(&mut state, self.read(part, true, stop)?);
                Ok(state)
            })
        };
        let merge = |state| {
            merge(state);
            Ok(true)
        };
        map_in_order(jobs, false, stop, work, merge).map(drop)
    }

    /// The selected entries of `part`. Without `needs_text`, their text may be empty.
    pub(crate) fn read(
        &self,
        part: &Part,
        needs_text: bool,
        cancel: &Cancel,
    ) -> Result<MaskedEntries> {
        let needs_text = needs_text || self.selection.tests_lines();
        let Entries { text, mut list, streams, partials } = part.chunk.read(needs_text, cancel)?;
        list.truncate(part.entries.end);
        list.drain(..part.entries.start.min(list.len()));
        self.has_entries.fetch_or(!list.is_empty(), Ordering::Relaxed);
        let grep = self.selection.grep.as_ref().filter(|_| self.encoding == UTF_8);
        // `grep` sees the text without its escapes, which may join what the stored text has apart.
        if grep.is_some_and(|(pattern, _)| pattern.rules_out(&text)) && !may_have_escapes(&text) {
            return Ok(MaskedEntries::default());
        }
        let text = if needs_text { self.masked(text, &mut list) } else { String::new() };
        let mut entries = MaskedEntries::new(text, list, streams).with_escapes_masked(&self.mask);
        entries.partials = partials;
        if self.selection.tests_lines() {
            entries = entries.matching(&self.selection, cancel)?;
        }
        self.has_matches.fetch_or(!entries.list.is_empty(), Ordering::Relaxed);
        Ok(entries)
    }

    /// Decodes and masks `text`, and moves the entries of `list` to their new places in it.
    fn masked(&self, mut text: Vec<u8>, list: &mut [Entry]) -> String {
        let masker = self.mask.0.as_ref().filter(|_| self.file.is_none());
        let spans = masker.map(|masker| masker.find(&text, 0..text.len(), &Syntax::Log));
        let spans = spans.unwrap_or_default();
        if spans.is_empty() && self.encoding == UTF_8 {
            match String::from_utf8(text) {
                Ok(text) => return text,
                Err(error) => text = error.into_bytes(),
            }
        }
        let decode = |gap: Range<usize>| {
            let (text, has_errors) = self.encoding.decode_without_bom_handling(&text[gap]);
            if has_errors {
                self.is_malformed.store(true, Ordering::Relaxed);
            }
            text
        };
        let mut masked = String::with_capacity(text.len());
        for entry in list {
            let bytes = entry.range();
            let after = |offset| spans.partition_point(|span| span.range.start < offset);
            let start = masked.len();
            match &spans[after(bytes.start)..after(bytes.end)] {
                [] => masked += &decode(bytes.clone()),
                own => masked += &MaskedString::new(bytes.clone(), own, decode).text,
            }
            entry.move_to(start..masked.len());
        }
        masked
    }

    fn in_lines(&self, LineRange { first, last }: LineRange, cancel: &Cancel) -> Result<Vec<Part>> {
        let (mut parts, mut number, last) = (Vec::new(), 1, last.unwrap_or(u64::MAX));
        let mut chunks = self.log.chunks(false, cancel);
        while number <= last
            && let Some(chunk) = chunks.next().transpose()?
        {
            let Entries { text, list, .. } = chunk.read(true, cancel)?;
            let starts = Vec::from_iter(list.into_iter().map(|entry| {
                let next = number + memchr::memchr_iter(b'\n', &text[entry.range()]).count() as u64;
                std::mem::replace(&mut number, next)
            }));
            let entries = starts.partition_point(|start| *start < first)
                ..starts.partition_point(|start| *start <= last);
            parts.extend((!entries.is_empty()).then_some(Part { chunk, entries }));
        }
        Ok(parts)
    }

    fn last(&self, mut count: usize, cancel: &Cancel) -> Result<Vec<Part>> {
        let (mut parts, mut backward) = (Vec::new(), self.parts(true, cancel));
        while count > 0
            && let Some(mut part) = backward.next().transpose()?
        {
            let MaskedEntries { list, indexes, .. } = self.read(&part, false, cancel)?;
            let first = list.len().saturating_sub(count);
            if !list.is_empty() {
                part.entries.start += indexes.map_or(first, |indexes| indexes[first]);
                count -= list.len() - first;
                parts.push(part);
            }
        }
        parts.reverse();
        Ok(parts)
    }

    /// What the parts that have been read left out or assumed, and why they had no entry.
    pub(crate) fn notices(&self) -> Vec<String> {
        let [has_entries, has_matches, is_malformed] =
            [&self.has_entries, &self.has_matches, &self.is_malformed]
                .map(|flag| flag.load(Ordering::Relaxed));
        let mut notices = IndexSet::<_>::from_iter(self.log.notices(!has_entries));
        if has_entries && !has_matches {
            let grep = self.selection.grep.iter().map(|(pattern, _)| &pattern.source);
            notices.extend(grep.map(|source| format!("No entry matches `{source}`.")));
            notices.extend(self.selection.empty_hints.iter().cloned());
        }
        notices.extend(is_malformed.then(|| malformed_notice(self.encoding)));
        notices.iter().map(|notice| self.mask.message(notice)).collect()
    }
}
