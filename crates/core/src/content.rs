//! What a source hands back.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use encoding_rs::Encoding;

use crate::convert::DocumentKind;
use crate::limits::{MAX_WHOLE, SMALL_BODY};
use crate::{Error, Folder, Lazy, Result, Rows, Syntax, media};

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
        let bytes = self.body.read(0..self.body.size)?.into();
        Ok(self.with_body(Kept { bytes, version: self.body.version }))
    }
}

impl Item<Kept> {
    pub(crate) fn reopen(&self) -> Item {
        self.with_body(Body { version: self.body.version, ..Body::bytes(self.body.bytes.clone()) })
    }
}

/// Which content a body has, as far as can be told without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    /// Stays the same while one file is written to, and differs once another has taken its name.
    pub file: u32,
    /// Differs whenever the content may.
    pub content: u32,
}

/// What a [`Body`] is read through.
pub trait Seekable: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> Seekable for T {}

/// Bytes that can be read from anywhere, so that a view need not load them whole.
pub struct Body {
    reader: Box<dyn Seekable>,
    size: u64,
    version: Option<Version>,
    /// All of it, if it is in memory.
    memory: Option<Bytes>,
}

impl Body {
    /// Bytes in memory.
    pub fn bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        let bytes = Bytes::from_owner(bytes);
        Self {
            reader: Box::new(Cursor::new(bytes.clone())),
            size: bytes.len() as u64,
            version: None,
            memory: Some(bytes),
        }
    }

    /// Anything that can be read and seeked, and is this long.
    pub fn reader(
        reader: impl Read + Seek + Send + Sync + 'static,
        size: u64,
        version: Version,
    ) -> Self {
        Self { reader: Box::new(reader), size, version: Some(version), memory: None }
    }

    /// An open file of this size.
    pub fn file(file: File, size: u64, version: Version) -> io::Result<Self> {
        if size > SMALL_BODY as u64 {
            return Ok(Self::reader(file, size, version));
        }
        // Read to the end, not to `size`: files under /proc and /sys misstate theirs.
        let mut bytes = Vec::with_capacity(size as usize + 1);
        file.take(MAX_WHOLE as u64).read_to_end(&mut bytes)?;
        Ok(Self { version: Some(version), ..Self::bytes(bytes) })
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn version(&self) -> Option<Version> {
        self.version
    }

    /// Whether it is in memory and short, so that using it takes next to no time.
    pub(crate) fn is_small(&self) -> bool {
        self.memory.is_some() && self.size <= SMALL_BODY as u64
    }

    pub(crate) fn memory(&self) -> Option<&Bytes> {
        self.memory.as_ref()
    }

    /// As [`Body::read`], without a copy if it is in memory.
    pub(crate) fn slice(&mut self, range: Range<u64>) -> Result<Bytes> {
        let end = range.end.min(self.size);
        match &self.memory {
            Some(bytes) => Ok(bytes.slice(range.start.min(end) as usize..end as usize)),
            None => self.read(range).map(Bytes::from),
        }
    }

    pub(crate) fn into_reader(self) -> Box<dyn Seekable> {
        self.reader
    }

    pub(crate) fn stream(&mut self, range: Range<u64>) -> Result<impl Read + '_> {
        self.reader.seek(SeekFrom::Start(range.start))?;
        Ok((&mut self.reader).take(range.end.saturating_sub(range.start)))
    }

    /// The start, which tells what it is.
    pub(crate) fn head(&mut self) -> Result<Vec<u8>> {
        self.read(0..media::HEAD as u64)
    }

    /// The bytes in `range`, as far as it lies within the body.
    pub(crate) fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let length = range.end.min(self.size).saturating_sub(range.start);
        let mut bytes = Vec::with_capacity(length as usize);
        if (self.stream(range.start..range.start + length)?.read_to_end(&mut bytes)? as u64)
            < length
        {
            return Err(Error::failed("it was truncated while being read; read it again"));
        }
        Ok(bytes)
    }
}
