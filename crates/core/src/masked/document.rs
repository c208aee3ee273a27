//! A document as masked Markdown, or a range of it.

use std::io::Cursor;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::file::MaskedFile;
use super::headings::{self, Heading};
use crate::{Body, Cancel, Document, Item, Markup, Mask, Result, Syntax, Version};

/// How many unread pages a notice names.
const MAX_NAMED_PAGES: usize = 20;
const UNREAD_PAGE: &str = "[This page is scanned or drawn, and has no text that can be read.]";

pub struct MaskedDocument {
    text: Arc<DocumentText>,
    pub(crate) mask: Mask,
    /// The bytes that views have narrowed the document to.
    pub(crate) range: Range<usize>,
}

/// The pages of a document, joined and masked. This is what the cache keeps.
pub(super) struct DocumentText {
    markdown: Bytes,
    markup: Markup,
    checksum: u32,
    title: Option<String>,
    /// Where each page starts, if there are pages.
    page_starts: Option<Vec<usize>>,
    /// The numbers of the pages that could not be read.
    unread: Vec<usize>,
    is_main_text: bool,
    notices: Vec<String>,
    headings: OnceLock<Vec<Heading>>,
}

/// The line that starts a page, and the blank line after it.
fn page_mark(number: usize) -> String {
    format!("<!-- page {number} -->\n\n")
}

impl DocumentText {
    pub(super) fn new(document: Document, mask: &Mask, cancel: &Cancel) -> Result<Self> {
        let Document { title, mut pages, markup, is_paged, is_main_text, notices, quotes } =
            document;
        for quote in &quotes {
            cancel.check()?;
            if mask.hides_between(&quote.before, &quote.text, &quote.after) {
                for page in &mut pages {
                    page.markdown = page.markdown.replace(&quote.written, "“[REDACTED:secret]”");
                }
            }
        }
        let (mut text, mut unread) = (String::new(), Vec::new());
        // Masking moves bytes but keeps lines, so pages are found again by their first lines.
        let (mut first_lines, mut lines) = (Vec::new(), 0);
        for (number, page) in (1..).zip(&pages) {
            let (start, body) = (text.len(), page.markdown.trim());
            unread.extend(page.is_unread.then_some(number));
            if is_paged {
                let body = if body.is_empty() && page.is_unread { UNREAD_PAGE } else { body };
                let end = if number < pages.len() { "\n\n" } else { "\n" };
                text.extend([&*page_mark(number), body, end]);
            } else {
                text += &page.markdown;
            }
            first_lines.push(lines);
            lines += text[start..].matches('\n').count();
        }

        let text = mask.text(text, &Syntax::Prose, cancel)?;
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1);
        let line_starts = [0].into_iter().chain(line_ends).enumerate();
        let page_starts = line_starts.filter(|(line, _)| first_lines.binary_search(line).is_ok());
        Ok(Self {
            page_starts: is_paged.then(|| page_starts.map(|(_, start)| start).collect()),
            checksum: crc32fast::hash(text.as_bytes()),
            markdown: text.into(),
            markup,
            title: title.map(|title| mask.message(&title)),
            unread,
            is_main_text,
            notices: notices.iter().map(|notice| mask.message(notice)).collect(),
            headings: OnceLock::new(),
        })
    }

    pub(super) fn size(&self) -> usize {
        self.markdown.len()
    }
}

impl MaskedDocument {
    pub(super) fn new(document: Document, mask: Mask, cancel: &Cancel) -> Result<Self> {
        Ok(Self::of(Arc::new(DocumentText::new(document, &mask, cancel)?), mask))
    }

    pub(super) fn of(text: Arc<DocumentText>, mask: Mask) -> Self {
        Self { range: 0..text.size(), text, mask }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.range.len() == self.text.size()
    }

    pub(crate) fn title(&self) -> Option<&str> {
        self.text.title.as_deref()
    }

    /// Whether this is only the main text of a web page or a mail.
    pub fn is_main_text(&self) -> bool {
        self.text.is_main_text
    }

    /// Whether some or all of the document is scanned or drawn.
    pub fn lacks_text(&self) -> bool {
        !self.text.unread.is_empty() || self.text.markdown.trim_ascii().is_empty()
    }

    pub(crate) fn page_count(&self) -> Option<usize> {
        self.text.page_starts.as_ref().map(Vec::len)
    }

    /// The bytes of a page. Pages are counted from 1.
    pub(crate) fn page(&self, number: usize) -> Range<usize> {
        let start = |index| self.text.page_starts.as_ref()?.get(index).copied();
        start(number - 1).unwrap_or(0)..start(number).unwrap_or(self.text.size())
    }

    /// The number of the page that the byte at `offset` is on.
    pub(crate) fn page_at(&self, offset: usize) -> Option<usize> {
        Some(self.text.page_starts.as_ref()?.partition_point(|start| *start <= offset))
    }

    /// `offset`, or the start of its page if only the page's mark stands between them.
    pub(crate) fn before_page_mark(&self, offset: usize) -> usize {
        let Some(number) = self.page_at(offset) else { return offset };
        let start = self.page(number).start;
        if offset - start == page_mark(number).len() { start } else { offset }
    }

    /// The headings within the range.
    pub(crate) fn headings(&self) -> impl Iterator<Item = &Heading> + Clone {
        let find =
            || headings::find(&String::from_utf8_lossy(&self.text.markdown), self.text.markup);
        let all = self.text.headings.get_or_init(find);
        all.iter().filter(|heading| self.range.contains(&heading.range.start))
    }

    /// The Markdown within the range.
    pub fn to_file(&self) -> MaskedFile {
        let bytes = self.text.markdown.slice(self.range.clone());
        let version = Version { file: 0, content: self.text.checksum };
        let body = Body::reader(Cursor::new(bytes), self.range.len() as u64, version);
        MaskedFile::of_masked(
            Item::new(body).with_type(self.text.markup.media_type()),
            self.mask.clone(),
        )
    }

    /// What is missing from the range, or was altered.
    pub fn notices(&self) -> Vec<String> {
        let is_shown =
            |page: Range<usize>| page.start < self.range.end && self.range.start < page.end;
        let unread = self.text.unread.iter().filter(|number| is_shown(self.page(**number)));
        let subject = match &Vec::from_iter(unread.map(usize::to_string))[..] {
            [] => None,
            [one] => Some(format!("Page {one} is")),
            many if many.len() > MAX_NAMED_PAGES => Some(format!("{} pages are", many.len())),
            many => Some(format!("Pages {} are", many.join(", "))),
        };
        let scanned = subject.map(|subject| {
            format!("{subject} scanned or drawn, so text there may be missing. Run the file through OCR to read it.")
        });
        let is_blank = self.text.markdown.trim_ascii().is_empty();
        let blank = is_blank.then(|| "The document has no text.".to_owned());
        self.text.notices.iter().cloned().chain(scanned).chain(blank).collect()
    }
}
