//! Whether some content is masked, and masking text that is in memory.

use crate::secrets::{self, MARGIN};
use crate::{Cancel, Error, Masker, Result, Syntax};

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
