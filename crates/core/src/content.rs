//! What a source hands back.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use encoding_rs::Encoding;

use crate::convert::DocumentKind;
use crate::{Body, Folder, Lazy, Result, Rows, Syntax, Version, media};

/// The content of a resource, before any view or budget.
#[expect(clippy::large_enum_variant, reason = "nearly every one is an item, and soon unpacked")]
pub enum Content {
    /// One piece of text or binary content.
    Item(Item),
    /// Several, which share the budget.
    Items(Vec<Item>),
    /// A folder, which the pipeline lists and walks.
    Folder(Box<dyn Folder>),
    /// Rows, which the pipeline fetches a part at a time.
    Rows(Arc<dyn Rows>),
    /// Text, of which the pipeline asks for only as much as it needs.
    Lazy(Arc<dyn Lazy>),
}

/// A body, with what is known about it.
pub struct Item<B = Body> {
    /// The bytes.
    pub body: B,
    /// Its own URI, where that is not the one that was read.
    pub uri: Option<String>,
    /// A file name, from which a missing `mime_type` is guessed.
    pub name: String,
    /// Its media type.
    pub mime_type: Option<String>,
    /// When it last changed.
    pub modified: Option<SystemTime>,
    /// What it is decoded as if it is text without a byte-order mark. UTF-8 by default.
    pub encoding: Option<&'static Encoding>,
    /// Whether it is text. By default the content decides.
    pub is_text: Option<bool>,
    /// What sort of text it is, for masking. By default its name and type decide.
    pub syntax: Option<Syntax>,
    /// What a reader should know besides.
    pub notices: Vec<String>,
    /// Where below the root of its source it really is, if a link led there.
    pub real_path: Option<PathBuf>,
    /// The URL that the links in it are relative to.
    pub address: Option<String>,
    /// Whether, if it is a document, it is converted to text without being asked.
    pub prefers_text: bool,
    /// If its source has it in pages, the [`Request::page`](crate::Request::page) of the next.
    pub next_page: Option<String>,
    /// How long its source says that it may be reused.
    pub fresh_for: Duration,
}

impl Item {
    /// Content that is text or binary, as it turns out.
    pub fn new(body: Body) -> Self {
        Self {
            body,
            uri: None,
            name: String::new(),
            mime_type: None,
            modified: None,
            encoding: None,
            is_text: None,
            syntax: None,
            notices: Vec::new(),
            real_path: None,
            address: None,
            prefers_text: false,
            next_page: None,
            fresh_for: Duration::ZERO,
        }
    }

    /// Text.
    pub fn text(text: impl Into<String>) -> Self {
        Self { is_text: Some(true), ..Self::new(Body::bytes(text.into().into_bytes())) }
    }

    /// Text that is JSON.
    pub fn json(json: impl Into<String>) -> Self {
        Self::text(json).with_type(media::JSON)
    }

    /// Binary content.
    pub fn blob(bytes: Vec<u8>) -> Self {
        Self { is_text: Some(false), ..Self::new(Body::bytes(bytes)) }
    }

    /// Sets the media type.
    pub fn with_type(self, mime_type: impl Into<String>) -> Self {
        Self { mime_type: Some(mime_type.into()), ..self }
    }

    /// The media type that a read would give it.
    pub fn detect_type(mut self) -> Result<String> {
        let head = self.body.head()?;
        Ok(self.type_if(self.has_text(&head), &head))
    }

    /// Whether it is text that needs no conversion to be read.
    pub(crate) fn is_plain_text(&mut self) -> Result<bool> {
        let head = self.body.head()?;
        let kind = || DocumentKind::of(&self.type_if(true, &head), &self.name, &head, true);
        Ok(self.has_text(&head) && kind().is_none())
    }

    pub(crate) fn has_text(&self, head: &[u8]) -> bool {
        self.is_text.unwrap_or_else(|| media::is_text(head, self.encoding))
    }

    pub(crate) fn type_if(&self, is_text: bool, head: &[u8]) -> String {
        self.mime_type.clone().unwrap_or_else(|| match is_text {
            true => media::text_type(&self.name).to_owned(),
            false => media::binary_type(&self.name, head).to_owned(),
        })
    }
}

impl<B> Item<B> {
    fn with_body<C>(&self, body: C) -> Item<C> {
        Item {
            body,
            uri: self.uri.clone(),
            name: self.name.clone(),
            mime_type: self.mime_type.clone(),
            modified: self.modified,
            encoding: self.encoding,
            is_text: self.is_text,
            syntax: self.syntax.clone(),
            notices: self.notices.clone(),
            real_path: self.real_path.clone(),
            address: self.address.clone(),
            prefers_text: self.prefers_text,
            next_page: self.next_page.clone(),
            fresh_for: self.fresh_for,
        }
    }
}

/// A body in the cache.
pub(crate) struct Kept {
    bytes: Arc<[u8]>,
    version: Option<Version>,
}

impl Item {
    pub(crate) fn keep(mut self) -> Result<Item<Kept>> {
        let bytes = self.body.read(0..self.body.size())?.into();
        Ok(self.with_body(Kept { bytes, version: self.body.version }))
    }
}

impl Item<Kept> {
    pub(crate) fn reopen(&self) -> Item {
        let mut body = Body::bytes(self.body.bytes.clone());
        body.version = self.body.version;
        self.with_body(body)
    }
}
