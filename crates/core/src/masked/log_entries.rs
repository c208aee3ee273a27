//! Some masked entries of a log: choosing among them, and taking one apart.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use resourcery_loglines::{Entry, FieldVisitor, LineParser};

use super::scanner::passes_all;
use super::text::Selection;
use crate::{Cancel, Mask, Partials, Result, Syntax, count_markers};

#[derive(Default)]
pub(crate) struct MaskedEntries {
    text: String,
    has_markers: bool,
    pub(crate) list: Vec<Entry>,
    streams: Vec<Arc<str>>,
    /// The index that each entry had before, if `omit` or `grep` has left some out.
    pub(super) indexes: Option<Vec<usize>>,
    pub(crate) partials: Vec<Partials>,
}

impl MaskedEntries {
    pub(super) fn new(text: String, list: Vec<Entry>, streams: Vec<Arc<str>>) -> Self {
        Self {
            has_markers: count_markers(text.as_bytes()) > 0,
            text,
            list,
            streams,
            ..Self::default()
        }
    }

    /// Taking an entry apart drops colour codes and decodes `\u003d`, either of which can stand
    /// between a name and its secret. So that is done here, and the result is masked again.
    pub(super) fn with_escapes_masked(mut self, mask: &Mask) -> Self {
        static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\x1b\[[\d;]*m|\\u001b\[[\d;]*m|\\u003[dD]").expect("the pattern is valid")
        });
        let Some(masker) = mask.0.as_ref().filter(|_| may_have_escapes(self.text.as_bytes()))
        else {
            return self;
        };
        let mut text = String::with_capacity(self.text.len());
        for entry in &mut self.list {
            let (start, own) = (text.len(), self.text.get(entry.range()).unwrap_or_default());
            match ESCAPES
                .replace_all(own, |found: &Captures| if found[0].ends_with('m') { "" } else { "=" })
            {
                Cow::Borrowed(own) => text += own,
                Cow::Owned(plain) => text += &masker.mask(&plain, &Syntax::Log),
            }
            entry.move_to(start..text.len());
        }
        Self::new(text, self.list, self.streams)
    }

    /// The lines of one entry, without blank ones at either end.
    pub(crate) fn text(&self, entry: &Entry) -> &str {
        let text = self.text.get(entry.range()).unwrap_or_default();
        text.trim_ascii_end().trim_start_matches(['\r', '\n'])
    }

    pub(crate) fn stream(&self, entry: &Entry) -> Option<&str> {
        self.streams.get(entry.origin as usize).map(|name| &**name)
    }

    /// Gives `visit` each field of `entry`, and then `take` the start of its message and its later
    /// lines.
    pub(crate) fn take_apart<T>(
        &self,
        entry: &Entry,
        parser: &LineParser,
        visit: FieldVisitor,
        take: impl FnOnce(&str, &str) -> T,
    ) -> T {
        let text = self.text(entry);
        let text = if self.has_markers { with_markers_quoted(text) } else { text.into() };
        let (message, rest) = parser.message(&text, entry.time.is_some(), visit);
        take(&message, rest)
    }

    /// `omit` drops lines, and a whole entry with its first line. `grep` then keeps each entry in
    /// which any line matches.
    pub(super) fn matching(self, selection: &Selection, cancel: &Cancel) -> Result<Self> {
        let Selection { filters, grep, .. } = selection;
        let (mut text, mut list, mut indexes) = (String::new(), Vec::new(), Vec::new());
        for (index, entry) in self.list.iter().enumerate() {
            let (start, mut is_match) = (text.len(), grep.is_none());
            for line in self.text(entry).split_inclusive('\n') {
                if passes_all(filters, line.as_bytes(), cancel)? {
                    text += line;
                } else if text.len() == start {
                    break;
                } else {
                    continue;
                }
                if let Some((pattern, _)) = grep.as_ref().filter(|_| !is_match) {
                    is_match = pattern.is_match(line.as_bytes(), cancel)?;
                }
            }
            if is_match && text.len() > start {
                list.push(Entry { bytes: start as u64..text.len() as u64, ..*entry });
                indexes.push(index);
            } else {
                text.truncate(start);
            }
        }
        Ok(Self { text, list, indexes: Some(indexes), ..self })
    }
}

/// A quick test for the escapes that [`MaskedEntries::with_escapes_masked`] takes out.
pub(super) fn may_have_escapes(text: &[u8]) -> bool {
    memchr::memchr(0x1b, text).is_some() || memchr::memmem::find(text, b"\\u00").is_some()
}

/// A masked number makes its line invalid JSON, which would lose the fields after it.
fn with_markers_quoted(text: &str) -> Cow<'_, str> {
    static BARE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([^\\]": ?)([-\d.]*\[REDACTED:[\w-]+\][-\d.]*)"#)
            .expect("the pattern is valid")
    });
    let end = memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len());
    match text[..end].trim_ascii_end().ends_with('}') && text.contains("[REDACTED:") {
        true => BARE.replace_all(text, r#"$1"$2""#),
        false => text.into(),
    }
}
