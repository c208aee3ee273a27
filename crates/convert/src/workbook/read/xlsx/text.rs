//! The text of a cell or of a shared string.

use std::borrow::Cow;

use regex::Captures;
use resourcery_core::Result;

use crate::workbook::cell::{MAX_ROW_TEXT, too_much_text_in_row};
use crate::workbook::read::xml::Node;

/// Joins a value, or the runs of a text without its phonetic guides.
#[derive(Default)]
pub(super) struct RichText {
    pub(super) raw: String,
    is_in_text: bool,
    is_phonetic: bool,
}

impl RichText {
    #[inline]
    pub(super) fn add(&mut self, node: &Node) -> Result<()> {
        match node {
            Node::Text(text) if self.is_in_text => {
                if self.raw.len() + text.len() > MAX_ROW_TEXT {
                    return Err(too_much_text_in_row());
                }
                self.raw += text;
            }
            Node::Open(b"v" | b"t", _) => self.is_in_text = !self.is_phonetic,
            Node::Close(b"v" | b"t") => self.is_in_text = false,
            Node::Open(b"is", _) => self.raw.clear(),
            Node::Open(b"rPh", _) => self.is_phonetic = true,
            Node::Close(b"rPh") => self.is_phonetic = false,
            _ => {}
        }
        Ok(())
    }

    pub(super) fn finish(&self) -> Cow<'_, str> {
        unescape(&self.raw)
    }

    pub(super) fn clear(&mut self) {
        self.raw.clear();
    }
}

/// Characters that XML cannot hold are written as in `_x000D_`.
pub(super) fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('_') {
        return text.into();
    }
    crate::pattern!("_x([0-9A-Fa-f]{4})_").replace_all(text, |found: &Captures| {
        let character = u32::from_str_radix(&found[1], 16).ok().and_then(char::from_u32);
        character.map_or_else(|| found[0].to_owned(), String::from)
    })
}
