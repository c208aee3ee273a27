//! Whether some content is masked, and masking text that is in memory.

use crate::secrets::{self, MARGIN};
use crate::{Cancel, Error, Masker, Result, Syntax};

/// A value that looks generated. If it is masked under some name, that name marks secrets.
pub(crate) const SAMPLE_SECRET: &str = "q7Zk3vXw9Rt2Lm5B";

/// Whether the field before can mark the field `name` as a secret, as in
/// `"name":"DB_PASSWORD","value":"…"`.
pub(crate) fn is_named_by_neighbour(name: &str) -> bool {
    name.eq_ignore_ascii_case("value")
}

/// The masking that applies to some content. The default is none, as with `redact = false`.
#[derive(Clone, Default)]
pub struct Mask(pub(crate) Option<Masker>);

impl Mask {
    pub fn new(masker: Option<Masker>) -> Self {
        Self(masker)
    }

    /// Masks text of any length. It goes one piece at a time, so that it can be cancelled.
    pub(crate) fn text(&self, text: String, syntax: &Syntax, cancel: &Cancel) -> Result<String> {
        const PIECE: usize = 1024 * 1024;
        let Some(masker) = &self.0 else { return Ok(text) };
        // `masked` stays empty until there is a secret, which saves a copy of most texts.
        let (mut masked, mut copied, mut start) = (String::new(), 0, 0);
        while start < text.len() {
            cancel.check()?;
            let from = start.saturating_sub(MARGIN);
            let end = text.floor_char_boundary(start + PIECE);
            let bytes = &text.as_bytes()[from..text.len().min(end + MARGIN)];
            let focus = start - from..end - from;
            let spans = masker.find(bytes, focus.clone(), syntax);
            if !spans.is_empty() {
                let decode = |gap| String::from_utf8_lossy(&bytes[gap]);
                masked += &text[copied..start];
                masked += &secrets::MaskedString::new(focus, &spans, decode).text;
                copied = end;
            }
            start = end;
        }
        Ok(if copied == 0 { text } else { masked + &text[copied..] })
    }

    /// Masks a notice, a title or another short text that may quote the content.
    pub fn message(&self, text: &str) -> String {
        self.0.as_ref().map_or_else(|| text.to_owned(), |masker| masker.mask(text, &Syntax::Prose))
    }

    /// Whether any of `text` would be masked in prose, between `before` and `after`.
    pub(crate) fn hides_between(&self, before: &str, text: &str, after: &str) -> bool {
        let (whole, own) =
            (format!("{before}{text}{after}"), before.len()..before.len() + text.len());
        let spans = self
            .0
            .iter()
            .flat_map(|masker| masker.find(whole.as_bytes(), own.clone(), &Syntax::Prose));
        spans.into_iter().any(|span| span.range.start < own.end && own.start < span.range.end)
    }

    /// A log entry's text in the field `name`, as masking leaves it there.
    pub fn field(&self, name: &str, text: &str) -> String {
        let Some(masker) = &self.0 else { return text.to_owned() };
        let line = serde_json::json!({ name: text }).to_string();
        let masked = masker.mask(&line, &Syntax::Log);
        match serde_json::from_str(&masked).map(|mut own: serde_json::Value| own[name].take()) {
            Ok(serde_json::Value::String(text)) => text,
            // A custom pattern may have matched the name too.
            _ => masked.to_string(),
        }
    }

    /// Whether a segment of this dotted name, or a field beside it, can make any value a secret.
    pub fn may_hide_field(&self, name: &str) -> bool {
        let hides = |name: &str| {
            is_named_by_neighbour(name) || self.field(name, SAMPLE_SECRET) != SAMPLE_SECRET
        };
        self.0.is_some() && name.split('.').chain([name]).any(hides)
    }

    /// Whether masking can put this lower-case text, which has no brackets, where it was not before.
    pub fn may_insert(&self, text: &str) -> bool {
        self.0.iter().flat_map(Masker::markers).any(|marker| marker.to_lowercase().contains(text))
    }

    pub fn error(&self, error: Error) -> Error {
        error.map_message(|text| self.message(text))
    }

    /// A number that changes whenever the same text may be masked differently.
    pub fn fingerprint(&self) -> u64 {
        self.0.as_ref().map_or(0, Masker::fingerprint)
    }

    /// The notice that counts the markers in `masked`.
    pub(crate) fn notice(&self, masked: &[u8]) -> Option<String> {
        self.0.as_ref().and_then(|_| secrets::notice(secrets::count_markers(masked)))
    }
}
