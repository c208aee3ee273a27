//! One thing that search can find, and reading its text.

use std::cmp::Ordering;
use std::sync::Arc;
use std::time::Duration;

use resourcery_core::{
    Cancel, Entered, Error, FormatKind, Formats, Mask, MaskedFile, PLAIN_TYPE, Pattern, Result,
    UnopenedFile, hash,
};

use super::failures::Failures;
use crate::signature::{Signature, SignatureBuilder};

/// A larger file gets no signature, so every scan reads it.
const MAX_SIGNED: u64 = 64 * 1024 * 1024;

/// A file, a row, a table or a declared resource.
pub(crate) struct SearchDoc {
    pub(crate) uri: String,
    /// The path or the name.
    pub(crate) title: String,
    /// The description, masked.
    pub(crate) about: String,
    /// The document's position in its scope, for [`SearchDoc::compare`].
    pub(crate) order: String,
    pub(super) body: DocBody,
    pub(super) reader: Arc<DocReader>,
}

pub(super) enum DocBody {
    None,
    /// A file that a walk found.
    Unopened(UnopenedFile),
    /// Such a file, found again by its URI.
    Reopened(Box<MaskedFile>),
    File(Box<MaskedFile>),
    /// One row as masked JSON. Its line numbers mean nothing to a read of its URI.
    Row(String),
    /// An archive or a compressed file that is too large for a walk to unpack.
    Packed,
    /// A folder or an archive that a walk could not enter.
    Unreadable(Error),
}

/// What documents share in order to be read.
pub(super) struct DocReader {
    pub(super) formats: Arc<Formats>,
    pub(super) failures: Arc<Failures>,
    pub(super) mask: Mask,
    /// The mask's fingerprint, which is too slow to take for each document.
    pub(super) mask_fingerprint: u64,
}

/// What the content of a document turned out to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TextKind {
    /// No content, or none that is searched.
    #[default]
    None,
    Binary,
    /// Text as it is stored.
    Plain,
    /// Text with bytes that are not valid in its encoding.
    Malformed,
    /// The source of HTML or a notebook, with its tags and escapes.
    Markup,
    /// A converted document.
    Converted,
    /// A converted document that lacks something, such as page headers or scripts.
    Abridged,
    /// A converted document with pages that have no text.
    Scanned,
    /// See [`DocBody::Packed`].
    Packed,
}

impl TextKind {
    pub(crate) const ALL: [Self; 9] = [
        Self::None,
        Self::Binary,
        Self::Plain,
        Self::Malformed,
        Self::Markup,
        Self::Converted,
        Self::Abridged,
        Self::Scanned,
        Self::Packed,
    ];

    /// The kinds in which search can miss what a person would see.
    pub(crate) const INCOMPLETE: [Self; 6] =
        [Self::Packed, Self::Binary, Self::Scanned, Self::Malformed, Self::Markup, Self::Abridged];

    /// Whether reading the text takes `as=text`.
    pub(crate) fn is_converted(self) -> bool {
        matches!(self, Self::Converted | Self::Abridged | Self::Scanned)
    }

    pub(crate) fn has_text(self) -> bool {
        !matches!(self, Self::None | Self::Binary | Self::Packed)
    }
}

/// The masked text of a document, or its start.
#[derive(Default)]
pub(crate) struct DocText {
    pub(crate) text: String,
    pub(crate) kind: TextKind,
    pub(crate) is_cut: bool,
    /// Whether the file is markup, which a scan matches as it is stored.
    is_markup: bool,
    /// The name of the file, which for an alias is not in the title.
    pub(crate) name: String,
    /// Whether the file says that a program wrote it.
    pub(crate) is_generated: bool,
}

impl From<TextKind> for DocText {
    fn from(kind: TextKind) -> Self {
        Self { kind, ..Self::default() }
    }
}

impl SearchDoc {
    pub(super) fn new(uri: String, title: String, body: DocBody, reader: &Arc<DocReader>) -> Self {
        Self {
            uri,
            title,
            about: String::new(),
            order: String::new(),
            body,
            reader: reader.clone(),
        }
    }

    /// Leaves to the members of an archive or a mail what they hold, once search has `entered` it.
    pub(super) fn set_entered(&mut self, entered: Result<Option<Entered>>) {
        self.body = match entered {
            Ok(None | Some(Entered::Attachments)) => return,
            Ok(Some(Entered::Everything)) => DocBody::None,
            Ok(Some(Entered::Incomplete(why))) => DocBody::Unreadable(Error::invalid(format!(
                "only its other files are searched. {why}"
            ))),
            Err(error) => DocBody::Unreadable(error),
        };
    }

    /// Listed documents sort before walked ones, whose order is their path.
    pub(super) fn listed_at(self, index: usize) -> Self {
        Self { order: format!("\0{index:09}"), ..self }
    }

    /// Whether the document came from a walk, which is cheap to repeat.
    pub(crate) fn is_walked(&self) -> bool {
        !self.order.starts_with('\0')
    }

    /// Compares two values of `order`.
    pub(crate) fn compare(a: &str, b: &str) -> Ordering {
        let depth = |order: &str| order.matches('/').count();
        depth(a).cmp(&depth(b)).then_with(|| a.split('/').cmp(b.split('/')))
    }

    /// Whether this is a stored file, whose lines are cheap to read again.
    pub(crate) fn is_file(&self) -> bool {
        matches!(self.body, DocBody::Unopened(_) | DocBody::Reopened(_))
    }

    /// Whether `lines` on the document's URI counts the same lines as its text does.
    pub(crate) fn has_lines(&self) -> bool {
        !matches!(self.body, DocBody::Row(_))
    }

    /// A number that changes whenever the title, description or text may have changed.
    pub(crate) fn stamp(&self) -> Result<u64> {
        let body = match &self.body {
            DocBody::None => 0,
            DocBody::Packed => 1,
            DocBody::Unreadable(error) => hash(error.to_string()),
            DocBody::Unopened(file) => file.stamp()?,
            DocBody::File(file) | DocBody::Reopened(file) => file.stamp()?,
            DocBody::Row(text) => hash(text),
        };
        Ok(hash((&self.title, &self.about, self.reader.mask_fingerprint, body)))
    }

    /// Calls `read` with the body, decompressed, and masks any error.
    fn read<T: From<TextKind>>(
        &self,
        cancel: &Cancel,
        read: impl FnOnce(&MaskedFile) -> Result<T>,
    ) -> Result<T> {
        let read = |file: &MaskedFile| {
            read(file.decompressed(&self.reader.formats, cancel)?.as_ref().unwrap_or(file))
        };
        let outcome = match &self.body {
            DocBody::None => Ok(TextKind::None.into()),
            DocBody::Packed => Ok(TextKind::Packed.into()),
            DocBody::Unopened(file) => file.open(cancel).and_then(|file| read(&file)),
            DocBody::File(file) | DocBody::Reopened(file) => read(file),
            DocBody::Row(text) => read(&MaskedFile::generated(text.clone(), PLAIN_TYPE)),
            DocBody::Unreadable(error) => Err(error.clone()),
        };
        outcome.map_err(|error| self.reader.mask.error(error))
    }

    /// Up to `limit` bytes of the text, for the index. Every kind of document is converted.
    pub(crate) fn text(&self, limit: usize, cancel: &Cancel) -> Result<DocText> {
        self.read(cancel, |file| {
            let (converted, kind) = self.reader.convert(file, None, cancel)?;
            if !kind.has_text() {
                return Ok(kind.into());
            }
            let text = converted.as_ref().unwrap_or(file).text(limit, cancel)?;
            Ok(DocText {
                kind: if text.is_malformed { TextKind::Malformed } else { kind },
                text: text.text,
                is_cut: text.is_cut,
                is_markup: match converted {
                    Some(_) => {
                        is_scanned_as_stored(file, file.document_kind(&self.reader.formats)?)
                    }
                    None => is_page(file),
                },
                name: file.name().to_owned(),
                is_generated: file.is_generated()?,
            })
        })
    }

    /// The kind that [`Self::matches`] gives, and the signature of what it reads. `text` is the
    /// document's.
    pub(crate) fn signature(
        &self,
        text: &DocText,
        cancel: &Cancel,
    ) -> Option<(TextKind, Signature)> {
        let kind = match text.kind {
            _ if text.is_markup => TextKind::Markup,
            kind if !text.is_cut => return Some((kind, Signature::of(&text.text))),
            kind if kind.is_converted() => return None,
            kind => kind,
        };
        let mut signature = None;
        let sign = |file: &MaskedFile| {
            if file.size() <= MAX_SIGNED {
                let mut builder = SignatureBuilder::new(file.size() as usize);
                file.each_piece(cancel, &mut |piece| builder.add(piece))?;
                signature = Some(builder.finish());
            }
            Ok(kind)
        };
        self.read(cancel, sign).ok().zip(signature)
    }

    /// Calls `visit` if the document is plain text in which a line matches. Nothing is converted.
    pub(crate) fn with_match(
        &self,
        pattern: &Pattern,
        cancel: &Cancel,
        visit: impl FnOnce(&MaskedFile) -> Result<()>,
    ) -> Result<TextKind> {
        self.read(cancel, |file| {
            let mut has_match = false;
            if !file.rules_out(pattern) && file.is_text()? {
                file.each_match(pattern, cancel, &mut |_, _| {
                    has_match = true;
                    false
                })?;
            }
            has_match.then(|| visit(file)).transpose().map(|_| TextKind::Plain)
        })
    }

    /// Calls `visit` with the number and text of each matching line, until it returns false. HTML and
    /// notebooks are matched as stored. A conversion that is cancelled after `too_slow` counts as failed.
    pub(crate) fn matches(
        &self,
        pattern: &Pattern,
        too_slow: Duration,
        cancel: &Cancel,
        visit: &mut dyn FnMut(u64, &str) -> bool,
    ) -> Result<TextKind> {
        self.read(cancel, |file| {
            if file.rules_out(pattern) {
                return Ok(if is_page(file) { TextKind::Markup } else { TextKind::Plain });
            }
            let (converted, kind) = self.reader.convert(file, Some(too_slow), cancel)?;
            let may_miss = kind.has_text()
                && converted.as_ref().unwrap_or(file).each_match(pattern, cancel, visit)?;
            Ok(if may_miss { TextKind::Malformed } else { kind })
        })
    }
}

fn is_page(file: &MaskedFile) -> bool {
    file.name().ends_with(".html") || file.name().ends_with(".htm")
}

fn is_scanned_as_stored(file: &MaskedFile, kind: Option<FormatKind>) -> bool {
    kind == Some(FormatKind::Markup) && !file.prefers_text()
}

impl DocReader {
    /// The kind of `file`, and its Markdown if it is converted. The index passes no `too_slow`: it
    /// converts markup too, and keeps its own record of failures.
    fn convert(
        &self,
        file: &MaskedFile,
        too_slow: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<(Option<MaskedFile>, TextKind)> {
        match file.document_kind(&self.formats)? {
            None => {
                return Ok((
                    None,
                    if file.is_text()? { TextKind::Plain } else { TextKind::Binary },
                ));
            }
            kind if too_slow.is_some() && is_scanned_as_stored(file, kind) => {
                return Ok((None, TextKind::Markup));
            }
            Some(_) => {}
        }
        let convert = || file.to_document(&self.formats, cancel);
        let document = match too_slow {
            Some(too_slow) => {
                self.failures.unless_known(file.stamp()?, too_slow, cancel, convert)?
            }
            None => convert()?,
        };
        let kind = match document.lacks_text() && !document.is_main_text() {
            true => TextKind::Scanned,
            false if document.is_main_text() || !document.notices().is_empty() => {
                TextKind::Abridged
            }
            false => TextKind::Converted,
        };
        Ok((Some(document.to_file()), kind))
    }
}
