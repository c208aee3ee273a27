//! A file or any other body: reading it as text, and opening it with a format.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use encoding_rs::{Encoding, UTF_8};
use resourcery_loglines::Format;

use super::formats::Formats;
use super::reader::TextReader;
use super::scanner::{LinePlace, Scanner};
use crate::limits::SMALL_BODY;
use crate::{
    Cancel, Evidence, FormatKind, Input, Item, Mask, Pattern, Probe, Result, Syntax, Version, hash,
    media,
};

/// A body that gives only masked text. Its methods may block.
#[derive(Clone)]
pub struct MaskedFile {
    pub(super) item: Item,
    pub(crate) mask: Mask,
    /// Whether the file is converted only if a view asks for that.
    pub(crate) is_raw: bool,
    /// The `encoding` parameter.
    encoding: Option<&'static Encoding>,
    /// The `sheet` parameter.
    pub(crate) sheet: Option<String>,
    /// See [`Input::skips_wide_rows`].
    pub(crate) skips_wide_rows: bool,
    probe: OnceLock<Probe>,
    /// Present if the source has further pages.
    pub(crate) read_page: Option<ReadPage>,
    /// Present if the file is some lines of another text.
    pub(crate) excerpt: Option<Excerpt>,
}

/// What it takes to read the lines of an answer as those of the text that they came from.
#[derive(Clone)]
pub(crate) struct Excerpt {
    /// Present if that text is a log source's.
    pub(crate) log_format: Option<Format>,
    /// Whether `grep` has put numbers before the lines.
    pub(crate) is_numbered: bool,
}

/// Reads the page with a token from the same source. It blocks.
pub(crate) type ReadPage = Arc<dyn Fn(String, &Cancel) -> Result<MaskedFile> + Send + Sync>;

/// The start of a file's text, or all of it.
#[derive(Default)]
pub struct FileText {
    pub text: String,
    /// Whether some bytes are not valid in the file's encoding.
    pub is_malformed: bool,
    /// Whether the file goes on.
    pub is_cut: bool,
}

impl MaskedFile {
    pub(crate) fn new(item: Item, mask: Mask) -> Self {
        Self {
            item,
            mask,
            is_raw: false,
            encoding: None,
            sheet: None,
            skips_wide_rows: false,
            probe: OnceLock::new(),
            read_page: None,
            excerpt: None,
        }
    }

    /// Text that was made from masked content, and so needs no more masking.
    pub fn generated(text: String, mime_type: &str) -> Self {
        Self::of_masked(Item::text(text).with_type(mime_type), Mask::default())
    }

    /// An item that is masked already. `mask` only makes replies count the markers.
    pub(super) fn of_masked(item: Item, mask: Mask) -> Self {
        let item = Item { is_text: Some(true), syntax: Some(Syntax::Masked), ..item };
        Self { is_raw: true, ..Self::new(item, mask) }
    }

    /// The same read of another item.
    pub(super) fn with_item(&self, item: Item) -> Self {
        Self { item, probe: OnceLock::new(), ..self.clone() }
    }

    pub(crate) fn set_encoding(&mut self, encoding: Option<&'static Encoding>) {
        if encoding.is_some() {
            (self.encoding, self.probe) = (encoding, OnceLock::new());
        }
    }

    /// Sets the media type. The source's own type wins unless `replaces`.
    pub(crate) fn set_type(&mut self, mime_type: &str, replaces: bool) {
        self.item.mime_type.take_if(|_| replaces);
        self.item.mime_type.get_or_insert_with(|| mime_type.to_owned());
    }

    pub fn name(&self) -> &str {
        &self.item.name
    }

    /// The size in bytes, as stored.
    pub fn size(&self) -> u64 {
        self.item.body.size()
    }

    /// Whether a plain read converts the file, as for a web page.
    pub fn prefers_text(&self) -> bool {
        self.item.prefers_text
    }

    /// The source's own answer to `as=stats`, if it has one.
    pub(crate) fn stats(&self, cancel: &Cancel) -> Result<Option<String>> {
        self.item.stats.clone().map(|json| self.mask.text(json, &Syntax::Json, cancel)).transpose()
    }

    pub(crate) fn has_stats(&self) -> bool {
        self.item.stats.is_some()
    }

    pub(crate) fn modified(&self) -> Option<SystemTime> {
        self.item.modified
    }

    pub(crate) fn real_path(&self) -> Option<&Path> {
        self.item.real_path.as_deref()
    }

    pub(crate) fn next_page(&self) -> Option<&String> {
        self.item.next_page.as_ref()
    }

    pub(crate) fn version(&self) -> Option<Version> {
        self.item.body.version
    }

    /// Whether the file is short and in memory, so that reading it never blocks.
    pub(crate) fn is_small(&self) -> bool {
        self.item.body.memory().is_some_and(|bytes| bytes.len() <= SMALL_BODY)
    }

    /// Removes the source's notices and returns them.
    pub fn take_notices(&mut self) -> Vec<String> {
        self.item.notices.drain(..).map(|notice| self.mask.message(&notice)).collect()
    }

    /// A number that changes whenever the text may have changed.
    pub fn stamp(&self) -> Result<u64> {
        self.item.stamp()
    }

    /// The key under which the result of opening the file is cached.
    pub(super) fn cache_key(&self) -> Result<u64> {
        let encodings = [self.encoding, self.item.encoding].map(|one| one.map(Encoding::name));
        Ok(hash((self.stamp()?, self.item.modified, encodings, &self.sheet, self.mask.0.is_some())))
    }

    /// A hash of both ends of the first `size` bytes. It stays the same while a file only grows.
    pub(crate) fn sample(&self, size: u64) -> Result<u64> {
        const LENGTH: u64 = 4096;
        let body = &self.item.body;
        Ok(hash([body.read(0..LENGTH.min(size))?, body.read(size.saturating_sub(LENGTH)..size)?]))
    }

    pub(crate) fn probe(&self) -> Result<&Probe> {
        if let Some(probe) = self.probe.get() {
            return Ok(probe);
        }
        let head = self.item.body.read(0..media::HEAD as u64)?;
        let is_text = self.encoding.is_some() || self.item.has_text(&head);
        let (name, mime_type) = (self.item.name.clone(), self.item.media_type(is_text, &head));
        let encoding = self.encoding.or(self.item.encoding).unwrap_or(UTF_8);
        let has_address = self.item.address.is_some();
        Ok(self.probe.get_or_init(|| Probe {
            type_of_name: media::type_of_name(&name),
            name,
            mime_type,
            head,
            is_text,
            has_address,
            encoding,
        }))
    }

    pub fn is_text(&self) -> Result<bool> {
        Ok(self.probe()?.is_text)
    }

    pub(crate) fn mime_type(&self) -> Result<&str> {
        Ok(&self.probe()?.mime_type)
    }

    /// Which of `kinds` the file is, if there is any evidence for one.
    pub fn kind(&self, kinds: &[FormatKind], formats: &Formats) -> Result<Option<FormatKind>> {
        let found = formats.find(self.probe()?, kinds);
        let found = found.filter(|(_, evidence)| *evidence > Evidence::Guess);
        Ok(found.map(|(format, _)| format.kind()))
    }

    /// The file for a format to open. What comes out is not masked, so it must stay in `masked`.
    pub(super) fn input(&self, room: usize) -> Result<Input> {
        let (probe, item, mask) = (self.probe()?.clone(), self.item.clone(), self.mask.clone());
        Ok(Input {
            probe,
            room,
            sheet: self.sheet.clone(),
            skips_wide_rows: self.skips_wide_rows,
            item,
            asked_encoding: self.encoding,
            mask,
        })
    }

    /// The bytes of a binary file, which has no text to mask.
    pub(crate) fn blob(&self) -> Result<Option<Vec<u8>>> {
        (!self.is_text()?).then(|| self.item.body.read(0..self.size()).map(Vec::from)).transpose()
    }

    pub(crate) fn reader<'a>(&self, cancel: &'a Cancel) -> Result<TextReader<'a>> {
        Ok(TextReader::new(&self.item, &self.probe()?.head, self.encoding, &self.mask, cancel))
    }

    /// Up to `limit` bytes of the text.
    pub fn text(&self, limit: usize, cancel: &Cancel) -> Result<FileText> {
        let mut reader = self.reader(cancel)?;
        let piece = reader.take(reader.start..reader.size(), limit)?;
        let is_cut = piece.end < reader.size();
        Ok(FileText { text: piece.masked.text, is_malformed: piece.is_malformed, is_cut })
    }

    /// Calls `visit` with all of the text, a piece at a time.
    pub fn each_piece(&self, cancel: &Cancel, visit: &mut dyn FnMut(&str)) -> Result<()> {
        const PIECE: usize = 1024 * 1024;
        let mut reader = self.reader(cancel)?;
        let mut offset = reader.start;
        while offset < reader.size() {
            cancel.check()?;
            let piece = reader.take(offset..reader.size(), PIECE)?;
            visit(&piece.masked.text);
            // A file that has shrunk gives nothing more.
            offset = if piece.end > offset { piece.end } else { reader.size() };
        }
        Ok(())
    }

    /// Whether the file is plain text in memory that cannot match. This quick test settles most
    /// files of a search.
    pub fn rules_out(&self, pattern: &Pattern) -> bool {
        let is_plain = |bytes: &[u8]| {
            // PDF and RTF start with `%` and `{`, and a byte-order mark is not ASCII.
            bytes.first().is_some_and(|first| first.is_ascii() && !b"%{".contains(first))
                && !may_be_mail(bytes)
                && (pattern.source.is_ascii() || str::from_utf8(bytes).is_ok())
                && memchr::memchr(0, &bytes[..bytes.len().min(512)]).is_none()
        };
        let is_read_as_stored = self.item.encoding.is_none() && !self.prefers_text();
        let bytes = self.item.body.memory().filter(|_| is_read_as_stored);
        bytes.is_some_and(|bytes| is_plain(bytes) && pattern.prefilter.rules_out(bytes))
    }

    /// Calls `visit` with the number and text of each matching line, until it returns false.
    /// Returns whether a wrong encoding may have hidden a match.
    pub fn each_match(
        &self,
        pattern: &Pattern,
        cancel: &Cancel,
        visit: &mut dyn FnMut(u64, &str) -> bool,
    ) -> Result<bool> {
        let mut reader = self.reader(cancel)?;
        let range = reader.start..reader.size();
        let scanner = Scanner { pattern: Some(pattern), filters: &[], context: 0, range };
        let start = LinePlace { offset: reader.start, number: 1 };
        scanner.scan(&mut reader, start, &mut |line| visit(line.address.number, line.text))?;
        scanner.may_miss(&mut reader)
    }
}

/// Whether `bytes` start as a mailbox or a header does. The text of a mail may be encoded.
fn may_be_mail(bytes: &[u8]) -> bool {
    let mut start = bytes.trim_ascii_start().iter();
    bytes.starts_with(b"From ")
        || start.find(|byte| !byte.is_ascii_alphanumeric() && **byte != b'-') == Some(&b':')
}
