//! The bytes of an item, and which version of them it is.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::time::{Duration, SystemTime};

use bytes::Bytes;

use crate::limits::{MAX_WHOLE, SMALL_BODY};
use crate::{Error, Result, media};

/// Which content a body has, as far as can be told without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    /// Stays the same while one file is written to, and differs once another has taken its name.
    pub file: u32,
    /// Differs whenever the content may.
    pub content: u32,
}

/// File times advance in ticks, so another write to a file this young may leave them as they are.
pub fn is_young(modified: Option<SystemTime>) -> bool {
    modified.is_some_and(|time| time.elapsed().is_ok_and(|age| age < Duration::from_millis(10)))
}

/// What a [`Body`] is read through.
pub trait Seekable: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> Seekable for T {}

/// Bytes that can be read from anywhere, so that a view need not load them whole.
pub struct Body {
    reader: Box<dyn Seekable>,
    size: u64,
    pub(crate) version: Option<Version>,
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
