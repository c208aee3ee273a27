//! Decompresses a page, up to a limit.
//!
//! The crate's own codecs have no limit, and would bring in the encoders and a C library too.

use std::io::{self, Read};

use lz4_flex::block::DecompressError;
use parquet::basic::CompressionCodec;
use resourcery_core::{Error, Result};

use super::damage::damaged;

/// Appends the content of `packed` to `page`. Returns false if `page` would grow past `limit`.
pub(super) fn decompress(
    codec: CompressionCodec,
    packed: &[u8],
    page: &mut Vec<u8>,
    limit: usize,
) -> Result<bool> {
    let fits = match codec {
        CompressionCodec::UNCOMPRESSED => stream(packed, page, limit),
        CompressionCodec::SNAPPY => snappy(packed, page, limit),
        CompressionCodec::GZIP => stream(flate2::bufread::MultiGzDecoder::new(packed), page, limit),
        CompressionCodec::BROTLI => {
            stream(brotli_decompressor::Decompressor::new(packed, 32 * 1024), page, limit)
        }
        CompressionCodec::ZSTD => zstd(packed, page, limit),
        CompressionCodec::LZ4_RAW => lz4(packed, page, limit),
        CompressionCodec::LZ4 => legacy_lz4(packed, page, limit),
        CompressionCodec::LZO => {
            let why =
                "it is compressed with LZO, which is not read; write it with Snappy or Zstandard";
            return Err(Error::invalid(why));
        }
    };
    fits.map_err(|error| damaged(format!("a page does not decompress ({error})")))
}

fn stream(content: impl Read, page: &mut Vec<u8>, limit: usize) -> io::Result<bool> {
    content.take(limit.saturating_sub(page.len()) as u64 + 1).read_to_end(page)?;
    Ok(page.len() <= limit)
}

fn snappy(packed: &[u8], page: &mut Vec<u8>, limit: usize) -> io::Result<bool> {
    /// Three bytes give at most 64.
    const MAX_RATIO: usize = 22;
    let (start, length) = (page.len(), snap::raw::decompress_len(packed)?);
    if length > MAX_RATIO * packed.len() {
        return Err(io::Error::other("its size is impossible"));
    } else if start + length > limit {
        return Ok(false);
    }
    page.resize(start + length, 0);
    snap::raw::Decoder::new().decompress(packed, &mut page[start..])?;
    Ok(true)
}

fn zstd(mut packed: &[u8], page: &mut Vec<u8>, limit: usize) -> io::Result<bool> {
    while !packed.is_empty() && page.len() <= limit {
        let frame = ruzstd::decoding::StreamingDecoder::new(&mut packed);
        stream(frame.map_err(io::Error::other)?, page, limit)?;
    }
    Ok(page.len() <= limit)
}

/// A block does not state its size, so this tries with more and more room.
fn lz4(packed: &[u8], page: &mut Vec<u8>, limit: usize) -> io::Result<bool> {
    let (start, mut room) = (page.len(), 4 * packed.len() + 64);
    loop {
        page.resize(limit.min(start + room).max(start), 0);
        match lz4_flex::block::decompress_into(packed, &mut page[start..]) {
            Ok(length) => {
                page.truncate(start + length);
                return Ok(true);
            }
            Err(DecompressError::OutputTooSmall { .. }) if page.len() < limit => room *= 4,
            Err(DecompressError::OutputTooSmall { .. }) => return Ok(false),
            Err(error) => return Err(io::Error::other(error.to_string())),
        }
    }
}

/// Hadoop puts two sizes before each block. Other writers gave a bare block the same codec.
fn legacy_lz4(packed: &[u8], page: &mut Vec<u8>, limit: usize) -> io::Result<bool> {
    let (mut rest, mut blocks) = (packed, Vec::new());
    while let [_, _, _, _, a, b, c, d, after @ ..] = rest
        && let length @ 1.. = u32::from_be_bytes([*a, *b, *c, *d]) as usize
        && let Some((block, after)) = after.split_at_checked(length)
    {
        blocks.push(block);
        rest = after;
    }
    let blocks = if rest.is_empty() { blocks } else { vec![packed] };
    blocks.into_iter().try_fold(true, |fits, block| Ok(fits && lz4(block, page, limit)?))
}
