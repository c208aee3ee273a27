//! Unpacking one compressed file or member, so that views can read any part of it.

use std::io::{self, Read, Write};

use tempfile::SpooledData;

use crate::compression::{Compression, MAX_WINDOW_BYTES, without_compression_suffix};
use crate::limits::MAX_UNPACKED;
use crate::masked::Formats;
use crate::{Body, Cancel, Error, FileOrigin, Item, Result, Version, format_size, hash, media};

const MIB: u64 = 1024 * 1024;
/// A file may unpack to this many times its size, within the next two limits.
const MAX_RATIO: u64 = 200;
const ALWAYS_ALLOWED: u64 = 128 * MIB;
/// Anything larger goes to a temporary file without a name, which the system removes.
pub(super) const MAX_IN_MEMORY: u64 = MIB / 2;
/// Each cached result may hold a file handle, so this keeps at most 128.
const MIN_CACHE_WEIGHT: u64 = MAX_UNPACKED / 128;

/// The most that `item`, or one of its members, may unpack to.
pub(super) fn limit(item: &Item) -> u64 {
    let own = || item.body.size().saturating_mul(MAX_RATIO).clamp(ALWAYS_ALLOWED, MAX_UNPACKED);
    item.origin.unpack_limit.unwrap_or_else(own)
}

pub(super) fn over_limit(limit: u64) -> Error {
    Error::too_large(format!(
        "it unpacks to more than {}: the limit is {MAX_RATIO} times the size of the stored file, \
         from {} to {}; if you trust it, unpack it and serve the result",
        format_size(limit),
        format_size(ALWAYS_ALLOWED),
        format_size(MAX_UNPACKED)
    ))
}

/// The version of something that is made from the file with this stamp.
pub(super) fn derived_version(stamp: u64) -> Version {
    Version { file: (stamp >> 32) as u32, content: stamp as u32 }
}

/// Reads all of `stream`, and fails as soon as it passes `limit`.
pub(super) fn spool(
    stream: impl Read,
    limit: u64,
    version: Version,
    cancel: &Cancel,
) -> Result<Body> {
    let _window = cancel.reserve_memory(limit.min(MAX_WINDOW_BYTES) as usize)?;
    let (mut stream, mut chunk, mut size) = (stream.take(limit + 1), Vec::new(), 0);
    let mut copy = tempfile::spooled_tempfile(MAX_IN_MEMORY as usize);
    while (&mut stream).take(MAX_IN_MEMORY).read_to_end(&mut chunk).map_err(unpack_error)? > 0 {
        cancel.check()?;
        size += chunk.len() as u64;
        if size > limit {
            return Err(over_limit(limit));
        }
        copy.write_all(&chunk).map_err(|error| {
            Error::failed(format!("it cannot be unpacked to the temporary folder: {error}"))
        })?;
        chunk.clear();
    }
    Ok(match copy.into_inner() {
        SpooledData::InMemory(bytes) => Body::bytes(bytes.into_inner()).with_version(version),
        SpooledData::OnDisk(file) => Body::reader(file, size, version),
    })
}

/// The error for a decoder's failure. A failure of the source beneath it stays as it is.
pub fn unpack_error(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| match error.raw_os_error() {
        Some(_) => error.into(),
        None => Error::invalid(format!("it is damaged or truncated ({error}); get it again")),
    })
}

/// The result of `unpack`, which is kept under `key`.
pub(super) fn cached(
    key: u64,
    formats: &Formats,
    cancel: &Cancel,
    unpack: impl FnOnce() -> Result<Body>,
) -> Result<Body> {
    let weight = |outcome: &Result<Body>| {
        outcome.as_ref().map_or(0, Body::size).max(MIN_CACHE_WEIGHT) as usize
    };
    formats.unpacked.get_or_too_large(key, weight, cancel, unpack)
}

/// A file that is compressed as a whole.
pub(super) struct Compressed<'a> {
    item: &'a Item,
    compression: Compression,
}

impl<'a> Compressed<'a> {
    /// Whether the name or type of `item` says that it is compressed. Content alone is not enough:
    /// the rules that hide `prod.env.gz` would not hide a copy named `prod.env.z`.
    pub(super) fn is_declared(item: &Item) -> bool {
        without_compression_suffix(&item.name).is_some()
            || item.mime_type.as_deref().is_some_and(Compression::is_media_type)
    }

    pub(super) fn of(item: &'a Item) -> Result<Option<Self>> {
        if !Self::is_declared(item) {
            return Ok(None);
        }
        let magic = item.body.read(0..Compression::MAGIC_BYTES)?;
        Ok(Compression::of(&magic).map(|compression| Self { item, compression }))
    }

    /// The start of the file inside, which is enough to tell its format.
    pub(super) fn head(&self) -> Result<Item> {
        let mut head = Vec::new();
        self.decoder().take(media::HEAD as u64).read_to_end(&mut head).map_err(unpack_error)?;
        Ok(self.inner(Body::bytes(head)))
    }

    /// The file inside.
    pub(super) fn whole(&self, formats: &Formats, cancel: &Cancel) -> Result<Item> {
        let (stamp, limit) = (self.item.stamp()?, limit(self.item));
        let unpack = || spool(self.decoder(), limit, derived_version(stamp), cancel);
        cached(hash((stamp, limit)), formats, cancel, unpack).map(|body| self.inner(body))
    }

    fn decoder(&self) -> Box<dyn Read> {
        self.compression.decoder(self.item.body.reader_at(0))
    }

    fn inner(&self, body: Body) -> Item {
        let Item { name, mime_type, origin, .. } = self.item;
        let is_of_inner = |mime_type: &String| {
            !Compression::is_media_type(mime_type) && mime_type != media::BINARY
        };
        Item {
            body,
            name: without_compression_suffix(name).map_or_else(|| name.clone(), String::from),
            mime_type: mime_type.clone().filter(is_of_inner),
            is_text: None,
            origin: FileOrigin { unpack_limit: Some(limit(self.item)), ..origin.clone() },
            ..self.item.clone()
        }
    }
}
