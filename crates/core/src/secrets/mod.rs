//! Finding secrets in text.
//!
//! A secret is a range of undecoded bytes, and finding it needs at most [`MARGIN`] bytes on each
//! side. So a view can seek and mask only what it shows, and all views find the same secrets.

mod assignment;
mod file_names;
mod finder;
mod harmless;
mod names;
mod nested;
mod private_key;
mod quoting;
mod shapes;
mod syntax;
#[cfg(test)]
mod tests;
mod text;
mod translation;
mod values;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

pub use file_names::is_secret_file;
pub use names::is_secret_name;
use regex::bytes::{Regex, RegexBuilder};
use shapes::Shape;
pub use syntax::Syntax;
use text::line_around;

use crate::{Error, Result};

/// The maximum length of a secret in bytes, and so the context needed around text to be masked.
pub(crate) const MARGIN: usize = 16 * 1024;
const MARKER_START: &str = "[REDACTED:";
/// The kind of a secret that is known by its name.
const KIND: &str = "secret";
const CONFIGURED: &str = "configured";
/// The marker that replaces a secret from the server's own configuration.
pub const CONFIGURED_MARKER: &str = "[REDACTED:configured]";

/// Masks the built-in kinds of secret, plus the patterns and literal secrets from a config.
#[derive(Clone, Debug, Default)]
pub struct Masker {
    patterns: Arc<Vec<(String, Regex)>>,
    literals: Arc<Vec<String>>,
}

/// The byte range of a secret, or of one line of a multi-line secret.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) range: Range<usize>,
    kind: Cow<'static, str>,
    style: Style,
    /// Whether this is a later line of the secret in the previous span.
    is_continued: bool,
}

/// How a marker is written, so that a structured format stays valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    Bare,
    Quoted,
    /// `#[REDACTED:…]`, for the later lines of a quoted secret.
    Comment,
}

impl Span {
    fn new(range: Range<usize>, kind: impl Into<Cow<'static, str>>) -> Self {
        Self { range, kind: kind.into(), style: Style::Bare, is_continued: false }
    }
}

/// Text whose secrets have been replaced by markers.
#[derive(Default)]
pub(crate) struct MaskedString {
    pub(crate) text: String,
    /// Each marker's offset in `text`, and whether it continues the previous secret.
    pub(crate) markers: Vec<(usize, bool)>,
}

impl MaskedString {
    /// Decodes the bytes in `range`, replacing each of `spans` by a marker. A span that starts
    /// before `range` gets no marker, because the previous part already has it.
    pub(crate) fn new<'a>(
        range: Range<usize>,
        spans: &[Span],
        mut decode: impl FnMut(Range<usize>) -> Cow<'a, str>,
    ) -> Self {
        let (mut masked, mut at) = (Self::default(), range.start);
        let is_shown = |span: &&Span| span.range.end > range.start && span.range.start < range.end;
        for span in spans.iter().filter(is_shown) {
            if span.range.start >= at {
                masked.text += &decode(at..span.range.start);
                masked.markers.push((masked.text.len(), span.is_continued));
                let (open, close) = match span.style {
                    Style::Bare => ("", "]"),
                    Style::Quoted => ("\"", "]\""),
                    Style::Comment => ("#", "]"),
                };
                masked.text.extend([open, MARKER_START, &span.kind, close]);
            }
            at = span.range.end.min(range.end);
        }
        masked.text += &decode(at..range.end);
        masked
    }

    /// Counts the secrets with a marker in `range`. A multi-line secret counts once.
    pub(crate) fn count_in(&self, range: Range<usize>) -> usize {
        let from = |offset| self.markers.partition_point(|(at, _)| *at < offset);
        let markers = self.markers[from(range.start)..from(range.end)].iter().enumerate();
        markers.filter(|(index, (_, is_continued))| *index == 0 || !is_continued).count()
    }
}

/// How many secrets have been masked in this text.
pub fn count_markers(masked: &[u8]) -> usize {
    memchr::memmem::find_iter(masked, MARKER_START).count()
}

pub(crate) fn notice(count: usize) -> Option<String> {
    let subject = match count {
        0 => return None,
        1 => "1 secret is".to_owned(),
        _ => format!("{count} secrets are"),
    };
    Some(format!(
        "{subject} masked. To turn that off, set `redact = false` on the source or resource."
    ))
}

impl Masker {
    /// Also masks what matches a regular expression, as `kind`.
    pub fn add_pattern(&mut self, kind: &str, pattern: &str) -> Result<()> {
        let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if kind.is_empty() || !kind.bytes().all(is_in_name) {
            let message = format!("name the pattern `{kind}` with letters, digits, `-` and `_`");
            return Err(Error::invalid(message));
        }
        let refuse = |why: &str| Error::invalid(format!("the pattern `{kind}` {why}"));
        let regex = RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
        let regex = regex.map_err(|error| refuse(&format!("is not valid: {error}")))?;
        if regex.is_match(b"") {
            return Err(refuse("matches empty text; use `+` for `*`"));
        }
        Arc::make_mut(&mut self.patterns).push((kind.to_owned(), regex));
        Ok(())
    }

    /// Also masks a literal secret from the server's configuration. Ignores a secret that could
    /// occur in ordinary text, such as the password `postgres`.
    pub fn add_secret(&mut self, secret: &str) {
        let is_word = secret.bytes().all(|byte| byte.is_ascii_lowercase());
        let min_length = if is_word { 12 } else { 6 };
        if secret.len() >= min_length && !self.literals.iter().any(|literal| literal == secret) {
            Arc::make_mut(&mut self.literals).push(secret.to_owned());
        }
    }

    pub fn add_secrets(&mut self, secrets: &[String]) {
        secrets.iter().for_each(|secret| self.add_secret(secret));
    }

    /// Copies the literal secrets of `other`, but not its patterns.
    pub fn add_secrets_of(&mut self, other: &Self) {
        self.add_secrets(&other.literals);
    }

    /// Replaces the secrets in `text` by markers. Never adds or removes a line break.
    pub fn mask(&self, text: &str, syntax: &Syntax) -> String {
        let (bytes, all) = (text.as_bytes(), 0..text.len());
        let spans = self.find(bytes, all.clone(), syntax);
        MaskedString::new(all, &spans, |gap| String::from_utf8_lossy(&bytes[gap])).text
    }

    /// Whether anything in `text` would be masked.
    pub fn finds_secret(&self, text: &str, syntax: &Syntax) -> bool {
        !self.find(text.as_bytes(), 0..text.len(), syntax).is_empty()
    }

    /// A quick test that is false only if no piece of `text` would be masked as a string in JSON,
    /// under a name that is no secret's.
    pub(crate) fn may_find(&self, text: &str) -> bool {
        let has =
            |literal: &str| memchr::memmem::find(text.as_bytes(), literal.as_bytes()).is_some();
        !self.patterns.is_empty()
            || shapes::FINDER.may_find(text.as_bytes())
            || has("PRIVATE KEY")
            || self.literals.iter().any(|literal| has(literal))
    }

    /// A hash of the configured patterns and secrets.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.patterns.iter().for_each(|(kind, regex)| (kind, regex.as_str()).hash(&mut hasher));
        BTreeSet::from_iter(self.literals.iter()).hash(&mut hasher);
        hasher.finish()
    }

    /// Every marker that this masker can write.
    pub(crate) fn markers(&self) -> impl Iterator<Item = String> {
        let custom = self.patterns.iter().map(|(kind, _)| kind.as_str());
        let kinds = shapes::kinds().chain([CONFIGURED, KIND]).chain(custom);
        kinds.map(|kind| format!("{MARKER_START}{kind}]"))
    }

    /// Finds the secrets that may overlap `focus`, using the rest of `bytes` as context. The spans
    /// are sorted, never overlap, and each lie within one line.
    pub(crate) fn find(&self, bytes: &[u8], focus: Range<usize>, syntax: &Syntax) -> Vec<Span> {
        let (syntax, is_translation) = match syntax {
            Syntax::Translation(format) => (&**format, true),
            _ => (syntax, false),
        };
        let scanned = match syntax.has_multiline_values() {
            true => 0..bytes.len(),
            false => line_around(bytes, focus.start).start..line_around(bytes, focus.end).end,
        };
        if *syntax == Syntax::Masked {
            let marker = |(_, range): (Shape, Range<usize>)| {
                let text = &bytes[range.clone()];
                let kind = text.strip_prefix(MARKER_START.as_bytes())?.strip_suffix(b"]")?;
                Some(Span::new(range, String::from_utf8_lossy(kind).into_owned()))
            };
            return shapes::find(bytes, scanned).filter_map(marker).collect();
        }
        let (mut spans, mut value_end) = (private_key::find(bytes, scanned.clone(), syntax), 0);
        let mut nested = Vec::new();
        for (shape, range) in shapes::find(bytes, scanned) {
            spans.extend(match shape {
                Shape::Name if range.end >= value_end => {
                    assignment::value_after(bytes, range, syntax, is_translation, &mut nested)
                        .inspect(|span| value_end = span.range.end)
                }
                Shape::Secret(kind) => Some(Span::new(range, kind)),
                Shape::Name | Shape::Marker => None,
            });
        }
        spans.append(&mut nested);
        for (kind, regex) in self.patterns.iter() {
            spans.extend(regex.find_iter(bytes).map(|hit| Span::new(hit.range(), kind.clone())));
        }
        for literal in self.literals.iter() {
            let found = memchr::memmem::find_iter(bytes, literal);
            spans.extend(found.map(|at| Span::new(at..at + literal.len(), CONFIGURED)));
        }
        if let Syntax::ValueOf(name) = syntax {
            let is_secret = values::is_secret_value(name, bytes);
            spans.extend(is_secret.then(|| Span::new(0..bytes.len(), KIND)));
        }
        spans.iter_mut().for_each(|span| quoting::quote_if_needed(syntax, bytes, span));
        merged(spans).into_iter().flat_map(|span| split_by_line(bytes, span)).collect()
    }
}

/// Sorts `spans` and merges overlaps. For equal ranges, a specific kind wins over `secret`.
pub(crate) fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    let is_generic = |span: &Span| span.kind == KIND;
    spans.sort_by_key(|span| (span.range.start, Reverse(span.range.end), is_generic(span)));
    spans.dedup_by(|next, last| {
        let overlaps = next.range.start < last.range.end;
        if overlaps {
            if next.style == Style::Quoted && next.range.start == last.range.start {
                last.style = Style::Quoted;
            }
            last.range.end = last.range.end.max(next.range.end);
        }
        overlaps
    });
    spans
}

/// Splits `span` by line, leaving out line breaks and indentation so that no line number moves.
fn split_by_line(bytes: &[u8], span: Span) -> Vec<Span> {
    let (mut pieces, mut at) = (Vec::new(), span.range.start);
    for line in bytes[span.range.clone()].split_inclusive(|byte| *byte == b'\n') {
        let start = at + line.len() - line.trim_ascii_start().len();
        let range = start..start + line.trim_ascii().len();
        let is_continued = span.is_continued || !pieces.is_empty();
        let style =
            if is_continued && span.style == Style::Quoted { Style::Comment } else { span.style };
        if !range.is_empty() {
            pieces.push(Span { range, style, is_continued, ..span.clone() });
        }
        at += line.len();
    }
    pieces
}
