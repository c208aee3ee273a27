//! Content that a format converts all at once: documents and JSON.

use serde::{Deserialize, Serialize};

use super::media;
use crate::{Error, Result};

/// A document as Markdown, unless it is written in another light markup.
#[derive(Default, Serialize, Deserialize)]
pub struct Document {
    pub title: Option<String>,
    /// The pages, slides or sheets. A document without those has a single entry.
    pub pages: Vec<Page>,
    pub markup: Markup,
    /// Whether `pages` are real pages, which get numbers.
    pub is_paged: bool,
    /// Whether this is only the main text, without a web page's menus or a mail's other headers.
    pub is_main_text: bool,
    /// What was left out or altered.
    pub notices: Vec<String>,
    pub quotes: Vec<Quote>,
}

/// Text that a comment repeats away from its place, where nothing may show that it is a secret.
/// It is left out if it would be masked between `before` and `after`.
#[derive(Serialize, Deserialize)]
pub struct Quote {
    /// As the pages have it, with its quotation marks.
    pub written: String,
    pub before: String,
    pub text: String,
    pub after: String,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Markup {
    #[default]
    Markdown,
    Rst,
    AsciiDoc,
}

impl Markup {
    pub(crate) const ALL: [Self; 3] = [Self::Markdown, Self::Rst, Self::AsciiDoc];

    pub(crate) fn media_type(self) -> &'static str {
        match self {
            Self::Markdown => media::MARKDOWN,
            Self::Rst => media::RST,
            Self::AsciiDoc => media::ASCIIDOC,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Page {
    pub markdown: String,
    /// Whether the page shows something that could not be read, such as a scan.
    pub is_unread: bool,
}

impl From<String> for Page {
    fn from(markdown: String) -> Self {
        Self { markdown, is_unread: false }
    }
}

#[derive(Default)]
pub struct Json {
    /// One valid JSON value. Numbers keep the digits that they were written with.
    pub text: String,
    /// Whether the original format has only strings, as XML does.
    pub is_all_text: bool,
    /// What was left out or altered.
    pub notices: Vec<String>,
}

impl Json {
    /// The most bytes of data that are read whole, both before and after conversion.
    pub const MAX_SIZE: usize = 32 * 1024 * 1024;
    pub const MAX_DEPTH: usize = 120;

    /// Whether `text` is one valid JSON value. This builds no tree.
    pub fn is_valid(text: &str) -> bool {
        serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
    }

    /// Removes the white space from valid JSON. Fails if it nests too deeply.
    pub fn compact(json: String) -> Result<String> {
        resourcery_json::compact(json, Self::MAX_DEPTH).ok_or_else(|| {
            Error::invalid(format!(
                "it nests deeper than the limit of {} levels; read it without a view",
                Self::MAX_DEPTH
            ))
        })
    }
}
