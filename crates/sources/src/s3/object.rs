//! A seekable reader over one version of an object, backed by range requests.
//!
//! Blocks are cached by ETag, so polling an unchanged object downloads nothing.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use bytes::Bytes;
use object_store::ObjectMeta;
use resourcery_core::{Body, Item, Result, Version};
use tokio::runtime::Handle;

use super::bucket::Bucket;

const BLOCK_BYTES: u64 = 128 * 1024;
/// A sequential read doubles the number of blocks per request, up to this limit.
const MAX_READ_AHEAD_BLOCKS: u64 = 64;

pub(super) fn version_tag(object: &ObjectMeta) -> String {
    object.e_tag.clone().unwrap_or_else(|| format!("{} {}", object.size, object.last_modified))
}

/// Fetches nothing yet. Reading the body blocks, so it must not happen on an async thread.
pub(super) fn open(bucket: &Arc<Bucket>, object: ObjectMeta) -> Item {
    let (tag, size) = (version_tag(&object), object.size);
    let version = Version {
        file: crc32fast::hash(format!("{}{tag}", object.location).as_bytes()),
        content: crc32fast::hash(tag.as_bytes()),
    };
    let (name, modified) = (object.location.to_string(), Some(object.last_modified.into()));
    let origin = bucket.origin_of(&object.location);
    let reader = Reader {
        bucket: bucket.clone(),
        object,
        tag,
        position: 0,
        buffered: (u64::MAX, Bytes::new()),
        read_ahead_blocks: 1,
    };
    Item {
        name,
        modified,
        origin,
        encoding: bucket.settings.encoding.map(|label| label.0),
        ..Item::new(Body::reader(reader, size, version))
    }
}

struct Reader {
    bucket: Arc<Bucket>,
    object: ObjectMeta,
    tag: String,
    position: u64,
    /// The offset and the bytes of the last fetch.
    buffered: (u64, Bytes),
    /// How many blocks the last range request asked for, at least.
    read_ahead_blocks: u64,
}

impl Reader {
    /// Returns one or more blocks, starting with block `number`, for a read that goes up to `end`.
    async fn fetch(&mut self, number: u64, end: u64) -> Result<Bytes> {
        let key = |number| (self.object.location.clone(), self.tag.clone(), number);
        let (blocks, start) = (self.bucket.blocks(), number * BLOCK_BYTES);
        if let Some(block) = blocks.get(&key(number)).await {
            return Ok(block);
        }
        let is_sequential =
            self.buffered.0.checked_add(self.buffered.1.len() as u64) == Some(start);
        self.read_ahead_blocks =
            if is_sequential { MAX_READ_AHEAD_BLOCKS.min(self.read_ahead_blocks * 2) } else { 1 };
        let needed = (end - start).div_ceil(BLOCK_BYTES).min(MAX_READ_AHEAD_BLOCKS);
        let end = start + self.read_ahead_blocks.max(needed) * BLOCK_BYTES;
        let bytes = self.bucket.get_range(&self.object, start..self.object.size.min(end)).await?;
        for (number, block) in (number..).zip(bytes.chunks(BLOCK_BYTES as usize)) {
            blocks.insert(key(number), Bytes::copy_from_slice(block)).await;
        }
        blocks.run_pending_tasks().await;
        Ok(bytes)
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.object.size {
            return Ok(0);
        }
        if self
            .position
            .checked_sub(self.buffered.0)
            .is_none_or(|offset| offset >= self.buffered.1.len() as u64)
        {
            let (number, end) = (self.position / BLOCK_BYTES, self.position + buffer.len() as u64);
            self.buffered = (
                number * BLOCK_BYTES,
                Handle::current().block_on(self.fetch(number, end)).map_err(io::Error::other)?,
            );
        }
        let length = self
            .buffered
            .1
            .get((self.position - self.buffered.0) as usize..)
            .unwrap_or_default()
            .read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.object.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
