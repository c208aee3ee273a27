//! Text, and the lines that views have selected from it.

use std::sync::Arc;

use encoding_rs::Encoding;

use super::context::Context;
use super::file::{Excerpt, MaskedFile};
use super::scanner::{LineFilter, Scanner};
use crate::{Cancel, Focus, LazyText, Mask, Pattern, Result, Wanted};

/// A text file or lazy text, with a selection of lines.
#[derive(Clone)]
pub struct MaskedText {
    pub(super) source: TextSource,
    pub(crate) mask: Mask,
    pub(crate) selection: Selection,
    /// The `encoding` parameter, for lazy text.
    pub(crate) encoding: Option<&'static Encoding>,
}

#[derive(Clone)]
pub(super) enum TextSource {
    File(Box<MaskedFile>),
    Lazy(Arc<dyn LazyText>),
}

/// Which lines are wanted. The fields apply in order.
#[derive(Clone, Default)]
pub(crate) struct Selection {
    pub(crate) lines: Option<LineRange>,
    /// Tests that every line must pass.
    pub(crate) filters: Vec<LineFilter>,
    /// Present if only matching lines are wanted, numbered and with this many lines of context.
    pub(crate) grep: Option<(Pattern, u64)>,
    pub(crate) tail: Option<u64>,
    /// Notices to add if no line is left.
    pub(crate) empty_hints: Vec<String>,
}

/// Counted from 1, inclusive.
#[derive(Clone, Copy)]
pub(crate) struct LineRange {
    pub(crate) first: u64,
    pub(crate) last: Option<u64>,
}

impl Selection {
    pub(crate) fn is_all(&self) -> bool {
        self.lines.is_none() && self.tail.is_none() && !self.tests_lines()
    }

    /// Whether each line has to be read to know if it is wanted.
    pub(crate) fn tests_lines(&self) -> bool {
        self.grep.is_some() || !self.filters.is_empty()
    }

    /// The number of lines, if only the last lines are wanted.
    pub(crate) fn only_tail(&self) -> Option<u64> {
        self.tail.filter(|_| self.lines.is_none() && !self.tests_lines())
    }

    pub(crate) fn focus(&self) -> Focus {
        match (self.lines, self.tail) {
            (Some(LineRange { last: Some(last), .. }), _) => Focus::FirstLines(last),
            (None, Some(_)) => Focus::End,
            _ => Focus::Start,
        }
    }

    pub(crate) fn scanner(&self, range: std::ops::Range<u64>) -> Scanner<'_> {
        let pattern = self.grep.as_ref().map(|(pattern, _)| pattern);
        let context = self.grep.as_ref().map_or(0, |(_, context)| *context);
        Scanner { pattern, filters: &self.filters, context, range }
    }
}

impl MaskedText {
    pub(crate) fn of(file: MaskedFile) -> Self {
        let mask = file.mask.clone();
        Self::new(TextSource::File(Box::new(file)), mask)
    }

    pub(super) fn new(source: TextSource, mask: Mask) -> Self {
        Self { source, mask, selection: Selection::default(), encoding: None }
    }

    /// The file, unless the text is a log source's.
    pub(crate) fn file(&self) -> Option<&MaskedFile> {
        if let TextSource::File(file) = &self.source { Some(file) } else { None }
    }

    pub(crate) fn answers_questions(&self) -> bool {
        matches!(&self.source, TextSource::Lazy(text) if text.answers_questions())
    }

    /// Describes the selected lines, once they are written out.
    pub(crate) fn excerpt(&self) -> Excerpt {
        let (log_format, was_numbered) = match &self.source {
            TextSource::Lazy(text) => (Some(text.format()), false),
            TextSource::File(file) => {
                let own = file.excerpt.clone();
                own.map(|own| (own.log_format, own.is_numbered)).unwrap_or_default()
            }
        };
        Excerpt { log_format, is_numbered: was_numbered || self.selection.grep.is_some() }
    }

    /// All of the text, without any selection. It may block.
    pub fn open(&self, cancel: &Cancel) -> Result<MaskedFile> {
        self.open_as(Wanted::ALL, cancel)
    }

    /// Enough of the text's start to tell its format. It may block.
    pub(crate) fn start(&self, cancel: &Cancel) -> Result<MaskedFile> {
        self.open_as(Wanted::first(0), cancel)
    }

    fn open_as(&self, wanted: Wanted, cancel: &Cancel) -> Result<MaskedFile> {
        match &self.source {
            TextSource::File(file) => Ok((**file).clone()),
            TextSource::Lazy(text) => {
                Ok(MaskedFile::new(text.open(wanted, None, cancel)?.item, self.mask.clone()))
            }
        }
    }

    /// The text before any selection, and whether that is all of it. Lazy text is produced only as
    /// far as `wanted`.
    pub(crate) fn open_part(&self, wanted: Wanted, cx: &mut Context) -> Result<(MaskedFile, bool)> {
        let opened = match &self.source {
            TextSource::File(file) => return Ok(((**file).clone(), true)),
            TextSource::Lazy(text) => text.open(wanted, cx.anchor.as_deref(), cx.cancel)?,
        };
        let mut file = MaskedFile::new(opened.item, self.mask.clone());
        file.set_encoding(self.encoding);
        cx.anchor = Some(opened.anchor);
        cx.notify(file.take_notices());
        if let Some(page) = file.next_page() {
            (cx.next_page, cx.is_one_page) = (Some(page.clone()), true);
        }
        Ok((file, opened.is_whole))
    }
}
