//! A body, with what its source knows about it.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use encoding_rs::Encoding;

use super::{Body, FileOrigin, is_too_recent, media};
use crate::{Result, Syntax, hash};

/// Text or binary content, such as a file.
#[derive(Clone, Default)]
pub struct Item {
    pub body: Body,
    /// The item's own URI, if that is not the URI that was read.
    pub uri: Option<String>,
    /// A file name, from which a missing `mime_type` is guessed.
    pub name: String,
    pub mime_type: Option<String>,
    pub modified: Option<SystemTime>,
    /// The encoding of text without a byte-order mark. UTF-8 by default.
    pub encoding: Option<&'static Encoding>,
    /// Whether the body is text. By default, its first bytes decide.
    pub is_text: Option<bool>,
    /// The syntax to assume when masking. By default, the name and type decide.
    pub syntax: Option<Syntax>,
    pub notices: Vec<String>,
    /// The JSON that `as=stats` gives, if the content has figures of its own, as a patch has.
    pub stats: Option<String>,
    /// The path below the source's root after following links.
    pub real_path: Option<PathBuf>,
    pub origin: FileOrigin,
    /// The URL that relative links in the content are resolved against.
    pub address: Option<String>,
    /// Whether a plain read converts a document to text, as for a web page.
    pub prefers_text: bool,
    /// The token of the source's next page. It comes back as [`Paging::page`](crate::Paging::page).
    pub next_page: Option<String>,
    /// How long the source allows the content to be reused.
    pub fresh_for: Duration,
}

impl Item {
    pub fn new(body: Body) -> Self {
        Self { body, ..Self::default() }
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self { is_text: Some(true), ..Self::new(Body::bytes(text.into().into_bytes())) }
    }

    pub fn json(json: impl Into<String>) -> Self {
        Self::text(json).with_type(media::JSON)
    }

    pub fn blob(bytes: Vec<u8>) -> Self {
        Self { is_text: Some(false), ..Self::new(Body::bytes(bytes)) }
    }

    pub fn with_type(self, mime_type: impl Into<String>) -> Self {
        Self { mime_type: Some(mime_type.into()), ..self }
    }

    /// The media type that a read would report.
    pub fn detect_type(self) -> Result<String> {
        let head = self.body.read(0..media::HEAD as u64)?;
        Ok(self.media_type(self.has_text(&head), &head))
    }

    /// A number that changes whenever the text may have changed. It is new on each call while the
    /// file's time is too recent to be trusted.
    pub(crate) fn stamp(&self) -> Result<u64> {
        let Self { body, name, mime_type, address, modified, .. } = self;
        let Some(version) = body.version else {
            // A body without a version is in memory.
            return Ok(hash((body.read(0..body.size())?, name, mime_type, address)));
        };
        let now = is_too_recent(*modified).then(Instant::now);
        Ok(hash((version, body.size(), name, mime_type, address, now)))
    }

    pub(crate) fn has_text(&self, head: &[u8]) -> bool {
        self.is_text.unwrap_or_else(|| media::is_text(head, self.encoding))
    }

    pub(crate) fn media_type(&self, is_text: bool, head: &[u8]) -> String {
        self.mime_type.clone().unwrap_or_else(|| match is_text {
            true => media::text_type(&self.name).to_owned(),
            false => media::binary_type(&self.name, head).to_owned(),
        })
    }
}
