//! The bytes of an item, and their version.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use bytes::Bytes;

use crate::limits::{MAX_WHOLE, SMALL_BODY};
use crate::{Error, Result, lock};

/// Identifies the content of a body without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    /// The file's identity: unchanged by writes, changed when another file takes its name.
    pub file: u32,
    /// Changes whenever the content may have changed.
    pub content: u32,
}

/// File times advance in ticks, so a second write within one tick may not change the time.
pub fn is_too_recent(modified: Option<SystemTime>) -> bool {
    let tick = Duration::from_millis(if cfg!(windows) { 16 } else { 10 });
    modified.is_some_and(|time| time.elapsed().is_ok_and(|age| age < tick))
}

/// Bytes that can be read at any offset, so that a view need not load them all. Clones are cheap.
#[derive(Clone)]
pub struct Body {
    storage: Storage,
    size: u64,
    pub(crate) version: Option<Version>,
    /// See [`Body::with_stamp`].
    pub(crate) stamp: Option<u32>,
}

#[derive(Clone)]
enum Storage {
    Memory(Bytes),
    Reader(Arc<Mutex<dyn Seekable>>),
}

trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

impl Default for Body {
    fn default() -> Self {
        Self { storage: Storage::Memory(Bytes::new()), size: 0, version: None, stamp: None }
    }
}

impl Body {
    pub fn bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        let bytes = Bytes::from_owner(bytes);
        Self { size: bytes.len() as u64, storage: Storage::Memory(bytes), ..Self::default() }
    }

    /// The first `size` bytes of `reader`.
    pub fn reader(reader: impl Read + Seek + Send + 'static, size: u64, version: Version) -> Self {
        let storage = Storage::Reader(Arc::new(Mutex::new(reader)));
        Self { storage, size, version: Some(version), stamp: None }
    }

    /// An open file. A small one is read at once.
    pub fn file(file: File, size: u64, version: Version) -> io::Result<Self> {
        if size > SMALL_BODY as u64 {
            return Ok(Self::reader(file, size, version));
        }
        // Read to the end, not to `size`: files under /proc and /sys misstate their size.
        let mut bytes = Vec::with_capacity(size as usize + 1);
        file.take(MAX_WHOLE as u64).read_to_end(&mut bytes)?;
        Ok(Self { version: Some(version), ..Self::bytes(bytes) })
    }

    pub(crate) fn with_version(self, version: Version) -> Self {
        Self { version: Some(version), ..self }
    }

    /// Marks the body as the start of a text that may be longer. Bodies with the same `stamp` must
    /// be starts of the same text, whatever their sizes.
    pub fn with_stamp(self, stamp: Option<u32>) -> Self {
        Self { stamp, ..self }
    }

    /// The bytes in `range`, as a body of their own. A small one is read at once.
    pub(crate) fn slice(&self, range: Range<u64>, version: Version) -> Result<Self> {
        let size = range.end.checked_sub(range.start).filter(|_| range.end <= self.size);
        let size = size.ok_or_else(|| Error::invalid("its archive is truncated; get it again"))?;
        if size <= SMALL_BODY as u64 {
            return Ok(Self::bytes(self.read(range)?).with_version(version));
        }
        Ok(Self::reader(self.reader_at(range.start).take(size), size, version))
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn memory(&self) -> Option<&Bytes> {
        if let Storage::Memory(bytes) = &self.storage { Some(bytes) } else { None }
    }

    /// A copy in memory, with the same version.
    pub(crate) fn loaded(&self) -> Result<Self> {
        Ok(Self { version: self.version, ..Self::bytes(self.read(0..self.size)?.to_vec()) })
    }

    pub fn reader_at(&self, position: u64) -> BodyReader {
        BodyReader { body: self.clone(), position }
    }

    /// The bytes in `range`, clipped to the body.
    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let end = range.end.min(self.size);
        let start = range.start.min(end);
        let reader = match &self.storage {
            Storage::Memory(bytes) => return Ok(bytes.slice(start as usize..end as usize)),
            Storage::Reader(reader) => &mut *lock(reader),
        };
        let mut bytes = Vec::with_capacity((end - start) as usize);
        reader.seek(SeekFrom::Start(start))?;
        if (reader.take(end - start).read_to_end(&mut bytes)? as u64) < end - start {
            return Err(truncated());
        }
        Ok(bytes.into())
    }
}

fn truncated() -> Error {
    Error::failed("it was truncated while being read; read it again")
}

#[derive(Clone)]
pub struct BodyReader {
    body: Body,
    position: u64,
}

impl Read for BodyReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (start, size) = (self.position.min(self.body.size), self.body.size);
        let length = (size - start).min(buffer.len() as u64) as usize;
        match &self.body.storage {
            Storage::Memory(bytes) => {
                buffer[..length].copy_from_slice(&bytes[start as usize..][..length]);
            }
            // One read for the whole buffer tells a remote source how much to fetch.
            Storage::Reader(reader) => {
                let reader = &mut *lock(reader);
                reader.seek(SeekFrom::Start(start))?;
                reader.read_exact(&mut buffer[..length]).map_err(|error| match error.kind() {
                    io::ErrorKind::UnexpectedEof => io::Error::other(truncated()),
                    _ => error,
                })?;
            }
        }
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for BodyReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.body.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
